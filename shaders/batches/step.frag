#version 330 core
// Steps a batch of boards by one generation. A texel has one cell of 128 boards, a *group*, at a bit
// for each. The groups lie side by side, with a layer for each plane.

#define PLANES 1
#define ALIGNMENT 1  // 2 if the rule tells even coordinates from odd ones.
#define RULE next[0] = fetch(0, 0, 0);

uniform usampler2DArray cells;
// For a board with a border of one cell: the cell that each one of the border shows, or -1 for none.
uniform isampler2D sources;
uniform ivec2 boardSize;
layout(location = 0) out uvec4 next[PLANES];

ivec2 cell;    // On its board.
ivec2 corner;  // Of its group, in the texture.

uvec4 fetch(int dx, int dy, int plane) {
    ivec2 wanted = cell + ivec2(dx, dy);
    bool isOnBoard = all(lessThan(uvec2(wanted), uvec2(boardSize)));
    if (!isOnBoard) wanted = texelFetch(sources, wanted + 1, 0).xy;
    return wanted.x < 0 ? uvec4(0u) : texelFetch(cells, ivec3(corner + wanted, plane), 0);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    cell = pixel % boardSize;
    corner = pixel - cell;
    ivec2 parity = cell % ALIGNMENT;
    RULE
}
