// Where each kind of colour starts in a theme's palette. themes.py fills it.

const int SHADES = 64;  // From 0: the background up to a full cell.
const int TRAIL = 64, TRAIL_SHADES = 32;
const int AGE = 96, AGES = 16, AGE_SHADES = 8;
const int GRID = 224, GRID_SHADES = 12;
const int OUTSIDE = 236, BORDER = 237;
