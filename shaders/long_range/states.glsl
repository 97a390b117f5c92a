// Works on the states of 32 cells at once, which are given as a word of each plane.

uniform int lastState;

uint cellsInState(uint planes[PLANES], int state) {
    uint cells = ~0u;
    for (int plane = 0; plane < PLANES; plane++) {
        cells &= (state >> plane & 1) == 1 ? planes[plane] : ~planes[plane];
    }
    return cells;
}

// Moves some of the cells up one state, or from the last state to 0.
void advanceStates(inout uint planes[PLANES], uint cells) {
    uint wrapping = cells & cellsInState(planes, lastState);
    uint carry = cells;
    for (int plane = 0; plane < PLANES; plane++) {
        uint before = planes[plane];
        planes[plane] = (before ^ carry) & ~wrapping;
        carry &= before;
    }
}
