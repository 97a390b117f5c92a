"""Reading the files in a zip archive, within a limit on the size of each.

A *member* is a file in the archive. Its name is its path there, with `/` between folders. A
*member path*, such as `pack.zip/demos/a.rle`, names a member as if the archive were a folder.
"""

import os
import unicodedata
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from glife.system.errors import InputError

ZIP_MAGIC = b"PK\x03\x04", b"PK\x05\x06"  # How an archive starts. The second is an empty one's.
MAX_MEMBERS = 2**16  # An archive with more members is refused.

_ENCRYPTED_FLAG = 1  # The bit of a member's flags that says that it needs a password.


class ZipArchive:
    """The members of the zip archive in a seekable stream, without folders or macOS's metadata.

    `display_name` is what messages call the archive.
    """

    def __init__(self, stream: BinaryIO, display_name: str) -> None:
        import zipfile

        self.display_name = display_name
        try:
            self._archive = zipfile.ZipFile(stream)
        except Exception as error:  # zipfile has no common error.
            raise self._cannot_unpack_error("it is damaged or cut short") from error
        entries = self._archive.infolist()
        if len(entries) > MAX_MEMBERS:
            raise InputError(f"{display_name} is over the limit of {MAX_MEMBERS:,} files in a zip")
        self._entries = {
            member_name(entry.filename): entry for entry in entries if _is_member(entry.filename)
        }

    @property
    def names(self) -> list[str]:
        """The members' names, in alphabetical order."""
        return sorted(self._entries, key=str.casefold)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def size(self, name: str) -> int:
        """Return the number of bytes that a member unpacks to."""
        return self._entries[name].file_size

    def read(self, name: str, max_bytes: int) -> bytes:
        """Unpack a member, or only its first `max_bytes` if it is longer."""
        import zipfile

        entry = self._entries[name]
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise self._cannot_unpack_error(f"{name} needs a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile unpacks the other methods with no bound on memory.
            raise self._cannot_unpack_error(f"{name} is not compressed with Deflate")
        try:
            with self._archive.open(entry) as stream:
                # Asking for a byte past the end makes zipfile verify the checksum.
                return stream.read(min(entry.file_size + 1, max_bytes))
        except Exception as error:
            raise self._cannot_unpack_error(f"{name} is damaged") from error

    def _cannot_unpack_error(self, cause: str) -> InputError:
        return InputError(
            f"{self.display_name} is a zip file that glife cannot unpack, since {cause}; "
            "unzip it first"
        )


def member_name(path: str) -> str:
    """Return a path within an archive in normal form: relative, and with `/` between folders.

    Accents are composed, as they are when typed. macOS stores them apart from their letters.
    """
    parts = PurePosixPath(path.replace("\\", "/").lstrip("/")).parts
    return unicodedata.normalize("NFC", "/".join(parts))


def split_member_path(path: Path) -> tuple[Path, str]:
    """Split a member path into the archive's path and the member's name.

    Return any other path with an empty name.
    """
    if not os.path.lexists(path):
        for archive in path.parents:
            if is_zip_file(archive):
                return archive, member_name(path.relative_to(archive).as_posix())
    return path, ""


def is_zip_file(path: Path) -> bool:
    """Return whether `path` is a regular file that starts as a zip archive does."""
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, this never raises.
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(ZIP_MAGIC[0])) in ZIP_MAGIC
    except OSError:
        return False


def _is_member(entry_name: str) -> bool:
    """Return whether an entry is a file, and not a folder or the metadata that macOS adds."""
    *folders, file = entry_name.replace("\\", "/").split("/")
    return bool(file) and not file.startswith("._") and "__MACOSX" not in folders
