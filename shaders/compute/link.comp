#version 430 core
// After tiles come or go: a lane for each tile or stand-in finds its job, and fills that job in.
layout(local_size_x = 64) in;
#include "compute/ledger.glsl"
#include "compute/finding.glsl"

uniform int standInCount;

void main() {
    int rank = ITEM;
    if (rank >= tileCount + standInCount) return;
    Entry entry = entries[rank];
    Far column = entry.column & Far(~1, ~0), row = entry.row & Far(~1, ~0);
    ivec4 own;
    for (int tile = 0; tile < 4; tile++) {
        own[tile] = slotOf(moved(column, tile & 1), moved(row, tile >> 1), 0, tileCount);
    }
    int job = own.x != MISSING ? own.x : own.y != MISSING ? own.y : own.z != MISSING ? own.z : own.w;
    bool exists = own[2 * (entry.row.x & 1) + (entry.column.x & 1)] != MISSING;
    jobOf[entry.slot] = exists ? job : onBoard(entry.column, entry.row) ? MISSING : NOWHERE;
    if (job != entry.slot) return;

    jobs[job].own = own;
    jobs[job].board = boardFrom(column, row);
    for (int place = 0; place < 16; place++) {
        Far x = moved(column, (place & 3) - 1), y = moved(row, (place >> 2) - 1);
        int slot = slotOf(x, y, tileCount, tileCount + standInCount);
        if (slot == MISSING) slot = onBoard(x, y) ? slotOf(x, y, 0, tileCount) : NOWHERE;
        jobs[job].places[place] = slot;
    }
}
