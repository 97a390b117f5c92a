#version 430 core
// The last step of linking: a lane for each job finds its tiles and those round them.
layout(local_size_x = 64) in;
#include "compute/ledger.glsl"
#include "compute/finding.glsl"

uniform int standInCount;

void main() {
    int job = ITEM + 1;
    if (job > jobCount) return;
    Entry first = entries[tiles[listed[job - 1]].job];
    Far column = first.column & Far(~1, ~0), row = first.row & Far(~1, ~0);
    jobs[job].board = boardFrom(column, row);

    for (int place = 0; place < 16; place++) {
        ivec2 offset = ivec2(place & 3, place >> 2) - 1;
        Far x = moved(column, offset.x), y = moved(row, offset.y);
        int slot = onBoard(x, y) ? slotOf(x, y, 0, tileCount) : NOWHERE;
        int standIn = slotOf(x, y, tileCount, tileCount + standInCount);
        jobs[job].places[place] = standIn != MISSING ? standIn : slot;
        if (offset != (offset & 1)) continue;  // It is not one of the job's own.

        // A tile that a smaller board has left outside is still written, to clear both its textures.
        int own = slotOf(x, y, 0, tileCount);
        jobs[job].own[2 * offset.y + offset.x] = own;
        if (own != MISSING) tiles[own].job = job;
        if (slot > 0 && standIn != MISSING) tiles[standIn].job = job;
    }
}
