#version 430 core
// A lane for each tile in view counts its strips, if it has changed since they were last counted.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "counts.glsl"
#include "compute/ledger.glsl"

layout(std430, binding = 7) buffer CountedAt { uint countedAt[]; };
layout(binding = 0, rgba32ui) writeonly uniform uimage2D counts;
uniform isampler2D pages;
uniform ivec2 pagesSize;

void main() {
    ivec2 page = ivec2(ITEM % pagesSize.x, ITEM / pagesSize.x);
    if (page.y >= pagesSize.y) return;
    int slot = texelFetch(pages, page, 0).x;
    if (countedAt[slot] == summaries[slot].changedAt) return;
    countedAt[slot] = summaries[slot].changedAt;
    for (int strip = 0; strip < 16; strip++) {
        ivec2 pixel = slotCorner(slot) + ivec2(strip & 3, strip >> 2);
        imageStore(counts, pixel, countStrip(pixel));
    }
}
