"""A database of the files that each glife command wrote, which decides what it may overwrite.

A command may overwrite a file that is empty, or that the same command wrote and nothing has changed
since. Any other file may be the only copy of someone's work. The *writer* of a file is a command,
such as "glife run", or "Python" for the public API.

Most formats have no field for their writer, and such a field would not reveal a later edit. So an
SQLite database in glife's per-user folder holds one hash of each file's writer, path, size and
mtime. If the database is lost, those files are just protected like any others.
"""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Iterator

from glife.system.errors import refuse_loss
from glife.system.files import FileName, home_folder, real_path

LIBRARY_WRITER = "Python"  # The writer of whatever is saved through the public API.

_MAX_RECORDS = 1_000_000  # The most files that the database lists. The oldest are dropped.


def require_replaceable(path: FileName, writer: str) -> None:
    """Raise a LossError if `writer` may not overwrite `path`."""
    if not is_replaceable(path, writer):
        refuse_loss(
            f"{os.fspath(path)} would be lost: it is not an earlier output of {writer}, or it has "
            "changed since",
            remedy="choose another name",
        )


def is_replaceable(path: FileName, writer: str) -> bool:
    """Return whether `path` does not exist, is empty, or is just as `writer` left it."""
    key = _record_key(path, writer)
    if key is None:
        return True
    with contextlib.suppress(OSError, sqlite3.Error), _open_database() as database:
        return bool(database.execute("SELECT 1 FROM outputs WHERE key = ?", [key]).fetchone())
    return False


def remember_output(path: FileName, writer: str) -> None:
    """Record that `writer` has just written this file, so that it may overwrite the file later."""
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
    """Return the hash of the writer and the file's path, size and mtime.

    Return None if the file is missing, empty or not a regular file.
    """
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
    """Open the database, creating it if need be. Delete it if it proves to be corrupt."""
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
