// Steps Super and Investigator rules, by the base rule's circuit and gates from engine/gates.py.
//
// A cell needs only some flags from its neighbours, each of which says whether a cell is in a
// certain set of states. The first one or two are the cells that the base rule takes to be alive,
// and the cell needs that rule's result. Of the others, it needs to know if any neighbour has them.

#define FLAGS 1
#define EACH_FLAG(BODY) { const int flag = 0; BODY }
#define EACH_BASE_FLAG(BODY) { const int flag = 0; BODY }
#define FLAG_GATES return CellFlags(uint[FLAGS](word.bit[0]));
#define RULE_GATES return word;

struct CellFlags {
    uint bit[FLAGS];
};

struct RowView {
    Word word;
    CellFlags west, centre, east;
};

CellFlags flagsOf(Word word) { FLAG_GATES }

Word applyRule(Word word, CellFlags around) { RULE_GATES }

RowView viewRow(Word before, Word centre, Word after) {
    // Only one cell of each outer word matters, so one word can hold both.
    Word ends;
    EACH_PLANE(ends.bit[plane] = (before.bit[plane] & 0x80000000u) | (after.bit[plane] & 1u);)
    CellFlags own = flagsOf(centre), outer = flagsOf(ends), west, east;
    EACH_FLAG(
        west.bit[flag] = own.bit[flag] << 1 | outer.bit[flag] >> 31;
        east.bit[flag] = own.bit[flag] >> 1 | outer.bit[flag] << 31;
    )
    return RowView(centre, west, own, east);
}

#define ANY_IN(seen, cells) anyOf(seen.west.bit[flag], seen.centre.bit[flag], seen.east.bit[flag], cells)
#define FLAG_ROW(seen) rowOf(seen.west.bit[flag], seen.centre.bit[flag], seen.east.bit[flag])

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    CellFlags around;
    EACH_FLAG(
        around.bit[flag] = ANY_IN(up, NEIGHBOURS >> 6) | ANY_IN(row, NEIGHBOURS >> 3)
                         | ANY_IN(down, NEIGHBOURS);
    )
    EACH_BASE_FLAG(around.bit[flag] = nextOfBase(FLAG_ROW(up), FLAG_ROW(row), FLAG_ROW(down), odd);)
    return applyRule(row.word, around);
}
