"""The record of which files each command wrote, which decides what it may replace.

A command may replace a file that is empty, or that the same command wrote and nothing has changed
since. Any other file may be the only copy of someone's work. Most formats have no place for a mark
of their writer, and a mark would not show a later edit, so the record is a database in the user's
folder. It holds a hash of each file's path, size and time, and no names. Losing it loses no work:
the files that it listed are then refused like any others.
"""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Iterator

from glife.system.errors import refuse_loss
from glife.system.files import FileName, home_folder, real_path

LIBRARY_WRITER = "Python"  # The writer of whatever is saved through the public API.

_MAX_RECORDS = 1_000_000


def require_replaceable(path: FileName, writer: str) -> None:
    """Refuse to write to `path` if that would destroy a file that `writer` did not make.

    `writer` is a command, such as "glife run", or "Python" for the public API.
    """
    if not is_replaceable(path, writer):
        refuse_loss(
            f"{os.fspath(path)} would be lost: it is not an earlier output of {writer}, or it has "
            "changed since",
            cure="choose another name",
        )


def is_replaceable(path: FileName, writer: str) -> bool:
    """Return whether `path` is free, empty, or just as `writer` left it."""
    key = _record_key(path, writer)
    if key is None:
        return True
    with contextlib.suppress(OSError, sqlite3.Error), _open_database() as database:
        return bool(database.execute("SELECT 1 FROM outputs WHERE key = ?", [key]).fetchone())
    return False


def remember_output(path: FileName, writer: str) -> None:
    """Record that `writer` has just finished this file, so that it may replace it."""
    key = _record_key(path, writer)
    if key is None:
        return
    # The file is safe by now, so a record that cannot be written is no reason to fail.
    with contextlib.suppress(OSError, sqlite3.Error), _open_database() as database, database:
        database.execute("INSERT OR REPLACE INTO outputs (key) VALUES (?)", [key])
        database.execute(
            "DELETE FROM outputs WHERE rowid <= (SELECT max(rowid) FROM outputs) - ?",
            [_MAX_RECORDS],
        )


def _record_key(path: FileName, writer: str) -> bytes | None:
    """Return a hash of the writer and the file as it is now, or None if it holds nothing."""
    try:
        file = real_path(path)
        status = file.stat()
    except (OSError, ValueError):
        return None
    if not file.is_file() or not status.st_size:
        return None
    facts = (writer, os.fspath(file), status.st_size, status.st_mtime_ns)
    return hashlib.blake2b(ascii(facts).encode(), digest_size=16).digest()


@contextlib.contextmanager
def _open_database() -> Iterator[sqlite3.Connection]:
    """Open the record of outputs, making it if need be. Delete it if it proves damaged."""
    file = home_folder() / "outputs-1.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(file)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB UNIQUE)")
            yield database
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:  # It is damaged, and would be of no use ever again.
        file.unlink()
        raise
