// Adds up each drawn tile's population after each generation of a pass, for a fragment shader that
// steps cells. engine/gpu/counting.py explains what is done with them. Include this first.

#define COUNTING 0  // Whether the pass is counted.

#if COUNTING
#extension GL_ARB_gpu_shader5 : require
#extension GL_ARB_shader_storage_buffer_object : require
#endif

uniform int tilesDrawn;  // In the earlier passes and slices of this batch.

#if COUNTING
flat in int place;  // Of this tile, in the draw.
layout(std430) buffer TileCounts { uint tileCounts[]; };  // 16 bits for each of 8 generations.

// Adds this fragment's cells to its tile's. `counts` is packed in the same way.
void reportCounts(uvec4 counts) {
#define REPORT(pair) \
    if (counts[pair] != 0u) atomicAdd(tileCounts[4 * (tilesDrawn + place) + pair], counts[pair]);
    REPORT(0) REPORT(1) REPORT(2) REPORT(3)
}
#endif
