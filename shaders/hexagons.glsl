// Find the hexagons under a pixel. core/hexagons.py describes how they are laid out.
//
// The centres of three hexagons that meet make a triangle. A point's barycentric coordinates in its
// triangle say how near it is to each: the greatest belongs to the hexagon that holds it, and half
// the difference of two is its distance, in cell widths, from the edge between those two.

const float ROW_HEIGHT = 0.8660254;  // The distance between the centres of two rows.

// Set the three cells round a point in cell coordinates, and return its barycentric coordinates.
vec3 findTriangle(vec2 point, out ivec2 cells[3]) {
    vec2 first = floor(point - 0.5);
    vec2 past = point - 0.5 - first;
    cells[0] = ivec2(first);
    cells[1] = cells[0] + (past.x > past.y ? ivec2(1, 0) : ivec2(0, 1));
    cells[2] = cells[0] + 1;
    return vec3(1.0 - max(past.x, past.y), abs(past.x - past.y), min(past.x, past.y));
}

// Return how far a point is inside each of its three hexagons, in cell widths. Two are negative.
vec3 depthsInside(vec3 barycentric) {
    return 0.5 * (barycentric - max(barycentric.yzx, barycentric.zxy));
}

// Return the fraction of a pixel that each hexagon covers. A cell must be at least 2 pixels wide.
vec3 coverages(vec3 barycentric, float cellPixels) {
    vec3 pastNext = clamp(0.5 + 0.5 * cellPixels * (barycentric - barycentric.yzx), 0.0, 1.0);
    vec3 shares = pastNext * (1.0 - pastNext.zxy);
    return shares / (shares.x + shares.y + shares.z);
}
