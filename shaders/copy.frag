#version 330 core
// Copies one plane of a tile from one pool to another.
#include "pool.glsl"

uniform usampler2DArray pool;
uniform int plane;
flat in ivec4 sources;  // x is the slot to copy.
layout(location = 0) out uvec4 layers[8];

#define COPY(layer) layers[layer] = texelFetch(pool, ivec3(pixel, 8 * plane + layer), 0);

void main() {
    ivec2 pixel = slotCorner(sources.x) + (ivec2(gl_FragCoord.xy) & 3);
    COPY(0) COPY(1) COPY(2) COPY(3) COPY(4) COPY(5) COPY(6) COPY(7)
}
