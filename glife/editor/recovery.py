"""Keeping unsaved work where the next start can find it after a crash.

A recovery file is a numpy .npz: a checkpoint's cells, the edits since, and a JSON description.
All of those are values that the editor holds anyway, so it is written on a thread without asking
the GPU for anything. A running editor holds a lock beside its file, which keeps others off it.
"""

import contextlib
import json
import secrets
import threading
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from glife.core.blocks import Blocks
from glife.core.errors import GlifeError, InputError, notice
from glife.core.files import replacing
from glife.core.pattern import Pattern
from glife.core.rule import parse_rule, rule_string
from glife.editor.document import Document
from glife.editor.edits import Edit, Position

VERSION = 1
_PAUSE = 1.0  # Seconds between writes, at least.
_PAUSE_WHILE_ONLY_RUNNING = 30.0


class Recovered(NamedTuple):
    pattern: Pattern
    edits: list[tuple[int, Blocks, str]]  # Generation, flips and rule.
    generation: int
    path: Path | None

    def position(self, root: Edit) -> Position:
        tip = root
        for generation, flips, rule in self.edits:
            tip = Edit(tip, tip.depth + 1, generation, flips, *parse_rule(rule)[:2])
        return Position(tip, self.generation)


class Orphan:
    """The recovery file of an editor that is gone, locked so that only this one offers it."""

    def __init__(self, file: Path, lock: filelock.BaseFileLock) -> None:
        self.file, self._lock, self.modified = file, lock, file.stat().st_mtime
        try:
            with _opened(file) as (about, _):
                self.title = str(about["title"])
        except InputError:
            self.title = file.name

    def read(self) -> Recovered:
        with _opened(self.file) as (about, arrays):
            keys, rows, edits, start = arrays["edit_keys"], arrays["edit_rows"], [], 0
            for generation, text, count in about["edits"]:
                part = slice(start, start := start + count)
                edits.append((generation, Blocks(keys[part], rows[part]), text))
            rule, topology, _ = parse_rule(about["rule"])
            pattern = Pattern(
                Blocks(arrays["keys"], arrays["rows"]),
                rule=rule,
                topology=topology,
                generation=about["start"],
                name=about["name"],
                author=about["author"],
                comments=tuple(about["comments"]),
            )
            path = about["path"] and Path(about["path"])
            return Recovered(pattern, edits, about["generation"], path)

    def release(self, *, discard: bool) -> None:
        if discard:
            self.file.unlink(missing_ok=True)
        _unlock(self._lock)


class Recovery:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        self._file = self._folder / f"{secrets.token_hex(6)}.npz"
        self._lock = _lock_for(self._file)
        self._kept: Position | None = None
        self._writer: threading.Thread | None = None
        self._next_write, self._complained = 0.0, False

    def orphans(self) -> list[Orphan]:
        """Newest first."""
        found = []
        for file in self._folder.glob("*.npz"):
            with contextlib.suppress(OSError):  # A timeout is one: its editor is still running.
                (lock := _lock_for(file)).acquire(timeout=0)
                found.append(Orphan(file, lock))
        return sorted(found, key=lambda orphan: -orphan.modified)

    def keep(self, document: Document, *, now: bool = False) -> bool:
        """Bring the file up to date, if it is time. False while it is behind."""
        if self._writer:
            self._writer.join(None if now else 0)
            if self._writer.is_alive():
                return False
        position = document.timeline.position if document.unsaved else None
        if position == self._kept:
            return True
        if position is None:
            self._discard()
            return True
        only_ran = self._kept is not None and self._kept.tip is position.tip
        if not now and time.monotonic() < self._next_write + only_ran * _PAUSE_WHILE_ONLY_RUNNING:
            return False
        self._kept = position
        self._writer = threading.Thread(target=self._write, args=_contents(document))
        self._writer.start()
        if now:
            self._writer.join()
        return now

    @property
    def safe(self) -> bool:
        return self._file.exists()

    def close(self, *, discard: bool) -> None:
        if self._writer:
            self._writer.join()
        if discard:
            self._discard()
        _unlock(self._lock)

    def _discard(self) -> None:
        self._kept = None
        with contextlib.suppress(OSError):
            self._file.unlink()

    def _write(self, about: dict[str, Any], parts: list[Blocks]) -> None:
        started = time.monotonic()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire(timeout=0)
            with replacing(self._file) as temporary, temporary.open("wb") as file:
                edits = [Blocks.empty(), *parts[1:]]
                np.savez(
                    file,
                    about=np.frombuffer(json.dumps(about).encode(), np.uint8),
                    keys=parts[0].keys,
                    rows=parts[0].rows,
                    edit_keys=np.concatenate([part.keys for part in edits]),
                    edit_rows=np.concatenate([part.rows for part in edits]),
                )
        except (GlifeError, OSError, MemoryError) as error:
            if not self._complained:
                notice(f"unsaved work will not survive a crash: {error}")
            self._complained = True
        self._next_write = time.monotonic() + max(_PAUSE, 10 * (time.monotonic() - started))


def _contents(document: Document) -> tuple[dict[str, Any], list[Blocks]]:
    timeline, pattern = document.timeline, document.about
    generation = max(document.engine.generation, timeline.line[-1].generation)
    checkpoint = timeline.checkpoints.latest(timeline.line, generation)
    edits = timeline.line[checkpoint.edit.depth + 1 :]
    about = {
        "version": VERSION,
        "title": document.title,
        "path": document.path and str(document.path.absolute()),
        "name": pattern.name,
        "author": pattern.author,
        "comments": pattern.comments,
        "rule": rule_string(checkpoint.edit.rule, checkpoint.edit.topology),
        "start": checkpoint.generation,
        "generation": generation,
        "edits": [(e.generation, rule_string(e.rule, e.topology), len(e.flips)) for e in edits],
    }
    return about, [checkpoint.cells, *(edit.flips for edit in edits)]


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    try:
        with file.open("rb") as stream, np.load(stream) as arrays:
            about = json.loads(arrays["about"].tobytes())
            if about["version"] != VERSION:
                raise ValueError("a newer glife wrote it")
            yield about, arrays
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot recover {file}: {error}") from error


def _lock_for(file: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(file.with_suffix(".lock"), thread_local=False)


def _unlock(lock: filelock.BaseFileLock) -> None:
    if lock.is_locked:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
