// Works on the states of 32 cells at once, which are given as a word of each plane.

#define EACH_PLANE(DO) DO(0)

uniform int lastState;

uint cellsInState(uint planes[PLANES], int state) {
    uint cells = ~0u;
#define MATCH(plane) cells &= (state >> plane & 1) == 1 ? planes[plane] : ~planes[plane];
    EACH_PLANE(MATCH)
    return cells;
}

// Moves some of the cells up one state, or from the last state to 0.
void advanceStates(inout uint planes[PLANES], uint cells) {
    uint wrapping = cells & cellsInState(planes, lastState);
    uint carry = cells;
#define INCREMENT(plane) planes[plane] ^= carry; carry &= ~planes[plane]; planes[plane] &= ~wrapping;
    EACH_PLANE(INCREMENT)
}

uint planeAt(uint planes[PLANES], int index) {
    uint cells = 0u;
#define SELECT(plane) cells = plane == index ? planes[plane] : cells;
    EACH_PLANE(SELECT)
    return cells;
}
