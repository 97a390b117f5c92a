#version 330 core
// Counts a strip's live cells in squares of 8 x 8, a byte each, for drawing from far away.
// The words are the upper left, lower left, upper right and lower right quarters of the strip.
#include "pool.glsl"

uniform usampler2DArray pool;
flat in ivec4 sources;  // x is the slot to count.
out uvec4 counts;

uint quarter(ivec2 pixel, int layer) {
    return sum(byteCounts(texelFetch(pool, ivec3(pixel, layer), 0))
             + byteCounts(texelFetch(pool, ivec3(pixel, layer + 1), 0)));
}

void main() {
    ivec2 pixel = slotCorner(sources.x) + (ivec2(gl_FragCoord.xy) & 3);
    counts = uvec4(quarter(pixel, 0), quarter(pixel, 2), quarter(pixel, 4), quarter(pixel, 6));
}
