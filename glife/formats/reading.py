"""Telling the formats apart by their content, and reading them."""

import os
import re
import stat
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from glife.core import Snapshot
from glife.core.limits import MAX_FILE_BYTES
from glife.core.rules.rule_file import folder_shelf
from glife.formats import apgcode, board, life1x, macrocell, mcell, npy, picture, plaintext, rle
from glife.formats import rle as large_rle
from glife.formats.archives import too_big, unpacked
from glife.formats.base import DEFAULTS, Contents, ReadOptions
from glife.formats.embedded_rules import first_rule_line
from glife.formats.markup import unwrapped
from glife.formats.rle import has_header, has_header_line
from glife.formats.text import HASH_LINE, Text, decoded
from glife.system import CapacityError, InputError, LeftOut, Notes, ResourceError, Tell

Reader = Callable[[Text, ReadOptions], Snapshot]

READ_EXTENSIONS = (
    *(".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".txt", ".csv"),
    *(".npy", ".png", ".gif", ".bmp", ".gz", ".zip"),
)

_HEAD = 2**16
_LONGEST_PREAMBLE = 2**20
_FIRST_LINES: dict[bytes, Reader] = {
    rb"\[m2\]": macrocell.read,
    rb"#mcell": mcell.read,
    rb"#\s?life\s*+1\.05": life1x.read_105,
    rb"#\s?life\s*+1\.06": life1x.read_106,
    rb"!": plaintext.read,
}
_COMMENTS = rb"(?:\s*+#.*+\n)*?"  # Published files may have some above the tag.
# Lines of words, such as a mail's greeting. Cells and comments are not among them.
_PROSE = re.compile(
    rb"""(?ix) (?>
        [ \t]*+ \n                                              # A blank line, or one that
      | (?! [ \t]*+ (?: [#!] | \[m2 | x[spq][0-9] | x\s*+= | https?: ) )  # starts no format,
        (?= [^\n]*? [ac-np-w]{2} )                              # has letters that are no cells,
        [^\n$]*+ \n                                             # and ends no row of RLE.
    )*+"""
)
# RLE with no header, as opposed to a board drawn in digits or in b and o.
_BARE_RLE = re.compile(
    rb"""(?x)
      \s*+                                      # In the usual letters:
        (?! [^!]*? (?<![0-9\n]) 0 | 0 )         # no count starts with 0,
        (?= [^!]*? o )                          # some cell lives,
        (?= [^!]*? [0-9$] | [^!]*+ ! \s*+ \Z )  # and it has a count, a row's end or a last mark.
        [0-9bo$\s]++ (?: ! | \Z )
    | \s*+                                      # In other letters for the states:
        (?= [^!]*? \$ )                         # it has a row's end,
        (?= [^!]*? [oxyOA] )                    # and some cell lives.
        (?> [0-9boxyBO$.A-F]++ \s*? \n? )++ (?: ! | \s*+ \Z )"""
)
_DRAWN_IN_HASHES = re.compile(rb"\s*+#[#. ]*+\n.*#")
_PLACED_BLOCK = re.compile(rb"(?m)^[ \t]*+#P(?![A-Za-z])")
_CELLS_ABOVE_A_COMMENT = re.compile(rb"[.O*\s]++\n[ \t]*+!")


class Reading(NamedTuple):
    """Any `notes` say what was lost or guessed: then the pattern is not all that the file holds."""

    pattern: Snapshot
    notes: tuple[str, ...] = ()


def read_pattern(
    data: bytes | str, where: str = "the text", options: ReadOptions = DEFAULTS
) -> Reading:
    """The pattern in `data`, whatever its format. Messages call it `where`."""
    if not isinstance(data, bytes | bytearray | memoryview | str):
        raise InputError(f"a pattern is read from text or bytes, not from {type(data).__name__}")
    if len(data) > MAX_FILE_BYTES:
        raise too_big(where)
    return _reading(lambda tell: _read(data, where, tell, options), where, options)


def _reading(read: Callable[[Tell], Snapshot], where: str, options: ReadOptions) -> Reading:
    """The pattern that `read` gives, with its notes. Any error names the file."""
    notes = Notes(options.tell)
    try:
        pattern = read(notes)
        return Reading(pattern, notes.kept)
    except MemoryError:
        raise CapacityError(f"there is not enough free memory to read {where}") from None
    except (InputError, CapacityError) as error:
        if where in str(error):
            raise
        raise type(error)(f"{where}: {error}") from None


def read_file(path: str | os.PathLike[str], options: ReadOptions = DEFAULTS) -> Reading:
    where = os.fspath(path)
    try:
        stream = open(path, "rb")  # noqa: PTH123, SIM115 - so that only opening is in the try
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot read {where}: {cause.lower()}; check the name") from error
    with stream:
        facts = os.fstat(stream.fileno())
        options = options.looking_first(folder_shelf(Path(where).parent))
        if stat.S_ISREG(facts.st_mode) and facts.st_size > MAX_FILE_BYTES:
            return _reading(lambda tell: _read_large(stream, where, tell, options), where, options)
        return read_stream(stream, where, options)


def read_stream(stream: BinaryIO, where: str, options: ReadOptions = DEFAULTS) -> Reading:
    return read_pattern(_contents(stream, where), where, options)


def _contents(stream: BinaryIO, where: str) -> bytes:
    pieces, size = [], 0
    try:
        while piece := stream.read(2**24):
            pieces.append(piece)
            if (size := size + len(piece)) > MAX_FILE_BYTES:
                raise too_big(where)
            if stream.isatty():  # One Ctrl+D is enough.
                break
        return b"".join(pieces)
    except OSError as error:
        raise _read_error(where, error) from error
    except MemoryError:
        raise CapacityError(f"there is not enough free memory to read {where}") from None


def _read(data: bytes | str, where: str, tell: Tell, options: ReadOptions) -> Snapshot:
    if not isinstance(data, str):
        data, shelf = unpacked(bytes(data), where, tell)
        options = options.looking_first(shelf) if shelf else options
        if data.startswith(npy.MAGIC):
            return npy.read(Contents(data, where, tell), options)
        if picture.MAGIC.match(data):
            return picture.read(Contents(data, where, tell), options)
    text = decoded(data, where, tell)
    pattern, rule_file = rle.without_rule_file(text)
    options = replace(options, stated_rule=_stated_rule(pattern))
    if rule_file and unwrapped(pattern).data == pattern.data:
        return _read_text(text, options)  # What looks like markup is the rule file's own words.
    bare = unwrapped(text)
    if bare.data != text.data:
        tell(LeftOut("the markup and the text round the pattern"))
    return _read_text(bare, options)


def _read_large(stream: BinaryIO, where: str, tell: Tell, options: ReadOptions) -> Snapshot:
    try:
        around_the_data, cells = large_rle.decode_in_pieces(stream, where, options)
    except OSError as error:
        raise _read_error(where, error) from error
    return rle.read(decoded(around_the_data, where, tell), options, cells)


def _read_error(where: str, error: OSError) -> ResourceError:
    return ResourceError(f"cannot read {where}: {error.strerror or error}")


def _stated_rule(text: Text) -> tuple[str, str]:
    """The first rule that a line near either end of the file names in words, and its place."""
    last_lines = text.data.find(b"\n", max(len(text.data) - _HEAD, _HEAD - 1000)) + 1
    for start in dict.fromkeys([0, last_lines]):
        if found := first_rule_line(text.data[start : start + _HEAD]):
            offset, rule = found
            return rule, text.place(start + offset)
    return "", ""


def _read_text(text: Text, options: ReadOptions) -> Snapshot:
    if not text.data or text.data.isspace():
        raise InputError(f"{text.where} is empty; it holds no pattern")
    prose = _PROSE.match(text.data, 0, _HEAD)
    rest = text.part(prose.end()) if prose else text
    reader, part = _reader_for(text, rest)
    if part is rest and prose and prose[0].strip():
        text.tell(LeftOut("the text above the pattern"))
    return reader(part, options)


def _reader_for(text: Text, rest: Text) -> tuple[Reader, Text]:
    """The format's reader, and what to give it: the whole text, or the rest after any prose."""
    for first_line, reader in _FIRST_LINES.items():
        above = b"" if reader is plaintext.read else _COMMENTS
        if re.match(rb"(?i)%s\s*+%s" % (above, first_line), rest.data[:_LONGEST_PREAMBLE]):
            # Converters to RLE carry the old format's comments over.
            converted = reader is not macrocell.read and has_header_line(text)
            return (rle.read, text) if converted else (reader, rest)
    if apgcode.START.match(rest.data):
        return apgcode.read, rest
    if has_header(text):
        return rle.read, text
    head = rest.data[:_HEAD]
    if _BARE_RLE.match(HASH_LINE.sub(b"", head)) and not _DRAWN_IN_HASHES.match(head):
        return rle.read, rest
    if _PLACED_BLOCK.search(head):
        return life1x.read_105, rest
    if _CELLS_ABOVE_A_COMMENT.match(head):
        return plaintext.read, rest
    return board.read, text
