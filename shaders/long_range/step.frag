#version 330 core
// Writes one plane of a tile's next generation, given which cells' counts meet the conditions.
#include "long_range/lists.glsl"
#include "long_range/states.glsl"

#define CYCLIC 0

uniform usampler2DArray pool;
uniform usampler2DArray matches;  // The result of conditions.frag.
uniform int targetPlane;
// x is the tile's first segment. The bytes of y are the board's left, top, right and bottom in the
// tile, of which the last two are just past the board.
flat in ivec4 sources;
layout(location = 0) out uvec4 layers[8];

uint nextWord(uvec4 texels[PLANES], int row, uint born, uint survives) {
    uint planes[PLANES];
#define TAKE_ROW(plane) planes[plane] = wordAt(texels[plane], row);
    EACH_PLANE(TAKE_ROW)
#if CYCLIC
    advanceStates(planes, born);
#else
    advanceStates(planes, ~(cellsInState(planes, 0) & ~born | cellsInState(planes, 1) & survives));
#endif
    return planeAt(planes, targetPlane);
}

// The cells that are on the board, in the texel whose first cell is at `corner` in the tile.
uvec4 cellsOnBoard(ivec2 corner) {
    ivec4 board = (ivec4(sources.y) >> ivec4(0, 8, 16, 24) & 255) - corner.xyxy;
    ivec4 rows = ivec4(0, 1, 2, 3);
    uvec4 isRowOnBoard = uvec4(greaterThanEqual(rows, board.yyyy)) & uvec4(lessThan(rows, board.wwww));
    return isRowOnBoard * (lowBits(board.z) & ~lowBits(board.x));
}

uvec4 nextTexel(int layer) {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 strip = pixelStrip(pixel & 3);
    int word = 2 * strip.x + (layer >> 2), band = layer & 3;
    int item = 4 * (sources.x + strip.y) + word;
    uvec4 born = layeredItem(matches, item, band), survives = layeredItem(matches, item, 4 + band);
    uvec4 texels[PLANES];
#define READ(plane) texels[plane] = texelFetch(pool, ivec3(pixel, 8 * plane + layer), 0);
    EACH_PLANE(READ)
#define NEXT(row) nextWord(texels, row, born[row], survives[row])
    uvec4 next = uvec4(NEXT(0), NEXT(1), NEXT(2), NEXT(3));
    return next & cellsOnBoard(ivec2(32 * word, SEGMENT_ROWS * strip.y + 4 * band));
}

#define STORE(layer) layers[layer] = nextTexel(layer);

void main() {
    STORE(0) STORE(1) STORE(2) STORE(3) STORE(4) STORE(5) STORE(6) STORE(7)
}
