"""Autosave: writing unsaved work to a recovery file that the next start offers after a crash.

The file is written on a thread, by an editor or by a *headless host*: a process with no window that
shares a board over the network. While that process runs, it holds a lock file beside the recovery
file. A recovery file that is left unlocked is an *orphan*. Only the user can read these files.

The work is a document's *timeline*: its starting pattern and its edits. Each edit is stored as its
*flips*, the XOR of the cells before and after it. A *checkpoint* is a copy of a later generation,
and a *shot* is the keyframes and labels of a planned video.
"""

import contextlib
import contextvars
import functools
import json
import operator
import secrets
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import filelock
import msgspec
import numpy as np

from glife.core import Blocks, Cells, Metadata, Rect, Snapshot, from_planes, rule_string
from glife.core.rule import ParsedRule, parse_rule_with_source, rule_file_source
from glife.core.trees import Root, StateTree, Tree
from glife.editor.bookmarks import Bookmarks
from glife.editor.description import Description
from glife.editor.document import Document
from glife.editor.save_points import SavePoint, SavePoints
from glife.editor.shot_plan import ShotPlan
from glife.editor.timeline import Change, Checkpoint, Position, Timeline
from glife.engine import Edit
from glife.recording.saved_work import Bookmark, View, view_of
from glife.render import Camera
from glife.system import GlifeError, InputError, atomic_write, log_warning
from glife.system.files import OWNER_ONLY, TEMPORARY_FILE_GLOB, real_path, size_and_mtime

# The format of a recovery file: a numpy .npz of the starting cells and the edits since.
#
# The array `about` holds a JSON header. The file may also have a shot, and a checkpoint that saves
# replaying many generations. Cells are stored as `Blocks`, a sparse set of small square bitmaps, or
# from version 2, as a quadtree. The flips of all the edits that are two-state `Blocks` are
# concatenated in two arrays: `edit_keys` for the bitmaps' positions and `edit_rows` for their bits.
#
# Version 3 adds multistate cells, as further bit planes or as a multistate quadtree, and the text
# of each rule file. A headless host's file has no edits, only its latest board and a `host` entry.
#
# Version 4 adds `shot`, which is the whole plan, in place of `keyframes`, `labels` and `font`, and
# `state`, which is a `DocumentState`.

VERSION = 4  # The version of the format that is written. Every earlier one can be read.
_TREE_ARRAY_NAMES = "children", "leaves", "counts"  # The stored names of a `Root`'s three tables.
_MAX_BIT_PLANES = 8  # The number of bits in a cell's state, at most.


class _StoredSavePoint(NamedTuple):
    """Which state of the document a file held, and that file's size and mtime."""

    file: str | None  # None stands for a built-in or empty pattern.
    depth: int | None  # How many of the edits it holds, or None if it has one that was undone.
    generation: int
    size_and_mtime: tuple[int, int] | None


class DocumentState(msgspec.Struct, frozen=True):
    """What a recovery file holds of a document, besides its cells, its description and its shot."""

    view: View | None = None
    bookmarks: tuple[Bookmark, ...] = ()
    bookmarks_in_file: tuple[Bookmark, ...] = ()
    bookmarks_key: str | None = None  # What the settings call the pattern.
    save_points: tuple[_StoredSavePoint, ...] = ()
    source: str | None = None  # The gallery name or the path that was opened.
    source_metadata: Metadata | None = None  # The part of the description that is not the user's.
    extent: Rect | None = None  # The rectangle that the opened file declared.
    unread_work: tuple[str, ...] = ()  # That file's lines of work that are damaged or newer.
    # The theme's name, the exposure and the hexagons of the shot, if it has its own.
    cell_style: tuple[str, float | None, bool] | None = None

    @classmethod
    def of_document(cls, document: Document, bookmarks: Bookmarks) -> Self:
        """Return the state of a document and its bookmarks, with no view."""
        branch = document.timeline.branch
        style = document.cell_style
        save_points = tuple(
            _StoredSavePoint(
                str(file) if file else None,
                tip.depth if tip.is_in(branch) else None,
                generation,
                stamp,
            )
            for file, ((tip, generation), stamp) in document.save_points.items()
        )
        return cls(
            bookmarks=bookmarks.all,
            bookmarks_in_file=bookmarks.in_file,
            bookmarks_key=bookmarks.key,
            save_points=save_points,
            source=document.source,
            source_metadata=document.description.source,
            extent=document.extent,
            unread_work=document.unread_work,
            cell_style=(style.theme.name, style.exposure, style.hexagons) if style else None,
        )


class RecoveredWork(NamedTuple):
    """The work that was read from a recovery file."""

    pattern: Snapshot  # The universe at the start of the timeline, before any edit.
    # For each edit: its generation, its flips, and the rule and board after it.
    edits: list[tuple[int, Cells, ParsedRule]]
    generation: int  # The generation to go to once the edits are restored.
    path: Path | None  # The file that the document's Save command wrote to.
    shot: ShotPlan
    # The checkpoint, if any: how many of the edits it includes, its generation, and its cells.
    checkpoint: tuple[int, int, Cells] | None
    description: Description
    state: DocumentState

    def attach_to(self, timeline: Timeline) -> Position:
        """Rebuild the edits on a timeline that starts at `pattern`. Return the position to go to.

        The checkpoint is added to the timeline, but the engine is left as it is.
        """
        branch = timeline.branch[:1]
        for generation, flips, (rule, topology) in self.edits:
            branch.append(
                branch[-1].followed_by(Edit(generation, rule=rule, topology=topology), flips)
            )
        if self.checkpoint:
            depth, generation, cells = self.checkpoint
            snapshot = Snapshot(cells, branch[depth].rule, branch[depth].topology, generation)
            timeline.checkpoints.add(Checkpoint(branch[depth], snapshot), branch)
        return Position(branch[-1], self.generation)

    def restore_save_points(self, save_points: SavePoints, position: Position) -> None:
        """Record again what each file held. `position` is the result of `attach_to`."""
        branch = position.tip.branch()
        for file, depth, generation, stamp in self.state.save_points:
            is_on_branch = depth is not None and depth in range(len(branch))
            tip = branch[depth or 0] if is_on_branch else Change.root(self.pattern)
            point = SavePoint(Position(tip, generation), stamp)
            save_points.restore(Path(file) if file else None, point)


class HostOutput(msgspec.Struct, frozen=True):
    """A headless host's output file, with its size and mtime when the host first looked at it."""

    path: str | None = None  # The absolute path, or None if the host has no output file.
    stamp: tuple[int, int] | None = None  # The file's size and mtime, or None if it did not exist.

    @classmethod
    def from_path(cls, name: str | None) -> Self:
        """Return a record of the path, size and mtime that the file called `name` has now."""
        if name is None:
            return cls()
        file = real_path(name)
        return cls(str(file), size_and_mtime(file))

    def is_unchanged(self) -> bool:
        """Return whether the file's size and mtime are still the recorded ones."""
        return self.from_path(self.path).stamp == self.stamp


class RecoveryContents:
    """The data to write to a recovery file. It is all in memory, so any thread can write it."""

    def __init__(
        self, title: str, start: Snapshot, edits: list[Change], generation: int, shot: ShotPlan
    ) -> None:
        """Gather the starting pattern `start`, the `edits` since, and the `generation` reached.

        `title` is the name under which the work will be offered for recovery.
        """
        rule_files: dict[str, int] = {}  # The index of each distinct rule file, by its text.
        rules = [start.rule, *(edit.rule for edit in edits)]
        indices = [rule_files.setdefault(rule_file_source(rule), len(rule_files)) for rule in rules]
        self._header = {
            "version": VERSION,
            "title": title,
            "path": None,
            **start.metadata._asdict(),
            "rule": rule_string(start.rule, start.topology),
            "start": start.generation,
            "generation": generation,
            "edits": [
                (
                    edit.generation,
                    rule_string(edit.rule, edit.topology),
                    len(edit.flips) if isinstance(edit.flips, Blocks) else None,
                )
                for edit in edits
            ],
            "rule_files": [*rule_files],
            "rule_file_of": indices,  # For the start, and then each edit.
            "shot": msgspec.to_builtins(shot, enc_hook=float),
        }
        self._edit_flips = [edit.flips for edit in edits]
        self._cells_by_prefix = {"": start.cells}  # The key begins their arrays' names.

    @classmethod
    def of_document(cls, document: Document, state: DocumentState) -> Self:
        """Gather a document's work from its timeline, without reading cells from the engine."""
        timeline = document.timeline
        generation = max(document.engine.generation, timeline.branch[-1].generation)
        first = timeline.checkpoints.first
        start = replace(first.snapshot, metadata=document.description.metadata)
        contents = cls(document.title, start, timeline.branch[1:], generation, document.shot)
        contents._header["path"] = document.path and str(document.path.absolute())
        contents._header["state"] = msgspec.to_builtins(state)
        later = timeline.checkpoints.latest(timeline.branch, generation)
        if later is not first:
            contents._header["checkpoint"] = later.change.depth, later.generation
            contents._cells_by_prefix["later_"] = later.snapshot.cells
        return contents

    @classmethod
    def of_shared_board(cls, board: Snapshot, output: HostOutput) -> Self:
        """Gather a headless host's work: its board, and the file that it was to be saved in."""
        name = Path(output.path).name if output.path else board.metadata.name
        title = f"{name} (shared)" if name else "A shared board"
        contents = cls(title, board, [], board.generation, ShotPlan())
        contents._header["host"] = msgspec.to_builtins(output)
        return contents

    def write(self, file: Path) -> None:
        """Write the recovery file atomically, readable by its owner alone."""
        header = np.frombuffer(json.dumps(self._header).encode(), np.uint8)
        arrays: dict[str, Any] = {"about": header}
        block_edits = [flips for flips in self._edit_flips if isinstance(flips, Blocks)]
        for name in ("keys", "rows"):
            pieces = [getattr(flips, name) for flips in block_edits or [Blocks.empty()]]
            # Concatenating a single piece would copy it, and it may be very large.
            arrays[f"edit_{name}"] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        other_edits = {
            f"edit{number}_": flips
            for number, flips in enumerate(self._edit_flips)
            if not isinstance(flips, Blocks)
        }
        for prefix, cells in (self._cells_by_prefix | other_edits).items():
            arrays |= {prefix + name: array for name, array in _encode_cells(cells).items()}
        with atomic_write(file, private=True) as temporary, temporary.open("wb") as stream:
            np.savez(stream, **arrays)


def read_summary(file: Path) -> tuple[str, HostOutput | None]:
    """Read a recovery file's title and, if a headless host wrote it, that host's output file."""
    with _open_archive(file) as (header, _):
        return str(header["title"]), msgspec.convert(header.get("host"), HostOutput | None)


def read_recovery(file: Path) -> RecoveredWork:
    """Read a recovery file of any version, or raise an InputError if it is damaged."""
    with _open_archive(file) as (header, arrays):
        (rule, topology), *edit_rules = _read_rules(header)
        edits = _read_edits(header, arrays, edit_rules)
        metadata = msgspec.convert([header[name] for name in Metadata._fields], Metadata)
        start = operator.index(header["start"])
        state = msgspec.convert(header.get("state", {}), DocumentState)
        pattern = Snapshot(_decode_cells(arrays, ""), rule, topology, start, state.extent, metadata)
        if "state" in header:
            description = Description(metadata, state.source_metadata)
        else:
            description = Description.of_opened(metadata)
        path = header["path"] and Path(header["path"])
        shot = msgspec.convert(header.get("shot", header), ShotPlan)
        checkpoint = header.get("checkpoint")
        if checkpoint:
            checkpoint = *checkpoint, _decode_cells(arrays, "later_")
        generation = header["generation"]
        return RecoveredWork(pattern, edits, generation, path, shot, checkpoint, description, state)


def _read_rules(header: dict[str, Any]) -> list[ParsedRule]:
    """Parse the rule and board of the starting pattern, and then those of each edit."""
    names = [header["rule"], *(name for _, name, _ in header["edits"])]
    rule_files = header.get("rule_files", [""])
    indices = header.get("rule_file_of") or [0] * len(names)
    parse = functools.cache(parse_rule_with_source)  # Compiling a rule file may take seconds.
    return [parse(name, rule_files[indices[number]]) for number, name in enumerate(names)]


def _read_edits(
    header: dict[str, Any], arrays: Any, rules: list[ParsedRule]
) -> list[tuple[int, Cells, ParsedRule]]:
    """Return each edit's generation and flips, with its rule and board from `rules`.

    `header` is the recovery file's JSON header, and `arrays` holds its numpy arrays by name.
    """
    keys = arrays["edit_keys"]
    rows = arrays["edit_rows"]
    edits = []
    offset = 0
    for number, (generation, _, block_count) in enumerate(header["edits"]):
        if block_count is None:
            flips = _decode_cells(arrays, f"edit{number}_")
        else:
            end = offset + block_count
            flips = Blocks(keys[offset:end], rows[offset:end])
            offset = end
        edits.append((generation, flips, rules[number]))
    return edits


def _encode_cells(cells: Cells) -> dict[str, Any]:
    """Return the arrays that store some cells, by name."""
    if isinstance(cells, Tree):
        root = cells.standalone_root()
        root_name = "glyph_root" if isinstance(cells, StateTree) else "root"
        tables = root.children, root.leaves, root.node_populations
        arrays = dict(zip(_TREE_ARRAY_NAMES, tables, strict=True))
        return arrays | {root_name: (root.node, root.level)}
    return {
        f"{name}{bit or ''}": getattr(plane, name)
        for bit, plane in enumerate(cells.planes())
        for name in ("keys", "rows")
    }


def _decode_cells(arrays: Any, prefix: str) -> Cells:
    """Rebuild the cells that are stored in the arrays whose names begin with `prefix`."""
    for root_name, tree_class in (("root", Tree), ("glyph_root", StateTree)):
        if prefix + root_name in arrays:
            tables = (arrays[prefix + name] for name in _TREE_ARRAY_NAMES)
            return tree_class(Root(*tables, *arrays[prefix + root_name].tolist()))
    higher_bits = (str(bit) for bit in range(1, _MAX_BIT_PLANES) if f"{prefix}keys{bit}" in arrays)
    return from_planes(
        Blocks(arrays[f"{prefix}keys{suffix}"], arrays[f"{prefix}rows{suffix}"])
        for suffix in ("", *higher_bits)
    )


@contextlib.contextmanager
def _open_archive(file: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    """Open a recovery file as its header and its arrays, turning any fault into an InputError."""
    try:
        with file.open("rb") as stream, np.load(stream) as arrays:
            header = json.loads(arrays["about"].tobytes())
            if header["version"] not in range(1, VERSION + 1):
                raise ValueError("a newer glife wrote it")
            yield header, arrays
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot recover {file}: {error}") from error


# When to write, and locking.

_MIN_WRITE_INTERVAL = 1.0  # The fewest seconds between two autosaves.
_WRITE_INTERVAL_FACTOR = 10  # The interval is also at least this multiple of a write's duration.
_EXTRA_INTERVAL_WITHOUT_EDITS = 30.0  # Seconds added to the interval if nothing was edited.
_STALE_TEMPORARY_SECONDS = 600.0  # A temporary file this old belongs to no running editor.
_PRIVATE_FOLDER_MODE = 0o700  # Permissions that admit only the folder's owner.


class Orphan:
    """The recovery file of a process that has exited, locked so that only we recover it."""

    def __init__(self, file: Path, lock: filelock.BaseFileLock) -> None:
        self.file = file
        self._lock = lock
        self.modified = file.stat().st_mtime  # In seconds since the epoch.
        self.title = file.name
        self.host_output: HostOutput | None = None  # Only a headless host's file has one.
        with contextlib.suppress(InputError):  # Recovering a damaged file says what is wrong.
            self.title, self.host_output = read_summary(file)

    def read(self) -> RecoveredWork:
        """Read the work in the file, or raise an InputError if it is damaged."""
        return read_recovery(self.file)

    def release(self, *, discard: bool) -> None:
        """Unlock the file, and with `discard`, delete it."""
        if discard:
            self.file.unlink(missing_ok=True)
        _unlock(self._lock)


class Revision(NamedTuple):
    """A version of the work to autosave. Equal revisions would give the same recovery file."""

    edits: object  # Any value that changes with each edit, and not with running.
    generation: int
    view: View | None = None


class Recovery:
    """The writer of this process's recovery file in `folder`, and the finder of orphans there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "recovery"
        # The names sort in the order in which the tabs were opened, which recovery restores.
        self.file = self._folder / f"{time.time_ns():016x}-{secrets.token_hex(6)}.npz"
        self._lock = _lock_for(self.file)
        self._written_revision: Revision | None = None  # What the file holds.
        self._writer: threading.Thread | None = None
        self._next_write_time = 0.0
        self._last_write_failed = False
        _make_private(self._folder)

    def find_orphans(self) -> list[Orphan]:
        """Lock and return the abandoned recovery files, newest first.

        Also delete the lock files and temporary files that crashed processes have left.
        """
        # These are listed before the locks, since an editor takes its lock before it writes.
        temporaries = list(self._folder.glob(TEMPORARY_FILE_GLOB))
        orphans = []
        others_running = False
        with_lock_file = (lock.with_suffix(".npz") for lock in self._folder.glob("*.lock"))
        for file in {*self._folder.glob("*.npz"), *with_lock_file}:
            try:
                lock = _lock_for(file)
                lock.acquire(timeout=0)
                if file.exists():
                    orphans.append(Orphan(file, lock))
                else:
                    _unlock(lock)
            except OSError:  # That includes a timeout, which means that its editor is running.
                others_running = True
        for temporary in temporaries:
            with contextlib.suppress(OSError):
                age = time.time() - temporary.stat().st_mtime
                if not others_running or age > _STALE_TEMPORARY_SECONDS:
                    temporary.unlink()
        return sorted(orphans, key=lambda orphan: -orphan.modified)

    def autosave(
        self, document: Document, view: Camera, bookmarks: Bookmarks, *, now: bool = False
    ) -> bool:
        """Autosave a document if a write is due. Return whether the file is up to date.

        With `now`, write at once and wait. If the document has no unsaved work, the file is
        deleted. Moving the view makes no write due, so the view is the one at the last write.
        """
        if not self._writer_is_done(wait=now):
            return False
        if not (document.unsaved or bookmarks.is_unsaved):
            self._delete_file()
            return True
        last_edit, generation = document.timeline.position
        state = DocumentState.of_document(document, bookmarks)
        edits = last_edit, document.shot, document.description, document.path, state
        revision = Revision(edits, generation, view_of(view))
        written = self._written_revision
        if not now and written and revision._replace(view=written.view) == written:
            return True
        state = msgspec.structs.replace(state, view=revision.view)
        return self.autosave_revision(
            revision, lambda: RecoveryContents.of_document(document, state), now=now
        )

    def autosave_revision(
        self, revision: Revision, gather: Callable[[], RecoveryContents], *, now: bool = False
    ) -> bool:
        """Autosave `revision` if a write is due. Return whether the file is up to date.

        `gather` returns the data, and is called only if the file is to be written. With `now`,
        write at once and wait.
        """
        if not self._writer_is_done(wait=now):
            return False
        if revision == self._written_revision:
            return True
        due = self._next_write_time
        if self._written_revision and self._written_revision.edits == revision.edits:
            due += _EXTRA_INTERVAL_WITHOUT_EDITS
        started = time.monotonic()
        if not now and started < due:
            return False
        try:
            contents = gather()
        except (GlifeError, MemoryError) as error:
            self._note_failure(error, always_warn=now)
            self._schedule_next_write(started)
            return False
        context = contextvars.copy_context()  # It says which editor gets the writer's notices.
        self._writer = threading.Thread(
            target=context.run, args=(self._write, revision, contents, started, now)
        )
        try:
            self._writer.start()
        except RuntimeError:  # Python 3.12 starts no thread as it exits, when a widget closes.
            self._writer = None
            self._write(revision, contents, started, now)
        self._writer_is_done(wait=now)
        return now and self._written_revision == revision

    def read(self) -> RecoveredWork | None:
        """Read back what this process last wrote, if anything, once any write has finished."""
        self._writer_is_done(wait=True)
        return read_recovery(self.file) if self._written_revision else None

    @property
    def has_saved_work(self) -> bool:
        """Whether the file holds some work, and the last write succeeded."""
        return self._written_revision is not None and not self._last_write_failed

    def close(self, *, discard: bool) -> None:
        """Wait for any write, and release the lock. With `discard`, delete the file."""
        if self._writer:
            self._writer.join()
        if discard:
            self._delete_file()
        _unlock(self._lock)

    def _writer_is_done(self, *, wait: bool) -> bool:
        """Return whether no write is in progress. With `wait`, first wait for any write to end."""
        if self._writer:
            self._writer.join(None if wait else 0)
        return not (self._writer and self._writer.is_alive())

    def _delete_file(self) -> None:
        """Delete this process's recovery file, if it has written one."""
        if self._written_revision:
            self._written_revision = None
            with contextlib.suppress(OSError):
                self.file.unlink()

    def _write(
        self, revision: Revision, contents: RecoveryContents, started: float, always_warn: bool
    ) -> None:
        """Write the file, on the writer's thread. `started` is when gathering `contents` began.

        With `always_warn`, warn of a failure even if the previous write failed too.
        """
        try:
            self._folder.mkdir(_PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
            if not self._lock.is_locked:
                _make_private(self._folder)  # An older glife may have made it in the meantime.
                self._lock.acquire(timeout=0)
            contents.write(self.file)
        except (GlifeError, OSError, MemoryError) as error:
            self._note_failure(error, always_warn=always_warn)
        else:
            if self._last_write_failed:
                log_warning("autosave is working again")
            self._written_revision = revision
            self._last_write_failed = False
        self._schedule_next_write(started)

    def _note_failure(self, error: Exception, *, always_warn: bool) -> None:
        """Record a failed write. Warn if the previous write succeeded, or with `always_warn`."""
        if always_warn or not self._last_write_failed:
            reason = str(error) or "there is too little free memory"
            log_warning(f"unsaved work will not survive a crash: {reason}")
        self._last_write_failed = True

    def _schedule_next_write(self, started: float) -> None:
        """Set the time of the next write, given when the last one `started`.

        The interval is long enough that writing takes at most a tenth of the time.
        """
        now = time.monotonic()
        interval = max(_MIN_WRITE_INTERVAL, _WRITE_INTERVAL_FACTOR * (now - started))
        self._next_write_time = now + interval


def _make_private(folder: Path) -> None:
    """Make a folder and its files private to the user. Older releases left them readable."""
    with contextlib.suppress(OSError):  # There may be no folder, or a disk that has no modes.
        if folder.is_dir():
            folder.chmod(_PRIVATE_FOLDER_MODE)
        for file in folder.iterdir():
            with contextlib.suppress(OSError):
                if file.is_file() and not file.is_symlink():
                    file.chmod(OWNER_ONLY)


def _lock_for(file: Path) -> filelock.BaseFileLock:
    """Return the lock that guards a recovery file, without acquiring it."""
    return filelock.FileLock(file.with_suffix(".lock"), mode=OWNER_ONLY, thread_local=False)


def _unlock(lock: filelock.BaseFileLock) -> None:
    """Release a lock, if it is held, and delete its lock file."""
    if lock.is_locked:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
