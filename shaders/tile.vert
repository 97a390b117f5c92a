#version 330 core
// Draws one point for each tile, and hands four integers to its fragments.
#include "pool.glsl"

uniform vec2 targetSize;
layout(location = 0) in int slot;
layout(location = 1) in ivec4 tileSources;
flat out ivec4 sources;

void main() {
    sources = tileSources;
    gl_Position = tilePosition(slot, targetSize);
    gl_PointSize = 4.0;
}
