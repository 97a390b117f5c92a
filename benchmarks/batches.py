"""Many boards against batched numpy, and counting every generation against stepping alone.

    python benchmarks/batches.py [boards] [auto] [cpu] [gpu] [hashlife] [numpy] [--rounds 3]

`boards` runs 10,000 boards of 32 x 32 on a torus for 200 generations. Its first call includes
importing and compiling. The other rows time `Universe.populations` and `Universe.step` on that
engine, on a small soup and a large one, each in a new universe after one short run of each kind to
compile its code. Each figure is the best of the rounds. `--processor-time` adds up the time of all
the threads instead, which a busy machine disturbs less.
"""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from common import argument_parser
from numpy.typing import NDArray

import glife

BOARDS_SHAPE = 10_000, 32, 32
BOARD_GENERATIONS = 200
PEER_CHUNK = 256  # So many boards and their temporaries stay in the cache, which suits numpy best.
# For each engine, the side and the generations of a small soup and of a large one.
SOUPS = {
    "auto": [(64, 20_000), (4096, 2000)],
    "cpu": [(64, 20_000), (4096, 2000)],
    "gpu": [(64, 2000), (4096, 400)],
    "hashlife": [(64, 2000), (512, 400)],
    "numpy": [(64, 400), (512, 100)],
}
WARM_UP_GENERATIONS = 9  # Enough for a full pass and a short one.

Clock = Callable[[], float]


def rolled(boards: NDArray[np.uint8], *, counts: bool) -> NDArray[Any]:
    """Return the boards after Life on a torus, or else their populations, by numpy's `roll`."""
    results = []
    for chunk in np.split(boards, range(PEER_CHUNK, len(boards), PEER_CHUNK)):
        cells = chunk
        curve = [cells.sum((1, 2), np.uint16)]
        for _ in range(BOARD_GENERATIONS):
            columns = cells + np.roll(cells, 1, 1) + np.roll(cells, -1, 1)
            neighbours = columns + np.roll(columns, 1, 2) + np.roll(columns, -1, 2) - cells
            cells = ((neighbours | cells) == 3).view(np.uint8)
            if counts:
                curve.append(cells.sum((1, 2), np.uint16))
        results.append(np.transpose(curve) if counts else cells)
    return np.concatenate(results)


def timed(task: Callable[[], Any], clock: Clock) -> tuple[float, Any]:
    """Return how long a task takes, and its result."""
    started = clock()
    result = task()
    return clock() - started, result


def measure_boards(rounds: int, clock: Clock) -> None:
    """Print the times of `evolve` and `populations` beside numpy's."""
    boards = (np.random.default_rng(1).random(BOARDS_SHAPE) < 0.4).view(np.uint8)
    print(f"{'':<24}{'first call':>12}{'seconds':>10}{'numpy':>10}{'times faster':>14}")
    for function in (glife.evolve, glife.populations):
        peer = functools.partial(rolled, boards, counts=function is glife.populations)
        peer_runs = [timed(peer, clock) for _ in range(rounds)]
        peer_seconds = min(seconds for seconds, _ in peer_runs)
        for engine in ("auto", "gpu"):
            task = functools.partial(function, boards, BOARD_GENERATIONS, engine=engine)
            first, result = timed(task, clock)
            assert np.array_equal(result, peer_runs[0][1]), "glife and numpy differ"
            best = min(timed(task, clock)[0] for _ in range(rounds))
            name = f"{function.__name__}, {engine}"
            ratio = peer_seconds / best
            print(f"{name:<24}{first:>12.3f}{best:>10.3f}{peer_seconds:>10.3f}{ratio:>14.1f}")


def run_soup(
    engine: str, side: int, generations: int, clock: Clock, *, counts: bool
) -> tuple[float, int]:
    """Return the time that a new universe takes to run a soup, and its final population."""
    with glife.Universe(glife.soup(side, side, seed=1), engine=engine) as universe:
        run = universe.populations if counts else universe.step
        seconds, curve = timed(functools.partial(run, generations), clock)
        return seconds, curve[-1] if counts else universe.population


def measure_counting(engine: str, rounds: int, clock: Clock) -> None:
    """Print the time of counting every generation beside that of stepping, on one engine."""
    for side, generations in SOUPS[engine]:
        for counts in (False, True):
            run_soup(engine, side, WARM_UP_GENERATIONS, clock, counts=counts)
        runs = [
            run_soup(engine, side, generations, clock, counts=counts)
            for _ in range(rounds)
            for counts in (False, True)
        ]
        assert len({population for _, population in runs}) == 1, "the populations differ"
        stepping, _ = min(runs[::2])
        counting, _ = min(runs[1::2])
        name = f"{engine}, {side} x {side}"
        ratio = counting / stepping
        print(f"{name:<24}{generations:>12,}{stepping:>10.4f}{counting:>10.4f}{ratio:>14.2f}")


def main() -> None:
    parser = argument_parser(__doc__, ["boards", *SOUPS])
    parser.add_argument("--processor-time", action="store_true", help="instead of the time elapsed")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.processor_time else time.perf_counter
    if "boards" in arguments.rows:
        measure_boards(arguments.rounds, clock)
    engines = [row for row in arguments.rows if row in SOUPS]
    if engines:
        print(f"{'':<24}{'generations':>12}{'step':>10}{'count':>10}{'times as long':>14}")
    for engine in engines:
        measure_counting(engine, arguments.rounds, clock)


if __name__ == "__main__":
    main()
