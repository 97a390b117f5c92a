#version 330 core
// Copies one layer of an array texture to a target that can be read back.

uniform usampler2DArray cells;
uniform int plane;
out uvec4 words;

void main() {
    words = texelFetch(cells, ivec3(gl_FragCoord.xy, plane), 0);
}
