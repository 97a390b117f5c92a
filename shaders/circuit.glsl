// One generation of one row, 96 cells at a time, as a Boolean circuit.
//
// A row is three words joined in a ring: the strip's left half, its right half, and a halo whose
// low 16 bits lie just right of the strip and whose high 16 lie just left. The false join in the
// middle of the halo spoils one more cell each generation, and a pass ends before that matters.

struct Row {
    uvec3 west, centre, east;
    uvec3 sides1, sides2;  // The two bits of west + east.
    uvec3 all1, all2;      // The two bits of west + centre + east, shared by the rows on each side.
};

Row look(uvec3 centre) {
    uvec3 west = (centre << 1) | (centre.zxy >> 31);
    uvec3 east = (centre >> 1) | (centre.yzx << 31);
    uvec3 sides1 = west ^ east, sides2 = west & east;
    return Row(west, centre, east, sides1, sides2, sides1 ^ centre, sides2 | (sides1 & centre));
}

// The four bits of the count of live neighbours.
struct Count {
    uvec3 ones, twos, fours, eights;
};

Count neighbours(Row up, Row row, Row down) {
    uvec3 odd = up.all1 ^ down.all1, carry = (up.all1 & down.all1) | (odd & row.sides1);
    uvec3 a = up.all2 ^ down.all2, both = up.all2 & down.all2;
    uvec3 b = carry ^ row.sides2, bothOthers = carry & row.sides2;
    return Count(odd ^ row.sides1, a ^ b, (both ^ bothOthers) | (a & b), both & bothOthers);
}

// B3/S23. With `look` it is Tom Rokicki's circuit of 19 gates.
uvec3 conway(Row up, Row row, Row down) {
    uvec3 odd = up.all1 ^ down.all1, carry = (up.all1 & down.all1) | (odd & row.sides1);
    uvec3 oddTwos = up.all2 ^ down.all2 ^ carry ^ row.sides2;
    uvec3 notThreeTwos = (up.all2 | down.all2) ^ (carry | row.sides2);
    return oddTwos & notThreeTwos & ((odd ^ row.sides1) | row.centre);
}

// Python supplies the rule's own gates. A rule with B0 has one circuit for each parity.
#define EVEN_RULE return conway(up, row, down);
#define ODD_RULE return conway(up, row, down);

uvec3 nextFromEven(Row up, Row row, Row down) { EVEN_RULE }
uvec3 nextFromOdd(Row up, Row row, Row down) { ODD_RULE }
