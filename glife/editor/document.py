"""What is being edited: a timeline, its named undo steps, its keyframes, and where it is saved."""

import contextlib
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from glife.core.blocks import Blocks
from glife.core.pattern import Pattern, blocks_of, with_blocks
from glife.core.placement import on_board
from glife.core.rect import Rect
from glife.core.rule import Rule
from glife.core.topology import Topology
from glife.editor.history.checkpoints import on_line
from glife.editor.history.edits import Edit, Position
from glife.editor.history.holdings import Holdings
from glife.editor.history.timeline import Timeline
from glife.engine.protocol import Engine
from glife.recording.script import Keyframe, Script

PaintMode = Literal["or", "xor", "erase"]

SHOT_FRAME = 1280, 720
_READ_AT_ONCE = 2**24  # Live cells.


class Step(NamedTuple):
    name: str
    before: Position
    after: Position


class Document:
    """All that happens between one `begin` and the next is one undo step, under its name."""

    def __init__(self, engine: Engine, pattern: Pattern, path: Path | None = None) -> None:
        self.engine, self.timeline = engine, Timeline(engine, pattern)
        self.about = replace(with_blocks(pattern, Blocks.empty()), extent=None)
        self.path = path  # Where Save writes.
        self.holdings = Holdings()
        self.keyframes: list[Keyframe] = []
        self.saved_keyframes: tuple[Keyframe, ...] = ()
        self._undo: list[Step] = []
        self._redo: list[Step] = []
        self._name, self._since = "Run", self.timeline.position

    @property
    def title(self) -> str:
        return self.path.name if self.path else self.about.name or "Untitled"

    @property
    def unsaved(self) -> bool:
        """Whether no file leads to what is shown, or to the last edit. Running is not an edit."""
        timeline, holdings = self.timeline, self.holdings
        shown = holdings.leads_to(timeline.applied, self.engine.generation)
        own = holdings.state_in(self.path)
        undone = own is not None and not on_line((own.tip, own.tip.generation), timeline.line)
        return undone or not (shown and holdings.has_edit(timeline.line[-1]))

    @property
    def keyframes_unsaved(self) -> bool:
        return bool(self.keyframes) and tuple(self.keyframes) != self.saved_keyframes

    @property
    def start_edit(self) -> Edit:
        """The last one made at the first generation."""
        return [edit for edit in self.timeline.line if edit.generation == self.timeline.start][-1]

    @property
    def undo_name(self) -> str | None:
        return self._name if self._moved else self._undo[-1].name if self._undo else None

    @property
    def redo_name(self) -> str | None:
        return self._redo[-1].name if self._redo and not self._moved else None

    def begin(self, name: str = "Run") -> None:
        if self._moved:
            self._undo.append(Step(self._name, self._since, self.timeline.position))
            self._redo.clear()
        self._name, self._since = name, self.timeline.position

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[None]:
        self.begin(name)
        try:
            yield
        finally:
            self.begin()

    def undo(self) -> Generator[float, None, None]:
        self.begin()
        if self._undo:
            self._redo.append(self._undo.pop())
            yield from self._return_to(self._redo[-1].before)

    def redo(self) -> Generator[float, None, None]:
        self.begin()
        if self._redo:
            self._undo.append(self._redo.pop())
            yield from self._return_to(self._undo[-1].after)

    def go_to(self, generation: int) -> Generator[float, None, None]:
        timeline = self.timeline
        return timeline.travel(Position(timeline.line[-1], max(generation, timeline.start)))

    def paint(self, cells: Blocks, mode: PaintMode, cleared: Rect | None = None) -> None:
        """Combine `cells` with the universe, after emptying `cleared`. It costs their size."""
        cells = cells.clipped(self.engine.topology.rect)
        if mode == "xor" and not cleared:
            self._edit(cells)
            return
        before = self.engine.read_blocks(cells.keys)
        removed = self.engine.read(cleared) if cleared else Blocks.empty()
        before, kept = before | removed, before - removed
        after = kept | cells if mode == "or" else kept ^ cells if mode == "xor" else kept - cells
        self._edit(before ^ after)

    def reconfigure(self, rule: Rule, topology: Topology) -> None:
        """Change the rule or the board, keeping every cell that can be kept."""
        engine, flips = self.engine, Blocks.empty()
        if engine.bounds and not topology.rect.contains(engine.bounds):
            cells = engine.read()
            flips = cells ^ blocks_of(on_board(Pattern(cells), topology))
        if (rule, topology) != (engine.rule, engine.topology):
            self.timeline.edit(flips, rule, topology)

    def script(self, theme: str) -> Script:
        return Script(tuple(self.keyframes), frame=SHOT_FRAME, theme=theme)

    def start(self) -> tuple[Position, Pattern]:
        """The first generation, with the edits that were made to it."""
        first, last = self.timeline.checkpoints.first, self.start_edit
        cells = Blocks.toggled([first.cells, *(edit.flips for edit in last.line())])
        pattern = replace(with_blocks(self.about, cells), rule=last.rule, topology=last.topology)
        return Position(last, first.generation), pattern

    def snapshot(self, region: Rect | None = None) -> Generator[float, None, Pattern]:
        """The cells as a pattern, read in bands if they are many."""
        engine = self.engine
        area, parts = region or engine.bounds, [Blocks.empty()]
        if area:
            # Bands start on tile rows, so their blocks follow each other in order.
            bands = 1 + engine.population // _READ_AT_ONCE
            height = 128 * (area.height // 128 // bands + 2)
            for top in range(area.y // 128 * 128, area.bottom, height):
                parts.append(engine.read(Rect(area.x, top, area.width, height).intersection(area)))
                yield (top - area.y) / area.height
        keys = np.concatenate([part.keys for part in parts])
        rows = np.concatenate([part.rows for part in parts])
        about = Pattern() if region else self.about
        return replace(
            with_blocks(about, Blocks(keys, rows)),
            rule=engine.rule,
            topology=Topology() if region else engine.topology,
            generation=engine.generation,
        )

    @property
    def _moved(self) -> bool:
        return self.timeline.position != self._since

    def _edit(self, flips: Blocks) -> None:
        if flips:
            self.timeline.edit(flips, self.engine.rule, self.engine.topology)

    def _return_to(self, position: Position) -> Generator[float, None, None]:
        try:
            yield from self.timeline.travel(position)
        finally:
            self._since = self.timeline.position
