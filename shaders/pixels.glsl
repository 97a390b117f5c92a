// From a pixel to the squares under it, and how much each counts.

uniform vec2 origin;    // The picture's top-left corner in the densities, in squares.
uniform float pixel;    // A pixel's side, in squares.
uniform float even;     // From 0, the exact average of what a pixel covers, to 1, for far views.

// A pixel that falls between squares averages more of them than one that falls on a square, which
// lays a plaid over a soup. A raised cosine over three squares smooths the same wherever it falls.
ivec2 firstSquare(vec2 at, int taps, out vec2 weights[3]) {
    vec2 middle = origin + at * pixel, low = origin + (at - 0.5) * pixel;
    if (taps == 1) {
        weights = vec2[](vec2(1.0), vec2(0.0), vec2(0.0));
        return ivec2(middle);
    }
    vec2 first = taps == 3 && even > 0.0 ? floor(middle) - 1.0 : floor(low);
    vec2 upToOne = clamp((first + 1.0 - low) / pixel, 0.0, 1.0);
    vec2 upToTwo = clamp((first + 2.0 - low) / pixel, 0.0, 1.0);
    if (taps == 3) {
        vec2 turn = 2.0943951 * (middle - first - 1.5);
        vec2 left = 1.0 + cos(turn + 2.0943951), centre = 1.0 + cos(turn);
        upToOne = mix(upToOne, floor(left * (256.0 / 3.0) + 0.5) / 256.0, even);
        upToTwo = mix(upToTwo, floor((left + centre) * (256.0 / 3.0) + 0.5) / 256.0, even);
    }
    weights = vec2[](upToOne, upToTwo - upToOne, 1.0 - upToTwo);
    return ivec2(first);
}
