"""The soup search on C1 soups in Life: its speed, how it scales, and its memory.

    python benchmarks/search.py [speed] [workers] [memory] [--soups 100000] [--rounds 3]

Each measurement runs in a process of its own, after a short search of other seeds has loaded the
compiled code. The two sides of a ratio take turns, and each figure is the median of the rounds.
"""

import json
import statistics
import sys
import time

from common import MIB, argument_parser, with_peak_memory

_PREFIX = "k_bench"
_CENSUS_SOUPS = 100  # A loop of censuses is too slow to run as many as the search.
_WARM_UP_SOUPS = 2000


def measure(method: str, soups: int, threads: int) -> float:
    """Return the soups a second of "search" or "census" in this process."""
    import glife  # Not in the parent, whose memory a child's peak is never less than.

    def run(prefix: str, count: int) -> None:
        if method == "search":
            assert glife.search(count, seed=prefix, threads=threads).soups == count
            return
        for number in range(count):
            glife.census(f"soup:C1:{prefix}{number}", threads=threads)

    run("k_warm", min(soups // 4, _WARM_UP_SOUPS))
    start_time = time.perf_counter()
    run(_PREFIX, soups)
    return soups / (time.perf_counter() - start_time)


def in_turns(rounds: int, *sides: tuple[str, int, int]) -> list[tuple[float, float]]:
    """Return the median rate and peak MiB of each side, which is the arguments of `measure`."""
    samples: list[list[tuple[float, float]]] = [[] for _ in sides]
    for _ in range(rounds):
        for side, own in zip(sides, samples, strict=True):
            output, peak = with_peak_memory([sys.executable, __file__, "--child", json.dumps(side)])
            own.append((float(output), peak / MIB))
    return [
        (statistics.median(rate for rate, _ in own), statistics.median(peak for _, peak in own))
        for own in samples
    ]


def speed(soups: int, rounds: int) -> None:
    sides = ("search", soups, 2), ("census", _CENSUS_SOUPS, 2)
    (search, _), (census, _) = in_turns(rounds, *sides)
    print(
        f"On two threads, the search runs {search:,.0f} soups a second and a loop of censuses "
        f"{census:,.1f}: {search / census:,.0f} times as many."
    )


def workers(soups: int, rounds: int) -> None:
    (one, _), (two, _) = in_turns(rounds, ("search", soups, 1), ("search", soups, 2))
    print(f"One thread runs {one:,.0f} soups a second and two {two:,.0f}: {two / one:.2f} times.")


def memory(soups: int, rounds: int) -> None:
    (_, few), (_, many) = in_turns(rounds, ("search", soups, 2), ("search", 10 * soups, 2))
    print(
        f"The peak is {few:.0f} MiB for {soups:,} soups and {many:.0f} MiB for ten times as many: "
        f"{many / few - 1:+.1%}."
    )


ROWS = {"speed": speed, "workers": workers, "memory": memory}


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        print(measure(*json.loads(sys.argv[2])))
        return
    parser = argument_parser(__doc__, ROWS)
    parser.add_argument("--soups", type=int, default=100_000, help="100,000 by default")
    arguments = parser.parse_args()
    in_turns(1, ("search", _WARM_UP_SOUPS, 1))  # Compiling would count in the first peak of memory.
    for row in arguments.rows:
        ROWS[row](arguments.soups, arguments.rounds)


if __name__ == "__main__":
    main()
