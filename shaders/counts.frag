#version 330 core
// One fragment counts one strip.
#include "pool.glsl"
#include "counts.glsl"

flat in ivec4 sources;  // x is the slot to count.
out uvec4 counts;

void main() {
    counts = countStrip(slotCorner(sources.x) + (ivec2(gl_FragCoord.xy) & 3));
}
