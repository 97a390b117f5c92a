"""The pointer over the canvas, the tool that it holds, and the drag that it is in."""

from glife.editor.drawing.selection import Selection
from glife.editor.drawing.shapes import Cell
from glife.editor.drawing.tools import Gesture, start_gesture
from glife.editor.messages import Messages
from glife.editor.storage import Settings
from glife.editor.viewport import Viewport


class Hand:
    def __init__(self, viewport: Viewport, settings: Settings, messages: Messages) -> None:
        self._viewport, self._settings, self._guarded = viewport, settings, messages.guarded
        self.tool = "pencil"
        self.pointer: tuple[float, float] | None = None  # In the canvas's pixels.
        self.gesture: Gesture | None = None

    @property
    def cell(self) -> Cell | None:
        """The one under the pointer."""
        return self.pointer and self._viewport.camera.cell_at(*self.pointer, self._viewport.size)

    def press(self, selection: Selection, *, keep: bool) -> None:
        if self.gesture or not (cell := self.cell):
            return
        with self._guarded():
            if selection.floating:
                selection.put_down(cell, self._settings.paste_mode, keep=keep)
            elif self.tool != "pan":
                self._viewport.go(self._viewport.camera)  # Cells must not slide under a stroke.
                self.gesture = start_gesture(self.tool, cell, selection, self._settings)

    def point(self, pointer: tuple[float, float] | None) -> None:
        self.pointer = pointer
        if self.gesture and (cell := self.cell):
            with self._guarded():
                self.gesture.drag(cell)

    def let_go(self, *, cancel: bool = False) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            with self._guarded():
                (gesture.cancel if cancel else gesture.finish)()
