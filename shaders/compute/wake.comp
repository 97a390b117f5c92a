#version 430 core
// Starts a batch. A lane for each job wakes, for the first pass, the jobs that its dirty tiles could
// carry a change to.
layout(local_size_x = 64) in;
#include "compute/tables.glsl"
#include "compute/wake.glsl"

uniform bool wakeAll;  // What slept may change under a pass of another kind.

void main() {
    int job = ITEM + 1;
    if (job > jobCount) return;

    uint allSides = 0u;
    for (int tile = 0; tile < 4; tile++) {
        int slot = jobs[job].own[tile];
        if (slot == MISSING) continue;
        uint sides = sidesOf(stats[slot].dirtyBox);
        if (wakeAll) sides |= sidesOf(stats[slot].liveBox);
        tileStates[slot].sides = sides;
        allSides |= sides << (8 * tile);
    }
    if (allSides == 0u) return;

    setFlag(job);  // Its places lead back to it only from tiles that are on the board.
    for (int place = 0; place < 16; place++) notifyPlace(job, place, allSides);
}
