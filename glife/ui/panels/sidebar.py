"""The column beside the canvas, which Identify, the census, the gallery and the keyframes share."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.tab import IdentifyResult
from glife.ui.context import UiContext
from glife.ui.panels.census import CensusPanel
from glife.ui.panels.gallery import GalleryPanel
from glife.ui.panels.keyframes import draw_keyframes
from glife.ui.text import plain

_WIDTH = 290


def identity_height(ui: UiContext, identity: IdentifyResult, width: int) -> int:
    texts = _subject(ui, identity), identity.description
    sizes = (imgui.calc_text_size(plain(text), wrap_width=width - ui.px(20)) for text in texts)
    return round(sum(size.y for size in sizes) + 2 * imgui.get_frame_height() + ui.px(48))


def draw_identity(ui: UiContext, identity: IdentifyResult, rect: Rect) -> None:
    with ui.panel("identity panel", rect, (10, 8)):
        ui.heading("Identify", "close-identity")
        imgui.begin_child("finding", (0, -imgui.get_frame_height_with_spacing()))
        ui.note(_subject(ui, identity))
        ui.note(identity.description, ui.colours.text)
        imgui.end_child()
        if imgui.button("Copy##identity", (-1, 0)):
            ui.defer(lambda: ui.editor.clipboard.put_text(identity.description))


def _subject(ui: UiContext, identity: IdentifyResult) -> str:
    edited = identity.change is not ui.editor.tab.document.timeline.last_applied
    return identity.subject + ", which has been changed since" * edited


class _Panel(NamedTuple):
    draw: Callable[[Rect], None]
    least: int  # Its height.
    stretches: bool = True


class Side:
    def __init__(self, ui: UiContext) -> None:
        self._ui, self._census, self._gallery = ui, CensusPanel(ui), GalleryPanel(ui)
        self._opened: list[str] = []  # The oldest first.

    @property
    def width(self) -> int:
        return self._ui.px(_WIDTH) * bool(self._open_panels())

    def draw(self, rect: Rect) -> None:
        panels = self._open_panels()
        self._make_room(panels, rect.height)
        least = sum(panel.least for panel in panels.values())
        stretching = sum(panel.least for panel in panels.values() if panel.stretches)
        top = rect.y
        for draw, height, stretches in panels.values():
            if least > rect.height:
                height = height * rect.height // least
            elif stretches:
                height += (rect.height - least) * height // stretching
            draw(Rect(rect.x, top, rect.width, height))
            top += height

    def close(self) -> None:
        self._gallery.close()
        self._census.close()

    def _open_panels(self) -> dict[str, _Panel]:
        """By the action that closes each."""
        ui, editor, panels = self._ui, self._ui.editor, {}
        if identity := editor.tab.identify_result:
            draw = functools.partial(draw_identity, ui, identity)
            panels["close-identity"] = _Panel(
                draw, identity_height(ui, identity, ui.px(_WIDTH)), False
            )
        if editor.tab.census.panel_open:
            panels["census"] = _Panel(self._census.draw, ui.px(350))
        if editor.settings.gallery:
            panels["gallery"] = _Panel(self._gallery.draw, ui.px(210))
        if ui.storyboard.panel_open:
            panels["keyframes"] = _Panel(functools.partial(draw_keyframes, ui), ui.px(170))
        return panels

    def _make_room(self, panels: dict[str, _Panel], height: int) -> None:
        """A panel that has just opened closes the oldest, until each can be used."""
        older = [name for name in self._opened if name in panels]
        newer = [name for name in panels if name not in older]
        self._opened, needed = older + newer, sum(panel.least for panel in panels.values())
        while newer and older and needed > height:
            needed -= panels[older[0]].least
            self._ui.perform(older.pop(0))
