// Encodes the sides of the universe's bounding box, so that atomicMax can find them.
//
// A coordinate is too long for one atomic. So two shaders find the bounds: first the coarse part of
// each side, and then the fine part among the tiles that share that coarse one. Both are encoded so
// that greater means farther out, and 0 means that no cell lives. compute_store.py decodes them.

const uvec4 OUTWARDS = uvec4(~0u, ~0u, 0u, 0u);

uvec4 coarseSides(Entry entry) {
    ivec2 coarse = ivec2(entry.column.y, entry.row.y) << 16
                 | ivec2(uvec2(entry.column.x, entry.row.x) >> 16);
    return uvec4(coarse.xyxy) ^ 0x80000000u ^ OUTWARDS;
}

uvec4 fineSides(Entry entry, uint liveBox) {
    uvec2 corner = (uvec2(entry.column.x, entry.row.x) & 0xffffu) << 7;
    return (corner.xyxy + unpackBox(liveBox)) ^ OUTWARDS;
}
