#version 430 core
// Runs before each pass on a board with joined edges. It rebuilds the halo tiles, with a group for
// each, and wakes the tiles across the join from those that changed.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "list.glsl"
#include "ghosts.glsl"
#include "compute/tables.glsl"
#include "compute/wake.glsl"

// The same texture as `pool`. No halo tile is a source of another, so no texel is read and written.
layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray haloTiles;
// Each item is a tile, one that a dense run could reach from it across a join, and whether a single
// pass could.
uniform isampler2D pairs;
uniform int haloTileCount, pairCount, passNumber;

// Builds four rows of one of a halo tile's four blocks.
void buildHaloBand(int haloTile, int place, int band, int plane) {
    ivec2 range = listItem(ghostSources, 4 * haloTile + place).xy;
    uvec4 left = uvec4(0u), right = uvec4(0u);
    for (int index = range.x; index < range.y; index++) {
        ivec4 source = listItem(ghostSources, index);
        uvec4 upper = uvec4(sourceRow(source, 4 * band, plane),
                            sourceRow(source, 4 * band + 1, plane));
        uvec4 lower = uvec4(sourceRow(source, 4 * band + 2, plane),
                            sourceRow(source, 4 * band + 3, plane));
        left |= uvec4(upper.xz, lower.xz);
        right |= uvec4(upper.yw, lower.yw);
    }
    ivec2 pixel = slotCorner(entries[tileCount + haloTile].slot) + ivec2(band >> 2, place);
    imageStore(haloTiles, ivec3(pixel, 8 * plane + (band & 3)), left);
    imageStore(haloTiles, ivec3(pixel, 8 * plane + 4 + (band & 3)), right);
}

void main() {
    if (passNumber > passesPlanned) return;  // The batch has ended.
    int lane = int(gl_LocalInvocationIndex);
    for (int plane = 0; plane < PLANES; plane++) {
        if (groupIndex() < haloTileCount) buildHaloBand(groupIndex(), lane >> 4, lane & 15, plane);
    }
    if (passNumber == passesPlanned && ITEM < pairCount) {  // In a dense run all are awake.
        ivec3 pair = listItem(pairs, ITEM).xyz;
        if ((tileStates[pair.x].sides & CHANGED) != 0u) notify(pair.y, pair.z != 0);
    }
}
