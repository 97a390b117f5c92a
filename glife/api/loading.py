"""Loading a pattern from a file, a name or a random soup.

`load` and `soup` are public, and `load_source` is what every front end uses. The *gallery* is
glife's library of named patterns.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict

from numpy.typing import NDArray

from glife.api.pattern import Pattern, pattern_of, snapshot_of
from glife.core import LIFE, CapacityCheck, Rule, Topology
from glife.core.limits import accept_any_footprint, parse_memory
from glife.core.placement import Edges, put_on_board
from glife.core.rule import ParsedRule, parse_user_rule
from glife.core.soup import soup_footprint
from glife.engine import GLContext, capacity_check, default_budget
from glife.formats import ReadResult
from glife.sources import LoadOptions, apply_load_options, random_soup, read_source, soup_size

if TYPE_CHECKING:
    from typing_extensions import TypeIs

# A pattern, or a name for one: a file, "-", a gallery name, an apgcode, "soup:WxH" or
# "soup:SYMMETRY:SEED".
Source = Pattern | str | os.PathLike[str]
# The states of some cells, indexed [y, x].
ArraySource = NDArray[Any] | Sequence[Sequence[int]]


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


def is_array_source(source: object) -> "TypeIs[ArraySource]":
    """Return whether a source is an array of states, or lists that should make one."""
    is_array = isinstance(source, list | tuple) or hasattr(source, "__array__")
    return is_array and not isinstance(source, Pattern | str)


def as_parsed_rule(rule: Rule | str | None) -> ParsedRule:
    """Return the rule that a user has given, by default Life, and any board that it names."""
    if rule is None or isinstance(rule, Rule):
        return ParsedRule(rule or LIFE, Topology())
    return parse_user_rule(rule)


def pattern_of_array(array: ArraySource, rule: Rule, topology: Topology, *, force: bool) -> Pattern:
    """Return an array of a rule's states as a pattern: at (0, 0), or centred on a bounded board.

    Cells that would lie off the board are refused, unless `force` drops them.
    """
    if rule.states > 2:
        pattern = Pattern.from_states(array, rule)
    else:
        pattern = replace(Pattern.from_array(array), rule=rule)
    if not topology.bounded:
        return pattern
    return pattern_of(put_on_board(snapshot_of(pattern), topology, centre=True, force=force))


def load_source(
    source: Source | ArraySource | PatternHolder,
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
    if is_array_source(source):
        rule, topology = as_parsed_rule(options.rule)
        has_other_board = options.size is not None or options.edges == "infinite"
        board = Topology() if has_other_board else topology
        source = pattern_of_array(source, rule, board, force=options.force)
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
    """Read a file, "-" for standard input, a gallery name, an apgcode, or a soup.

    A soup is "soup:WxH", or "soup:SYMMETRY:SEED" for one of Catagolue's.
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
    parsed_rule = as_parsed_rule(rule).rule
    loaded = random_soup(width, height, density, seed, parse_memory(memory), parsed_rule)
    options = LoadOptions(rule=rule, force=force)
    return pattern_of(apply_load_options(loaded, options, is_soup=True).pattern)
