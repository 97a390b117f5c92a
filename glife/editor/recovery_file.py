"""A recovery file: a numpy .npz of the first cells, the edits since, and a JSON description.

It may also have a shot, and a later checkpoint that spares a long replay. Cells are blocks, or
from version 2 a tree. The edits that are blocks lie end to end in one pair of arrays.

Version 3 adds states: further planes of blocks, trees of glyphs, and the text of each rule file.
A headless host's file has no edits, only the board as it last was, and a `host` entry.
"""

import contextlib
import functools
import json
import operator
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from glife.core import Blocks, Cells, Label, Snapshot, layered, rule_string
from glife.core.rule import Spelled, parse_carried, source_of
from glife.core.trees import Root, StateTree, Tree
from glife.editor.document import Document, ShotPlan
from glife.editor.timeline import Change, Checkpoint, Position, Timeline
from glife.engine import Edit
from glife.system import InputError, replacing
from glife.system.files import real_path, size_and_time

VERSION = 3
_TREE_ARRAYS = "children", "leaves", "counts"


class Recovered(NamedTuple):
    pattern: Snapshot
    edits: list[tuple[int, Cells, Spelled]]  # Generation, flips, and the rule with its board.
    generation: int
    path: Path | None
    shot: ShotPlan
    checkpoint: tuple[int, int, Cells] | None  # How many edits it has, and its generation.

    def laid_on(self, timeline: Timeline) -> Position:
        """Where the work stood, for a timeline that starts with `pattern`."""
        line = timeline.line[:1]
        for generation, flips, (rule, topology) in self.edits:
            line.append(line[-1].then(Edit(generation, rule=rule, topology=topology), flips))
        if self.checkpoint:
            depth, generation, cells = self.checkpoint
            later = Snapshot(cells, line[depth].rule, line[depth].topology, generation)
            timeline.checkpoints.add(Checkpoint(line[depth], later), line)
        return Position(line[-1], self.generation)


class HostOutput(msgspec.Struct, frozen=True):
    """The file that a headless host was to save its board in, if any, as the host found it."""

    path: str | None = None  # Absolute.
    stamp: tuple[int, int] | None = None  # Its size and time, if it existed.

    @classmethod
    def found_at(cls, name: str | None) -> Self:
        """Describe the file of that name as it is now."""
        if name is None:
            return cls()
        file = real_path(name)
        return cls(str(file), size_and_time(file))

    def is_unchanged(self) -> bool:
        """Whether nothing has written, made or deleted the file since it was found."""
        return self.found_at(self.path).stamp == self.stamp


class Contents:
    """What goes in a recovery file. It is all in memory, so any thread can write it."""

    def __init__(
        self, title: str, start: Snapshot, edits: list[Change], generation: int, shot: ShotPlan
    ) -> None:
        sources: dict[str, int] = {}
        rules = [start.rule, *(edit.rule for edit in edits)]
        files = [sources.setdefault(source_of(rule), len(sources)) for rule in rules]
        self._about = {
            "version": VERSION,
            "title": title,
            "path": None,
            **start.label._asdict(),
            "rule": rule_string(start.rule, start.topology),
            "start": start.generation,
            "generation": generation,
            "edits": [
                (
                    e.generation,
                    rule_string(e.rule, e.topology),
                    len(e.flips) if isinstance(e.flips, Blocks) else None,
                )
                for e in edits
            ],
            "rule_files": [*sources],
            "rule_file_of": files,  # For the start, and then each edit.
            "keyframes": msgspec.to_builtins(shot.keyframes),
            "labels": msgspec.to_builtins(shot.labels),
            "font": shot.font,
        }
        self._edits = [edit.flips for edit in edits]
        self._cells = {"": start.cells}  # By the prefix of their arrays' names.

    @classmethod
    def of_document(cls, document: Document) -> Self:
        """An editor's work, from values that it holds anyway, without asking the GPU."""
        timeline = document.timeline
        generation = max(document.engine.generation, timeline.line[-1].generation)
        first = timeline.checkpoints.first
        start = replace(first.snapshot, label=document.metadata)
        contents = cls(document.title, start, timeline.line[1:], generation, document.shot)
        contents._about["path"] = document.path and str(document.path.absolute())
        if (later := timeline.checkpoints.latest(timeline.line, generation)) is not first:
            contents._about["checkpoint"] = later.change.depth, later.generation
            contents._cells["later_"] = later.snapshot.cells
        return contents

    @classmethod
    def of_shared_board(cls, board: Snapshot, output: HostOutput) -> Self:
        """A headless host's board."""
        name = Path(output.path).name if output.path else board.label.name
        title = f"{name} (shared)" if name else "A shared board"
        contents = cls(title, board, [], board.generation, ShotPlan())
        contents._about["host"] = msgspec.to_builtins(output)
        return contents

    def write(self, file: Path) -> None:
        arrays: dict[str, Any] = {
            "about": np.frombuffer(json.dumps(self._about).encode(), np.uint8)
        }
        spelled = [flips for flips in self._edits if isinstance(flips, Blocks)] or [Blocks.empty()]
        for name in ("keys", "rows"):
            pieces = [getattr(flips, name) for flips in spelled]
            alone = len(pieces) == 1  # Joining it would copy a giant.
            arrays[f"edit_{name}"] = pieces[0] if alone else np.concatenate(pieces)
        others = {
            f"edit{n}_": flips
            for n, flips in enumerate(self._edits)
            if not isinstance(flips, Blocks)
        }
        for prefix, cells in (self._cells | others).items():
            arrays |= {prefix + name: array for name, array in _arrays_of(cells).items()}
        with replacing(file, private=True) as temporary, temporary.open("wb") as stream:
            np.savez(stream, **arrays)


def read_summary(file: Path) -> tuple[str, HostOutput | None]:
    """Read a file's title and, if a headless host wrote it, that host's output."""
    with _opened(file) as (about, _):
        return str(about["title"]), msgspec.convert(about.get("host"), HostOutput | None)


def read_recovery(file: Path) -> Recovered:
    with _opened(file) as (about, arrays):
        keys, rows, edits, start = arrays["edit_keys"], arrays["edit_rows"], [], 0
        sources, parsed = about.get("rule_files", [""]), functools.cache(parse_carried)
        files = about.get("rule_file_of") or [0] * (1 + len(about["edits"]))
        for number, (generation, text, count) in enumerate(about["edits"]):
            spelled = parsed(text, sources[files[1 + number]])
            if count is None:
                edits.append((generation, _cells_in(arrays, f"edit{number}_"), spelled))
            else:
                part, start = slice(start, start + count), start + count
                edits.append((generation, Blocks(keys[part], rows[part]), spelled))
        rule, topology = parsed(about["rule"], sources[files[0]])
        label = msgspec.convert([about[name] for name in Label._fields], Label)
        first = operator.index(about["start"])
        pattern = Snapshot(_cells_in(arrays, ""), rule, topology, first, label=label)
        path = about["path"] and Path(about["path"])
        shot = msgspec.convert(about, ShotPlan)
        if later := about.get("checkpoint"):
            later = *later, _cells_in(arrays, "later_")
        return Recovered(pattern, edits, about["generation"], path, shot, later)


def _arrays_of(cells: Cells) -> dict[str, Any]:
    if isinstance(cells, Tree):
        root, kind = cells.packed(), "glyph_root" if isinstance(cells, StateTree) else "root"
        arrays = {name: getattr(root, name) for name in _TREE_ARRAYS}
        return arrays | {kind: (root.node, root.level)}
    return {
        f"{name}{bit or ''}": getattr(plane, name)
        for bit, plane in enumerate(cells.planes())
        for name in ("keys", "rows")
    }


def _cells_in(arrays: Any, prefix: str) -> Cells:
    for name, kind in (("root", Tree), ("glyph_root", StateTree)):
        if prefix + name in arrays:
            tables = (arrays[prefix + table] for table in _TREE_ARRAYS)
            return kind(Root(*tables, *arrays[prefix + name].tolist()))
    bits = ["", *(bit for bit in "1234567" if f"{prefix}keys{bit}" in arrays)]
    return layered(Blocks(arrays[f"{prefix}keys{n}"], arrays[f"{prefix}rows{n}"]) for n in bits)


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    try:
        with file.open("rb") as stream, np.load(stream) as arrays:
            about = json.loads(arrays["about"].tobytes())
            if about["version"] not in range(1, VERSION + 1):
                raise ValueError("a newer glife wrote it")
            yield about, arrays
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot recover {file}: {error}") from error
