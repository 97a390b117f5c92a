#version 330 core
// Copies the awake tiles and the cells round them from the pool, across any joined edges.
//
// A gathered row has a bitmap of BITMAP_WORDS words for each class of states, side by side. A class
// is the states of one weight or, under a cyclic rule, those that have one bit set.
#include "long_range/lists.glsl"
#include "long_range/states.glsl"

#define CYCLIC 0
#define TORUS 0
#define BITMAP_WORDS 6
#define CLASSES 1

uniform usampler2DArray pool;
// For each segment: the x and y of its first cell, the index of its column's first page, and the
// row of tiles that this page is in. A torus's coordinates count from the corner of its first tile.
uniform isampler2D segments;
uniform isampler2D pages;  // The slots of the tiles round each column, row by row.
uniform int pagesAcross;
uniform ivec2 boardStart, boardEnd;  // A torus's first cell, and the one after its last.
uniform isampler2D classOfState;
uniform int lastCountedState;
out uint bitmap;

uint planes[PLANES];

// Puts the cells from `cell` to the end of its word at bit `first` of `planes`.
void readWord(ivec4 segment, ivec2 cell, int first) {
    ivec2 page = (cell >> 7) - ivec2(segment.x >> 7, segment.w);
#if TORUS
    page += ivec2(lessThan(page, ivec2(0))) * ((boardEnd + 127) >> 7);
#endif
    ivec2 corner = slotCorner(listItem(pages, segment.z + page.y * pagesAcross + page.x).x);
    int word = cell.x >> 5 & 3, band = cell.y >> 2 & 31;
#define READ(plane) planes[plane] |= \
    wordAt(planeTexel(pool, corner, word, band, plane), cell.y & 3) >> (cell.x & 31) << first;
    EACH_PLANE(READ)
}

void readCells(ivec4 segment, ivec2 cell) {
#define CLEAR(plane) planes[plane] = 0u;
    EACH_PLANE(CLEAR)
#if TORUS
    ivec2 size = boardEnd - boardStart;
    while (any(greaterThanEqual(cell, boardEnd))) {
        cell -= size * ivec2(greaterThanEqual(cell, boardEnd));
    }
    // The pool's cells past the edge are empty, so they need no mask.
    for (int done = 0; done < 32;) {
        readWord(segment, cell, done);
        int end = min((cell.x | 31) + 1, boardEnd.x);
        done += end - cell.x;
        cell.x = end == boardEnd.x ? boardStart.x : end;
    }
#else
    readWord(segment, cell, 0);
#endif
}

void main() {
    uint index = uint(itemIndex());
    if (index >= uint(itemCount)) discard;
    int word = int(index % uint(BITMAP_WORDS));
    int stateClass = int(index / uint(BITMAP_WORDS) % uint(CLASSES));
    int row = int(index / uint(BITMAP_WORDS * CLASSES));
    ivec4 segment = listItem(segments, row >> 4);
    readCells(segment, segment.xy + ivec2(32 * word, row & 15));

#if CYCLIC || PLANES == 1
    bitmap = planeAt(planes, stateClass);
#else
    bitmap = 0u;
    for (int state = 1; state <= lastCountedState; state++) {
        if (listItem(classOfState, state).x == stateClass) bitmap |= cellsInState(planes, state);
    }
#endif
}
