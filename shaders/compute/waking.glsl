// Listing the jobs that a pass must run. Whoever finds a change lists them, each of them once.

uniform int jobsInGroup;
uniform int groupsInRow;  // OpenGL promises only 65,535.

void wake(int job, int pass) {
    if (job == MISSING) {
        atomicOr(passes[pass].blocked, 1u);
    } else if (job != NOWHERE && atomicExchange(marks[job].listedUpTo, pass + 1) != pass + 1) {
        int index = int(atomicAdd(passes[pass].jobs, 1u)), group = index / jobsInGroup;
        listed[2 * index + (pass & 1)] = job;
        if (group < groupsInRow) {
            atomicMax(passes[pass].groupsAcross, uint(group + 1));
        } else if (group % groupsInRow == 0) {
            atomicMax(passes[pass].groupsDown, uint(group / groupsInRow + 1));
        }
    }
}

// Until this, a pass has no groups. After it, it has one at least, which opens the next in turn.
void open(int pass, uint earlierJobs) {
    atomicMax(passes[pass].groupsAcross, 1u);
    atomicMax(passes[pass].groupsDown, 1u);
    passes[pass].groupsDeep = 1u;
    passes[pass].earlierJobs = earlierJobs;
}

// Whether a change in a job faces one of its places. `sides` has a byte for each of its own tiles.
bool faces(uint sides, int place) {
    bool facing = false;
    for (int tile = 0; tile < 4; tile++) {
        ivec2 way = ivec2(place & 3, place >> 2) - ivec2(tile & 1, tile >> 1) - 1;
        uint wanted = CHANGED | (way.x < 0 ? WEST : way.x > 0 ? EAST : 0u)
                              | (way.y < 0 ? NORTH : way.y > 0 ? SOUTH : 0u);
        bool beside = abs(way.x) <= 1 && abs(way.y) <= 1;
        facing = facing || (beside && ((sides >> (8 * tile)) & wanted) == wanted);
    }
    return facing;
}

int jobAt(int job, int place) {
    int slot = jobs[job].places[place];
    return slot > 0 ? jobOf[slot] : slot;
}
