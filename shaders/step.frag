#version 330 core
// Runs a pass for two states. Each fragment advances one strip by GENERATIONS, in its registers.
//
// It reads the strip with 8 more cells on every side, as three overlapping columns of words:
//
//     cell   -8      0               16      24              40      48              64      72
//     left    |-------------------------------|
//     middle                          |-------------------------------|
//     right                                                   |-------------------------------|
//
// Each generation makes one more row wrong at the top and bottom, and one more bit at each end of a
// word. After four the columns repair each other's ends; after eight just the strip is left.
//
// The loops are macros because drivers will not unroll loops this large, and only unrolled code
// stays in registers.
#include "tile_counts.glsl"
#include "pool.glsl"
#include "circuit.glsl"

#define GENERATIONS 8  // 1, 2, 4 or 8
#define EDGES 0
#define DEAD_EDGES 1    // Cells off the board die in every generation.
#define JOINED_EDGES 2  // They are ghost cells, which are dropped when the pass ends.

uniform usampler2DArray pool;
flat in ivec3 above, level, below;
layout(location = 0) out uvec4 layers[8];

uint left[32], middle[32], right[32];  // The strip is rows 8 to 23.
ivec2 strip;

#if EDGES
flat in ivec4 board;  // Left, top, right and bottom, from the tile's corner.

// The cells on the board, of the word that starts at the strip's cell x.
uint columnsOnBoard(int x) {
    return lowBits(board.z - 64 * strip.x - x) & ~lowBits(board.x - 64 * strip.x - x);
}

uint rowOnBoard(int at) {
    int y = 16 * strip.y + at - 8;
    return y >= board.y && y < board.w ? 0xffffffffu : 0u;
}
#endif

#if COUNTING
uvec4 stripCounts = uvec4(0u);  // 16 bits for each generation.
uint sweepCounts;  // The part of that for the two generations of a sweep.
uint countedColumns;

// Starts counting the column whose word starts at cell x. Its ends are another's, or the halo.
void startCounting(int x) {
    sweepCounts = 0u;
    countedColumns = x < 0 ? 0x0fffff00u : x < 32 ? 0x0ffffff0u : 0x00fffff0u;
#if EDGES == JOINED_EDGES
    countedColumns &= columnsOnBoard(x);
#endif
}

// Returns the word of row `at`, having counted it for the sweep's generation 0 or 1.
uint counted(uint word, int at, int generation) {
    uint cells = at >= 8 && at < 24 ? word & countedColumns : 0u;
#if EDGES == JOINED_EDGES
    cells &= rowOnBoard(at);
#endif
    sweepCounts += uint(bitCount(cells)) << (16 * generation);
    return word;
}

#define START_COUNTING(x) startCounting(x);
#define COUNTED(word, at, generation) counted(word, at, generation)
#define END_COUNTING(sweep) stripCounts[sweep] += sweepCounts;
#else
#define START_COUNTING(x)
#define COUNTED(word, at, generation) (word)
#define END_COUNTING(sweep)
#endif

#if EDGES == DEAD_EDGES
#define START_COLUMN(x) onBoard = columnsOnBoard(x);
#define KEPT(word, at) ((word) & onBoard & rowOnBoard(at))
#else
#define START_COLUMN(x)
#define KEPT(word, at) (word)
#endif

#if EDGES == JOINED_EDGES
#define STORED(words, x, at) ((words) & columnsOnBoard(x) \
    & uvec4(rowOnBoard(at), rowOnBoard(at + 1), rowOnBoard(at + 2), rowOnBoard(at + 3)))
#else
#define STORED(words, x, at) (words)
#endif

// A texel of this strip or one beside it, which may lie in another tile.
uvec4 fetch(int dx, int dy, int layer) {
    ivec2 wanted = strip + ivec2(dx, dy);
    ivec3 tiles = wanted.y < 0 ? above : wanted.y > 7 ? below : level;
    int corner = wanted.x < 0 ? tiles.x : wanted.x > 1 ? tiles.z : tiles.y;
    ivec2 pixel = ivec2(corner & 0xffff, corner >> 16) + stripPixel(wanted & ivec2(1, 7));
    return texelFetch(pool, ivec3(pixel, layer), 0);
}

#define PUT(column, at, value) { uvec4 four = value; \
    column[at] = four.x; column[at + 1] = four.y; column[at + 2] = four.z; column[at + 3] = four.w; }
#define GET(column, at) uvec4(column[at], column[at + 1], column[at + 2], column[at + 3])

#define LOAD(at, dy, band) { \
    uvec4 first = fetch(0, dy, band), second = fetch(0, dy, 4 + band); \
    PUT(left, at, (fetch(-1, dy, 4 + band) >> 24) | (first << 8)) \
    PUT(middle, at, (first >> 16) | (second << 16)) \
    PUT(right, at, (second >> 8) | (fetch(1, dy, band) << 24)) }

#define REPAIR_ENDS(at) { \
    uvec4 a = GET(left, at) & 0x0fffffffu, b = GET(middle, at) & 0x0ffffff0u; \
    uvec4 c = GET(right, at) & 0xfffffff0u; \
    PUT(left, at, a | (b << 24)) PUT(middle, at, (a >> 24) | b | (c << 24)) PUT(right, at, (b >> 24) | c) }

#define STORE(at, band) { \
    uvec4 b = GET(middle, at) & 0x0ffffff0u; \
    layers[band] = STORED(((GET(left, at) & 0x0fffffffu) >> 8) | (b << 16), 0, at); \
    layers[4 + band] = STORED((b >> 16) | ((GET(right, at) & 0xfffffff0u) << 8), 32, at); }

// The strip's rows, and those within 2, 4 or 6 of it.
#define ROWS_0(DO, c) DO(c, 8) DO(c, 9) DO(c, 10) DO(c, 11) DO(c, 12) DO(c, 13) DO(c, 14) DO(c, 15) \
    DO(c, 16) DO(c, 17) DO(c, 18) DO(c, 19) DO(c, 20) DO(c, 21) DO(c, 22) DO(c, 23)
#define ROWS_2(DO, c) DO(c, 6) DO(c, 7) ROWS_0(DO, c) DO(c, 24) DO(c, 25)
#define ROWS_4(DO, c) DO(c, 4) DO(c, 5) ROWS_2(DO, c) DO(c, 26) DO(c, 27)
#define ROWS_6(DO, c) DO(c, 2) DO(c, 3) ROWS_4(DO, c) DO(c, 28) DO(c, 29)

// Row `at` of a column after one generation, and after two. A sweep down the column makes two,
// which measures faster than one (more trips to memory) and than four (too few registers).
#define AFTER_ONE(column, at) COUNTED(KEPT(slideEven(even, column[at + 1], at), at), at, 0)
#define ONE(column, at) column[at] = AFTER_ONE(column, at);
#define TWO(column, at) \
    column[at] = COUNTED(KEPT(slideOdd(odd, AFTER_ONE(column, at + 1), at), at), at, 1);

#define SWEEP_ONE(column, x) START_COLUMN(x) START_COUNTING(x) \
    even = RowWindow(rowAlone(column[7]), rowAlone(column[8])); \
    ROWS_0(ONE, column) END_COUNTING(0)
#define SWEEP_TWO(column, x, top, ROWS) START_COLUMN(x) START_COUNTING(x) \
    even = RowWindow(rowAlone(column[top - 2]), rowAlone(column[top - 1])); \
    odd.up = rowAlone(AFTER_ONE(column, top - 1)); \
    odd.row = rowAlone(AFTER_ONE(column, top)); \
    ROWS(TWO, column) END_COUNTING((top + GENERATIONS - 10) / 2)
#define TWO_GENERATIONS(top, ROWS) \
    SWEEP_TWO(left, -8, top, ROWS) SWEEP_TWO(middle, 16, top, ROWS) SWEEP_TWO(right, 40, top, ROWS)

void main() {
    strip = pixelStrip(ivec2(gl_FragCoord.xy) & 3);
    RowWindow even, odd;
    uint onBoard;

    LOAD(0, -1, 2) LOAD(4, -1, 3)
    LOAD(8, 0, 0) LOAD(12, 0, 1) LOAD(16, 0, 2) LOAD(20, 0, 3)
    LOAD(24, 1, 0) LOAD(28, 1, 1)
#if GENERATIONS >= 8
    TWO_GENERATIONS(2, ROWS_6)
    TWO_GENERATIONS(4, ROWS_4)
    REPAIR_ENDS(4) REPAIR_ENDS(8) REPAIR_ENDS(12) REPAIR_ENDS(16) REPAIR_ENDS(20) REPAIR_ENDS(24)
#endif
#if GENERATIONS >= 4
    TWO_GENERATIONS(6, ROWS_2)
#endif
#if GENERATIONS >= 2
    TWO_GENERATIONS(8, ROWS_0)
#else
    SWEEP_ONE(left, -8) SWEEP_ONE(middle, 16) SWEEP_ONE(right, 40)
#endif
    STORE(8, 0) STORE(12, 1) STORE(16, 2) STORE(20, 3)
#if COUNTING
    reportCounts(stripCounts);
#endif
}
