// Generations: the base rule's circuit on the cells in state 1, and a counter.

struct View {
    Word word;
    Row alive;
};

View view(Word before, Word centre, Word after) {
    return View(centre, lookAlong(inState(before, 1), inState(centre, 1), inState(after, 1)));
}

Word next(View up, View row, View down, bool odd) {
    Word word = row.word;
    uint lives = nextFromEven(up.alive, row.alive, down.alive), taken = occupied(word);
    uint carry = (taken & ~(lives & row.alive.centre)) | (~taken & lives);
    uint kept = STATES == 1 << PLANES ? 0xffffffffu : ~inState(word, STATES - 1);
    EACH_PLANE(
        uint digits = word.bit[plane];
        word.bit[plane] = (digits ^ carry) & kept;
        carry &= digits;
    )
    return word;
}
