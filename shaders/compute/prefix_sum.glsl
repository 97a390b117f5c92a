// Lists the flags that are set, in ascending order, by a prefix sum in one work group.
// Each lane takes a range of the flags' words.

const int SUM_LANES = int(gl_WorkGroupSize.x);

shared int setInRange[SUM_LANES];

// A lane's words, with how many flags are set before them and in all.
struct FlagRange {
    int firstWord, endWord;
    int setBefore, setInAll;
};

// Counts the flags that are set, none of which is past `lastFlag`. Every lane must call it.
FlagRange countFlags(int lastFlag) {
    int lane = int(gl_LocalInvocationIndex), words = lastFlag / 32 + 1;
    int wordsEach = (words + SUM_LANES - 1) / SUM_LANES;
    FlagRange flagRange = FlagRange(lane * wordsEach, min((lane + 1) * wordsEach, words), 0, 0);
    int setCount = 0;
    for (int word = flagRange.firstWord; word < flagRange.endWord; word++)
        setCount += bitCount(flags[word]);
    setInRange[lane] = setCount;
    barrier();
    for (int other = 0; other < min(words, SUM_LANES); other++) {
        if (other == lane) flagRange.setBefore = flagRange.setInAll;
        flagRange.setInAll += setInRange[other];
    }
    return flagRange;
}

void listFlags(FlagRange flagRange) {
    int index = flagRange.setBefore;
    for (int word = flagRange.firstWord; word < flagRange.endWord; word++) {
        for (uint bits = flags[word]; bits != 0u; bits &= bits - 1u) {
            flagList[index++] = 32 * word + findLSB(bits);
        }
    }
}

void clearFlags(FlagRange flagRange) {
    for (int word = flagRange.firstWord; word < flagRange.endWord; word++) flags[word] = 0u;
}
