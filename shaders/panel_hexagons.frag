#version 330 core
// Draw a mask that has a texel for each cell, with the cells as hexagons, in the vertices' colour.
#include "hexagons.glsl"

// What is drawn, as in ui/imgui_renderer.py: whole hexagons, a line round the area that they cover,
// a line inside each, or a dot in each.
const int FILL = 0, BORDER = 1, OUTLINE = 2, DOT = 3;
const float OUTLINE_WIDTH = 0.14, DOT_RADIUS = 0.4;  // In cell widths.
const float OPACITY_INSIDE_OUTLINE = 0.2;

uniform sampler2D mask;
uniform int marker;
uniform float borderWidth;  // In pixels.
in vec2 texturePosition;
in vec4 vertexColour;
out vec4 colour;

float opacityOf(ivec2 cell) {
    ivec2 inside = clamp(cell, ivec2(0), textureSize(mask, 0) - 1);
    return cell == inside ? texelFetch(mask, inside, 0).a : 0.0;
}

float greatest(vec3 values) {
    return max(values.x, max(values.y, values.z));
}

void main() {
    vec2 point = texturePosition * vec2(textureSize(mask, 0));
    float cellPixels = 1.0 / abs(dFdx(point.x));
    ivec2 cells[3];
    vec3 barycentric = findTriangle(point, cells);
    vec3 opacities = vec3(opacityOf(cells[0]), opacityOf(cells[1]), opacityOf(cells[2]));
    vec3 shares = coverages(barycentric, cellPixels);

    float opacity = dot(opacities, shares);
    if (marker == BORDER) {
        // The edge is where the nearest covered hexagon is as near as the nearest other one.
        vec3 covered = sign(opacities);
        float inside = greatest(barycentric * covered);
        float outside = greatest(barycentric * (1.0 - covered));
        float toEdge = 0.5 * cellPixels * abs(inside - outside);
        opacity = sign(inside * outside) * clamp(0.5 + 0.5 * borderWidth - toEdge, 0.0, 1.0);
    } else if (marker == OUTLINE) {
        float pastOutline = cellPixels * (greatest(depthsInside(barycentric)) - OUTLINE_WIDTH);
        opacity *= mix(1.0, OPACITY_INSIDE_OUTLINE, clamp(0.5 + pastOutline, 0.0, 1.0));
    } else if (marker == DOT) {
        opacity = 0.0;
        for (int i = 0; i < 3; i++) {
            vec2 offset = point - 0.5 - vec2(cells[i]);
            float radius = length(vec2(offset.x - 0.5 * offset.y, ROW_HEIGHT * offset.y));
            opacity += opacities[i] * clamp(0.5 + cellPixels * (DOT_RADIUS - radius), 0.0, 1.0);
        }
    }
    colour = vec4(vertexColour.rgb, vertexColour.a * opacity);
}
