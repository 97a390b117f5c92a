#version 430 core
// Runs after batch_stats.comp. It finishes the bounds and, if the batch wants more margin, lists the
// frontier: every dirty tile that lacks some of its margin, or may lack it across a join.
layout(local_size_x = 64) in;
#include "compute/tables.glsl"
#include "compute/lookup.glsl"
#include "compute/bounds.glsl"

#define MARGIN 4  // Tiles. At most 6, for boardFrom.

uniform bool joined;

shared uint farthest[4];

bool atFrontier(Entry entry) {
    ivec4 board = boardFrom(entry.column, entry.row);
    if (joined && (max(board.x, board.y) > -128 || min(board.z, board.w) < 256)) return true;
    ivec2 from = max(board.xy >> 7, -MARGIN), to = min((board.zw - 1) >> 7, MARGIN);
    for (int down = from.y; down <= to.y; down++) {
        // Tiles are in order, so a row is whole if its last is as far from its first as it should be.
        Int64 row = addOffset(entry.row, down);
        int last = rankOf(addOffset(entry.column, from.x), row, 0, tileCount) + to.x - from.x;
        if (last >= tileCount) return true;
        if (entries[last].row != row
            || entries[last].column != addOffset(entry.column, to.x)) return true;
    }
    return false;
}

void reportTile(int rank) {
    Entry entry = entries[rank];
    TileStats tileStats = stats[entry.slot];
    if (tileStats.counts != 0u) {
        uvec4 coarse = coarseSides(entry), fine = fineSides(entry, tileStats.liveBox);
        for (int side = 0; side < 4; side++) {
            if (coarse[side] == coarseBounds[side]) atomicMax(farthest[side], fine[side]);
        }
    }
    if (marginWanted != 0u && tileStats.dirtyBox != EMPTY_BOX && atFrontier(entry)) {
        frontier[atomicAdd(frontierTiles, 1u)] = uvec2(entry.slot, tileStats.dirtyBox);
    }
}

void main() {
    uint lane = gl_LocalInvocationIndex;
    if (lane < 4u) farthest[lane] = 0u;
    barrier();
    if (ITEM < tileCount) reportTile(ITEM);
    barrier();
    if (lane < 4u) atomicMax(fineBounds[lane], farthest[lane]);
}
