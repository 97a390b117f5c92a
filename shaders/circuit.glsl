// One generation of one word, 32 cells at a time, as a Boolean circuit.
// Nothing is carried between words, so each generation spoils one more cell at each end.

struct Row {
    uint west, centre, east;
    uint sides1, sides2;  // The two bits of west + east.
    uint all1, all2;      // The two bits of west + centre + east, shared by the rows on each side.
};

Row look(uint centre) {
    uint west = centre << 1, east = centre >> 1;
    uint sides1 = west ^ east, sides2 = west & east;
    return Row(west, centre, east, sides1, sides2, sides1 ^ centre, sides2 | (sides1 & centre));
}

// The four bits of the count of live neighbours.
struct Count {
    uint ones, twos, fours, eights;
};

Count neighbours(Row up, Row row, Row down) {
    uint odd = up.all1 ^ down.all1, carry = (up.all1 & down.all1) | (odd & row.sides1);
    uint a = up.all2 ^ down.all2, both = up.all2 & down.all2;
    uint b = carry ^ row.sides2, bothOthers = carry & row.sides2;
    return Count(odd ^ row.sides1, a ^ b, (both ^ bothOthers) | (a & b), both & bothOthers);
}

// B3/S23. With `look` it is Tom Rokicki's circuit of 19 gates.
uint conway(Row up, Row row, Row down) {
    uint odd = up.all1 ^ down.all1, carry = (up.all1 & down.all1) | (odd & row.sides1);
    uint oddTwos = up.all2 ^ down.all2 ^ carry ^ row.sides2;
    uint notThreeTwos = (up.all2 | down.all2) ^ (carry | row.sides2);
    return oddTwos & notThreeTwos & ((odd ^ row.sides1) | row.centre);
}

// Python supplies the rule's own gates. A rule with B0 has one circuit for each parity.
#define EVEN_RULE return conway(up, row, down);
#define ODD_RULE return conway(up, row, down);

uint nextFromEven(Row up, Row row, Row down) { EVEN_RULE }
uint nextFromOdd(Row up, Row row, Row down) { ODD_RULE }

// Rows stream through a window, top to bottom. Taking one in makes the row above it ready.
struct Window {
    Row up, row;
};

uint slideEven(inout Window window, uint word) {
    Row up = window.up, row = window.row, down = look(word);
    window = Window(row, down);
    return nextFromEven(up, row, down);
}

uint slideOdd(inout Window window, uint word) {
    Row up = window.up, row = window.row, down = look(word);
    window = Window(row, down);
    return nextFromOdd(up, row, down);
}
