"""The drawing tools: what a drag does with each, and the controller that starts the drags."""

from dataclasses import replace
from typing import Protocol

from glife.core import Blocks, Rect, Rule, spanning
from glife.core.planes import in_state
from glife.editor import shapes
from glife.editor.dialogs import Dialogs, loss_question
from glife.editor.document import Document
from glife.editor.messages import Messages
from glife.editor.selection import Selection
from glife.editor.settings import Settings
from glife.editor.shapes import Cell, Runs
from glife.editor.viewport import Viewport
from glife.system import LossError

TOOLS = ("pencil", "brush", "eraser", "line", "rectangle", "ellipse", "picker", "select", "pan")

_DRAWING_TOOLS = "pencil", "brush", "line", "rectangle", "ellipse"


class Gesture(Protocol):
    def drag(self, cell: Cell) -> None: ...

    def finish(self) -> None: ...

    def cancel(self) -> None: ...


def state_at(document: Document, cell: Cell) -> int:
    return document.engine.read(Rect(*cell, 1, 1)).highest


def start_gesture(
    tool: str, cell: Cell, selection: Selection, settings: Settings, state: int
) -> Gesture:
    """`state` is the one to draw with. A pencil that starts on it erases."""
    document = selection.document
    if tool == "select":
        inside = selection.rect and selection.rect.contains(Rect(*cell, 1, 1))
        return MoveGesture(selection, cell) if inside else SelectGesture(selection, cell)
    if tool in ("line", "rectangle", "ellipse"):
        return ShapeGesture(document, tool, cell, settings.filled, state)
    erasing = tool == "eraser" or (tool == "pencil" and state_at(document, cell) == state)
    size = 1 if tool == "pencil" else settings.brush_size
    return StrokeGesture(document, tool.capitalize(), cell, size, 0 if erasing else state)


def _draw(document: Document, cells: Blocks, state: int) -> None:
    document.paint(in_state(cells, state or 1), "or" if state else "erase")


class StrokeGesture:
    def __init__(self, document: Document, name: str, cell: Cell, size: int, state: int) -> None:
        self._document, self._last, self._size, self._state = document, cell, size, state
        document.begin_step(name)
        self._paint_to(cell)

    def drag(self, cell: Cell) -> None:
        if cell != self._last:
            self._paint_to(cell)

    def finish(self) -> None:
        self._document.begin_step()

    cancel = finish

    def _paint_to(self, cell: Cell) -> None:
        start, self._last = self._last, cell
        _draw(self._document, shapes.stroke(start, cell, self._size).blocks(), self._state)


class ShapeGesture:
    """Nothing changes until the button is let go. Until then the window previews it."""

    def __init__(
        self, document: Document, shape: str, cell: Cell, filled: bool, state: int
    ) -> None:
        self._state = state
        self._document, self.shape, self.filled = document, shape, filled
        self.start = self.end = cell

    @property
    def rect(self) -> Rect:
        return spanning(*self.start, *self.end)

    def runs(self) -> Runs:
        if self.shape == "line":
            return shapes.stroke(self.start, self.end)
        draw = shapes.rectangle if self.shape == "rectangle" else shapes.ellipse
        return draw(self.rect, self.filled)

    def drag(self, cell: Cell) -> None:
        self.end = cell

    def finish(self) -> None:
        solid = self.shape == "rectangle" and self.filled
        with self._document.step(self.shape.capitalize()):
            _draw(
                self._document,
                Blocks.filled(self.rect) if solid else self.runs().blocks(),
                self._state,
            )

    def cancel(self) -> None:
        """There is nothing to take back."""


class SelectGesture:
    """A click without a drag selects nothing."""

    def __init__(self, selection: Selection, cell: Cell) -> None:
        self._selection, self._start, self._before = selection, cell, selection.selected
        selection.select(None)

    def drag(self, cell: Cell) -> None:
        if cell != self._start or self._selection.rect:
            self._selection.select(spanning(*self._start, *cell))

    def finish(self) -> None:
        """The selection has followed the drag."""

    def cancel(self) -> None:
        self._selection.restore(self._before)


class MoveGesture:
    """A drag from inside the selection, which moves its cells when the button is let go."""

    def __init__(self, selection: Selection, cell: Cell) -> None:
        self._selection = selection
        self._start = self._cell = cell

    def drag(self, cell: Cell) -> None:
        self._cell = cell
        if cell != self._start and not self._selection.floating:
            self._selection.lift(self._start)

    def finish(self) -> None:
        if self._selection.floating:
            self._selection.drop(self._cell)

    def cancel(self) -> None:
        self._selection.set_floating(None)


class Toolbox:
    """The chosen tool and the cell state that it draws, which are the same in every tab."""

    def __init__(self) -> None:
        self.tool = "pencil"
        self._last_drawing_tool = "pencil"
        self._state = 1

    def choose_tool(self, tool: str) -> None:
        """Switch to one of `TOOLS`."""
        if self.tool in _DRAWING_TOOLS:
            self._last_drawing_tool = self.tool
        self.tool = tool

    def state_for(self, rule: Rule) -> int:
        """Return the state to draw with under `rule`: the chosen one if it has that, or else 1."""
        return self._state if self._state < rule.states and rule.states > 2 else 1

    def choose_state(self, state: int) -> None:
        """Choose the state to draw with, and go back to the last tool that draws."""
        self._state = state
        if self.tool not in _DRAWING_TOOLS:
            self.tool = self._last_drawing_tool


class ToolController:
    """Turns the pointer's presses and moves over one tab's canvas into the chosen tool's drags."""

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
        self._guarded = messages.report_errors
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
    def cell(self) -> Cell | None:
        """The one under the pointer."""
        return self.pointer and self._viewport.camera.cell_at(*self.pointer, self._viewport.size)

    def press(self, selection: Selection, *, keep: bool) -> None:
        if self.gesture or not (cell := self.cell):
            return
        with self._guarded():
            if selection.floating:
                self._paste(selection, cell, keep=keep)
            elif self._tools.tool == "picker":
                self._tools.choose_state(state_at(selection.document, cell))
            elif self._tools.tool != "pan":
                self._viewport.ease_to(
                    self._viewport.camera
                )  # Cells must not slide under a stroke.
                state = self._tools.state_for(selection.document.engine.rule)
                self.gesture = start_gesture(
                    self._tools.tool, cell, selection, self._settings, state
                )

    def move_pointer(self, pointer: tuple[float, float] | None) -> None:
        self.pointer = pointer
        if self.gesture and (cell := self.cell):
            with self._guarded():
                self.gesture.drag(cell)

    def release(self, *, cancel: bool = False) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            with self._guarded():
                (gesture.cancel if cancel else gesture.finish)()

    def _paste(self, selection: Selection, cell: Cell, *, keep: bool) -> None:
        """Put the paste down, after asking if that would lose some of its states."""

        def paste_anyway() -> None:
            if selection.floating:
                selection.set_floating(replace(selection.floating, may_lose_states=True))
                with self._guarded():
                    self._paste(selection, cell, keep=keep)

        try:
            selection.put_down(cell, self._settings.paste_mode, keep=keep)
        except LossError as error:
            remark = "To keep them, cancel and change to the pattern's rule."
            self._dialogs.ask(loss_question(error.loss, "Paste Anyway", paste_anyway, remark))
