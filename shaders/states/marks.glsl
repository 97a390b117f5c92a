// History without walls: 3 states for the envelope alone, or 6 with marks.
//
// The live cells then follow the base rule exactly, and a cell sees only its neighbours' first
// plane. So the compiler drops the other planes from a piece's halo, fetches included.

struct View {
    Word word;
    Row alive;
};

View view(Word before, Word centre, Word after) {
    return View(centre, lookAlong(before.bit[0], centre.bit[0], after.bit[0]));
}

uint verdict(View up, View row, View down, bool odd) {
    if (ALTERNATING != 0 && odd) return nextFromOdd(up.alive, row.alive, down.alive);
    return nextFromEven(up.alive, row.alive, down.alive);
}

#if STATES == 3

// During a pass the second plane says whether a cell has ever lived.
#define ENCODE(word) word.bit[1] ^= word.bit[0];
#define DECODE(word) ENCODE(word)

Word next(View up, View row, View down, bool odd) {
    uint lives = verdict(up, row, down, odd);
    return Word(uint[](lives, row.word.bit[1] | lives));
}

#else

// During a pass the third plane says whether a cell is unmarked, which never changes. The second
// says of an unmarked cell whether it has ever lived, and of a marked one whether it is still 5.
#define ENCODE(word) word = encoded(word);
#define DECODE(word) word = decoded(word);

Word encoded(Word word) {
    uint ones = word.bit[0], twos = word.bit[1], fours = word.bit[2];
    return Word(uint[](ones, ones ^ twos, ~((ones & twos) | fours)));
}

Word decoded(Word word) {
    uint alive = word.bit[0], past = word.bit[1], marked = ~word.bit[2];
    return Word(uint[](alive, alive ^ past, marked & (past | ~alive)));
}

Word next(View up, View row, View down, bool odd) {
    uint lives = verdict(up, row, down, odd), unmarked = row.word.bit[2];
    return Word(uint[](lives, majority(row.word.bit[1], lives, unmarked), unmarked));
}

#endif
