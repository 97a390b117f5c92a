"""Getting at the bytes inside gzip and zip files, within the limit on their size."""

import gzip
import io
import zlib

from glife.core.limits import MAX_FILE_BYTES
from glife.core.rules.rule_file import MOST_BYTES, RuleText, Shelf
from glife.system import InputError, Tell, quoted

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_MOST_LAYERS = 3
_SMALL = 2**26
_PATTERN_NAMES = (".rle", ".cells", ".lif", ".life", ".mc", ".mcl", ".npy")


def too_big(where: str) -> InputError:
    return InputError(f"{where} is over the limit of 1 GiB for a pattern file, unpacked")


def unpacked(data: bytes, where: str, tell: Tell) -> tuple[bytes, Shelf | None]:
    """The pattern's bytes, and any rule files that came with them."""
    shelf = None
    for _ in range(_MOST_LAYERS):  # A web server may pack a packed file again.
        if data.startswith(_GZIP):
            data = _from_gzip(data, where)
        elif data.startswith(_ZIP):
            data, shelf = _from_zip(data, where, tell)
    return data, shelf


def _from_gzip(data: bytes, where: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            if len(start := stream.read(_SMALL)) < _SMALL:
                return start
            size = len(start)
            while size <= MAX_FILE_BYTES and (piece := stream.read(2**20)):
                size += len(piece)  # Measure it before holding it.
            if size > MAX_FILE_BYTES:
                raise too_big(where)
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{where} is a damaged gzip file ({error}); fetch it again") from error


def _from_zip(data: bytes, where: str, tell: Tell) -> tuple[bytes, Shelf]:
    """The one pattern in the archive, and its rule files."""
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except Exception as error:  # zipfile has no common error.
        raise _damaged_zip(where) from error
    members = [
        member
        for member in archive.infolist()
        if member.filename.lower().removesuffix(".gz").endswith(_PATTERN_NAMES)
        and not member.filename.startswith("__MACOSX/")
    ]
    if not members:
        raise InputError(f"{where} is a zip file with no pattern file in it")
    if len(members) > 1:
        raise InputError(
            f"{where} is a zip file with {len(members):,} patterns in it; unzip it and open one"
        )
    if members[0].file_size > MAX_FILE_BYTES:
        raise too_big(where)

    def contents(member: zipfile.ZipInfo, most: int) -> bytes:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _damaged_zip(where)  # The other methods unpack with no bound.
        try:
            with archive.open(member) as stream:
                return stream.read(min(member.file_size, most) + 1)
        except Exception as error:
            raise _damaged_zip(where) from error

    def shelf(name: str) -> RuleText | None:
        found = [m for m in archive.infolist() if m.filename.rpartition("/")[2] == name]
        return RuleText(contents(found[0], MOST_BYTES), f"{name} in {where}") if found else None

    inside = contents(members[0], MAX_FILE_BYTES)
    tell(f"{where} is a zip file; its one pattern, {quoted(members[0].filename)}, was read")
    return inside, shelf


def _damaged_zip(where: str) -> InputError:
    return InputError(f"{where} is a zip file that glife cannot unpack; unzip it first")
