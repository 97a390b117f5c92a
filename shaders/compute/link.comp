#version 430 core
// The last of the three shaders that link tiles into jobs. A lane for each job finds its own tiles
// and those round them.
layout(local_size_x = 64) in;
#include "compute/tables.glsl"
#include "compute/lookup.glsl"

uniform int haloTileCount;

void main() {
    int job = ITEM + 1;
    if (job > jobCount) return;
    Entry first = entries[tileStates[flagList[job - 1]].job];
    Int64 column = first.column & Int64(~1, ~0), row = first.row & Int64(~1, ~0);
    jobs[job].board = boardFrom(column, row);

    for (int place = 0; place < 16; place++) {
        ivec2 offset = ivec2(place & 3, place >> 2) - 1;
        Int64 x = addOffset(column, offset.x), y = addOffset(row, offset.y);
        int slot = onBoard(x, y) ? slotOf(x, y, 0, tileCount) : OFF_BOARD;
        int haloTile = slotOf(x, y, tileCount, tileCount + haloTileCount);
        jobs[job].places[place] = haloTile != MISSING ? haloTile : slot;
        if (offset != (offset & 1)) continue;  // It is not one of the job's own.

        // A tile that a smaller board has left outside is still written, to clear both its textures.
        int own = slotOf(x, y, 0, tileCount);
        jobs[job].own[2 * offset.y + offset.x] = own;
        if (own != MISSING) tileStates[own].job = job;
        if (slot > 0 && haloTile != MISSING) tileStates[haloTile].job = job;
    }
}
