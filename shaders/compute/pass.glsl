// What step.comp and states.comp share: finding a group's jobs, and waking those of the next pass.

uniform int passNumber, firstPhase, generations;
uniform ivec2 slice;  // The range of the pass's jobs to run.

bool everyJob;  // The pass belongs to a dense run, so there is no list.
bool dense;     // It is not the last of that run, so it does not look for changes.

// The group's jobs in the pass, from x up to y. That is empty for all its lanes or for none.
ivec2 beginPass(int groupJobs) {
    everyJob = passNumber < denseRunEnd;
    dense = passNumber + 1 < denseRunEnd;
    return ivec2(slice.x + groupJobs * groupIndex(), min(everyJob ? jobCount : awakeJobs, slice.y));
}

int jobAt(int index) {
    return everyJob ? index + 1 : flagList[index];
}

// The columns in which four rows changed. An odd pass of an alternating rule lets no life sleep.
uint changedColumns(uvec4 before, uvec4 after) {
    return orWords(ALTERNATING != 0 && (generations & 1) != 0 ? before | after : before ^ after);
}

// Records which sides of a job's tiles changed, and wakes the jobs that those changes could reach.
// `allSides` has a byte for each of the four tiles. The job's first 16 lanes do the work.
void publishChanges(int job, int lane, uint allSides) {
    if (lane < 4 && jobs[job].own[lane] != MISSING) {
        int slot = jobs[job].own[lane];
        uint sides = (allSides >> (8 * lane)) & ALL_SIDES;
        tileStates[slot].sides =
            sides | (sides != 0u ? STATS_STALE : tileStates[slot].sides & STATS_STALE);
    }
    if (lane < 16) notifyPlace(job, lane, allSides);
}
