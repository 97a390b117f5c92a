"""The status bar, and the counter that stands in for it when the panels are hidden."""

import math

from imgui_bundle import imgui

from glife.core import Rect, rule_string
from glife.editor.commands.actions import ENGINE_TITLES
from glife.editor.drawing import Shaping
from glife.editor.sparing import Sparing
from glife.engine import AUTO, selection_of
from glife.ui.widgets import Kit
from glife.ui.widgets.numbers import count_text, speed_text, zoom_text

_Reading = tuple[str, str, str]  # Its name, its value, and the action of a click on it.
_ROOMY = 1200


class StatusBar:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._selected: Sparing[int | None] = Sparing()

    def draw(self, rect: Rect) -> None:
        kit, editor = self._kit, self._kit.editor
        readings = _standing_readings(kit)
        if sized := self._size():
            spare = () if rect.width >= kit.px(_ROOMY) else ("Engine", "Speed")
            readings = [*(reading for reading in readings if reading[0] not in spare), sized]
        if cell := editor.tab.controller.cell:
            readings.append(("Cell", f"{cell[0]}, {cell[1]}", "go-to-cell"))
        _lay_out(kit, rect, readings)

    def _size(self) -> _Reading | None:
        selection, gesture = self._kit.editor.tab.selection, self._kit.editor.tab.controller.gesture
        if not (rect := gesture.rect if isinstance(gesture, Shaping) else selection.rect):
            return None
        size = f"{rect.width:,} \xd7 {rect.height:,}"
        if isinstance(gesture, Shaping):
            return "Size", size, "fit-selection"
        count = self._kit.spared(self._selected, selection.state, lambda: selection.population)
        cells = "" if count is None else f", {count_text(count)} cell{'s' * (count != 1)}"
        return "Selected", size + cells, "fit-selection"


def draw_counter(kit: Kit) -> None:
    engine = kit.editor.tab.engine
    with kit.card("counter", 0), kit.bold(20):
        imgui.text(f"Generation {count_text(engine.generation)}")


def _standing_readings(kit: Kit) -> list[_Reading]:
    editor, engine = kit.editor, kit.editor.tab.engine
    rule = rule_string(engine.rule, engine.topology)
    pinned = selection_of(engine) != AUTO
    return [
        ("Generation", count_text(engine.generation), "go-to-generation"),
        ("Population", count_text(engine.population), "identify"),
        ("Rule", rule if len(rule) < 28 else rule[:24] + "...", "rule"),
        (
            "Speed",
            speed_text(
                editor.tab.pace.reached if editor.tab.session.running else editor.tab.pace.speed
            ),
            "run",
        ),
        (
            "Engine",
            ENGINE_TITLES.get(engine.info.name, engine.info.name) + ", pinned" * pinned,
            "engine-auto" if pinned else f"engine-{engine.info.name}",
        ),
        ("Zoom", zoom_text(editor.tab.viewport.camera.zoom), "fit"),
    ]


def _lay_out(kit: Kit, rect: Rect, readings: list[_Reading]) -> None:
    with kit.panel("status", rect, (12, 5)):
        # Widths come in steps, so that one reading's changes do not shake the others.
        gap, step = kit.px(18), kit.px(16)
        widths = [imgui.calc_text_size(f"{name} {value}").x for name, value, _ in readings]
        named = sum(widths) + (gap + step / 2) * len(widths) < rect.width
        left = imgui.get_cursor_pos_x()
        for name, value, action in readings:
            imgui.begin_group()
            if named or name in ("Generation", "Population"):
                imgui.text_disabled(name if named else name[:3])
                imgui.same_line(0, kit.px(5))
            imgui.text(value)
            imgui.end_group()
            kit.tip(f"{name}. Click: {kit.actions.label(action).rstrip('.')}")
            if imgui.is_item_clicked():
                kit.perform(action)
            left += math.ceil(imgui.get_item_rect_size().x / step) * step + gap - step // 4
            imgui.same_line(left)
