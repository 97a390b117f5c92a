"""Keeping unsaved work where the next start can find it after a crash.

A recovery file is a numpy .npz: the first cells, the edits since, and a JSON description. It may
also have keyframes, and a later checkpoint that spares a long replay.
All of those are values that the editor holds anyway, so it is written on a thread without asking
the GPU for anything. A running editor holds a lock beside its file, which keeps others off it.
"""

import contextlib
import functools
import json
import operator
import secrets
import threading
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import msgspec
import numpy as np

from glife.core import Blocks, Cells, Label, Snapshot, one_plane, parse_rule, rule_string
from glife.editor.document import Document
from glife.editor.history import Checkpoint, Position, Timeline
from glife.engine import Edit
from glife.recording.script import Keyframe
from glife.system import GlifeError, InputError, notice, replacing
from glife.system.files import TEMPORARY_FILES

VERSION = 1
_PAUSE = 1.0  # Seconds between writes, at least.
_PAUSE_WHILE_ONLY_RUNNING = 30.0
_STALE_AFTER = 600.0  # Seconds. A temporary file left this long is no running editor's.


class Recovered(NamedTuple):
    pattern: Snapshot
    edits: list[tuple[int, Blocks, str]]  # Generation, flips and rule.
    generation: int
    path: Path | None
    keyframes: list[Keyframe]
    checkpoint: tuple[int, int, Blocks] | None  # How many edits it has, and its generation.

    def laid_on(self, timeline: Timeline) -> Position:
        """Where the work stood, for a timeline that starts with `pattern`."""
        line, parsed = timeline.line[:1], functools.cache(parse_rule)
        for generation, flips, text in self.edits:
            rule, topology, _ = parsed(text)
            line.append(line[-1].then(Edit(generation, rule=rule, topology=topology), flips))
        if self.checkpoint:
            depth, generation, cells = self.checkpoint
            later = Snapshot(cells, line[depth].rule, line[depth].topology, generation)
            timeline.checkpoints.add(Checkpoint(line[depth], later), line)
        return Position(line[-1], self.generation)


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
                part, start = slice(start, start + count), start + count
                edits.append((generation, Blocks(keys[part], rows[part]), text))
            rule, topology, _ = parse_rule(about["rule"])
            label = msgspec.convert([about[name] for name in Label._fields], Label)
            cells, first = Blocks(arrays["keys"], arrays["rows"]), operator.index(about["start"])
            pattern = Snapshot(cells, rule, topology, first, label=label)
            path = about["path"] and Path(about["path"])
            keyframes = msgspec.convert(about.get("keyframes", []), list[Keyframe])
            if later := about.get("checkpoint"):
                later = *later, Blocks(arrays["later_keys"], arrays["later_rows"])
            return Recovered(pattern, edits, about["generation"], path, keyframes, later)

    def release(self, *, discard: bool) -> None:
        if discard:
            self.file.unlink(missing_ok=True)
        _unlock(self._lock)


class _Progress(NamedTuple):
    position: Position
    keyframes: tuple[Keyframe, ...]


class Recovery:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        self._file = self._folder / f"{secrets.token_hex(6)}.npz"
        self._lock = _lock_for(self._file)
        self._kept: _Progress | None = None  # What the file holds.
        self._writer: threading.Thread | None = None
        self._next_write, self._failing = 0.0, False

    def orphans(self) -> list[Orphan]:
        """Newest first. It also clears away the rest of what dead editors left."""
        # Listed first: an editor takes its lock before it writes.
        temporaries, found, alone = list(self._folder.glob(TEMPORARY_FILES)), [], True
        locked = (lock.with_suffix(".npz") for lock in self._folder.glob("*.lock"))
        for file in {*self._folder.glob("*.npz"), *locked}:
            try:
                (lock := _lock_for(file)).acquire(timeout=0)
                if file.exists():
                    found.append(Orphan(file, lock))
                else:
                    _unlock(lock)
            except OSError:  # A timeout is one: its editor is still running.
                alone = False
        for temporary in temporaries:
            with contextlib.suppress(OSError):
                if alone or time.time() - temporary.stat().st_mtime > _STALE_AFTER:
                    temporary.unlink()
        return sorted(found, key=lambda orphan: -orphan.modified)

    def keep(self, document: Document, *, now: bool = False) -> bool:
        """Bring the file up to date, if it is time. False while it is behind."""
        if self._writer:
            self._writer.join(None if now else 0)
            if self._writer.is_alive():
                return False
        if not (document.unsaved or document.keyframes_unsaved):
            self._discard()
            return True
        kept, work = self._kept, _Progress(document.timeline.position, tuple(document.keyframes))
        if work == kept:
            return True
        only_ran = (
            kept and kept.position.tip is work.position.tip and kept.keyframes == work.keyframes
        )
        due = self._next_write + (_PAUSE_WHILE_ONLY_RUNNING if only_ran else 0)
        if not now and time.monotonic() < due:
            return False
        self._writer = threading.Thread(target=self._write, args=(work, *_contents(document), now))
        self._writer.start()
        if now:
            self._writer.join()
        return now and self._kept == work

    @property
    def safe(self) -> bool:
        return self._kept is not None and not self._failing

    def close(self, *, discard: bool) -> None:
        if self._writer:
            self._writer.join()
        if discard:
            self._discard()
        _unlock(self._lock)

    def _discard(self) -> None:
        if self._kept:
            self._kept = None
            with contextlib.suppress(OSError):
                self._file.unlink()

    def _write(
        self, work: _Progress, about: dict[str, Any], cells: dict[str, list[Cells]], last_try: bool
    ) -> None:
        started = time.monotonic()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire(timeout=0)
            arrays: dict[str, Any] = {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}
            for prefix, parts in cells.items():
                planes = [*map(one_plane, parts)]
                for name in ("keys", "rows"):
                    pieces = [getattr(plane, name) for plane in planes]
                    alone = len(pieces) == 1  # Joining it would copy a giant.
                    arrays[prefix + name] = pieces[0] if alone else np.concatenate(pieces)
            with replacing(self._file) as temporary, temporary.open("wb") as file:
                np.savez(file, **arrays)
        except (GlifeError, OSError, MemoryError) as error:
            if last_try or not self._failing:
                notice(f"unsaved work will not survive a crash: {error}")
            self._failing = True
        else:
            if self._failing:
                notice("unsaved work is being kept again")
            self._kept, self._failing = work, False
        self._next_write = time.monotonic() + max(_PAUSE, 10 * (time.monotonic() - started))


def _contents(document: Document) -> tuple[dict[str, Any], dict[str, list[Cells]]]:
    """The description, and the cells by the prefix of their arrays' names."""
    timeline = document.timeline
    generation = max(document.engine.generation, timeline.line[-1].generation)
    first, edits = timeline.checkpoints.first, timeline.line[1:]
    about = {
        "version": VERSION,
        "title": document.title,
        "path": document.path and str(document.path.absolute()),
        **document.label._asdict(),
        "rule": rule_string(first.snapshot.rule, first.snapshot.topology),
        "start": first.generation,
        "generation": generation,
        "edits": [(e.generation, rule_string(e.rule, e.topology), len(e.flips)) for e in edits],
        "keyframes": msgspec.to_builtins(document.keyframes),
    }
    flips: list[Cells] = [Blocks.empty(), *(edit.flips for edit in edits)]
    cells = {"": [first.snapshot.cells], "edit_": flips}
    if (later := timeline.checkpoints.latest(timeline.line, generation)) is not first:
        about["checkpoint"] = later.change.depth, later.generation
        cells["later_"] = [later.snapshot.cells]
    return about, cells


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
