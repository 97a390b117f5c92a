"""The cells on screen: the main view and the minimap, each drawn by its own renderer.

The *canvas* is the area of the window that holds both views. A *logical pixel* is one pixel at the
usual screen density. A *tab* holds an open pattern, its engine and its camera. While two tabs are
compared, each has a main view in its own *pane*, and the current one has the minimap.
"""

import math
import weakref
from dataclasses import replace
from typing import Literal, NamedTuple

from imgui_bundle import imgui

from glife.core import Rect, centred_rect
from glife.core.alignment import has_blocks
from glife.editor import Editor
from glife.editor.document import Document
from glife.editor.tab import Tab
from glife.gl import Device
from glife.recording.writers import Frame
from glife.render import TRAIL_FRAMES, Camera, Renderer, RenderStyle, Size, Theme
from glife.render.camera import MIN_ZOOM
from glife.ui import widgets
from glife.ui.backend import FramebufferRegion
from glife.ui.context import UiContext, clamp
from glife.ui.style import with_opacity

_ViewName = Literal["main", "minimap"]

_MINIMAP_WIDTH = 168  # Logical pixels.
_MINIMAP_HEIGHT = 112
_COMPACT_MINIMAP_SCALE = 0.5  # In the compact layout, which is for a phone.
# The least side, in logical pixels, of the box that marks the main view on the minimap.
_MIN_VIEW_BOX_SIDE = 5
_MINIMAP_MARGIN = 0.1  # The space on each side of the pattern, as a fraction of the minimap.
_MAX_MINIMAP_ZOOM = 2  # Logical pixels per cell.
# The minimap is refitted once its zoom differs from the best fit by this fraction.
_MINIMAP_ZOOM_TOLERANCE = 0.3
_EMPTY_MINIMAP_BOUNDS = centred_rect(32, 32)  # The region that is shown if there are no cells.


class _View(NamedTuple):
    """Where and how to draw a tab's cells."""

    region: FramebufferRegion
    camera: Camera
    style: RenderStyle


class Minimap:
    """The small map of the whole pattern: its camera, border and clicks, but not its cells."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self.camera = Camera()
        # The document that the camera was fitted to. A strong reference would keep its cells alive.
        self._fitted_document: weakref.ref[Document] | None = None

    def draw(self) -> None:
        """Place the minimap in the canvas's corner if it is on, and let a click move the view."""
        ui = self._ui
        scale = _COMPACT_MINIMAP_SCALE if ui.is_compact else 1
        width = ui.px(scale * _MINIMAP_WIDTH)
        height = ui.px(scale * _MINIMAP_HEIGHT)
        is_wanted = ui.editor.settings.minimap and not ui.editor.appearance.presenting
        is_previewing = ui.editor.tab.shot_preview.seconds is not None
        has_room = ui.canvas.width >= 2 * width
        if ui.is_compact:  # There a card at the bottom may span the canvas.
            has_room &= ui.canvas.height >= 3 * height and ui.bottom_cards_top == math.inf
        if not is_wanted or is_previewing or not has_room:
            ui.set_minimap(None)
            return
        inner = ui.canvas.grown(-ui.px(widgets.CANVAS_MARGIN))
        rect = Rect(inner.right - width, inner.bottom - height, width, height)
        # The corner of the left pane is the middle of the canvas, which is the legend's place.
        is_in_left_pane = ui.canvas != ui.panes[-1].rect
        if is_in_left_pane and ui.bottom_cards_top < inner.bottom:
            above_cards = int(ui.bottom_cards_top) - ui.px(widgets.CANVAS_MARGIN) - height
            rect = rect._replace(y=max(above_cards, inner.y))
        ui.set_minimap(rect)
        with widgets.panel(ui, "minimap", rect, padding=(0, 0)):
            imgui.invisible_button("minimap", (width, height))
            if imgui.is_item_active():
                self._centre_view_on_pointer(rect)
            else:
                self._fit_camera((width, height))
            self._draw_outlines(rect)

    def _centre_view_on_pointer(self, minimap_rect: Rect) -> None:
        """Ease the main view to the cell that the pointer is over in the minimap."""
        viewport = self._ui.editor.tab.viewport
        mouse_x, mouse_y = imgui.get_mouse_pos()
        x = clamp(mouse_x - minimap_rect.x, 0, minimap_rect.width)
        y = clamp(mouse_y - minimap_rect.y, 0, minimap_rect.height)
        centre = self.camera.point_at(x, y, minimap_rect[2:])
        # A drag of no distance clamps the camera to the range of valid coordinates.
        viewport.ease_to(Camera(*centre, viewport.target.zoom).pan_by(0, 0))

    def _fit_camera(self, size: Size) -> None:
        """Fit the minimap's camera to a pattern that is newly opened, has outgrown it or shrunk.

        Smaller changes leave the camera alone, so that the minimap does not shake.
        """
        tab = self._ui.editor.tab
        bounds = tab.scene_bounds or _EMPTY_MINIMAP_BOUNDS
        max_zoom = _MAX_MINIMAP_ZOOM * self._ui.scale
        hexagonal = tab.viewport.hexagonal
        fitted = Camera.fit_to(bounds, size, _MINIMAP_MARGIN, max_zoom, hexagonal=hexagonal)
        self.camera = replace(self.camera, hexagonal=hexagonal)
        is_same_document = self._fitted_document and self._fitted_document() is tab.document
        is_zoom_close = abs(fitted.zoom / self.camera.zoom - 1) < _MINIMAP_ZOOM_TOLERANCE
        if is_same_document and is_zoom_close and self.camera.shows_all_of(bounds, size):
            return
        self.camera = replace(fitted, zoom=max(fitted.zoom, MIN_ZOOM / 2))
        self._fitted_document = weakref.ref(tab.document)

    def _draw_outlines(self, rect: Rect) -> None:
        """Draw the minimap's border, and a box round the part that the main view shows."""
        ui = self._ui
        viewport = ui.editor.tab.viewport
        min_side = ui.px(_MIN_VIEW_BOX_SIDE)

        def view_corner_on_map(view_pixel: Size, low: int, inset: int) -> tuple[int, int]:
            """Locate a corner, at least `low` from the top left and `inset` from the far edges."""
            cell = viewport.camera.point_at(*view_pixel, viewport.size)
            x, y = self.camera.pixel_at(*cell, rect[2:])
            return (
                rect.x + round(clamp(x, low, rect.width - inset)),
                rect.y + round(clamp(y, low, rect.height - inset)),
            )

        left, top = view_corner_on_map((0, 0), low=0, inset=min_side)
        right, bottom = view_corner_on_map(viewport.size, low=min_side, inset=0)
        outline = (left, top), (max(right, left + min_side), max(bottom, top + min_side))
        border = rect[:2], (rect.right, rect.bottom)
        draw_list = imgui.get_window_draw_list()
        draw_list.push_clip_rect_full_screen()
        draw_list.add_rect(*border, ui.colours.border, thickness=ui.px(2))
        draw_list.add_rect(
            *outline, with_opacity(ui.canvas_colours.accent, 0.8), thickness=ui.px(1)
        )
        draw_list.pop_clip_rect()


class _TabRenderers:
    """The renderers of one tab's views, which keep its trails from frame to frame."""

    def __init__(self, device: Device, tab: Tab) -> None:
        self._device = device
        self.engine = tab.drawn_engine  # The engine that the renderers read.
        self._renderers: dict[_ViewName, Renderer] = {}
        self._drawn_renderers: list[Renderer] = []  # Those that the last frame used.
        self._drawn_generation = self.engine.generation

    @property
    def is_up_to_date(self) -> bool:
        """Whether drawing the last frame's views again would give the same picture."""
        return all(renderer.up_to_date for renderer in self._drawn_renderers)

    def get(self, name: _ViewName) -> Renderer:
        """Return a view's renderer, which is made when it is first needed."""
        if name not in self._renderers:
            self._renderers[name] = Renderer(self._device, self.engine, interactive=True)
        return self._renderers[name]

    def draw(self, views: dict[_ViewName, _View], *, is_running: bool) -> None:
        """Draw some views, with no trails if the cells have jumped ahead since the last frame."""
        has_jumped = self.engine.generation > self._drawn_generation + TRAIL_FRAMES
        self._drawn_generation = self.engine.generation
        self._drawn_renderers = []
        for name, view in views.items():
            renderer = self.get(name)
            self._drawn_renderers.append(renderer)
            if has_jumped and not is_running:
                renderer.clear_history()
            renderer.draw_to_screen(*view)

    def release(self) -> None:
        """Free the renderers."""
        while self._renderers:
            _, renderer = self._renderers.popitem()
            renderer.release()


class Canvas:
    """The renderers that draw the cells of the tabs on screen, in their panes and the minimap."""

    def __init__(self, device: Device, editor: Editor) -> None:
        self._device = device
        self._editor = editor
        self._renderers: dict[Tab, _TabRenderers] = {}
        self._scale = 1.0

    @property
    def is_up_to_date(self) -> bool:
        """Whether drawing again would give the same picture, so that no further frame is needed."""
        return all(renderers.is_up_to_date for renderers in self._renderers.values())

    def draw(self, ui: UiContext, minimap_camera: Camera, target: int, window_height: int) -> None:
        """Draw the cells of each pane and of the minimap in the framebuffer named `target`.

        `window_height` is that framebuffer's height in pixels.
        """

        def region_of(rect: Rect) -> FramebufferRegion:
            bottom_left = rect.x, window_height - rect.bottom  # OpenGL counts rows upwards.
            return FramebufferRegion(self._device, target, rect[2:], bottom_left)

        current = self._editor.tab
        appearance = self._editor.appearance
        self._scale = ui.scale
        for hidden_tab in self._renderers.keys() - {pane.tab for pane in ui.panes}:
            self._renderers.pop(hidden_tab).release()
        for tab, rect in ui.panes:
            style = self._main_view_style(tab, appearance.theme)
            views: dict[_ViewName, _View] = {
                "main": _View(region_of(rect), tab.viewport.camera, style)
            }
            if ui.minimap and tab is current:
                plain_style = RenderStyle(appearance.theme)
                views["minimap"] = _View(region_of(ui.minimap), minimap_camera, plain_style)
            # The current tab's run moves every pane.
            self._renderers_for(tab).draw(views, is_running=current.session.running)
        if not appearance.exposure:
            appearance.note_auto_exposure(self._renderers_for(current).get("main").auto_exposure)

    def render_to_array(self, size: Size, theme: Theme) -> Frame:
        """Render the current tab's cells off screen, for a screenshot or a live recording."""
        tab = self._editor.tab
        renderer = self._renderers_for(tab).get("main")
        return renderer.render_frame(size, tab.viewport.camera, self._main_view_style(tab, theme))

    def release(self) -> None:
        """Free the renderers. New ones are made if they are needed again."""
        while self._renderers:
            _, renderers = self._renderers.popitem()
            renderers.release()

    def _main_view_style(self, tab: Tab, theme: Theme) -> RenderStyle:
        """Return a main view's drawing options: this colour scheme, the grid and brightness."""
        exposure = self._editor.appearance.exposure
        if tab.shot_preview.seconds is not None:  # The preview is drawn as the film will be.
            shot = tab.document.shot
            film_scale = tab.shot_preview.frame_rect(shot.size).width / shot.size[0]
            return RenderStyle(theme, shot.grid, display_scale=film_scale, exposure=exposure)
        grid = self._editor.settings.grid and not theme.cells_only
        # The blocks of a Margolus rule shift in every generation, so their lines would flicker.
        would_flicker = has_blocks(tab.engine.rule) and self._editor.tab.session.running
        return RenderStyle(
            theme,
            grid,
            major_grid_lines=not would_flicker,
            display_scale=self._scale,
            exposure=exposure,
        )

    def _renderers_for(self, tab: Tab) -> _TabRenderers:
        """Return a tab's renderers, which are made anew if its engine has changed."""
        if tab in self._renderers and self._renderers[tab].engine is not tab.drawn_engine:
            self._renderers.pop(tab).release()
        if tab not in self._renderers:
            self._renderers[tab] = _TabRenderers(self._device, tab)
        return self._renderers[tab]
