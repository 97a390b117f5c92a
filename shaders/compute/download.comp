#version 430 core
// Copies blocks from the pool to the staging texture: a lane for each four rows of a block.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "staging.glsl"
#include "list.glsl"
#include "compute/items.glsl"

layout(binding = 0, rgba32ui) writeonly uniform uimage2D staging;
uniform usampler2DArray pool;
uniform isampler2D blocks;
uniform int count, plane;

void main() {
    int index = ITEM >> 4, band = ITEM & 15;
    if (index >= count) return;
    int block = listItem(blocks, index).x;
    uvec4 left = blockTexel(pool, block, 0, band, plane);
    uvec4 right = blockTexel(pool, block, 1, band, plane);
    imageStore(staging, stagedTexel(index, 2 * band), uvec4(left.x, right.x, left.y, right.y));
    imageStore(staging, stagedTexel(index, 2 * band + 1), uvec4(left.z, right.z, left.w, right.w));
}
