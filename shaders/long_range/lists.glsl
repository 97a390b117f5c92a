// Defines the lists that the long-range shaders pass to each other. A fragment writes one item.
//
// The awake tiles are laid one under another, as one long list of rows that are 4 words wide. Each
// column of adjacent tiles comes after a lead-in of the rows above it. A segment is 16 of the rows.
//
// The 32 counts of a word are held in FIELD_BITS integers, each cut into fields of FIELD_BITS bits.
// Cell x is in integer x % FIELD_BITS, so (word >> i) & ONES has the cells of integer i. A part is
// four of those integers, and each part has its own layer of a texture.
//
// Only sums and multiples are taken of the integers. So it does no harm that a field overflows or
// goes negative on the way, as long as the final count fits.
//
// Loops over arrays are written as EACH_ macros. llvmpipe unrolls no loop, and is several times
// slower with an array that has a variable index.
#include "pool.glsl"
#include "list.glsl"

#define FIELD_BITS 8
#define PARTS (FIELD_BITS / 4)
#define SEGMENT_ROWS 16

#if FIELD_BITS == 8
#define ONES 0x01010101u
#define EACH_PART(DO) DO(0) DO(1)
#elif FIELD_BITS == 16
#define ONES 0x00010001u
#define EACH_PART(DO) DO(0) DO(1) DO(2) DO(3)
#else
#define ONES 1u
#define EACH_PART(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7)
#endif

uniform int itemCount;  // The length of the list that is being written.

int itemIndex() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    return pixel.y * LIST_WIDTH + pixel.x;
}

uvec4 layeredItem(usampler2DArray list, int index, int layer) {
    return texelFetch(list, ivec3(listPixel(index), layer), 0);
}

// The numbers of a part's four integers.
uvec4 integersOf(int part) {
    return uint(4 * part) + uvec4(0u, 1u, 2u, 3u);
}
