#version 330 core
// Turns the densities into a picture. A pixel is an average of the squares under it, so no zoom
// shimmers. Every colour comes from a palette, so a GIF can hold the frame exactly.
#include "palette.glsl"

#define TAPS 2     // The most squares that a pixel can touch, across or down. 0 where none live.
#define HISTORY 0  // 1 shows trails and age, and 2 what is changing.
#define STATES 0   // The densities have the sums of their cells' colours too.
#define INDEXED 0  // Write palette indices, top row first, for a file. Else colours for a screen.
#include "pixels.glsl"

uniform sampler2D densities, history, palette, nearest;
uniform vec3 ground;
uniform vec2 corner;        // The picture's top-left corner in the target, in pixels.
uniform float toDensity;    // 1 / the cells in a square.
uniform float farness;      // 0 where cells are pixels or larger, 1 from far away.
uniform float gain;         // 1 / the density that is well lit.
uniform float warmth;       // 0 to 1: how strongly change shows.
uniform float unknown;      // 0 to 1: a far view that has no past yet shows a middle age.
uniform vec4 board;         // Left, top, right and bottom, in pixels.
uniform float borderWidth;
uniform vec2 gridShades;    // Of ordinary lines and of every tenth.
uniform ivec2 gridPhase;    // The densities' first cell, modulo 10.
out vec4 colour;

// From afar, any life at all lifts a pixel, so a lone glider still shows. Density has the rest of
// the range, on a curve that keeps ash, fire and fresh soup apart.

float brightness(float population) {
    float density = population * toDensity, covered = min(density, 1.0);  // A weight can pass 1.
    float alive = sqrt(clamp(population * pixel * pixel / 4.0, 0.0, 1.0));
    float light = density * gain, lift = 0.3 * min(1.6 * alive, 1.0);
    float curve = light * light / (light * light + 0.25 * light + 0.35);
    // Cells of about a pixel straddle several, and would be the dimmest of any zoom.
    float near = covered + covered * (1.0 - covered) * clamp(2.5 * pixel - 1.0, 0.0, 1.0);
    return mix(near, lift + (1.0 - lift) * curve, farness);
}

int shade(float amount, int shades) {
    return int(clamp(amount, 0.0, 1.0) * float(shades - 1) + 0.5);
}

void main() {
    vec2 at = gl_FragCoord.xy - corner;
#if !INDEXED
    at.y = -at.y;
#endif
    vec2 weights[TAPS + 1];
    ivec2 first = firstSquare(at, weights);

    float population = 0.0, trail = 0.0, heat = 0.0;
    vec3 tint = vec3(0.0);
    for (int y = 0; y < TAPS; y++) {
        for (int x = 0; x < TAPS; x++) {
            ivec2 square = first + ivec2(x, y);
            float weight = weights[x].x * weights[y].y;
            vec4 sums = weight * texelFetch(densities, square, 0);
            float share = sums.x;
            tint += sums.yzw;
            population += share;
#if HISTORY
            vec2 past = texelFetch(history, square, 0).xy;
            trail += weight * past.x;
            heat += share * past.y;
#endif
        }
    }

    float bright = brightness(population);
    heat /= max(population, 1e-9);
    float fire = smoothstep(0.25, 0.75, warmth * heat);
    bright = mix(bright, sqrt(bright), 0.6 * fire);
#if HISTORY == 2
    int warm = shade(fire, WARMTHS + 1);
    int index = warm > 0 ? WARM + WARM_SHADES * (warm - 1) + shade(bright, WARM_SHADES) : shade(bright, SHADES);
#elif HISTORY
    int cover = shade(bright, AGE_SHADES + 1);
    float age = 1.0 - heat * (1.0 - 0.25 * farness);  // From afar, white would only look grey.
    age = mix(age, 0.35, unknown);
    int index = cover > 0 ? AGE + AGE_SHADES * shade(age, AGES) + cover - 1
                          : shade(trail, TRAIL_SHADES) > 0 ? TRAIL + shade(trail, TRAIL_SHADES) : 0;
#elif STATES
    vec3 blend = mix(ground, tint / max(population, 1e-9), min(bright, 1.0));
    int index = int(255.0 * texelFetch(nearest, latticePlace(blend), 0).x + 0.5);
#else
    int index = shade(bright, SHADES);
#endif

    // A grid line is the pixel in which a cell starts.
    vec2 low = origin + (at - 0.5) * pixel, next = ceil(low - 0.01 * pixel);
    bvec2 line = lessThan(next, low + 0.99 * pixel);
    vec2 tens = (next + vec2(gridPhase) + 0.5) / 10.0;
    bvec2 tenth = lessThan(fract(tens), vec2(0.1));
    if (gridShades.x > 0.0 && any(line) && ((STATES != 0 || index < AGE) && bright < 0.5 || gridShades.x > 0.3)) {
        bool major = line.x && tenth.x || line.y && tenth.y;
        index = GRID + shade(major ? gridShades.y : gridShades.x, GRID_SHADES);
    }

    vec2 beyond = max(board.xy - at, at - board.zw);
    float off = max(beyond.x, beyond.y);
    if (off > 0.0) index = off <= borderWidth ? BORDER : OUTSIDE;

#if INDEXED
    colour = vec4(float(index) / 255.0);
#else
    colour = texelFetch(palette, ivec2(index, 0), 0);
#endif
}
