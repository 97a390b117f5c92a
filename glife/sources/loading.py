"""Turning a SOURCE, as a user types it, into a pattern."""

import os
import re
import sys
from collections.abc import Sequence

from glife import formats
from glife.core.errors import InputError, notice
from glife.core.files import user_path
from glife.core.limits import parse_memory
from glife.core.pattern import Pattern
from glife.core.placement import Edges, arranged
from glife.core.rect import as_rect, as_size, centred
from glife.core.rule import Rule
from glife.core.soup import fresh_seed, random_blocks
from glife.sources.gallery import find_pattern

Source = Pattern | str | os.PathLike[str]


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
) -> Pattern:
    """Read a file, "-" for standard input, a gallery name, an apgcode, or "soup:WxH".

    An existing file wins. `rule`, `edges` and `size` override the source's rule and board.
    `density` and `seed` are for soups. For pictures, `threshold` is the brightness from 0 to 1
    that parts ink from ground, `invert` swaps the two, and `scale` shrinks one to fit `size`.
    `memory` is the budget for cells, such as "4G".
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a source is a file, a gallery name or a soup, not {source!r}")
    budget = parse_memory(memory)
    options = formats.ReadOptions(
        rule=None if rule is None else str(rule),
        size=None if size is None else as_size(size),
        threshold=threshold,
        invert=invert,
        scale=scale,
        memory=budget,
    )
    name = os.fspath(source)
    if sides := soup_size(name):
        pattern = soup(*sides, density=density, seed=seed, memory=budget)
    elif name == "-":
        pattern = formats.read_stream(sys.stdin.buffer, "standard input", options)
    elif os.path.lexists(path := user_path(name)) and not path.is_dir():
        pattern = formats.read_file(path, options)
    elif re.match(r"(?i)\s*(x[spq][0-9]+|yl[0-9]+|ov|zz)_", name):
        pattern = formats.read_pattern(name, "the apgcode", options)
    else:
        pattern = formats.read_file(find_pattern(name).path, options)
    return arranged(pattern, rule, edges, size)


def soup(
    width: int,
    height: int,
    *,
    density: float = 0.5,
    seed: int | None = None,
    memory: int | str | None = None,
) -> Pattern:
    """Random cells about the origin. A seed always gives the same ones; a fresh one is logged."""
    rect = as_rect(centred(*as_size((width, height), "a soup's size")))
    chosen = fresh_seed() if seed is None else seed
    blocks = random_blocks(rect, density, chosen, parse_memory(memory))
    if seed is None:
        notice(f"this soup's seed is {chosen}")
    recipe = f"soup:{width}x{height} --density {density} --seed {chosen}"
    return Pattern(blocks, name=f"Soup {chosen}", comments=(recipe,), extent=rect)


def soup_size(source: str) -> tuple[int, int] | None:
    """The width and height, if `source` asks for a soup."""
    if not source.lower().startswith("soup:") or os.path.lexists(source):
        return None
    return as_size(source[len("soup:") :], "a soup's size")


def as_pattern(source: Source, memory: int | None = None) -> Pattern:
    return source if isinstance(source, Pattern) else load(source, memory=memory)
