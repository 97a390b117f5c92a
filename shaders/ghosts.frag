#version 330 core
// Builds the blocks of halo tiles, with their ghost cells, in the staging texture.
#include "pool.glsl"
#include "staging.glsl"
#include "list.glsl"
#include "ghosts.glsl"

uniform int firstBlock, plane;
out uvec4 twoRows;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    ivec2 range = listItem(ghostSources, firstBlock + stagedIndex(texel)).xy;
    int y = 2 * stagedPair(texel);
    uvec4 rows = uvec4(0u);
    for (int index = range.x; index < range.y; index++) {
        ivec4 source = listItem(ghostSources, index);
        rows |= uvec4(sourceRow(source, y, plane), sourceRow(source, y + 1, plane));
    }
    twoRows = rows;
}
