// The GPU's own tables of tiles and jobs, from which it schedules its passes.
// compute_store.py has the same layouts.
//
// A job is an aligned square of 2 x 2 tiles, of which at least one exists. Jobs are numbered from 1
// in the order of the pool. A job's places are the 4 x 4 tiles that it reads, with its own in the
// middle:
//
//      0  1  2  3
//      4 [5  6] 7
//      8 [9 10]11
//     12 13 14 15

#include "compute/items.glsl"

// A tile's column or row. It needs more than 32 bits: x has the low ones and y the high.
#define Int64 ivec2

// Which slot a tile is in.
struct Entry {
    Int64 row, column;
    int slot;
};

// A box has a byte each for left, top, right and bottom. `dirtyBox` holds the last pass's changes.
// `counts` is as in tile_stats.glsl, so it is 0 just for an empty tile.
struct TileStats {
    uint counts, liveBox, dirtyBox, hash, changedAt;
};

struct Job {
    int places[16];  // Slots: 0 for a missing tile, and OFF_BOARD for one off the board.
    ivec4 own;       // The slots that it writes. At a joined edge it reads their halo tiles.
    ivec4 board;     // Left, top, right and bottom, from its corner.
};

struct TileState {
    int job;
    uint sides;  // The sides near which it last changed, in the bits below: CHANGED, WEST...
};

// None is `restrict`: NVIDIA's compiler would refuse to pass their structs to a function.
// The tiles in order of row and column, and then likewise the halo tiles at joined edges.
layout(std430, binding = 0) buffer Entries { Entry entries[]; };
// The next two are indexed by slot.
layout(std430, binding = 1) buffer Stats { TileStats stats[]; };
layout(std430, binding = 2) buffer TileStates { TileState tileStates[]; };
layout(std430, binding = 3) buffer Jobs { Job jobs[]; };
// A bit for each job that is awake, and the list that prefix_sum.glsl makes of those bits.
layout(std430, binding = 4) buffer Flags { uint flags[]; };
layout(std430, binding = 5) buffer FlagList { int flagList[]; };
// All but the count of jobs are zero when a batch starts.
layout(std430, binding = 6) buffer Batch {
    int jobCount;

    uint groupsAcross, groupsDown, groupsDeep;  // The next pass's dispatch.
    int passesPlanned;
    int denseRunEnd;  // The first pass after the latest dense run.
    int densePasses;
    int jobsPlanned;  // In all the passes.
    int awakeJobs;
    uint blocked;      // The next pass could carry a change into a missing tile.
    uint marginThin;   // A tile that changed is next to a missing one.
    uint marginWanted; // The batch ended blocked, or only the margin prevented a dense run.

    uint occupiedTiles, dirtyTiles, frontierTiles;
    uint populationLow, populationHigh, oddLow, oddHigh;
    uint coarseBounds[4], fineBounds[4];
    uvec2 frontier[];  // A slot and its dirty box.
};

uniform int tileCount;

const int MISSING = 0, OFF_BOARD = -1;

// A pass carries a change 16 cells at most, so all that matters is which sides it is that near.
const uint CHANGED = 1u, WEST = 2u, NORTH = 4u, EAST = 8u, SOUTH = 16u, ALL_SIDES = 31u;
const uint STATS_STALE = 32u;  // The tile changed in some pass of this batch.
const uint EMPTY_BOX = 0xffffu;

uvec4 unpackBox(uint box) {
    return (uvec4(box) >> uvec4(0u, 8u, 16u, 24u)) & 255u;
}

// The sides of its tile that a box is near, with CHANGED; or 0 for an empty box.
uint sidesOf(uint box) {
    uvec4 ends = unpackBox(box);
    uint sides = (ends.x < 16u ? WEST : 0u) | (ends.y < 16u ? NORTH : 0u)
               | (ends.z > 111u ? EAST : 0u) | (ends.w > 111u ? SOUTH : 0u);
    return ends.x == 255u ? 0u : CHANGED | sides;
}

// The largest box that is near just these sides.
uint boxOf(uint sides) {
    uint box = ((sides & WEST) != 0u ? 0u : 16u) | ((sides & NORTH) != 0u ? 0u : 16u) << 8
             | ((sides & EAST) != 0u ? 127u : 111u) << 16 | ((sides & SOUTH) != 0u ? 127u : 111u) << 24;
    return (sides & CHANGED) == 0u ? EMPTY_BOX : box;
}

void setFlag(int index) {
    atomicOr(flags[index >> 5], 1u << (index & 31));
}
