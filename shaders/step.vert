#version 330 core
// Draws one point for each awake tile, and tells its fragments where the 3 x 3 tiles round it are.
#include "pool.glsl"

#define EDGES 0
#define COUNTING 0

uniform vec2 targetSize;
layout(location = 0) in int slot;
layout(location = 1) in ivec3 slotsAbove;
layout(location = 2) in ivec3 slotsLevel;
layout(location = 3) in ivec3 slotsBelow;
flat out ivec3 above, level, below;  // Corners in the pool, as x + 65536 * y.
#if EDGES
layout(location = 4) in ivec4 tileBoard;
flat out ivec4 board;
#endif
#if COUNTING
flat out int place;  // Among the tiles of this draw.
#endif

ivec3 corners(ivec3 slots) {
    return 4 * (slots % POOL_COLUMNS + 65536 * (slots / POOL_COLUMNS));
}

void main() {
    above = corners(slotsAbove);
    level = corners(slotsLevel);
    below = corners(slotsBelow);
#if EDGES
    board = tileBoard;
#endif
#if COUNTING
    place = gl_VertexID;
#endif
    gl_Position = tilePosition(slot, targetSize);
    gl_PointSize = 4.0;
}
