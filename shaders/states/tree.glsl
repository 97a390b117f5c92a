// Steps a rule by its rule tree. A small tree comes as gates, and each cell walks a larger one.
// A rule table that is too wide for a tree comes as a mask table, which each cell searches.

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
#define ODD_TREE_RULE return row.centre;  // For odd generations, if the rule is ALTERNATING.

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
#if ALTERNATING
    if (odd) { ODD_TREE_RULE }
#endif
    TREE_RULE
}

#else

uniform isampler2D tree;

int stateAt(Word word, uint cell) {
    int state = 0;
    EACH_PLANE(state |= (word.bit[plane] & cell) != 0u ? 1 << plane : 0;)
    return state;
}

#define MARK_OCCUPIED(neighbour, unused) remaining |= occupied(neighbour);

#if FAMILY == MASK_TABLE

#include "states/mask_table.glsl"

#else

// A fetch goes down several levels, to the entry that their cells' states add up to. The root is 0.
#define EACH_CELL(DO, FETCH) DO(row.centre, 1) FETCH
// An ALTERNATING rule has a second tree, for odd generations, which follows the first.
#define ODD_EACH_CELL(DO, FETCH) DO(row.centre, 1) FETCH
#define ODD_ROOT 0

#define ADD(neighbour, weight) at += weight * stateAt(neighbour, cell);
// Walks one tree for each cell of the word. A cell with nothing round it stays empty.
#define WALK(CELLS, root) \
    CELLS(MARK_OCCUPIED, ;) \
    while (remaining != 0u) { \
        uint cell = remaining & ~(remaining - 1u); \
        int at = root; \
        CELLS(ADD, at = (listItem(tree, at).x);) \
        EACH_PLANE(word.bit[plane] |= ((at >> plane) & 1) != 0 ? cell : 0u;) \
        remaining ^= cell; \
    }

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    Word word = emptyWord();
    uint remaining = 0u;
#if ALTERNATING
    if (odd) {
        WALK(ODD_EACH_CELL, ODD_ROOT)
        return word;
    }
#endif
    WALK(EACH_CELL, 0)
    return word;
}

#endif
#endif
