#version 330 core
// Counts the live cells in each segment of a batch of boards.
#include "batches/counting.glsl"

#define LIVE_PLANES 1  // A cell is alive if it is set in any of so many planes.

uniform usampler2DArray cells;
uniform ivec2 boardSize;
uniform int groupsAcross;
out uvec4 sums;

void main() {
    int index = int(gl_FragCoord.y) * LIST_WIDTH + int(gl_FragCoord.x);
    int group = min(index / 8 / segments, groups - 1), first = index / 8 % segments * SEGMENT_CELLS;
    ivec2 corner = ivec2(group % groupsAcross, group / groupsAcross) * boardSize;
    ivec2 cell = ivec2(first % boardSize.x, first / boardSize.x);
    uvec4 total = uvec4(0u);
    for (int done = 0; done < SEGMENT_CELLS && cell.y < boardSize.y; done++) {
        uvec4 live = uvec4(0u);
        for (int plane = 0; plane < LIVE_PLANES; plane++) {
            live |= texelFetch(cells, ivec3(corner + cell, plane), 0);
        }
        total += (live >> (index & 7)) & 0x01010101u;
        cell = cell.x + 1 < boardSize.x ? cell + ivec2(1, 0) : ivec2(0, cell.y + 1);
    }
    sums = total;
}
