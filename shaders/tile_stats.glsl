// Reduces a tile to its stats: its counts, the box round its cells, the box round the cells that
// differ between two pools, and a hash. The low half of the counts is the number of cells whose state
// is not 0. With more than one plane the high half is the number in odd states, and otherwise 0.

// Which columns, and which range of rows, have had a bit set.
struct Extent {
    uvec4 columns;
    uvec4 top, bottom;  // Kept apart for each row of a band until the end.
};

void extend(inout Extent extent, uvec4 rows, uvec4 a, uvec4 b, uvec4 c, uvec4 d) {
    extent.columns |= uvec4(orWords(a), orWords(b), orWords(c), orWords(d));
    uvec4 blank = uvec4(equal(a | b | c | d, uvec4(0u))) * 255u;
    extent.top = min(extent.top, rows | blank);
    extent.bottom = max(extent.bottom, rows & ~blank);
}

uvec4 bitCounts(uvec4 words) {
    return (byteCounts(words) * 0x01010101u) >> 24;
}

// A byte each for left, top, right and bottom, inclusive. Left is 255 if no bit was set.
uint packBox(Extent extent) {
    uvec4 columns = extent.columns, starts = uvec4(0u, 32u, 64u, 96u);
    uvec4 blank = uvec4(equal(columns, uvec4(0u))) * 255u;
    uvec4 lefts = (starts + bitCounts(~columns & (columns - 1u))) | blank;
    for (int shift = 1; shift < 32; shift *= 2) columns |= columns >> shift;
    uvec4 rights = (starts + bitCounts(columns >> 1)) & ~blank;
    uvec4 lows = min(uvec4(lefts.xy, extent.top.xy), uvec4(lefts.zw, extent.top.zw));
    uvec4 highs = max(uvec4(rights.xy, extent.bottom.xy), uvec4(rights.zw, extent.bottom.zw));
    return min(lows.x, lows.y) | min(lows.z, lows.w) << 8
         | max(highs.x, highs.y) << 16 | max(highs.z, highs.w) << 24;
}

uvec4 mixHash(uvec4 hash, uvec4 words) {
    hash = (hash ^ words) * 0x2c1b3c6du;
    return hash ^ (hash >> 15);
}

// What a texel of a higher plane adds to the hash. An empty one adds nothing, so equal cells have
// equal hashes in pools with more or fewer planes.
uvec4 upperHash(uvec4 words, int place) {
    return mixHash(uvec4(0u), mixHash(uvec4(0u), words) * uint(2 * place + 1));
}

uint cellsIn(uvec4 a, uvec4 b, uvec4 c, uvec4 d) {
    return sumOfBytes(sum(byteCounts(a) + byteCounts(b) + byteCounts(c) + byteCounts(d)));
}

uvec4 reduceTileStats(usampler2DArray newer, usampler2DArray older, ivec2 corner) {
    Extent live = Extent(uvec4(0u), uvec4(255u), uvec4(0u)), changed = live;
    uvec4 hash = uvec4(1u, 2u, 3u, 4u);
    uint population = 0u, odd = 0u;
    for (int band = 0; band < 32; band++) {
        uvec4 rows = uint(4 * band) + uvec4(0u, 1u, 2u, 3u);
        uvec4 a = uvec4(0u), b = a, c = a, d = a, changedA = a, changedB = a, changedC = a, changedD = a;
        for (int plane = 0; plane < PLANES; plane++) {
#define ADD_WORD(word, cells, changes) { uvec4 bits = planeTexel(newer, corner, word, band, plane); \
    cells |= bits; changes |= bits ^ planeTexel(older, corner, word, band, plane); \
    hash = plane == 0 ? mixHash(hash, bits) : hash + upperHash(bits, 4 * plane + word); }
            ADD_WORD(0, a, changedA) ADD_WORD(1, b, changedB)
            ADD_WORD(2, c, changedC) ADD_WORD(3, d, changedD)
            if (PLANES > 1 && plane == 0) odd += cellsIn(a, b, c, d);
        }
        extend(live, rows, a, b, c, d);
        extend(changed, rows, changedA, changedB, changedC, changedD);
        population += cellsIn(a, b, c, d);
    }
    hash = mixHash(mixHash(hash, hash.yzwx * 0x9e3779b1u), uvec4(5u, 6u, 7u, 8u));
    return uvec4(population | odd << 16, packBox(live), packBox(changed), sum(hash));
}
