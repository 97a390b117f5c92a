// Most kernels have a lane for each item of a list, and rows of groups if the list is long.

int groupIndex() {
    return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
}

#define ITEM (groupIndex() * int(gl_WorkGroupSize.x) + int(gl_LocalInvocationIndex))
