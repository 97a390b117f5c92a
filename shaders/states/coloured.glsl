// Immigration and QuadLife: Life, and a vote among a newborn's three parents.

// Whether two or more of its parents are among these cells.
uint most(Row up, Row row, Row down) {
    uint both = up.all1 & down.all1, one = up.all1 ^ down.all1;
    return up.all2 | down.all2 | row.sides2 | both | (one & row.sides1);
}

#define LOOK(bits) lookAlong(bits(before), bits(centre), bits(after))
#define FIRST(word) word.bit[0]
#define SECOND(word) word.bit[1]

#if STATES == 3

// During a pass the first plane says whether a cell lives, whichever its colour.
#define ENCODE(word) word.bit[0] ^= word.bit[1];
#define DECODE(word) ENCODE(word)

struct View {
    Row alive, second;
};

View view(Word before, Word centre, Word after) {
    return View(LOOK(FIRST), LOOK(SECOND));
}

Word next(View up, View row, View down, bool odd) {
    uint lives = conway(up.alive, row.alive, down.alive);
    uint second = row.second.centre | (~row.alive.centre & most(up.second, row.second, down.second));
    return Word(uint[](lives, lives & second));
}

#else

// A colour is the two low bits of its state, so the fourth is 0. Three parents are all unlike
// just when they split on each bit and on the sum of both, and then the vote gives the opposite
// of the colour that none has.

#define UNEQUAL(word) (word.bit[0] ^ word.bit[1])

struct View {
    Row alive, first, second, unequal;
};

View view(Word before, Word centre, Word after) {
    return View(LOOK(occupied), LOOK(FIRST), LOOK(SECOND), LOOK(UNEQUAL));
}

uint split(Row up, Row row, Row down) {
    return most(up, row, down) ^ up.all1 ^ down.all1 ^ row.sides1;
}

Word next(View up, View row, View down, bool odd) {
    uint lives = conway(up.alive, row.alive, down.alive), empty = ~row.alive.centre;
    uint unlike = split(up.first, row.first, down.first) & split(up.second, row.second, down.second)
                & split(up.unequal, row.unequal, down.unequal);
    uint first = row.first.centre | (empty & (most(up.first, row.first, down.first) ^ unlike));
    uint second = row.second.centre | (empty & (most(up.second, row.second, down.second) ^ unlike));
    return Word(uint[](lives & first, lives & second, lives & ~(first | second)));
}

#endif
