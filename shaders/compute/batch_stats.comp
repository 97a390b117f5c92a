#version 430 core
// Ends a batch. A lane for each tile updates its stats if it changed, and adds them to the totals.
layout(local_size_x = 64) in;
#include "pool.glsl"
#include "tile_stats.glsl"
#include "compute/tables.glsl"
#include "compute/bounds.glsl"

uniform usampler2DArray afterEven, afterOdd;  // Which holds the cells depends on the passes done.
uniform uint revision;
uniform bool abandoned;  // A pass was dropped part way, so the back texture has cells to put right.

shared uint population, oddPopulation, occupied, dirty, farthest[4];

void updateStats(int rank) {
    Entry entry = entries[rank];
    uint sides = tileStates[entry.slot].sides;
    TileStats tileStats = stats[entry.slot];
    if (abandoned) {
        sides = sidesOf(tileStats.dirtyBox) | ((sides & STATS_STALE) != 0u ? CHANGED : 0u);
    } else if ((sides & STATS_STALE) != 0u || densePasses > 0) {
        ivec2 corner = slotCorner(entry.slot);
        uvec4 found;
        if ((passesPlanned & 1) == 0) found = reduceTileStats(afterEven, afterEven, corner);
        else found = reduceTileStats(afterOdd, afterOdd, corner);
        tileStats = TileStats(found.x, found.y, EMPTY_BOX, found.w, revision);
    }
    tileStats.dirtyBox = boxOf(sides);
    stats[entry.slot] = tileStats;

    if ((sides & CHANGED) != 0u) atomicAdd(dirty, 1u);
    if (tileStats.counts == 0u) return;
    atomicAdd(population, tileStats.counts & 0xffffu);
    if (PLANES > 1) atomicAdd(oddPopulation, tileStats.counts >> 16);
    atomicAdd(occupied, 1u);
    uvec4 coarse = coarseSides(entry);
    for (int side = 0; side < 4; side++) atomicMax(farthest[side], coarse[side]);
}

void main() {
    bool first = gl_LocalInvocationIndex == 0u;
    if (first) {
        population = oddPopulation = occupied = dirty = 0u;
        for (int side = 0; side < 4; side++) farthest[side] = 0u;
    }
    barrier();
    if (ITEM < tileCount) updateStats(ITEM);
    barrier();
    if (first) {
        if (atomicAdd(populationLow, population) > ~population) atomicAdd(populationHigh, 1u);
        if (PLANES > 1 && atomicAdd(oddLow, oddPopulation) > ~oddPopulation) atomicAdd(oddHigh, 1u);
        atomicAdd(occupiedTiles, occupied);
        atomicAdd(dirtyTiles, dirty);
        for (int side = 0; side < 4; side++) atomicMax(coarseBounds[side], farthest[side]);
    }
}
