// The layout of a theme's palette: where each kind of colour starts, and how many entries it has.
// render/themes.py fills the palette, and has the same numbers.

const int DENSITY_SHADES = 64;  // These start at 0, and run from the background to a live cell.
const int TRAIL_START = 64, TRAIL_SHADES = 32;
const int AGE_START = 96, AGE_LEVELS = 16, SHADES_PER_AGE = 8;
// A theme without trails and age has the colours of change in their place.
const int CHANGE_START = 64, CHANGE_LEVELS = 5, SHADES_PER_CHANGE_LEVEL = 32;
const int GRID_START = 224, GRID_SHADES = 12;
const int OFF_BOARD_INDEX = 236, BORDER_INDEX = 237;

// Return the texel of the lookup table that holds the palette index nearest to an RGB colour.
// Under a multi-state rule, the entries before GRID_START are the states' colours and their blends.
// render/colours.py makes the table: 64 x 64 x 64 colours in a texture of 512 x 512.
ivec2 lookupTexel(vec3 colour) {
    ivec3 steps = ivec3(clamp(colour + 0.5, 0.0, 255.0)) >> 2;
    return ivec2(64 * (steps.g & 7) + steps.b, 8 * steps.r + (steps.g >> 3));
}
