#version 430 core
// Works out the stats of tiles that have been loaded or edited, with a lane for each.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "list.glsl"
#include "tile_stats.glsl"
#include "compute/items.glsl"

layout(binding = 0, rgba32ui) writeonly uniform uimage2D stats;
uniform usampler2DArray newer, older;
uniform isampler2D slots;
uniform int count, rowLength;

void main() {
    if (ITEM >= count) return;
    uvec4 tileStats = reduceTileStats(newer, older, slotCorner(listItem(slots, ITEM).x));
    imageStore(stats, ivec2(ITEM % rowLength, ITEM / rowLength), tileStats);
}
