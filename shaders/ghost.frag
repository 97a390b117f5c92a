#version 330 core
// Builds, in the staging texture, blocks at a joined edge as they look with ghosts beyond it.
#include "pool.glsl"
#include "staging.glsl"
#include "list.glsl"
#include "pieces.glsl"

uniform int firstBlock, plane;
out uvec4 twoRows;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    ivec2 range = listItem(pieces, firstBlock + stagedIndex(texel)).xy;
    int y = 2 * stagedPair(texel);
    uvec4 rows = uvec4(0u);
    for (int index = range.x; index < range.y; index++) {
        ivec4 piece = listItem(pieces, index);
        rows |= uvec4(pieceRow(piece, y, plane), pieceRow(piece, y + 1, plane));
    }
    twoRows = rows;
}
