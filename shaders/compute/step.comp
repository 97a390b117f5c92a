#version 430 core
// Runs a pass for two states. Each group advances JOBS jobs by up to 16 generations.
//
// A job is 256 x 256 cells with a halo of 16: 288 rows of 9 words. The ninth has both halos, so a
// row is a ring and no word needs shifting into place:
//
//     word     0     1    ...    7     8
//           |-----|-----|-----|-----|--:--|       the right halo, then the left
//
// Each lane keeps ROWS rows in its registers, and swaps only its first and last with the lanes above
// and below. Wrong cells spread by one a generation from the middle of word 8 and from the top and
// bottom, so after 16 just the job is left.
//
// The loops over words and rows are macros, because only unrolled code stays in registers.

#define ROWS 3
#define JOBS 1
#define GROUP_LANES 96  // JOBS * 288 / ROWS. GLSL 430 takes no expression for it.
#define EACH_ROW(DO) DO(0) DO(1) DO(2)
#define DEAD_EDGES 0   // Cells off the board die in every generation, not only at the end.
#define ALTERNATING 0  // The rule has a circuit for each parity.
#define SWAP_SUMS 0    // Lanes swap their rows' sums, which saves gates and takes more barriers.
#define COUNTING 0     // Each job's population is counted after each generation.

layout(local_size_x = GROUP_LANES) in;
#include "pool.glsl"
#include "circuit.glsl"
#include "compute/tables.glsl"
#include "compute/wake.glsl"
#include "compute/pass.glsl"
#if COUNTING
#include "compute/counting.glsl"
#endif

layout(binding = 0) uniform usampler2DArray front;
layout(binding = 0, rgba32ui) writeonly uniform uimage2DArray back;

#define EACH_WORD(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8)
const int HALOS = 8, LANES = 288 / ROWS;

// A band is the four rows of a texel. If lanes do not have whole bands, cells come and go through
// shared memory, which can hold only one job. Between times it is for swapping rows.
#define STAGED (ROWS % 4 != 0)
shared uint exchange[STAGED ? max(9 * 288, 18 * GROUP_LANES) : 18 * GROUP_LANES];
shared uint changedSides[JOBS];

uint cells[9][ROWS], next[9][ROWS];
int id, lane, job;  // The lane in its group, and in its job.
ivec4 board;
bool atEdge;  // Some of the cells that the job reads are off the board. Few jobs are.

uint columnsOnBoard(int word) {
    if (word != HALOS) return lowBits(board.z - 32 * word) & ~lowBits(board.x - 32 * word);
    return (lowBits(board.z - 256) & 0xffffu) | (~lowBits(board.x + 32) & 0xffff0000u);
}

uint rowOnBoard(int y) {
    return y >= board.y && y < board.w ? 0xffffffffu : 0u;
}

// Loading and storing the job. A lane's nth band is BAND(n), of the 72.

#if STAGED
#define BAND(n) ((lane + LANES * (n) + 4) % 72)  // The halo's come last, as they are not stored.
#define EACH_BAND(DO) for (int n = 0; lane + LANES * n < 72; n++) DO(n)
#define HELD(word, n, y) exchange[288 * (word) + 4 * BAND(n) + (y)]
#define STAGE(word, y) exchange[288 * (word) + ROWS * lane + (y)]
#else
#define BAND(n) (ROWS / 4 * lane + (n))
#define EACH_BAND(DO) DO(0) if (ROWS == 8) DO(ROWS / 4 - 1)
#define HELD(word, n, y) cells[word][4 * (n) + (y)]
#endif

void holdBand(int word, int n, uvec4 rows) {
    HELD(word, n, 0) = rows.x, HELD(word, n, 1) = rows.y;
    HELD(word, n, 2) = rows.z, HELD(word, n, 3) = rows.w;
}

ivec2 placeCorner(int place) {
    return slotCorner(max(jobs[job].places[place], 0));
}

void fetchBand(int n) {
    int place = 4 * ((BAND(n) + 28) >> 5), band = (BAND(n) + 28) & 31;
    ivec2 left = placeCorner(place + 1), right = placeCorner(place + 2);
    uvec4 halos = (tileTexel(front, placeCorner(place + 3), 0, band) & 0xffffu)
                | (tileTexel(front, placeCorner(place), 3, band) & 0xffff0000u);
#define FETCH(word) holdBand(word, n, \
        word == HALOS ? halos : tileTexel(front, word < 4 ? left : right, word & 3, band));
    EACH_WORD(FETCH)
}

uvec4 heldOnBoard(int word, int n) {
    int y = 4 * BAND(n) - 16;
    uvec4 rows = uvec4(HELD(word, n, 0) & rowOnBoard(y), HELD(word, n, 1) & rowOnBoard(y + 1),
                       HELD(word, n, 2) & rowOnBoard(y + 2), HELD(word, n, 3) & rowOnBoard(y + 3));
    return rows & columnsOnBoard(word);
}

void storeBand(int n, int side) {
    int band = BAND(n) - 4, tile = 2 * (band >> 5) + side;
    if (band < 0 || band >= 64 || jobs[job].own[tile] == MISSING) return;
    ivec2 corner = slotCorner(jobs[job].own[tile]);
    uvec4 rows[4];
#define STORE(word) rows[word] = heldOnBoard(4 * side + word, n); \
    imageStore(back, tileCoord(corner, word, band & 31), rows[word]);
    STORE(0) STORE(1) STORE(2) STORE(3)
    if (dense) return;

#define CHANGES(word) changedColumns(tileTexel(front, corner, word, band & 31), rows[word])
    uvec4 changes = uvec4(CHANGES(0), CHANGES(1), CHANGES(2), CHANGES(3));
    uint sides = CHANGED | (changes.x << 16 != 0u ? WEST : 0u) | (changes.w >> 16 != 0u ? EAST : 0u)
                         | ((band & 31) < 4 ? NORTH : 0u) | ((band & 31) > 27 ? SOUTH : 0u);
    if (orWords(changes) != 0u) atomicOr(changedSides[id / LANES], sides << (8 * tile));
}

#if STAGED
void wordFromShared(int word) {
#define FROM_SHARED(y) cells[word][y] = STAGE(word, y);
    EACH_ROW(FROM_SHARED)
}

void wordToShared(int word) {
#define TO_SHARED(y) STAGE(word, y) = cells[word][y];
    EACH_ROW(TO_SHARED)
}
#endif

// Stepping one generation.

// Each lane's first and last rows, in shared memory for the lanes above and below.
#define FIRSTS(index, id) exchange[(index) * GROUP_LANES + (id)]
#define LASTS(index, id) exchange[(9 + (index)) * GROUP_LANES + (id)]
#define ROW_OF(FROM, word, at) \
    rowBetween(FROM((word + 8) % 9, at), FROM(word, at), FROM((word + 1) % 9, at))
#define CELLS(word, y) cells[word][y]

void advanceWord(int word, bool odd) {
    int over = max(id - 1, 0), under = min(id + 1, GROUP_LANES - 1);
    Row row = ROW_OF(CELLS, word, 0), down;
#if SWAP_SUMS
    Row last = ROW_OF(CELLS, word, ROWS - 1), up = row, below = last;
    int at = 2 * (word % 3);  // Two barriers pass before a place is used again.
    FIRSTS(at, id) = row.all1, FIRSTS(at + 1, id) = row.all2;
    LASTS(at, id) = last.all1, LASTS(at + 1, id) = last.all2;
    barrier();
    up.all1 = LASTS(at, over), up.all2 = LASTS(at + 1, over);
    below.all1 = FIRSTS(at, under), below.all2 = FIRSTS(at + 1, under);
#else
    Row up = ROW_OF(LASTS, word, over), below = ROW_OF(FIRSTS, word, under);
#endif
#define NEXT(y) down = y == ROWS - 1 ? below : ROW_OF(CELLS, word, min(y + 1, ROWS - 1)); \
    next[word][y] = odd ? nextFromOdd(up, row, down, ROWS * lane + y) \
                        : nextFromEven(up, row, down, ROWS * lane + y); \
    up = row, row = down;
    EACH_ROW(NEXT)
}

void keepWord(int word) {
#define KEEP(y) cells[word][y] = next[word][y];
    EACH_ROW(KEEP)
}

void clipWord(int word) {
#define CLIP(y) cells[word][y] &= columnsOnBoard(word) & rowOnBoard(ROWS * lane + y - 16);
    EACH_ROW(CLIP)
}

void advance(bool odd) {
#if !SWAP_SUMS
#define SHARE_END_ROWS(word) \
    FIRSTS(word, id) = cells[word][0], LASTS(word, id) = cells[word][ROWS - 1];
    EACH_WORD(SHARE_END_ROWS)
    barrier();
#endif
#define ADVANCE(word) advanceWord(word, odd);
    EACH_WORD(ADVANCE)
#define KEEP_WORD(word) keepWord(word);
    EACH_WORD(KEEP_WORD)
#define CLIP_WORD(word) clipWord(word);
    if (DEAD_EDGES != 0 && atEdge) { EACH_WORD(CLIP_WORD) }
#if !SWAP_SUMS
    barrier();
#endif
}

#if COUNTING
shared uint passCounts[JOBS][16];

uint liveInRow(int y) {
    int jobY = ROWS * lane + y - 16, count = 0;
#define COUNT(word) if (word != HALOS) count += bitCount(cells[word][y]);
#define COUNT_ON_BOARD(word) \
    if (word != HALOS) count += bitCount(cells[word][y] & columnsOnBoard(word) & rowOnBoard(jobY));
    if (DEAD_EDGES == 0 && atEdge) { EACH_WORD(COUNT_ON_BOARD) }
    else { EACH_WORD(COUNT) }
    return jobY >= 0 && jobY < 256 ? uint(count) : 0u;
}

void countGeneration(int generation) {
    uint count = 0u;
#define COUNT_ROW(y) count += liveInRow(y);
    EACH_ROW(COUNT_ROW)
    if (count != 0u) atomicAdd(passCounts[id / LANES][generation], count);
}
#endif

void main() {
    id = int(gl_LocalInvocationIndex), lane = id % LANES;
    ivec2 part = beginPass(JOBS);
    int first = part.x, end = part.y;
    if (first >= end) return;

    // Lanes with no job of their own must still reach the barriers, so they repeat the last job.
    int index = first + id / LANES;
    job = jobAt(min(index, end - 1));
    board = jobs[job].board;
    atEdge = max(board.x, board.y) > -16 || min(board.z, board.w) < 256 + 16;
    if (lane == 0) changedSides[id / LANES] = 0u;
#if COUNTING
    if (lane < 16) passCounts[id / LANES][lane] = 0u;
#endif

#define FETCH_BAND(n) { fetchBand(n); }
    EACH_BAND(FETCH_BAND)
#if STAGED
    barrier();
#define WORD_FROM_SHARED(word) wordFromShared(word);
    EACH_WORD(WORD_FROM_SHARED)
    barrier();
#endif
    for (int done = 0; done < generations; done++) {
        if (ALTERNATING != 0 && ((firstPhase + passNumber * generations + done) & 1) != 0) advance(true);
        else advance(false);
#if COUNTING
        countGeneration(done);
#endif
    }
    barrier();
#if STAGED
#define WORD_TO_SHARED(word) if (word != HALOS) wordToShared(word);
    EACH_WORD(WORD_TO_SHARED)
    barrier();
#endif
#define STORE_BAND(n) { storeBand(n, 0); storeBand(n, 1); }
    if (index < end) { EACH_BAND(STORE_BAND) }
    barrier();
    if (index < end && !dense) publishChanges(job, lane, changedSides[id / LANES]);
#if COUNTING
    if (index < end && lane < generations) reportCount(job, lane, passCounts[id / LANES][lane]);
#endif
}
