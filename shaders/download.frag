#version 330 core
// Copies blocks from the pool to the staging texture.
#include "pool.glsl"
#include "staging.glsl"
#include "list.glsl"

uniform usampler2DArray pool;
uniform isampler2D blocks;
uniform int plane;
out uvec4 twoRows;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    int block = listItem(blocks, stagedIndex(texel)).x, pair = stagedPair(texel);
    uvec4 left = blockTexel(pool, block, 0, pair >> 1, plane);
    uvec4 right = blockTexel(pool, block, 1, pair >> 1, plane);
    twoRows = (pair & 1) == 0 ? uvec4(left.x, right.x, left.y, right.y)
                              : uvec4(left.z, right.z, left.w, right.w);
}
