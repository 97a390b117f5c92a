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
uniform vec4 board;               // Its left, top, right and bottom: in pixels, or if sheared in squares.
uniform float borderWidth;        // In pixels.
uniform bool borderShows;         // False if the theme gives the border the background's colour.
uniform vec2 gridStrengths;       // From 0 to 1, for minor lines and for major lines.
uniform float majorGridCells;     // The cells between major lines.
uniform ivec2 gridPhase;          // The cells from a major line to the density texture's first.
out vec4 colour;

const float DEFAULT_AGE = 0.35;  // What is shown while the age is unknown. 0 is newborn, 1 is old.
const float FULL_GAP_STRENGTH = 0.45;    // The grid's strength from which hexagons are fully apart.
const float HEXAGONAL_GRID_GAIN = 1.25;  // An antialiased line looks fainter than a sharp one.
// Roughly how bright the grid's colour and a fresh trail are, where a live cell is 1.
const float GRID_BRIGHTNESS = 0.25, TRAIL_BRIGHTNESS = 0.25;

// The weighted sums over the squares that this pixel reads.
float population = 0.0, trail = 0.0, activity = 0.0;
vec3 colourSum = vec3(0.0);

// Add a square to the pixel's sums.
void addSquare(ivec2 square, float weight) {
    vec4 sums = weight * texelFetch(densities, square, 0);
    colourSum += sums.yzw;
    population += sums.x;
#if HISTORY
    vec2 squareHistory = texelFetch(history, square, 0).xy;
    trail += weight * squareHistory.x;
    activity += sums.x * squareHistory.y;
#endif
}

// Add the squares or the bricks under the antialiasing filter. `position` is unsheared.
void addFilteredSquares(vec2 position) {
    vec2 weights[TAPS + 1];
    ivec2 first = filterFootprint(position, weights);
    for (int y = 0; y < TAPS; y++) {
#if SHAPE == BRICKS
        // Each row is filtered where it passes the pixel, so that the filter is upright on screen.
        float pixelsToRow = (float(first.y + y) + 0.5 - origin.y) / pixelSide - position.y;
        vec2 rowWeights[TAPS + 1];
        int left = filterFootprint(position + vec2(0.5 * pixelsToRow, 0.0), rowWeights).x;
        for (int x = 0; x < TAPS; x++) {
            addSquare(ivec2(left + x, first.y + y), rowWeights[x].x * weights[y].y);
        }
#else
        for (int x = 0; x < TAPS; x++) addSquare(first + ivec2(x, y), weights[x].x * weights[y].y);
#endif
    }
}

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

// Return a palette index with the square grid and the board's border drawn over it.
int withSquareLines(int index, vec2 position, float brightness) {
    // A grid line is the pixel in which a cell starts. A faint line does not cover live cells.
    vec2 pixelStart = origin + (position - 0.5) * pixelSide;
    vec2 nextCell = ceil(pixelStart - 0.01 * pixelSide);
    bvec2 onLine = lessThan(nextCell, pixelStart + 0.99 * pixelSide);
    vec2 pastMajorLine = fract((nextCell + vec2(gridPhase) + 0.5) / majorGridCells);
    bvec2 onMajor = lessThan(pastMajorLine, vec2(1.0 / majorGridCells));
    bool showsNoCell = (STATES != 0 || index < AGE_START) && brightness < 0.5;
    if (gridStrengths.x > 0.0 && any(onLine) && (showsNoCell || gridStrengths.x > 0.3)) {
        bool major = onLine.x && onMajor.x || onLine.y && onMajor.y;
        index = GRID_START + quantise(major ? gridStrengths.y : gridStrengths.x, GRID_SHADES);
    }

    vec2 beyondEdges = max(board.xy - position, position - board.zw);
    float offBoard = max(beyondEdges.x, beyondEdges.y);
    if (offBoard > 0.0) index = offBoard <= borderWidth ? BORDER_INDEX : OFF_BOARD_INDEX;
    return index;
}

// Return how many pixels a point, in squares, is outside a sheared board's straight edges.
float pixelsOffParallelogram(vec2 point) {
    vec2 beyondEdges = max(board.xy - point, point - board.zw);
    float overhang = sqrt(toDensity) / 6.0;  // A hexagon's corners stick out of its cell's square.
    return (max(beyondEdges.x, beyondEdges.y) - overhang) * ROW_HEIGHT / pixelSide - 0.5;
}

// Return how many pixels a point is outside the board's hexagons, or if inside them at most 0.
// The arguments are the point's three cells, and how many pixels it is inside each.
float pixelsOffHexagons(ivec2 cells[3], vec3 depths) {
    float offBoard = 1e5, onBoard = 1e5;
    for (int i = 0; i < 3; i++) {
        vec2 centre = vec2(cells[i]) + 0.5;
        bool isOnBoard = centre == clamp(centre, board.xy, board.zw);
        if (isOnBoard) offBoard = min(offBoard, -depths[i]);
        else onBoard = min(onBoard, -depths[i]);
    }
    return offBoard > 0.0 ? offBoard : -onBoard;
}

// Return a palette index with a slanting border drawn over it. The palette has no blends of the
// border's colour, so the grid's shades antialias it.
int withSlantingBorder(int index, float offBoard, float brightness) {
    float coverage = clamp(0.5 + min(offBoard, borderWidth - offBoard), 0.0, 1.0);
    if (brightness > coverage && offBoard < 0.5) return index;
    if (coverage > 0.7) return BORDER_INDEX;
    if (coverage > 0.1 && borderShows) return GRID_START + quantise(coverage / 0.6, GRID_SHADES);
    return offBoard > 0.0 ? OFF_BOARD_INDEX : index;
}

void main() {
    vec2 position = gl_FragCoord.xy - corner;
#if !INDEXED
    position.y = -position.y;
#endif
#if SHAPE == HEXAGONS
    // As on the square grid, an upright line is the pixel in which a cell starts, so it is sharp.
    float gapStrength = min(gridStrengths.x / FULL_GAP_STRENGTH, 1.0);
    position.x -= 0.5 * gapStrength;
#endif
    position = unshear(position);
    vec2 point = origin + position * pixelSide;  // In squares.

#if SHAPE == HEXAGONS
    ivec2 cells[3];
    vec3 barycentric = findTriangle(point, cells);
    vec3 depths = depthsInside(barycentric) / pixelSide;
    // A grid line is a pixel wide. The palette cannot blend it with a cell, so it is a gap between
    // the cells, which takes the grid's colour where they leave it dark.
    float line = clamp(1.0 - max(depths.x, max(depths.y, depths.z)), 0.0, 1.0);
    vec3 weights = coverages(barycentric, 1.0 / pixelSide) * (1.0 - line * gapStrength);
    for (int i = 0; TAPS > 0 && i < 3; i++) addSquare(cells[i], weights[i]);
#else
    addFilteredSquares(position);
#endif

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

#if SHAPE == HEXAGONS
    float gridShade = HEXAGONAL_GRID_GAIN * line * gridStrengths.x;
    int shadeNumber = quantise(gridShade, GRID_SHADES);
    bool isBrightest = gridShade * GRID_BRIGHTNESS > max(brightness, TRAIL_BRIGHTNESS * trail);
    if (shadeNumber > 0 && isBrightest) index = GRID_START + shadeNumber;
    // The border follows the hexagons if it is thin beside them, and is otherwise straight.
    bool isThin = borderWidth * pixelSide < 0.3;
    float offBoard = isThin ? pixelsOffHexagons(cells, depths) : pixelsOffParallelogram(point);
    index = withSlantingBorder(index, offBoard, brightness);
#elif SHAPE == BRICKS
    index = withSlantingBorder(index, pixelsOffParallelogram(point), brightness);
#else
    index = withSquareLines(index, position, brightness);
#endif

#if INDEXED
    colour = vec4(float(index) / 255.0);
#else
    colour = texelFetch(palette, ivec2(index, 0), 0);
#endif
}
