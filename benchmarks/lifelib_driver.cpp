// Runs Life on one of lifelib's engines, and prints the seconds that the stepping took and then the
// final population. peers.py compiles it against the installed lifelib's headers.
//
//     lifelib_driver tiles|hashlife FILE GENERATIONS STEPS MEBIBYTES
//
// FILE is an uncompressed macrocell or RLE file. HashLife covers the generations in STEPS steps.
// The process is refused more than MEBIBYTES of memory.

// The tile engine can watch for escaping gliders, which only a soup search needs.
#define DISABLE_GLIDERS

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <new>
#include <string>
#include <vector>

#include "pattern2.h"
#include "upattern.h"

namespace {

#ifdef __AVX512F__
using Tiles = apg::upattern<apg::VTile44, 28, 44>;
#else
using Tiles = apg::upattern<apg::VTile28, 28, 28>;  // The taller tile needs AVX-512.
#endif
using Tree = apg::lifetree<uint32_t, 1>;  // In Python, this is lifetree(n_layers=1).
using Clock = std::chrono::steady_clock;

const std::string LIFE = "b3s23";
const int NO_HISTORY = 0;
const int OUT_OF_MEMORY = 3;  // The exit status when the budget is met.
// The tile engine repeats a shorter run than this, to be timed with warm caches, as glife is.
const double WARM_UP_SECONDS = 0.02;
// HashLife counts its cells only modulo an odd 31-bit number. Two such counts give the population.
const uint64_t MODULUS = (1u << 30) + 1;
const uint64_t NEXT_MODULUS = MODULUS + 2;

struct Run {
    double seconds;
    uint64_t population;
};

// Return the seconds that have passed since `start`.
double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

// Return the population of `pattern`, which must be below 2^60, by the Chinese remainder theorem.
uint64_t population_of(apg::pattern pattern) {
    const uint64_t remainder = pattern.popcount(MODULUS);
    const uint64_t next_remainder = pattern.popcount(NEXT_MODULUS);
    // The remainders differ by twice the quotient, modulo NEXT_MODULUS.
    const uint64_t difference = remainder + NEXT_MODULUS - next_remainder;
    const uint64_t inverse_of_two = (NEXT_MODULUS + 1) / 2;
    const uint64_t quotient = difference * inverse_of_two % NEXT_MODULUS;
    return quotient * MODULUS + remainder;
}

// Return the cells of a file, in the form that the tile engine takes.
std::vector<apg::bitworld> read_planes(const std::string& file, uint64_t mebibytes) {
    Tree tree(mebibytes);
    return {apg::pattern(&tree, file).flatlayer(0)};
}

// Run the tile engine, which takes only an even number of generations.
Run run_tiles(const std::string& file, uint64_t generations, uint64_t mebibytes) {
    auto planes = read_planes(file, mebibytes);
    Run run{};
    for (double spent = 0; spent < WARM_UP_SECONDS; spent += run.seconds) {
        Tiles tiles;
        tiles.insertPattern(planes);
        const auto start = Clock::now();
        tiles.advance(apg::rule2int(LIFE), NO_HISTORY, generations);
        run.seconds = seconds_since(start);
        run.population = tiles.totalPopulation();
    }
    return run;
}

// Run HashLife in `steps` equal steps. It can collect garbage only between them.
Run run_hashlife(const std::string& file, uint64_t generations, uint64_t steps,
                 uint64_t mebibytes) {
    Tree tree(mebibytes / 2);  // It collects above this size, which leaves room for the next step.
    apg::pattern pattern(&tree, file);
    const auto start = Clock::now();
    for (uint64_t step = 0; step < steps; step++) {
        if (step > 0) {
            tree.threshold_gc(tree.gc_threshold);
        }
        pattern.changehnode(tree.advance(pattern.gethnode(), LIFE, generations / steps));
    }
    const double seconds = seconds_since(start);
    return {seconds, population_of(pattern)};
}

}  // namespace

int main(int count, char** words) {
    if (count != 6) {
        std::fprintf(stderr, "it takes tiles|hashlife FILE GENERATIONS STEPS MEBIBYTES\n");
        return 2;
    }
    const std::string engine = words[1];
    const std::string file = words[2];
    const uint64_t generations = std::stoull(words[3]);
    const uint64_t steps = std::stoull(words[4]);
    const uint64_t mebibytes = std::stoull(words[5]);

    const rlimit budget{mebibytes << 20, mebibytes << 20};
    setrlimit(RLIMIT_AS, &budget);

    try {
        const Run run = engine == "tiles" ? run_tiles(file, generations, mebibytes)
                                          : run_hashlife(file, generations, steps, mebibytes);
        std::printf("%.9f %llu\n", run.seconds, static_cast<unsigned long long>(run.population));
    } catch (const std::bad_alloc&) {
        return OUT_OF_MEMORY;
    }
}
