// Counts a strip's live cells in squares of 8 x 8, a byte each, for drawing when zoomed out.
// The words are the upper left, lower left, upper right and lower right quarters of the strip.

uniform usampler2DArray pool;

uint countQuarter(ivec2 pixel, int layer) {
    return sum(byteCounts(texelFetch(pool, ivec3(pixel, layer), 0))
             + byteCounts(texelFetch(pool, ivec3(pixel, layer + 1), 0)));
}

uvec4 countStrip(ivec2 pixel) {
    return uvec4(countQuarter(pixel, 0), countQuarter(pixel, 2),
                 countQuarter(pixel, 4), countQuarter(pixel, 6));
}
