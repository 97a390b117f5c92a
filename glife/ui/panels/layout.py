"""Laying the panels out round the canvas, and building a frame of them."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.render import Size
from glife.ui.canvas import Canvas
from glife.ui.dialogs import DialogBox
from glife.ui.panels import bars
from glife.ui.panels.duel import DuelScreen
from glife.ui.panels.labels import draw_labels
from glife.ui.panels.marks import Marks
from glife.ui.panels.menus import draw_context_menu, draw_menus
from glife.ui.panels.notices import draw_notices
from glife.ui.panels.overlays import Overlays
from glife.ui.panels.people import draw_people, draw_pointers
from glife.ui.panels.previews import Previews
from glife.ui.panels.side import Side
from glife.ui.panels.states import draw_states
from glife.ui.panels.status import StatusBar, draw_counter
from glife.ui.panels.timeline import TimelinePanel
from glife.ui.widgets import Kit

_TOOLBAR, _TOOLS, _TIMELINE, _STATUS = 38, 44, 64, 26


class Panels:
    def __init__(self, kit: Kit, canvas: Canvas) -> None:
        self._kit, self._canvas = kit, canvas
        self._side, self._timeline = Side(kit), TimelinePanel(kit)
        self._previews, self._dialogs = Previews(kit), DialogBox(kit)
        self._duel, self._marks = DuelScreen(kit), Marks(kit)
        self._overlays, self._status = Overlays(kit), StatusBar(kit)

    def draw(self, size: Size) -> None:
        kit = self._kit
        kit.begin_frame()
        if kit.editor.duel:
            self._duel.draw(kit.editor.duel.contest, size)
        elif kit.editor.appearance.presenting:
            self._draw_the_canvas(Rect(0, 0, *size))
            draw_counter(kit)
        else:
            self._draw_the_editor(size)
        draw_notices(kit)
        self._dialogs.draw()
        kit.end_frame()

    def close(self) -> None:
        self._side.close()

    def _draw_the_canvas(self, canvas: Rect) -> None:
        kit = self._kit
        kit.set_canvas(canvas)
        kit.editor.tab.viewport.resize(canvas[2:])
        self._overlays.draw()
        self._marks.draw()
        draw_labels(kit)
        self._previews.draw()
        draw_pointers(kit)
        self._canvas.draw_minimap(kit)
        draw_context_menu(kit)

    def _draw_the_editor(self, size: Size) -> None:
        kit, px, (width, height) = self._kit, self._kit.px, size
        settings = kit.editor.settings

        menus = draw_menus(kit)
        top, bottom = menus + px(_TOOLBAR), height - px(_STATUS)
        right = width - self._side.width
        floor = bottom - px(_TIMELINE) * settings.timeline
        left = px(_TOOLS)
        canvas = Rect(left, top, max(right - left, 1), max(floor - top, 1))
        self._draw_the_canvas(canvas)
        outline = canvas.grown(1)
        imgui.get_background_draw_list().add_rect(
            outline[:2], (outline.right, outline.bottom), kit.colours.line
        )
        bars.draw_toolbar(kit, Rect(0, menus, width, px(_TOOLBAR)))
        bars.draw_tools(kit, Rect(0, top, left, bottom - top))
        self._status.draw(Rect(0, bottom, width, px(_STATUS)))
        if settings.timeline:
            self._timeline.draw(Rect(left, floor, canvas.width, px(_TIMELINE)))
        self._side.draw(Rect(right, top, width - right, bottom - top))
        bars.draw_tool_options(kit)
        draw_states(kit)
        draw_people(kit)
