// Steps Generations rules, by the base rule's circuit on the cells in state 1, and a counter.

struct RowView {
    Word word;
    Row alive;
};

uint alive(Word word) {
    return STATES == 3 ? word.bit[0] : inState(word, 1);
}

RowView viewRow(Word before, Word centre, Word after) {
    return RowView(centre, rowAlong(alive(before), alive(centre), alive(after)));
}

Word nextWord(RowView up, RowView row, RowView down, bool odd) {
    Word word = row.word;
    uint lives = nextOfBase(up.alive, row.alive, down.alive, odd), taken = occupied(word);
#if PLANES == 2
    uint older = STATES == 3 ? 0u : inState(word, 2);  // The same, in half the gates.
    return Word(uint[](older | (lives & ~word.bit[1]), older | (row.alive.centre & ~lives)));
#else
    uint carry = (taken & ~(lives & row.alive.centre)) | (~taken & lives);
    uint kept = STATES == 1 << PLANES ? 0xffffffffu : ~inState(word, STATES - 1);
    EACH_PLANE(
        uint digits = word.bit[plane];
        word.bit[plane] = (digits ^ carry) & kept;
        carry &= digits;
    )
    return word;
#endif
}
