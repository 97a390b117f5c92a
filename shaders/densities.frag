#version 330 core
// Counts the live cells in each square of 2^LEVEL cells a side, with a fragment for each square.
#include "pool.glsl"

#define LEVEL 0  // 0 to 6

uniform isampler2D pages;  // The slot of each tile in view.
uniform ivec2 first;       // The first square, counted from the first of those tiles.
out float population;

#if LEVEL <= 2
uniform usampler2DArray pool;

uint count(ivec2 corner, ivec2 cell) {
    uvec4 rows = tileTexel(pool, corner, cell.x >> 5, cell.y >> 2) >> (cell.x & 31);
#if LEVEL == 0
    return wordAt(rows, cell.y & 3) & 1u;
#elif LEVEL == 1
    uvec2 pair = (cell.y & 2) == 0 ? rows.xy : rows.zw;
    pair = (pair & 1u) + ((pair >> 1) & 1u);
    return pair.x + pair.y;
#else
    return sum(byteCounts(rows & 15u));
#endif
}

#else
uniform usampler2D counts;

uvec4 stripCounts(ivec2 corner, ivec2 cell) {
    return texelFetch(counts, corner + stripPixel(cell >> ivec2(6, 4)), 0);
}

// The four columns of counts in the left or right half of a strip.
uint halfStrip(ivec2 corner, ivec2 cell) {
    uvec4 quarters = stripCounts(corner, cell);
    return (cell.x & 32) == 0 ? quarters.x + quarters.y : quarters.z + quarters.w;
}

uint wholeStrip(ivec2 corner, ivec2 cell) {
    uvec4 quarters = stripCounts(corner, cell);
    return sumOfBytes(quarters.x + quarters.y) + sumOfBytes(quarters.z + quarters.w);
}

uint count(ivec2 corner, ivec2 cell) {
    const ivec2 down = ivec2(0, 16);
#if LEVEL == 3
    uint quarter = wordAt(stripCounts(corner, cell), ((cell.x >> 4) & 2) + ((cell.y >> 3) & 1));
    return (quarter >> (cell.x & 24)) & 255u;
#elif LEVEL == 4
    return sumOfBytes((halfStrip(corner, cell) >> (cell.x & 16)) & 0xffffu);
#elif LEVEL == 5
    return sumOfBytes(halfStrip(corner, cell)) + sumOfBytes(halfStrip(corner, cell + down));
#else
    return wholeStrip(corner, cell) + wholeStrip(corner, cell + down)
         + wholeStrip(corner, cell + 2 * down) + wholeStrip(corner, cell + 3 * down);
#endif
}
#endif

void main() {
    ivec2 cell = (first + ivec2(gl_FragCoord.xy)) << LEVEL;
    int slot = texelFetch(pages, cell >> 7, 0).x;
    population = float(count(slotCorner(slot), cell & 127));
}
