// Defines the staging texture, where blocks on their way to or from the CPU lie exactly as numpy
// holds them: one after another, each 32 texels of two 64-bit rows.

#define STAGED_PER_ROW 32

ivec2 stagedTexel(int index, int pair) {
    return ivec2(32 * (index % STAGED_PER_ROW) + pair, index / STAGED_PER_ROW);
}

int stagedIndex(ivec2 texel) {
    return texel.y * STAGED_PER_ROW + (texel.x >> 5);
}

int stagedPair(ivec2 texel) {
    return texel.x & 31;
}
