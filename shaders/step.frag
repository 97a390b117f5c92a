#version 330 core
// A pass: each fragment advances one strip by GENERATIONS, without leaving its registers.
//
// It reads the strip with 8 rows above and below and a halo on each side. Every generation spoils
// one more row at the top and the bottom, so after 8 exactly the strip is left. The loops are
// macros because drivers will not unroll loops this large, and only unrolled code lets them drop
// the work on rows that nothing reads.
#include "pool.glsl"
#include "circuit.glsl"

#define GENERATIONS 8  // 1, 2, 4 or 8
#define EDGES 0
#define DEAD_EDGES 1    // Cells off the board die in every generation.
#define JOINED_EDGES 2  // They are ghosts of cells across the join, dropped when the pass ends.

uniform usampler2DArray pool;
flat in ivec3 above, level, below;
layout(location = 0) out uvec4 layers[8];

uvec3 cells[32];  // The strip is rows 8 to 23.

#if EDGES
flat in ivec4 board;  // Left, top, right and bottom, from the tile's corner.
uvec3 boardColumns;
ivec2 boardRows;

uint lowBits(int count) {
    return count >= 32 ? 0xffffffffu : (1u << clamp(count, 0, 31)) - 1u;
}

uint onBoard(int x) {
    return lowBits(board.z - x) & ~lowBits(board.x - x);
}

void findBoard(ivec2 strip) {
    int x = 64 * strip.x;
    uint halo = (onBoard(x - 32) & 0xffff0000u) | (onBoard(x + 64) & 0xffffu);
    boardColumns = uvec3(onBoard(x), onBoard(x + 32), halo);
    boardRows = board.yw - (16 * strip.y - 8);
}

#define CLIP(at) cells[at] &= at >= boardRows.x && at < boardRows.y ? boardColumns : uvec3(0u);
#endif

// The pool pixel of a strip that may lie just outside this tile.
ivec2 locate(ivec2 strip) {
    ivec3 tiles = strip.y < 0 ? above : strip.y > 7 ? below : level;
    int corner = strip.x < 0 ? tiles.x : strip.x > 1 ? tiles.z : tiles.y;
    return ivec2(corner & 0xffff, corner >> 16) + stripPixel(strip & ivec2(1, 7));
}

uvec4 fetch(ivec2 strip, int layer) {
    return texelFetch(pool, ivec3(locate(strip), layer), 0);
}

#define LOAD(at, strip, band) { \
    uvec4 left = fetch(strip, band), right = fetch(strip, 4 + band); \
    uvec4 halo = (fetch(strip - ivec2(1, 0), 4 + band) & 0xffff0000u) \
               | (fetch(strip + ivec2(1, 0), band) & 0xffffu); \
    cells[at] = uvec3(left.x, right.x, halo.x); \
    cells[at + 1] = uvec3(left.y, right.y, halo.y); \
    cells[at + 2] = uvec3(left.z, right.z, halo.z); \
    cells[at + 3] = uvec3(left.w, right.w, halo.w); }

#define STORE(at, band) \
    layers[band] = uvec4(cells[at].x, cells[at + 1].x, cells[at + 2].x, cells[at + 3].x); \
    layers[4 + band] = uvec4(cells[at].y, cells[at + 1].y, cells[at + 2].y, cells[at + 3].y);

// The strip's rows, and those within 1 to 7 of it.
#define ROWS_0(DO) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) \
                   DO(16) DO(17) DO(18) DO(19) DO(20) DO(21) DO(22) DO(23)
#define ROWS_1(DO) DO(7) ROWS_0(DO) DO(24)
#define ROWS_2(DO) DO(6) ROWS_1(DO) DO(25)
#define ROWS_3(DO) DO(5) ROWS_2(DO) DO(26)
#define ROWS_4(DO) DO(4) ROWS_3(DO) DO(27)
#define ROWS_5(DO) DO(3) ROWS_4(DO) DO(28)
#define ROWS_6(DO) DO(2) ROWS_5(DO) DO(29)
#define ROWS_7(DO) DO(1) ROWS_6(DO) DO(30)

#define ADVANCE(at, next) down = look(cells[at + 1]); cells[at] = next(up, row, down); up = row; row = down;
#if EDGES == DEAD_EDGES
#define EVEN(at) ADVANCE(at, nextFromEven) CLIP(at)
#define ODD(at) ADVANCE(at, nextFromOdd) CLIP(at)
#else
#define EVEN(at) ADVANCE(at, nextFromEven)
#define ODD(at) ADVANCE(at, nextFromOdd)
#endif
#define GENERATION(margin, ROWS, PARITY) \
    up = look(cells[7 - margin]); row = look(cells[8 - margin]); ROWS(PARITY)

void main() {
    ivec2 strip = pixelStrip(ivec2(gl_FragCoord.xy) & 3);
    ivec2 higher = strip - ivec2(0, 1), lower = strip + ivec2(0, 1);
#if EDGES
    findBoard(strip);
#endif
    LOAD(0, higher, 2) LOAD(4, higher, 3)
    LOAD(8, strip, 0) LOAD(12, strip, 1) LOAD(16, strip, 2) LOAD(20, strip, 3)
    LOAD(24, lower, 0) LOAD(28, lower, 1)

    Row up, row, down;
#if GENERATIONS >= 8
    GENERATION(7, ROWS_7, EVEN) GENERATION(6, ROWS_6, ODD)
    GENERATION(5, ROWS_5, EVEN) GENERATION(4, ROWS_4, ODD)
#endif
#if GENERATIONS >= 4
    GENERATION(3, ROWS_3, EVEN) GENERATION(2, ROWS_2, ODD)
#endif
#if GENERATIONS >= 2
    GENERATION(1, ROWS_1, EVEN) GENERATION(0, ROWS_0, ODD)
#else
    GENERATION(0, ROWS_0, EVEN)
#endif

#if EDGES == JOINED_EDGES
    ROWS_0(CLIP)
#endif
    STORE(8, 0) STORE(12, 1) STORE(16, 2) STORE(20, 3)
}
