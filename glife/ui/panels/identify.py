"""The Identify panel, which says what kind of object the pattern is."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.identification import IdentifyResult
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.text import sanitise
from glife.ui.widgets import SIDEBAR_PADDING

_IDENTIFY_SPACING = 48  # The total height of the padding and the gaps in the Identify panel.


def is_open(ui: UiContext) -> bool:
    """Return whether the panel has anything to show."""
    return ui.editor.tab.identification.result is not None


def panel_height(ui: UiContext, width: int) -> int:
    """Return the height that the Identify panel needs to show all of its text."""
    result = ui.editor.tab.identification.result
    assert result is not None
    wrap_width = width - ui.px(2 * SIDEBAR_PADDING[0])
    texts = _describe_identified_cells(ui, result), result.description
    text_height = sum(
        imgui.calc_text_size(sanitise(text), wrap_width=wrap_width).y for text in texts
    )
    return round(text_height + 2 * imgui.get_frame_height() + ui.px(_IDENTIFY_SPACING))


def draw_panel(ui: UiContext, rect: Rect) -> None:
    """Draw the panel in this rectangle."""
    result = ui.editor.tab.identification.result
    assert result is not None
    with widgets.panel(ui, "identify panel", rect, SIDEBAR_PADDING):
        widgets.heading(ui, "Identify", "close-identify-panel")
        imgui.begin_child("result", (0, -imgui.get_frame_height_with_spacing()))
        widgets.paragraph(ui, _describe_identified_cells(ui, result))
        widgets.paragraph(ui, result.description, ui.colours.text)
        imgui.end_child()
        if imgui.button("Copy##identity", (widgets.FILL_WIDTH, 0)):
            ui.scheduler.defer(lambda: ui.editor.clipboard.put_text(result.description))


def _describe_identified_cells(ui: UiContext, result: IdentifyResult) -> str:
    """Return a phrase for which cells were identified, and whether they were edited since."""
    if result.change is ui.editor.tab.document.timeline.last_applied:
        return result.subject
    return f"{result.subject}, which has been changed since"
