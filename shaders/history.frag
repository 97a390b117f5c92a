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

void main() {
    float population = texelFetch(densities, ivec2(gl_FragCoord.xy), 0).x;
    float mark = population > 0.0 ? 1.0 + mod(population, 254.0) : 0.0;
    ivec2 square = ivec2(floor(offset + gl_FragCoord.xy * scale));
    bool known = all(greaterThanEqual(square, ivec2(0))) && all(lessThan(square, beforeSize));
    vec4 last = known ? round(255.0 * texelFetch(before, square, 0))
                      : vec4(0.0, 0.0, vec2(mark > 0.0 ? UNKNOWN : 0.0));
    vec2 kept = floor(trust * last.xy) * step(255.5 - TICK * sharp, last.xy);

    float earlier = against == 0 ? last.z : last.w;
    bool changed = against >= 0 && earlier != UNKNOWN && earlier != mark;
    float tick = advanced ? TICK : 0.0;
    float trail = mark > 0.0 ? 255.0 : changed && !advanced ? 0.0 : kept.x - tick;
    float heat = mark == 0.0 ? 0.0 : changed ? 255.0 : against < 0 ? kept.y : kept.y - tick;
    past = clamp(vec4(trail, heat, odd ? vec2(last.z, mark) : vec2(mark, last.w)) / 255.0, 0.0, 1.0);
}
