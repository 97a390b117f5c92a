#version 430 core
// Sums up tiles that have been loaded or edited: a lane for each.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "list.glsl"
#include "summary.glsl"
#include "compute/items.glsl"

layout(binding = 0, rgba32ui) writeonly uniform uimage2D summaries;
uniform usampler2DArray newer, older;
uniform isampler2D slots;
uniform int count, rowLength;

void main() {
    if (ITEM >= count) return;
    uvec4 summary = summarise(newer, older, slotCorner(listItem(slots, ITEM).x));
    imageStore(summaries, ivec2(ITEM % rowLength, ITEM / rowLength), summary);
}
