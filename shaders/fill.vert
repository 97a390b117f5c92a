#version 330 core
// Draws one triangle that covers the viewport.
// A compatibility context draws nothing without attribute 0.

layout(location = 0) in ivec2 vertex;

void main() {
    gl_Position = vec4(vertex, 0.0, 1.0);
}
