// Turning the raised flags into a list in ascending order, by a prefix sum in one work group.
// Each lane takes a stretch of the flags' words.

const int LISTING_LANES = int(gl_WorkGroupSize.x);

shared int raisedInStretch[LISTING_LANES];

struct Stretch {
    int firstWord, endWord;
    int raisedBefore, raisedInAll;
};

// Counts the raised flags, none of which is past `lastFlag`. Every lane must call it.
Stretch countFlags(int lastFlag) {
    int lane = int(gl_LocalInvocationIndex), words = lastFlag / 32 + 1;
    int wordsEach = (words + LISTING_LANES - 1) / LISTING_LANES;
    Stretch stretch = Stretch(lane * wordsEach, min((lane + 1) * wordsEach, words), 0, 0);
    int raised = 0;
    for (int word = stretch.firstWord; word < stretch.endWord; word++) raised += bitCount(flags[word]);
    raisedInStretch[lane] = raised;
    barrier();
    for (int other = 0; other < min(words, LISTING_LANES); other++) {
        if (other == lane) stretch.raisedBefore = stretch.raisedInAll;
        stretch.raisedInAll += raisedInStretch[other];
    }
    return stretch;
}

void listFlags(Stretch stretch) {
    int index = stretch.raisedBefore;
    for (int word = stretch.firstWord; word < stretch.endWord; word++) {
        for (uint bits = flags[word]; bits != 0u; bits &= bits - 1u) {
            listed[index++] = 32 * word + findLSB(bits);
        }
    }
}

void lowerFlags(Stretch stretch) {
    for (int word = stretch.firstWord; word < stretch.endWord; word++) flags[word] = 0u;
}
