// Steps History rules, by the base rule's circuit on the odd states.
// State 2 is the envelope, 3 to 5 are marks, and 6 is a wall.
// STATES is 7, or 6 for cells without walls, or 3 for cells without marks either.
//
// A cell sees only whether its neighbours live, and whether they are walls, which never changes.
// So the compiler drops the other planes from a segment's halo, and with no walls their fetches too.

struct RowView {
    Word word;
    Row alive, wall;
};

RowView viewRow(Word before, Word centre, Word after) {
    return RowView(centre, rowAlong(before.bit[0], centre.bit[0], after.bit[0]),
                rowAlong(before.wall, centre.wall, after.wall));
}

uint anyOf(Row row, int cells) {
    return anyOf(row.west, row.centre, row.east, cells);
}

uint nextAlive(RowView up, RowView row, RowView down, bool odd) {
    uint lives = nextOfBase(up.alive, row.alive, down.alive, odd);
#if STATES == 7
    uint walled = anyOf(up.wall, NEIGHBOURS >> 6) | anyOf(row.wall, NEIGHBOURS >> 3)
                | anyOf(down.wall, NEIGHBOURS);
    lives &= ~((row.alive.centre & walled) | row.wall.centre);
#endif
    return lives;
}

#if STATES == 3

// During a pass the second plane says whether a cell has ever lived.
#define ENCODE(word) word.bit[1] ^= word.bit[0]; word.wall = 0u;
#define DECODE(word) word.bit[1] ^= word.bit[0];

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    Word word = row.word;
    word.bit[0] = nextAlive(up, row, down, odd);
    word.bit[1] |= word.bit[0];
    return word;
}

#else

// During a pass the third plane says whether a cell is unmarked. The second says of an unmarked
// cell whether it has ever lived, and of a marked one whether it is still 5.
#define ENCODE(word) word = encodeWord(word);
#define DECODE(word) word = decodeWord(word);

Word encodeWord(Word word) {
    uint ones = word.bit[0], twos = word.bit[1], fours = word.bit[2];
    return Word(uint[](ones, ones ^ twos, ~((ones & twos) | fours)), STATES == 7 ? twos & fours : 0u);
}

Word decodeWord(Word word) {
    uint alive = word.bit[0], past = word.bit[1], marked = ~word.bit[2];
    return Word(uint[](alive, (alive ^ past) | word.wall, marked & (past | ~alive)), 0u);
}

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    Word word = row.word;
    word.bit[0] = nextAlive(up, row, down, odd);
    word.bit[1] = majority(word.bit[1], word.bit[0], word.bit[2]);
    return word;
}

#endif
