"""The format of a recovery file: a numpy .npz of the starting cells and the edits since.

The array `about` holds a JSON header. The file may also have a planned shot, and a later checkpoint
that saves a long replay. Cells are stored as blocks or, from version 2, as a quadtree. All the
edits that are two-state blocks are concatenated in one pair of arrays.

Version 3 adds multistate cells, as further bit planes or as a quadtree of glyphs, and the text of
each rule file. A headless host's file has no edits, only its latest board and a `host` entry.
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

from glife.core import Blocks, Cells, Metadata, Snapshot, from_planes, rule_string
from glife.core.rule import ParsedRule, parse_rule_with_source, rule_file_source
from glife.core.trees import Root, StateTree, Tree
from glife.editor.document import Document, ShotPlan
from glife.editor.timeline import Change, Checkpoint, Position, Timeline
from glife.engine import Edit
from glife.system import InputError, atomic_write
from glife.system.files import real_path, size_and_mtime

VERSION = 3  # The version of the format that is written. Every earlier one can be read.
_TREE_ARRAY_NAMES = "children", "leaves", "counts"  # The fields of a quadtree's `Root` to store.
_MAX_BIT_PLANES = 8


class RecoveredWork(NamedTuple):
    """The work that was read from a recovery file."""

    pattern: Snapshot  # The universe at the start of the timeline, before any edit.
    edits: list[tuple[int, Cells, ParsedRule]]  # Generation, flips, and the rule with its board.
    generation: int  # The one to return to.
    path: Path | None  # The document's own file.
    shot: ShotPlan
    checkpoint: tuple[int, int, Cells] | None  # The number of edits applied, generation and cells.

    def attach_to(self, timeline: Timeline) -> Position:
        """Rebuild the edits on a timeline that starts at `pattern`. Return the position to go to.

        The checkpoint is added to the timeline, but the engine is left as it is.
        """
        line = timeline.line[:1]
        for generation, flips, (rule, topology) in self.edits:
            line.append(line[-1].followed_by(Edit(generation, rule=rule, topology=topology), flips))
        if self.checkpoint:
            depth, generation, cells = self.checkpoint
            snapshot = Snapshot(cells, line[depth].rule, line[depth].topology, generation)
            timeline.checkpoints.add(Checkpoint(line[depth], snapshot), line)
        return Position(line[-1], self.generation)


class HostOutput(msgspec.Struct, frozen=True):
    """The file that a headless host was to save its board in, if any, as the host found it."""

    path: str | None = None  # Absolute.
    stamp: tuple[int, int] | None = None  # Its size and modification time, if it existed.

    @classmethod
    def found_at(cls, name: str | None) -> Self:
        """Describe the file of that name as it is now."""
        if name is None:
            return cls()
        file = real_path(name)
        return cls(str(file), size_and_mtime(file))

    def is_unchanged(self) -> bool:
        """Return whether nothing has written, created or deleted the file since it was found."""
        return self.found_at(self.path).stamp == self.stamp


class RecoveryContents:
    """The data to write to a recovery file. It is all in memory, so any thread can write it."""

    def __init__(
        self, title: str, start: Snapshot, edits: list[Change], generation: int, shot: ShotPlan
    ) -> None:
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
            "keyframes": msgspec.to_builtins(shot.keyframes),
            "labels": msgspec.to_builtins(shot.labels),
            "font": shot.font,
        }
        self._edit_flips = [edit.flips for edit in edits]
        self._cells_by_prefix = {"": start.cells}  # The key begins their arrays' names.

    @classmethod
    def of_document(cls, document: Document) -> Self:
        """Gather a document's work from its timeline, without reading cells from the engine."""
        timeline = document.timeline
        generation = max(document.engine.generation, timeline.line[-1].generation)
        first = timeline.checkpoints.first
        start = replace(first.snapshot, metadata=document.metadata)
        contents = cls(document.title, start, timeline.line[1:], generation, document.shot)
        contents._header["path"] = document.path and str(document.path.absolute())
        later = timeline.checkpoints.latest(timeline.line, generation)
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
        pattern = Snapshot(_decode_cells(arrays, ""), rule, topology, start, metadata=metadata)
        path = header["path"] and Path(header["path"])
        shot = msgspec.convert(header, ShotPlan)
        checkpoint = header.get("checkpoint")
        if checkpoint:
            checkpoint = *checkpoint, _decode_cells(arrays, "later_")
        return RecoveredWork(pattern, edits, header["generation"], path, shot, checkpoint)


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
    """Return each edit's generation and flips, with its entry in `rules`."""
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
        arrays = {name: getattr(root, name) for name in _TREE_ARRAY_NAMES}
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
