#version 330 core
// One fragment sums up one tile.
#include "pool.glsl"
#include "list.glsl"
#include "summary.glsl"

uniform usampler2DArray newer, older;
uniform isampler2D slots;
uniform int rowLength;
out uvec4 summary;

void main() {
    ivec2 fragment = ivec2(gl_FragCoord.xy);
    ivec2 corner = slotCorner(listItem(slots, fragment.y * rowLength + fragment.x).x);
    summary = summarise(newer, older, corner);
}
