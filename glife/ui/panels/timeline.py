"""The timeline: the population so far, to scrub along."""

import numpy as np
from imgui_bundle import imgui

from glife.core import Rect
from glife.ui.context import UiContext
from glife.ui.style import faded
from glife.ui.text import count_text


class TimelinePanel:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._scrubbed_to: int | None = None

    def draw(self, rect: Rect) -> None:
        ui, timeline = self._ui, self._ui.editor.tab.document.timeline
        first, span = timeline.start, max(timeline.furthest_generation - timeline.start, 1)
        if rect.width < ui.px(48):
            return
        with ui.panel("timeline", rect, (12, 6)):
            (x, y), (width, height) = (
                imgui.get_cursor_screen_pos(),
                imgui.get_content_region_avail(),
            )
            ink, colours, bottom = imgui.get_window_draw_list(), ui.colours, y + height
            ink.add_rect_filled((x, y), (x + width, bottom), colours.canvas, ui.px(4))
            # Of two buttons in one place, the first gets the click.
            on_switch = self._scale_switch(x + width / 2, y + ui.px(3))
            imgui.set_cursor_screen_pos((x, y))
            imgui.invisible_button("scrub", (max(width, 1), max(height, 1)))
            share = min(max((imgui.get_mouse_pos().x - x) / width, 0), 1)
            pointed = min(first + round(share * span), timeline.furthest_generation)
            self._scrub(pointed if imgui.is_item_active() else None)
            if not (imgui.is_item_active() or on_switch):
                ui.tip(f"Go to generation {count_text(pointed)}")

            peak = self._plot(x, y + ui.px(19), width, height - ui.px(22), span)
            edited = {
                round((edit.generation - first) / span * width) for edit in timeline.line[1:][-500:]
            }
            for along in edited:
                ink.add_circle_filled((x + along, bottom - ui.px(3)), ui.px(2.5), colours.text)
            now = x + (ui.editor.tab.engine.generation - first) / span * width
            ink.add_rect_filled((now - ui.px(1), y), (now + ui.px(1), bottom), colours.accent)
            ink.add_text(
                (x + ui.px(8), y + ui.px(3)), colours.dim, f"Population, up to {count_text(peak)}"
            )
            last = f"Generations {count_text(first)} to {count_text(timeline.furthest_generation)}"
            right = x + width - imgui.calc_text_size(last).x - ui.px(8)
            ink.add_text((right, y + ui.px(3)), colours.dim, last)

    def _scale_switch(self, middle: float, top: float) -> bool:
        """Returns whether the pointer is on it."""
        ui, log = self._ui, self._ui.editor.settings.log_scale
        size = imgui.calc_text_size(text := "Log scale")
        imgui.set_cursor_screen_pos(place := (round(middle - size.x / 2), top))
        if imgui.invisible_button("log scale", size):
            ui.perform("log-scale")
        idle = ui.colours.text if imgui.is_item_hovered() else faded(ui.colours.dim, 0.6)
        ui.tip("Click to plot the population on a " + ("plain scale" if log else "log scale"))
        imgui.get_window_draw_list().add_text(place, ui.colours.accent if log else idle, text)
        return imgui.is_item_hovered()

    def _scrub(self, generation: int | None) -> None:
        editor, begun = self._ui.editor, self._scrubbed_to is not None
        if generation is not None and generation != self._scrubbed_to:
            if editor.tab.jobs.current and not begun:
                return
            self._ui.defer(lambda: editor.tab.session.go_to(generation, None if begun else "Scrub"))
        self._scrubbed_to = generation

    def _plot(self, x: float, y: float, width: float, height: float, span: int) -> int:
        """Returns the highest population."""
        ui, populations = self._ui, self._ui.editor.tab.document.timeline.populations
        counts = [count for _, count in populations.samples]
        scaled = np.log1p if ui.editor.settings.log_scale else np.positive
        low, high = scaled([0.8 * min(counts), float(max(*counts, 1))])
        ink, colour = imgui.get_window_draw_list(), faded(ui.colours.accent, 0.9)
        for stretch in populations.plot_segments(span * ui.px(4) / width):
            heights = np.column_stack([stretch[:, 0], scaled(stretch[:, 1]) - low])
            points = (x, y + height) + heights * (width / span, height / (low - high))
            if len(points) > 1:
                ink.add_polyline(points.tolist(), colour, thickness=1.5 * ui.scale, flags=0)
            if points[-1, 0] - points[0, 0] < ui.px(3):
                ink.add_circle_filled(points[-1].tolist(), 1.8 * ui.scale, colour)
        return max(counts)
