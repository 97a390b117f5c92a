#version 430 core
// Before each pass: one group decides what comes next, and writes its dispatch. That is a pass over
// the list of awake jobs, or a dense run, or the end of the batch.
//
// A dense run is several passes over every job. Only the last of them looks for changes.
layout(local_size_x = 256) in;
#include "compute/ledger.glsl"
#include "compute/listing.glsl"

uniform int passNumber, passCount;
uniform int allowance;      // Of jobs, for the whole batch.
uniform float denseShare;   // The share of the jobs that must be awake for a dense run.
uniform int longestRun;     // The passes that a margin of one tile is good for.
uniform bool marginIsNew;   // So ending the batch to ask for a wider one would be in vain.
uniform int jobsInGroup;
uniform int groupsInRow;    // OpenGL promises only 65,535.

void planPasses(int passes, int jobsInPass) {
    int groups = passes == 0 ? 0 : (jobsInPass + jobsInGroup - 1) / jobsInGroup;
    int rows = max((groups + groupsInRow - 1) / groupsInRow, 1);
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
    int passesLeft = passCount - passNumber, jobsLeft = allowance - jobsPlanned;
    memoryBarrierBuffer();
    Stretch stretch = countFlags(jobCount);

    int awake = stretch.raisedInAll;
    bool busy = awake > 0 && float(awake) >= denseShare * float(jobCount) && longestRun > 1;
    int run = min(min(longestRun, passesLeft), jobsLeft / max(jobCount, 1));
    int passes = 1;
    if (isBlocked || passesLeft == 0 || awake > jobsLeft) passes = 0;
    else if (busy && run > 1) passes = !isThin ? run : mayWiden ? 0 : 1;

    if (passes <= 1) listFlags(stretch);  // A pass that is past the allowance runs in slices.
    lowerFlags(stretch);
    if (first) {
        awakeJobs = awake;
        marginWanted = uint(isBlocked || (busy && isThin));
        planPasses(passes, passes > 1 ? jobCount : awake);
    }
}
