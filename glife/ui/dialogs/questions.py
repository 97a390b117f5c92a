"""The small dialogs."""

import functools

from imgui_bundle import imgui

from glife.core import rule_string
from glife.core.limits import parse_whole, require_coordinates
from glife.editor.dialogs import (
    AboutPattern,
    GoToCell,
    GoToGeneration,
    NameBookmark,
    Question,
    nothing,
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


class AboutForm(Form[AboutPattern]):
    width = 560

    def draw(self) -> None:
        kit, document, engine = self.kit, self.editor.document, self.editor.engine
        about, box = document.label, engine.bounds
        facts = {
            "Name": about.name,
            "Author": about.author,
            "File": str(document.path or ""),
            "Rule": rule_string(engine.rule, engine.topology),
            "Bounds": f"{box.width:,} \xd7 {box.height:,}, from {box.x}, {box.y}" if box else "",
            "Device": engine.device_name,
        }
        for name, value in facts.items():
            if value:
                imgui.text_disabled(name)
                imgui.same_line(kit.px(96))
                kit.note(value, kit.colours.text)
        if about.comments:
            height = kit.px(min(30 + 22 * len(about.comments), 190))
            imgui.begin_child("comments", (0, height), imgui.ChildFlags_.borders)
            for comment in about.comments[:500]:
                kit.note(comment, kit.colours.text)
            imgui.end_child()
        self.buttons({"Close": nothing})


class GenerationForm(Form[GoToGeneration]):
    def set_up(self) -> None:
        self._text = str(self.editor.engine.generation)

    def draw(self) -> None:
        self._text = self.field("Generation", self._text)
        generation = self.checked(
            self._read, lambda _: "2^30 or 1e9 will do. +100 or -100 counts from this one."
        )
        self.confirm("Go", generation, self.editor.go_to)

    def _read(self) -> int:
        generation, start = parse_whole(self._text), self.editor.document.timeline.start
        if self._text.strip()[0] in "+-":
            generation += self.editor.engine.generation
        if generation < start:
            raise InputError(f"this pattern starts at generation {start:,}")
        return generation


class CellForm(Form[GoToCell]):
    def set_up(self) -> None:
        camera = self.editor.viewport.goal
        self._x, self._y = str(int(camera.x)), str(int(camera.y))

    def draw(self) -> None:
        self._x, self._y = self.field("x", self._x), self.field("y", self._y)
        camera = self.checked(self._read, lambda _: "x grows to the right, and y downwards.")
        self.confirm("Go", camera, self.editor.viewport.go)

    def _read(self) -> Camera:
        x, y = parse_whole(self._x), parse_whole(self._y)
        require_coordinates(x, y)
        return Camera(x + 0.5, y + 0.5, self.editor.viewport.goal.zoom)


class BookmarkForm(Form[NameBookmark]):
    def set_up(self) -> None:
        self._name = f"View {len(self.editor.bookmarks.all) + 1}"

    def draw(self) -> None:
        self._name = self.field("Name", self._name)
        self.kit.note("It will be under View > Bookmarks.")
        add = functools.partial(self.editor.bookmarks.add, camera=self.editor.viewport.goal)
        self.confirm("Add", self._name.strip() or None, add)
