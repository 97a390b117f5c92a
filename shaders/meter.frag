#version 330 core
// Sample the population under some of the frame's pixels, for the automatic exposure. Each sample
// is at a random place in its own group of pixels, so a regular pattern cannot hide between them.

#define TAPS 2
#include "pixels.glsl"

uniform sampler2D densities;
uniform float spacing;  // The side of each sample's group of pixels.
out float population;

void main() {
    uvec2 group = uvec2(gl_FragCoord.xy);
    uint hash = (group.x * 0x9E3779B1u) ^ (group.y * 0x85EBCA77u);
    hash = (hash ^ (hash >> 15)) * 0xC2B2AE3Du;
    vec2 jitter = floor(vec2(hash >> 24, (hash >> 16) & 255u) / 256.0 * spacing);
    vec2 weights[TAPS + 1];
    ivec2 first = filterFootprint(unshear(vec2(group) * spacing + jitter + 0.5), weights);
    population = 0.0;
    for (int y = 0; y < TAPS; y++) {
        for (int x = 0; x < TAPS; x++) {
            float weight = weights[x].x * weights[y].y;
            population += weight * texelFetch(densities, first + ivec2(x, y), 0).x;
        }
    }
}
