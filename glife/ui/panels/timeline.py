"""The timeline panel: a plot of the population, where a click or a drag goes to a generation."""

import numpy as np
from imgui_bundle import imgui

from glife.core import Rect
from glife.ui import widgets
from glife.ui.context import UiContext, clamp
from glife.ui.style import with_opacity
from glife.ui.text import format_count

# The most edits that are marked, each by a dot at its generation. The latest ones are kept.
_MAX_EDIT_MARKS = 500
# The plot's vertical axis starts at this fraction of the lowest population.
_AXIS_START_FRACTION = 0.8

# Sizes are in logical pixels.
_MIN_WIDTH = 48  # A narrower timeline is not drawn.
_TEXT_MARGIN_X = 8
_MARGIN_Y = 3  # The margin above the text, and below the plot.
# The distance from the top of the timeline to the plot, which leaves a line for text.
_PLOT_TOP = 19
_POINT_SPACING = 4  # The approximate horizontal distance between the plot's points.
# The plot has gaps where generations were skipped. A segment between gaps that is narrower than
# this is drawn as a dot.
_MIN_SEGMENT_WIDTH = 3
_EDIT_MARK_RADIUS = 2.5


class TimelinePanel:
    """The strip under the cells that plots the population, and marks edits and the present."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._scrubbed_generation: int | None = None  # None unless a drag is under way.

    def draw(self, rect: Rect) -> None:
        """Draw the timeline in this rectangle, and go to any generation that is clicked."""
        ui = self._ui
        if rect.width < ui.px(_MIN_WIDTH):
            return
        timeline = ui.editor.tab.document.timeline
        first = timeline.start_generation
        last = timeline.furthest_generation
        span = max(last - first, 1)
        colours = ui.colours
        with widgets.panel(ui, "timeline", rect, padding=(12, 6)):
            x, y = imgui.get_cursor_screen_pos()
            width, height = imgui.get_content_region_avail()
            bottom = y + height
            text_top = y + ui.px(_MARGIN_Y)
            draw_list = imgui.get_window_draw_list()
            draw_list.add_rect_filled(
                (x, y), (x + width, bottom), colours.canvas, rounding=ui.px(4)
            )

            # Of two buttons in one place, the first gets the click.
            is_switch_hovered = self._draw_log_scale_switch(x + width / 2, text_top)
            imgui.set_cursor_screen_pos((x, y))
            imgui.invisible_button("scrub", (max(width, 1), max(height, 1)))
            pointer_fraction = clamp((imgui.get_mouse_pos().x - x) / width, 0, 1)
            hovered_generation = min(first + round(pointer_fraction * span), last)
            self._scrub_to(hovered_generation if imgui.is_item_active() else None)
            if not (imgui.is_item_active() or is_switch_hovered):
                widgets.tooltip(ui, f"Go to generation {format_count(hovered_generation)}")

            plot_height = height - ui.px(_PLOT_TOP + _MARGIN_Y)
            peak = self._plot_population(x, y + ui.px(_PLOT_TOP), width, plot_height, span)
            edits = timeline.branch[1:][-_MAX_EDIT_MARKS:]
            for offset in {round((edit.generation - first) / span * width) for edit in edits}:
                centre = x + offset, bottom - ui.px(_MARGIN_Y)
                draw_list.add_circle_filled(centre, ui.px(_EDIT_MARK_RADIUS), colours.text)
            cursor_x = x + (ui.editor.tab.engine.generation - first) / span * width
            cursor_corners = (cursor_x - ui.px(1), y), (cursor_x + ui.px(1), bottom)
            draw_list.add_rect_filled(*cursor_corners, colours.accent)

            peak_text = f"Population, up to {format_count(peak)}"
            range_text = f"Generations {format_count(first)} to {format_count(last)}"
            range_left = x + width - imgui.calc_text_size(range_text).x - ui.px(_TEXT_MARGIN_X)
            draw_list.add_text((x + ui.px(_TEXT_MARGIN_X), text_top), colours.dim_text, peak_text)
            draw_list.add_text((range_left, text_top), colours.dim_text, range_text)

    def _draw_log_scale_switch(self, centre_x: float, top: float) -> bool:
        """Draw the text that toggles the log scale. Return whether the pointer is over it."""
        ui = self._ui
        is_log_scale = ui.editor.settings.log_scale
        text = "Log scale"
        size = imgui.calc_text_size(text)
        position = round(centre_x - size.x / 2), top
        imgui.set_cursor_screen_pos(position)
        if imgui.invisible_button("log scale", size):
            ui.defer_action("log-scale")
        is_hovered = imgui.is_item_hovered()
        if is_log_scale:
            colour = ui.colours.accent
        else:
            colour = ui.colours.text if is_hovered else with_opacity(ui.colours.dim_text, 0.6)
        other_scale = "linear" if is_log_scale else "log"
        widgets.tooltip(ui, f"Click to plot the population on a {other_scale} scale")
        imgui.get_window_draw_list().add_text(position, colour, text)
        return is_hovered

    def _scrub_to(self, generation: int | None) -> None:
        """Go to the generation that the user has dragged to. None means that the drag has ended.

        One Undo takes back the whole drag.
        """
        editor = self._ui.editor
        is_new_drag = self._scrubbed_generation is None
        if generation is not None and generation != self._scrubbed_generation:
            if is_new_drag and editor.tab.jobs.current:
                return
            undo_name = "Scrub" if is_new_drag else None
            self._ui.scheduler.defer(lambda: editor.tab.session.go_to(generation, undo_name))
        self._scrubbed_generation = generation

    def _plot_population(self, x: float, y: float, width: float, height: float, span: int) -> int:
        """Plot the population in a box of pixels, `span` generations wide.

        (x, y) is the box's top left. Return the highest population that is plotted.
        """
        ui = self._ui
        populations = ui.editor.tab.document.timeline.populations
        counts = [count for _, count in populations.samples]
        to_axis = np.log1p if ui.editor.settings.log_scale else np.positive
        low, high = to_axis([_AXIS_START_FRACTION * min(counts), float(max(*counts, 1))])
        draw_list = imgui.get_window_draw_list()
        colour = with_opacity(ui.colours.accent, 0.9)
        for segment in populations.plot_segments(span * ui.px(_POINT_SPACING) / width):
            values = np.column_stack([segment[:, 0], to_axis(segment[:, 1]) - low])
            points = (x, y + height) + values * (width / span, height / (low - high))
            if len(points) > 1:
                draw_list.add_polyline(points.tolist(), colour, thickness=1.5 * ui.scale, flags=0)
            if points[-1, 0] - points[0, 0] < ui.px(_MIN_SEGMENT_WIDTH):
                draw_list.add_circle_filled(points[-1].tolist(), 1.8 * ui.scale, colour)
        return max(counts)
