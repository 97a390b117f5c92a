// History: the base rule's circuit on the odd states. 2 is the envelope, 3 to 5 marks, 6 a wall.

struct View {
    Word word;
    Row alive, wall;
};

uint walls(Word word) {
    return word.bit[1] & word.bit[2];
}

View view(Word before, Word centre, Word after) {
    return View(centre, lookAlong(before.bit[0], centre.bit[0], after.bit[0]),
                lookAlong(walls(before), walls(centre), walls(after)));
}

uint anyOf(Row row, int cells) {
    return anyOf(row.west, row.centre, row.east, cells);
}

Word next(View up, View row, View down, bool odd) {
    uint lives = nextFromEven(up.alive, row.alive, down.alive);
    if (ALTERNATING != 0 && odd) lives = nextFromOdd(up.alive, row.alive, down.alive);
    uint walled = anyOf(up.wall, NEIGHBOURS >> 6) | anyOf(row.wall, NEIGHBOURS >> 3)
                | anyOf(down.wall, NEIGHBOURS);
    uint ones = row.word.bit[0], twos = row.word.bit[1], fours = row.word.bit[2];
    uint wall = row.wall.centre, marked = (ones & twos) | (fours & ~twos), start = ones & fours;
    lives &= ~((ones & walled) | wall);
    return Word(uint[](lives,
                       wall | (marked & lives & ~start) | (~marked & ~lives & (ones | twos)),
                       wall | (marked & ~lives) | start));
}
