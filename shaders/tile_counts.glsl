// Adds up each drawn tile's population after each generation of a pass, for a fragment shader that
// steps cells. engine/gpu/counting.py explains what is done with them.

#define COUNTING 0  // Whether the pass is counted. That needs GLSL 430.

uniform int tilesDrawn;  // In the earlier passes and slices of this batch.

#if COUNTING
flat in int place;  // Of this tile, in the draw.
// Each tile has 16 bits for each of 8 generations.
layout(std430, binding = 0) buffer TileCounts { uint tileCounts[]; };

// Adds this fragment's cells to its tile's. `counts` is packed in the same way.
void reportCounts(uvec4 counts) {
#define REPORT(pair) \
    if (counts[pair] != 0u) atomicAdd(tileCounts[4 * (tilesDrawn + place) + pair], counts[pair]);
    REPORT(0) REPORT(1) REPORT(2) REPORT(3)
}
#endif
