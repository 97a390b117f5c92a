"""The selected rectangle, and the floating pattern that is about to be put down."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import or_, sub
from typing import NamedTuple

from glife.core import Blocks, Cells, Rect, Snapshot, combined, toggled
from glife.core.placement import carried_over
from glife.core.planes import in_state
from glife.core.soup import fresh_seed, random_cells
from glife.editor.document import Document
from glife.editor.drawing.shapes import Cell
from glife.editor.history import Change
from glife.editor.storage import PasteMode
from glife.system import InputError, Work

Turn = Callable[[Snapshot], Snapshot]

_COUNTED_BYTES = 2**24


@dataclass(frozen=True)
class Floating:
    """A pattern that follows the pointer. Its extent starts at (0, 0)."""

    pattern: Snapshot
    grip: Cell  # The cell of it that is under the pointer.
    name: str  # Of the undo step.
    lifted_from: Rect | None = None
    turns: tuple[Turn, ...] = ()  # Since it was picked up.

    @staticmethod
    def of(pattern: Snapshot, name: str) -> "Floating":
        frame = pattern.frame
        if frame is None or not pattern.population:
            raise InputError("that pattern has no live cells")
        at_origin = replace(pattern, extent=frame).moved(-frame.x, -frame.y)
        return Floating(at_origin, (frame.width // 2, frame.height // 2), name)

    def rect_at(self, cell: Cell) -> Rect:
        assert self.pattern.extent is not None
        return self.pattern.extent.moved(cell[0] - self.grip[0], cell[1] - self.grip[1])

    def become(self, later: Snapshot) -> "Floating":
        """With other cells, which lie where they do now. A snug extent stays snug."""
        frame = later.bounds if self.pattern.extent == self.pattern.bounds else later.frame
        assert frame is not None
        pattern = replace(later, extent=frame).moved(-frame.x, -frame.y)
        return replace(self, pattern=pattern, grip=(self.grip[0] - frame.x, self.grip[1] - frame.y))


class _Apart(NamedTuple):
    """A part that has been moved over other cells. It is told from them until they change."""

    when: tuple[Change, int, Rect | None]
    own: Snapshot
    beneath: Cells


_Hold = tuple[Rect | None, _Apart | None]


class Selection:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.rect: Rect | None = None
        self.floating: Floating | None = None
        self._apart: _Apart | None = None
        self._moves: dict[Change, tuple[_Hold, _Hold]] = {}  # Before each, and after it.

    @property
    def population(self) -> int | None:
        """None if counting would stall the window."""
        engine, rect = self.document.engine, self._rect
        if not (bounds := engine.bounds) or rect.contains(bounds):
            return engine.population
        if not (part := rect.intersection(bounds)):
            return 0
        quick = part.width * part.height <= 8 * _COUNTED_BYTES or engine.saves_within(
            _COUNTED_BYTES
        )
        return engine.save(part).population if quick else None

    @property
    def state(self) -> tuple[Change, int, Rect | None]:
        """While it stays equal, so do the selected cells."""
        return self.document.timeline.applied, self.document.engine.generation, self.rect

    @property
    def beneath(self) -> Cells:
        """The selected cells that are not its `own`, or that lie under those."""
        apart = self._still_apart()
        return apart.beneath if apart else Blocks.empty()

    def own(self) -> Snapshot:
        """The selected cells, but for any that it has only been nudged or advanced over."""
        apart = self._still_apart()
        return apart.own if apart else self.pattern()

    def keep_apart(self, own: Snapshot, others: Cells) -> None:
        self._apart = _Apart(self.state, own, others.clipped(self._rect))

    def go_back_or_on(self, work: Work[None]) -> Work[None]:
        """If that takes back a move of the selected cells, or makes it again, it goes with them."""
        was, generation, _ = self.state
        yield from work
        now = self.document.timeline.applied
        if generation == self.document.engine.generation:
            if was.parent is now and was in self._moves:
                self.rect, self._apart = self._moves[was][0]
            elif now.parent is was and now in self._moves:
                self.rect, self._apart = self._moves[now][1]

    def nudge(self, dx: int, dy: int) -> None:
        if floating := self.floating:
            self.floating = replace(floating, grip=(floating.grip[0] - dx, floating.grip[1] - dy))
        else:
            self.exchange("Nudge", self.own().moved(dx, dy))

    def exchange(self, name: str, part: Snapshot) -> None:
        """Put `part` in place of its own cells, and select it."""
        document, old, beneath = self.document, self._rect, self.beneath
        self._require_on_board(part)
        frame = part.frame and part.frame.intersection(document.engine.topology.rect)
        if frame is None:
            return
        there = document.engine.save(frame).cells
        others = combined(or_, combined(sub, there, there.clipped(old)), beneath)
        with self._moving(name):
            document.paint(combined(or_, beneath, part.cells), "or", old)
            self.select(frame)
            self.keep_apart(replace(part, extent=frame), others)

    def select(self, rect: Rect | None) -> None:
        self.rect = rect and rect.intersection(self.document.engine.topology.rect)

    def pattern(self) -> Snapshot:
        return self._pattern_in(self._rect)

    def shrink(self) -> None:
        self.rect = self.pattern().bounds or self.rect

    def clear_inside(self, name: str = "Clear") -> None:
        with self.document.step(name):
            self.document.paint(Blocks.empty(), "or", self._rect)

    def clear_outside(self) -> None:
        with self.document.step("Clear Outside"):
            self.document.paint(self.pattern().cells, "or", self.document.engine.bounds)

    def invert(self, state: int = 1) -> None:
        """Empty cells get this state, and the others are emptied."""
        with self.document.step("Invert"):
            self.document.paint(in_state(Blocks.filled(self._rect), state), "xor")

    def fill(self, density: float) -> None:
        with self.document.step("Random Fill"):
            soup = random_cells(self._rect, density, fresh_seed(), self.document.engine.rule)
            self.document.paint(soup, "or", self._rect)

    def transform(self, name: str, change: Turn) -> None:
        """Turn or flip the floating pattern, or else the selected cells about their middle."""
        if floating := self.floating:
            turned = change(floating.pattern)
            assert turned.extent is not None
            grip = turned.extent.width // 2, turned.extent.height // 2
            self.floating = replace(
                floating, pattern=turned, grip=grip, turns=(*floating.turns, change)
            )
            return
        old, turned = self._rect, change(self.pattern())
        assert turned.extent is not None
        # Rounding towards zero brings four turns back to where they began.
        dx, dy = (int((a - b) / 2) for a, b in zip(old[2:], turned.extent[2:], strict=True))
        self._put(name, turned.moved(dx, dy), "or", old)

    def lift(self, cell: Cell) -> None:
        """Pick the selected cells up by this one. They stay in the universe until they are put."""
        rect = self._rect
        grip = cell[0] - rect.x, cell[1] - rect.y
        self.floating = Floating(self._lifted(rect), grip, "Move", rect)

    def put_down(self, cell: Cell, mode: PasteMode, *, keep: bool = False) -> None:
        floating = self.floating
        assert floating is not None
        pattern, target = floating.pattern, floating.rect_at(cell)
        if floating.lifted_from and self.document.share:  # Others may have changed them since.
            pattern = self._lifted(floating.lifted_from, floating.turns)
        self._put(floating.name, pattern.moved(*target[:2]), mode, floating.lifted_from)
        if floating.lifted_from is None:
            self.rect = None
        if not keep:
            self.floating = None

    @property
    def _rect(self) -> Rect:
        if self.rect is None:
            raise InputError("select some cells first")
        return self.rect

    def _lifted(self, rect: Rect, turns: tuple[Turn, ...] = ()) -> Snapshot:
        pattern = self._pattern_in(rect).moved(-rect.x, -rect.y)
        for turn in turns:
            pattern = turn(pattern)
        return pattern

    def _pattern_in(self, rect: Rect) -> Snapshot:
        engine = self.document.engine
        return Snapshot(engine.save(rect).cells, engine.rule, extent=rect)

    def _still_apart(self) -> _Apart | None:
        """An edit elsewhere leaves it so. At a shared board, its own edit comes back as one."""
        apart = self._apart
        if apart and apart.when != self.state and apart.when[1:] == self.state[1:]:
            left = combined(or_, apart.beneath, apart.own.cells)
            return None if toggled([left, self.pattern().cells]) else apart
        return apart if apart and apart.when == self.state else None

    @contextlib.contextmanager
    def _moving(self, name: str) -> Iterator[None]:
        before, tip = (self.rect, self._apart), self.document.timeline.applied
        with self.document.step(name):
            yield
        if (change := self.document.timeline.applied) is not tip:
            self._moves[change] = before, (self.rect, self._apart)

    def _require_on_board(self, pattern: Snapshot) -> None:
        if pattern.bounds and not self.document.engine.topology.rect.contains(pattern.bounds):
            raise InputError("that would put cells off the board; move it, or enlarge the board")

    def _put(self, name: str, pattern: Snapshot, mode: PasteMode, source: Rect | None) -> None:
        document = self.document
        self._require_on_board(pattern)
        with self._moving(name) if source else document.step(name):
            if source and mode == "copy":
                document.paint(Blocks.empty(), "or", source)
            cleared = pattern.extent if mode == "copy" else source
            cells = carried_over(pattern.cells, pattern.rule, document.engine.rule)
            document.paint(cells, "xor" if mode == "xor" else "or", cleared)
            self.select(pattern.extent)
