#version 430 core
// The second step of linking: one group lists the slots of the jobs' first tiles, which numbers the
// jobs in the order of the pool.
layout(local_size_x = 256) in;
#include "compute/ledger.glsl"
#include "compute/listing.glsl"

uniform int lastSlot;

void main() {
    Stretch stretch = countFlags(lastSlot);
    listFlags(stretch);
    if (gl_LocalInvocationIndex == 0u) jobCount = stretch.raisedInAll;
}
