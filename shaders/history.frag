#version 330 core
// Update the history texture, which has four bytes for each square:
//
//     x     its trail: 255 while it has live cells, and then less each frame
//     y     its activity: 255 when its population has just changed, and then less each frame
//     z, w  a checksum of its population in the last even generation, and in the last odd one
//
// Zeros are empty space where nothing has happened. Nothing lasts longer than TRAIL_FRAMES frames,
// so a recorded loop has no seam.

#define TRAIL_FRAMES 24

uniform sampler2D densities;
uniform sampler2D previous;   // The history texture that this one replaces.
uniform ivec2 previousSize;   // Zero if there is no history yet.
uniform vec2 offset;          // Where this texture starts in the previous one, in its squares.
uniform float scale;          // The width of one of this texture's squares, in previous squares.
uniform bool advanced;        // Whether time has passed, as opposed to a pan or an edit.
uniform bool oddGeneration;
uniform int comparedParity;   // The parity whose checksum detects a change, or -1 for neither.
uniform vec2 sharpFrames;     // How many frames of trail, and of activity, are fine enough to keep.
uniform float keptFraction;   // How strongly the history is kept, from 0 to 1.
out vec4 history;

const float UNKNOWN = 255.0;  // The checksum of a square that was not in view.
const float DECAY_PER_FRAME = ceil(255.0 / float(TRAIL_FRAMES));

vec4 readPrevious(ivec2 square) {
    bool known = all(greaterThanEqual(square, ivec2(0))) && all(lessThan(square, previousSize));
    return known ? round(255.0 * texelFetch(previous, square, 0)) : vec4(0.0, 0.0, UNKNOWN, UNKNOWN);
}

// Return this square's previous history, resampled if the squares have changed in size.
// Four squares' checksums add up to that of the square that they make. After any other change of
// size, all that is known is that a square was empty if a larger one round it was.
vec4 resamplePrevious() {
    ivec2 square = ivec2(floor(offset + gl_FragCoord.xy * scale));
    vec4 last = readPrevious(square);
    if (scale == 2.0) {
        vec2 sums = max(last.zw - 1.0, 0.0);
        for (int i = 1; i < 4; i++) {
            vec4 quarter = readPrevious(square - ivec2(i & 1, i >> 1));
            sums += max(quarter.zw - 1.0, 0.0);
            last = max(last, quarter);
        }
        vec2 checksums = sign(last.zw) * (1.0 + mod(sums, 254.0));
        last.zw = mix(checksums, last.zw, step(UNKNOWN, last.zw));
    } else if (scale != 1.0) {
        last.zw = scale < 1.0 ? UNKNOWN * sign(last.zw) : vec2(UNKNOWN);
    }
    return last;
}

void main() {
    float population = texelFetch(densities, ivec2(gl_FragCoord.xy), 0).x;
    float checksum = population > 0.0 ? 1.0 + mod(population, 254.0) : 0.0;
    bool empty = checksum == 0.0;
    vec4 last = resamplePrevious();
    // An empty square's unknown checksums become 0, as they would in a patch that was cleared.
    if (empty) last.zw *= step(last.zw, vec2(UNKNOWN - 1.0));
    vec2 kept = floor(keptFraction * last.xy) * step(255.5 - DECAY_PER_FRAME * sharpFrames, last.xy);

    float earlierChecksum = comparedParity == 0 ? last.z : last.w;
    bool compared = comparedParity >= 0 && earlierChecksum != UNKNOWN;
    bool changed = compared && earlierChecksum != checksum;
    float decay = advanced ? DECAY_PER_FRAME : 0.0;

    float trail = kept.x - decay;
    if (changed && !advanced) trail = 0.0;  // Cells that were erased leave no trail.
    if (!empty) trail = 255.0;

    float activity = compared ? kept.y - decay : kept.y;
    if (changed) activity = 255.0;
    if (empty) activity = 0.0;

    vec2 checksums = oddGeneration ? vec2(last.z, checksum) : vec2(checksum, last.w);
    history = clamp(vec4(trail, activity, checksums) / 255.0, 0.0, 1.0);
}
