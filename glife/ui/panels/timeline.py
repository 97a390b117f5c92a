"""The timeline panel: a plot of the population, where a click or a drag goes to a generation.

A *sample* is the population of one generation, and the *stride* is the number of generations from
one plotted sample to the next. While two tabs are compared, each has a curve, in the colour of its
pane's title.
"""

import math
import textwrap
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.population_history import PlotAxis, PopulationHistory, Sample, format_stride
from glife.editor.tab import Tab
from glife.ui import widgets
from glife.ui.context import Point, UiContext, clamp
from glife.ui.style import ROUNDING, with_opacity
from glife.ui.text import format_count, format_quantity

# The most edits that are marked, each by a dot at its generation. The latest ones are kept.
_MAX_EDIT_MARKS = 500
_MIN_ABBREVIATED_COUNT = 10**6  # Where room is short, a count from here up is written as in 1.2e6.
_REMARK_COLUMNS = 46  # The most characters in a line of a remark under a sample's values.

# Sizes are in logical pixels.
_MIN_WIDTH = 48  # A narrower timeline is not drawn.
_TEXT_MARGIN_X = 8
_TEXT_GAP = 14  # The gap between two pieces of text.
_LINK_PADDING = 5, 1  # The x and y padding round the text of a link, which looks like a button.
_MARGIN_Y = 3  # The margin above the text, and below the plot.
# The distance from the top of the timeline to the plot, which leaves a line for text.
_PLOT_TOP = 22
# The plot has gaps where generations were skipped. A segment between gaps that is narrower than
# this is drawn as a dot.
_MIN_SEGMENT_WIDTH = 3
_EDIT_MARK_RADIUS = 2.5
_SAMPLE_MARK_RADIUS = 3.5


class _Curve(NamedTuple):
    """One tab's plotted samples, and the populations at the bottom and the top of the plot."""

    segments: list[list[Point]]  # The polylines, in window pixels.
    points: dict[Sample, Point]  # Where each sample is.
    lowest: int
    highest: int

    def sample_nearest(self, generation: int) -> Sample:
        """Return the plotted sample that is nearest to a generation. There must be one."""
        return min(self.points, key=lambda sample: abs(sample.generation - generation))


class TimelinePanel:
    """The strip under the cells that plots the population, and marks edits and the present."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._scrubbed_generation: int | None = None  # None unless a drag is under way.
        self._cached_curves: tuple[object, list[_Curve]] | None = None  # With their inputs.

    def draw(self, rect: Rect) -> None:
        """Draw the timeline in this rectangle, and go to any generation that is clicked."""
        ui = self._ui
        if rect.width < ui.px(_MIN_WIDTH):
            return
        tabs = sorted(ui.editor.shown_tabs, key=lambda tab: tab is not ui.editor.tab)
        with widgets.panel(ui, "timeline", rect, padding=(12, 6)):
            x, y = imgui.get_cursor_screen_pos()
            width, height = imgui.get_content_region_avail()
            box = Rect(round(x), round(y), max(round(width), 1), max(round(height), 1))
            axis, *other_axes = axes = _request_axes(tabs, round(width / ui.scale))
            curve, *other_curves = self._curves_for(tabs, axes, box)
            imgui.get_window_draw_list().add_rect_filled(
                (box.x, box.y), (box.right, box.bottom), ui.colours.canvas, rounding=ui.px(4)
            )
            for other_curve in other_curves:
                self._draw_curve(other_curve, ui.colours.text)
            self._draw_curve(curve, ui.colours.accent)
            self._draw_edits_and_present(axis, box)

            # Of two buttons in one place, the first gets the click.
            text_right = self._draw_links(box)
            is_link_hovered = imgui.is_mouse_hovering_rect(
                (text_right, box.y), (box.right, box.y + ui.px(_PLOT_TOP))
            )
            imgui.set_cursor_screen_pos((x, y))
            imgui.invisible_button("scrub", (box.width, box.height))
            pointer_fraction = clamp((imgui.get_mouse_pos().x - x) / box.width, 0, 1)
            generation = axis.generation_at(pointer_fraction)
            is_dragged = imgui.is_item_active()
            is_hovered = imgui.is_item_hovered() and not is_link_hovered
            self._scrub_to(generation if is_dragged else None)
            self._draw_ranges(curve, axis, box, text_right)
            if (is_hovered or is_dragged) and curve.points:
                sample = curve.sample_nearest(generation)
                self._draw_sample_mark(curve.points[sample])
                values = [f"Generation {_describe(sample)}"]
                for other_curve, other_axis in zip(other_curves, other_axes, strict=True):
                    if other_curve.points:
                        age = sample.generation - axis.first
                        other = other_curve.sample_nearest(other_axis.first + age)
                        self._draw_sample_mark(other_curve.points[other])
                        values.append(f"The other pane, at {_describe(other)}")
                remarks = [] if is_dragged else self._remarks_on(sample, generation, axis)
                self._draw_readout(values, remarks, box, pointer_fraction)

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

    def _curves_for(self, tabs: list[Tab], axes: list[PlotAxis], box: Rect) -> list[_Curve]:
        """Return the tabs' curves on one scale that fills `box`, reusing the last if possible."""
        ui = self._ui
        is_log_scale = ui.editor.settings.log_scale
        top = ui.px(_PLOT_TOP)
        area = Rect(box.x, box.y + top, box.width, box.height - top - ui.px(_MARGIN_Y))
        histories = [tab.document.timeline.populations for tab in tabs]
        inputs = [(each, each.revision) for each in histories], axes, area, is_log_scale
        if not self._cached_curves or self._cached_curves[0] != inputs:
            counts = [sample.population for each in histories for sample in each.samples]
            limits = min(counts, default=0), max(counts, default=0)
            curves = [
                _lay_out_curve(history, axis, area, limits, is_log_scale=is_log_scale)
                for history, axis in zip(histories, axes, strict=True)
            ]
            self._cached_curves = inputs, curves
        return self._cached_curves[1]

    def _draw_curve(self, curve: _Curve, colour: int) -> None:
        """Draw the polylines, with a dot for each that is too narrow to see."""
        ui = self._ui
        draw_list = imgui.get_window_draw_list()
        colour = with_opacity(colour, 0.9)
        for points in curve.segments:
            if len(points) > 1:
                draw_list.add_polyline(list(points), colour, thickness=1.5 * ui.scale, flags=0)
            if points[-1][0] - points[0][0] < ui.px(_MIN_SEGMENT_WIDTH):
                draw_list.add_circle_filled(points[-1], 1.8 * ui.scale, colour)

    def _draw_edits_and_present(self, axis: PlotAxis, box: Rect) -> None:
        """Draw a dot at the generation of each edit, and a line at the present generation."""
        ui = self._ui
        tab = ui.editor.tab
        draw_list = imgui.get_window_draw_list()
        edits = tab.document.timeline.branch[1:][-_MAX_EDIT_MARKS:]
        for offset in {round(axis.fraction_at(edit.generation) * box.width) for edit in edits}:
            centre = box.x + offset, box.bottom - ui.px(_MARGIN_Y)
            draw_list.add_circle_filled(centre, ui.px(_EDIT_MARK_RADIUS), ui.colours.text)
        x = box.x + axis.fraction_at(tab.engine.generation) * box.width
        top = box.y + ui.px(_PLOT_TOP - _MARGIN_Y)
        draw_list.add_rect_filled(
            (x - ui.px(1), top), (x + ui.px(1), box.bottom), ui.colours.accent
        )

    def _draw_sample_mark(self, point: Point) -> None:
        """Draw a ring round the sample whose values are shown."""
        ui = self._ui
        draw_list = imgui.get_window_draw_list()
        radius = _SAMPLE_MARK_RADIUS * ui.scale
        draw_list.add_circle_filled(point, radius, ui.colours.text)
        draw_list.add_circle_filled(point, radius / 2, ui.colours.canvas)

    def _draw_links(self, box: Rect) -> float:
        """Draw the words at the top right that perform actions. Return the x where they begin."""
        ui = self._ui
        is_log_scale = ui.editor.settings.log_scale
        other_scale = "linear" if is_log_scale else "log"
        left = self._draw_link(
            "Export",
            "export-population",
            (box.right - ui.px(_TEXT_MARGIN_X), box.y + ui.px(_MARGIN_Y)),
            "Save the population of these generations as a CSV file",
        )
        return self._draw_link(
            "Log scale",
            "log-scale",
            (left - ui.px(_TEXT_GAP), box.y + ui.px(_MARGIN_Y)),
            f"Click to plot the population on a {other_scale} scale",
            is_on=is_log_scale,
        )

    def _draw_link(
        self, text: str, action: str, top_right: Point, tooltip: str, *, is_on: bool = False
    ) -> float:
        """Draw text that performs an action when clicked, and return the x of its left end."""
        ui = self._ui
        if not ui.actions.is_offered(action):
            return top_right[0] + ui.px(_TEXT_GAP)  # The next link then takes this one's place.
        size = imgui.calc_text_size(text)
        position = round(top_right[0] - size.x), top_right[1]
        imgui.set_cursor_screen_pos(position)
        if imgui.invisible_button(text.lower(), size):
            ui.defer_action(action)
        is_enabled = ui.looks_enabled(action)
        colour = ui.colours.text if is_enabled else with_opacity(ui.colours.dim_text, 0.6)
        background = (
            ui.colours.hover if is_enabled and imgui.is_item_hovered() else ui.colours.field
        )
        if is_on:
            colour = ui.colours.accent
            background = ui.colours.selected
        widgets.tooltip(ui, tooltip)
        padding_x, padding_y = map(ui.px, _LINK_PADDING)
        corners = (
            (position[0] - padding_x, position[1] - padding_y),
            (top_right[0] + padding_x, position[1] + size.y + padding_y),
        )
        draw_list = imgui.get_window_draw_list()
        draw_list.add_rect_filled(*corners, background, ui.px(ROUNDING))
        draw_list.add_text(position, colour, text)
        return position[0]

    def _draw_ranges(self, curve: _Curve, axis: PlotAxis, box: Rect, right: float) -> None:
        """Write the ranges of the two axes at the top left, as fully as fits left of `right`."""
        ui = self._ui
        position = box.x + ui.px(_TEXT_MARGIN_X), box.y + ui.px(_MARGIN_Y)
        room = right - ui.px(_TEXT_GAP) - position[0]
        wordings = self._iter_ranges(curve, axis)
        text = next((text for text in wordings if imgui.calc_text_size(text).x <= room), "")
        imgui.get_window_draw_list().add_text(position, ui.colours.dim_text, text)

    def _iter_ranges(self, curve: _Curve, axis: PlotAxis) -> Iterator[str]:
        """Yield wordings of the ranges of the plot's two axes, from the longest to the shortest."""
        survey = self._ui.editor.tab.population_survey
        for write in (format_count, _abbreviate):
            populations = f"Population {write(curve.lowest)}"
            if curve.highest != curve.lowest:
                populations += f" to {write(curve.highest)}"
            generations = f"generation {write(axis.first)}"
            if axis.last != axis.first:
                generations = f"generations {write(axis.first)} to {write(axis.last)}"
            ranges = f"{populations} in {generations}"
            if survey.fraction_done and survey.is_counting:
                yield f"{ranges}, {survey.fraction_done:.0%} counted"
            elif axis.stride > 1:
                yield f"{ranges}, sampled every {format_stride(axis.stride)}"
            yield ranges
        yield populations

    def _remarks_on(self, sample: Sample, clicked_generation: int, axis: PlotAxis) -> list[str]:
        """Return sentences on what the curve leaves out, and on where a click would go."""
        remarks = []
        if problem := self._ui.editor.tab.population_survey.problem:
            remarks.append(f"The curve has gaps. {problem}.")
        elif axis.stride > 1:
            remarks.append(
                f"Sampled every {format_stride(axis.stride)} generations, which can hide a peak "
                "or distort an oscillation."
            )
        if clicked_generation == sample.generation:
            return [*remarks, "Click to go there."]
        return [*remarks, f"Click to go to generation {format_count(clicked_generation)}."]

    def _draw_readout(
        self, values: list[str], remarks: list[str], box: Rect, fraction: float
    ) -> None:
        """Show lines of `values` at once, in a tooltip this far along and above the plot."""
        ui = self._ui
        position = box.x + fraction * box.width, box.y - ui.px(_MARGIN_Y)
        imgui.set_next_window_pos(position, imgui.Cond_.always, (fraction, 1))
        if imgui.begin_tooltip():
            imgui.text("\n".join(values))
            for remark in remarks:
                imgui.text_disabled(textwrap.fill(remark, _REMARK_COLUMNS))
            imgui.end_tooltip()
        ui.record_tooltip("\n".join([*values, *remarks]))


def _request_axes(tabs: list[Tab], width: int) -> list[PlotAxis]:
    """Have the gaps in the tabs' curves filled, and return their axes, which are equally long.

    `width` is the plot's, in logical pixels.
    """
    axes = [tab.population_survey.request_plot(tab.document.timeline, width) for tab in tabs]
    span = max(tab.document.timeline.span for tab in tabs)
    return [axis._replace(last=axis.first + span) for axis in axes]


def _describe(sample: Sample) -> str:
    """Write a sample's generation and population, as in "30: 41 cells"."""
    return f"{format_count(sample.generation)}: {format_quantity(sample.population, 'cell')}"


def _lay_out_curve(
    populations: PopulationHistory,
    axis: PlotAxis,
    area: Rect,
    limits: tuple[int, int],
    *,
    is_log_scale: bool,
) -> _Curve:
    """Place the samples in an area of pixels, whose bottom and top are the populations `limits`."""
    lowest, highest = limits
    log_range = _log_ratio(highest, lowest)

    def height_fraction(population: int) -> float:
        if highest == lowest:
            return 0.5
        if is_log_scale and log_range:
            return _log_ratio(population, lowest) / log_range
        return (population - lowest) / (highest - lowest)

    segments = populations.segments(axis)
    points = {
        sample: (
            area.x + axis.fraction_at(sample.generation) * area.width,
            area.bottom - height_fraction(sample.population) * area.height,
        )
        for segment in segments
        for sample in segment
    }
    polylines = [[points[sample] for sample in segment] for segment in segments]
    return _Curve(polylines, points, lowest, highest)


def _log_ratio(population: int, base: int) -> float:
    """Return the log of the ratio of two populations, which may be 0 or too large for a float."""
    return math.log(population + 1) - math.log(base + 1)


def _abbreviate(count: int) -> str:
    """Write a count in full if it is short, and otherwise to three digits, as in 1.13e15."""
    if count < _MIN_ABBREVIATED_COUNT:
        return format_count(count)
    return f"{Decimal(count):.2e}".replace("+", "")
