"""Loading a pattern from a *source*, the string by which a user names one.

A source is a file, "-" for standard input, a name in the gallery (glife's library of patterns), an
object's name or apgcode, "soup:WxH" for a random soup, or "soup:SYMMETRY:SEED" for one of
Catagolue's. The *board* is Golly's bounded grid.
"""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glife import formats
from glife.core import (
    LIFE,
    Blocks,
    CapacityCheck,
    Footprint,
    Metadata,
    Rule,
    Snapshot,
    Topology,
    centred_rect,
    family_of,
)
from glife.core.catagolue_soups import (
    as_symmetry,
    catagolue_soup_rect,
    catagolue_soups,
    require_seed,
)
from glife.core.limits import as_thread_count
from glife.core.placement import Edges, apply_overrides
from glife.core.rect import as_rect, as_size
from glife.core.rule import parse_user_board_suffix, parse_user_rule, rule_from_file
from glife.core.rules.rule_file import RuleFileText
from glife.core.soup import random_cells, random_seed, soup_footprint
from glife.formats import ReadResult, apgcode
from glife.sources.gallery import apgcode_for_name, find_pattern, lexicon_name, lifewiki_name
from glife.sources.search_files import is_haul_file
from glife.system import (
    InputError,
    WarningRecorder,
    WarningSink,
    data_folder,
    log_warning,
    quote,
    refuse_loss,
    same_file,
    user_path,
)
from glife.system.errors import as_argument
from glife.system.zips import split_member_path

_STDIN_DESCRIPTOR = 0
_SOUP_PREFIX = "soup:"
_CATAGOLUE_DENSITY = 0.5  # The chance that a bit of a hash is 1.


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """How to load a source: the options of `glife.load`, and the engine that will run it."""

    # These three override the source's own rule and board, unless they are None.
    rule: Rule | str | None = None
    edges: Edges | None = None  # "infinite", "dead" (cells outside stay dead) or "wrap" (a torus).
    size: Sequence[int] | str | None = None  # The board's width and height in cells, or "WxH".
    density: float = 0.5  # The fraction of a soup's cells that are alive.
    seed: int | None = None  # A soup's random seed, or None for a new one.
    # The brightness, from 0 to 1, that divides a picture into live and dead, or None to choose it.
    threshold: float | None = None
    invert: bool = False  # Whether to swap a picture's live and dead cells.
    scale: bool = False  # Whether to shrink a picture to fit `size`.
    # The name of the engine that will run the pattern, such as "gpu" or "hashlife", or None to
    # choose automatically. A pattern that is too large for that engine is refused before its cells
    # are allocated.
    engine: str | None = None
    memory: int | None = None  # The budget for cells in bytes, or None for the default.
    threads: int | None = None  # The most threads to step with, or None for each usable core's.
    force: bool = False  # Whether to accept a truncated file, or a board too small for the cells.
    # Whether to refuse a board that the rule cannot take. A caller that replaces it turns this off.
    check_board: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "threads", as_thread_count(self.threads))


def read_source(
    source: str | os.PathLike[str], options: LoadOptions, check_capacity: CapacityCheck
) -> ReadResult:
    """Read the pattern that `source` names, and apply the options' rule, edges and size.

    `check_capacity` is called with the pattern's size before its cells are allocated. It raises
    CapacityError if the engine could not hold them.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a source is a file, a gallery name or a soup, not {source!r}")
    rule = options.rule
    read_options = formats.ReadOptions(
        rule=rule if rule is None or isinstance(rule, Rule) else str(rule),
        size=None if options.size is None else as_size(options.size),
        threshold=options.threshold,
        invert=options.invert,
        scale=options.scale,
        memory=options.memory,
        capacity_check=_clamp_capacity_check_to_board(check_capacity, rule, options.size),
        force=options.force,
    )
    name = os.fspath(source)
    size = soup_size(name)
    if size:
        read_options.capacity_check(soup_footprint(*size))
        soup_rule = read_options.rule
        if isinstance(soup_rule, str):
            soup_rule = parse_user_rule(soup_rule).rule
        if symmetry_and_seed := _parse_catagolue_source(name):
            _refuse_random_soup_options(name, options)
            loaded = _catagolue_soup(*symmetry_and_seed, soup_rule or LIFE)
        else:
            loaded = random_soup(
                *size, options.density, options.seed, options.memory, soup_rule or LIFE
            )
        return apply_load_options(loaded, options, is_soup=True)
    if name == "-":
        loaded = _read_standard_input(read_options)
    else:
        loaded = _read_file_or_object(name, read_options)
    return apply_load_options(loaded, options)


def _read_file_or_object(name: str, options: formats.ReadOptions) -> ReadResult:
    """Read a file, a gallery pattern, an object known by name, or an apgcode."""
    search_notes = WarningRecorder()
    file = _find_file(name, search_notes)
    if file and is_haul_file(file):
        raise InputError(
            f"{name} holds the results of a search, not a pattern; "
            f"`glife view {as_argument(name)}` shows its finds, and soup:SYMMETRY:SEED is one of "
            "its soups"
        )
    if file:
        is_shipped = file.is_relative_to(data_folder("patterns"))
        read = _read_shipped_file if is_shipped else formats.read_file
        pattern, notes = read(file, options)
        return ReadResult(pattern, search_notes.messages + notes)
    code = apgcode_for_name(name)
    if not code:
        return formats.read_pattern(name, "the apgcode", options)
    pattern, notes = formats.read_pattern(code, "the apgcode", options)
    label = Metadata(lexicon_name(code) or lifewiki_name(code) or "", comments=(code,))
    return ReadResult(replace(pattern, metadata=label), notes)


def _read_shipped_file(file: Path, options: formats.ReadOptions) -> ReadResult:
    """Read a pattern that comes with glife, whose own rule no rule file may replace."""
    if options.rule is None:
        options = replace(options, resolvers=())
    return formats.read_pattern(file.read_bytes(), file.name, options)


def empty_board(rule_file: RuleFileText, options: LoadOptions) -> ReadResult:
    """Return an empty pattern under a rule file's rule, on the board that the options give."""
    return apply_load_options(ReadResult(Snapshot(rule=rule_from_file(rule_file))), options)


def apply_load_options(
    loaded: ReadResult, options: LoadOptions, *, is_soup: bool = False
) -> ReadResult:
    """Apply the options' rule, edges and size, adding a warning if cells are moved or dropped."""
    notes = WarningRecorder()
    pattern = apply_overrides(
        loaded.pattern,
        options.rule,
        options.edges,
        options.size,
        notes,
        force=options.force,
        is_soup=is_soup,
        check_board=options.check_board,
    )
    return ReadResult(pattern, loaded.notes + notes.messages)


def refuse_overwriting_input(source: object, outputs: Iterable[str | os.PathLike[str]]) -> None:
    """Raise an error if any of the paths in `outputs` is the file that `source` is read from.

    A `source` that is not a string or a path, such as a pattern in memory, has no file.
    """
    existing = [path for path in outputs if user_path(path).exists()]
    if not existing or not isinstance(source, str | os.PathLike):
        return  # Finding a gallery name's file may take a walk through the user's folders.
    name = os.fspath(source)
    if soup_size(name):
        return
    input_file = _STDIN_DESCRIPTOR if name == "-" else _find_file(name)
    if isinstance(input_file, Path):
        input_file, _ = split_member_path(input_file)
    for path in existing:
        if input_file is not None and same_file(path, input_file):
            refuse_loss(
                f"{os.fspath(path)} is the file that is being read, and would be destroyed",
                "choose another name",
            )


def _clamp_capacity_check_to_board(
    check_capacity: CapacityCheck, rule: Rule | str | None, size: Sequence[int] | str | None
) -> CapacityCheck:
    """Wrap `check_capacity` so that the size it checks is at most the size of the board.

    The board is given by `size`, or else by a suffix of `rule` such as `:T100,80`. Cells outside
    the board will be dropped, so they must not count against the engine's capacity.
    """
    board = parse_user_board_suffix(rule).rect if isinstance(rule, str) else Topology().rect
    width, height = (board.width, board.height) if size is None else as_size(size)
    full_board = soup_footprint(width, height)

    def check(footprint: Footprint) -> None:
        tiles = min(footprint.tiles, full_board.tiles)
        cells = min(footprint.cells, full_board.cells)
        check_capacity(Footprint(tiles, cells, footprint.what))

    return check


def random_soup(
    width: int,
    height: int,
    density: float = 0.5,
    seed: int | None = None,
    memory: int | None = None,
    rule: Rule = LIFE,
) -> ReadResult:
    """Make a soup centred on the origin. With no `seed`, pick one and report it in a warning.

    `density` is the fraction of the cells that are alive. `memory` is the budget for the cells in
    bytes, or None for the default.
    """
    rect = as_rect(centred_rect(*as_size((width, height), "a soup's size")))
    notes = WarningRecorder()
    used_seed = random_seed() if seed is None else seed
    cells = random_cells(rect, density, used_seed, rule, memory)
    if seed is None:
        notes(f"this soup's seed is {used_seed}")
    command_line = f"soup:{width}x{height} --density {density} --seed {used_seed}"
    if family_of(rule).max_soup_state > 1:  # The rule then decides which states the cells get.
        command_line += f" --rule {rule}"
    label = Metadata(f"Soup {used_seed}", comments=(command_line,))
    return ReadResult(Snapshot(cells, rule, extent=rect, metadata=label), notes.messages)


def soup_size(source: str) -> tuple[int, int] | None:
    """Return (W, H) in cells if `source` names a soup and no file has that name, or else None."""
    if not source.lower().startswith(_SOUP_PREFIX) or os.path.lexists(source):
        return None
    if symmetry_and_seed := _parse_catagolue_source(source):
        symmetry, seed = symmetry_and_seed
        rect = catagolue_soup_rect(seed, symmetry)
        return rect.width, rect.height
    return as_size(source[len(_SOUP_PREFIX) :], "a soup's size")


def catagolue_source(symmetry: str, seed: str) -> str:
    """Return the source that names one of Catagolue's soups, such as "soup:C1:k_a17"."""
    return f"{_SOUP_PREFIX}{symmetry}:{seed}"


def _parse_catagolue_source(source: str) -> tuple[str, str] | None:
    """Return the symmetry and seed of a source that starts with "soup:", or None for a size."""
    name, colon, seed = source[len(_SOUP_PREFIX) :].partition(":")
    if not colon and not re.match(r"(?i)[CD][0-9]", name):
        return None
    symmetry = as_symmetry(name)
    if not seed:
        example = catagolue_source(symmetry, "k_abc17")
        raise InputError(f"{quote(source)} needs a seed after its symmetry, as in {example}")
    require_seed(seed)
    return symmetry, seed


def _refuse_random_soup_options(source: str, options: LoadOptions) -> None:
    """Raise InputError if one of Catagolue's soups was given a density or a second seed."""
    if options.seed is not None or options.density != _CATAGOLUE_DENSITY:
        raise InputError(
            f"the cells of {quote(source)} are decided by the seed in its name; "
            "--seed and --density are for soup:WxH"
        )


def _catagolue_soup(symmetry: str, seed: str, rule: Rule) -> ReadResult:
    """Make Catagolue's soup of this symmetry and seed. Its live cells are in state 1."""
    rect = catagolue_soup_rect(seed, symmetry)
    cells = Blocks.from_array(catagolue_soups([seed], symmetry)[0], rect.x, rect.y)
    label = Metadata(f"Soup {seed}", comments=(catagolue_source(symmetry, seed),))
    return ReadResult(Snapshot(cells, rule, extent=rect, metadata=label))


def _find_file(name: str, warn: WarningSink = log_warning) -> Path | None:
    """Return the file that a name means: the user's own, a zip's member, or one in the gallery.

    Return None for an apgcode, or for the name of an object that has no file.
    """
    path = user_path(name)
    _, member = split_member_path(path)
    if member or (os.path.lexists(path) and not path.is_dir()):
        return path
    if apgcode.APGCODE_START.match(name.encode(errors="replace")):
        return None
    if re.match(r"(?i)\s*https?://", name):
        raise InputError(
            f"glife fetches nothing, and {quote(name)} is not the address of an object on "
            "Catagolue; download the file, or copy the pattern and use File > Open Clipboard"
        )
    try:
        return find_pattern(name, warn).path
    except InputError:
        if apgcode_for_name(name):
            return None
        raise


def _read_standard_input(options: formats.ReadOptions) -> ReadResult:
    if sys.stdin is None or sys.stdin.closed:
        raise InputError("standard input is closed; name a file in place of -")
    if not hasattr(sys.stdin, "buffer"):  # As in IDLE and Jupyter.
        return formats.read_pattern(sys.stdin.read(), "standard input", options)
    return formats.read_stream(sys.stdin.buffer, "standard input", options)
