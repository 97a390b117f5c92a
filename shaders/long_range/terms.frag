#version 330 core
// Adds up some of a neighbourhood's terms, for the 32 cells of a word.
//
// A term is a run of cells in one gathered row, and their weight. Its four integers are the run's
// first bit for the row's first cell, how many rows up it lies, its length, and the weight.
#include "long_range/lists.glsl"
#include "long_range/states.glsl"

#define CYCLIC 0
#define ACCUMULATES 0
#define MAX_TERMS 192

uniform usampler2D gathered;
uniform int rowWords;  // The words in a gathered row.
uniform ivec4 terms[MAX_TERMS];  // The long runs come first. The other terms are single cells.
uniform int runCount, termCount;
uniform ivec2 centre;  // The first two integers of the term that would be the cell itself.
// 1 if the terms are for the cells whose x + row is even, and 0 if not; then the same for odd.
uniform uvec2 parities;
uniform usampler2DArray earlierSums;  // Those of the terms that earlier draws took.
layout(location = 0) out uvec4 result[PARTS];

int row, word;
uvec4 sums[PARTS];

// A word of the row that is `up` rows above this one. There are no cells above the list.
uint gatheredWord(int up, int across) {
    int index = max(row - up, 0) * rowWords + word + across;
    uint cells = texelFetch(gathered, listPixel(index), 0).x;
    return up <= row ? cells : 0u;
}

uint joinWords(uint low, uint high, int shift) {
    return low >> shift | high << 1 << (31 - shift);
}

uint cellsFrom(int bit, int up) {
    return joinWords(gatheredWord(up, bit >> 5), gatheredWord(up, (bit >> 5) + 1), bit & 31);
}

uvec4 fields(uint cells, int part) {
    return uvec4(cells) >> integersOf(part) & ONES;
}

uint cellCount(uint cells) {
    return sumOfBytes(byteCounts(uvec4(cells)).x);
}

// Adds to `sums` how a run's sum changes from each cell to the next. Returns the run's sum for the
// cell before this word.
uint addChangesOfRun(ivec4 run) {
    int start = run.x - 1, end = start + run.z;
    uint low = gatheredWord(run.y, start >> 5), high = gatheredWord(run.y, (start >> 5) + 1);
    uint leaving = joinWords(low, high, start & 31);
    uint count = -cellCount(low & lowBits(start & 31));
    for (int across = start >> 5; across < end >> 5; across++) {
        count += cellCount(low);
        low = high;
        high = gatheredWord(run.y, across + 2);
    }
    count += cellCount(low & lowBits(end & 31));
    uint entering = joinWords(low, high, end & 31);
    uint weight = uint(run.w);
#define ADD_CHANGES(part) sums[part] += weight * (fields(entering, part) - fields(leaving, part));
    EACH_PART(ADD_CHANGES)
    return weight * count;
}

// Adds the integers to `total` in turn, and returns each result.
uvec4 runningSums(uvec4 integers, inout uint total) {
    integers.x += total;
    integers.y += integers.x;
    integers.z += integers.y;
    integers.w += integers.z;
    total = integers.w;
    return integers;
}

// Sets `sums` to those of the long runs, by a running sum along the word.
void sumRuns() {
    uint beforeWord = 0u;
    for (int i = 0; i < runCount; i++) beforeWord += addChangesOfRun(terms[i]);
    uint running = 0u;
#define RUN_THROUGH(part) sums[part] = runningSums(sums[part], running);
    EACH_PART(RUN_THROUGH)
    // Each field still lacks the totals of the fields below it, which a product adds up.
    uint beforeField = beforeWord * ONES + running * (ONES - 1u);
#define CARRY(part) sums[part] += beforeField;
    EACH_PART(CARRY)
}

#if CYCLIC
uint successors[PLANES];

uint planeFrom(ivec2 place, int plane) {
    return cellsFrom(place.x + 32 * plane * (rowWords / PLANES), place.y);
}

void findSuccessors() {
#define READ_CENTRE(plane) successors[plane] = planeFrom(centre, plane);
    EACH_PLANE(READ_CENTRE)
    advanceStates(successors, ~0u);
}

// Which cells have a neighbour at this place that is in their next state.
uint countedCells(ivec2 place) {
    uint unlike = 0u;
#define COMPARE(plane) unlike |= planeFrom(place, plane) ^ successors[plane];
    EACH_PLANE(COMPARE)
    return ~unlike;
}
#else
uint countedCells(ivec2 place) {
    return cellsFrom(place.x, place.y);
}
#endif

void main() {
    int index = itemIndex();
    if (index >= itemCount) discard;
    row = index >> 2;
    word = index & 3;
#define CLEAR(part) sums[part] = uvec4(0u);
    EACH_PART(CLEAR)
#if CYCLIC
    findSuccessors();
#else
    sumRuns();
#endif
    for (int i = runCount; i < termCount; i++) {
        ivec4 term = terms[i];
        uint cells = countedCells(term.xy);
#define ADD_CELLS(part) sums[part] += uint(term.w) * fields(cells, part);
        EACH_PART(ADD_CELLS)
    }

    uvec4 wanted = (row & 1) == 0 ? parities.xyxy : parities.yxyx;
#if ACCUMULATES
#define STORE(part) result[part] = wanted * sums[part] + layeredItem(earlierSums, index, part);
#else
#define STORE(part) result[part] = wanted * sums[part];
#endif
    EACH_PART(STORE)
}
