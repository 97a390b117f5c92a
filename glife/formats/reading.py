"""Reading a pattern from text, a file or a stream, and detecting its format from its content.

A *tag* is the text that starts a file and names its format, such as `[M2]` or `#Life 1.06`.
`display_name` is what messages call the input, such as its path or "standard input".
`warn` is called with each warning about something lost or guessed.
"""

import os
import re
import stat
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from glife.core import Snapshot
from glife.core.limits import MAX_FILE_BYTES
from glife.core.rules.rule_file import folder_resolver
from glife.formats import apgcode, board, life1x, macrocell, mcell, npy, picture, plaintext, rle
from glife.formats.archives import too_large_error, unpack
from glife.formats.base import DEFAULT_OPTIONS, InputFile, ReadOptions
from glife.formats.header import find_rule_line
from glife.formats.markup import strip_markup
from glife.formats.rle import has_header, has_header_line
from glife.formats.text import HASH_LINE, Text, to_text
from glife.system import (
    CapacityError,
    InputError,
    OmissionNote,
    ResourceError,
    WarningRecorder,
    WarningSink,
)

READ_EXTENSIONS = (  # For file dialogs and searches only: the name never decides the format.
    *(".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".txt", ".csv"),
    *(".npy", ".png", ".gif", ".bmp", ".gz", ".zip"),
)

_CHUNK_BYTES = 2**24  # How much of a stream is read at a time.
_SAMPLE_BYTES = 2**16  # How much of the text is examined to detect its format or find its rule.
# The overlap between the samples from the start and the end of a short text, so that a line that
# the first sample cuts is whole in the second.
_SAMPLE_OVERLAP_BYTES = 1000
_MAX_BYTES_ABOVE_TAG = 2**20  # How far into the text a tag is looked for.

_TextReader = Callable[[Text, ReadOptions], Snapshot]

# Any # comment lines, which published files may have above their tag.
_COMMENTS_ABOVE = rb"(?i)(?:\s*+#.*+\n)*?\s*+"
# The reader of each format that has a tag, by a regular expression for the start of its files.
_READERS_BY_TAG: dict[bytes, _TextReader] = {
    _COMMENTS_ABOVE + rb"\[m2\]": macrocell.read,
    _COMMENTS_ABOVE + rb"#mcell": mcell.read,
    _COMMENTS_ABOVE + rb"#\s?life\s*+1\.05": life1x.read_105,
    _COMMENTS_ABOVE + rb"#\s?life\s*+1\.06": life1x.read_106,
    rb"\s*+!": plaintext.read,
}
# Any lines of ordinary words above a pattern, such as a mail's greeting.
_PROSE = re.compile(
    rb"""(?ix) (?>
        [ \t]*+ \n                                              # A blank line, or one that
      | (?! [ \t]*+ (?: [#!] | \[m2 | x[spq][0-9] | x\s*+= | https?: ) )  # starts no format,
        (?= [^\n]*? [ac-np-w]{2} )                              # has letters that cannot be cells,
        [^\n$]*+ \n                                             # and ends no row of RLE.
    )*+"""
)
# RLE data with no header, such as `bo$2bo$3o!`, but not a grid drawn in digits or in b and o.
_HEADERLESS_RLE = re.compile(
    rb"""(?x)
      \s*+                                      # In the usual letters:
        (?! [^!]*? (?<![0-9\n]) 0 | 0 )         # no count starts with 0,
        (?= [^!]*? o )                          # some cell lives,
        (?= [^!]*? [0-9$] | [^!]*+ ! \s*+ \Z )  # and it has a count, a `$` or a final `!`.
        [0-9bo$\s]++ (?: ! | \Z )
    | \s*+                                      # In other letters for the states:
        (?= [^!]*? \$ )                         # it has a `$`,
        (?= [^!]*? [oxyOA] )                    # and some cell lives.
        (?> [0-9boxyBO$.A-F]++ \s*? \n? )++ (?: ! | \s*+ \Z )"""
)
# Rows such as `#.#`, which use # for live cells and are not comments.
_BOARD_DRAWN_IN_HASHES = re.compile(rb"\s*+#[#. ]*+\n.*#")
_LIFE_105_POSITION_LINE = re.compile(rb"(?m)^[ \t]*+#P(?![A-Za-z])")  # Such as `#P -1 -1`.
# A .cells file whose first `!` comment comes below its rows.
_PLAINTEXT_ROWS_THEN_COMMENT = re.compile(rb"[.O*\s]++\n[ \t]*+!")


class ReadResult(NamedTuple):
    """A pattern that was read, and `notes`: the warnings about anything lost or guessed.

    If there are any notes, saving the pattern over its file could lose something.
    """

    pattern: Snapshot
    notes: tuple[str, ...] = ()


def read_pattern(
    data: bytes | str, display_name: str = "the text", options: ReadOptions = DEFAULT_OPTIONS
) -> ReadResult:
    """Read the pattern in `data`, whatever its format."""
    if not isinstance(data, bytes | bytearray | memoryview | str):
        raise InputError(f"a pattern is read from text or bytes, not from {type(data).__name__}")
    if len(data) > MAX_FILE_BYTES:
        raise too_large_error(display_name)
    return _run_reader(
        lambda warn: _read_any_format(data, display_name, warn, options), display_name, options
    )


def read_file(path: str | os.PathLike[str], options: ReadOptions = DEFAULT_OPTIONS) -> ReadResult:
    """Read the pattern in a file. Rule files are looked for beside it first."""
    display_name = os.fspath(path)
    try:
        stream = open(path, "rb")  # noqa: PTH123, SIM115 - so that only opening is in the try
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot read {display_name}: {cause.lower()}; check the name") from error
    with stream:
        status = os.fstat(stream.fileno())
        options = options.with_resolver(folder_resolver(Path(display_name).parent))
        if stat.S_ISREG(status.st_mode) and status.st_size > MAX_FILE_BYTES:
            return _run_reader(
                lambda warn: _read_large_rle(stream, display_name, warn, options),
                display_name,
                options,
            )
        return read_stream(stream, display_name, options)


def read_stream(
    stream: BinaryIO, display_name: str, options: ReadOptions = DEFAULT_OPTIONS
) -> ReadResult:
    """Read the pattern in the rest of a stream."""
    return read_pattern(_read_to_end(stream, display_name), display_name, options)


def _run_reader(
    read: Callable[[WarningSink], Snapshot], display_name: str, options: ReadOptions
) -> ReadResult:
    """Call `read` with a function that collects its warnings. Make any error name the file."""
    notes = WarningRecorder(options.warn)
    try:
        pattern = read(notes)
        return ReadResult(pattern, notes.messages)
    except MemoryError:
        raise _out_of_memory_error(display_name) from None
    except (InputError, CapacityError) as error:
        if display_name in str(error):
            raise
        raise type(error)(f"{display_name}: {error}") from None


def _read_to_end(stream: BinaryIO, display_name: str) -> bytes:
    """Return the rest of the stream, or raise an error if it is over `MAX_FILE_BYTES`."""
    chunks = []
    size = 0
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_FILE_BYTES:
                raise too_large_error(display_name)
            if stream.isatty():  # One Ctrl+D is enough.
                break
        return b"".join(chunks)
    except OSError as error:
        raise _cannot_read_error(display_name, error) from error
    except MemoryError:
        raise _out_of_memory_error(display_name) from None


def _read_large_rle(
    stream: BinaryIO, display_name: str, warn: WarningSink, options: ReadOptions
) -> Snapshot:
    """Read a file that is over the size limit for patterns. Only uncompressed RLE is accepted."""
    try:
        text_without_data, cells = rle.decode_large_file(stream, display_name, options)
    except OSError as error:
        raise _cannot_read_error(display_name, error) from error
    return rle.read(to_text(text_without_data, display_name, warn), options, cells)


def _read_any_format(
    data: bytes | str, display_name: str, warn: WarningSink, options: ReadOptions
) -> Snapshot:
    """Unpack any archive, strip any markup, and read the pattern, whether binary or text."""
    if not isinstance(data, str):
        data, zipped_rules = unpack(bytes(data), display_name, warn)
        if zipped_rules:
            options = options.with_resolver(zipped_rules)
        if data.startswith(npy.MAGIC):
            return npy.read(InputFile(data, display_name, warn), options)
        if picture.MAGIC.match(data):
            return picture.read(InputFile(data, display_name, warn), options)
    text = to_text(data, display_name, warn)
    pattern_part, rule_file = rle.split_off_rule_file(text)
    options = replace(options, rule_from_comment=_find_rule_in_comments(pattern_part))
    if rule_file and strip_markup(pattern_part).data == pattern_part.data:
        return _read_text(text, options)  # What looks like markup is the rule file's own words.
    stripped = strip_markup(text)
    if stripped.data != text.data:
        warn(OmissionNote("the markup and the text round the pattern"))
    return _read_text(stripped, options)


def _find_rule_in_comments(text: Text) -> tuple[str, str]:
    """Return the rule in a line such as `!Rule: B36/S23`, and that line's location for messages.

    Only the start and the end of the text are searched. Return two empty strings if there is none.
    """
    near_the_end = max(len(text.data) - _SAMPLE_BYTES, _SAMPLE_BYTES - _SAMPLE_OVERLAP_BYTES)
    tail_start = text.data.find(b"\n", near_the_end) + 1
    for start in (0, tail_start) if tail_start else (0,):
        if found := find_rule_line(text.data[start : start + _SAMPLE_BYTES]):
            offset, rule = found
            return rule, text.location(start + offset)
    return "", ""


def _read_text(text: Text, options: ReadOptions) -> Snapshot:
    """Read a pattern in any of the text formats."""
    if not text.data or text.data.isspace():
        raise InputError(f"{text.display_name} is empty; it holds no pattern")
    prose = _PROSE.match(text.data, 0, _SAMPLE_BYTES)
    after_prose = text.slice(prose.end()) if prose else text
    reader, part = _detect_format(text, after_prose)
    if part is after_prose and prose and prose[0].strip():
        text.warn(OmissionNote("the text above the pattern"))
    return reader(part, options)


def _detect_format(text: Text, after_prose: Text) -> tuple[_TextReader, Text]:
    """Return the reader for the text's format, and the text to give to that reader.

    The second result is either `text` or `after_prose`, which is `text` without its leading prose.
    """
    for tag, reader in _READERS_BY_TAG.items():
        if re.match(tag, after_prose.data[:_MAX_BYTES_ABOVE_TAG]):
            # Converters to RLE carry the old format's comments over, tag and all.
            if reader is not macrocell.read and has_header_line(text):
                return rle.read, text
            return reader, after_prose
    if apgcode.APGCODE_START.match(after_prose.data):
        return apgcode.read, after_prose
    if has_header(text):
        return rle.read, text
    head = after_prose.data[:_SAMPLE_BYTES]
    if _HEADERLESS_RLE.match(HASH_LINE.sub(b"", head)) and not _BOARD_DRAWN_IN_HASHES.match(head):
        return rle.read, after_prose
    if _LIFE_105_POSITION_LINE.search(head):
        return life1x.read_105, after_prose
    if _PLAINTEXT_ROWS_THEN_COMMENT.match(head):
        return plaintext.read, after_prose
    return board.read, text


def _cannot_read_error(display_name: str, error: OSError) -> ResourceError:
    return ResourceError(f"cannot read {display_name}: {error.strerror or error}")


def _out_of_memory_error(display_name: str) -> CapacityError:
    return CapacityError(f"there is not enough free memory to read {display_name}")
