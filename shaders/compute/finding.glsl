// Finding tiles by their coordinates, and telling where they lie on the board.

uniform ivec4 boardCells;  // Left, top, right and bottom; the last two are just past it.
uniform ivec2 bounded;     // Whether it has ends, across and down.

Far moved(Far start, int by) {
    uint carry, low = uaddCarry(uint(start.x), uint(by), carry);
    return Far(int(low), start.y + (by >> 31) + int(carry));
}

bool less(Far a, Far b) {
    return a.y != b.y ? a.y < b.y : uint(a.x) < uint(b.x);
}

// The first of the entries from `start` to `stop` that does not come before this tile.
int rankOf(Far column, Far row, int start, int stop) {
    while (start < stop) {
        int middle = (start + stop) >> 1;
        Far middleRow = entries[middle].row;
        bool before = middleRow != row ? less(middleRow, row) : less(entries[middle].column, column);
        if (before) start = middle + 1;
        else stop = middle;
    }
    return start;
}

int slotOf(Far column, Far row, int start, int stop) {
    int rank = rankOf(column, row, start, stop);
    if (rank == stop) return MISSING;
    return entries[rank].row == row && entries[rank].column == column ? entries[rank].slot : MISSING;
}

// The board from a tile's corner, cut short 1024 cells away. Where it has ends, 32 bits will do.
ivec4 boardFrom(Far column, Far row) {
    ivec2 tile = ivec2(column.x, row.x) * bounded;
    ivec4 near = clamp((boardCells >> 7) - tile.xyxy, -8, 8) * 128 + (boardCells & 127);
    return near * bounded.xyxy + ivec4(-1024, -1024, 1024, 1024) * (1 - bounded.xyxy);
}

bool onBoard(Far column, Far row) {
    ivec4 board = boardFrom(column, row);
    return board.x < 128 && board.y < 128 && board.z > 0 && board.w > 0;
}
