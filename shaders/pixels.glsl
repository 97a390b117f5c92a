// From a pixel to the squares under it, and how much each counts. TAPS is defined before this.

uniform vec2 origin;    // The picture's top-left corner in the densities, in squares.
uniform float pixel;    // A pixel's side, in squares.
uniform float even;     // From 0, the exact average of what a pixel covers, to 1, for far views.
uniform float bell;     // The width of their filter, in squares. It is no more than TAPS.

// A pixel that falls between squares averages more of them than one that falls on a square, which
// lays a plaid over a soup. A raised cosine of about three pixels smooths the same wherever it
// falls, and whatever the squares' size, so a zoom does not jolt where that doubles.
ivec2 firstSquare(vec2 at, out vec2 weights[TAPS + 1]) {
    vec2 middle = origin + at * pixel, low = origin + (at - 0.5) * pixel;
#if TAPS <= 1
    weights[0] = vec2(1.0);
    return ivec2(middle);
#else
    bool smoothed = TAPS > 2 && even > 0.0;
    vec2 first = smoothed ? floor(middle + 0.5 - 0.5 * float(TAPS)) : floor(low);
    vec2 sums[TAPS], sum = vec2(0.0), before = vec2(0.0);
    for (int i = 0; TAPS > 2 && i < TAPS; i++) {
        vec2 off = min(abs(first + float(i) + 0.5 - middle) * (2.0 / bell), 1.0);
        sums[i] = sum += 1.0 - off * off * (3.0 - 2.0 * off);  // Close to the cosine, and cheaper.
    }
    for (int i = 0; i < TAPS; i++) {
        vec2 upTo = i == TAPS - 1 ? vec2(1.0) : clamp((first + float(i + 1) - low) / pixel, 0.0, 1.0);
        if (smoothed) upTo = mix(upTo, floor(256.0 * sums[i] / sum + 0.5) / 256.0, even);
        weights[i] = upTo - before;
        before = upTo;
    }
    return ivec2(first);
#endif
}
