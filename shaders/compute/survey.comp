#version 430 core
// Ends a batch: a lane for each tile sums it up if it changed, and adds it to the totals.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "summary.glsl"
#include "compute/ledger.glsl"
#include "compute/bounds.glsl"

uniform usampler2DArray afterEven, afterOdd;  // Which holds the cells depends on the passes done.
uniform uint revision;
uniform bool abandoned;  // A pass was dropped part way, so the back texture has cells to put right.

shared uint population, odd, occupied, restless, farthest[4];

void survey(int rank) {
    Entry entry = entries[rank];
    uint sides = tiles[entry.slot].sides;
    Summary summary = summaries[entry.slot];
    if (abandoned) {
        sides = sidesOf(summary.restless) | ((sides & UNSURVEYED) != 0u ? CHANGED : 0u);
    } else if ((sides & UNSURVEYED) != 0u || densePasses > 0) {
        ivec2 corner = slotCorner(entry.slot);
        uvec4 found;
        if ((passesPlanned & 1) == 0) found = summarise(afterEven, afterEven, corner);
        else found = summarise(afterOdd, afterOdd, corner);
        summary = Summary(found.x, found.y, NO_BOX, found.w, revision);
    }
    summary.restless = boxOf(sides);
    summaries[entry.slot] = summary;

    if ((sides & CHANGED) != 0u) atomicAdd(restless, 1u);
    if (summary.counts == 0u) return;
    atomicAdd(population, summary.counts & 0xffffu);
    if (PLANES > 1) atomicAdd(odd, summary.counts >> 16);
    atomicAdd(occupied, 1u);
    uvec4 coarse = coarseSides(entry);
    for (int side = 0; side < 4; side++) atomicMax(farthest[side], coarse[side]);
}

void main() {
    bool first = gl_LocalInvocationIndex == 0u;
    if (first) {
        population = odd = occupied = restless = 0u;
        for (int side = 0; side < 4; side++) farthest[side] = 0u;
    }
    barrier();
    if (ITEM < tileCount) survey(ITEM);
    barrier();
    if (first) {
        if (atomicAdd(populationLow, population) > ~population) atomicAdd(populationHigh, 1u);
        if (PLANES > 1 && atomicAdd(oddLow, odd) > ~odd) atomicAdd(oddHigh, 1u);
        atomicAdd(occupiedTiles, occupied);
        atomicAdd(restlessTiles, restless);
        for (int side = 0; side < 4; side++) atomicMax(coarseBounds[side], farthest[side]);
    }
}
