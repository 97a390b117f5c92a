"""The drawing tools: what a drag does with each, and the controller that starts the drags."""

from dataclasses import replace
from typing import Protocol

from glife.core import Blocks, Rect, Rule, rect_from_corners
from glife.core.hexagons import shear
from glife.core.planes import with_state
from glife.editor import hexagonal_shapes, shapes
from glife.editor.dialogs import Dialogs, loss_question
from glife.editor.document import Document
from glife.editor.messages import Messages
from glife.editor.selection import Selection
from glife.editor.settings import Settings
from glife.editor.shapes import Cell, Runs
from glife.editor.viewport import Viewport
from glife.system import LossError

# The names of the tools. The picker is an eyedropper: it takes the state of the clicked cell.
TOOLS = ("pencil", "brush", "eraser", "line", "rectangle", "ellipse", "picker", "select", "pan")

# The tools that give cells the chosen state.
_DRAWING_TOOLS = "pencil", "brush", "line", "rectangle", "ellipse"


class Gesture(Protocol):
    """One drag with a tool, from the press of the button to its release."""

    def drag(self, cell: Cell) -> None:
        """Continue the drag with the pointer on `cell`."""

    def finish(self) -> None:
        """Complete the drag, because the button has been released."""

    def cancel(self) -> None:
        """Abandon the drag."""


def state_at(document: Document, cell: Cell) -> int:
    """Return the state of one cell."""
    return document.engine.read(Rect(*cell, 1, 1)).max_state


def start_gesture(
    tool: str, cell: Cell, selection: Selection, settings: Settings, state: int, *, hexagonal: bool
) -> Gesture:
    """Start a drag with `tool` at `cell`, drawing cells of the given `state`.

    If the pencil starts on a cell that already has `state`, the stroke erases instead.
    `hexagonal` says that the cells are shown as hexagons, which changes what a shape covers.
    """
    document = selection.document
    if tool == "select":
        inside = selection.contains(cell)
        return MoveGesture(selection, cell) if inside else SelectGesture(selection, cell)
    if tool in ("line", "rectangle", "ellipse"):
        return ShapeGesture(document, tool, cell, settings.filled, state, hexagonal=hexagonal)
    erasing = tool == "eraser" or (tool == "pencil" and state_at(document, cell) == state)
    size = 1 if tool == "pencil" else settings.brush_size
    state = 0 if erasing else state
    return StrokeGesture(document, tool.capitalize(), cell, size, state, hexagonal=hexagonal)


def _paint_state(document: Document, cells: Blocks, state: int) -> None:
    """Give `state` to these cells. State 0 erases them."""
    if state:
        document.paint(with_state(cells, state), "or")
    else:
        document.paint(with_state(cells, 1), "erase")


class StrokeGesture(Gesture):
    """A freehand stroke `size` cells wide, which is painted as the pointer moves.

    Cancelling keeps what has been painted. The whole stroke is one undo step, called `undo_name`.
    It begins at `cell`, and gives `state` to the cells that it covers. With `hexagonal`, it is
    straight and round among hexagons.
    """

    def __init__(
        self,
        document: Document,
        undo_name: str,
        cell: Cell,
        size: int,
        state: int,
        *,
        hexagonal: bool,
    ) -> None:
        self._document = document
        self._stroke = hexagonal_shapes.stroke if hexagonal else shapes.stroke
        self._last_cell = cell
        self._size = size
        self._state = state
        document.begin_step(undo_name)
        self._paint_to(cell)

    def drag(self, cell: Cell) -> None:
        if cell != self._last_cell:
            self._paint_to(cell)

    def finish(self) -> None:
        self._document.begin_step()

    def cancel(self) -> None:
        self.finish()

    def _paint_to(self, cell: Cell) -> None:
        """Paint a straight segment from the last cell of the stroke to `cell`."""
        start = self._last_cell
        self._last_cell = cell
        _paint_state(self._document, self._stroke(start, cell, self._size).blocks(), self._state)


class ShapeGesture(Gesture):
    """A drag that draws a line, a rectangle or an ellipse when the button is released.

    Until then the document is unchanged, and the window previews the shape. `shape` is the tool's
    name, and `cell` is where the drag begins. The shape's cells get `state`. Without `filled`, only
    its outline is drawn. With `hexagonal`, it has that shape among hexagons.
    """

    def __init__(
        self,
        document: Document,
        shape: str,
        cell: Cell,
        filled: bool,
        state: int,
        *,
        hexagonal: bool,
    ) -> None:
        self._state = state
        self._document = document
        self.shape = shape
        self.filled = filled
        self.hexagonal = hexagonal
        self.start = cell
        self.end = cell

    @property
    def rect(self) -> Rect:
        """The rectangle whose opposite corners are the two ends of the drag."""
        return rect_from_corners(*self.start, *self.end)

    @property
    def size(self) -> tuple[int, int]:
        """The most cells in one row of the upright box round the shape, and the box's rows."""
        if not self.hexagonal:
            return self.rect.width, self.rect.height
        across, _ = shear(self.end[0] - self.start[0], self.end[1] - self.start[1])
        return int(abs(across)) + 1, self.rect.height

    def runs(self) -> Runs:
        """Return the cells that the shape covers, as horizontal runs."""
        if self.hexagonal:
            return self._hexagonal_runs()
        if self.shape == "line":
            return shapes.stroke(self.start, self.end)
        draw = shapes.rectangle if self.shape == "rectangle" else shapes.ellipse
        return draw(self.rect, self.filled)

    def drag(self, cell: Cell) -> None:
        self.end = cell

    def finish(self) -> None:
        with self._document.undo_step(self.shape.capitalize()):
            if self.shape == "rectangle" and self.filled and not self.hexagonal:
                cells = Blocks.filled(self.rect)
            else:
                cells = self.runs().blocks()
            _paint_state(self._document, cells, self._state)

    def cancel(self) -> None:
        """Do nothing, since nothing has been painted yet."""

    def _hexagonal_runs(self) -> Runs:
        if self.shape == "line":
            return hexagonal_shapes.stroke(self.start, self.end)
        draw = hexagonal_shapes.rectangle if self.shape == "rectangle" else hexagonal_shapes.ellipse
        return draw(self.start, self.end, self.filled)


class SelectGesture(Gesture):
    """A drag that selects a rectangle. A click without a drag selects nothing."""

    def __init__(self, selection: Selection, cell: Cell) -> None:
        self._selection = selection
        self._start = cell
        self._previous_selection = selection.rect_and_layers
        selection.select(None)

    def drag(self, cell: Cell) -> None:
        if cell != self._start or self._selection.rect:
            self._selection.select(rect_from_corners(*self._start, *cell))

    def finish(self) -> None:
        """Do nothing, since the selection has followed the drag."""

    def cancel(self) -> None:
        self._selection.restore(self._previous_selection)


class MoveGesture(Gesture):
    """A drag from inside the selection, which moves its cells when the button is let go."""

    def __init__(self, selection: Selection, cell: Cell) -> None:
        self._selection = selection
        self._start = cell
        self._last_cell = cell

    def drag(self, cell: Cell) -> None:
        self._last_cell = cell
        if cell != self._start and not self._selection.floating:
            self._selection.begin_drag(self._start)

    def finish(self) -> None:
        if self._selection.floating:
            self._selection.end_drag(self._last_cell)

    def cancel(self) -> None:
        self._selection.set_floating(None)


class Toolbox:
    """The chosen tool and the cell state that it draws, which are the same in every tab."""

    def __init__(self) -> None:
        self.tool = "pencil"
        self._last_drawing_tool = "pencil"
        self._state = 1
        # Whether moves and pastes snap, under a rule that tells even cells from odd.
        self.keeps_alignment = True

    def toggle_alignment(self) -> None:
        """Turn on or off the snapping that keeps a moved pattern's behaviour."""
        self.keeps_alignment = not self.keeps_alignment

    def choose_tool(self, tool: str) -> None:
        """Switch to one of `TOOLS`."""
        if self.tool in _DRAWING_TOOLS:
            self._last_drawing_tool = self.tool
        self.tool = tool

    def state_for(self, rule: Rule) -> int:
        """Return the chosen state if `rule` is multistate and has that state, and otherwise 1."""
        return self._state if self._state < rule.states and rule.states > 2 else 1

    def choose_state(self, state: int) -> None:
        """Choose the state to draw with, and go back to the last tool that draws."""
        self._state = state
        if self.tool not in _DRAWING_TOOLS:
            self.tool = self._last_drawing_tool


class ToolController:
    """The handler that turns pointer presses and moves over one tab's canvas into gestures."""

    def __init__(
        self,
        tools: Toolbox,
        viewport: Viewport,
        settings: Settings,
        messages: Messages,
        dialogs: Dialogs,
    ) -> None:
        self._tools = tools
        self._viewport = viewport
        self._settings = settings
        self._report_errors = messages.report_errors
        self._dialogs = dialogs
        self.pointer: tuple[float, float] | None = None  # In the canvas's pixels.
        self.gesture: Gesture | None = None  # The drag that is in progress.
        self.menu_cell: Cell | None = None  # The cell that the open context menu is for.

    @property
    def is_moving_selection(self) -> bool:
        """Whether the drag in progress carries the selected cells."""
        return isinstance(self.gesture, MoveGesture)

    def set_menu_cell(self, cell: Cell | None) -> None:
        """Note which cell a context menu was opened on, or with None that it has closed."""
        self.menu_cell = cell

    @property
    def pointer_cell(self) -> Cell | None:
        """The cell under the pointer, or None if the pointer is off the canvas."""
        return self.pointer and self._viewport.camera.cell_at(*self.pointer, self._viewport.size)

    @property
    def floating_cell(self) -> Cell:
        """The cell by which a floating pattern is held, and so where it is shown.

        That is the cell of an open context menu, or else the one under the pointer. While the
        pointer is off the canvas, it is the one in the middle of the view.
        """
        viewport = self._viewport
        width, height = viewport.size
        middle = viewport.camera.cell_at(width / 2, height / 2, viewport.size)
        return self.menu_cell or self.pointer_cell or middle

    def place_paste(self, selection: Selection) -> None:
        """Place the floating paste where it is shown."""
        self._paste(selection, self.floating_cell, keep_floating=False)

    def press(self, selection: Selection, *, keep_floating: bool) -> None:
        """Handle a press of the left button: place a paste, pick a state, or start a gesture.

        A paste *floats*, following the pointer, until a click places it. With `keep_floating`, it
        goes on floating afterwards, so that more copies can be placed.
        """
        if self.gesture:
            return
        cell = self.pointer_cell
        if not cell:
            return
        tool = self._tools.tool
        with self._report_errors():
            if selection.floating:
                self._paste(selection, cell, keep_floating=keep_floating)
            elif tool == "picker":
                self._tools.choose_state(state_at(selection.document, cell))
            elif tool != "pan":
                # Stop the camera, so that the cells do not slide under a stroke.
                self._viewport.ease_to(self._viewport.camera)
                state = self._tools.state_for(selection.document.engine.rule)
                self.gesture = start_gesture(
                    tool, cell, selection, self._settings, state, hexagonal=self._viewport.hexagonal
                )

    def move_pointer(self, pointer: tuple[float, float] | None) -> None:
        """Record the pointer's pixel, or None if it left the canvas, and continue any gesture."""
        self.pointer = pointer
        if self.gesture and (cell := self.pointer_cell):
            with self._report_errors():
                self.gesture.drag(cell)

    def release(self, *, cancel: bool = False) -> None:
        """Finish the gesture in progress, if there is one, or with `cancel`, abandon it."""
        gesture = self.gesture
        self.gesture = None
        if not gesture:
            return
        with self._report_errors():
            if cancel:
                gesture.cancel()
            else:
                gesture.finish()

    def _paste(self, selection: Selection, cell: Cell, *, keep_floating: bool) -> None:
        """Place the paste at `cell`, asking first if the rule lacks some of the paste's states."""

        def paste_anyway() -> None:
            if selection.floating:
                selection.set_floating(replace(selection.floating, may_lose_states=True))
                with self._report_errors():
                    self._paste(selection, cell, keep_floating=keep_floating)

        try:
            selection.place_paste(cell, self._settings.paste_mode, keep_floating=keep_floating)
        except LossError as error:
            remark = "To keep them, cancel and change to the pattern's rule."
            self._dialogs.ask(loss_question(error.loss, "Paste Anyway", paste_anyway, remark))
