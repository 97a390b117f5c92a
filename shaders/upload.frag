#version 330 core
// Copies blocks from the staging texture into a tile.
#include "staging.glsl"

uniform usampler2D staging;
flat in ivec4 sources;  // Where each of the tile's blocks is staged, or -1 to leave it as it is.
layout(location = 0) out uvec4 layers[8];

#define BAND(band) { \
    uvec4 upper = texelFetch(staging, stagedTexel(index, 8 * pixel.x + 2 * band), 0); \
    uvec4 lower = texelFetch(staging, stagedTexel(index, 8 * pixel.x + 2 * band + 1), 0); \
    layers[band] = uvec4(upper.xz, lower.xz); \
    layers[4 + band] = uvec4(upper.yw, lower.yw); }

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy) & 3;
    int index = sources[pixel.y];
    if (index < 0) discard;
    BAND(0) BAND(1) BAND(2) BAND(3)
}
