// Defines a Word of 32 cells with more than two states, and includes the family that steps it.
//
// Each family has a RowView, which is what it needs to know of a word and those on each side of it,
// and `nextWord`, which makes a word's next generation from the views of three rows.

#define GENERATIONS 0
#define COLOURED 1
#define HISTORY 2
#define BY_FLAGS 3
#define TREE_GATES 4
#define TREE_WALK 5
#define MASK_TABLE 6

#define FAMILY GENERATIONS
#define STATES 3
#define ALTERNATING 0  // The rule has a base circuit, or a rule tree, for each of two phases.
#define NEIGHBOURS 495  // For flags and walls: a bit for each of the nine cells, the last lowest.

struct Word {
    uint bit[PLANES];  // Of the states, the lowest first.
#if FAMILY == HISTORY
    uint wall;  // Worked out at the start of a pass.
#endif
};

// Not a loop: drivers take many seconds to unroll so many.
#define EACH_PLANE(BODY) { const int plane = 0; BODY }

Word emptyWord() {
    Word word;
    EACH_PLANE(word.bit[plane] = 0u;)
#if FAMILY == HISTORY
    word.wall = 0u;
#endif
    return word;
}

uint occupied(Word word) {
    uint cells = 0u;
    EACH_PLANE(cells |= word.bit[plane];)
    return cells;
}

uint inState(Word word, int state) {
    uint cells = 0xffffffffu;
    EACH_PLANE(cells &= word.bit[plane] ^ uint(((state >> plane) & 1) - 1);)
    return cells;
}

// The same as rowBetween, in the form that is shortest where the words beside it are empty.
Row rowAlong(uint before, uint centre, uint after) {
    return rowOf(centre << 1 | before >> 31, centre, centre >> 1 | after << 31);
}

// The cells that the two-state rule on which a family is based makes alive.
uint nextOfBase(Row up, Row row, Row down, bool odd) {
    if (ALTERNATING != 0 && odd) return nextFromOdd(up, row, down, 0);
    return nextFromEven(up, row, down, 0);
}

// The union of those of three words that the lowest three bits of `cells` choose.
uint anyOf(uint west, uint centre, uint east, int cells) {
    return ((cells & 4) != 0 ? west : 0u) | ((cells & 2) != 0 ? centre : 0u)
         | ((cells & 1) != 0 ? east : 0u);
}

#if FAMILY == GENERATIONS
#include "states/generations.glsl"
#elif FAMILY == COLOURED
#include "states/coloured.glsl"
#elif FAMILY == HISTORY
#include "states/history.glsl"
#elif FAMILY == BY_FLAGS
#include "states/flags.glsl"
#else
#include "states/tree.glsl"
#endif

// A family may step its words in a code of its own. These statements change a word in place.
#ifndef ENCODE
#define ENCODE(word)
#define DECODE(word)
#endif
