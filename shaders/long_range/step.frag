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

uint nextWord(uint planes[PLANES], uint born, uint survives) {
#if CYCLIC
    advanceStates(planes, born);
#else
    advanceStates(planes, ~(cellsInState(planes, 0) & ~born | cellsInState(planes, 1) & survives));
#endif
    uint cells = 0u;
    for (int plane = 0; plane < PLANES; plane++) {
        if (plane == targetPlane) cells = planes[plane];
    }
    return cells;
}

uvec4 nextTexel(int layer) {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 strip = pixelStrip(pixel & 3);
    int word = 2 * strip.x + (layer >> 2), band = layer & 3;
    int item = 4 * (sources.x + strip.y) + word;
    uvec4 born = layeredItem(matches, item, band), survives = layeredItem(matches, item, 4 + band);
    uvec4 texels[PLANES];
    for (int plane = 0; plane < PLANES; plane++) {
        texels[plane] = texelFetch(pool, ivec3(pixel, 8 * plane + layer), 0);
    }

    ivec4 board = ivec4(sources.y) >> ivec4(0, 8, 16, 24) & 255;
    board -= ivec2(32 * word, SEGMENT_ROWS * strip.y + 4 * band).xyxy;
    uint onBoard = lowBits(board.z) & ~lowBits(board.x);
    uvec4 next;
    for (int row = 0; row < 4; row++) {
        uint planes[PLANES];
        for (int plane = 0; plane < PLANES; plane++) planes[plane] = texels[plane][row];
        uint cells = nextWord(planes, born[row], survives[row]);
        next[row] = row >= board.y && row < board.w ? cells & onBoard : 0u;
    }
    return next;
}

#define STORE(layer) layers[layer] = nextTexel(layer);

void main() {
    STORE(0) STORE(1) STORE(2) STORE(3) STORE(4) STORE(5) STORE(6) STORE(7)
}
