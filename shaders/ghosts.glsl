// Reads the cells of a halo tile, which include the ghost cells beyond a joined edge. Each of its
// blocks is the union of a few sources: blocks of the board that are slid, mirrored or turned into
// place. edges.py lists them.

#define TRANSPOSES 0  // Only a sphere has sources whose rows are another block's columns.

uniform usampler2DArray pool;
// First, for each block, where its sources start and stop. Then the sources: a block's address,
// flags, and the source's line and its place along the line for the block's top-left cell.
uniform isampler2D ghostSources;

const int TRANSPOSED = 1, LINES_BACKWARDS = 2, CELLS_BACKWARDS = 4;

uvec2 blockRow(int block, int y, int plane) {
    return uvec2(wordAt(blockTexel(pool, block, 0, y >> 2, plane), y & 3),
                 wordAt(blockTexel(pool, block, 1, y >> 2, plane), y & 3));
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

uvec2 reverseLine(uvec2 line) {
    line = ((line >> 1) & 0x55555555u) | ((line & 0x55555555u) << 1);
    line = ((line >> 2) & 0x33333333u) | ((line & 0x33333333u) << 2);
    line = ((line >> 4) & 0x0f0f0f0fu) | ((line & 0x0f0f0f0fu) << 4);
    line = ((line >> 8) & 0x00ff00ffu) | ((line & 0x00ff00ffu) << 8);
    return (line.yx >> 16) | (line.yx << 16);
}

// 32 cells of a word from `start` on. What lies outside the word is dead.
uint shiftedWord(uint word, int start) {
    uint shifted = start < 0 ? word << (-start & 31) : word >> (start & 31);
    return abs(start) < 32 ? shifted : 0u;
}

// What one source adds to row `y` of the block that is being built.
uvec2 sourceRow(ivec4 source, int y, int plane) {
    int index = source.z + ((source.y & LINES_BACKWARDS) != 0 ? -y : y), start = source.w;
    uvec2 line = blockRow(source.x, index & 63, plane);
#if TRANSPOSES
    if ((source.y & TRANSPOSED) != 0) line = blockColumn(source.x, index & 63, plane);
#endif
    if ((source.y & CELLS_BACKWARDS) != 0) {
        line = reverseLine(line);
        start = 63 - start;
    }
    if (index != (index & 63)) return uvec2(0u);
    return uvec2(shiftedWord(line.x, start) | shiftedWord(line.y, start - 32),
                 shiftedWord(line.x, start + 32) | shiftedWord(line.y, start));
}
