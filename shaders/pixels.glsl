// The antialiasing filter: which squares of the density texture a pixel reads, and their weights.
// Define TAPS, the number of squares that are read along each axis, before including this file.
#include "hexagons.glsl"

// The shape of a square on screen. Under a hexagonal camera it is a hexagon, or if that would be
// too small to see, a brick: a rectangle, in a row that is shifted by half a square.
#define SQUARES 0
#define BRICKS 1
#define HEXAGONS 2
#define SHAPE SQUARES

uniform vec2 origin;        // The frame's top-left corner in the density texture, in squares.
uniform float pixelSide;    // In squares.
uniform float smoothing;    // 0 for a box filter over the pixel, up to 1 for a raised cosine.
uniform float filterWidth;  // The raised cosine's width in squares, which is no more than TAPS.

// Return where a position in the frame would be if the view were not sheared.
vec2 unshear(vec2 position) {
#if SHAPE != SQUARES
    position.y /= ROW_HEIGHT;
    position.x += 0.5 * position.y;
#endif
    return position;
}

// Return the first square that the pixel at `position` reads, and set the weights along each axis.
//
// Under a box filter, a pixel that falls between squares averages more of them than one that falls
// on a square, which lays moire over a soup. A raised cosine of about three pixels smooths the same
// wherever it falls and whatever the squares' size, so a zoom does not jolt where that size doubles.
ivec2 filterFootprint(vec2 position, out vec2 weights[TAPS + 1]) {
    vec2 pixelCentre = origin + position * pixelSide;
    vec2 pixelStart = origin + (position - 0.5) * pixelSide;
#if TAPS <= 1
    weights[0] = vec2(1.0);
    return ivec2(pixelCentre);
#else
    bool smoothed = TAPS > 2 && smoothing > 0.0;
    vec2 first = smoothed ? floor(pixelCentre + 0.5 - 0.5 * float(TAPS)) : floor(pixelStart);
    vec2 cosineSums[TAPS];
    vec2 cosineTotal = vec2(0.0);
    for (int i = 0; TAPS > 2 && i < TAPS; i++) {
        vec2 d = min(abs(first + float(i) + 0.5 - pixelCentre) * (2.0 / filterWidth), 1.0);
        cosineTotal += 1.0 - d * d * (3.0 - 2.0 * d);  // Close to the cosine, and cheaper.
        cosineSums[i] = cosineTotal;
    }
    vec2 previousSum = vec2(0.0);
    for (int i = 0; i < TAPS; i++) {
        vec2 boxSum = clamp((first + float(i + 1) - pixelStart) / pixelSide, 0.0, 1.0);
        vec2 sum = i == TAPS - 1 ? vec2(1.0) : boxSum;
        if (smoothed) {
            sum = mix(sum, floor(256.0 * cosineSums[i] / cosineTotal + 0.5) / 256.0, smoothing);
        }
        weights[i] = sum - previousSum;
        previousSum = sum;
    }
    return ivec2(first);
#endif
}
