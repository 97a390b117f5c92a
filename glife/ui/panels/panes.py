"""The *panes*, into which the canvas is split while two tabs are compared, and their headings."""

from decimal import Decimal

from imgui_bundle import imgui

from glife.core import Rect, rule_string
from glife.editor.tab import Tab
from glife.editor.tab_names import name_tabs
from glife.ui import widgets
from glife.ui.context import Pane, ThrottledValue, UiContext
from glife.ui.style import FONT_SIZE, ITEM_GAP
from glife.ui.text import format_count, format_difference, sanitise

# Sizes are in logical pixels.
_PANE_GAP = 3
_PRESENTATION_FONT_SIZE = 20
_PADDING = 10, 4  # The x and y padding inside a heading.
_LINE_GAP = 3
_MARK_HEIGHT = 2  # The thickness of the line under a heading.
_NAME_GAP = 5  # Between a reading's name and its value.
_READING_GAP = 14

_MAX_TEXT_LENGTH = 100  # The most characters of a title or a rule, however wide the pane is.
_MAX_RULE_FRACTION = 0.4  # How much of its line a rule keeps if the title needs the rest.


def split_into_panes(ui: UiContext, canvas: Rect) -> list[Pane]:
    """Return the pane of each tab on screen. Two are of one size, and leave room for headings."""
    tabs = ui.editor.shown_tabs
    if len(tabs) == 1:
        return [Pane(tabs[0], canvas)]
    heading_height = _heading_height(ui)
    width = max((canvas.width - ui.px(_PANE_GAP)) // 2, 1)
    left = Rect(canvas.x, canvas.y + heading_height, width, max(canvas.height - heading_height, 1))
    return [Pane(tabs[0], left), Pane(tabs[1], left.moved(canvas.width - width, 0))]


class PaneHeadings:
    """The title, rule, generation and population above each of two panes."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._difference_count: ThrottledValue[int | None] = ThrottledValue()

    def draw(self) -> None:
        """Draw the headings, if there are two panes. A click on one makes its tab current."""
        ui = self._ui
        if len(ui.panes) == 1:
            self._difference_count = ThrottledValue()  # Its key would keep closed tabs' edits.
            return
        left, right = ui.panes
        self._draw_heading("left pane", left, "")
        self._draw_heading("right pane", right, self._describe_difference())
        gap_top = left.rect.y - _heading_height(ui)
        imgui.get_background_draw_list().add_rect_filled(
            (left.rect.right, gap_top), (right.rect.x, right.rect.bottom), ui.colours.border
        )

    def _draw_heading(self, name: str, pane: Pane, remark: str) -> None:
        """Draw a pane's heading, whose imgui id is `name`, with `remark` at its lower right."""
        ui = self._ui
        tab = pane.tab
        height = _heading_height(ui)
        rect = Rect(pane.rect.x, pane.rect.y - height, pane.rect.width, height)
        line_height = ui.px(_font_size(ui))
        padding_x, padding_y = map(ui.px, _PADDING)
        first_line = Rect(rect.x + padding_x, rect.y + padding_y, rect.width - 2 * padding_x, 0)
        second_line = first_line.moved(0, line_height + ui.px(_LINE_GAP))
        has_close_button = pane is ui.panes[-1] and not ui.editor.appearance.presenting
        close_side = line_height + padding_y if has_close_button else 0
        first_line = first_line._replace(width=first_line.width - close_side)
        rule = rule_string(tab.engine.rule, tab.engine.topology)
        title = str(name_tabs(ui.editor.tabs)[tab])
        with widgets.panel(ui, name, rect, padding=(0, 0)):
            if imgui.invisible_button(name, (max(rect.width - close_side - padding_y, 1), height)):
                ui.scheduler.defer(lambda: ui.editor.switch_tab(tab))
            widgets.tooltip(ui, f"{title}\n{rule}")
            if has_close_button:
                imgui.same_line(0, 0)
                widgets.move_cursor_down(padding_y // 2)
                if widgets.icon_button(ui, "stop", "close", "Stop Comparing", side=close_side):
                    ui.defer_action("compare")
            imgui.push_font(None, _font_size(ui))
            self._draw_title_and_rule(tab, title, rule, first_line)
            self._draw_readings(tab, remark, second_line)
            imgui.pop_font()
        mark_colour = ui.colours.accent if tab is ui.editor.tab else ui.colours.border
        imgui.get_background_draw_list().add_rect_filled(
            (rect.x, rect.bottom - ui.px(_MARK_HEIGHT)), (rect.right, rect.bottom), mark_colour
        )

    def _draw_title_and_rule(self, tab: Tab, title: str, rule: str, line: Rect) -> None:
        """Draw a tab's title and then its rule along the top of `line`, shortened to fit."""
        ui = self._ui
        draw_list = imgui.get_window_draw_list()
        gap = ui.px(ITEM_GAP)
        rule = sanitise(rule, _MAX_TEXT_LENGTH)
        rule_width = min(imgui.calc_text_size(rule).x, _MAX_RULE_FRACTION * line.width)
        with widgets.bold_font(ui, _font_size(ui)):
            title = sanitise(title, _MAX_TEXT_LENGTH).replace("\n", " ")
            title = widgets.truncate_to_width(title, line.width - rule_width - gap)
            colour = ui.colours.accent if tab is ui.editor.tab else ui.colours.text
            draw_list.add_text(line[:2], colour, title)
            rule_left = line.x + round(imgui.calc_text_size(title).x) + gap
        rule = widgets.truncate_to_width(rule, line.right - rule_left)
        draw_list.add_text((rule_left, line.y), ui.colours.dim_text, rule)

    def _draw_readings(self, tab: Tab, remark: str, line: Rect) -> None:
        """Draw a tab's generation and population along the top of `line`, and `remark` at its end.

        If they do not fit, the names are shortened, then the remark is left out, and then the
        values are rounded.
        """
        ui = self._ui
        draw_list = imgui.get_window_draw_list()
        name_gap = ui.px(_NAME_GAP)
        reading_gap = ui.px(_READING_GAP)

        def width_of(readings: dict[str, str]) -> float:
            text = "".join(name + value for name, value in readings.items())
            return imgui.calc_text_size(text).x + 2 * name_gap + reading_gap

        generation = tab.engine.generation
        population = tab.engine.population
        remark_width = imgui.calc_text_size(remark).x
        beside_remark = line.width - remark_width - reading_gap if remark else line.width
        readings = {"Generation": format_count(generation), "Population": format_count(population)}
        if width_of(readings) > beside_remark:
            readings = {name[:3]: value for name, value in readings.items()}
        if width_of(readings) > line.width:
            readings = {"Gen": _round_count(generation), "Pop": _round_count(population)}
        elif width_of(readings) <= beside_remark:
            draw_list.add_text((round(line.right - remark_width), line.y), ui.colours.text, remark)
        x = line.x
        for name, value in readings.items():
            draw_list.add_text((x, line.y), ui.colours.dim_text, name)
            x += round(imgui.calc_text_size(name).x) + name_gap
            draw_list.add_text((x, line.y), ui.colours.text, value)
            x += round(imgui.calc_text_size(value).x) + reading_gap

    def _describe_difference(self) -> str:
        """Return a phrase for how many cells differ between the panes, or "" if that is unknown."""
        ui = self._ui
        comparison = ui.editor.comparison
        tabs = [pane.tab for pane in ui.panes]
        if not comparison.is_in_step or any(tab.jobs.current for tab in tabs):
            return ""
        key = [tab.document.timeline.applied_position for tab in tabs]
        count = ui.scheduler.get_throttled(
            self._difference_count, key, comparison.count_differences
        )
        # In a run, a count that lags a little is easier to read than one that blinks.
        is_stale = self._difference_count.refresh_in is not None
        if count is None or (is_stale and not ui.editor.tab.session.running):
            return ""
        return format_difference(count)


def _font_size(ui: UiContext) -> int:
    """Return the size of a heading's text in logical pixels, which is larger for an audience."""
    return _PRESENTATION_FONT_SIZE if ui.editor.appearance.presenting else FONT_SIZE


def _heading_height(ui: UiContext) -> int:
    """Return the height of a pane's heading, in framebuffer pixels."""
    return ui.px(2 * (_font_size(ui) + _PADDING[1]) + _LINE_GAP + _MARK_HEIGHT)


def _round_count(count: int) -> str:
    """Write a count in a few characters, such as 1,200 or 1.2e12."""
    return format_count(count) if count < 10**5 else f"{Decimal(count):.1e}".replace("+", "")
