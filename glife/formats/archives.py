"""Unpacking gzip and zip files, within the limit on the size of a pattern file.

A *resolver* is a function that takes a rule file's name and returns its text, or None.
`display_name` is what messages call the file, and `warn` is called with each warning.
"""

import gzip
import io
import zlib

from glife.core.limits import MAX_FILE_BYTES
from glife.core.rules.rule_file import MAX_RULE_FILE_BYTES, RuleFileText, RuleResolver
from glife.system import InputError, WarningSink, quote

GZIP_MAGIC = b"\x1f\x8b"

_ZIP_MAGIC = b"PK\x03\x04"
# How many times a file is unpacked, since a web server may compress a compressed file again.
_MAX_NESTING_DEPTH = 3
# A gzip file that unpacks to more than this is decompressed twice: first to check its size without
# keeping the data, and then into memory.
_MAX_SINGLE_PASS_BYTES = 2**26
_CHUNK_BYTES = 2**20  # How much is decompressed at a time while the size is checked.
# The extensions by which a member of a zip file is taken to be a pattern.
_PATTERN_EXTENSIONS = (".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".npy")


def too_large_error(display_name: str) -> InputError:
    """Return the error for a file that is over the size limit."""
    return InputError(
        f"{display_name} is over the limit of 1 GiB for a pattern file after decompression"
    )


def unpack(data: bytes, display_name: str, warn: WarningSink) -> tuple[bytes, RuleResolver | None]:
    """Return the bytes of the pattern, and a resolver of any rule files that were zipped with it.

    Data that is not compressed is returned as it is.
    """
    resolver = None
    for _ in range(_MAX_NESTING_DEPTH):
        if data.startswith(GZIP_MAGIC):
            data = _unpack_gzip(data, display_name)
        elif data.startswith(_ZIP_MAGIC):
            data, resolver = _unpack_zip(data, display_name, warn)
    return data, resolver


def _unpack_gzip(data: bytes, display_name: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            start = stream.read(_MAX_SINGLE_PASS_BYTES)
            size = len(start)
            if size < _MAX_SINGLE_PASS_BYTES:
                return start
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                if size > MAX_FILE_BYTES:
                    raise too_large_error(display_name)
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{display_name} is a damaged gzip file ({error}); fetch it again"
        ) from error


def _unpack_zip(data: bytes, display_name: str, warn: WarningSink) -> tuple[bytes, RuleResolver]:
    """Return the bytes of the archive's one pattern, and a resolver of its rule files."""
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except Exception as error:  # zipfile has no common error.
        raise _damaged_zip_error(display_name) from error
    patterns = [member for member in archive.infolist() if _is_pattern_name(member.filename)]
    if not patterns:
        raise InputError(f"{display_name} is a zip file with no pattern file in it")
    if len(patterns) > 1:
        raise InputError(
            f"{display_name} is a zip file with {len(patterns):,} patterns in it; "
            "unzip it and open one"
        )
    (pattern,) = patterns
    if pattern.file_size > MAX_FILE_BYTES:
        raise too_large_error(display_name)

    def read_member(member: zipfile.ZipInfo, max_bytes: int) -> bytes:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _damaged_zip_error(display_name)  # The other methods unpack with no bound.
        try:
            with archive.open(member) as stream:
                return stream.read(min(member.file_size, max_bytes) + 1)
        except Exception as error:
            raise _damaged_zip_error(display_name) from error

    def resolve_rule_file(name: str) -> RuleFileText | None:
        for member in archive.infolist():
            if member.filename.rpartition("/")[2] == name:
                return RuleFileText(
                    read_member(member, MAX_RULE_FILE_BYTES), f"{name} in {display_name}"
                )
        return None

    pattern_data = read_member(pattern, MAX_FILE_BYTES)
    warn(f"{display_name} is a zip file; its one pattern, {quote(pattern.filename)}, was read")
    return pattern_data, resolve_rule_file


def _is_pattern_name(name: str) -> bool:
    """Return whether a zip member's name is that of a pattern file, and not macOS metadata."""
    has_extension = name.lower().removesuffix(".gz").endswith(_PATTERN_EXTENSIONS)
    return has_extension and not name.startswith("__MACOSX/")


def _damaged_zip_error(display_name: str) -> InputError:
    return InputError(f"{display_name} is a zip file that glife cannot unpack; unzip it first")
