#version 330 core
// Place triangles whose vertices are given in pixels of the viewport.

uniform vec2 viewportSize;
layout(location = 0) in ivec2 pixelCorner;

void main() {
    gl_Position = vec4(2.0 * vec2(pixelCorner) / viewportSize - 1.0, 0.0, 1.0);
}
