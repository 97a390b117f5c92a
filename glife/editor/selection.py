"""The selected rectangle, and all that can be done with its cells.

A selection that has been moved has two *layers*: its *own* cells, and the cells *beneath*, which it
was put down on. They are kept apart, so that the next move leaves the cells beneath behind, until
something else is selected or the generation changes. The manual calls it a floating selection.

A *floating pattern* is one that follows the pointer: a paste, or a selection in mid-drag.

A *shared board* is a document that several people edit over the network.

Under a Margolus or triangular rule, moves and pastes snap to the nearest that is *aligned*, as
`core/alignment.py` explains.
"""

import collections
from collections.abc import Callable
from dataclasses import replace
from operator import or_, sub
from typing import NamedTuple

from glife.core import Blocks, Cells, Rect, Snapshot, Topology, combine
from glife.core.alignment import aligned_move
from glife.core.placement import convert_states
from glife.core.planes import with_state
from glife.core.rule import has_history, shorten_rule
from glife.core.soup import random_cells, random_seed
from glife.editor.document import Document
from glife.editor.floating import FloatingPattern, Layers, has_phases, visible_over
from glife.editor.settings import PasteMode
from glife.editor.shapes import Cell
from glife.editor.timeline import Change
from glife.editor.transforms import Transform
from glife.engine.edits import read_cells_near
from glife.system import InputError, Work, refuse_loss

_MAX_COUNTED_BYTES = 2**24  # The most cell data that is read to show the selection's population.
_CELLS_PER_BYTE = 8  # In a bitmap of the cells.
# How many moves of the selection are remembered on a shared board, whose undo goes back as far.
_MAX_SHARED_MOVES = 200


class SelectionState(NamedTuple):
    """The selected rectangle, and its layers as they were after its last move."""

    rect: Rect | None = None
    layers: Layers | None = None


class _Move(NamedTuple):
    """The selection before and after one move, so that undo and redo can put it back."""

    before: SelectionState
    after: SelectionState


class Selection:
    """The selection of a document.

    `on_overlap` is called when a move lays the selection over other cells. `is_shared` returns
    whether the document is a shared board, and `keeps_alignment` whether moves are to snap.
    """

    def __init__(
        self,
        document: Document,
        on_overlap: Callable[[], None],
        *,
        is_shared: Callable[[], bool],
        keeps_alignment: Callable[[], bool],
    ) -> None:
        self.document = document
        self._on_overlap = on_overlap
        self._is_shared = is_shared
        self._keeps_alignment = keeps_alignment
        self.rect_and_layers = SelectionState()
        # A paste, or the selection while it is dragged.
        self.floating: FloatingPattern | None = None
        self._moves: dict[Change, _Move] = {}  # By the change that each made in the timeline.
        # The latest moves on a shared board, where an undo arrives as an unrelated change.
        self._shared_moves: collections.deque[_Move] = collections.deque(maxlen=_MAX_SHARED_MOVES)

    @property
    def rect(self) -> Rect | None:
        """The selected rectangle, or None if nothing is selected."""
        return self.rect_and_layers.rect

    @property
    def population(self) -> int | None:
        """The number of the selection's own live cells, or None if counting would be slow."""
        engine = self.document.engine
        rect = self._required_rect
        bounds = engine.bounds
        if not bounds or (rect.contains(bounds) and not self.overlap):
            return engine.population
        occupied = rect.intersection(bounds)
        if not occupied:
            return 0
        is_small = occupied.width * occupied.height <= _CELLS_PER_BYTE * _MAX_COUNTED_BYTES
        if not (is_small or engine.snapshot_fits(_MAX_COUNTED_BYTES)):
            return None
        return self.pattern().population if self.overlap else engine.save(occupied).population

    @property
    def cache_key(self) -> tuple[Change, int, Rect | None]:
        """The last edit, the generation and the rectangle, which determine the selected cells."""
        return self.document.timeline.last_applied, self.document.engine.generation, self.rect

    @property
    def overlap(self) -> Layers | None:
        """The selection's two layers, if its last move put it down on other cells.

        It is None if no cells are beneath, or if the layers are no longer kept apart.
        """
        layers = self._last_layers
        return layers if layers and layers.beneath.bounds else None

    def select(self, rect: Rect | None) -> None:
        """Select the part of `rect` that is on the board. None selects nothing.

        If the rectangle changes, the old selection's layers are no longer kept apart.
        """
        if rect:
            rect = rect.intersection(self.document.engine.topology.rect)
        if rect != self.rect:
            self.rect_and_layers = SelectionState(rect)

    def restore(self, earlier: SelectionState) -> None:
        """Put back the rectangle and the layers that the selection had earlier."""
        self.rect_and_layers = earlier

    def set_floating(self, floating: FloatingPattern | None) -> None:
        """Make a pattern follow the pointer until it is put down, or with None discard it."""
        self.floating = floating

    def floating_offset(self, cell: Cell) -> Cell:
        """Return how far the floating pattern is moved while the pointer is on `cell`."""
        floating = self.floating
        assert floating is not None
        dx = cell[0] - floating.anchor[0]
        dy = cell[1] - floating.anchor[1]
        if not self._keeps_alignment():
            return dx, dy
        # A dragged selection is read again when it is put down, so its generation plays no part.
        target = None if floating.is_selection else self.document.engine
        return aligned_move(dx, dy, floating.pattern, target, floating.pattern.bounds)

    def bring_paste_into_phase(self) -> bool:
        """Advance the floating paste if it cannot be aligned as it is. Return whether it was."""
        paste = self.floating
        if paste and self._keeps_alignment():
            self.floating = paste.in_phase_with(self.document.engine)
        return self.floating is not paste

    def in_universe(self, cells: Snapshot) -> Snapshot:
        """Return some of the universe's cells with its board and generation, which align them."""
        engine = self.document.engine
        return replace(cells, topology=engine.topology, generation=engine.generation)

    def layers(self) -> Layers:
        """Read the selection's own cells, and those beneath them, as they are now."""
        engine = self.document.engine
        rect = self._required_rect
        cells = engine.save(rect).cells
        if last := self._last_layers:
            return last.after_edits(cells, engine.rule)
        return Layers(Snapshot(cells, engine.rule, extent=rect), Blocks.empty(), engine.generation)

    def pattern(self) -> Snapshot:
        """Read the selection's own cells, without those beneath them."""
        return self.layers().own

    def pattern_to_copy(self) -> Snapshot:
        """Read the selection's own cells, aligned for the start of a run on the infinite plane.

        That start is generation 0, or 1 if the rule needs the generation to stay odd.
        """
        engine = self.document.engine
        generation = engine.generation % 2 if has_phases(engine.rule) else 0
        copy = replace(self.pattern(), generation=generation)
        return copy.moved(*aligned_move(0, 0, engine, copy))

    def iter_snapshot(self) -> Work[Snapshot]:
        """Read the selection's own cells in short steps, or with no selection, the universe."""
        document = self.document
        if self.rect is None:
            return (yield from document.iter_snapshot())
        now = yield from document.iter_locked(document.engine.iter_save(self.rect))
        if overlap := self.overlap:
            now = replace(now, cells=overlap.after_edits(now.cells, now.rule).own.cells)
        return now.transferred(Topology())

    def shrink(self) -> None:
        """Shrink the rectangle to the bounding box of the selection's own cells."""
        layers = self.layers()
        if bounds := layers.own.bounds:
            own = replace(layers.own, extent=bounds)
            shrunk = replace(layers, own=own, beneath=layers.beneath.clipped(bounds))
            self.rect_and_layers = SelectionState(bounds, shrunk)

    # Changing its cells where they are.

    def clear_inside(self, name: str = "Clear") -> None:
        """Empty the selection's own cells, as an undo step called `name`."""
        self._replace_cells(name, Blocks.empty())

    def clear_outside(self) -> None:
        """Empty every cell outside the selected rectangle."""
        engine = self.document.engine
        with self.document.undo_step("Clear Outside"):
            self.document.paint(engine.save(self._required_rect).cells, "or", engine.bounds)

    def invert(self, state: int = 1) -> None:
        """Give `state` to the selection's empty cells, and empty all its other cells."""
        filled = with_state(Blocks.filled(self._required_rect), state)
        if self.overlap:
            self._replace_cells("Invert", combine(sub, filled, self.pattern().cells))
            return
        with self.document.undo_step("Invert"):
            self.document.paint(filled, "xor")

    def fill_randomly(self, density: float) -> None:
        """Replace the selection's own cells with a random soup of this density, from 0 to 1."""
        soup = random_cells(self._required_rect, density, random_seed(), self.document.engine.rule)
        self._replace_cells("Random Fill", soup)

    # Moving.

    def nudge(self, dx: int, dy: int) -> None:
        """Move the floating pattern, or else the selected cells, by (dx, dy) cells.

        If that move is not aligned, it is made twice as long.
        """
        if self._keeps_alignment():
            dx, dy = aligned_move(dx, dy, self.document.engine)
        if self.floating:
            self.floating = self.floating.nudged(dx, dy)
            return
        layers = self.layers()
        self.replace_own("Nudge", layers, layers.own.moved(dx, dy))

    def transform(self, name: str, transform: Transform) -> None:
        """Rotate or reflect the floating pattern, or else the selection, about its middle.

        `name` is the name of the undo step.
        """
        if self.floating:
            self.floating = self.floating.transformed(transform)
            return
        layers = self.layers()
        self.replace_own(name, layers, transform(self.in_universe(layers.own)))

    def begin_drag(self, cell: Cell) -> None:
        """Start dragging the selection by `cell`. The universe is unchanged until `end_drag`."""
        own = self.in_universe(self.pattern())
        self.floating = FloatingPattern(own, cell, "Move", is_selection=True)

    def end_drag(self, cell: Cell) -> None:
        """Move the selection's cells to where the drag ends, with the pointer on `cell`."""
        dragged = self.floating
        assert dragged is not None
        offset = self.floating_offset(cell)
        self.floating = None
        layers = self.layers()  # At a shared board, others may have changed the cells since.
        own = self.in_universe(layers.own)
        for transform in dragged.transforms:
            own = transform(own)
        self.replace_own(dragged.undo_name, layers, own.moved(*offset))

    def replace_own(self, name: str, layers: Layers, own: Snapshot) -> None:
        """Replace the selection's own cells with `own`, and select the new cells' rectangle.

        `name` names the undo step, and `layers` are the selection's layers before the change. Any
        cells that `own` lands on are kept as the lower layer.
        """
        engine = self.document.engine
        old_rect = self._required_rect
        self._require_on_board(own)
        own = replace(own, topology=Topology(), generation=0, extent=own.frame)
        rect = own.extent and own.extent.intersection(engine.topology.rect)
        if rect is None:
            return
        at_destination = engine.save(rect).cells
        newly_covered = combine(sub, at_destination, at_destination.clipped(old_rect))
        beneath = combine(or_, newly_covered, layers.beneath.clipped(rect))
        drawn = combine(or_, layers.beneath, visible_over(own, beneath))
        after = SelectionState(rect, Layers(own, beneath, engine.generation))
        self._make_move(name, drawn, old_rect, layers, after)

    def replace_others(self, name: str, layers: Layers, others: Cells) -> None:
        """Replace every cell of the universe but the selection's own with `others`.

        `name` names the undo step, and `layers` are the selection's layers before the change.
        """
        drawn = combine(or_, others, visible_over(layers.own, others))
        after = SelectionState(
            self._required_rect, replace(layers, beneath=others.clipped(self._required_rect))
        )
        self._make_move(name, drawn, self.document.engine.bounds, layers, after)

    # Pasting.

    def place_paste(self, cell: Cell, mode: PasteMode, *, keep_floating: bool = False) -> None:
        """Paint the floating paste with the pointer on `cell`.

        With `keep_floating`, it goes on following the pointer, so that more copies can be placed.
        Raise a LossError if the rule lacks some of its states, unless the user has accepted that.
        """
        self.bring_paste_into_phase()  # The generation may have changed since it began to float.
        paste = self.floating
        document = self.document
        rule = document.engine.rule
        assert paste is not None
        placed = paste.pattern.moved(*self.floating_offset(cell))
        placed = replace(placed, cells=convert_states(placed.cells, placed.rule, rule), rule=rule)
        self._require_on_board(placed)
        if paste.has_states_lost_under(rule) and not paste.may_lose_states:
            refuse_loss(
                f"This pattern is for {shorten_rule(paste.pattern.rule)}, and has states that "
                f"{shorten_rule(rule)} lacks. "
                "Those that are alive would get state 1, and the rest would be emptied",
                remedy="adopt its rule",
            )
        cells = placed.cells
        if mode != "copy" and has_history(rule):
            cells = visible_over(placed, read_cells_near(document.engine, cells))
        cleared = placed.extent if mode == "copy" else None
        with document.undo_step(paste.undo_name):
            document.paint(cells, "xor" if mode == "xor" else "or", cleared)
        self.select(None)
        if not keep_floating:
            self.floating = None

    # Undo and redo.

    def iter_follow_undo(self, undo_or_redo: Work[None]) -> Work[None]:
        """Do an undo or a redo. If that reverses or repeats a move, move the rectangle with it."""
        old_change, generation, _ = self.cache_key
        yield from undo_or_redo
        new_change = self.document.timeline.last_applied
        if generation != self.document.engine.generation:
            return
        if old_change.parent is new_change and old_change in self._moves:
            self.rect_and_layers = self._moves[old_change].before
        elif new_change.parent is old_change and new_change in self._moves:
            self.rect_and_layers = self._moves[new_change].after

    def follow_shared_undo(self) -> None:
        """Move the rectangle to where an undo or a redo on a shared board has put its cells.

        Such an undo arrives as an ordinary new edit, so the rectangle is found by comparing the
        universe with the states before and after each recent move.
        """
        if self._last_layers is None or self._matches_universe(self.rect_and_layers):
            return
        for move in reversed(self._shared_moves):
            for candidate in (move.after, move.before):
                if self._matches_universe(candidate):
                    self.rect_and_layers = candidate
                    return

    @property
    def _required_rect(self) -> Rect:
        """The selected rectangle. Reading this with nothing selected raises an InputError."""
        if self.rect is None:
            raise InputError("select some cells first")
        return self.rect

    @property
    def _last_layers(self) -> Layers | None:
        """The layers left by the last move, or None once the generation has changed."""
        layers = self.rect_and_layers.layers
        return layers if layers and layers.generation == self.document.engine.generation else None

    def _matches_universe(self, candidate: SelectionState) -> bool:
        """Return whether the rectangle of `candidate` now holds exactly its layers."""
        engine = self.document.engine
        rect, layers = candidate
        if layers is None or layers.generation != engine.generation:
            return False
        return layers.matches(engine.save(rect).cells)

    def _replace_cells(self, name: str, cells: Cells) -> None:
        """Replace the selection's own cells with `cells`, which lie inside its rectangle."""
        if self.overlap:
            layers = self.layers()
            self.replace_own(name, layers, replace(layers.own, cells=cells))
            return
        with self.document.undo_step(name):
            self.document.paint(cells, "or", self._required_rect)

    def _make_move(
        self, name: str, drawn: Cells, cleared: Rect | None, layers: Layers, after: SelectionState
    ) -> None:
        """Empty the rectangle `cleared` and paint `drawn`, as one undo step called `name`.

        Record the move for undo: `layers` are the layers before it, and `after` is the new
        selection.
        """
        document = self.document
        before = self.rect_and_layers
        last_change = document.timeline.last_applied
        with document.undo_step(name):
            document.paint(drawn, "or", cleared)
        self.rect_and_layers = after
        if document.timeline.last_applied is not last_change:
            self._moves[document.timeline.last_applied] = _Move(before, after)
        if self._is_shared():
            self._shared_moves.append(_Move(SelectionState(before.rect, layers), after))
        if self.overlap:
            self._on_overlap()

    def _require_on_board(self, pattern: Snapshot) -> None:
        """Raise an InputError if any cell of `pattern` is off the board."""
        if pattern.bounds and not self.document.engine.topology.rect.contains(pattern.bounds):
            raise InputError("that would put cells off the board; move it, or enlarge the board")
