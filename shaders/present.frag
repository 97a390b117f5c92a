#version 330 core
// Colour a frame from the density texture. A pixel is an average of the squares under it, so no
// zoom shimmers. Every colour comes from a palette, so a GIF can hold the frame exactly.
#include "palette.glsl"

#define TAPS 2     // The squares that a pixel reads along each axis. 0 draws only the background.
#define HISTORY 0  // 1 shows trails and age, and 2 shows what is changing.
#define STATES 0   // 1 if the density texture also has the sums of its cells' colours.
#define INDEXED 0  // 1 writes palette indices, top row first, for a file. 0 writes colours.
#include "pixels.glsl"

uniform sampler2D densities, history, palette;
uniform sampler2D paletteLookup;  // Maps RGB to the nearest palette index. See lookupTexel.
uniform vec3 background;          // RGB from 0 to 255.
uniform vec2 corner;              // The frame's top-left corner in the target, in pixels.
uniform float toDensity;          // 1 / the number of cells in a square.
uniform float zoomedOut;          // 0 where cells are pixels or larger, rising to 1 further out.
uniform float gain;               // 1 / the density that is well lit.
uniform float changeStrength;     // How strongly change shows, from 0 to 1.
uniform float ageUnknown;         // Up to 1 in a zoomed-out view that has no history yet.
uniform vec4 board;               // Its left, top, right and bottom edges, in pixels.
uniform float borderWidth;        // In pixels.
uniform vec2 gridStrengths;       // From 0 to 1, for minor lines and for every tenth line.
uniform ivec2 gridPhase;          // The density texture's first cell, modulo 10.
out vec4 colour;

const float DEFAULT_AGE = 0.35;  // What is shown while the age is unknown. 0 is newborn, 1 is old.

// Return a pixel's brightness, from 0 to 1, given the mean population of its squares.
// When zoomed out, any live cell lifts a pixel above the background, so a lone glider still shows.
// Density has the rest of the range, on a curve that keeps ash, active regions and fresh soup apart.
float brightnessOf(float population) {
    float density = population * toDensity;
    float coverage = min(density, 1.0);  // A state's weight can be over 1.
    float presence = sqrt(clamp(population * pixelSide * pixelSide / 4.0, 0.0, 1.0));
    float lift = 0.3 * min(1.6 * presence, 1.0);
    float exposed = density * gain;
    float toneMapped = exposed * exposed / (exposed * exposed + 0.25 * exposed + 0.35);
    // Cells of about a pixel straddle several, and would be the dimmest of any zoom.
    float straddling = clamp(2.5 * pixelSide - 1.0, 0.0, 1.0);
    float zoomedIn = coverage + coverage * (1.0 - coverage) * straddling;
    return mix(zoomedIn, lift + (1.0 - lift) * toneMapped, zoomedOut);
}

// Return the nearest of `levels` whole numbers, from 0, to an amount between 0 and 1.
int quantise(float amount, int levels) {
    return int(clamp(amount, 0.0, 1.0) * float(levels - 1) + 0.5);
}

void main() {
    vec2 position = gl_FragCoord.xy - corner;
#if !INDEXED
    position.y = -position.y;
#endif
    vec2 weights[TAPS + 1];
    ivec2 first = filterFootprint(position, weights);

    float population = 0.0, trail = 0.0, activity = 0.0;
    vec3 colourSum = vec3(0.0);
    for (int y = 0; y < TAPS; y++) {
        for (int x = 0; x < TAPS; x++) {
            ivec2 square = first + ivec2(x, y);
            float weight = weights[x].x * weights[y].y;
            vec4 sums = weight * texelFetch(densities, square, 0);
            colourSum += sums.yzw;
            population += sums.x;
#if HISTORY
            vec2 squareHistory = texelFetch(history, square, 0).xy;
            trail += weight * squareHistory.x;
            activity += sums.x * squareHistory.y;
#endif
        }
    }

    float brightness = brightnessOf(population);
    activity /= max(population, 1e-9);
    float change = smoothstep(0.25, 0.75, changeStrength * activity);
    brightness = mix(brightness, sqrt(brightness), 0.6 * change);
#if HISTORY == 2
    int changeLevel = quantise(change, CHANGE_LEVELS + 1);
    int levelStart = CHANGE_START + SHADES_PER_CHANGE_LEVEL * (changeLevel - 1);
    int index = changeLevel > 0 ? levelStart + quantise(brightness, SHADES_PER_CHANGE_LEVEL)
                                : quantise(brightness, DENSITY_SHADES);
#elif HISTORY
    int cellShade = quantise(brightness, SHADES_PER_AGE + 1);
    float age = 1.0 - activity * (1.0 - 0.25 * zoomedOut);  // Zoomed out, white would look grey.
    age = mix(age, DEFAULT_AGE, ageUnknown);
    int trailShade = quantise(trail, TRAIL_SHADES);
    int trailIndex = trailShade > 0 ? TRAIL_START + trailShade : 0;
    int cellIndex = AGE_START + SHADES_PER_AGE * quantise(age, AGE_LEVELS) + cellShade - 1;
    int index = cellShade > 0 ? cellIndex : trailIndex;
#elif STATES
    vec3 blend = mix(background, colourSum / max(population, 1e-9), min(brightness, 1.0));
    int index = int(255.0 * texelFetch(paletteLookup, lookupTexel(blend), 0).x + 0.5);
#else
    int index = quantise(brightness, DENSITY_SHADES);
#endif

    // A grid line is the pixel in which a cell starts. A faint line does not cover live cells.
    vec2 pixelStart = origin + (position - 0.5) * pixelSide;
    vec2 nextCell = ceil(pixelStart - 0.01 * pixelSide);
    bvec2 onLine = lessThan(nextCell, pixelStart + 0.99 * pixelSide);
    bvec2 onTenth = lessThan(fract((nextCell + vec2(gridPhase) + 0.5) / 10.0), vec2(0.1));
    bool showsNoCell = (STATES != 0 || index < AGE_START) && brightness < 0.5;
    if (gridStrengths.x > 0.0 && any(onLine) && (showsNoCell || gridStrengths.x > 0.3)) {
        bool major = onLine.x && onTenth.x || onLine.y && onTenth.y;
        index = GRID_START + quantise(major ? gridStrengths.y : gridStrengths.x, GRID_SHADES);
    }

    vec2 beyondEdges = max(board.xy - position, position - board.zw);
    float offBoard = max(beyondEdges.x, beyondEdges.y);
    if (offBoard > 0.0) index = offBoard <= borderWidth ? BORDER_INDEX : OFF_BOARD_INDEX;

#if INDEXED
    colour = vec4(float(index) / 255.0);
#else
    colour = texelFetch(palette, ivec2(index, 0), 0);
#endif
}
