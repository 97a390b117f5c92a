"""The universe on screen: the main view and the minimap, each through its own renderer."""

from imgui_bundle import imgui

from glife.core import Rect, centred
from glife.editor import Editor
from glife.engine import Engine
from glife.gl import Device
from glife.recording.writers import Frame
from glife.render import TRAIL_MEMORY, Camera, Look, Renderer, Size, Theme
from glife.render.camera import MIN_ZOOM
from glife.ui.backend import TargetRegion
from glife.ui.context import UiContext
from glife.ui.style import faded

_MINIMAP = 168, 112


class Canvas:
    def __init__(self, device: Device, editor: Editor) -> None:
        self._device, self._editor = device, editor
        self._engine: Engine | None = None
        self._renderers: dict[str, Renderer] = {}
        self._map: Rect | None = None
        self._map_camera = Camera()
        self._scale, self._generation = 1.0, 0

    @property
    def up_to_date(self) -> bool:
        shown = ("view", "map") if self._map else ("view",)
        return all(self._renderer(name).up_to_date for name in shown)

    def show(self, ui: UiContext, target: int, window_height: int) -> None:
        """Draw the cells of the view and of the minimap in the framebuffer named `target`."""
        editor, self._scale = self._editor, ui.scale
        theme = editor.appearance.theme
        views = [("view", ui.canvas, editor.tab.viewport.camera, self._look(theme))]
        if self._map:
            views.append(("map", self._map, self._map_camera, Look(theme)))
        before, self._generation = self._generation, editor.tab.engine.generation
        for name, rect, camera, look in views:
            renderer = self._renderer(name)
            if not editor.tab.session.running and self._generation > before + TRAIL_MEMORY:
                renderer.forget()
            screen = TargetRegion(
                self._device, target, rect[2:], (rect.x, window_height - rect.bottom)
            )
            renderer.show(screen, camera, look)
        if not editor.appearance.exposure:
            editor.appearance.set_auto_exposure(self._renderer("view").exposure)

    def photograph(self, size: Size, theme: Theme) -> Frame:
        return self._renderer("view").picture(
            size, self._editor.tab.viewport.camera, self._look(theme)
        )

    def draw_minimap(self, ui: UiContext) -> None:
        """Its frame, the view's outline, and its clicks. `show` draws its cells."""
        editor, canvas, view = self._editor, ui.canvas, self._editor.tab.viewport
        size, gap = (ui.px(_MINIMAP[0]), ui.px(_MINIMAP[1])), ui.px(10)
        self._map = None
        ui.set_minimap(None)
        if (
            not editor.settings.minimap
            or editor.appearance.presenting
            or canvas.width < 2 * size[0]
        ):
            return
        rect = self._map = Rect(canvas.right - size[0] - gap, canvas.bottom - size[1] - gap, *size)
        ui.set_minimap(rect)
        with ui.panel("minimap", rect, (0, 0)):
            imgui.invisible_button("minimap", size)
            if imgui.is_item_active():
                x, y = imgui.get_mouse_pos()
                on_map = min(max(x - rect.x, 0), rect.width), min(max(y - rect.y, 0), rect.height)
                centre = self._map_camera.point_at(*on_map, size)
                view.ease_to(Camera(*centre, view.target.zoom).dragged(0, 0))
            else:
                self._frame_map(size)
            ink, least = imgui.get_window_draw_list(), ui.px(5)
            corners = []
            for corner, (low, high) in (((0, 0), (0, least)), (view.size, (least, 0))):
                x, y = self._map_camera.pixel_at(*view.camera.point_at(*corner, view.size), size)
                x, y = min(max(x, low), size[0] - high), min(max(y, low), size[1] - high)
                corners.append((rect.x + round(x), rect.y + round(y)))
            (left, top), (right, bottom) = corners
            outline = (left, top), (max(right, left + least), max(bottom, top + least))
            ink.push_clip_rect_full_screen()
            ink.add_rect(rect[:2], (rect.right, rect.bottom), ui.colours.line, thickness=ui.px(2))
            ink.add_rect(*outline, faded(ui.colours.accent, 0.8), thickness=ui.px(1))
            ink.pop_clip_rect()

    def release(self) -> None:
        while self._renderers:
            self._renderers.popitem()[1].release()

    def _frame_map(self, size: Size) -> None:
        """Only when the scene has outgrown it or shrunk, so an oscillator cannot shake it."""
        scene, now = self._editor.tab.scene_bounds or centred(32, 32), self._map_camera
        wanted = Camera.framing(scene, size, 0.1, most=2 * self._scale)
        if not now.visible(size).contains(scene) or not 0.7 < wanted.zoom / now.zoom < 1.3:
            self._map_camera = Camera(wanted.x, wanted.y, max(wanted.zoom, MIN_ZOOM / 2))

    def _look(self, theme: Theme) -> Look:
        grid = self._editor.settings.grid and not theme.bare
        return Look(
            theme, grid, tenths=True, scale=self._scale, exposure=self._editor.appearance.exposure
        )

    def _renderer(self, name: str) -> Renderer:
        engine = self._editor.tab.engine
        if engine is not self._engine:
            self.release()
            self._engine = engine
        if name not in self._renderers:
            self._renderers[name] = Renderer(self._device, engine, live=True)
        return self._renderers[name]
