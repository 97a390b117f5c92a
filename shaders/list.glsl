// Reads a list of integers from the CPU, which has been folded into the rows of a texture.

#define LIST_WIDTH 1024

ivec4 listItem(isampler2D list, int index) {
    return texelFetch(list, ivec2(uint(index) % uint(LIST_WIDTH), uint(index) / uint(LIST_WIDTH)), 0);
}
