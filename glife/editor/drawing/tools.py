"""What a drag with the left button does, for each tool."""

from typing import Protocol

from glife.core import Blocks, Rect, spanning
from glife.core.planes import in_state
from glife.editor.document import Document
from glife.editor.drawing import shapes
from glife.editor.drawing.selection import Selection
from glife.editor.drawing.shapes import Cell, Runs
from glife.editor.storage import Settings

TOOLS = ("pencil", "brush", "eraser", "line", "rectangle", "ellipse", "picker", "select", "pan")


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
        return Moving(selection, cell) if inside else Selecting(selection, cell)
    if tool in ("line", "rectangle", "ellipse"):
        return Shaping(document, tool, cell, settings.filled, state)
    erasing = tool == "eraser" or (tool == "pencil" and state_at(document, cell) == state)
    size = 1 if tool == "pencil" else settings.brush_size
    return Stroking(document, tool.capitalize(), cell, size, 0 if erasing else state)


def _draw(document: Document, cells: Blocks, state: int) -> None:
    document.paint(in_state(cells, state or 1), "or" if state else "erase")


class Stroking:
    def __init__(self, document: Document, name: str, cell: Cell, size: int, state: int) -> None:
        self._document, self._last, self._size, self._state = document, cell, size, state
        document.begin(name)
        self._paint_to(cell)

    def drag(self, cell: Cell) -> None:
        if cell != self._last:
            self._paint_to(cell)

    def finish(self) -> None:
        self._document.begin()

    cancel = finish

    def _paint_to(self, cell: Cell) -> None:
        start, self._last = self._last, cell
        _draw(self._document, shapes.stroke(start, cell, self._size).blocks(), self._state)


class Shaping:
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


class Selecting:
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


class Moving:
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
