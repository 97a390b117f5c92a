// Wakes the jobs that the next pass must run, and notes where tiles are missing.
// A change *faces* a tile if it is so near that the next pass could carry it in.

const uint EACH_TILE = 0x01010101u;

int jobOf(int slot) {
    return slot > 0 ? tileStates[slot].job : slot;
}

// Tells the tile in `slot` of a change next door, which `facing` says the next pass could carry in.
void notify(int slot, bool facing) {
    int job = jobOf(slot);
    if (job == MISSING) marginThin = 1u;
    if (job == MISSING && facing) blocked = 1u;
    if (job > 0 && facing) setFlag(job);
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

// Notifies the tile in one of a job's places, if it is next to one of the job's tiles that changed.
void notifyPlace(int job, int place, uint sides) {
    uint wholeTiles = (sides & EACH_TILE) * ALL_SIDES;
    if (faces(wholeTiles, place)) notify(jobs[job].places[place], faces(sides, place));
}
