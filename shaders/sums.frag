#version 330 core
// Converts populations that were added up as integers to the floats that the renderer takes.

uniform usampler2D sums;
out float population;

void main() {
    population = float(texelFetch(sums, ivec2(gl_FragCoord.xy), 0).x);
}
