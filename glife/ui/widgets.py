"""The widgets that panels and dialogs are built from: containers, text, and buttons for actions.

Each function adds to the imgui frame that is being built. An `action` is the name of one of the
editor's commands, such as "undo". The *canvas* is the area that shows the cells, and the *cursor*
is imgui's position for the next widget. A context manager applies to the widgets of its `with`
block. A container's `name` is its imgui id, which is not shown.

Constants and `padding` are in logical pixels, which are scaled for the display. Other sizes are in
framebuffer pixels. A colour is packed RGBA in one integer.
"""

import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.core import Rect
from glife.ui import style
from glife.ui.context import UiContext
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.style import ICONS, ITEM_GAP, with_opacity
from glife.ui.text import sanitise, widget_label

BUTTON_SIDE = 30  # The width and height of an icon button in a toolbar.
_COMPACT_BUTTON_SIDE = 40  # The same in the compact layout, where a finger may be the pointer.
BUTTON_GAP = 2  # The gap between two icon buttons.
CANVAS_MARGIN = 10  # The gap between the canvas's edge and whatever floats over it.
SIDEBAR_PADDING = 10, 8  # The x and y padding inside each panel of the sidebar.
DIVIDER = ""  # Stands for a dividing line in a list of actions.
FILL_WIDTH = -1  # As a widget's width, this makes imgui extend it to the right edge.
FRAMES_TO_FOCUS = 4  # The frames that imgui needs to give a text field the keyboard focus.

_CARD_PADDING = 8, 5  # The x and y padding inside a `card`.
_DIVIDER_MARGIN = 5, 7  # The x and y margins round a dividing line between buttons.
_COMPACT_ROW_GAP = 18  # Between the lines of text of a list's rows, in the compact layout.
_KEY_CAP_PADDING = 6, 2  # The x and y padding round the text of a `key_cap`.
_ICON_OPACITY = 0.88
_DISABLED_ICON_OPACITY = 0.25
# The time between frames while the pointer rests on a widget, so that imgui can time its tooltip.
_TOOLTIP_POLL_SECONDS = 0.1
_FIXED_WINDOW_FLAGS = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_nav
    | imgui.WindowFlags_.no_scroll_with_mouse
)


# Containers and layout.


@contextlib.contextmanager
def panel(
    ui: UiContext, name: str, rect: Rect, padding: tuple[int, int], min_height: int = 0
) -> Iterator[None]:
    """Put the block's widgets in a fixed rectangle of the window.

    A panel draws no background. The whole frame is cleared to the panels' colour, which is faster.
    In the compact layout, a panel scrolls if its rectangle is lower than `min_height`.
    """
    imgui.set_next_window_pos(rect[:2])
    imgui.set_next_window_size(rect[2:])
    with _fixed_window(ui, name, imgui.WindowFlags_.no_background, padding):
        if not (ui.is_compact and rect.height < min_height):
            yield
            return
        imgui.begin_child("scrolled")
        imgui.begin_child("contents", (0, min_height))
        yield
        imgui.end_child()
        imgui.end_child()


@contextlib.contextmanager
def card(
    ui: UiContext,
    name: str,
    align_x: float,
    *,
    at_bottom: bool = False,
    padding: tuple[int, int] = _CARD_PADDING,
) -> Iterator[None]:
    """Put the block's widgets in a box that floats at the top or the bottom of the canvas.

    `align_x` runs from 0 at the canvas's left edge to 1 at its right. A card at the bottom goes
    above any that is there already, since in a narrow window they would overlap. In the compact
    layout the cards at the top are stacked likewise, and text wraps to stay on the canvas.
    """
    margin = ui.px(CANVAS_MARGIN)
    inner = ui.card_area.grown(-margin)
    align_y = 1 if at_bottom else 0
    y: float = inner.y
    if at_bottom:
        y = min(inner.bottom, ui.bottom_cards_top - margin)
    elif ui.is_compact:
        y = max(inner.y, ui.top_cards_bottom + margin)
    position = inner.x + align_x * inner.width, y
    imgui.set_next_window_pos(position, imgui.Cond_.always, (align_x, align_y))
    with _fixed_window(ui, name, imgui.WindowFlags_.always_auto_resize, padding):
        if at_bottom:
            ui.record_bottom_card(round(imgui.get_window_pos().y))
        else:
            ui.record_top_card(round(y + imgui.get_window_height()))
        wrap_x = imgui.get_cursor_pos_x() + max_card_contents_width(ui)
        imgui.push_text_wrap_pos(wrap_x if ui.is_compact else -1)
        yield
        imgui.pop_text_wrap_pos()


def max_card_contents_width(ui: UiContext) -> int:
    """Return the width that a card's widgets may take, if the card is to stay on the canvas."""
    return max(ui.card_area.width - 2 * ui.px(CANVAS_MARGIN + _CARD_PADDING[0]), 1)


def wrap_card_line(ui: UiContext, width: float) -> None:
    """In a card of the compact layout, start a new line unless this width fits on this one."""
    used = imgui.get_cursor_pos_x() - ui.px(_CARD_PADDING[0])
    if ui.is_compact and used > 0 and used + width > max_card_contents_width(ui):
        imgui.new_line()


@contextlib.contextmanager
def _fixed_window(
    ui: UiContext, name: str, extra_flags: int, padding: tuple[int, int]
) -> Iterator[None]:
    """Put the block's widgets in an imgui window that has no title and cannot be moved."""
    imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(*map(ui.px, padding)))
    imgui.begin(name, None, _FIXED_WINDOW_FLAGS | extra_flags)
    imgui.pop_style_var()
    x, y = imgui.get_window_pos()
    width, height = imgui.get_window_size()
    ui.record_window(Rect(int(x), int(y), int(width), int(height)))
    yield
    imgui.end()


@contextlib.contextmanager
def toolbar_group(ui: UiContext) -> Iterator[None]:
    """Centre the block's ordinary widgets vertically in a row of icon buttons."""
    imgui.begin_group()
    offset = (button_side(ui) - imgui.get_frame_height()) // 2
    move_cursor_down(offset)
    imgui.align_text_to_frame_padding()
    yield
    imgui.end_group()
    imgui.same_line(0, ui.px(2 * BUTTON_GAP))


@contextlib.contextmanager
def item_spacing(ui: UiContext, x: int, y: int) -> Iterator[None]:
    """Set the gaps between the block's widgets, in logical pixels."""
    imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(ui.px(x), ui.px(y)))
    yield
    imgui.pop_style_var()


@contextlib.contextmanager
def text_row_spacing(ui: UiContext) -> Iterator[None]:
    """Make the block's one-line rows of a list tall enough for a finger, in the compact layout."""
    x, y = imgui.get_style().item_spacing
    spacing = imgui.ImVec2(x, ui.px(_COMPACT_ROW_GAP) if ui.is_compact else y)
    imgui.push_style_var(imgui.StyleVar_.item_spacing, spacing)
    yield
    imgui.pop_style_var()


def move_cursor_down(pixels: float) -> None:
    """Make the next widget appear lower down, or higher up if `pixels` is negative."""
    imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + pixels)


def keep_field_in_view(ui: UiContext) -> None:
    """Scroll to the last text field, if it is in use and a phone's keyboard shrinks the frame."""
    if ui.was_resized and imgui.is_item_active():
        imgui.set_scroll_here_y(1)


def column_width(ui: UiContext, columns: int) -> float:
    """Return the width at which this many widgets, side by side, fill the rest of the line."""
    gaps = ui.px(ITEM_GAP * (columns - 1))
    return (imgui.get_content_region_avail().x - gaps) / columns


# Text.


@contextlib.contextmanager
def bold_font(ui: UiContext, size: float = style.FONT_SIZE) -> Iterator[None]:
    """Draw the block's text in bold, at a size in logical pixels."""
    imgui.push_font(ui.bold_font, size)
    yield
    imgui.pop_font()


def text_width(ui: UiContext, text: str, font_size: float) -> float:
    """Return the width of text at a font size. Both are in framebuffer pixels."""
    imgui.push_font(None, font_size / ui.scale)
    width = imgui.calc_text_size(text).x
    imgui.pop_font()
    return width


def coloured_text(text: str, colour: int) -> None:
    """Draw a line of text in a packed colour."""
    imgui.text_colored(imgui.color_convert_u32_to_float4(colour), text)


def paragraph(ui: UiContext, text: str, colour: int | None = None) -> None:
    """Draw untrusted text, wrapped to the window's width. It is dim unless given a colour."""
    imgui.push_style_color(imgui.Col_.text, colour or ui.colours.dim_text)
    imgui.text_wrapped(sanitise(text))
    imgui.pop_style_color()


def key_cap(ui: UiContext, shortcut: str) -> None:
    """Draw a key's name in a small box, which takes up only the height of a line of text."""
    padding_x, padding_y = map(ui.px, _KEY_CAP_PADDING)
    x, y = imgui.get_cursor_screen_pos()
    text_width, height = imgui.calc_text_size(shortcut)
    width = text_width + 2 * padding_x
    draw_list = imgui.get_window_draw_list()
    corners = (x, y - padding_y), (x + width, y + height + padding_y)
    draw_list.add_rect_filled(*corners, ui.colours.field, ui.px(4))
    draw_list.add_text((x + padding_x, y), ui.colours.accent, shortcut)
    imgui.dummy((width, height))


def heading(ui: UiContext, title: str, close_action: str) -> None:
    """Draw a panel's title, with a button at the right that performs `close_action`."""
    side = imgui.get_frame_height()
    imgui.align_text_to_frame_padding()
    with bold_font(ui):
        imgui.text(title)
    imgui.same_line(imgui.get_window_width() - side - ui.px(ITEM_GAP))
    if icon_button(ui, f"close {close_action}", "close", "Close", side=side):
        ui.defer_action(close_action)


def tooltip(ui: UiContext, text: str) -> None:
    """Give the last widget a tooltip."""
    if imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
        if imgui.begin_tooltip():
            imgui.push_text_wrap_pos(imgui.get_io().display_size.x - ui.px(4 * ITEM_GAP))
            imgui.text_unformatted(sanitise(text))
            imgui.pop_text_wrap_pos()
            imgui.end_tooltip()
        ui.record_tooltip(text)
    elif imgui.is_item_hovered():
        ui.record_tooltip("")
        ui.scheduler.redraw_in(_TOOLTIP_POLL_SECONDS)


# Controls.


def button_side(ui: UiContext) -> int:
    """Return the width and height of an icon button in a toolbar."""
    return ui.px(_COMPACT_BUTTON_SIDE if ui.is_compact else BUTTON_SIDE)


def icon_button(
    ui: UiContext,
    widget_id: str,
    icon: str,
    tooltip_text: str,
    *,
    checked: bool = False,
    enabled: bool = True,
    colour: int | None = None,
    side: float = 0,
) -> bool:
    """Draw a square button that shows one of `style.ICONS`. Return whether it was clicked.

    `side` is the button's width and height, and 0 means the usual. `checked` draws it as turned
    on. `colour` is the icon's while it is enabled, in place of the theme's.
    """
    side = side or button_side(ui)
    colours = ui.colours
    draw_list = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    clicked = imgui.invisible_button(widget_id, (side, side))
    if checked or (enabled and imgui.is_item_hovered()):
        background = colours.selected if checked or imgui.is_item_active() else colours.hover
        draw_list.add_rect_filled((x, y), (x + side, y + side), background, ui.px(style.ROUNDING))
    tooltip(ui, tooltip_text)
    if not enabled:
        colour = with_opacity(colours.text, _DISABLED_ICON_OPACITY)
    elif not colour:
        colour = colours.accent if checked else with_opacity(colours.text, _ICON_OPACITY)
    width, height = imgui.calc_text_size(ICONS[icon])
    position = round(x + (side - width) / 2), round(y + (side - height) / 2)
    draw_list.add_text(position, colour, ICONS[icon])
    return clicked and enabled


def button(ui: UiContext, label: str, size: tuple[float, float], *, highlighted: bool) -> bool:
    """Draw a text button that can be highlighted. Return whether it was clicked."""
    colour = ui.colours.selected if highlighted else ui.colours.field
    imgui.push_style_color(imgui.Col_.button, colour)
    clicked = imgui.button(label, size)
    imgui.pop_style_color()
    return clicked


def text_button_width(label: str) -> float:
    """Return the width of a button that fits its label."""
    return imgui.calc_text_size(label).x + 2 * imgui.get_style().frame_padding.x


def two_way_choice(ui: UiContext, first: str, second: str, *, is_second: bool) -> bool:
    """Draw two buttons that fill a line, of which one is chosen. Return whether the second is."""
    size = column_width(ui, 2), 0
    clicked_first = button(ui, first, size, highlighted=not is_second)
    imgui.same_line()
    clicked_second = button(ui, second, size, highlighted=is_second)
    return clicked_second or (is_second and not clicked_first)


def progress_bar(fraction_done: float | None, width: int) -> None:
    """Draw a progress bar, which is indeterminate while the fraction is 0 or None."""
    # A negative fraction is imgui's way to ask for an indeterminate bar.
    imgui.progress_bar(fraction_done or -imgui.get_time(), (width, 0), "")


def density_slider(ui: UiContext) -> None:
    """Draw the slider that sets the density of soups and random fills."""
    settings = ui.editor.settings
    changed, percent = imgui.slider_int(
        "##density", round(100 * settings.density), 1, 100, "%d%%", imgui.SliderFlags_.always_clamp
    )
    if changed:
        settings.density = percent / 100


# Controls that perform an action.


def action_title(ui: UiContext, action: str) -> str:
    """Return an action's menu label without any final "...", for use in a tooltip."""
    return ui.actions.label(action).rstrip(".")


def action_menu_item(ui: UiContext, action: str) -> None:
    """Draw an action's menu item, with its shortcut and any tick."""
    label = f"{ui.actions.label(action)}##{action}"
    checked = is_checked(ui, action)
    shortcut = ui.keys.format_shortcut(action)
    clicked, _ = imgui.menu_item(label, shortcut, checked, ui.looks_enabled(action))
    if clicked:
        ui.defer_action(action)


def action_text_button(ui: UiContext, action: str, label: str, width: float = 0) -> None:
    """Draw a text button that performs an action. A width of 0 fits the label."""
    if not ui.actions.is_offered(action):
        return
    imgui.begin_disabled(not ui.looks_enabled(action))
    if imgui.button(label, (width, 0)):
        ui.defer_action(action)
    imgui.end_disabled()


def action_icon_button(
    ui: UiContext, action: str, icon: str | None = None, colour: int | None = None
) -> None:
    """Draw an icon button that performs an action. The default icon has the action's name.

    `colour` is the icon's, in place of the theme's.
    """
    if not ui.actions.is_offered(action):
        return
    shortcut = ui.keys.format_shortcut(action)
    title = action_title(ui, action)
    clicked = icon_button(
        ui,
        action,
        icon or action,
        f"{title}   {shortcut}" if shortcut else title,
        checked=is_checked(ui, action),
        enabled=ui.looks_enabled(action),
        colour=colour,
    )
    if clicked:
        ui.defer_action(action)


def action_row(ui: UiContext, *actions: str, wraps: bool = False) -> None:
    """Draw icon buttons and dividers side by side, and leave the cursor on the same line.

    Actions that the editor does not offer are left out, with any divider that then divides nothing.
    `wraps` is for a card, where the row may go on to further lines.
    """
    previous_action = None
    for action in filter(
        lambda action: action == DIVIDER or ui.actions.is_offered(action), actions
    ):
        is_line_start = imgui.get_cursor_pos_x() <= imgui.get_cursor_start_pos().x
        if action != DIVIDER:
            if wraps:
                wrap_card_line(ui, button_side(ui))
            action_icon_button(ui, action)
        elif is_line_start or previous_action == DIVIDER or (wraps and ui.is_narrow):
            continue
        else:
            _draw_divider(ui)
        imgui.same_line(0, ui.px(BUTTON_GAP))
        previous_action = action


def action_row_width(ui: UiContext, actions: Iterable[str]) -> int:
    """Return the width of an `action_row` that has no dividers, with the gap after it."""
    return sum(map(ui.actions.is_offered, actions)) * (button_side(ui) + ui.px(BUTTON_GAP))


def _draw_divider(ui: UiContext) -> None:
    margin_x, margin_y = map(ui.px, _DIVIDER_MARGIN)
    x, y = imgui.get_cursor_screen_pos()
    height = button_side(ui)
    top_left = x + margin_x, y + margin_y
    bottom_right = x + margin_x + ui.px(1), y + height - margin_y
    imgui.get_window_draw_list().add_rect_filled(top_left, bottom_right, ui.colours.border)
    imgui.dummy((2 * margin_x + ui.px(1), height))


def is_checked(ui: UiContext, action: str) -> bool:
    """Return whether an action is a toggle or a choice that is now turned on."""
    checked = ui.actions.table[action].checked
    return bool(checked and checked())


# The parts of a searchable list of patterns with thumbnails. A pattern's *kind* is its category,
# such as "oscillator".

ALL_KINDS = "All kinds"  # The choice in the search box's drop-down list that filters nothing out.

_ARROW_STEPS = {imgui.Key.up_arrow: -1, imgui.Key.down_arrow: 1}  # In rows.
_KIND_LIST_WIDTH = 112  # Logical pixels.
_MAX_LINE_LENGTH = 60  # Characters in a row's title or subtitle.
_MAX_CACHED_THUMBNAILS = 300
_MAX_PENDING_THUMBNAILS = 12  # The most that may be queued or being rendered at once.
_THUMBNAIL_POLL_SECONDS = 0.02  # The time between frames while a thumbnail is awaited.


def search_box(
    ui: UiContext, query: str, kind: str, list_kinds: Callable[[], Iterable[str]]
) -> tuple[str, str]:
    """Draw a search field and a drop-down list of kinds. Return the new query and kind."""
    return search_field(ui, query), kind_list(ui, kind, list_kinds)


def search_field(ui: UiContext, query: str, hint: str = "Search") -> str:
    """Draw a search field that leaves room for a `kind_list` beside it. Return the new query."""
    imgui.set_next_item_width(-ui.px(_KIND_LIST_WIDTH + ITEM_GAP))
    flags = imgui.InputTextFlags_.auto_select_all
    _, query = imgui.input_text_with_hint("##search", hint, query, flags)
    return query


def kind_list(ui: UiContext, kind: str, list_kinds: Callable[[], Iterable[str]]) -> str:
    """Draw a drop-down list of kinds beside a `search_field`. Return the new kind."""
    imgui.same_line()
    imgui.set_next_item_width(ui.px(_KIND_LIST_WIDTH))
    if imgui.begin_combo("##kind", sanitise(kind), imgui.ComboFlags_.height_large):
        for index, choice in enumerate([ALL_KINDS, *list_kinds()]):
            clicked, _ = imgui.selectable(widget_label(choice, index), choice == kind)
            if clicked:
                kind = choice
        imgui.end_combo()
    return kind


def take_arrow_keys() -> int:
    """Return 1 if Down was pressed, -1 if Up was, or else 0. Call this just after a text field.

    imgui would otherwise use those keys to move the focus out of the field.
    """
    for key in _ARROW_STEPS:
        imgui.set_item_key_owner(key)
    return sum(step for key, step in _ARROW_STEPS.items() if imgui.is_key_pressed(key))


def move_selection(index: int, step: int, row_count: int, row_height: float = 0) -> int:
    """Return the row that is `step` below row `index`, and scroll it to the middle of its list.

    The result stays within the list. A `row_height` of 0 is that of a line of text.
    """
    index = max(min(index + step, row_count - 1), 0)
    pitch = (row_height or imgui.get_text_line_height()) + imgui.get_style().item_spacing.y
    imgui.set_scroll_y(max((index + 0.5) * pitch - imgui.get_window_height() / 2, 0))
    return index


def iter_visible_rows(row_count: int) -> Iterator[int]:
    """Yield the indices of the rows that are scrolled into view, for the caller to draw.

    All rows must be of one height. Those that are out of view only take up their space.
    """
    clipper = imgui.ListClipper()
    clipper.begin(row_count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def thumbnail_row(
    ui: UiContext,
    widget_id: str,
    texture: int | None,
    *,
    height: int,
    selected: bool,
    title: str,
    subtitle: str,
    count_text: str = "",
) -> bool:
    """Draw a row with a square thumbnail, two lines of text, and any count at the right.

    Return whether it was clicked. `texture` is None while the thumbnail is being made.
    """
    colours = ui.colours
    draw_list = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    width = imgui.get_content_region_avail().x
    margin = ui.px(4)
    flags = imgui.SelectableFlags_.allow_double_click
    clicked, _ = imgui.selectable(f"##{widget_id}", selected, flags, (0, height))

    corners = (x + margin, y), (x + margin + height, y + height)
    draw_list.add_rect_filled(*corners, colours.canvas, rounding=ui.px(4))
    if texture:
        draw_list.add_image(imgui.ImTextureRef(texture), *corners, col=colours.thumbnail)
    else:
        ui.scheduler.redraw_in(_THUMBNAIL_POLL_SECONDS)

    text_left = x + height + ui.px(14)
    title_top = y + height // 2 - ui.px(18)
    subtitle_top = title_top + ui.px(20)
    count_left = x + width - imgui.calc_text_size(count_text).x - margin
    title = truncate_to_width(sanitise(title, _MAX_LINE_LENGTH), count_left - text_left - ui.px(6))
    subtitle = sanitise(subtitle, _MAX_LINE_LENGTH)
    draw_list.add_text((count_left, title_top), colours.accent, count_text)
    draw_list.add_text((text_left, title_top), colours.text, title)
    draw_list.add_text((text_left, subtitle_top), colours.dim_text, subtitle)
    return clicked


def truncate_to_width(text: str, width: float) -> str:
    """Shorten text, and end it with "...", if it is more than `width` pixels wide."""
    truncated = text
    while text and imgui.calc_text_size(truncated).x > width:
        text = text[:-1].rstrip()
        truncated = f"{text}..."
    return truncated


class ThumbnailCache:
    """The textures of a list's thumbnails, which are rendered on worker threads."""

    def __init__(self, imgui_renderer: ImguiRenderer, executor: ThreadPoolExecutor) -> None:
        self._imgui_renderer = imgui_renderer
        self._executor = executor
        self._textures: dict[Hashable, int] = {}  # The oldest first.
        self._pending: dict[Hashable, Future[NDArray[np.uint8]]] = {}

    def upload_finished(self) -> None:
        """Make textures of the thumbnails that are finished, and evict the oldest if too many.

        Call this before any `get_texture` in a frame, so that no evicted texture is in use.
        """
        finished = [key for key, future in self._pending.items() if future.done()]
        for key in finished:
            mask = self._pending.pop(key).result()
            self._textures[key] = self._imgui_renderer.add_mask(mask)
        while len(self._textures) > _MAX_CACHED_THUMBNAILS:
            oldest = next(iter(self._textures))
            self._imgui_renderer.remove_texture(self._textures.pop(oldest))

    def get_texture(
        self, item: Hashable, side: int, render: Callable[[int], NDArray[np.uint8]]
    ) -> int | None:
        """Return the OpenGL name of an item's thumbnail, or None if it is not ready yet.

        A missing thumbnail is made by `render(side)`, which returns `side` x `side` opacities.
        """
        key = item, side
        is_missing = key not in self._textures and key not in self._pending
        if is_missing and len(self._pending) < _MAX_PENDING_THUMBNAILS:
            self._pending[key] = self._executor.submit(render, side)
        return self._textures.get(key)


def text_menu_item(
    text: str, widget_id: object, *, checked: bool = False, enabled: bool = True
) -> bool:
    """Draw a menu item for arbitrary text, such as a file name. Return whether it was clicked.

    `widget_id` is its hidden imgui id, which tells it from other items with the same text.
    """
    clicked, _ = imgui.menu_item(widget_label(text, widget_id), "", checked, enabled)
    return clicked
