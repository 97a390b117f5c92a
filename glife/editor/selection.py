"""The selected rectangle, and all that can be done with its cells.

A selection that has been moved or pasted has two *layers*: its *own* cells, and the cells
*beneath*, which it was put down on. They are kept apart, so that the next move leaves the cells
beneath behind, until something else is selected or the generation changes. The manual calls it a
floating selection.

A *floating pattern* is one that follows the pointer: a paste, or a selection in mid-drag.

A *shared board* is a document that several people edit over the network.

A move can carry the rectangle across a joined edge. It is then in the *unrolled* plane, and covers
several *pieces* of the board, as `wrapping.py` explains.

Under a Margolus or triangular rule, moves and pastes snap to the nearest that is *aligned*, as
`core/alignment.py` explains.
"""

import collections
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import and_, or_, sub
from typing import NamedTuple

from glife.core import Blocks, Cells, Rect, Snapshot, Topology, combine, family_of
from glife.core.alignment import aligned_move
from glife.core.placement import convert_states
from glife.core.planes import with_state
from glife.core.rule import shorten_rule
from glife.core.soup import random_cells, random_seed
from glife.editor import wrapping
from glife.editor.advances import NO_ADVANCES, Advances, Move
from glife.editor.document import Document
from glife.editor.floating import FloatingPattern, has_phases
from glife.editor.layers import Layers, visible_over
from glife.editor.settings import PasteMode
from glife.editor.shapes import Cell
from glife.editor.timeline import Change
from glife.editor.transforms import Transform
from glife.system import InputError, Work, refuse_loss

_MAX_COUNTED_BYTES = 2**24  # The most cell data that is read to show the selection's population.
_CELLS_PER_BYTE = 8  # In a bitmap of the cells.
# How many moves of the selection are remembered on a shared board, whose undo goes back as far.
_MAX_SHARED_MOVES = 200


class SelectionState(NamedTuple):
    """The selected rectangle, and its layers as they were after its last move."""

    rect: Rect | None = None
    layers: Layers | None = None
    # The board across whose joined edges the rectangle lies, if it does.
    straddled: Topology | None = None


class _MoveRecord(NamedTuple):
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
        self._moves: dict[Change, _MoveRecord] = {}  # By the change that each made.
        # The latest moves on a shared board, where an undo arrives as an unrelated change.
        self._shared_moves: collections.deque[_MoveRecord] = collections.deque(
            maxlen=_MAX_SHARED_MOVES
        )

    @property
    def rect(self) -> Rect | None:
        """The selected rectangle, which may straddle a joined edge, or None if there is none."""
        rect, _, straddled = self.rect_and_layers
        if rect is None:
            return None
        # Undo can bring back another board without telling the selection.
        return rect if straddled == self._topology else rect.intersection(self._topology.rect)

    @property
    def pieces(self) -> list[Rect]:
        """The selected rectangles of the board. There are several across a joined edge."""
        rect = self.rect
        pieces = wrapping.pieces_of(rect, self._topology) if rect else []
        return [piece.on_board for piece in pieces]

    @property
    def has_layers(self) -> bool:
        """Whether the selection's own cells are kept apart from any that it is moved over."""
        return bool(self.rect and self._last_layers)

    @property
    def has_advances(self) -> bool:
        """Whether the floating paste, or else the selection, has an advance to take back."""
        part = self.floating or (self._last_layers if self.rect else None)
        return bool(part and part.advances)

    @property
    def population(self) -> int | None:
        """The number of the selection's own live cells, or None if counting would be slow."""
        engine = self.document.engine
        rect = self._required_rect
        bounds = engine.bounds
        if not bounds or (rect.contains(bounds) and not self.overlap):
            return engine.population
        occupied = [part for piece in self.pieces if (part := piece.intersection(bounds))]
        area = sum(part.width * part.height for part in occupied)
        is_small = area <= _CELLS_PER_BYTE * _MAX_COUNTED_BYTES
        if not (is_small or engine.snapshot_fits(_MAX_COUNTED_BYTES)):
            return None
        if self.overlap:
            return self.layers().own.population
        return sum(engine.save(part).population for part in occupied)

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
        return layers if self.rect and layers and layers.beneath.bounds else None

    def contains(self, cell: Cell) -> bool:
        """Return whether a cell of the board is selected."""
        return any(piece.contains(Rect(*cell, 1, 1)) for piece in self.pieces)

    def select(self, rect: Rect | None) -> None:
        """Select the part of `rect` that is on the board. None selects nothing.

        If the rectangle changes, the old selection's layers are no longer kept apart.
        """
        if rect:
            rect = rect.intersection(self._topology.rect)
        if rect != self.rect_and_layers.rect:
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
        if paste and not paste.is_selection and self._keeps_alignment():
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
        cells = self._read(rect)
        if last := self._last_layers:
            return last.after_edits(cells, engine.rule)
        return Layers(Snapshot(cells, engine.rule, extent=rect), Blocks.empty(), engine.generation)

    def pattern(self) -> Snapshot:
        """Read the selection's own cells, without those beneath them, whole across any edge."""
        return self._unrolled(self.layers().own)

    def pattern_to_copy(self) -> Snapshot:
        """Read the selection's own cells, aligned for the start of a run on the infinite plane.

        That start is generation 0, or 1 if the rule needs the generation to stay odd. The cells
        share no memory with the engine, so they outlive it.
        """
        engine = self.document.engine
        generation = engine.generation % 2 if has_phases(engine.rule) else 0
        copy = replace(self.pattern(), generation=generation)
        copy = copy.moved(*aligned_move(0, 0, engine, copy))
        return replace(copy, cells=copy.cells.detached())

    def iter_snapshot(self) -> Work[Snapshot]:
        """Read the selection's own cells in short steps, or with no selection, the universe."""
        document = self.document
        rect = self.rect
        if rect is None:
            return (yield from document.iter_snapshot())
        parts = []
        for piece in self.pieces:
            part = yield from document.iter_locked(document.engine.iter_save(piece))
            parts.append(part)
        now = replace(parts[0], cells=wrapping.union_of(part.cells for part in parts))
        if overlap := self.overlap:
            now = replace(now, cells=overlap.after_edits(now.cells, now.rule).own.cells)
        if wrapping.straddles(rect, self._topology):
            now = replace(self._unrolled(now), extent=rect)
        return now.transferred(Topology())

    def shrink(self) -> None:
        """Shrink the rectangle to the bounding box of the selection's own cells."""
        layers = self.layers()
        own = self._unrolled(layers.own)
        if own.bounds:
            shrunk = self._land(replace(own, extent=own.bounds), layers.advances)
            assert shrunk is not None
            self.rect_and_layers = self._with_beneath(shrunk, layers.beneath)

    # Changing its cells where they are.

    def clear_inside(self, name: str = "Clear") -> None:
        """Empty the selection's own cells, as an undo step called `name`."""
        self._replace_cells(name, Blocks.empty())

    def clear_outside(self) -> None:
        """Empty every cell outside the selected rectangle."""
        engine = self.document.engine
        with self.document.undo_step("Clear Outside"):
            self.document.paint(self._read(self._required_rect), "or", engine.bounds)

    def invert(self, state: int = 1) -> None:
        """Give `state` to the selection's empty cells, and empty all its other cells."""
        filled = wrapping.union_of(with_state(Blocks.filled(piece), state) for piece in self.pieces)
        if self.overlap:
            self._replace_cells("Invert", combine(sub, filled, self.layers().own.cells))
            return
        with self.document.undo_step("Invert"):
            self.document.paint(filled, "xor")

    def fill_randomly(self, density: float) -> None:
        """Replace the selection's own cells with a random soup of this density, from 0 to 1."""
        soup = random_cells(self._required_rect, density, random_seed(), self.document.engine.rule)
        self._replace_cells("Random Fill", wrapping.wrap(soup, self._topology))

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
        self._move_own("Nudge", (), (dx, dy))

    def transform(self, name: str, transform: Transform) -> None:
        """Rotate or reflect the floating pattern, or else the selection, about its middle.

        `name` is the name of the undo step.
        """
        if self.floating:
            self.floating = self.floating.transformed(transform)
            return
        self._move_own(name, (transform,), (0, 0))

    def begin_drag(self, cell: Cell) -> None:
        """Start dragging the selection by `cell`. The universe is unchanged until `end_drag`."""
        self._unroll_round(cell)
        own = self.in_universe(self.pattern())
        self.floating = FloatingPattern(own, cell, "Move", is_selection=True)

    def end_drag(self, cell: Cell) -> None:
        """Move the selection's cells to where the drag ends, with the pointer on `cell`."""
        dragged = self.floating
        assert dragged is not None
        offset = self.floating_offset(cell)
        self.floating = None
        # The cells are read again, since at a shared board others may have changed them.
        self._move_own(dragged.undo_name, dragged.transforms, offset)

    # Advancing.

    def advance_to(self, layers: Layers, later: Snapshot) -> None:
        """Replace the selection's own cells with `later`, a later generation of them on the board.

        `layers` are the selection's layers before the change. A rectangle that was just the
        bounding box of the cells stays so, as a paste's does. Any other grows to contain them.
        """
        family = family_of(later.rule)
        own = self._unrolled(layers.own)
        later = wrapping.unroll_near(later, own, family.reach * family.period)
        if own.extent == own.bounds and later.bounds:
            later = replace(later, extent=None)
        advances = layers.advances.with_advance_from(own)
        self._replace_own("Advance the Selection", layers, later, advances)

    def take_back_advance(self) -> None:
        """Undo the last advance of the floating paste, or else the selection, but no later move."""
        if self.floating:
            self.floating = self.floating.before_last_advance()
            return
        layers = self.layers()
        if not layers.advances:
            raise InputError("the selection has been edited since it was advanced; use Undo")
        self._replace_own("Take Back an Advance", layers, *layers.advances.take_back())

    def replace_others(self, name: str, layers: Layers, others: Cells) -> None:
        """Replace every cell of the universe but the selection's own with `others`.

        `name` names the undo step, and `layers` are the selection's layers before the change.
        """
        drawn = combine(or_, others, visible_over(layers.own, others))
        before = self.rect_and_layers._replace(layers=layers)
        with self._recorded_move(name, before, self._with_beneath(before, others)):
            self.document.paint(drawn, "or", self.document.engine.bounds)
        if self.overlap:
            self._on_overlap()

    # Pasting.

    def place_paste(self, cell: Cell, mode: PasteMode, *, keep_floating: bool = False) -> None:
        """Paint the floating paste with the pointer on `cell`, and select it in its own layer.

        With `keep_floating`, it goes on following the pointer, so that more copies can be placed.
        Raise a LossError if the rule lacks some of its states, unless the user has accepted that.
        """
        self.bring_paste_into_phase()  # The generation may have changed since it began to float.
        paste = self.floating
        rule = self.document.engine.rule
        assert paste is not None
        offset = self.floating_offset(cell)

        def put_down(pattern: Snapshot) -> Snapshot:
            cells = convert_states(pattern.cells, pattern.rule, rule)
            return Snapshot(cells, rule, extent=pattern.extent).moved(*offset)

        placed = self._land(put_down(paste.pattern), paste.advances.followed_by(put_down))
        if paste.has_states_lost_under(rule) and not paste.may_lose_states:
            refuse_loss(
                f"This pattern is for {shorten_rule(paste.pattern.rule)}, and has states that "
                f"{shorten_rule(rule)} lacks. "
                "Those that are alive would get state 1, and the rest would be emptied",
                remedy="adopt its rule",
            )
        if placed:
            self._paint_paste(paste.undo_name, placed, mode)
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
    def _topology(self) -> Topology:
        return self.document.engine.topology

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
        layers = candidate.layers
        if layers is None or layers.generation != engine.generation:
            return False
        assert layers.own.extent is not None
        return layers.matches(self._read(layers.own.extent))

    def _read(self, rect: Rect) -> Cells:
        """Read the cells that an unrolled rectangle covers, where they lie on the board."""
        pieces = wrapping.pieces_of(rect, self._topology)
        save = self.document.engine.save
        return wrapping.union_of(save(piece.on_board).cells for piece in pieces)

    def _unrolled(self, own: Snapshot) -> Snapshot:
        """Return selected cells of the board as they lie in the unrolled rectangle."""
        return replace(own, cells=wrapping.unroll(own.cells, self._required_rect, self._topology))

    def _unroll_round(self, cell: Cell) -> None:
        """Make the piece that holds `cell` the part of the rectangle that is on the board.

        The same cells stay selected, but that piece is then the one that follows the pointer.
        """
        state = self.rect_and_layers
        rect = self._required_rect
        if not wrapping.straddles(rect, self._topology):
            return
        for image, on_board in wrapping.pieces_of(rect, self._topology):
            if on_board.contains(Rect(*cell, 1, 1)):
                layers = self.layers()
                move = partial(wrapping.map_pattern, image)
                extent = move(Snapshot(extent=rect)).extent
                own = replace(layers.own, extent=extent)
                layers = replace(layers, own=own, advances=layers.advances.followed_by(move))
                self.rect_and_layers = state._replace(rect=extent, layers=layers)
                return

    def _land(self, pattern: Snapshot, advances: Advances) -> SelectionState | None:
        """Return the selection whose own cells are an unrolled pattern's, with none beneath.

        It is None if the pattern is empty and off the board. Raise an InputError if the board
        cannot take the cells.
        """
        topology = self._topology
        assert pattern.frame is not None
        image, extent = wrapping.landing_of(pattern.frame, pattern.bounds, topology)
        is_straddling = wrapping.straddles(extent, topology)
        rect = extent if is_straddling else extent.intersection(topology.rect)
        if rect is None:
            return None
        move = partial(wrapping.map_pattern, image)
        own = Snapshot(wrapping.wrap(move(pattern).cells, topology), pattern.rule, extent=extent)
        generation = self.document.engine.generation
        layers = Layers(own, Blocks.empty(), generation, advances.followed_by(move))
        return SelectionState(rect, layers, topology if is_straddling else None)

    def _with_beneath(self, state: SelectionState, others: Cells) -> SelectionState:
        """Return a selection whose lower layer is those of `others` that its rectangle covers."""
        assert state.rect is not None
        assert state.layers is not None
        beneath = wrapping.cells_within(others, state.rect, self._topology)
        return state._replace(layers=replace(state.layers, beneath=beneath))

    def _move_own(self, name: str, transforms: tuple[Transform, ...], offset: Cell) -> None:
        """Transform the selection's own cells and then move them, as an undo step called `name`."""
        layers = self.layers()
        own = self.in_universe(self._unrolled(layers.own))
        moves: list[Move] = []
        for transform in transforms:
            moves.append(partial(transform, guide=own))
            own = transform(own)
        advances = layers.advances.followed_by(*moves, lambda pattern: pattern.moved(*offset))
        self._replace_own(name, layers, own.moved(*offset), advances)

    def _replace_own(self, name: str, layers: Layers, own: Snapshot, advances: Advances) -> None:
        """Replace the selection's own cells with the unrolled pattern `own`, and select that.

        `name` names the undo step, and `layers` are the selection's layers before the change. Any
        cells that `own` lands on are kept as the lower layer.
        """
        old_rect = self._required_rect
        after = self._land(own, advances)
        if after is None:
            return
        assert after.rect is not None
        at_destination = self._read(after.rect)
        already_selected = wrapping.cells_within(at_destination, old_rect, self._topology)
        newly_covered = combine(sub, at_destination, already_selected)
        after = self._with_beneath(after, combine(or_, newly_covered, layers.beneath))
        assert after.layers is not None
        drawn = combine(or_, layers.beneath, visible_over(after.layers.own, after.layers.beneath))
        with self._recorded_move(name, self.rect_and_layers._replace(layers=layers), after):
            self._paint_over(old_rect, drawn)
        if self.overlap:
            self._on_overlap()

    def _replace_cells(self, name: str, cells: Cells) -> None:
        """Replace the selection's own cells with `cells`, which lie in its pieces of the board."""
        if self.overlap:
            layers = self.layers()
            own = self._unrolled(replace(layers.own, cells=cells))
            self._replace_own(name, layers, own, NO_ADVANCES)
            return
        with self.document.undo_step(name):
            self._paint_over(self._required_rect, cells)

    def _paint_paste(self, name: str, placed: SelectionState, mode: PasteMode) -> None:
        """Paint the own cells of `placed` in a paste mode, and make that the selection.

        Cells that the mode removes are in neither layer afterwards. Unlike a move, a paste does not
        pause the run, since adding cells to a running pattern is a usual thing to do.
        """
        rect, layers, _ = placed
        assert rect is not None
        assert layers is not None
        under = self._read(rect)
        unselected = Layers(replace(layers.own, cells=Blocks.empty()), under, layers.generation)
        if mode != "copy":
            layers = replace(layers, beneath=under)
        drawn = visible_over(layers.own, layers.beneath)
        if mode == "xor" and (cancelled := combine(and_, drawn, under)).bounds:
            own = replace(layers.own, cells=combine(sub, layers.own.cells, cancelled))
            layers = Layers(own, combine(sub, under, cancelled), layers.generation)
        before = SelectionState(None, unselected)
        with self._recorded_move(name, before, placed._replace(layers=layers)):
            if mode == "copy":
                self._paint_over(rect, drawn)
            else:
                self.document.paint(drawn, mode)

    def _paint_over(self, rect: Rect, drawn: Cells) -> None:
        """Empty the cells that an unrolled rectangle covers, and paint `drawn`."""
        document = self.document
        if not wrapping.straddles(rect, self._topology):
            document.paint(drawn, "or", rect)
            return
        # An edit empties only one rectangle. Drawing comes first, so that a failure loses no cell.
        erased = combine(sub, self._read(rect), drawn)
        document.paint(drawn, "or")
        document.paint(erased, "erase")

    @contextlib.contextmanager
    def _recorded_move(
        self, name: str, shared_before: SelectionState, after: SelectionState
    ) -> Iterator[None]:
        """Make a block's painting one undo step called `name`, which leaves the selection `after`.

        Undo puts back the present selection. On a shared board it puts back `shared_before`, whose
        layers must match the universe as it is now.
        """
        document = self.document
        before = self.rect_and_layers
        last_change = document.timeline.last_applied
        with document.undo_step(name):
            yield
        self.rect_and_layers = after
        if document.timeline.last_applied is not last_change:
            self._moves[document.timeline.last_applied] = _MoveRecord(before, after)
        if self._is_shared():
            self._shared_moves.append(_MoveRecord(shared_before, after))
