"""Writing a pattern in the format that a file's extension names, or refusing to lose any of it."""

import gzip
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glife.core import LIFE, Rect, Snapshot, family_of
from glife.core.limits import MAX_FILE_BYTES
from glife.core.placement import carried_over, require_on_board
from glife.core.trees import Tree
from glife.formats import board, life1x, macrocell, npy, picture, plaintext, rle
from glife.formats.base import MOST_COMMENTS, comment_lines
from glife.formats.embedded_rules import is_found_by_name, rule_file_to_carry
from glife.formats.text import MOST_LINES
from glife.system import InputError, quoted, refuse_loss, replacing, user_path
from glife.system.tasks import OnProgress, Progress, ignore_progress


class _Format(NamedTuple):
    """A format's writer, and what the format has room for.

    `write` takes the pattern and the text of any rule file to carry.
    """

    write: Callable[[Snapshot, str], Iterator[bytes]]
    is_text: bool = True
    keeps_rule: bool = True
    keeps_states: bool = False
    keeps_position: bool = False
    keeps_comments: bool = False
    keeps_everything: bool = False
    limits_lines: bool = False


_RLE = _Format(
    rle.write, keeps_states=True, keeps_position=True, keeps_comments=True, keeps_everything=True
)
_FORMATS = {
    ".rle": _RLE,
    ".mc": _RLE._replace(write=macrocell.write, limits_lines=True),
    ".cells": _Format(plaintext.write, keeps_comments=True, limits_lines=True),
    ".lif": _Format(life1x.write, keeps_position=True),
    ".life": _Format(life1x.write, keeps_position=True),
    ".txt": _Format(board.write, limits_lines=True),
    ".npy": _Format(npy.write, is_text=False, keeps_rule=False, keeps_states=True),
    ".png": _Format(picture.write, is_text=False),
}
WRITE_EXTENSIONS = (*_FORMATS, ".rle.gz", ".mc.gz")


def check_extension(path: str | os.PathLike[str]) -> None:
    """Refuse a name that says no format, before any work is done for it."""
    _extension(path)


def keeps_everything(path: str | os.PathLike[str]) -> bool:
    """Whether the format of this name has room for all that a pattern can have."""
    return _FORMATS[_extension(path)].keeps_everything


def check_format(
    pattern: Snapshot, path: str | os.PathLike[str], *, any_state: bool = False
) -> None:
    """Refuse a name whose format would lose some of this pattern.

    With `any_state`, the format must hold every state of the rule, as it must for a pattern that
    has yet to be run.
    """
    _require_no_loss(pattern, _extension(path), user_path(path).parent, any_state=any_state)


def save_pattern(
    pattern: Snapshot,
    path: str | os.PathLike[str],
    on_progress: OnProgress = ignore_progress,
    *,
    force: bool = False,
) -> None:
    """Write the file, unless it would not open again as this pattern and `force` is not given.

    It replaces whatever file is there, but a failure harms none. `on_progress` is called now and
    then, with the number of bytes so far as `done`.
    """
    extension, name, folder = _extension(path), os.fspath(path), user_path(path).parent
    if not force:
        _require_no_loss(pattern, extension, folder)
    packed = name.lower().endswith(".gz")
    limits_size = packed or extension != ".rle"
    size = lines = 0
    with (
        replacing(path) as temporary,
        temporary.open("wb") as file,
        # Level 6 takes five times as long over a soup, to save a tenth.
        gzip.GzipFile("", "wb", 4, file, mtime=0) if packed else nullcontext(file) as stream,
    ):
        for piece in _pieces(pattern, extension, folder):
            size += stream.write(piece)
            lines += piece.count(b"\n") if _FORMATS[extension].limits_lines else 0
            if not force and ((limits_size and size > MAX_FILE_BYTES) or lines > MOST_LINES):
                _refuse_size(pattern, name, extension, by_lines=lines > MOST_LINES)
            on_progress(Progress("Saving", size))


def pattern_text(pattern: Snapshot, format: str = "rle", *, force: bool = False) -> str:
    """What a file would hold, whose extension is `format`."""
    chosen = _FORMATS.get(extension := "." + str(format).lower().removeprefix("."))
    if not chosen or not chosen.is_text:
        names = ", ".join(name[1:] for name, known in _FORMATS.items() if known.is_text)
        raise InputError(f"{quoted(str(format))} is not a text format; choose from {names}")
    if not force:
        _require_no_loss(pattern, extension, None)
    return b"".join(_pieces(pattern, extension, None)).decode()


def _require_no_loss(
    pattern: Snapshot, extension: str, folder: Path | None, *, any_state: bool = False
) -> None:
    """Refuse a format from which the pattern would not open again with the same future."""
    chosen, rule, topology = _FORMATS[extension], pattern.rule, pattern.topology
    require_on_board(pattern, topology)
    lost = []
    if not chosen.keeps_states and (pattern.cells.highest > 1 or (any_state and rule.states > 2)):
        lost.append(f"the {rule.states} states of {rule}")
    if not chosen.keeps_rule and rule != LIFE:
        lost.append(f"the rule {rule}")
    elif not chosen.keeps_everything and not is_found_by_name(rule, folder):
        lost.append(f"the rule file of {rule}")
    if not chosen.keeps_rule and topology.bounded:
        lost.append(f"the board :{topology}")
    elif not chosen.keeps_position and topology.bounded and not _board_to_draw(pattern):
        lost.append(f"where the cells lie on the board :{topology}")
    if not chosen.keeps_everything and pattern.generation % family_of(rule).period:
        lost.append(f"the odd generation, on which {rule} depends")
    if lost:
        refuse_loss(f"{extension} would lose {' and '.join(lost)}", "write .rle or .mc")
    if (
        chosen.keeps_comments
        and comment_lines(pattern.label, "", "", "").count(b"\n") > MOST_COMMENTS
    ):
        refuse_loss(
            f"glife could not open the file again, with over {MOST_COMMENTS:,} lines of comments",
            "shorten them",
        )


def _refuse_size(pattern: Snapshot, name: str, extension: str, *, by_lines: bool) -> None:
    limit = f"{MOST_LINES:,} lines" if by_lines else "1 GiB unpacked"
    is_small_as_a_tree = isinstance(pattern.cells, Tree) and extension != ".mc"
    refuse_loss(
        f"glife could not open {name} again, since it would be over the limit of {limit}",
        "write .mc" if is_small_as_a_tree else "write plain .rle, which opens at any size",
    )


def _pieces(pattern: Snapshot, extension: str, folder: Path | None) -> Iterator[bytes]:
    chosen = _FORMATS[extension]
    if pattern.extent:  # Golly would drop cells if an RLE's margins started off the board.
        pattern = replace(pattern, extent=pattern.extent.intersection(pattern.topology.rect))
    if not chosen.keeps_states and pattern.cells.highest > 1:
        pattern = replace(pattern, cells=carried_over(pattern.cells, pattern.rule, LIFE))
    if not chosen.keeps_position and (drawn := _board_to_draw(pattern)):
        pattern = replace(pattern, extent=drawn)
    rule_file = rule_file_to_carry(pattern.rule, folder) if chosen.keeps_everything else ""
    return chosen.write(pattern, rule_file)


def _board_to_draw(pattern: Snapshot) -> Rect | None:
    """The rectangle that shows where the cells lie on their board, unless that is too large.

    Along an infinite side, it covers only the pattern.
    """
    topology = pattern.topology
    if not topology.bounded:
        return None
    frame, whole = pattern.frame or Rect(0, 0, 1, 1), topology.rect
    across, down = whole if topology.width else frame, whole if topology.height else frame
    drawn = Rect(across.x, down.y, across.width, down.height)
    return drawn if drawn.width * drawn.height <= MAX_FILE_BYTES else None


def _extension(path: str | os.PathLike[str]) -> str:
    name = os.fspath(user_path(path))
    for extension in _FORMATS:
        if name.lower().removesuffix(".gz").endswith(extension):
            return extension
    raise InputError(
        f"cannot tell which format to write from the name {name}; end it with one of "
        f"{', '.join(_FORMATS)}, and then .gz to compress it"
    )
