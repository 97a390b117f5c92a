"""The selected rectangle, and all that can be done with its cells.

Once it has been moved, a selection floats: it keeps its own cells apart from those that it is moved
over, until something else is selected or the generation changes.
"""

import collections
from collections.abc import Callable
from dataclasses import replace
from operator import or_, sub
from typing import NamedTuple

from glife.core import Blocks, Cells, Rect, Snapshot, Topology, combined
from glife.core.placement import carried_over
from glife.core.planes import in_state
from glife.core.rule import has_history
from glife.core.soup import fresh_seed, random_cells
from glife.editor.document import Document
from glife.editor.floating import Floating, Layers, Turn, visible_over
from glife.editor.settings import PasteMode
from glife.editor.shapes import Cell
from glife.editor.timeline import Change
from glife.engine.edits import live_near
from glife.system import InputError, Work, refuse_loss

_COUNTED_BYTES = 2**24
_MOST_SHARED_MOVES = 200  # As many as a shared board can undo.


class Selected(NamedTuple):
    """What is selected: a rectangle, and its layers as they were after its last move."""

    rect: Rect | None = None
    layers: Layers | None = None


class _Move(NamedTuple):
    before: Selected
    after: Selected


class Selection:
    """The selection of a document. `on_overlap` is called when a move lays it over other cells."""

    def __init__(
        self, document: Document, on_overlap: Callable[[], None], *, is_shared: Callable[[], bool]
    ) -> None:
        self.document = document
        self._on_overlap = on_overlap
        self._is_shared = is_shared
        self.selected = Selected()
        self.floating: Floating | None = None
        self._moves: dict[Change, _Move] = {}
        self._shared_moves: collections.deque[_Move] = collections.deque(maxlen=_MOST_SHARED_MOVES)

    @property
    def rect(self) -> Rect | None:
        return self.selected.rect

    @property
    def population(self) -> int | None:
        """The number of its own live cells. None if counting would stall the window."""
        engine, rect = self.document.engine, self._rect
        if not (bounds := engine.bounds) or (rect.contains(bounds) and not self.overlap):
            return engine.population
        if not (part := rect.intersection(bounds)):
            return 0
        is_small = part.width * part.height <= 8 * _COUNTED_BYTES
        if not (is_small or engine.saves_within(_COUNTED_BYTES)):
            return None
        return self.pattern().population if self.overlap else engine.save(part).population

    @property
    def state(self) -> tuple[Change, int, Rect | None]:
        """A value that stays equal for as long as the selected cells do."""
        return self.document.timeline.last_applied, self.document.engine.generation, self.rect

    @property
    def overlap(self) -> Layers | None:
        """Its layers after its last move, if it still floats and that left it over other cells."""
        layers = self._last_layers
        return layers if layers and layers.beneath.bounds else None

    def select(self, rect: Rect | None) -> None:
        """Select the part of `rect` that is on the board. Any new rectangle ends the floating."""
        rect = rect and rect.intersection(self.document.engine.topology.rect)
        if rect != self.rect:
            self.selected = Selected(rect)

    def restore(self, selected: Selected) -> None:
        """Go back to an earlier value of `selected`."""
        self.selected = selected

    def set_floating(self, floating: Floating | None) -> None:
        """Make a pattern follow the pointer until it is put down, or with None drop it."""
        self.floating = floating

    def layers(self) -> Layers:
        """Its own cells, and those beneath them, as they are now."""
        engine, rect = self.document.engine, self._rect
        cells = engine.save(rect).cells
        if last := self._last_layers:
            return last.updated(cells, engine.rule)
        return Layers(Snapshot(cells, engine.rule, extent=rect), Blocks.empty(), engine.generation)

    def pattern(self) -> Snapshot:
        """Its own cells, without any that it floats over."""
        return self.layers().own

    def snapshot(self) -> Work[Snapshot]:
        """`pattern` with its generation, read in short pieces. With no selection, everything."""
        now = yield from self.document.snapshot(self.rect)
        if overlap := self.overlap:
            return replace(now, cells=overlap.updated(now.cells, now.rule).own.cells)
        return now

    def shrink(self) -> None:
        """Shrink the rectangle to its own cells."""
        layers = self.layers()
        if bounds := layers.own.bounds:
            own = replace(layers.own, extent=bounds)
            shrunk = replace(layers, own=own, beneath=layers.beneath.clipped(bounds))
            self.selected = Selected(bounds, shrunk)

    # Changing its cells where they are.

    def clear_inside(self, name: str = "Clear") -> None:
        self._replace_cells(name, Blocks.empty())

    def clear_outside(self) -> None:
        engine = self.document.engine
        with self.document.step("Clear Outside"):
            self.document.paint(engine.save(self._rect).cells, "or", engine.bounds)

    def invert(self, state: int = 1) -> None:
        """Give `state` to its empty cells, and empty the others."""
        filled = in_state(Blocks.filled(self._rect), state)
        if self.overlap:
            self._replace_cells("Invert", combined(sub, filled, self.pattern().cells))
            return
        with self.document.step("Invert"):
            self.document.paint(filled, "xor")

    def fill(self, density: float) -> None:
        soup = random_cells(self._rect, density, fresh_seed(), self.document.engine.rule)
        self._replace_cells("Random Fill", soup)

    # Moving.

    def nudge(self, dx: int, dy: int) -> None:
        """Move the pattern under the pointer, or else the selected cells."""
        if self.floating:
            self.floating = self.floating.nudged(dx, dy)
            return
        layers = self.layers()
        self.exchange("Nudge", layers, layers.own.moved(dx, dy))

    def transform(self, name: str, turn: Turn) -> None:
        """Turn or flip the pattern under the pointer, or else the selection about its middle."""
        if self.floating:
            self.floating = self.floating.turned(turn)
            return
        layers = self.layers()
        turned = turn(layers.own)
        old, new = layers.own.extent, turned.extent
        assert old is not None
        assert new is not None
        # Rounding towards zero brings four turns, or a turn and its opposite, back to the start.
        dx, dy = int((old.width - new.width) / 2), int((old.height - new.height) / 2)
        self.exchange(name, layers, turned.moved(dx, dy))

    def lift(self, cell: Cell) -> None:
        """Begin to drag its own cells by `cell`. They stay in the universe until they are put."""
        own = self.pattern()
        assert own.extent is not None
        x, y = own.extent[:2]
        grip = cell[0] - x, cell[1] - y
        self.floating = Floating(own.moved(-x, -y), grip, "Move", is_selection=True)

    def drop(self, cell: Cell) -> None:
        """End a drag with the pointer on `cell`."""
        dragged, self.floating = self.floating, None
        assert dragged is not None
        layers = self.layers()  # At a shared board, others may have changed the cells since.
        own = layers.own
        for turn in dragged.turns:
            own = turn(own)
        assert own.extent is not None
        target = dragged.rect_at(cell)
        moved = own.moved(target.x - own.extent.x, target.y - own.extent.y)
        self.exchange(dragged.name, layers, moved)

    def exchange(self, name: str, layers: Layers, own: Snapshot) -> None:
        """Put `own` in place of the upper of the present `layers`, and select it, as one step."""
        engine, old = self.document.engine, self._rect
        self._require_on_board(own)
        own = replace(own, topology=Topology(), extent=own.frame)
        rect = own.extent and own.extent.intersection(engine.topology.rect)
        if rect is None:
            return
        there = engine.save(rect).cells
        newly_covered = combined(sub, there, there.clipped(old))
        beneath = combined(or_, newly_covered, layers.beneath.clipped(rect))
        drawn = combined(or_, layers.beneath, visible_over(own, beneath))
        after = Selected(rect, Layers(own, beneath, engine.generation))
        self._make_move(name, drawn, old, layers, after)

    def exchange_others(self, name: str, layers: Layers, others: Cells) -> None:
        """Put `others` in place of all but the upper of the present `layers`, as one step."""
        drawn = combined(or_, others, visible_over(layers.own, others))
        after = Selected(self._rect, replace(layers, beneath=others.clipped(self._rect)))
        self._make_move(name, drawn, self.document.engine.bounds, layers, after)

    # Pasting.

    def put_down(self, cell: Cell, mode: PasteMode, *, keep: bool = False) -> None:
        """Put the paste down with the pointer on `cell`. With `keep`, it stays for more."""
        paste, document, rule = self.floating, self.document, self.document.engine.rule
        assert paste is not None
        placed = paste.pattern.moved(*paste.rect_at(cell)[:2])
        placed = replace(placed, cells=carried_over(placed.cells, placed.rule, rule), rule=rule)
        self._require_on_board(placed)
        if paste.loses_states(rule) and not paste.may_lose_states:
            refuse_loss(
                f"This pattern is for {paste.pattern.rule}, and has states that {rule} lacks. "
                "Those that are alive would get state 1, and the rest would be emptied",
                cure="adopt its rule",
            )
        cells = placed.cells
        if mode != "copy" and has_history(rule):
            cells = visible_over(placed, live_near(document.engine, cells))
        cleared = placed.extent if mode == "copy" else None
        with document.step(paste.name):
            document.paint(cells, "xor" if mode == "xor" else "or", cleared)
        self.select(None)
        if not keep:
            self.floating = None

    # Undo and redo.

    def following(self, undo_or_redo: Work[None]) -> Work[None]:
        """Do the work. If it takes back a move or makes it again, go with the cells."""
        was, generation, _ = self.state
        yield from undo_or_redo
        now = self.document.timeline.last_applied
        if generation != self.document.engine.generation:
            return
        if was.parent is now and was in self._moves:
            self.selected = self._moves[was].before
        elif now.parent is was and now in self._moves:
            self.selected = self._moves[now].after

    def follow_shared_undo(self) -> None:
        """Go to where an undo or a redo at a shared board has put its cells, if it moved them.

        That arrives as a new edit, so the place can be told only by the cells that are there.
        """
        if self._last_layers is None or self._is_in_place(self.selected):
            return
        for move in reversed(self._shared_moves):
            for selected in (move.after, move.before):
                if self._is_in_place(selected):
                    self.selected = selected
                    return

    @property
    def _rect(self) -> Rect:
        if self.rect is None:
            raise InputError("select some cells first")
        return self.rect

    @property
    def _last_layers(self) -> Layers | None:
        """In any other generation than that of the move, the layers have evolved as one."""
        layers = self.selected.layers
        return layers if layers and layers.generation == self.document.engine.generation else None

    def _is_in_place(self, selected: Selected) -> bool:
        engine, (rect, layers) = self.document.engine, selected
        if layers is None or layers.generation != engine.generation:
            return False
        return layers.matches(engine.save(rect).cells)

    def _replace_cells(self, name: str, cells: Cells) -> None:
        """Put `cells`, which lie in the rectangle, in place of its own."""
        if self.overlap:
            layers = self.layers()
            self.exchange(name, layers, replace(layers.own, cells=cells))
            return
        with self.document.step(name):
            self.document.paint(cells, "or", self._rect)

    def _make_move(
        self, name: str, drawn: Cells, cleared: Rect | None, layers: Layers, after: Selected
    ) -> None:
        """Paint as one undo step, and note what was selected on each side of it."""
        document, before = self.document, self.selected
        last_change = document.timeline.last_applied
        with document.step(name):
            document.paint(drawn, "or", cleared)
        self.selected = after
        if document.timeline.last_applied is not last_change:
            self._moves[document.timeline.last_applied] = _Move(before, after)
        if self._is_shared():
            self._shared_moves.append(_Move(Selected(before.rect, layers), after))
        if self.overlap:
            self._on_overlap()

    def _require_on_board(self, pattern: Snapshot) -> None:
        if pattern.bounds and not self.document.engine.topology.rect.contains(pattern.bounds):
            raise InputError("that would put cells off the board; move it, or enlarge the board")
