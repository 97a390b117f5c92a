// Steps a rule by its rule tree. A small tree comes as gates, and each cell walks a larger one.

struct RowView {
    Word west, centre, east;
};

RowView viewRow(Word before, Word centre, Word after) {
    Word west, east;
    EACH_PLANE(
        west.bit[plane] = centre.bit[plane] << 1 | before.bit[plane] >> 31;
        east.bit[plane] = centre.bit[plane] >> 1 | after.bit[plane] << 31;
    )
    return RowView(west, centre, east);
}

#if FAMILY == TREE_GATES

#define TREE_RULE return row.centre;

Word nextWord(RowView up, RowView row, RowView down, bool odd) { TREE_RULE }

#else

// A fetch goes down several levels, to the entry that their cells' states add up to. The root is 0.
#define EACH_CELL(DO, FETCH) DO(row.centre, 1) FETCH

uniform isampler2D tree;

int stateAt(Word word, uint cell) {
    int state = 0;
    EACH_PLANE(state |= (word.bit[plane] & cell) != 0u ? 1 << plane : 0;)
    return state;
}

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    Word word = emptyWord();
    uint remaining = 0u;  // A cell with nothing round it stays empty.
#define MARK_OCCUPIED(neighbour, weight) remaining |= occupied(neighbour);
    EACH_CELL(MARK_OCCUPIED, ;)
    while (remaining != 0u) {
        uint cell = remaining & ~(remaining - 1u);
        int at = 0;
#define ADD(neighbour, weight) at += weight * stateAt(neighbour, cell);
        EACH_CELL(ADD, at = (listItem(tree, at).x);)
        EACH_PLANE(word.bit[plane] |= ((at >> plane) & 1) != 0 ? cell : 0u;)
        remaining ^= cell;
    }
    return word;
}

#endif
