#version 330 core
// Each square's past: how fresh its trail is, how lately it changed, and a mark of its population
// in the last even and odd generations. Zeros are ground where nothing has happened. It forgets
// everything after MEMORY pictures, which lets a recorded loop close.

#define MEMORY 24

uniform sampler2D densities, before;
uniform ivec2 beforeSize;  // Zero if there is no past.
uniform vec2 offset;       // Where these squares start among the last ones, in their units.
uniform float scale;       // How many of those squares one of these is wide.
uniform bool advanced;     // Time has passed, as opposed to a pan or an edit.
uniform bool odd;          // This generation is.
uniform int against;       // The parity whose marks show a change, or -1 if neither's do.
uniform vec2 sharp;        // So many pictures' trails, and changes, are fine enough to keep.
uniform float trust;       // 0 to 1: how much of the past to keep.
out vec4 past;

const float UNKNOWN = 255.0, TICK = ceil(255.0 / float(MEMORY));

vec4 stored(ivec2 square) {
    bool known = all(greaterThanEqual(square, ivec2(0))) && all(lessThan(square, beforeSize));
    return known ? round(255.0 * texelFetch(before, square, 0)) : vec4(0.0, 0.0, UNKNOWN, UNKNOWN);
}

// Four squares' marks add up to that of the one they make. Of any other square only this is known:
// that it was empty, if a larger one round it was.
vec4 remembered() {
    ivec2 square = ivec2(floor(offset + gl_FragCoord.xy * scale));
    vec4 last = stored(square);
    if (scale == 2.0) {
        vec2 sums = max(last.zw - 1.0, 0.0);
        for (int i = 1; i < 4; i++) {
            vec4 part = stored(square - ivec2(i & 1, i >> 1));
            sums += max(part.zw - 1.0, 0.0);
            last = max(last, part);
        }
        vec2 marks = sign(last.zw) * (1.0 + mod(sums, 254.0));
        last.zw = mix(marks, last.zw, step(UNKNOWN, last.zw));
    } else if (scale != 1.0) {
        last.zw = scale < 1.0 ? UNKNOWN * sign(last.zw) : vec2(UNKNOWN);
    }
    return last;
}

void main() {
    float population = texelFetch(densities, ivec2(gl_FragCoord.xy), 0).x;
    float mark = population > 0.0 ? 1.0 + mod(population, 254.0) : 0.0;
    vec4 last = remembered();
    if (mark == 0.0) last.zw *= step(last.zw, vec2(UNKNOWN - 1.0));  // As a cleared patch would be.
    vec2 kept = floor(trust * last.xy) * step(255.5 - TICK * sharp, last.xy);

    float earlier = against == 0 ? last.z : last.w;
    bool compared = against >= 0 && earlier != UNKNOWN, changed = compared && earlier != mark;
    float tick = advanced ? TICK : 0.0;
    float trail = mark > 0.0 ? 255.0 : changed && !advanced ? 0.0 : kept.x - tick;
    float heat = mark == 0.0 ? 0.0 : changed ? 255.0 : compared ? kept.y - tick : kept.y;
    past = clamp(vec4(trail, heat, odd ? vec2(last.z, mark) : vec2(mark, last.w)) / 255.0, 0.0, 1.0);
}
