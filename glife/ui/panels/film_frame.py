"""The outline of the film's frame on the canvas, which is the area that shows the cells."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.ui.context import UiContext
from glife.ui.style import with_opacity

# The opacity of the veil over the cells that the film leaves out, while editing and in a preview.
_EDITING_VEIL_OPACITY = 0.6
_PREVIEW_VEIL_OPACITY = 0.9
_OUTLINE_OPACITY = 0.7


def draw_film_frame(ui: UiContext) -> None:
    """Outline the part of the view that the film shows, and dim the rest.

    That is done while the keyframes panel is visible, and during a preview.
    """
    tab = ui.editor.tab
    preview = tab.shot_preview
    preview.framing.follow_view()  # The layout has only just given the view its size.
    is_previewing = preview.seconds is not None
    is_editing = ui.storyboard.panel_open and not ui.editor.appearance.presenting
    if not (is_editing or is_previewing):
        return
    canvas = ui.canvas
    frame = preview.frame_rect(tab.document.shot.size).moved(canvas.x, canvas.y)
    opacity = _PREVIEW_VEIL_OPACITY if is_previewing else _EDITING_VEIL_OPACITY
    veil = with_opacity(ui.colours.panel, opacity)
    outline = with_opacity(ui.colours.accent, _OUTLINE_OPACITY)
    # The line lies just outside the frame, except where the frame meets the canvas's edge.
    thickness = ui.px(1)
    outer = frame.grown(thickness).intersection(canvas) or frame
    _fill_between(ui, canvas, frame, veil)
    if not is_previewing:
        for part in _parts_outside(canvas, frame):
            ui.record_veil(part)  # So that Fit puts the pattern inside the frame.
    _fill_between(ui, outer, outer.grown(-thickness), outline)


def _fill_between(ui: UiContext, outer: Rect, inner: Rect, colour: int) -> None:
    """Fill what lies in one rectangle and outside another, but not the minimap."""
    draw_list = imgui.get_background_draw_list()
    for side in _parts_outside(outer, inner):
        for part in _parts_outside(side, ui.minimap):
            draw_list.add_rect_filled(part[:2], (part.right, part.bottom), colour)


def _parts_outside(rect: Rect, other: Rect | None) -> list[Rect]:
    """Return up to four rectangles that together make the part of `rect` outside `other`."""
    hole = rect.intersection(other) if other else None
    if not hole:
        return [rect]
    parts = (
        Rect(rect.x, rect.y, rect.width, hole.y - rect.y),
        Rect(rect.x, hole.bottom, rect.width, rect.bottom - hole.bottom),
        Rect(rect.x, hole.y, hole.x - rect.x, hole.height),
        Rect(hole.right, hole.y, rect.right - hole.right, hole.height),
    )
    return [part for part in parts if part.width and part.height]
