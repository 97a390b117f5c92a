#version 430 core
// Starts a batch: a lane for each job wakes those that its restless tiles face, for the first pass.
layout(local_size_x = 64) in;
#include "compute/ledger.glsl"
#include "compute/waking.glsl"

uniform bool everything;  // What was still may not be, under a pass of another kind.

void main() {
    int job = ITEM + 1;
    if (job > jobCount) return;

    uint allSides = 0u;
    for (int tile = 0; tile < 4; tile++) {
        int slot = jobs[job].own[tile];
        if (slot == MISSING) continue;
        uint sides = sidesOf(summaries[slot].restless);
        if (everything) sides |= sidesOf(summaries[slot].live);
        tiles[slot].sides = sides;
        allSides |= sides << (8 * tile);
    }
    if (allSides == 0u) return;

    raiseFlag(job);  // Its places lead back to it only from tiles that are on the board.
    for (int place = 0; place < 16; place++) notifyPlace(job, place, allSides);
}
