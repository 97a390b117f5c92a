// A list of integers from the CPU, folded into a texture.

#define LIST_WIDTH 1024

ivec4 listItem(isampler2D list, int index) {
    return texelFetch(list, ivec2(uint(index) % uint(LIST_WIDTH), uint(index) / uint(LIST_WIDTH)), 0);
}
