"""The labels, the caption and the counter, drawn over the cells as a recording would show them.

A *label* is text that points at a cell, and a *caption* is text at a fixed place in the view. They
come from the shot that the user is editing, or from the pattern's LifeViewer script. The recorder's
code lays them out and renders their letters, and this file only puts the pictures on screen.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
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
from glife.ui.text_atlas import SOLID, Page, TextAtlas


class _Picture(NamedTuple):
    """The arguments of imgui's `add_image`."""

    texture: imgui.ImTextureRef
    top_left: Point
    bottom_right: Point
    texture_top_left: Point
    texture_bottom_right: Point
    colour: int


@dataclass
class _PaneText:
    """A pane's text, ready to draw. It is used again for as long as its `key` is unchanged."""

    key: object  # All that it depends on, or None if some of its sprites are still to be rendered.
    shot_labels: list[ShownLabel]
    leaders: list[LaidOutText]  # The texts that have a leader line.
    pictures: list[_Picture] = field(default_factory=list)  # From back to front.
    pages: set[Page] = field(default_factory=set)  # Those of the atlas that the pictures are on.


class TextOverlay:
    """The text of the shot and of the LifeViewer script, in each pane."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._atlas = TextAtlas(ui.imgui_renderer)
        self._handles = LabelHandles(ui)
        self._last_texts: dict[Rect, _PaneText] = {}  # The last frame's, by each pane's rectangle.

    def draw(self) -> None:
        """Draw the text over the cells, and let the mouse work on the current tab's labels."""
        self._atlas.begin_frame()
        self._last_texts = {pane.rect: self._draw_pane(pane) for pane in self._ui.panes}
        if self._atlas.is_behind:
            self._ui.scheduler.redraw_in(0)

    def close(self) -> None:
        """Free the textures."""
        self._atlas.close()

    def _draw_pane(self, pane: Pane) -> _PaneText:
        """Draw the text of one pane, and return it."""
        ui = self._ui
        tab = pane.tab
        is_current = tab is ui.editor.tab
        is_editing = is_current and ui.storyboard.panel_open and not ui.editor.appearance.presenting
        is_framed = is_editing or tab.shot_preview.seconds is not None
        view = TextView.of_film(tab) if is_framed else TextView.of_cells(tab, tab.viewport.size)
        colours = style.mix_colours(theme_for(ui.editor.appearance.theme, tab.engine.rule))
        key = view.layout_key(), colours
        text = self._last_texts.get(pane.rect)
        if text and text.key == key:
            self._atlas.keep(text.pages)
        else:
            text = self._lay_out(pane, view, colours, key)
        draw_lists: Iterable[imgui.ImDrawList] = [imgui.get_background_draw_list()]
        if is_current:
            draw_lists = ui.iter_clipped_draw_lists()
        for draw_list in draw_lists:
            _draw_pane_text(draw_list, pane.rect, view, text, colours.live_cell)
        if is_current:
            self._handles.draw(view, text.shot_labels)
        return text

    def _lay_out(
        self, pane: Pane, view: TextView, colours: style.Colours, key: object
    ) -> _PaneText:
        """Lay out a pane's text, and make the pictures of the part that is in view."""
        shot = pane.tab.document.shot
        script_labels = view.place_script_labels()
        shot_labels = view.place(shot.labels)
        texts = view.lay_out(script_labels + shot_labels, font_or_default(shot.font))
        shown = list(map(ShownLabel, shot_labels, texts[len(script_labels) :]))
        result = _PaneText(key, shown, [text for text in texts if text.leader])
        width, height = view.size
        for text in reversed(texts):  # The caption and the counter must not wait for their sprites.
            x, y, text_width, text_height = text.rect
            if not (-text_width < x < width and -text_height < y < height):
                continue
            rect = rect_in_window(pane.rect, view, text.rect)
            has_outline = text.backdrop == "outline"
            sprite = self._atlas.get_sprite(text.block, rect[2:], has_outline=has_outline)
            if not sprite:
                continue
            result.pages.add(sprite.page)
            place = sprite.page.texture, rect[:2], (rect.right, rect.bottom)
            colour = with_opacity(colours.live_cell, text.opacity)
            result.pictures.append(_Picture(*place, *sprite.letters, colour))
            if text.backdrop:
                result.pictures.append(_Picture(*place, *(sprite.outline or SOLID), colours.canvas))
        result.pictures.reverse()
        if self._atlas.is_behind:
            result.key = None
        return result


def _draw_pane_text(
    draw_list: imgui.ImDrawList, pane_rect: Rect, view: TextView, text: _PaneText, colour: int
) -> None:
    """Draw the leaders in `colour` and then the pictures, clipped to the frame of `view`."""
    clip = view.rect.moved(pane_rect.x, pane_rect.y)
    draw_list.push_clip_rect(clip[:2], (clip.right, clip.bottom), True)
    for each in text.leaders:
        _draw_leader(draw_list, pane_rect, view, each, colour)
    _, top = draw_list.get_clip_rect_min()
    _, bottom = draw_list.get_clip_rect_max()
    for picture in text.pictures:
        if picture.top_left[1] < bottom and picture.bottom_right[1] > top:
            draw_list.add_image(*picture)
    draw_list.pop_clip_rect()


def _draw_leader(
    draw_list: imgui.ImDrawList, pane_rect: Rect, view: TextView, text: LaidOutText, colour: int
) -> None:
    """Draw the line from a label's text to its object."""
    assert text.leader is not None
    for point in text.leader.start, text.leader.end:
        x, y = view.to_view(*point)
        draw_list.path_line_to((pane_rect.x + x, pane_rect.y + y))
    thickness = text.leader.thickness * view.scale
    opacity = text.opacity * min(thickness, 1)  # imgui draws no line thinner than a pixel.
    draw_list.path_stroke(with_opacity(colour, opacity), thickness=max(thickness, 1))
