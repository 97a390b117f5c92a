// Looks tiles up by their coordinates, and tells where they lie on the board.

uniform ivec4 boardCells;  // Left, top, right and bottom; the last two are just past it.
uniform ivec2 bounded;     // Whether the board has edges, across and down.

Int64 addOffset(Int64 start, int by) {
    uint carry, low = uaddCarry(uint(start.x), uint(by), carry);
    return Int64(int(low), start.y + (by >> 31) + int(carry));
}

bool less(Int64 a, Int64 b) {
    return a.y != b.y ? a.y < b.y : uint(a.x) < uint(b.x);
}

// The index of the first of the entries from `start` to `stop` that does not come before this tile.
int rankOf(Int64 column, Int64 row, int start, int stop) {
    while (start < stop) {
        int middle = (start + stop) >> 1;
        Int64 middleRow = entries[middle].row;
        bool before = middleRow != row ? less(middleRow, row) : less(entries[middle].column, column);
        if (before) start = middle + 1;
        else stop = middle;
    }
    return start;
}

// The slot of this tile, or MISSING if it is not among the entries from `start` to `stop`.
int slotOf(Int64 column, Int64 row, int start, int stop) {
    int rank = rankOf(column, row, start, stop);
    if (rank == stop) return MISSING;
    return entries[rank].row == row && entries[rank].column == column ? entries[rank].slot : MISSING;
}

// The board's sides, counted from a tile's corner and clamped to about 1024 cells away. Where the
// board has edges, a coordinate fits in 32 bits.
ivec4 boardFrom(Int64 column, Int64 row) {
    ivec2 tile = ivec2(column.x, row.x) * bounded;
    ivec4 near = clamp((boardCells >> 7) - tile.xyxy, -8, 8) * 128 + (boardCells & 127);
    return near * bounded.xyxy + ivec4(-1024, -1024, 1024, 1024) * (1 - bounded.xyxy);
}

bool onBoard(Int64 column, Int64 row) {
    ivec4 board = boardFrom(column, row);
    return board.x < 128 && board.y < 128 && board.z > 0 && board.w > 0;
}
