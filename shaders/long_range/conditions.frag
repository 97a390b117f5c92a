#version 330 core
// Finds which cells have a count for birth, and which for survival, in one word of a segment.
//
// A set of counts is given by its limits: the first count of each interval, and the one after its
// last. So a count is in the set if it has reached an odd number of limits.
#include "long_range/lists.glsl"

#define RUNNING 0  // Whether each row of `sums` is a difference from the row above.
#define LIMITS 2  // The length of `limits`, or 0 to search `limitList` instead.
#define EACH_LIMIT(DO) DO(0) DO(1)

uniform usampler2DArray sums;
uniform usampler2DArray segmentSums;  // With RUNNING, the counts in each segment's last row.
uniform int lowestCount;  // Limits count from this, so that no field is negative.
// Layers 0 to 3 are the segment's bands for birth, and 4 to 7 those for survival.
layout(location = 0) out uvec4 result[8];

uvec4 counts[PARTS];

#if LIMITS
uniform uvec2 limits[LIMITS];  // Each is one for birth and one for survival.

// No count sets the top bit of its field, so one addition compares all the fields of an integer.
uvec2 matchingCellsOfPart(uvec4 partCounts, int part) {
    const uint TOP_BITS = ONES << (FIELD_BITS - 1);
    uvec4 births = uvec4(0u), survivals = uvec4(0u);
#define COMPARE(i) \
    births ^= partCounts + (TOP_BITS - limits[i].x * ONES); \
    survivals ^= partCounts + (TOP_BITS - limits[i].y * ONES);
    EACH_LIMIT(COMPARE)
    uvec4 shifts = uint(FIELD_BITS - 1) - integersOf(part);
    return uvec2(orWords((births & TOP_BITS) >> shifts), orWords((survivals & TOP_BITS) >> shifts));
}

uvec2 matchingCells() {
    uvec2 cells = uvec2(0u);
#define MATCH(part) cells |= matchingCellsOfPart(counts[part], part);
    EACH_PART(MATCH)
    return cells;
}
#else
uniform isampler2D limitList;  // The same pairs. Their number is a power of two, and the last is never reached.
uniform int limitCount;

uvec2 matchingCells() {
    uvec2 cells = uvec2(0u);
    for (int x = 0; x < 32; x++) {
        int integer = x % FIELD_BITS;
        uint fields = wordAt(counts[integer >> 2], integer & 3);
        uint count = fields >> (x - integer) & lowBits(FIELD_BITS);
        ivec2 reached = ivec2(0);
        for (int stride = limitCount >> 1; stride > 0; stride >>= 1) {
            ivec2 next = reached + stride - 1;
            uvec2 limit = uvec2(listItem(limitList, next.x).x, listItem(limitList, next.y).y);
            reached += stride * ivec2(greaterThanEqual(uvec2(count), limit));
        }
        cells |= uvec2(reached & 1) << x;
    }
    return cells;
}
#endif

void main() {
    int index = itemIndex();
    if (index >= itemCount) discard;
    uint bias = uint(-lowestCount) * ONES;
#if RUNNING
#define START(part) \
    counts[part] = bias + uint(index >= 4) * layeredItem(segmentSums, max(index - 4, 0), part);
    EACH_PART(START)
#define READ(part) counts[part] += layeredItem(sums, item, part);
#else
#define READ(part) counts[part] = bias + layeredItem(sums, item, part);
#endif

    // Each new row or band is shifted in at the end, because a variable index would be slow.
    uvec4 births[4], survivals[4];
#define CLEAR(band) births[band] = survivals[band] = uvec4(0u);
    CLEAR(0) CLEAR(1) CLEAR(2) CLEAR(3)
    int item = SEGMENT_ROWS * (index & ~3) + (index & 3);
    for (int band = 0; band < 4; band++) {
#define SHIFT(i) births[i] = births[i + 1]; survivals[i] = survivals[i + 1];
        SHIFT(0) SHIFT(1) SHIFT(2)
        for (int row = 0; row < 4; row++, item += 4) {
            EACH_PART(READ)
            uvec2 cells = matchingCells();
            births[3] = uvec4(births[3].yzw, cells.x);
            survivals[3] = uvec4(survivals[3].yzw, cells.y);
        }
    }
#define STORE(band) result[band] = births[band]; result[4 + band] = survivals[band];
    STORE(0) STORE(1) STORE(2) STORE(3)
}
