"""The parts of a searchable list with thumbnails, which the gallery and the census both have."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.ui.context import UiContext
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.style import ITEM_GAP
from glife.ui.text import sanitise, widget_label

ALL_KINDS = "All kinds"  # The choice in the search box's drop-down list that filters nothing out.

_KIND_LIST_WIDTH = 112  # Logical pixels.
_MAX_LINE_LENGTH = 60  # Characters in a row's title or subtitle.
_MAX_CACHED_THUMBNAILS = 300
_MAX_PENDING_THUMBNAILS = 12
_THUMBNAIL_POLL_SECONDS = 0.02


def search_box(
    ui: UiContext, query: str, kind: str, list_kinds: Callable[[], Iterable[str]]
) -> tuple[str, str]:
    """Draw a search field and a drop-down list of kinds. Return the new query and kind."""
    kind_width = ui.px(_KIND_LIST_WIDTH)
    imgui.set_next_item_width(-kind_width - ui.px(ITEM_GAP))
    flags = imgui.InputTextFlags_.auto_select_all
    _, query = imgui.input_text_with_hint("##search", "Search", query, flags)
    imgui.same_line()
    imgui.set_next_item_width(kind_width)
    if imgui.begin_combo("##kind", sanitise(kind), imgui.ComboFlags_.height_large):
        for index, choice in enumerate([ALL_KINDS, *list_kinds()]):
            clicked, _ = imgui.selectable(widget_label(choice, index), choice == kind)
            if clicked:
                kind = choice
        imgui.end_combo()
    return query, kind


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
        draw_list.add_image(imgui.ImTextureRef(texture), *corners, col=colours.live_cell)
    else:
        ui.scheduler.redraw_in(_THUMBNAIL_POLL_SECONDS)

    text_left = x + height + ui.px(14)
    title_top = y + height // 2 - ui.px(18)
    subtitle_top = title_top + ui.px(20)
    count_left = x + width - imgui.calc_text_size(count_text).x - margin
    title = _truncate_to_width(sanitise(title, _MAX_LINE_LENGTH), count_left - text_left - ui.px(6))
    subtitle = sanitise(subtitle, _MAX_LINE_LENGTH)
    draw_list.add_text((count_left, title_top), colours.accent, count_text)
    draw_list.add_text((text_left, title_top), colours.text, title)
    draw_list.add_text((text_left, subtitle_top), colours.dim_text, subtitle)
    return clicked


def _truncate_to_width(text: str, width: float) -> str:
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

        Call this before any `get_texture` in a frame, or it could free a texture that is in use.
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
        """Return the texture of an item's thumbnail, or None until `render(side)` has made it."""
        key = item, side
        is_missing = key not in self._textures and key not in self._pending
        if is_missing and len(self._pending) < _MAX_PENDING_THUMBNAILS:
            self._pending[key] = self._executor.submit(render, side)
        return self._textures.get(key)
