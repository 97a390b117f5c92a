#version 330 core
// Adds up a list's rows in groups, which is one step of a prefix sum down the list.
//
// With TOTALS, a row of the result is the total of one group. Without, it is the sum of every row
// so far, and `groupSums` must be that same prefix sum of the groups' totals.
#include "long_range/lists.glsl"

#define TOTALS 0

uniform usampler2DArray rows, groupSums;
uniform int rowShift;  // A row has 2^rowShift items.
uniform int groupShift;  // A group has 2^groupShift rows.
uniform int lastItem;  // That of `rows`.
layout(location = 0) out uvec4 result[PARTS];

void main() {
    int index = itemIndex();
    if (index >= itemCount) discard;
    int rowItems = 1 << rowShift;
    int across = index & (rowItems - 1);
    uvec4 sums[PARTS];
#if TOTALS
    int group = index >> rowShift;
    int last = min(((group + 1) << groupShift << rowShift) - 1, lastItem);
#define START(part) sums[part] = uvec4(0u);
#else
    int group = index >> rowShift >> groupShift;
    int last = index;
    int groupAbove = (max(group - 1, 0) << rowShift) + across;
#define START(part) sums[part] = uint(group > 0) * layeredItem(groupSums, groupAbove, part);
#endif
    EACH_PART(START)
    for (int item = (group << groupShift << rowShift) + across; item <= last; item += rowItems) {
#define ADD(part) sums[part] += layeredItem(rows, item, part);
        EACH_PART(ADD)
    }
#define STORE(part) result[part] = sums[part];
    EACH_PART(STORE)
}
