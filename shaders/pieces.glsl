// A block at a joined edge, as it looks with ghosts beyond that edge, is the union of a few pieces:
// each a block of the board, slid, mirrored or turned into place.

#define TURNS 0  // Only a sphere has pieces whose rows are another block's columns.

uniform usampler2DArray pool;
// First, for each block, where its pieces start and stop. Then the pieces: the source block,
// flags, and the source's line and its place along the line for the block's top-left cell.
uniform isampler2D pieces;

const int TURNED = 1, LINES_BACKWARDS = 2, CELLS_BACKWARDS = 4;

uvec2 blockRow(int block, int y, int plane) {
    return uvec2(pick(blockTexel(pool, block, 0, y >> 2, plane), y & 3),
                 pick(blockTexel(pool, block, 1, y >> 2, plane), y & 3));
}

uvec2 blockColumn(int block, int x, int plane) {
    uvec2 column = uvec2(0u);
    for (int band = 0; band < 16; band++) {
        uvec4 bits = (blockTexel(pool, block, x >> 5, band, plane) >> (x & 31)) & 1u;
        uint placed = sum(bits << uvec4(0u, 1u, 2u, 3u)) << (4 * (band & 7));
        column |= band < 8 ? uvec2(placed, 0u) : uvec2(0u, placed);
    }
    return column;
}

uvec2 mirrored(uvec2 line) {
    line = ((line >> 1) & 0x55555555u) | ((line & 0x55555555u) << 1);
    line = ((line >> 2) & 0x33333333u) | ((line & 0x33333333u) << 2);
    line = ((line >> 4) & 0x0f0f0f0fu) | ((line & 0x0f0f0f0fu) << 4);
    line = ((line >> 8) & 0x00ff00ffu) | ((line & 0x00ff00ffu) << 8);
    return (line.yx >> 16) | (line.yx << 16);
}

// 32 cells of a word from `start` on. What lies outside the word is dead.
uint window(uint word, int start) {
    uint shifted = start < 0 ? word << (-start & 31) : word >> (start & 31);
    return abs(start) < 32 ? shifted : 0u;
}

uvec2 pieceRow(ivec4 piece, int y, int plane) {
    int index = piece.z + ((piece.y & LINES_BACKWARDS) != 0 ? -y : y), start = piece.w;
    uvec2 line = blockRow(piece.x, index & 63, plane);
#if TURNS
    if ((piece.y & TURNED) != 0) line = blockColumn(piece.x, index & 63, plane);
#endif
    if ((piece.y & CELLS_BACKWARDS) != 0) {
        line = mirrored(line);
        start = 63 - start;
    }
    if (index != (index & 63)) return uvec2(0u);
    return uvec2(window(line.x, start) | window(line.y, start - 32),
                 window(line.x, start + 32) | window(line.y, start));
}
