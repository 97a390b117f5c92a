#version 430 core
// A pass for more than two states: each group advances one job, each lane some pieces of it.

layout(local_size_x = 128) in;

#include "pool.glsl"
#include "list.glsl"
#include "circuit.glsl"
#include "states/word.glsl"
#include "compute/ledger.glsl"
#include "compute/waking.glsl"
#include "compute/passing.glsl"

#define BANDS 4
#define EACH_RESULT(DO) DO(0, 0)  // Each band of each plane.

layout(binding = 0) uniform usampler2DArray front;
layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray back;

shared uint changedSides;

int job;
ivec2 piece;  // Its word and its first band, in the job.

uvec4 fetch(int dx, int band, int plane) {
    ivec2 wanted = piece + ivec2(dx + 4, band + 32);
    int slot = max(jobs[job].places[4 * (wanted.y >> 5) + (wanted.x >> 2)], 0);
    return planeTexel(front, slotCorner(slot), wanted.x & 3, wanted.y & 31, plane);
}

#include "states/piece.glsl"

ivec3 resultPlace(ivec2 corner, int band, int plane) {
    return tilePlace(corner, piece.x & 3, (piece.y & 31) + band) + ivec3(0, 0, 8 * plane);
}

void runPiece() {
    int tile = 2 * (piece.y >> 5) + (piece.x >> 2), word = piece.x & 3, band = piece.y & 31;
    if (jobs[job].own[tile] == MISSING) return;
    pieceBoard = jobs[job].board - (piece * ivec2(32, 4)).xyxy;
    stepPiece(((firstPhase + passNumber * generations) & 1) != 0);

    ivec2 corner = slotCorner(jobs[job].own[tile]);
#define KEPT(plane, at) (RESULT(at, plane) & ON_BOARD(at))
#define STORE(plane, at) imageStore(back, resultPlace(corner, at, plane), KEPT(plane, at));
    EACH_RESULT(STORE)
    if (dense) return;

    uint changes = 0u;
#define COMPARE(plane, at) \
    changes |= changedColumns(texelFetch(front, resultPlace(corner, at, plane), 0), KEPT(plane, at));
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
    barrier();
    for (int band = 0; band < 4; band += BANDS) {
        piece = ivec2(lane & 7, 4 * (lane >> 3) + band);
        runPiece();
    }
    barrier();
    if (!dense) announce(job, lane, changedSides);
}
