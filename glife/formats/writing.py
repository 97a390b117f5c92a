"""Writing a pattern in the format that a file's extension names.

Unless forced, a write is refused if the file would lose something that affects how the pattern
evolves. The *board* is Golly's bounded grid, such as the torus `:T100,80`.
"""

import gzip
import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glife.core import LIFE, Rect, Snapshot, family_of
from glife.core.limits import MAX_FILE_BYTES
from glife.core.placement import convert_states, require_on_board
from glife.core.rule import shorten_rule
from glife.core.trees import Tree
from glife.formats import board, life1x, macrocell, npy, picture, plaintext, rle
from glife.formats.corners import with_aligned_margin
from glife.formats.embedded_rules import is_found_by_name, rule_file_to_embed
from glife.formats.header import MAX_COMMENT_LINES, format_metadata
from glife.formats.text import MAX_LINES
from glife.system import InputError, atomic_write, quote, refuse_loss, user_path
from glife.system.tasks import OnProgress, Progress, ignore_progress

_GZIP_LEVEL = 4  # Level 6 takes five times as long over a soup, to save a tenth.


class _OutputFormat(NamedTuple):
    """A format's writer, and which parts of a pattern the format can store."""

    # The writer. It takes the pattern and the text of a .rule file to embed, and yields the file in
    # chunks. The text is "" if no rule file is needed or the format cannot embed one.
    iter_bytes: Callable[[Snapshot, str], Iterator[bytes]]
    is_text: bool = True
    keeps_rule_and_board: bool = True
    keeps_states: bool = False  # Whether it stores states above 1.
    keeps_position: bool = False  # Whether it stores the cells' absolute coordinates.
    starts_at_corner: bool = True  # Whether it lists the cells from a rectangle's top-left.
    keeps_comments: bool = False
    keeps_everything: bool = False  # Whether it also stores the generation and a .rule file.
    has_line_limit: bool = False  # Whether its reader refuses more than MAX_LINES lines.


_RLE = _OutputFormat(
    rle.iter_bytes,
    keeps_states=True,
    keeps_position=True,
    keeps_comments=True,
    keeps_everything=True,
)
_LIFE_106 = _OutputFormat(life1x.iter_bytes, keeps_position=True, starts_at_corner=False)
_FORMATS = {
    ".rle": _RLE,
    ".mc": _RLE._replace(
        iter_bytes=macrocell.iter_bytes, starts_at_corner=False, has_line_limit=True
    ),
    ".cells": _OutputFormat(plaintext.iter_bytes, keeps_comments=True, has_line_limit=True),
    ".lif": _LIFE_106,
    ".life": _LIFE_106,
    ".txt": _OutputFormat(board.iter_bytes, has_line_limit=True),
    ".npy": _OutputFormat(
        npy.iter_bytes, is_text=False, keeps_rule_and_board=False, keeps_states=True
    ),
    ".png": _OutputFormat(picture.iter_bytes, is_text=False),
}
WRITE_EXTENSIONS = (*_FORMATS, ".rle.gz", ".mc.gz")


def check_extension(path: str | os.PathLike[str]) -> None:
    """Raise InputError unless the file name's extension is that of a format that glife writes."""
    _format_extension(path)


def keeps_everything(path: str | os.PathLike[str]) -> bool:
    """Return whether the format of this file name can store all that a pattern can have.

    That is its states, position, rule, board, generation, comments and any .rule file.
    """
    return _FORMATS[_format_extension(path)].keeps_everything


def keeps_comments(path: str | os.PathLike[str]) -> bool:
    """Return whether the format of this file name can store comments."""
    return _FORMATS[_format_extension(path)].keeps_comments


def check_format(
    pattern: Snapshot, path: str | os.PathLike[str], *, require_all_states: bool = False
) -> None:
    """Refuse a file name whose format would lose some of this pattern.

    With `require_all_states`, the format must be able to store every state of the rule, and not
    only those that occur now. Use that for a pattern that will be run or edited before it is saved.
    """
    _require_no_loss(
        pattern,
        _format_extension(path),
        user_path(path).parent,
        require_all_states=require_all_states,
    )


def save_pattern(
    pattern: Snapshot,
    path: str | os.PathLike[str],
    on_progress: OnProgress = ignore_progress,
    *,
    force: bool = False,
) -> None:
    """Write the pattern to a file, atomically replacing any file that is there.

    Unless `force` is set, refuse to write a file that would not load as the same pattern.
    `on_progress` is called now and then, with the number of bytes written so far as `done`.
    """
    extension = _format_extension(path)
    name = os.fspath(path)
    folder = user_path(path).parent
    if not force:
        _require_no_loss(pattern, extension, folder)
    is_gzip = name.lower().endswith(".gz")
    has_size_limit = is_gzip or extension != ".rle"
    byte_count = 0
    line_count = 0
    with (
        atomic_write(path) as temporary,
        temporary.open("wb") as file,
        gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
        if is_gzip
        else nullcontext(file) as out,
    ):
        for chunk in _iter_bytes(pattern, extension, folder):
            byte_count += out.write(chunk)
            if _FORMATS[extension].has_line_limit:
                line_count += chunk.count(b"\n")
            if not force and line_count > MAX_LINES:
                _refuse_oversized_file(pattern, name, extension, f"{MAX_LINES:,} lines")
            if not force and has_size_limit and byte_count > MAX_FILE_BYTES:
                _refuse_oversized_file(pattern, name, extension, "1 GiB after decompression")
            on_progress(Progress("Saving", byte_count))


def pattern_text(pattern: Snapshot, format: str = "rle", *, force: bool = False) -> str:
    """Return the text of a file whose extension is `format`. `force` accepts any loss."""
    extension = "." + str(format).lower().removeprefix(".")
    if extension not in _FORMATS or not _FORMATS[extension].is_text:
        names = ", ".join(name[1:] for name, known in _FORMATS.items() if known.is_text)
        raise InputError(f"{quote(str(format))} is not a text format; choose from {names}")
    if not force:
        _require_no_loss(pattern, extension, None)
    return b"".join(_iter_bytes(pattern, extension, None)).decode()


def _format_extension(path: str | os.PathLike[str]) -> str:
    """Return the key in `_FORMATS` for this file name, ignoring case and any .gz."""
    name = os.fspath(user_path(path))
    for extension in _FORMATS:
        if name.lower().removesuffix(".gz").endswith(extension):
            return extension
    raise InputError(
        f"cannot tell which format to write from the name {name}; end it with one of "
        f"{', '.join(_FORMATS)}, and then .gz to compress it"
    )


def _iter_bytes(pattern: Snapshot, extension: str, folder: Path | None) -> Iterator[bytes]:
    """Drop what the format cannot store, and yield the bytes of the file.

    `folder` is where the file will be saved, or None. It decides whether to embed a .rule file.
    """
    output = _FORMATS[extension]
    if output.starts_at_corner:
        pattern = with_aligned_margin(pattern)
    if pattern.extent:  # Golly would drop cells if an RLE's margins started off the board.
        pattern = replace(pattern, extent=pattern.extent.intersection(pattern.topology.rect))
    if not output.keeps_states and pattern.cells.max_state > 1:
        pattern = replace(pattern, cells=convert_states(pattern.cells, pattern.rule, LIFE))
    if not output.keeps_position:
        pattern = replace(pattern, extent=_board_extent(pattern) or pattern.extent)
    rule_file = rule_file_to_embed(pattern.rule, folder) if output.keeps_everything else ""
    return output.iter_bytes(pattern, rule_file)


def _board_extent(pattern: Snapshot) -> Rect | None:
    """Return the whole board's rectangle, for a format with no coordinates to write.

    Writing all of it keeps the cells' places on the board. Along an axis on which the board is
    infinite, the rectangle covers only the pattern. Return None if there is no board, or if the
    rectangle is too large to write.
    """
    topology = pattern.topology
    if not topology.bounded:
        return None
    frame = pattern.frame or Rect(0, 0, 1, 1)
    across = topology.rect if topology.width else frame
    down = topology.rect if topology.height else frame
    extent = Rect(across.x, down.y, across.width, down.height)
    return extent if extent.width * extent.height <= MAX_FILE_BYTES else None


def _require_no_loss(
    pattern: Snapshot, extension: str, folder: Path | None, *, require_all_states: bool = False
) -> None:
    """Refuse a format if the pattern, saved in it and loaded again, could evolve differently.

    Also refuse a board that the rule cannot take, and more lines of comment than glife reads.
    """
    output = _FORMATS[extension]
    rule = pattern.rule
    topology = pattern.topology
    family_of(rule).require_board(topology)
    require_on_board(pattern, topology)
    lost = []
    if not output.keeps_states and (
        pattern.cells.max_state > 1 or (require_all_states and rule.states > 2)
    ):
        lost.append(f"the {rule.states} states of {shorten_rule(rule)}")
    if not output.keeps_rule_and_board and rule != LIFE:
        lost.append(f"the rule {shorten_rule(rule)}")
    elif not output.keeps_everything and not is_found_by_name(rule, folder):
        lost.append(f"the rule file of {rule}")
    if not output.keeps_rule_and_board and topology.bounded:
        lost.append(f"the board :{topology}")
    elif not output.keeps_position and topology.bounded and not _board_extent(pattern):
        lost.append(f"where the cells lie on the board :{topology}")
    if not output.keeps_everything and pattern.generation % family_of(rule).period:
        lost.append(f"the odd generation, on which {shorten_rule(rule)} depends")
    if lost:
        refuse_loss(f"{extension} would lose {' and '.join(lost)}", "write .rle or .mc")
    if output.keeps_comments:
        line_count = format_metadata(pattern.metadata, "", "", "").count(b"\n")
        if line_count > MAX_COMMENT_LINES:
            refuse_loss(
                f"glife could not open the file again, with over {MAX_COMMENT_LINES:,} lines of "
                "comments",
                "shorten them",
            )


def _refuse_oversized_file(pattern: Snapshot, file_name: str, extension: str, limit: str) -> None:
    """Raise the error for a file too large for glife to read back, and suggest another format.

    `limit` is the limit that the file exceeds, in words, such as "1 GiB after decompression".
    """
    is_small_as_a_tree = isinstance(pattern.cells, Tree) and extension != ".mc"
    refuse_loss(
        f"glife could not open {file_name} again, since it would be over the limit of {limit}",
        "write .mc" if is_small_as_a_tree else "write plain .rle, which opens at any size",
    )
