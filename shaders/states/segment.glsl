// Steps a segment in a lane's registers. A segment is BANDS texels of every plane, one under another.
//
// A fragment can write only 8 texels, so a segment is shorter where there are more planes. For more
// than one generation it is two overlapping columns of words, each good for 16 cells after eight:
//
//     cell   -8      0       8       16      24      32      40
//     left    |-------------------------------|
//     right                   |-------------------------------|
//
// Whoever includes this first defines `uvec4 fetch(int dx, int band, int plane)`, for a texel that
// is `dx` words to the right and `band` texels below the segment's first, and `generations` and
// COUNTING.

#define HALO 8        // The most generations: 1, 4 or 8.
#define DEAD_EDGES 0  // Cells off the board die in every generation, not only at the end.

// Only unrolled code stays in registers. A row's number counts from 8 above the segment.
#define EACH_FETCHED_BAND(DO) DO(0)
#define EACH_ROW(DO, column) DO(column, 8)       // The segment's own.
#define EACH_NEAR_ROW(DO, column) DO(column, 8)  // With the 3 above and below.
#define EACH_FAR_ROW(DO, column) DO(column, 8)   // With 7.

// Eight generations with no loop are a quarter faster, and take four times as long to compile.
#define UNROLLED 0
#define WHOLE_PASS(column, x) START(column, x, 8) STEP(column, 8)

Word left[4 * BANDS + 16], middle[4 * BANDS + 16], right[4 * BANDS + 16];
ivec4 segmentBoard;  // Left, top, right and bottom, from the segment's corner.

uint columnsOnBoard(int x) {
    return lowBits(segmentBoard.z - x) & ~lowBits(segmentBoard.x - x);
}

uint rowOnBoard(int at) {
    return at - 8 >= segmentBoard.y && at - 8 < segmentBoard.w ? 0xffffffffu : 0u;
}

Word maskWord(Word word, uint cells) {
    EACH_PLANE(word.bit[plane] &= cells;)
    return word;
}

#define PUT(column, band, value) { uvec4 four = value; \
    column[4 * (band) + 8].bit[plane] = four.x; column[4 * (band) + 9].bit[plane] = four.y; \
    column[4 * (band) + 10].bit[plane] = four.z; column[4 * (band) + 11].bit[plane] = four.w; }
#define GET(column, band, plane) \
    uvec4(column[4 * (band) + 8].bit[plane], column[4 * (band) + 9].bit[plane], \
          column[4 * (band) + 10].bit[plane], column[4 * (band) + 11].bit[plane])

#if HALO == 1

// The words on each side are kept as they are, and the result goes in the middle.
#define LOAD(band) EACH_PLANE(PUT(left, band, fetch(-1, band, plane)) \
    PUT(middle, band, fetch(0, band, plane)) PUT(right, band, fetch(1, band, plane)))
#define VIEW(column, at) viewRow(left[at], middle[at], right[at])
#define RESULT(band, plane) GET(middle, band, plane)

#else

#define LOAD(band) EACH_PLANE(uvec4 own = fetch(0, band, plane); \
    PUT(left, band, (fetch(-1, band, plane) >> 24) | (own << 8)) \
    PUT(right, band, (own >> 8) | (fetch(1, band, plane) << 24)))
#define VIEW(column, at) viewRow(emptyWord(), column[at], emptyWord())
#define RESULT(band, plane) \
    (((GET(left, band, plane) >> 8) & 0xffffu) | ((GET(right, band, plane) << 8) & 0xffff0000u))

#endif

#define ODD_STATES_LIVE 0  // Only the odd states count as alive, as in History and Super.

#if COUNTING
uvec4 segmentCounts;  // The segment's population after each generation, in 16 bits.
uint generationCount, generationsCounted;

void countRow(Word word, int at, uint onBoard) {
    uint own = at < 8 || at >= 8 + 4 * BANDS ? 0u : HALO == 1 ? 0xffffffffu : 0x00ffff00u;
    uint live = ODD_STATES_LIVE != 0 ? word.bit[0] : occupied(word);
    generationCount += uint(bitCount(live & own & onBoard & rowOnBoard(at)));
}

void countGeneration() {
    uvec4 isItsPair = uvec4(equal(uvec4(0u, 1u, 2u, 3u), uvec4(generationsCounted >> 1)));
    segmentCounts += isItsPair * (generationCount << (16u * (generationsCounted & 1u)));
    generationCount = 0u;
    generationsCounted = (generationsCounted + 1u) & 7u;  // An unrolled pass goes round twice.
}

#define START_COUNTING segmentCounts = uvec4(0u), generationCount = generationsCounted = 0u;
#define COUNT_ROW(word, at) countRow(word, at, onBoard);
#define COUNT_GENERATION countGeneration();
#else
#define START_COUNTING
#define COUNT_ROW(word, at)
#define COUNT_GENERATION
#endif

#define STEP(column, at) down = VIEW(column, at + 1); column[at] = nextWord(up, row, down, odd); \
    if (DEAD_EDGES != 0 && HALO > 1) column[at] = maskWord(column[at], onBoard & rowOnBoard(at)); \
    COUNT_ROW(column[at], at) up = row; row = down;
#define START(column, x, top) onBoard = columnsOnBoard(x); \
    up = VIEW(column, top - 1); row = VIEW(column, top);
#define SWEEP(column, x, top, ROWS) START(column, x, top) ROWS(STEP, column)
#define END_GENERATION COUNT_GENERATION odd = !odd;
#define GENERATION(top, ROWS) \
    { SWEEP(left, -8, top, ROWS) SWEEP(right, 8, top, ROWS) END_GENERATION }

#define DECODE_ROW(none, at) DECODE(left[at]) DECODE(middle[at]) DECODE(right[at])
#define ENCODE_ROW(at) ENCODE(left[at]) ENCODE(middle[at]) ENCODE(right[at])
#define ENCODE_BAND(band) ENCODE_ROW(4 * (band) + 8) ENCODE_ROW(4 * (band) + 9) \
    ENCODE_ROW(4 * (band) + 10) ENCODE_ROW(4 * (band) + 11)

void stepSegment(bool odd) {
    RowView up, row, down;
    uint onBoard;
    START_COUNTING
    EACH_FETCHED_BAND(LOAD)
    EACH_FETCHED_BAND(ENCODE_BAND)
#if HALO == 1
    SWEEP(middle, 0, 8, EACH_ROW) COUNT_GENERATION
#elif UNROLLED
    WHOLE_PASS(left, -8) WHOLE_PASS(right, 8)
#else
#if HALO == 8
    for (int toGo = generations; toGo > 4; toGo--) GENERATION(1, EACH_FAR_ROW)
#endif
    for (int toGo = min(generations, 4); toGo > 0; toGo--) GENERATION(5, EACH_NEAR_ROW)
#endif
    EACH_ROW(DECODE_ROW, none)
}

#define ON_BOARD(band) (columnsOnBoard(0) & uvec4(rowOnBoard(4 * (band) + 8), \
    rowOnBoard(4 * (band) + 9), rowOnBoard(4 * (band) + 10), rowOnBoard(4 * (band) + 11)))
