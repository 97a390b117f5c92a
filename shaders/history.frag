#version 330 core
// Each square's past: how fresh its trail is, how long it has been unchanged, and its last
// population. It forgets everything after MEMORY pictures, which lets a recorded loop close.

#define MEMORY 24

uniform sampler2D densities, before;
uniform ivec2 beforeSize;  // Zero if there is no past.
uniform vec2 offset;       // Where these squares start among the last ones, in their units.
uniform float scale;       // How many of those squares one of these is wide.
uniform bool advanced;     // Time has passed, as opposed to a pan or an edit.
out vec4 past;

void main() {
    float population = texelFetch(densities, ivec2(gl_FragCoord.xy), 0).x;
    float mark = population > 0.0 ? 1.0 + mod(population, 255.0) : 0.0;
    ivec2 square = ivec2(floor(offset + gl_FragCoord.xy * scale));
    bool known = all(greaterThanEqual(square, ivec2(0))) && all(lessThan(square, beforeSize));
    vec3 last = known ? round(255.0 * texelFetch(before, square, 0).xyz) : vec3(0.0, 255.0, mark);

    float tick = advanced ? ceil(255.0 / float(MEMORY)) : 0.0;
    bool changed = last.z != mark && scale == 1.0;
    float trail = mark > 0.0 ? 255.0 : changed && !advanced ? 0.0 : last.x - tick;
    float age = changed ? 0.0 : last.z == 0.0 ? 255.0 : last.y + tick;
    past = clamp(vec4(trail, age, mark, 0.0) / 255.0, 0.0, 1.0);
}
