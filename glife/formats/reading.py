"""Reading a pattern from text, a file or a stream, unpacking it first if it is compressed.

`display_name` is what messages call the input, such as its path or "standard input".
`warn` is called with each warning about something lost or guessed.
"""

import functools
import os
import stat
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from glife.core import Snapshot
from glife.core.limits import MAX_FILE_BYTES
from glife.core.rules.rule_file import RuleFileText
from glife.core.rules.rule_search import DEFAULT_RESOLVERS, read_rule_text, resolvers_for_folder
from glife.formats import npy, picture, rle
from glife.formats.archives import unpack
from glife.formats.base import DEFAULT_OPTIONS, InputFile, ReadOptions, too_large_error
from glife.formats.detection import RuleFileError, read_text
from glife.formats.text import to_text
from glife.system import (
    CapacityError,
    InputError,
    ResourceError,
    WarningRecorder,
    WarningSink,
)
from glife.system.errors import with_prefix
from glife.system.zips import split_member_path

READ_EXTENSIONS = (  # For file dialogs and searches only: the name never decides the format.
    *(".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".txt", ".csv"),
    *(".npy", ".png", ".gif", ".bmp", ".gz", ".zip"),
)

_CHUNK_BYTES = 2**24  # How much of a stream is read at a time.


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
        functools.partial(_read_any_format, data, display_name, "", options), display_name, options
    )


def read_file(path: str | os.PathLike[str], options: ReadOptions = DEFAULT_OPTIONS) -> ReadResult:
    """Read the pattern in a file, or in a member of a zip, such as pack.zip/demos/a.rle.

    If `options` has the default resolvers of rule files, those for the file's folder replace them.
    """
    file, member = split_member_path(Path(path))
    display_name = str(file) if member else os.fspath(path)
    try:
        stream = file.open("rb")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"cannot read {display_name}: {cause.lower()}; check the name") from error
    if options.resolvers == DEFAULT_RESOLVERS:
        options = replace(options, resolvers=resolvers_for_folder(file.parent))
    with stream:
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode):
            options = replace(options, place_for_rule_file=f"beside {display_name}")
        if stat.S_ISREG(status.st_mode) and status.st_size > MAX_FILE_BYTES:
            read = functools.partial(_read_large_rle, stream, display_name, options)
        else:
            data = _read_to_end(stream, display_name)
            read = functools.partial(_read_any_format, data, display_name, member, options)
        try:
            return _run_reader(read, display_name, options)
        except RuleFileError as error:
            rule_path = error.rule_file.file_name
            if stat.S_ISREG(status.st_mode) and _holds_only(rule_path, error.rule_file):
                raise RuleFileError(error.rule_name, error.rule_file, rule_path) from None
            raise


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
        raise with_prefix(error, display_name) from None


def _holds_only(path: str, rule_file: RuleFileText) -> bool:
    """Return whether the file at `path` is this rule file, uncompressed and with nothing else."""
    try:
        stored = to_text(read_rule_text(Path(path)).data, path, lambda _: None)
    except InputError:
        return False
    return stored.data.split() == to_text(rule_file.data, path).data.split()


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
    stream: BinaryIO, display_name: str, options: ReadOptions, warn: WarningSink
) -> Snapshot:
    """Read a file that is over the size limit for patterns. Only uncompressed RLE is accepted."""
    try:
        text_without_data, cells = rle.decode_large_file(stream, display_name, options)
    except OSError as error:
        raise _cannot_read_error(display_name, error) from error
    return rle.read(to_text(text_without_data, display_name, warn), options, cells)


def _read_any_format(
    data: bytes | str, display_name: str, member: str, options: ReadOptions, warn: WarningSink
) -> Snapshot:
    """Unpack any archive, and read the pattern, whether binary or text.

    `member` is the name of the pattern in a zip, or "" if none was chosen.
    """
    if not isinstance(data, str):
        data, display_name, zipped_rules = unpack(
            bytes(data), display_name, warn, member, options.max_unpacked_bytes
        )
        options = replace(options, resolvers=(*zipped_rules, *options.resolvers))
        if data.startswith(npy.MAGIC):
            return npy.read(InputFile(data, display_name, warn), options)
        if picture.MAGIC.match(data):
            return picture.read(InputFile(data, display_name, warn), options)
    return read_text(to_text(data, display_name, warn), options)


def _cannot_read_error(display_name: str, error: OSError) -> ResourceError:
    return ResourceError(f"cannot read {display_name}: {error.strerror or error}")


def _out_of_memory_error(display_name: str) -> CapacityError:
    return CapacityError(f"there is not enough free memory to read {display_name}")
