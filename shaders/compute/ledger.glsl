// The ledger: what the GPU knows about the tiles, so that it can schedule its own passes.
// ledger.py has the same layouts.
//
// A job is an aligned square of 2 x 2 tiles, of which at least one exists. It goes by the slot of
// the first that does. Its places are the 4 x 4 tiles that it reads, with its own in the middle:
//
//      0  1  2  3
//      4 [5  6] 7
//      8 [9 10]11
//     12 13 14 15

#define MOST_PASSES 1024

// A tile's column or row. It needs more than 32 bits: x has the low ones and y the high.
#define Far ivec2

struct Entry {
    Far row, column;
    int slot;
};

// A box has a byte each for left, top, right and bottom. `restless` holds the last pass's changes.
struct Summary {
    uint population, live, restless, hash, changedAt;
};

struct Job {
    int places[16];  // Slots: 0 for a missing tile, and NOWHERE for one off the board.
    ivec4 own;       // The slots that it writes. At a joined edge it reads their stand-ins.
    ivec4 board;     // Left, top, right and bottom, from its corner.
};

// These and the batch are zero when a batch starts.
struct Mark {
    uint sides;      // Where the tile last changed.
    int listedUpTo;  // For a job: one more than the last pass that has listed it.
};

struct Pass {
    uint groupsAcross, groupsDown, groupsDeep;  // Its dispatch, which is empty until it is opened.
    uint jobs;
    uint earlierJobs;  // In all the passes before it.
    uint blocked;      // A change faces a missing tile.
};

// None is `restrict`: NVIDIA's compiler would refuse to pass their structs to a function.
// The tiles in order of row and column, and then likewise the stand-ins at joined edges.
layout(std430, binding = 0) buffer Entries { Entry entries[]; };
// The next four go by slot.
layout(std430, binding = 1) buffer Summaries { Summary summaries[]; };
layout(std430, binding = 2) buffer JobOf { int jobOf[]; };
layout(std430, binding = 3) buffer Jobs { Job jobs[]; };
layout(std430, binding = 4) buffer Marks { Mark marks[]; };
// The jobs of even passes are at even places, and those of odd passes between them.
layout(std430, binding = 5) buffer Listed { int listed[]; };
layout(std430, binding = 6) buffer Batch {
    uint passesDone, occupiedTiles, restlessTiles, frontierTiles;
    uint populationLow, populationHigh;
    uint coarseBounds[4], fineBounds[4];
    Pass passes[MOST_PASSES + 1];
    uvec2 frontier[];  // A slot and its restless box.
};

uniform int tileCount;

const int MISSING = 0, NOWHERE = -1;

// A pass carries a change 16 cells at most, so all that matters is which sides it is that near.
const uint CHANGED = 1u, WEST = 2u, NORTH = 4u, EAST = 8u, SOUTH = 16u, ALL_SIDES = 31u;
const uint UNSURVEYED = 32u;  // It changed in some pass of this batch.
const uint NO_BOX = 0xffffu;

uvec4 unpackBox(uint box) {
    return (uvec4(box) >> uvec4(0u, 8u, 16u, 24u)) & 255u;
}

uint sidesOf(uint box) {
    uvec4 ends = unpackBox(box);
    uint sides = (ends.x < 16u ? WEST : 0u) | (ends.y < 16u ? NORTH : 0u)
               | (ends.z > 111u ? EAST : 0u) | (ends.w > 111u ? SOUTH : 0u);
    return ends.x == 255u ? 0u : CHANGED | sides;
}

uint boxOf(uint sides) {
    uint box = ((sides & WEST) != 0u ? 0u : 16u) | ((sides & NORTH) != 0u ? 0u : 16u) << 8
             | ((sides & EAST) != 0u ? 127u : 111u) << 16 | ((sides & SOUTH) != 0u ? 127u : 111u) << 24;
    return (sides & CHANGED) == 0u ? NO_BOX : box;
}

// Most kernels have a lane for each item of a list, and rows of groups if the list is long.
int groupIndex() {
    return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
}

#define ITEM (groupIndex() * int(gl_WorkGroupSize.x) + int(gl_LocalInvocationIndex))
