// Steps one word of 32 cells by one generation, as a Boolean circuit.

// A word, the same word shifted to give each cell's west and east neighbours, and their sums.
struct Row {
    uint west, centre, east;
    uint sides1, sides2;  // The two bits of west + east.
    uint all1, all2;      // The two bits of west + centre + east, shared by the rows on each side.
};

Row rowOf(uint west, uint centre, uint east) {
    uint sides1 = west ^ east, sides2 = west & east;
    return Row(west, centre, east, sides1, sides2, sides1 ^ centre, sides2 | (sides1 & centre));
}

// The Row of a word alone. Each generation makes one more cell wrong at each end of it.
Row rowAlone(uint centre) {
    return rowOf(centre << 1, centre, centre >> 1);
}

uint majority(uint a, uint b, uint c) {
    return (a & b) | (a & c) | (b & c);
}

// The Row of a word, given the words on each side of it.
Row rowBetween(uint before, uint centre, uint after) {
    uint west = centre << 1 | before >> 31, east = centre >> 1 | after << 31;
    return Row(west, centre, east, west ^ east, west & east,
               west ^ centre ^ east, majority(west, centre, east));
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

// The count of live cells among all nine, in four gates of three inputs.
struct Total {
    uint ones, twos, moreTwos, fours;
};

Total total(Row up, Row row, Row down) {
    return Total(up.all1 ^ row.all1 ^ down.all1, majority(up.all1, row.all1, down.all1),
                 up.all2 ^ row.all2 ^ down.all2, majority(up.all2, row.all2, down.all2));
}

// B3/S23. With `rowAlone` it is Tom Rokicki's circuit of 19 gates.
uint conway(Row up, Row row, Row down) {
    uint odd = up.all1 ^ down.all1, carry = (up.all1 & down.all1) | (odd & row.sides1);
    uint oddTwos = up.all2 ^ down.all2 ^ carry ^ row.sides2;
    uint notThreeTwos = (up.all2 | down.all2) ^ (carry | row.sides2);
    return oddTwos & notThreeTwos & ((odd ^ row.sides1) | row.centre);
}

// B3/S23 for GPUs that do any gate of three inputs in one instruction: six of them, after the
// two that add up a row. The neighbours number 2 * (up.all2 + down.all2 + carry) + odd + east.
// Keep these exact expressions: NVIDIA's assembler makes up to three more gates of plainer ones.
uint conwayLut3(Row up, Row row, Row down) {
    uint odd = up.all1 ^ down.all1 ^ row.west, carry = majority(up.all1, down.all1, row.west);
    uint possible = (row.east ^ odd) | (row.centre & ~row.east);
    uint third = ~(carry ^ possible) & (carry | row.centre);
    uint oneOfThree = ((third & up.all2) | down.all2) ^ (third | up.all2);
    return oneOfThree ^ (oneOfThree & ~possible & ~third);
}

// Under a Margolus rule, the parity of the x and y at which blocks start in even generations.
#define ORIGIN_X 0
#define ORIGIN_Y 0

// Each cell's place in its Margolus block, and its three partners there.
struct Partners {
    uint isLower, isRight;
    uint inRow, inColumn, diagonal;
};

uint rowPartners(Row row, uint isRight) {
    return (row.west & isRight) | (row.east & ~isRight);
}

// The word starts at an even x. Where `y` is a constant, the compiler drops the unused row.
Partners partners(Row up, Row row, Row down, int y, int phase) {
    uint isRight = ((ORIGIN_X + phase) & 1) == 0 ? 0xaaaaaaaau : 0x55555555u;
    bool isLower = ((y + ORIGIN_Y + phase) & 1) != 0;
    return Partners(isLower ? 0xffffffffu : 0u, isRight, rowPartners(row, isRight),
                    isLower ? up.centre : down.centre,
                    isLower ? rowPartners(up, isRight) : rowPartners(down, isRight));
}

// Python supplies the rule's own gates. A rule of period 2 has a circuit for even generations and
// one for odd. `y` has the parity of the row's coordinate, which only a Margolus rule reads.
#define EVEN_RULE return conway(up, row, down);
#define ODD_RULE return conway(up, row, down);

uint nextFromEven(Row up, Row row, Row down, int y) { EVEN_RULE }
uint nextFromOdd(Row up, Row row, Row down, int y) { ODD_RULE }

// Rows stream through a window, from top to bottom. Sliding one in returns the next generation of
// the row above it, which is row `y`.
struct RowWindow {
    Row up, row;
};

uint slideEven(inout RowWindow window, uint word, int y) {
    Row up = window.up, row = window.row, down = rowAlone(word);
    window = RowWindow(row, down);
    return nextFromEven(up, row, down, y);
}

uint slideOdd(inout RowWindow window, uint word, int y) {
    Row up = window.up, row = window.row, down = rowAlone(word);
    window = RowWindow(row, down);
    return nextFromOdd(up, row, down, y);
}
