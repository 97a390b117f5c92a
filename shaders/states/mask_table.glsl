// Steps a rule table by searching its mask table, whose entries are in the texture `tree`.
//
// `MaskTable` in glife/core/rules/family.py defines nodes, leaves and positions, and the search.

#define CELL_COUNT 1                           // The cells that a transition looks at.
#define EACH_TABLE_CELL(DO) DO(row.centre, 0)  // Each of those, with its place in a transition.
#define EACH_VISIT(DO) DO                      // Once for each node that a turn of the loop visits.

int entryAt(int index) {
    return listItem(tree, index).x;
}

// The number of the lowest bit that is set. OpenGL 3.3 lacks findLSB, so read a float's exponent.
int lowestBit(uint bits) {
    return (floatBitsToInt(float(bits & ~(bits - 1u))) >> 23) - 127;
}

#define MATCH(neighbour, place) matches &= uint(entryAt(entryAt(lists + place) + states[place]));

// Looks in one node, and returns the next position or, if a transition wins, ~ its new state.
int visit(int position, int states[CELL_COUNT]) {
    int node = position >> 5;
    int lists = node * (CELL_COUNT + 1);
    uint matches = 0xffffffffu << (position & 31);
    EACH_TABLE_CELL(MATCH)
    if (matches == 0u) return node;
    int newStates = entryAt(lists + CELL_COUNT);
    if (newStates == 0) return 32 * (32 * node + lowestBit(matches) + 1);
    return ~entryAt(newStates + lowestBit(matches));
}

#define READ_STATE(neighbour, place) states[place] = stateAt(neighbour, cell);

// One loop serves all the cells, so that a lane whose cell is done need not wait for the others.
Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    Word word = emptyWord();
    uint remaining = 0u;  // A cell with nothing round it stays empty.
    EACH_TABLE_CELL(MARK_OCCUPIED)
    int states[CELL_COUNT];
    int position = 0;
    while (remaining != 0u) {
        uint cell = remaining & ~(remaining - 1u);
        if (position == 0) { EACH_TABLE_CELL(READ_STATE) }
        EACH_VISIT(if (position >= 0) position = visit(position, states);)
        if (position < 0) {
            EACH_PLANE(word.bit[plane] |= ((~position >> plane) & 1) != 0 ? cell : 0u;)
            remaining ^= cell;
            position = 0;
        }
    }
    return word;
}
