#version 430 core
// Copies blocks from the staging texture into the pool: a lane for each four rows of a block.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "staging.glsl"
#include "list.glsl"
#include "compute/items.glsl"

layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray pool;
uniform usampler2D staging;
uniform isampler2D blocks;
uniform int count, plane;

void main() {
    int index = ITEM >> 4, band = ITEM & 15;
    if (index >= count) return;
    int block = listItem(blocks, index).x;
    uvec4 upper = texelFetch(staging, stagedTexel(index, 2 * band), 0);
    uvec4 lower = texelFetch(staging, stagedTexel(index, 2 * band + 1), 0);
    imageStore(pool, blockCoord(block, 0, band, plane), uvec4(upper.xz, lower.xz));
    imageStore(pool, blockCoord(block, 1, band, plane), uvec4(upper.yw, lower.yw));
}
