#version 430 core
// The first step of linking, after tiles come or go: a lane for each tile or stand-in raises the
// flag of its slot if it is the first tile of a job.
layout(local_size_x = 64) in;
#include "compute/ledger.glsl"
#include "compute/finding.glsl"

uniform int standInCount;

void main() {
    int rank = ITEM;
    if (rank >= tileCount + standInCount) return;
    Entry entry = entries[rank];
    // This is final only for a stand-in with no tile of its own. link.comp gives the rest their jobs.
    tiles[entry.slot].job = onBoard(entry.column, entry.row) ? MISSING : NOWHERE;
    if (rank >= tileCount) return;

    Far column = entry.column & Far(~1, ~0), row = entry.row & Far(~1, ~0);
    int place = 2 * (entry.row.x & 1) + (entry.column.x & 1);
    for (int earlier = place - 1; earlier >= 0; earlier--) {
        if (slotOf(moved(column, earlier & 1), moved(row, earlier >> 1), 0, rank) != MISSING) return;
    }
    tiles[entry.slot].job = rank;  // So that link.comp can find its coordinates.
    raiseFlag(entry.slot);
}
