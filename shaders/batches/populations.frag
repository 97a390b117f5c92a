#version 330 core
// Adds up the segments' sums into a list of the boards' populations, four to a texel.
#include "batches/counting.glsl"

uniform usampler2D sums;
uniform int firstRow;  // Where the list starts in the target.
out uvec4 populations;

void main() {
    int board = 4 * ((int(gl_FragCoord.y) - firstRow) * LIST_WIDTH + int(gl_FragCoord.x));
    int group = min(board / 128, groups - 1), word = board / 32 % 4, bit = board % 32;
    uvec4 total = uvec4(0u);
    for (int segment = 0; segment < segments; segment++) {
        int first = 8 * (group * segments + segment) + bit % 8;
#define SUMS(n) texelFetch(sums, listPixel(first + n), 0)[word]
        total += (uvec4(SUMS(0), SUMS(1), SUMS(2), SUMS(3)) >> (bit / 8 * 8)) & 255u;
    }
    populations = total;
}
