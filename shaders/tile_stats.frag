#version 330 core
// Works out tiles' stats, with a fragment for each tile.
#include "pool.glsl"
#include "list.glsl"
#include "tile_stats.glsl"

uniform usampler2DArray newer, older;
uniform isampler2D slots;
uniform int rowLength;
out uvec4 stats;

void main() {
    ivec2 fragment = ivec2(gl_FragCoord.xy);
    ivec2 corner = slotCorner(listItem(slots, fragment.y * rowLength + fragment.x).x);
    stats = reduceTileStats(newer, older, corner);
}
