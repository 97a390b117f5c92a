#version 330 core
// imgui's triangles, whose places are in pixels from the top-left corner.

uniform vec2 windowSize;
layout(location = 0) in vec2 place;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 tint;
out vec2 at;
out vec4 ink;

void main() {
    at = uv;
    ink = tint;
    gl_Position = vec4((2.0 * place / windowSize - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
