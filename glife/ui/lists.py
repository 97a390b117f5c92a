"""A searchable list of things with pictures, as the gallery and the census have."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife.ui.context import UiContext
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.text import label_of, plain

ALL_KINDS = "All kinds"

_KEPT, _QUEUED = 300, 12


def search_box(
    ui: UiContext, words: str, kind: str, kinds: Callable[[], Iterable[str]]
) -> tuple[str, str]:
    """Returns the words and the kind, as they now are."""
    kind_width = ui.px(112)
    imgui.set_next_item_width(-kind_width - ui.px(8))
    flags = imgui.InputTextFlags_.auto_select_all
    _, words = imgui.input_text_with_hint("##search", "Search", words, flags)
    imgui.same_line()
    imgui.set_next_item_width(kind_width)
    if imgui.begin_combo("##kind", plain(kind), imgui.ComboFlags_.height_large):
        for number, other in enumerate([ALL_KINDS, *kinds()]):
            if imgui.selectable(label_of(other, number), other == kind)[0]:
                kind = other
        imgui.end_combo()
    return words, kind


def rows_in_view(count: int) -> Iterator[int]:
    """Of so many that are all as tall. The rest only take up their room."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def picture_row(
    ui: UiContext,
    key: str,
    chosen: bool,
    side: int,
    texture: int | None,
    lines: tuple[str, str, str],
) -> bool:
    """Whether it was clicked. `lines` are a title, facts below it, and a figure at its right."""
    colours, ink, (title, facts, figure) = ui.colours, imgui.get_window_draw_list(), lines
    (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    flags = imgui.SelectableFlags_.allow_double_click
    clicked, _ = imgui.selectable(f"##{key}", chosen, flags, (0, side))
    corners = (x + ui.px(4), y), (x + ui.px(4) + side, y + side)
    ink.add_rect_filled(*corners, colours.canvas, ui.px(4))
    if texture:
        ink.add_image(imgui.ImTextureRef(texture), *corners, col=colours.ink)
    else:
        ui.redraw_in(0.02)
    left, top = x + side + ui.px(14), y + side // 2 - ui.px(18)
    right = x + width - imgui.calc_text_size(figure).x - ui.px(4)
    ink.add_text((right, top), colours.accent, figure)
    ink.add_text((left, top), colours.text, _shortened(plain(title, 60), right - left - ui.px(6)))
    ink.add_text((left, top + ui.px(20)), colours.dim, plain(facts, 60))
    return clicked


def _shortened(text: str, width: float) -> str:
    shown = text
    while text and imgui.calc_text_size(shown).x > width:
        text = text[:-1].rstrip()
        shown = f"{text}..."
    return shown


class Thumbnails:
    def __init__(self, imgui_renderer: ImguiRenderer, worker: ThreadPoolExecutor) -> None:
        self._painter, self._worker = imgui_renderer, worker
        self._textures: dict[Hashable, int] = {}
        self._coming: dict[Hashable, Future[NDArray[np.uint8]]] = {}

    def collect(self) -> None:
        """Call it before any `texture` of a frame, since it may release the oldest."""
        for key in [key for key, future in self._coming.items() if future.done()]:
            self._textures[key] = self._painter.add_mask(self._coming.pop(key).result())
        while len(self._textures) > _KEPT:
            self._painter.remove(self._textures.pop(next(iter(self._textures))))

    def texture(
        self, subject: Hashable, side: int, picture: Callable[[int], NDArray[np.uint8]]
    ) -> int | None:
        """None until it is ready."""
        key = subject, side
        if key not in self._textures and key not in self._coming and len(self._coming) < _QUEUED:
            self._coming[key] = self._worker.submit(picture, side)
        return self._textures.get(key)
