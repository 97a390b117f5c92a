// What both step kernels do round their cells: taking a job from the list, and listing the next.

uniform int passNumber, firstPhase;
uniform uint allowance;  // Of jobs, for the whole batch.
uniform ivec2 slice;     // The part of the list to run.

// The group's part of the list, from x up to y. It is empty for all of a group's lanes or for
// none, since no pass writes its own record.
ivec2 beginPass(int jobsEach) {
    uint listedJobs = passes[passNumber].jobs, spent = passes[passNumber].earlierJobs + listedJobs;
    if (passes[passNumber].blocked != 0u || spent > allowance) return ivec2(0);
    int first = slice.x + jobsEach * groupIndex();
    if (first == 0 && gl_LocalInvocationIndex == 0u) {
        passesDone = uint(passNumber + 1);
        open(passNumber + 1, spent);
    }
    return ivec2(first, min(int(listedJobs), slice.y));
}

int listedJob(int index) {
    return listed[2 * index + (passNumber & 1)];
}

// `allSides` has a byte for each of the job's tiles. It takes the job's first 16 lanes.
void announce(int job, int lane, uint allSides) {
    if (lane < 4 && jobs[job].own[lane] != MISSING) {
        int slot = jobs[job].own[lane];
        uint sides = (allSides >> (8 * lane)) & ALL_SIDES;
        marks[slot].sides = sides | (sides != 0u ? UNSURVEYED : marks[slot].sides & UNSURVEYED);
    }
    if (lane < 16 && faces(allSides, lane)) wake(jobAt(job, lane), passNumber + 1);
}
