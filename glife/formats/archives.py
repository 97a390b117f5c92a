"""Unpacking gzip and zip files, within the limit on the size of a pattern file."""

import gzip
import io
import zlib

from glife.core.limits import MAX_FILE_BYTES
from glife.core.rules.rule_file import MAX_RULE_FILE_BYTES, RuleFileText, RuleResolver
from glife.system import InputError, WarningSink, quote

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_MAX_LAYERS = 3  # A web server may compress a compressed file again.
_MAX_UNMEASURED_BYTES = 2**26  # A gzip file with more is measured before it is held in memory.
_CHUNK_BYTES = 2**20
_PATTERN_EXTENSIONS = (".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".npy")


def too_large_error(where: str) -> InputError:
    """Return the error for a file that is over the size limit."""
    return InputError(f"{where} is over the limit of 1 GiB for a pattern file, unpacked")


def unpack(data: bytes, where: str, warn: WarningSink) -> tuple[bytes, RuleResolver | None]:
    """Return the bytes of the pattern, and a resolver of any rule files that were zipped with it.

    Data that is not compressed is returned as it is.
    """
    resolver = None
    for _ in range(_MAX_LAYERS):
        if data.startswith(_GZIP_MAGIC):
            data = _unpack_gzip(data, where)
        elif data.startswith(_ZIP_MAGIC):
            data, resolver = _unpack_zip(data, where, warn)
    return data, resolver


def _unpack_gzip(data: bytes, where: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            start = stream.read(_MAX_UNMEASURED_BYTES)
            size = len(start)
            if size < _MAX_UNMEASURED_BYTES:
                return start
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                if size > MAX_FILE_BYTES:
                    raise too_large_error(where)
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{where} is a damaged gzip file ({error}); fetch it again") from error


def _unpack_zip(data: bytes, where: str, warn: WarningSink) -> tuple[bytes, RuleResolver]:
    """Return the bytes of the archive's one pattern, and a resolver of its rule files."""
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except Exception as error:  # zipfile has no common error.
        raise _damaged_zip_error(where) from error
    patterns = [member for member in archive.infolist() if _is_pattern_name(member.filename)]
    if not patterns:
        raise InputError(f"{where} is a zip file with no pattern file in it")
    if len(patterns) > 1:
        raise InputError(
            f"{where} is a zip file with {len(patterns):,} patterns in it; unzip it and open one"
        )
    (pattern,) = patterns
    if pattern.file_size > MAX_FILE_BYTES:
        raise too_large_error(where)

    def read_member(member: zipfile.ZipInfo, max_bytes: int) -> bytes:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _damaged_zip_error(where)  # The other methods unpack with no bound.
        try:
            with archive.open(member) as stream:
                return stream.read(min(member.file_size, max_bytes) + 1)
        except Exception as error:
            raise _damaged_zip_error(where) from error

    def resolve_rule_file(name: str) -> RuleFileText | None:
        for member in archive.infolist():
            if member.filename.rpartition("/")[2] == name:
                return RuleFileText(read_member(member, MAX_RULE_FILE_BYTES), f"{name} in {where}")
        return None

    pattern_data = read_member(pattern, MAX_FILE_BYTES)
    warn(f"{where} is a zip file; its one pattern, {quote(pattern.filename)}, was read")
    return pattern_data, resolve_rule_file


def _is_pattern_name(name: str) -> bool:
    has_extension = name.lower().removesuffix(".gz").endswith(_PATTERN_EXTENSIONS)
    return has_extension and not name.startswith("__MACOSX/")


def _damaged_zip_error(where: str) -> InputError:
    return InputError(f"{where} is a zip file that glife cannot unpack; unzip it first")
