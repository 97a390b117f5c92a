"""The small dialogs."""

import functools

from glife.core.limits import parse_whole, require_coordinates
from glife.editor.dialogs import (
    GoToCell,
    GoToGeneration,
    NameBookmark,
    NameLabel,
    Question,
)
from glife.render import Camera
from glife.system import InputError
from glife.ui.dialogs.form import Form

_LONG_ANSWERS = 24  # Letters on all the buttons.


class QuestionForm(Form[Question]):
    def set_up(self) -> None:
        if len("".join(self.dialog.answers)) > _LONG_ANSWERS:
            self.width = 540

    def draw(self) -> None:
        self.kit.note(self.dialog.text, self.kit.colours.text)
        if self.dialog.remark:
            self.kit.note(self.dialog.remark)
        self.buttons(self.dialog.answers)


class GenerationForm(Form[GoToGeneration]):
    def set_up(self) -> None:
        self._text = str(self.editor.tab.engine.generation)

    def draw(self) -> None:
        self._text = self.field("Generation", self._text)
        generation = self.checked(
            self._read, lambda _: "2^30 or 1e9 will do. +100 or -100 counts from this one."
        )
        self.confirm("Go", generation, self.editor.tab.session.go_to)

    def _read(self) -> int:
        generation, start = parse_whole(self._text), self.editor.tab.document.timeline.start
        if self._text.strip()[0] in "+-":
            generation += self.editor.tab.engine.generation
        if generation < start:
            raise InputError(f"this pattern starts at generation {start:,}")
        return generation


class CellForm(Form[GoToCell]):
    def set_up(self) -> None:
        camera = self.editor.tab.viewport.goal
        self._x, self._y = str(int(camera.x)), str(int(camera.y))

    def draw(self) -> None:
        self._x, self._y = self.field("x", self._x), self.field("y", self._y)
        camera = self.checked(self._read, lambda _: "x grows to the right, and y downwards.")
        self.confirm("Go", camera, self.editor.tab.viewport.go)

    def _read(self) -> Camera:
        x, y = parse_whole(self._x), parse_whole(self._y)
        require_coordinates(x, y)
        return Camera(x + 0.5, y + 0.5, self.editor.tab.viewport.goal.zoom)


class BookmarkForm(Form[NameBookmark]):
    def set_up(self) -> None:
        self._name = f"View {len(self.editor.tab.bookmarks.all) + 1}"

    def draw(self) -> None:
        self._name = self.field("Name", self._name)
        self.kit.note("It will be under View > Bookmarks.")
        add = functools.partial(self.editor.tab.bookmarks.add, camera=self.editor.tab.viewport.goal)
        self.confirm("Add", self._name.strip() or None, add)


class LabelForm(Form[NameLabel]):
    def set_up(self) -> None:
        self._text = ""

    def draw(self) -> None:
        self._text, (x, y) = self.field("Text", self._text), self.dialog.cell
        self.kit.note(f"It is pinned to the cell {x}, {y}, and kept with the keyframes.")
        add = functools.partial(self.kit.storyboard.add_label, cell=(x, y))
        self.confirm("Add", self._text.strip() or None, add)
