#version 430 core
// Adds each tile's population to its square's, with a lane for each tile, for a view that is zoomed
// out so far that a square is whole tiles.
layout(local_size_x = 64) in;
#include "compute/tables.glsl"

layout(binding = 0, r32ui) uniform uimage2D sums;
uniform ivec4 firstTile;  // Two Int64s: the column and the row at the first square's corner.
uniform ivec2 squares;
uniform int shift;        // A square has 2^shift tiles a side.

// Which square a tile is in along one axis, or else a number past them all.
uint squareOf(Int64 tile, Int64 first) {
    uint borrow, low = usubBorrow(uint(tile.x), uint(first.x), borrow);
    uint high = uint(tile.y) - uint(first.y) - borrow;
    if (shift >= 32) return high >> (shift - 32);
    return high >> shift != 0u ? ~0u : low >> shift | (high << 1) << (31 - shift);
}

void main() {
    if (ITEM >= tileCount) return;
    Entry entry = entries[ITEM];
    uint population = stats[entry.slot].counts & 0xffffu;
    uvec2 square = uvec2(squareOf(entry.column, firstTile.xy), squareOf(entry.row, firstTile.zw));
    if (population != 0u && all(lessThan(square, uvec2(squares)))) {
        imageAtomicAdd(sums, ivec2(square), population);
    }
}
