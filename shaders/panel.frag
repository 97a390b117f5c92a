#version 330 core

uniform sampler2D picture;
in vec2 at;
in vec4 ink;
out vec4 colour;

void main() {
    colour = ink * texture(picture, at);
}
