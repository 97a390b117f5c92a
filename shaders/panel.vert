#version 330 core
// Place imgui's triangles in the window.

uniform vec2 windowSize;
layout(location = 0) in vec2 place;  // In pixels from the top-left corner.
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 tint;   // The vertex's colour.
out vec2 texturePosition;
out vec4 vertexColour;

void main() {
    texturePosition = uv;
    vertexColour = tint;
    gl_Position = vec4((2.0 * place / windowSize - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
