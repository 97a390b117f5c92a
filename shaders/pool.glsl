// Defines how cells lie in a pool texture.
//
// A cell is a bit. A word is 32 cells of one row, with bit 0 on the left.
// A texel is the same word of 4 rows, so 32 x 4 cells. Those 4 rows are a band.
// A strip is 64 x 16 cells: one pixel of the pool through its 8 layers, and one fragment's work.
// A block is 64 x 64 cells: 4 strips, one under the other, stored as a row of 4 pixels.
// A tile is 128 x 128 cells: 4 blocks, stored as a square of 4 x 4 pixels and drawn as one point.
//
//     a strip's layers      a tile's cells      the tile's pixels
//        0 | 4                 a0 | b0             a0 a1 a2 a3
//        1 | 5                 .. | ..             b0 b1 b2 b3
//        2 | 6                 a3 | b3             c0 c1 c2 c3
//        3 | 7                 ---+---             d0 d1 d2 d3
//                              c0 | d0
//                              .. | ..
//
// Slots, each holding a tile, fill the pool row by row. Slot 0 is always empty.
// With more than two states, each bit of the state has a plane: 8 more layers, laid out the same.

#define POOL_COLUMNS 1021
#define PLANES 1

// A slot's first pixel.
ivec2 slotCorner(int slot) {
    return 4 * ivec2(slot % POOL_COLUMNS, slot / POOL_COLUMNS);
}

// A strip is named by its column (0 or 1) and its row (0 to 7) in the tile.
ivec2 stripPixel(ivec2 strip) {
    return ivec2(strip.y & 3, 2 * (strip.y >> 2) + strip.x);
}

ivec2 pixelStrip(ivec2 pixel) {
    return ivec2(pixel.y & 1, 4 * (pixel.y >> 1) + pixel.x);
}

// The texture coordinate of word `word` (0 to 3) of a band (0 to 31), in the tile at `corner`.
ivec3 tileCoord(ivec2 corner, int word, int band) {
    return ivec3(corner + stripPixel(ivec2(word >> 1, band >> 2)), 4 * (word & 1) + (band & 3));
}

uvec4 tileTexel(usampler2DArray pool, ivec2 corner, int word, int band) {
    return texelFetch(pool, tileCoord(corner, word, band), 0);
}

uvec4 planeTexel(usampler2DArray pool, ivec2 corner, int word, int band, int plane) {
    return texelFetch(pool, tileCoord(corner, word, band) + ivec3(0, 0, 8 * plane), 0);
}

// The same within a block, whose address is 4 * its slot + its place in the tile.
ivec3 blockCoord(int block, int word, int band, int plane) {
    ivec2 pixel = slotCorner(block >> 2) + ivec2(band >> 2, block & 3);
    return ivec3(pixel, 8 * plane + 4 * word + (band & 3));
}

uvec4 blockTexel(usampler2DArray pool, int block, int word, int band, int plane) {
    return texelFetch(pool, blockCoord(block, word, band, plane), 0);
}

uint wordAt(uvec4 words, int index) {
    uvec2 pair = index < 2 ? words.xy : words.zw;
    return (index & 1) == 0 ? pair.x : pair.y;
}

// A word with its lowest `count` bits set. The count may be below 0 or above 32.
uint lowBits(int count) {
    return count >= 32 ? 0xffffffffu : (1u << clamp(count, 0, 31)) - 1u;
}

// The live cells in each byte of each word. GLSL 330 has no bitCount.
uvec4 byteCounts(uvec4 words) {
    words -= (words >> 1) & 0x55555555u;
    words = (words & 0x33333333u) + ((words >> 2) & 0x33333333u);
    return (words + (words >> 4)) & 0x0f0f0f0fu;
}

uint orWords(uvec4 words) {
    return words.x | words.y | words.z | words.w;
}

uint sum(uvec4 values) {
    return values.x + values.y + values.z + values.w;
}

uint sumOfBytes(uint word) {
    uint pairs = (word & 0x00ff00ffu) + ((word >> 8) & 0x00ff00ffu);
    return (pairs & 0xffffu) + (pairs >> 16);
}

// Where a tile's point goes, in a target of `size` pixels.
vec4 tilePosition(int slot, vec2 size) {
    return vec4(2.0 * vec2(slotCorner(slot) + 2) / size - 1.0, 0.0, 1.0);
}
