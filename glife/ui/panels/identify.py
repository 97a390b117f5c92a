"""The Identify panel, which says what kind of object the pattern is."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.identification import IdentifyResult, PendingIdentification
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.text import format_quantity, sanitise
from glife.ui.widgets import SIDEBAR_PADDING

_IDENTIFY_SPACING = 48  # The total height of the padding and the gaps in the Identify panel.
_PROGRESS_REDRAW_SECONDS = 0.1  # The time between frames while the panel shows progress.

_Report = PendingIdentification | IdentifyResult  # What the panel shows.


def is_open(ui: UiContext) -> bool:
    """Return whether the panel has anything to show."""
    return _current_report(ui) is not None


def panel_height(ui: UiContext, width: int) -> int:
    """Return the height that the Identify panel needs to show all of its text."""
    report = _current_report(ui)
    assert report is not None
    wrap_width = width - ui.px(2 * SIDEBAR_PADDING[0])
    texts = _describe_identified_cells(ui, report), _describe_outcome(report)
    text_height = sum(
        imgui.calc_text_size(sanitise(text), wrap_width=wrap_width).y for text in texts
    )
    return round(text_height + 2 * imgui.get_frame_height() + ui.px(_IDENTIFY_SPACING))


def draw_panel(ui: UiContext, rect: Rect) -> None:
    """Draw the panel in this rectangle."""
    report = _current_report(ui)
    assert report is not None
    with widgets.panel(ui, "identify panel", rect, SIDEBAR_PADDING):
        widgets.heading(ui, "Identify", "close-identify-panel")
        imgui.begin_child("result", (0, -imgui.get_frame_height_with_spacing()))
        widgets.paragraph(ui, _describe_identified_cells(ui, report))
        widgets.paragraph(ui, _describe_outcome(report), ui.colours.text)
        imgui.end_child()
        if isinstance(report, PendingIdentification):
            _draw_progress(ui)
        elif imgui.button("Copy##identity", (widgets.FILL_WIDTH, 0)):
            ui.scheduler.defer(lambda: ui.editor.clipboard.put_text(report.description))


def _draw_progress(ui: UiContext) -> None:
    """Draw a Cancel button, and a bar with no fraction, since the answer may come at any time."""
    widgets.progress_bar(None, round(widgets.column_width(ui, 2)))
    imgui.same_line()
    widgets.action_text_button(ui, "close-identify-panel", "Cancel##identify", widgets.FILL_WIDTH)
    ui.scheduler.redraw_in(_PROGRESS_REDRAW_SECONDS)


def _current_report(ui: UiContext) -> _Report | None:
    """Return the current tab's identification, finished or not, if it has one."""
    identification = ui.editor.tab.identification
    return identification.pending or identification.result


def _describe_identified_cells(ui: UiContext, report: _Report) -> str:
    """Return a phrase for which cells were identified, and whether they were edited since."""
    if report.change is ui.editor.tab.document.timeline.last_applied:
        return report.subject
    return f"{report.subject}, which has been changed since"


def _describe_outcome(report: _Report) -> str:
    """Return what the cells are, or else how far the identification has come."""
    if isinstance(report, IdentifyResult):
        return report.description
    if not report.task:
        return "Reading the cells..."
    if not report.generations_examined:
        return "Identifying..."
    return f"Examined {format_quantity(report.generations_examined, 'generation')} so far..."
