"""The mouse's work on a label: placing it, dragging its text or its line's end, and retyping it.

A *handle* is a part of a label that takes the left button away from the tool. Labels have handles
only while the keyframes panel is open or the Pan or Select tool is chosen. At other times the tools
draw under them.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.commands import labels
from glife.editor.document import Document
from glife.editor.text_view import TextView
from glife.recording.labels import PlacedLabel
from glife.recording.text_layout import LaidOutText, offset_for_text_at
from glife.ui import style, widgets
from glife.ui.context import Point, UiContext, clamp
from glife.ui.text import sanitise

_TOOLS_WITH_HANDLES = "pan", "select"
# Sizes are in logical pixels.
_END_HANDLE_RADIUS = 6
_END_DOT_RADIUS = 4
_DRAG_THRESHOLD = 3  # How far the pointer may move during a click.
_FIELD_WIDTH = 240  # Of the field in which a label is retyped.
_FIELD_PADDING = 3
_OFFSET_DECIMALS = 2
_NEWLINE_SIGN = "\\n"  # What stands for a line break in a field, which has one line.


class ShownLabel(NamedTuple):
    """One of the shot's labels, as it is laid out in this frame."""

    placed: PlacedLabel
    text: LaidOutText


class _Handle(NamedTuple):
    """The text of a label or the end of its line, and where that is in the window."""

    label: ShownLabel
    part: Literal["text", "end"]
    rect: Rect


@dataclass(eq=False)
class _Use:
    """A drag or a retyping that is under way. It is also the key that merges its undo steps."""

    document: Document
    label_count: int  # If this changes, as by Undo, `index` may mean another label.
    index: int
    part: Literal["text", "end"]
    start: Point  # Where the button went down, in the window.
    text_middle: Point  # Where the text was then, in the window.
    is_second_click: bool
    has_moved: bool = False
    is_typing: bool = False
    typed_frames: int = 0  # For how many frames the text field has been drawn.


def rect_in_window(pane_rect: Rect, view: TextView, rect: Rect) -> Rect:
    """Convert a rectangle of a view's frame to whole pixels of the window.

    Its size does not depend on its position, so a text that moves keeps one sprite.
    """
    x, y = view.to_view(rect.x, rect.y)
    width = round(rect.width * view.scale) or 1
    height = round(rect.height * view.scale) or 1
    return Rect(pane_rect.x + round(x), pane_rect.y + round(y), width, height)


def to_one_line(text: str) -> str:
    """Return a label's text as a text field shows it."""
    return sanitise(text, len(text)).replace("\n", _NEWLINE_SIGN)


def from_one_line(typed: str) -> str:
    """Return the label's text that a text field holds."""
    return typed.replace(_NEWLINE_SIGN, "\n")


class LabelHandles:
    """The mouse's use of the current tab's labels."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._use: _Use | None = None

    def draw(self, view: TextView, shown: Sequence[ShownLabel]) -> None:
        """Record this frame's handles, outline the one under the pointer, and follow a drag."""
        ui = self._ui
        if ui.storyboard.unplaced_label and not self._is_tab_busy:
            self._place_label_at_click()
            return
        if not self._has_handles:
            self._use = None
            return
        handles = [handle for label in shown for handle in self._iter_handles(view, label)]
        for handle in handles:
            ui.record_handle(handle.rect)
        self._drop_outdated_use()
        if not self._use:
            hovered = self._find_hovered(handles)
            if not hovered:
                return
            self._draw_outline(handles, hovered.label.placed.number, hovered.part)
            if imgui.is_mouse_clicked(imgui.MouseButton_.left):
                self._begin_use(view, hovered)
            return
        use = self._use
        label = next((label for label in shown if label.placed.number == use.index), None)
        if not label:
            self._use = None
        elif use.is_typing:
            self._draw_text_field(use, rect_in_window(ui.canvas, view, label.text.rect))
        else:
            self._draw_outline(handles, use.index, use.part)
            self._follow_drag(use, view, label)

    @property
    def _has_handles(self) -> bool:
        """Whether labels take the left button now."""
        editor = self._ui.editor
        is_wanted = self._ui.storyboard.panel_open or editor.tools.tool in _TOOLS_WITH_HANDLES
        return is_wanted and not self._is_tab_busy and not editor.appearance.presenting

    @property
    def _is_tab_busy(self) -> bool:
        """Whether a job, a drag or a paste is under way."""
        tab = self._ui.editor.tab
        return bool(tab.jobs.current or tab.controller.gesture or tab.selection.floating)

    @property
    def _free_pointer(self) -> Point | None:
        """Where the pointer is on the canvas, in the window, unless something else has it."""
        is_dragging = imgui.is_any_mouse_down() and not imgui.is_mouse_clicked(0)
        is_covered = imgui.is_window_hovered(imgui.HoveredFlags_.any_window)
        x, y = imgui.get_mouse_pos()
        if is_dragging or is_covered or not imgui.is_mouse_pos_valid():
            return None
        return (x, y) if self._ui.is_on_canvas(x, y) else None

    def _place_label_at_click(self) -> None:
        """Take the left button away from the tool, and put the new label where it is clicked."""
        ui = self._ui
        ui.record_handle(ui.canvas)
        pointer = self._free_pointer
        if not pointer:
            return
        imgui.set_tooltip("Click to label")
        if imgui.is_mouse_clicked(imgui.MouseButton_.left):
            viewport = ui.editor.tab.viewport
            x, y = pointer
            cell = viewport.camera.cell_at(x - ui.canvas.x, y - ui.canvas.y, viewport.size)
            ui.scheduler.defer(lambda: ui.storyboard.place_label(cell))

    def _iter_handles(self, view: TextView, label: ShownLabel) -> Iterator[_Handle]:
        """Yield a label's handles, as far as they are in the view's frame."""
        ui = self._ui
        frame = view.rect.moved(ui.canvas.x, ui.canvas.y)
        if label.text.leader:
            x, y = map(math.floor, label.text.leader.start)
            end = rect_in_window(ui.canvas, view, Rect(x, y, 0, 0))
            if frame.contains(end):
                yield _Handle(label, "end", end.grown(ui.px(_END_HANDLE_RADIUS)))
        if rect := rect_in_window(ui.canvas, view, label.text.rect).intersection(frame):
            yield _Handle(label, "text", rect)

    def _drop_outdated_use(self) -> None:
        """End a drag or a retyping if its label may have gone."""
        document = self._ui.editor.tab.document
        use = self._use
        if use and (use.document is not document or use.label_count != len(document.shot.labels)):
            self._use = None

    def _find_hovered(self, handles: Sequence[_Handle]) -> _Handle | None:
        """Return the front handle under the pointer, unless something else has the mouse."""
        pointer = self._free_pointer
        if not pointer:
            return None
        pixel = Rect(int(pointer[0]), int(pointer[1]), 1, 1)
        return next((handle for handle in reversed(handles) if handle.rect.contains(pixel)), None)

    def _draw_outline(self, handles: Sequence[_Handle], index: int, part: str) -> None:
        """Outline the handles of one label, and most strongly the `part` that a drag moves."""
        ui = self._ui
        imgui.set_mouse_cursor(imgui.MouseCursor_.resize_all)
        colour = ui.canvas_colours.accent
        for draw_list in ui.iter_clipped_draw_lists():
            for handle in handles:
                if handle.label.placed.number != index:
                    continue
                thickness = ui.px(2 if handle.part == part else 1)
                rect = handle.rect
                if handle.part == "end":
                    radius = ui.px(_END_DOT_RADIUS)
                    draw_list.add_circle(rect.centre, radius, colour, thickness=thickness)
                else:
                    corners = rect[:2], (rect.right, rect.bottom)
                    draw_list.add_rect(*corners, colour, ui.px(style.ROUNDING), thickness=thickness)

    def _begin_use(self, view: TextView, handle: _Handle) -> None:
        ui = self._ui
        document = ui.editor.tab.document
        x, y = imgui.get_mouse_pos()
        self._use = _Use(
            document,
            len(document.shot.labels),
            handle.label.placed.number,
            handle.part,
            (x, y),
            rect_in_window(ui.canvas, view, handle.label.text.rect).centre,
            imgui.is_mouse_double_clicked(imgui.MouseButton_.left),
        )

    def _follow_drag(self, use: _Use, view: TextView, label: ShownLabel) -> None:
        """Move the dragged part to the pointer. A double click that moves nothing starts typing."""
        ui = self._ui
        if not imgui.is_mouse_down(imgui.MouseButton_.left):
            use.is_typing = use.is_second_click and not use.has_moved and use.part == "text"
            if use.is_typing:
                ui.scheduler.hold_input(widgets.FRAMES_TO_FOCUS)
            else:
                self._use = None
            return
        mouse_x, mouse_y = imgui.get_mouse_pos()
        x = clamp(mouse_x, ui.canvas.x, ui.canvas.right - 1)
        y = clamp(mouse_y, ui.canvas.y, ui.canvas.bottom - 1)
        use.has_moved = use.has_moved or math.dist((x, y), use.start) > ui.px(_DRAG_THRESHOLD)
        if not use.has_moved:
            return
        tab = view.tab
        middle_x, middle_y = use.text_middle
        if use.part == "text":
            middle = middle_x + x - use.start[0], middle_y + y - use.start[1]
            offset = self._offset_to(view, label, (label.placed.x, label.placed.y), middle)
            ui.scheduler.defer(lambda: labels.move_text(tab, use.index, offset, use))
            return
        cell = tab.viewport.camera.cell_at(x - ui.canvas.x, y - ui.canvas.y, tab.viewport.size)
        cell_pixel = view.camera.pixel_at(cell[0] + 0.5, cell[1] + 0.5, view.size)
        offset = self._offset_to(view, label, cell_pixel, use.text_middle)
        ui.scheduler.defer(lambda: labels.point_at(tab, use.index, cell, offset, use))

    def _offset_to(
        self, view: TextView, label: ShownLabel, cell_pixel: Point, text_middle: Point
    ) -> Point:
        """Return the offset in cells that puts a label's text at a point of the window.

        `cell_pixel` is where the label's cell is, in the view's frame.
        """
        canvas = self._ui.canvas
        x, y = view.to_frame(text_middle[0] - canvas.x, text_middle[1] - canvas.y)
        from_cell = x - math.floor(cell_pixel[0]), y - math.floor(cell_pixel[1])
        dx, dy = view.camera.offset_in_cells(*offset_for_text_at(from_cell, label.text.block.size))
        return round(dx, _OFFSET_DECIMALS), round(dy, _OFFSET_DECIMALS)

    def _draw_text_field(self, use: _Use, text_rect: Rect) -> None:
        """Draw a field over a label's text. Enter or a click elsewhere ends it, and Esc cancels."""
        ui = self._ui
        tab = ui.editor.tab
        width = min(max(text_rect.width, ui.px(_FIELD_WIDTH)), ui.canvas.width)
        height = round(imgui.get_frame_height()) + 2 * ui.px(_FIELD_PADDING)
        middle_x, middle_y = text_rect.centre
        x = clamp(round(middle_x - width / 2), ui.canvas.x, ui.canvas.right - width)
        y = clamp(round(middle_y - height / 2), ui.canvas.y, ui.canvas.bottom - height)
        padding = _FIELD_PADDING, _FIELD_PADDING
        with widgets.panel(ui, "label text", Rect(x, y, width, height), padding):
            if not use.typed_frames:
                imgui.set_window_focus()
                imgui.set_keyboard_focus_here()
            imgui.set_next_item_width(-imgui.FLT_MIN)
            text = to_one_line(tab.document.shot.labels[use.index].text)
            flags = imgui.InputTextFlags_.auto_select_all
            changed, typed = imgui.input_text("##label text", text, flags)
            is_active = imgui.is_item_active()
        use.typed_frames += 1
        if changed and typed.strip():
            change = functools.partial(labels.change_label, tab, use.index, use)
            ui.scheduler.defer(lambda: change(text=from_one_line(typed)))
        if not is_active and use.typed_frames >= widgets.FRAMES_TO_FOCUS:
            self._use = None
            ui.scheduler.defer(lambda: labels.warn_of_missing_characters(tab))
