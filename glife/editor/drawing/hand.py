"""The pointer over the canvas, the tool that it holds, and the drag that it is in."""

from dataclasses import replace

from glife.core import Rule
from glife.editor.dialogs import Dialogs, loss_question
from glife.editor.drawing.selection import Selection
from glife.editor.drawing.shapes import Cell
from glife.editor.drawing.tools import Gesture, Moving, start_gesture, state_at
from glife.editor.messages import Messages
from glife.editor.storage import Settings
from glife.editor.viewport import Viewport
from glife.system import LossError

_DRAWING_TOOLS = "pencil", "brush", "line", "rectangle", "ellipse"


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


class Hand:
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
        self._guarded = messages.guarded
        self._dialogs = dialogs
        self.pointer: tuple[float, float] | None = None  # In the canvas's pixels.
        self.gesture: Gesture | None = None  # The drag that is in progress.
        self.menu_cell: Cell | None = None  # The cell that the open context menu is for.

    @property
    def is_moving_selection(self) -> bool:
        """Whether the drag in progress carries the selected cells."""
        return isinstance(self.gesture, Moving)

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
                self._viewport.go(self._viewport.camera)  # Cells must not slide under a stroke.
                state = self._tools.state_for(selection.document.engine.rule)
                self.gesture = start_gesture(
                    self._tools.tool, cell, selection, self._settings, state
                )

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
                selection.set_floating(replace(selection.floating, may_lose_states=True))
                with self._guarded():
                    self._paste(selection, cell, keep=keep)

        try:
            selection.put_down(cell, self._settings.paste_mode, keep=keep)
        except LossError as error:
            remark = "To keep them, cancel and change to the pattern's rule."
            self._dialogs.ask(loss_question(error.loss, "Paste Anyway", paste_anyway, remark))
