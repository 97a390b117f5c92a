#version 430 core
// The second of the three shaders that link tiles into jobs. One group lists the slots of the jobs'
// first tiles, which numbers the jobs in the order of the pool.
layout(local_size_x = 256) in;
#include "compute/tables.glsl"
#include "compute/prefix_sum.glsl"

uniform int lastSlot;

void main() {
    FlagRange flagRange = countFlags(lastSlot);
    listFlags(flagRange);
    if (gl_LocalInvocationIndex == 0u) jobCount = flagRange.setInAll;
}
