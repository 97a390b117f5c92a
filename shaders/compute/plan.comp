#version 430 core
// Runs before each pass, in one group, to decide what comes next and write its dispatch. That is a
// pass over the list of awake jobs, or a dense run, or the end of the batch.
//
// A dense run is several passes over every job. Only the last of them looks for changes.
layout(local_size_x = 256) in;
#include "compute/tables.glsl"
#include "compute/prefix_sum.glsl"

uniform int passNumber, maxPasses;
uniform int maxJobs;            // In all the passes of the batch.
uniform float denseFraction;    // The fraction of the jobs that must be awake for a dense run.
uniform int maxDenseRunPasses;  // The passes that a margin of one tile is good for.
uniform bool marginIsNew;       // If so, ending the batch to ask for a wider one would be in vain.
uniform int jobsPerGroup;
uniform int groupsPerRow;       // OpenGL promises only 65,535.

void planPasses(int passes, int jobsInPass) {
    int groups = passes == 0 ? 0 : (jobsInPass + jobsPerGroup - 1) / jobsPerGroup;
    int rows = max((groups + groupsPerRow - 1) / groupsPerRow, 1);
    groupsAcross = uint((groups + rows - 1) / rows);
    groupsDown = uint(rows);
    groupsDeep = 1u;
    passesPlanned += passes;
    jobsPlanned += passes * jobsInPass;
    if (passes > 0) marginThin = 0u;
    if (passes > 1) {
        densePasses += passes - 1;
        denseRunEnd = passesPlanned;
    }
}

void main() {
    bool first = gl_LocalInvocationIndex == 0u;
    if (passNumber != passesPlanned) return;  // A dense run is under way, or the batch has ended.

    // All of the batch's state is read before the barrier in countFlags, and written after it.
    bool isBlocked = blocked != 0u, isThin = marginThin != 0u;
    bool mayWiden = !marginIsNew || densePasses > 0;
    int passesLeft = maxPasses - passNumber, jobsLeft = maxJobs - jobsPlanned;
    memoryBarrierBuffer();
    FlagRange flagRange = countFlags(jobCount);

    int awake = flagRange.setInAll;
    bool busy = awake > 0 && float(awake) >= denseFraction * float(jobCount) && maxDenseRunPasses > 1;
    int run = min(min(maxDenseRunPasses, passesLeft), jobsLeft / max(jobCount, 1));
    int passes = 1;
    if (isBlocked || passesLeft == 0 || awake > jobsLeft) passes = 0;
    else if (busy && run > 1) passes = !isThin ? run : mayWiden ? 0 : 1;

    if (passes <= 1) listFlags(flagRange);  // A pass that is over the limit of jobs runs in slices.
    clearFlags(flagRange);
    if (first) {
        awakeJobs = awake;
        marginWanted = uint(isBlocked || (busy && isThin));
        planPasses(passes, passes > 1 ? jobCount : awake);
    }
}
