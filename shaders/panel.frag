#version 330 core
// Colour imgui's triangles: a texture, multiplied by the vertices' colour.

uniform sampler2D picture;  // The font atlas or a thumbnail.
in vec2 texturePosition;
in vec4 vertexColour;
out vec4 colour;

void main() {
    colour = vertexColour * texture(picture, texturePosition);
}
