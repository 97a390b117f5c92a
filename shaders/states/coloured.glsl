// Steps Immigration and QuadLife, which are Life with a vote among a newborn cell's three parents.

// Whether two or more of its parents are among these cells.
uint hasMajority(Row up, Row row, Row down) {
    uint both = up.all1 & down.all1, one = up.all1 ^ down.all1;
    return up.all2 | down.all2 | row.sides2 | both | (one & row.sides1);
}

#define ROW_OF(bits) rowAlong(bits(before), bits(centre), bits(after))
#define FIRST(word) word.bit[0]
#define SECOND(word) word.bit[1]

#if STATES == 3

// During a pass the first plane says whether a cell lives, whichever its colour.
#define ENCODE(word) word.bit[0] ^= word.bit[1];
#define DECODE(word) ENCODE(word)

struct RowView {
    Row alive, second;
};

RowView viewRow(Word before, Word centre, Word after) {
    return RowView(ROW_OF(FIRST), ROW_OF(SECOND));
}

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    uint lives = conway(up.alive, row.alive, down.alive);
    uint second = row.second.centre
                | (~row.alive.centre & hasMajority(up.second, row.second, down.second));
    return Word(uint[](lives, lives & second));
}

#else

// A colour is the two low bits of its state, so the fourth is 0. Three parents are all unlike
// just when they split on each bit and on the sum of both, and then the vote gives the opposite
// of the colour that none has.

#define UNEQUAL(word) (word.bit[0] ^ word.bit[1])

struct RowView {
    Row alive, first, second, unequal;
};

RowView viewRow(Word before, Word centre, Word after) {
    return RowView(ROW_OF(occupied), ROW_OF(FIRST), ROW_OF(SECOND), ROW_OF(UNEQUAL));
}

// Whether one or two of a newborn cell's three parents are among these cells.
uint isSplit(Row up, Row row, Row down) {
    return hasMajority(up, row, down) ^ up.all1 ^ down.all1 ^ row.sides1;
}

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    uint lives = conway(up.alive, row.alive, down.alive), empty = ~row.alive.centre;
    uint unlike = isSplit(up.first, row.first, down.first)
                & isSplit(up.second, row.second, down.second)
                & isSplit(up.unequal, row.unequal, down.unequal);
    uint first = row.first.centre | (empty & (hasMajority(up.first, row.first, down.first) ^ unlike));
    uint second = row.second.centre
                | (empty & (hasMajority(up.second, row.second, down.second) ^ unlike));
    return Word(uint[](lives & first, lives & second, lives & ~(first | second)));
}

#endif
