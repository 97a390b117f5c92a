// Reads a list of integers from the CPU, which has been folded into the rows of a texture.

#define LIST_WIDTH 1024

ivec2 listPixel(int index) {
    return ivec2(uint(index) % uint(LIST_WIDTH), uint(index) / uint(LIST_WIDTH));
}

ivec4 listItem(isampler2D list, int index) {
    return texelFetch(list, listPixel(index), 0);
}
