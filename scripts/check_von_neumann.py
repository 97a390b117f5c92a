"""Hold JvN29, Nobili32 and Hutton32 to bgolly on every possible neighbourhood.

    python scripts/check_von_neumann.py [--answers FOLDER] [RULE ...]

A *cross* is a cell and its four neighbours, and a rule of 32 states has 33,554,432 of them. They
are laid out in rows, and bgolly steps them once. Every second row has each sequence of three states
somewhere along it. The rows between are of one state each, and have each pair of states somewhere
above and below such a row.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glife import Pattern, Rect, Rule
from glife.core import family_of
from glife.core.rules.equivalence import expand_tree
from glife.core.rules.family import C, E, MultistateFamily, N, S, W

STATE_COUNTS = {"JvN29": 29, "Nobili32": 32, "Hutton32": 32}
AXES = C, N, E, S, W  # The cell whose state indexes each axis of a table of next states.
PAIRS_PER_BATCH = 32  # How many pairs of states, above and below, one run of bgolly covers.
# bgolly's RLE has no position. So the top left corner has a wire, which stays as it is.
CORNER_STATE = 9
MARGIN = 3  # The cells from that corner to the rows.

States = NDArray[np.uint8]


def de_bruijn_sequence(state_count: int, length: int) -> States:
    """Return a row of states in which each sequence of `length` states occurs once."""
    row = [0] * (length - 1)
    uses: dict[tuple[int, ...], int] = {}
    for _ in range(state_count**length):  # Take the highest state that makes a new sequence.
        prefix = tuple(row[1 - length :])
        uses[prefix] = uses.get(prefix, 0) + 1
        row.append(state_count - uses[prefix])
    return np.array(row, np.uint8)


def step_in_bgolly(cells: States, name: str) -> States:
    """Return a rectangle of cells after one generation in bgolly."""
    framed = np.pad(cells, ((MARGIN, 0), (MARGIN, 0)))
    framed[0, 0] = CORNER_STATE
    # Under a Generations rule, glife only carries the states to bgolly and back.
    carrier = "//32"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "in.rle")
        result = Path(folder, "out.rle")
        source.write_text(with_rule(Pattern.from_states(framed, carrier).to_text(), name))
        command = ["bgolly", "-q", "-q", "-a", "JvN", "-m", "1", "-o", result, source]
        subprocess.run(command, check=True, capture_output=True)
        stepped = Pattern.parse(with_rule(result.read_text(), carrier)).normalised()
    return stepped.states(Rect(MARGIN, MARGIN, cells.shape[1], cells.shape[0]))


def with_rule(rle: str, name: str) -> str:
    """Return an RLE's text with another rule in its header."""
    return re.sub(r"rule = \S+", f"rule = {name}", rle, count=1)


def bgolly_next_states(name: str) -> States:
    """Return bgolly's next state for every cross, indexed by the states of `AXES`."""
    state_count = STATE_COUNTS[name]
    triples = de_bruijn_sequence(state_count, 3)
    pairs = de_bruijn_sequence(state_count, 2)
    table = np.full((state_count,) * len(AXES), 255, np.uint8)
    for start in range(0, len(pairs) - 1, PAIRS_PER_BATCH):
        batch = pairs[start : start + PAIRS_PER_BATCH + 1, None]
        cells = np.empty((2 * len(batch) - 1, len(triples)), np.uint8)
        cells[0::2] = batch
        cells[1::2] = triples
        stepped = step_in_bgolly(cells, name)
        table[triples[1:-1], batch[:-1], triples[2:], batch[1:], triples[:-2]] = stepped[1::2, 1:-1]
    assert table.max() < state_count, "some cross was left out"
    return table


def count_differences(name: str, answers: Path) -> int:
    """Return on how many crosses glife differs from bgolly, whose answers are kept in a folder."""
    path = answers / f"{name}.npy"
    if not path.exists():
        np.save(path, bgolly_next_states(name))
    expected = np.load(path)
    family = family_of(Rule.parse(name))
    assert isinstance(family, MultistateFamily)
    differences = np.count_nonzero(expand_tree(family.rule_trees[0], AXES) != expected)
    print(f"{name}: {differences:,} of {expected.size:,} crosses differ from bgolly")
    return int(differences)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rules", nargs="*", default=list(STATE_COUNTS), metavar="RULE")
    parser.add_argument("--answers", type=Path, help="keep bgolly's answers here, for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        answers = arguments.answers or Path(scratch)
        answers.mkdir(parents=True, exist_ok=True)
        differences = [count_differences(name, answers) for name in arguments.rules]
    return 1 if any(differences) else 0


if __name__ == "__main__":
    sys.exit(main())
