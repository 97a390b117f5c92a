#version 330 core
// Runs a pass for more than two states. Each fragment advances one segment of its strip, so a pass
// takes a draw for each segment, into the layers that hold it.

#include "tile_counts.glsl"
#include "pool.glsl"
#include "list.glsl"
#include "circuit.glsl"
#include "states/word.glsl"

#define EDGES 0
#define BANDS 4
#define EACH_RESULT(DO) DO(0, 0)  // Each band of each plane.

uniform usampler2DArray pool;
uniform int firstLayer;  // The segment's first layer, in the first plane.
uniform bool startsOdd;

flat in ivec3 above, level, below;
#if EDGES
flat in ivec4 board;
#endif
layout(location = 0) out uvec4 layers[PLANES * BANDS];

ivec2 segment;  // Its word and its first band, in the tile.

uvec4 fetch(int dx, int band, int plane) {
    ivec2 wanted = segment + ivec2(dx, band);
    ivec3 tiles = wanted.y < 0 ? above : wanted.y > 31 ? below : level;
    int corner = wanted.x < 0 ? tiles.x : wanted.x > 3 ? tiles.z : tiles.y;
    return planeTexel(pool, ivec2(corner & 0xffff, corner >> 16), wanted.x & 3, wanted.y & 31, plane);
}

uniform int generations;

#include "states/segment.glsl"

void main() {
    ivec2 strip = pixelStrip(ivec2(gl_FragCoord.xy) & 3);
    segment = strip * ivec2(2, 4) + ivec2(firstLayer >> 2, firstLayer & 3);
#if EDGES
    segmentBoard = board - (segment * ivec2(32, 4)).xyxy;
#else
    segmentBoard = ivec4(-64, -64, 64, 64);
#endif
    stepSegment(startsOdd);
#define STORE(plane, band) layers[plane * BANDS + band] = RESULT(band, plane) & ON_BOARD(band);
    EACH_RESULT(STORE)
#if COUNTING
    reportCounts(segmentCounts);
#endif
}
