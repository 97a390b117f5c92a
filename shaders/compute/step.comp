#version 430 core
#define EXCHANGE 0
#define SHIFTS 0
#define FENCE 1
#if EXCHANGE == 1
#extension GL_NV_shader_thread_shuffle : require
#endif
#define ROWS 3
#define LANES 96  // 288 / ROWS
#define EACH_ROW(DO) DO(0) DO(1) DO(2)
#define DEAD_EDGES 0
#define ALTERNATING 0
#define BY_COUNTS 1
layout(local_size_x = LANES) in;
#include "pool.glsl"
#include "circuit.glsl"
#include "compute/ledger.glsl"
#include "compute/waking.glsl"

layout(binding = 0) uniform usampler2DArray front;
layout(binding = 0, rgba32ui) restrict writeonly uniform uimage2DArray back;
uniform int passNumber, generations, firstPhase;
uniform uint allowance;
uniform ivec2 slice;

#define EACH_WORD(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8)
const int HALO = 8;

shared uint stage[9 * 288];
shared uint changedSides;
uint cells[9][ROWS], next[9][ROWS];
int lane, job;
ivec4 board;

uint columnsOnBoard(int word) {
    if (word != HALO) return lowBits(board.z - 32 * word) & ~lowBits(board.x - 32 * word);
    uint right = lowBits(board.z - 256), left = ~lowBits(board.x + 32);
    return (right & 0xffffu) | (left & 0xffff0000u);
}

uint rowOnBoard(int y) {
    return y >= board.y && y < board.w ? 0xffffffffu : 0u;
}

void meet() {
#if FENCE
    memoryBarrierShared();
#endif
    barrier();
}

void putBand(int word, int band, uvec4 rows) {
    int at = 288 * word + 4 * band;
    stage[at] = rows.x, stage[at + 1] = rows.y, stage[at + 2] = rows.z, stage[at + 3] = rows.w;
}

uvec4 getBand(int word, int band) {
    int at = 288 * word + 4 * band;
    return uvec4(stage[at], stage[at + 1], stage[at + 2], stage[at + 3]);
}

ivec2 placeCorner(int place) {
    return slotCorner(max(jobs[job].places[place], 0));
}

void fetchBand(int band) {
    int place = 4 * ((band + 28) >> 5), within = (band + 28) & 31;
    ivec2 left = placeCorner(place + 1), right = placeCorner(place + 2);
    uvec4 before = tileTexel(front, placeCorner(place), 3, within);
    uvec4 after = tileTexel(front, placeCorner(place + 3), 0, within);
#define FETCH(word) tileTexel(front, word < 4 ? left : right, word & 3, within)
#define PUT(word) putBand(word, band, word == HALO ? (after & 0xffffu) | (before & 0xffff0000u) : FETCH(word));
    EACH_WORD(PUT)
}

void storeBand(int band, int side) {
    int tile = 2 * (band >> 5) + side, slot = jobs[job].own[tile], within = band & 31;
    if (slot == MISSING) return;
    ivec2 corner = slotCorner(slot);
    int y = 4 * band;
    uvec4 kept = uvec4(rowOnBoard(y), rowOnBoard(y + 1), rowOnBoard(y + 2), rowOnBoard(y + 3));
    uvec4 changes;
    for (int word = 0; word < 4; word++) {
        uvec4 rows = getBand(4 * side + word, band + 4) & kept & columnsOnBoard(4 * side + word);
        uvec4 before = tileTexel(front, corner, word, within);
        changes[word] = either(ALTERNATING != 0 && (generations & 1) != 0 ? rows | before : rows ^ before);
        imageStore(back, tilePlace(corner, word, within), rows);
    }
    uint sides = CHANGED | (changes.x << 16 != 0u ? WEST : 0u) | (changes.w >> 16 != 0u ? EAST : 0u)
                         | (within < 4 ? NORTH : 0u) | (within > 27 ? SOUTH : 0u);
    if (either(changes) != 0u) atomicOr(changedSides, sides << (8 * tile));
}

Row lookBetween(uint before, uint centre, uint after) {
#if SHIFTS == 0
    uint west = centre << 1 | before >> 31, east = centre >> 1 | after << 31;
#elif SHIFTS == 1
    uint west = centre * 2u + (before >> 31), east = (centre >> 1) + (after << 31);
#endif
    return Row(west, centre, east, west ^ east, west & east, west ^ centre ^ east, majority(west, centre, east));
}

#define LOOK(word, y) lookBetween(cells[(word + 8) % 9][y], cells[word][y], cells[(word + 1) % 9][y])
#define FIRSTS(word, lane) stage[(word) * LANES + (lane)]
#define LASTS(word, lane) stage[(9 + (word)) * LANES + (lane)]

void advanceWord(int word, bool odd) {
    int over = max(lane - 1, 0), under = min(lane + 1, LANES - 1);
    Row first = LOOK(word, 0), last = LOOK(word, ROWS - 1), above = first, below = last;
#if EXCHANGE == 0
    above = lookBetween(LASTS((word + 8) % 9, over), LASTS(word, over), LASTS((word + 1) % 9, over));
    below = lookBetween(FIRSTS((word + 8) % 9, under), FIRSTS(word, under), FIRSTS((word + 1) % 9, under));
#elif EXCHANGE == 1
    above.all1 = shuffleUpNV(last.all1, 1u, 32u), above.all2 = shuffleUpNV(last.all2, 1u, 32u);
    below.all1 = shuffleDownNV(first.all1, 1u, 32u), below.all2 = shuffleDownNV(first.all2, 1u, 32u);
#elif EXCHANGE == 2
    int at = 2 * (word % 3);
    FIRSTS(at, lane) = first.all1, FIRSTS(at + 1, lane) = first.all2;
    LASTS(at, lane) = last.all1, LASTS(at + 1, lane) = last.all2;
    meet();
    above.all1 = LASTS(at, over), above.all2 = LASTS(at + 1, over);
    below.all1 = FIRSTS(at, under), below.all2 = FIRSTS(at + 1, under);
#endif
    Row up = above, row = first, down;
#define NEXT(y) down = y == ROWS - 1 ? below : LOOK(word, min(y + 1, ROWS - 1)); \
    next[word][y] = odd ? nextFromOdd(up, row, down) : nextFromEven(up, row, down); \
    up = row, row = down;
    EACH_ROW(NEXT)
}

void keep(int word) {
#if DEAD_EDGES
#define KEEP(y) cells[word][y] = next[word][y] & columnsOnBoard(word) & rowOnBoard(ROWS * lane + y - 16);
#else
#define KEEP(y) cells[word][y] = next[word][y];
#endif
    EACH_ROW(KEEP)
}

void generation(bool odd) {
#if EXCHANGE == 0
    meet();
#define SHOW(word) FIRSTS(word, lane) = cells[word][0], LASTS(word, lane) = cells[word][ROWS - 1];
    EACH_WORD(SHOW)
    meet();
#endif
#define ADVANCE(word) advanceWord(word, odd);
    EACH_WORD(ADVANCE)
#define KEEP_WORD(word) keep(word);
    EACH_WORD(KEEP_WORD)
}

void take(int word) {
#define TAKE(y) cells[word][y] = stage[288 * word + ROWS * lane + y];
    EACH_ROW(TAKE)
}

void give(int word) {
#define GIVE(y) stage[288 * word + ROWS * lane + y] = cells[word][y];
    EACH_ROW(GIVE)
}

void main() {
    lane = int(gl_LocalInvocationIndex);
    int index = slice.x + groupIndex();
    uint jobCount = passes[passNumber].jobs, spent = passes[passNumber].earlierJobs + jobCount;
    if (passes[passNumber].blocked != 0u || spent > allowance) return;
    if (index == 0 && lane == 0) {
        passesDone = uint(passNumber + 1);
        open(passNumber + 1, spent);
    }
    if (index >= min(int(jobCount), slice.y)) return;
    job = listed[2 * index + (passNumber & 1)];
    board = jobs[job].board;

    if (lane == 0) changedSides = 0u;
    for (int band = lane; band < 72; band += LANES) fetchBand(band);
    meet();
#define TAKE_WORD(word) take(word);
    EACH_WORD(TAKE_WORD)
    meet();
    for (int done = 0; done < generations; done++) {
#if ALTERNATING
        if (((firstPhase + passNumber * generations + done) & 1) != 0) generation(true);
        else
#endif
        generation(false);
    }
    meet();
#define GIVE_WORD(word) if (word != HALO) give(word);
    EACH_WORD(GIVE_WORD)
    meet();
    for (int band = lane; band < 64; band += LANES) {
        storeBand(band, 0);
        storeBand(band, 1);
    }
    meet();
    if (lane < 4 && jobs[job].own[lane] != MISSING) {
        int slot = jobs[job].own[lane];
        uint sides = (changedSides >> (8 * lane)) & ALL_SIDES;
        marks[slot].sides = sides | (sides != 0u ? UNSURVEYED : marks[slot].sides & UNSURVEYED);
    }
    if (lane < 16 && faces(changedSides, lane)) wake(jobAt(job, lane), passNumber + 1);
}
