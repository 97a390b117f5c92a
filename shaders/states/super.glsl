// Steps Super rules, by the base rule's circuit on the odd states and gates from engine/gates.py.
//
// Beside the base rule's result, a cell needs only some flags from its neighbours. Each says
// whether any neighbour is in a certain set of states.

#define FLAGS 16
#define EACH_FLAG(BODY) { const int flag = 0; BODY }
#define SUPER_FLAGS return CellFlags(uint[FLAGS](word.bit[0]));
#define SUPER_RULE return word;

struct CellFlags {
    uint bit[FLAGS];
};

struct RowView {
    Word word;
    Row alive;
    CellFlags west, centre, east;
};

CellFlags flagsOf(Word word) { SUPER_FLAGS }

Word superRule(Word word, CellFlags neighbourFlags, uint baseResult) { SUPER_RULE }

RowView viewRow(Word before, Word centre, Word after) {
    // Only one cell of each outer word matters, so one word can hold both.
    Word ends;
    EACH_PLANE(ends.bit[plane] = (before.bit[plane] & 0x80000000u) | (after.bit[plane] & 1u);)
    CellFlags own = flagsOf(centre), outer = flagsOf(ends), west, east;
    EACH_FLAG(
        west.bit[flag] = own.bit[flag] << 1 | outer.bit[flag] >> 31;
        east.bit[flag] = own.bit[flag] >> 1 | outer.bit[flag] << 31;
    )
    return RowView(centre, rowAlong(before.bit[0], centre.bit[0], after.bit[0]), west, own, east);
}

#define ANY_IN(seen, cells) anyOf(seen.west.bit[flag], seen.centre.bit[flag], seen.east.bit[flag], cells)

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    CellFlags neighbourFlags;
    EACH_FLAG(
        neighbourFlags.bit[flag] = ANY_IN(up, NEIGHBOURS >> 6) | ANY_IN(row, NEIGHBOURS >> 3)
                         | ANY_IN(down, NEIGHBOURS);
    )
    return superRule(row.word, neighbourFlags, nextOfBase(up.alive, row.alive, down.alive, odd));
}
