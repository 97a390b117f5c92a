#version 430 core
// Runs a pass for more than two states. Each group advances one job, and each lane some segments.

layout(local_size_x = 128) in;

#include "pool.glsl"
#include "list.glsl"
#include "circuit.glsl"
#include "states/word.glsl"
#include "compute/tables.glsl"
#include "compute/wake.glsl"
#include "compute/pass.glsl"

#define COUNTING 0  // The job's population is counted after each generation.
#if COUNTING
#include "compute/counting.glsl"
shared uint passCounts[8];
#endif

#define BANDS 4
#define EACH_RESULT(DO) DO(0, 0)  // Each band of each plane.

layout(binding = 0) uniform usampler2DArray front;
layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray back;

shared uint changedSides;

int job;
ivec2 segment;  // Its word and its first band, in the job.

uvec4 fetch(int dx, int band, int plane) {
    ivec2 wanted = segment + ivec2(dx + 4, band + 32);
    int slot = max(jobs[job].places[4 * (wanted.y >> 5) + (wanted.x >> 2)], 0);
    return planeTexel(front, slotCorner(slot), wanted.x & 3, wanted.y & 31, plane);
}

#include "states/segment.glsl"

ivec3 resultCoord(ivec2 corner, int band, int plane) {
    return tileCoord(corner, segment.x & 3, (segment.y & 31) + band) + ivec3(0, 0, 8 * plane);
}

void runSegment() {
    int tile = 2 * (segment.y >> 5) + (segment.x >> 2), word = segment.x & 3, band = segment.y & 31;
    if (jobs[job].own[tile] == MISSING) return;
    segmentBoard = jobs[job].board - (segment * ivec2(32, 4)).xyxy;
    stepSegment(((firstPhase + passNumber * generations) & 1) != 0);

    ivec2 corner = slotCorner(jobs[job].own[tile]);
#define KEPT(plane, at) (RESULT(at, plane) & ON_BOARD(at))
#define STORE(plane, at) imageStore(back, resultCoord(corner, at, plane), KEPT(plane, at));
    EACH_RESULT(STORE)
#if COUNTING
#define ADD_COUNT(generation) if (generation < generations) \
    atomicAdd(passCounts[generation], bitfieldExtract(segmentCounts[generation / 2], generation % 2 * 16, 16));
    if (orWords(segmentCounts) != 0u) {
        ADD_COUNT(0) ADD_COUNT(1) ADD_COUNT(2) ADD_COUNT(3) ADD_COUNT(4) ADD_COUNT(5) ADD_COUNT(6) ADD_COUNT(7)
    }
#endif
    if (dense) return;

    uint changes = 0u;
#define COMPARE(plane, at) \
    changes |= changedColumns(texelFetch(front, resultCoord(corner, at, plane), 0), KEPT(plane, at));
    EACH_RESULT(COMPARE)
    uint sides = CHANGED | (word == 0 && changes << 16 != 0u ? WEST : 0u)
                         | (word == 3 && changes >> 16 != 0u ? EAST : 0u)
                         | (band < 4 ? NORTH : 0u) | (band > 27 ? SOUTH : 0u);
    if (changes != 0u) atomicOr(changedSides, sides << (8 * tile));
}

void main() {
    int lane = int(gl_LocalInvocationIndex);
    ivec2 part = beginPass(1);
    if (part.x >= part.y) return;
    job = jobAt(part.x);
    if (lane == 0) changedSides = 0u;
#if COUNTING
    if (lane < 8) passCounts[lane] = 0u;
#endif
    barrier();
    for (int band = 0; band < 4; band += BANDS) {
        segment = ivec2(lane & 7, 4 * (lane >> 3) + band);
        runSegment();
    }
    barrier();
    if (!dense) publishChanges(job, lane, changedSides);
#if COUNTING
    if (lane < generations) reportCount(job, lane, passCounts[lane]);
#endif
}
