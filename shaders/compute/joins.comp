#version 430 core
// Before each pass on a board with joined edges: rebuilds the stand-ins, a group for each, and
// wakes the tiles across the join from those that changed.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "list.glsl"
#include "pieces.glsl"
#include "compute/ledger.glsl"
#include "compute/waking.glsl"

// The same texture as `pool`. No stand-in is a piece of another, so no texel is read and written.
layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray standIns;
// A tile, one that a dense run could reach from it across a join, and whether one pass could.
uniform isampler2D pairs;
uniform int standInCount, pairCount, passNumber;

void build(int standIn, int place, int band, int plane) {
    ivec2 range = listItem(pieces, 4 * standIn + place).xy;
    uvec4 left = uvec4(0u), right = uvec4(0u);
    for (int index = range.x; index < range.y; index++) {
        ivec4 piece = listItem(pieces, index);
        uvec4 upper = uvec4(pieceRow(piece, 4 * band, plane), pieceRow(piece, 4 * band + 1, plane));
        uvec4 lower = uvec4(pieceRow(piece, 4 * band + 2, plane), pieceRow(piece, 4 * band + 3, plane));
        left |= uvec4(upper.xz, lower.xz);
        right |= uvec4(upper.yw, lower.yw);
    }
    ivec2 pixel = slotCorner(entries[tileCount + standIn].slot) + ivec2(band >> 2, place);
    imageStore(standIns, ivec3(pixel, 8 * plane + (band & 3)), left);
    imageStore(standIns, ivec3(pixel, 8 * plane + 4 + (band & 3)), right);
}

void main() {
    if (passNumber > passesPlanned) return;  // The batch has ended.
    int lane = int(gl_LocalInvocationIndex);
    for (int plane = 0; plane < PLANES; plane++) {
        if (groupIndex() < standInCount) build(groupIndex(), lane >> 4, lane & 15, plane);
    }
    if (passNumber == passesPlanned && ITEM < pairCount) {  // In a dense run all are awake.
        ivec3 pair = listItem(pairs, ITEM).xyz;
        if ((tiles[pair.x].sides & CHANGED) != 0u) notify(pair.y, pair.z != 0);
    }
}
