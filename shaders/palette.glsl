// Where each kind of colour starts in a theme's palette. themes.py fills it.

const int SHADES = 64;  // From 0: the background up to a full cell.
const int TRAIL = 64, TRAIL_SHADES = 32;
const int AGE = 96, AGES = 16, AGE_SHADES = 8;
// A theme without trails has ever warmer shades in their place, for what is changing.
const int WARM = 64, WARMTHS = 5, WARM_SHADES = 32;
const int GRID = 224, GRID_SHADES = 12;
const int OUTSIDE = 236, BORDER = 237;

// With more than two states, all before GRID are the states' colours and their blends. colours.py
// gives the nearest for each of 64 x 64 x 64 colours, in a square of 512.
ivec2 latticePlace(vec3 colour) {
    ivec3 steps = ivec3(clamp(colour + 0.5, 0.0, 255.0)) >> 2;
    return ivec2(64 * (steps.g & 7) + steps.b, 8 * steps.r + (steps.g >> 3));
}
