#version 330 core
// Counts the live cells in each square of 8 x 8, with a fragment for each strip.
#include "pool.glsl"
#include "counts.glsl"

flat in ivec4 sources;  // x is the slot to count.
out uvec4 counts;

void main() {
    counts = countStrip(slotCorner(sources.x) + (ivec2(gl_FragCoord.xy) & 3));
}
