#version 430 core
// The first of the three shaders that link tiles into jobs, after tiles come or go. A lane for each
// tile or halo tile sets the flag of its slot, if it is the first tile of a job.
layout(local_size_x = 64) in;
#include "compute/tables.glsl"
#include "compute/lookup.glsl"

uniform int haloTileCount;

void main() {
    int rank = ITEM;
    if (rank >= tileCount + haloTileCount) return;
    Entry entry = entries[rank];
    // This is final only for a halo tile with no real tile. link.comp gives the rest their jobs.
    tileStates[entry.slot].job = onBoard(entry.column, entry.row) ? MISSING : OFF_BOARD;
    if (rank >= tileCount) return;

    Int64 column = entry.column & Int64(~1, ~0), row = entry.row & Int64(~1, ~0);
    int place = 2 * (entry.row.x & 1) + (entry.column.x & 1);
    for (int earlier = place - 1; earlier >= 0; earlier--) {
        if (slotOf(addOffset(column, earlier & 1), addOffset(row, earlier >> 1), 0, rank)
            != MISSING) return;
    }
    tileStates[entry.slot].job = rank;  // So that link.comp can find its coordinates.
    setFlag(entry.slot);
}
