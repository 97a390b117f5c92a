"""The labels, the caption and the counter, drawn over the cells as a recording would show them.

A *label* is text that points at a cell, and a *caption* is text at a fixed place in the view. They
come from the shot that the user is editing, or from the pattern's LifeViewer script. The recorder's
code lays them out and renders their letters, and this file only puts the pictures on screen.
"""

from collections.abc import Iterable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.text_view import TextView
from glife.recording.text_blocks import font_or_default
from glife.recording.text_layout import LaidOutText
from glife.render.colours import theme_for
from glife.ui import style
from glife.ui.context import Pane, Point, UiContext
from glife.ui.panels.label_handles import LabelHandles, ShownLabel, rect_in_window
from glife.ui.style import with_opacity
from glife.ui.text_atlas import SOLID, TextAtlas


class _Picture(NamedTuple):
    """The arguments of imgui's `add_image`."""

    texture: imgui.ImTextureRef
    top_left: Point
    bottom_right: Point
    texture_top_left: Point
    texture_bottom_right: Point
    colour: int


class TextOverlay:
    """The text of the shot and of the LifeViewer script, in each pane."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._atlas = TextAtlas(ui.imgui_renderer)
        self._handles = LabelHandles(ui)

    def draw(self) -> None:
        """Draw the text over the cells, and let the mouse work on the current tab's labels."""
        self._atlas.begin_frame()
        for pane in self._ui.panes:
            self._draw_pane(pane)
        if self._atlas.is_behind:
            self._ui.scheduler.redraw_in(0)

    def close(self) -> None:
        """Free the textures."""
        self._atlas.close()

    def _draw_pane(self, pane: Pane) -> None:
        ui = self._ui
        tab = pane.tab
        is_current = tab is ui.editor.tab
        is_framed = tab.shot_preview.seconds is not None or (
            is_current and ui.storyboard.panel_open and not ui.editor.appearance.presenting
        )
        view = TextView.of_film(tab) if is_framed else TextView.of_cells(tab, tab.viewport.size)
        script_labels = view.place_script_labels()
        shot_labels = view.place(tab.document.shot.labels)
        texts = view.lay_out(script_labels + shot_labels, font_or_default(tab.document.shot.font))
        if texts:
            self._draw_texts(pane, view, texts)
        if is_current:
            shot_texts = texts[len(script_labels) :]
            self._handles.draw(view, list(map(ShownLabel, shot_labels, shot_texts)))

    def _draw_texts(self, pane: Pane, view: TextView, texts: list[LaidOutText]) -> None:
        """Draw some text in a pane, clipped to the frame of `view`."""
        ui = self._ui
        colours = style.mix_colours(theme_for(ui.editor.appearance.theme, pane.tab.engine.rule))
        clip = view.rect.moved(pane.rect.x, pane.rect.y)
        pictures = self._make_pictures(pane, view, texts, colours)
        draw_lists: Iterable[imgui.ImDrawList] = [imgui.get_background_draw_list()]
        if pane.tab is ui.editor.tab:
            draw_lists = ui.iter_clipped_draw_lists()
        for draw_list in draw_lists:
            draw_list.push_clip_rect(clip[:2], (clip.right, clip.bottom), True)
            for text in texts:
                _draw_leader(draw_list, pane.rect, view, text, colours.live_cell)
            _, top = draw_list.get_clip_rect_min()
            _, bottom = draw_list.get_clip_rect_max()
            for picture in pictures:
                if picture.top_left[1] < bottom and picture.bottom_right[1] > top:
                    draw_list.add_image(*picture)
            draw_list.pop_clip_rect()

    def _make_pictures(
        self, pane: Pane, view: TextView, texts: list[LaidOutText], colours: style.Colours
    ) -> list[_Picture]:
        """Return the backdrops and the letters of the texts in view, from back to front."""
        width, height = view.size
        pictures = []
        for text in reversed(texts):  # The caption and the counter must not wait for their sprites.
            x, y, text_width, text_height = text.rect
            if not (-text_width < x < width and -text_height < y < height):
                continue
            rect = rect_in_window(pane.rect, view, text.rect)
            has_outline = text.backdrop == "outline"
            sprite = self._atlas.get_sprite(text.block, rect[2:], has_outline=has_outline)
            if not sprite:
                continue
            place = sprite.page.texture, rect[:2], (rect.right, rect.bottom)
            colour = with_opacity(colours.live_cell, text.opacity)
            pictures.append(_Picture(*place, *sprite.letters, colour))
            if text.backdrop:
                pictures.append(_Picture(*place, *(sprite.outline or SOLID), colours.canvas))
        return pictures[::-1]


def _draw_leader(
    draw_list: imgui.ImDrawList, pane_rect: Rect, view: TextView, text: LaidOutText, colour: int
) -> None:
    """Draw the line from a label's text to its object, if it has one."""
    if not text.leader:
        return
    for point in text.leader.start, text.leader.end:
        x, y = view.to_view(*point)
        draw_list.path_line_to((pane_rect.x + x, pane_rect.y + y))
    thickness = text.leader.thickness * view.scale
    opacity = text.opacity * min(thickness, 1)  # imgui draws no line thinner than a pixel.
    draw_list.path_stroke(with_opacity(colour, opacity), thickness=max(thickness, 1))
