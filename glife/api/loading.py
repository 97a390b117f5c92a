"""`load` and `soup`."""

import os
from collections.abc import Sequence

from glife.api.pattern import Pattern, pattern_of
from glife.core import LIFE, Rule, parse_rule
from glife.core.limits import any_room, parse_memory
from glife.core.placement import Edges
from glife.sources import load_within, random_soup, rearranged


def load(
    source: str | os.PathLike[str],
    *,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    density: float = 0.5,
    seed: int | None = None,
    threshold: float | None = None,
    invert: bool = False,
    scale: bool = False,
    memory: int | str | None = None,
    force: bool = False,
) -> Pattern:
    """Read a file, "-" for standard input, a gallery name, an apgcode, or "soup:WxH".

    An existing file wins. `rule`, `edges` and `size` override the source's rule and board.
    `density` and `seed` are for soups. For pictures, `threshold` is the brightness from 0 to 1
    that parts ink from ground, `invert` swaps the two, and `scale` shrinks one to fit `size`.
    `memory` is the budget for cells, such as "4G". `force` accepts a file that is cut short, and
    a board that drops cells.
    """
    reading = load_within(
        any_room,
        source,
        rule=rule,
        edges=edges,
        size=size,
        density=density,
        seed=seed,
        threshold=threshold,
        invert=invert,
        scale=scale,
        memory=memory,
        force=force,
    )
    return pattern_of(reading.pattern)


def soup(
    width: int,
    height: int,
    *,
    density: float = 0.5,
    seed: int | None = None,
    memory: int | str | None = None,
    rule: Rule | str | None = None,
    force: bool = False,
) -> Pattern:
    """Random cells about the origin. A seed always gives the same ones; a fresh one is logged.

    Under a `rule` with colours, or from a rule file, they have random states. `force` lets a
    board in the rule drop cells.
    """
    chosen = rule if rule is None or isinstance(rule, Rule) else parse_rule(rule).rule
    made = random_soup(width, height, density, seed, parse_memory(memory), chosen or LIFE)
    return pattern_of(rearranged(made, rule, None, None, force=force).pattern)
