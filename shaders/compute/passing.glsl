// What both step kernels do round their cells: finding their jobs, and waking the next pass's.

uniform int passNumber, firstPhase, generations;
uniform ivec2 slice;  // The part of the pass to run.

bool everyJob;  // The pass belongs to a dense run, so there is no list.
bool dense;     // It is not the last of that run, so it does not look for changes.

// The group's part of the pass, from x up to y. It is empty for all of a group's lanes or for none.
ivec2 beginPass(int jobsEach) {
    everyJob = passNumber < denseRunEnd;
    dense = passNumber + 1 < denseRunEnd;
    return ivec2(slice.x + jobsEach * groupIndex(), min(everyJob ? jobCount : awakeJobs, slice.y));
}

int jobAt(int index) {
    return everyJob ? index + 1 : listed[index];
}

// An odd pass of an alternating rule must let no life sleep.
uint changedColumns(uvec4 before, uvec4 after) {
    return either(ALTERNATING != 0 && (generations & 1) != 0 ? before | after : before ^ after);
}

// `allSides` has a byte for each of the job's tiles. It takes the job's first 16 lanes.
void announce(int job, int lane, uint allSides) {
    if (lane < 4 && jobs[job].own[lane] != MISSING) {
        int slot = jobs[job].own[lane];
        uint sides = (allSides >> (8 * lane)) & ALL_SIDES;
        tiles[slot].sides = sides | (sides != 0u ? UNSURVEYED : tiles[slot].sides & UNSURVEYED);
    }
    if (lane < 16) notifyPlace(job, lane, allSides);
}
