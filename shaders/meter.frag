#version 330 core
// The population of a sample of the picture's pixels, for the exposure. Each is at a scattered
// place in its own block, so that a regular pattern cannot hide between them.

#define TAPS 2
#include "pixels.glsl"

uniform sampler2D densities;
uniform float pitch;  // A block's side, in pixels.
out float population;

void main() {
    uvec2 block = uvec2(gl_FragCoord.xy);
    uint scatter = (block.x * 0x9E3779B1u) ^ (block.y * 0x85EBCA77u);
    scatter = (scatter ^ (scatter >> 15)) * 0xC2B2AE3Du;
    vec2 within = floor(vec2(scatter >> 24, (scatter >> 16) & 255u) / 256.0 * pitch);
    vec2 weights[TAPS + 1];
    ivec2 first = firstSquare(vec2(block) * pitch + within + 0.5, weights);
    population = 0.0;
    for (int y = 0; y < TAPS; y++)
        for (int x = 0; x < TAPS; x++)
            population += weights[x].x * weights[y].y * texelFetch(densities, first + ivec2(x, y), 0).x;
}
