"""The pointer over the canvas, the tool that it holds, and the drag that it is in."""

from dataclasses import replace

from glife.core import Rule
from glife.editor.dialogs import Dialogs, loss_question
from glife.editor.drawing.selection import Selection
from glife.editor.drawing.shapes import Cell
from glife.editor.drawing.tools import Gesture, start_gesture, state_at
from glife.editor.messages import Messages
from glife.editor.storage import Settings
from glife.editor.viewport import Viewport
from glife.system import LossError

_DRAWING = "pencil", "brush", "line", "rectangle", "ellipse"


class Hand:
    def __init__(
        self, viewport: Viewport, settings: Settings, messages: Messages, dialogs: Dialogs
    ) -> None:
        self._viewport, self._settings, self._guarded = viewport, settings, messages.guarded
        self._dialogs = dialogs
        self._tool = self._before_picking = "pencil"
        self._state = 1
        self.pointer: tuple[float, float] | None = None  # In the canvas's pixels.
        self.gesture: Gesture | None = None
        self.menu_cell: Cell | None = None  # The one that the menu under the pointer is for.

    @property
    def tool(self) -> str:
        return self._tool

    @tool.setter
    def tool(self, tool: str) -> None:
        if self._tool in _DRAWING:
            self._before_picking = self._tool
        self._tool = tool

    def state_for(self, rule: Rule) -> int:
        """The one to draw with."""
        return self._state if self._state < rule.states and rule.states > 2 else 1

    def choose_state(self, state: int) -> None:
        """It also takes up the last tool that draws."""
        self._state = state
        if self._tool not in _DRAWING:
            self._tool = self._before_picking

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
            elif self.tool == "picker":
                self.choose_state(state_at(selection.document, cell))
            elif self.tool != "pan":
                self._viewport.go(self._viewport.camera)  # Cells must not slide under a stroke.
                state = self.state_for(selection.document.engine.rule)
                self.gesture = start_gesture(self.tool, cell, selection, self._settings, state)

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

    def _paste(self, selection: Selection, cell: Cell, *, keep: bool) -> None:
        """Put the paste down, after asking if that would lose some of its states."""

        def paste_anyway() -> None:
            if selection.floating:
                selection.floating = replace(selection.floating, may_lose_states=True)
                with self._guarded():
                    self._paste(selection, cell, keep=keep)

        try:
            selection.put_down(cell, self._settings.paste_mode, keep=keep)
        except LossError as error:
            remark = "To keep them, cancel and change to the pattern's rule."
            self._dialogs.ask(loss_question(error.loss, "Paste Anyway", paste_anyway, remark))
