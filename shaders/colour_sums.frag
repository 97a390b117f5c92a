#version 330 core
// Counts the cells in each square of 2^LEVEL a side and adds up their colours, for more than two
// states, with a fragment for each square. At level 7 the squares are a list of tiles.

#include "pool.glsl"
#include "list.glsl"

#define LEVEL 0  // 0 to 7

uniform usampler2DArray pool;
uniform isampler2D weights;  // What a cell in each state adds to the sums.
uniform isampler2D pages;    // The slot of each tile in view.
uniform ivec2 first;         // The first square, counted from the first of those tiles.

out vec4 sums;  // The weighted population, and then red, green and blue.

const int SIDE = 1 << LEVEL;

// Adds up the weights of these cells of one texel, a state at a time, since it seldom has many.
uvec4 sumTexel(ivec2 corner, int word, int band, uvec4 cells) {
    uvec4 planes[PLANES], remaining = uvec4(0u), total = uvec4(0u);
    for (int plane = 0; plane < PLANES; plane++) {
        planes[plane] = planeTexel(pool, corner, word, band, plane) & cells;
        remaining |= planes[plane];
    }
    while (orWords(remaining) != 0u) {
        int row = remaining.x != 0u ? 0 : remaining.y != 0u ? 1 : remaining.z != 0u ? 2 : 3, state = 0;
        uint cell = wordAt(remaining, row) & ~(wordAt(remaining, row) - 1u);
        uvec4 alike = remaining;
        for (int plane = 0; plane < PLANES; plane++) {
            bool set = (wordAt(planes[plane], row) & cell) != 0u;
            alike &= set ? planes[plane] : ~planes[plane];
            state |= set ? 1 << plane : 0;
        }
        total += sumOfBytes(sum(byteCounts(alike))) * uvec4(listItem(weights, state));
        remaining ^= alike;
    }
    return total;
}

void main() {
    ivec2 cell = (first + ivec2(gl_FragCoord.xy)) << LEVEL;
    int slot = texelFetch(pages, cell >> 7, 0).x;
    cell &= 127;
    ivec4 rows = ivec4(0, 1, 2, 3) - (cell.y & 3);
    uvec4 inside = uvec4(greaterThanEqual(rows, ivec4(0))) * uvec4(lessThan(rows, ivec4(SIDE)));
    uvec4 cells = inside * (lowBits(SIDE) << (cell.x & 31)), total = uvec4(0u);
    const int WORDS = max(SIDE >> 5, 1), TEXELS = WORDS * max(SIDE >> 2, 1);
    for (int texel = 0; texel < TEXELS && slot != 0; texel++) {
        ivec2 at = (cell >> ivec2(5, 2)) + ivec2(texel % WORDS, texel / WORDS);
        total += sumTexel(slotCorner(slot), at.x, at.y, cells);
    }
    sums = vec4(total);
}
