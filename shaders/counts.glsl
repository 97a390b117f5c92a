// A strip's live cells in squares of 8 x 8, a byte each, for drawing from far away.
// The words are the upper left, lower left, upper right and lower right quarters of the strip.

uniform usampler2DArray pool;

uint quarter(ivec2 pixel, int layer) {
    return sum(byteCounts(texelFetch(pool, ivec3(pixel, layer), 0))
             + byteCounts(texelFetch(pool, ivec3(pixel, layer + 1), 0)));
}

uvec4 countStrip(ivec2 pixel) {
    return uvec4(quarter(pixel, 0), quarter(pixel, 2), quarter(pixel, 4), quarter(pixel, 6));
}
