#version 430 core
// Copies tiles from one pool to another, with a lane for each pixel, through all its layers.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "list.glsl"
#include "compute/items.glsl"

layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray target;
uniform usampler2DArray pool;
uniform isampler2D sources, targets;  // Lists of slots.
uniform int count, layers;

void main() {
    int index = ITEM >> 4;
    if (index >= count) return;
    ivec2 pixel = ivec2(ITEM & 3, (ITEM >> 2) & 3);
    ivec2 from = slotCorner(listItem(sources, index).x) + pixel;
    ivec2 to = slotCorner(listItem(targets, index).x) + pixel;
    for (int layer = 0; layer < layers; layer++) {
        imageStore(target, ivec3(to, layer), texelFetch(pool, ivec3(from, layer), 0));
    }
}
