// Gives each lane its ITEM. Most compute shaders have a lane for each item of a list, and a long
// list's groups are dispatched in several rows.

int groupIndex() {
    return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
}

#define ITEM (groupIndex() * int(gl_WorkGroupSize.x) + int(gl_LocalInvocationIndex))
