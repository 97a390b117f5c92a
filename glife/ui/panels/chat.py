"""The chat of a shared board or a duel: its recent lines, the field to type in, and its alerts.

An *alert* is a box over the cells that shows a new line for a few seconds, while the chat is
hidden. A name is set in bold and in its person's colour, so no text can pass for another's line.
"""

import time

from imgui_bundle import imgui

from glife.editor.participants import Participants
from glife.sharing.protocol import MAX_CHAT_LENGTH, ChatLine
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.style import person_text_colour

_FIELD_LABEL = "##chat"
_MAX_SHOWN_LINES = 100
_MAX_ALERTS = 3
_ALERT_SECONDS = 8
_COUNTED_FROM_LENGTH = MAX_CHAT_LENGTH - 20  # A longer draft has its characters counted.

# Sizes are in logical pixels.
_LINE_GAP = 3
_NAME_GAP = 6  # Between a name and its text.
_WRAP_INDENT = 12  # Of a text that starts under its name.
_LINES_PADDING = 8, 6
_MAX_ALERT_WIDTH = 300


class ChatBox:
    """The recent lines of chat, above the field in which to type another."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._follows_end = True  # Whether the list keeps its latest line in view.
        self._has_just_sent = False
        self._last_scroll = 0.0
        self._last_contents_height = 0.0

    def draw(self, participants: Participants, width: float, height: float) -> None:
        """Draw the lines and the field, in a rectangle of this size. If seen, all are read."""
        if imgui.is_rect_visible((width, imgui.get_frame_height())):
            participants.unread_lines.clear()
        lines_height = max(height - imgui.get_frame_height_with_spacing(), 1)
        self._draw_lines(participants, width, lines_height)
        self._draw_field(participants, width)

    def _draw_lines(self, participants: Participants, width: float, height: float) -> None:
        """Draw the scrolling list, which stays at its end unless the user has scrolled back."""
        ui = self._ui
        imgui.push_style_color(imgui.Col_.child_bg, ui.colours.canvas)
        padding = imgui.ImVec2(*map(ui.px, _LINES_PADDING))
        imgui.push_style_var(imgui.StyleVar_.window_padding, padding)
        flags = imgui.ChildFlags_.always_use_window_padding
        is_visible = imgui.begin_child("chat lines", (width, height), flags)
        imgui.pop_style_var()
        imgui.pop_style_color()
        if is_visible:
            with widgets.item_spacing(ui, 0, _LINE_GAP):
                _draw_recent_lines(ui, participants)
            self._keep_to_end()
        imgui.end_child()

    def _keep_to_end(self) -> None:
        """Scroll the list to its end, if that is where the user left it."""
        scroll = imgui.get_scroll_y()
        is_at_end = scroll >= imgui.get_scroll_max_y() - 1
        contents_height = imgui.get_cursor_pos_y()
        self._follows_end = is_at_end or (self._follows_end and scroll >= self._last_scroll)
        if self._follows_end:
            imgui.set_scroll_here_y(1)
            if not is_at_end or contents_height != self._last_contents_height:
                self._ui.scheduler.redraw_in(0)  # imgui scrolls a frame later.
        self._last_scroll = scroll
        self._last_contents_height = contents_height

    def _draw_field(self, participants: Participants, width: float) -> None:
        """Draw the text field and the Send button. Enter in an empty field leaves it."""
        ui = self._ui
        side = imgui.get_frame_height()
        gap = ui.px(widgets.BUTTON_GAP)
        if participants.wants_chat_focus and not ui.is_popup_open:
            imgui.set_keyboard_focus_here()
            ui.scheduler.hold_input(widgets.FRAMES_TO_FOCUS)
            participants.wants_chat_focus = False
        imgui.set_next_item_width(width - side - gap)
        pressed_enter = self._edit_draft(participants)
        has_draft = bool(participants.chat_draft.strip())
        imgui.same_line(0, gap)
        clicked = widgets.icon_button(ui, "send", "send", "Send", enabled=has_draft, side=side)
        if clicked or (pressed_enter and has_draft):
            self._follows_end = True
            self._has_just_sent = True
            ui.scheduler.defer(participants.send_chat_draft)
        elif pressed_enter:
            imgui.internal.clear_active_id()

    def _edit_draft(self, participants: Participants) -> bool:
        """Draw the text field, and return whether Enter was pressed in it.

        The field keeps the keyboard after Enter, since a phone's would otherwise close each time.
        """
        ui = self._ui
        field_id = imgui.get_id(_FIELD_LABEL)
        is_active = imgui.internal.get_active_id() == field_id
        pressed_enter = is_active and imgui.is_key_pressed(imgui.Key.enter)
        if pressed_enter:  # While another owner has the key, the field does not see it.
            lock = imgui.internal.InputFlagsPrivate_.lock_until_release
            imgui.internal.set_key_owner(imgui.Key.enter, imgui.get_id("send"), lock)
        state = imgui.internal.get_input_text_state(field_id)
        if state and self._has_just_sent:
            state.reload_user_buf_and_move_to_end()  # An active field has its own copy of the text.
        self._has_just_sent = False
        key = ui.keys.format_shortcut("chat")
        hint = "Say something" if ui.is_compact else f"Say something (press {key})"
        _, draft = imgui.input_text_with_hint(_FIELD_LABEL, hint, participants.chat_draft)
        widgets.keep_field_in_view(ui)
        if not imgui.is_key_pressed(imgui.Key.escape):  # That would bring back an older draft.
            participants.chat_draft = draft
        return pressed_enter


def _draw_recent_lines(ui: UiContext, participants: Participants) -> None:
    """Draw the latest lines, any that are on their way, and the length of a long draft."""
    lines = participants.endpoint.chat.lines[-_MAX_SHOWN_LINES:]
    for line in lines:
        _draw_line(ui, line, imgui.get_content_region_avail().x)
    for unsent in participants.unsent_lines:
        if not unsent.answer.done():
            widgets.paragraph(ui, f"Sending: {unsent.text}")
    if not (lines or participants.unsent_lines):
        widgets.paragraph(ui, "Nobody has said anything yet.")
    length = len(participants.chat_draft)
    if length > _COUNTED_FROM_LENGTH:
        colour = ui.colours.error if length > MAX_CHAT_LENGTH else None
        widgets.paragraph(ui, f"{length} of {MAX_CHAT_LENGTH} characters", colour)


def _draw_line(ui: UiContext, line: ChatLine, width: float) -> None:
    """Draw a name, and beside it the text, wrapped to `width`. After a long name it goes below."""
    left = imgui.get_cursor_pos_x()
    colour = person_text_colour(line.author, ui.editor.appearance.theme)
    with widgets.bold_font(ui):
        widgets.coloured_text(widgets.truncate_to_width(line.name, width), colour)
    if imgui.get_item_rect_size().x < width / 3:
        imgui.same_line(0, ui.px(_NAME_GAP))
    else:
        imgui.set_cursor_pos_x(left + ui.px(_WRAP_INDENT))
    imgui.push_text_wrap_pos(left + width)
    imgui.text_unformatted(line.text)
    imgui.pop_text_wrap_pos()


def draw_chat_alerts(ui: UiContext) -> None:
    """Draw the lines that have just come while the chat is hidden. A click on them opens it."""
    participants = ui.editor.participants
    if not participants:
        return
    now = time.monotonic()
    latest = list(participants.unread_lines)[-1 if ui.is_compact else -_MAX_ALERTS :]
    fresh = [unread for unread in latest if now < unread.time + _ALERT_SECONDS]
    if not fresh:
        return
    ui.scheduler.redraw_in(fresh[0].time + _ALERT_SECONDS - now)
    width = min(ui.px(_MAX_ALERT_WIDTH), widgets.max_card_contents_width(ui))
    with widgets.card(ui, "chat alerts", align_x=1), widgets.item_spacing(ui, 0, _LINE_GAP):
        if not ui.is_popup_open:  # A click on a duel's board would have put that in front.
            imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
        for unread in fresh:
            _draw_line(ui, unread.line, width)
        if imgui.is_window_hovered() and imgui.is_mouse_released(imgui.MouseButton_.left):
            ui.defer_action("chat")
