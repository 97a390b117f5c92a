"""Loading a pattern from a file, a name or a random soup.

`load` and `soup` are public, and `load_source` is what every front end uses. The *gallery* is
glife's library of named patterns.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from glife.api.pattern import Pattern, pattern_of, snapshot_of
from glife.core import LIFE, CapacityCheck, Rule
from glife.core.limits import accept_any_footprint, parse_memory
from glife.core.placement import Edges
from glife.core.rule import parse_user_rule
from glife.core.soup import soup_footprint
from glife.engine import GLContext, capacity_check, default_budget
from glife.formats import ReadResult
from glife.sources import LoadOptions, apply_load_options, random_soup, read_source, soup_size

# A pattern, or a name for one: a file, "-", a gallery name, an apgcode or "soup:WxH".
Source = Pattern | str | os.PathLike[str]


class SoupAndPictureOptions(TypedDict, total=False):
    """The keywords of `glife.load` that only a soup or a picture needs."""

    density: float  # The chance that a soup's cell is alive.
    seed: int | None  # A soup's random seed. None chooses a new one.
    # The brightness, from 0 to 1, that divides live pixels from dead. None chooses it.
    threshold: float | None
    invert: bool  # Whether a picture's live and dead cells are swapped.
    scale: bool  # Whether a picture is shrunk to fit the board.


class PatternHolder(ABC):
    """An object whose present cells can serve as a source, such as a `Universe`."""

    @abstractmethod
    def pattern(self) -> Pattern:
        """Return the cells as they are now."""


def load_source(
    source: Source | PatternHolder,
    options: LoadOptions,
    check_capacity: CapacityCheck | None = None,
    context: GLContext = None,
) -> ReadResult:
    """Load any source under `options`, refusing a pattern too large for memory before building it.

    `check_capacity` raises an error for a size that will not fit. Pass that of the engine that will
    run the pattern, if the engine exists already. The default is the check for the engine that
    `options` names, on the GL `context`.
    """
    if isinstance(source, PatternHolder):
        source = source.pattern()
    if isinstance(source, Pattern):
        return apply_load_options(ReadResult(snapshot_of(source)), options)
    if check_capacity is None:
        check_capacity = capacity_check(options.engine, options.memory, context)
        size = soup_size(source) if isinstance(source, str) else None
        if size and options.memory is None:
            budget = default_budget(options.engine, soup_footprint(*size), context)
            options = replace(options, memory=budget)
    return read_source(source, options, check_capacity)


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

    If a file of that name exists, the file is read. `rule`, `edges` ("infinite", "dead" or "wrap")
    and `size` (the board's width and height in cells) override the source's rule and board.

    `density` and `seed` are for soups. For a picture, `threshold` is the brightness from 0 to 1
    that divides live cells from dead, `invert` swaps the two, and `scale` shrinks the picture to
    fit `size`. `memory` is the budget for cells, such as "4G". `force` accepts a truncated file,
    and drops any cells that lie off the board instead of refusing them.
    """
    options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        density=density,
        seed=seed,
        threshold=threshold,
        invert=invert,
        scale=scale,
        memory=parse_memory(memory),
        force=force,
    )
    return pattern_of(load_source(source, options, accept_any_footprint).pattern)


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
    """Make a rectangle of random cells, centred on the origin.

    A seed always gives the same cells. With no seed, a new one is chosen and logged. `density` is
    the chance that a cell is alive. A live cell has any of `rule`'s non-zero states at random, but
    only state 1 under Generations, History and Super. If the rule names a bounded board that is
    smaller than the soup, `force` drops the cells that lie off it. `memory` is as in `load`.
    """
    parsed_rule = rule if rule is None or isinstance(rule, Rule) else parse_user_rule(rule).rule
    loaded = random_soup(width, height, density, seed, parse_memory(memory), parsed_rule or LIFE)
    options = LoadOptions(rule=rule, force=force)
    return pattern_of(apply_load_options(loaded, options, is_soup=True).pattern)
