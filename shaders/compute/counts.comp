#version 430 core
// Recounts the strips of each tile in view that has changed since it was counted, with a lane a tile.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "counts.glsl"
#include "compute/tables.glsl"

layout(std430, binding = 7) buffer CountedAt { uint countedAt[]; };
layout(binding = 0, rgba32ui) writeonly uniform uimage2D counts;
uniform isampler2D pages;
uniform ivec2 pagesSize;

void main() {
    ivec2 page = ivec2(ITEM % pagesSize.x, ITEM / pagesSize.x);
    if (page.y >= pagesSize.y) return;
    int slot = texelFetch(pages, page, 0).x;
    if (countedAt[slot] == stats[slot].changedAt) return;
    countedAt[slot] = stats[slot].changedAt;
    for (int strip = 0; strip < 16; strip++) {
        ivec2 pixel = slotCorner(slot) + ivec2(strip & 3, strip >> 2);
        imageStore(counts, pixel, countStrip(pixel));
    }
}
