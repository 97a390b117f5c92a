"""Laying the panels out round the canvas, and building a frame of them."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.render import Size
from glife.ui.canvas import Canvas
from glife.ui.dialogs import DialogBox
from glife.ui.panels import bars
from glife.ui.panels.census import CensusPanel
from glife.ui.panels.duel import DuelScreen
from glife.ui.panels.gallery import GalleryPanel
from glife.ui.panels.identity import draw_identity, identity_height
from glife.ui.panels.keyframes import draw_keyframes
from glife.ui.panels.marks import Marks
from glife.ui.panels.menus import draw_menus
from glife.ui.panels.notices import draw_notices
from glife.ui.panels.people import draw_people, draw_pointers
from glife.ui.panels.previews import Previews
from glife.ui.panels.states import draw_states
from glife.ui.panels.timeline import TimelinePanel
from glife.ui.widgets import Kit

_TOOLBAR, _TOOLS, _SIDE, _TIMELINE, _STATUS = 38, 44, 290, 64, 26


class Panels:
    def __init__(self, kit: Kit, canvas: Canvas) -> None:
        self._kit, self._canvas = kit, canvas
        self._gallery, self._timeline = GalleryPanel(kit), TimelinePanel(kit)
        self._previews, self._dialogs = Previews(kit), DialogBox(kit)
        self._duel, self._census, self._marks = DuelScreen(kit), CensusPanel(kit), Marks(kit)

    def draw(self, size: Size) -> None:
        kit = self._kit
        kit.begin_frame()
        if kit.editor.duel:
            self._duel.draw(kit.editor.duel, size)
        else:
            self._draw_the_editor(size)
        draw_notices(kit)
        self._dialogs.draw()
        kit.end_frame()

    def close(self) -> None:
        self._gallery.close()
        self._census.close()

    def _draw_the_editor(self, size: Size) -> None:
        kit, px, (width, height) = self._kit, self._kit.px, size
        settings = kit.editor.settings
        identity = kit.editor.identity
        sides = [self._census.draw] * kit.editor.census.open + [
            self._gallery.draw
        ] * settings.gallery
        sides += [lambda rect: draw_keyframes(kit, rect)] * kit.storyboard.panel_open

        menus = draw_menus(kit)
        top, bottom = menus + px(_TOOLBAR), height - px(_STATUS)
        right = width - px(_SIDE) * bool(sides or identity)
        floor = bottom - px(_TIMELINE) * settings.timeline
        left = px(_TOOLS)
        canvas = kit.canvas = Rect(left, top, max(right - left, 1), max(floor - top, 1))
        kit.editor.viewport.resize(canvas[2:])

        self._marks.draw()
        self._previews.draw()
        draw_pointers(kit)
        outline = canvas.grown(1)
        imgui.get_background_draw_list().add_rect(
            outline[:2], (outline.right, outline.bottom), kit.colours.line
        )
        bars.draw_toolbar(kit, Rect(0, menus, width, px(_TOOLBAR)))
        bars.draw_tools(kit, Rect(0, top, left, bottom - top))
        bars.draw_status(kit, Rect(0, bottom, width, px(_STATUS)))
        if settings.timeline:
            self._timeline.draw(Rect(left, floor, canvas.width, px(_TIMELINE)))
        if identity:
            most = (bottom - top) // (len(sides) + 1)
            tall = min(identity_height(kit, identity, px(_SIDE)), most)
            draw_identity(kit, identity, Rect(right, top, px(_SIDE), tall))
            top += tall
        for number, draw in enumerate(sides):
            share = (bottom - top) // len(sides)
            draw(Rect(right, top + number * share, px(_SIDE), share))
        self._canvas.draw_minimap(kit)
        bars.draw_tool_options(kit)
        draw_states(kit)
        draw_people(kit)
