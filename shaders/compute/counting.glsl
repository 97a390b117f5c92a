// Keeps each job's populations in the generations of its latest pass, and adds up how they change.
// engine/gpu/counting.py explains how that gives the whole population.

layout(std430, binding = 7) buffer Counts {
    uvec2 changes[4096];  // For each generation of the batch, the low and high words of a signed sum.
    uint jobCounts[];     // 16 for each job.
};

// Reports a job's population after one generation of this pass, counted from 0.
void reportCount(int job, int generation, uint count) {
    uint change = count - jobCounts[16 * job + generation];
    if (change == 0u) return;
    jobCounts[16 * job + generation] = count;
    int at = passNumber * generations + generation;
    bool carries = atomicAdd(changes[at].x, change) > ~change;
    uint highChange = uint(carries) - uint(int(change) < 0);
    if (highChange != 0u) atomicAdd(changes[at].y, highChange);
}
