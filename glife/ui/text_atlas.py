"""The pictures of labels and captions, packed into a few large textures called *pages*.

A *sprite* is one text at one size. Sharing a page lets imgui draw many sprites in one call.
"""

import collections
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from glife.recording.text_blocks import Mask, TextBlock, outline_of, render_text
from glife.render import Size
from glife.ui.context import Point
from glife.ui.imgui_renderer import ImguiRenderer

_PAGE_WIDTH = 4096  # In texels, which take one byte each. A caption in a 4K window fits.
_PAGE_HEIGHT = 1024
_MAX_PAGES = 16
_GAP = 1  # The empty texels between two pictures, so that filtering does not mix them.
_SOLID_SIDE = 2  # Each page has an opaque square at its top left, from which boxes are drawn.
# The most sprites that one frame renders, both of new texts and of new sizes. So a script with a
# thousand labels takes a few frames to appear, and no frame takes long.
_MAX_RENDERS_PER_FRAME = 24
_TEXELS_PER_RENDER = 2**16  # A large sprite counts as one more for each this many texels.

Corners = tuple[Point, Point]  # A picture's top left and bottom right, as fractions of its page.
_SOLID_MIDDLE = _SOLID_SIDE / 2 / _PAGE_WIDTH, _SOLID_SIDE / 2 / _PAGE_HEIGHT
SOLID: Corners = _SOLID_MIDDLE, _SOLID_MIDDLE  # The picture of a plain box.


@dataclass(eq=False)
class Page:
    """A texture that is filled with rows of pictures, from the top down."""

    name: int  # The texture's OpenGL name.
    texture: imgui.ImTextureRef
    last_frame: int = 0  # The number of the last frame that drew from it.
    x: int = _SOLID_SIDE + _GAP  # Where the next picture goes.
    y: int = 0
    row_height: int = _SOLID_SIDE
    keys: list["_Key"] = field(default_factory=list)  # Those of the sprites that it was given.

    def reserve(self, width: int, height: int) -> tuple[int, int] | None:
        """Take the room for a picture and return its corner, or return None if there is none."""
        starts_row = self.x + width > _PAGE_WIDTH
        x, y = (0, self.y + self.row_height + _GAP) if starts_row else (self.x, self.y)
        if y + height > _PAGE_HEIGHT:
            return None
        self.row_height = height if starts_row else max(self.row_height, height)
        self.x = x + width + _GAP
        self.y = y
        return x, y


class Sprite(NamedTuple):
    """Where a page has a text's letters, and their outline if that was asked for."""

    page: Page
    letters: Corners
    outline: Corners | None


class _Key(NamedTuple):
    """What a sprite shows. With no `size`, it stands for the latest sprite of that text."""

    lines: tuple[str, ...]
    font: str | None
    has_outline: bool
    size: Size | None = None


class TextAtlas:
    """A cache of sprites, which the recorder's own code renders."""

    def __init__(self, renderer: ImguiRenderer) -> None:
        self._renderer = renderer
        self._pages: list[Page] = []  # The last is the one that is being filled.
        self._sprites: dict[_Key, Sprite] = {}
        self._frame = 0
        # How many sprites this frame has rendered, by whether their text was new.
        self._renders: collections.Counter[bool] = collections.Counter()
        self.is_behind = False  # Whether this frame has left some sprites for the next.

    def begin_frame(self) -> None:
        """Start to count the sprites of a new frame."""
        self._frame += 1
        self._renders.clear()
        self.is_behind = False

    def get_sprite(self, block: TextBlock, size: Size, *, has_outline: bool) -> Sprite | None:
        """Return the sprite of a text that is to be drawn at `size`.

        If this frame has rendered enough, return one of another size to be stretched, or None.
        """
        key = _Key(block.lines, block.font, has_outline, size)
        sprite = self._sprites.get(key)
        if not sprite:
            sprite = self._sprites.get(key._replace(size=None))
            if sprite:
                sprite.page.last_frame = self._frame  # Rendering must not free its page.
            is_new_text = sprite is None
            if self._renders[is_new_text] >= _MAX_RENDERS_PER_FRAME:
                self.is_behind = True
            elif rendered := self._add_sprite(key, block, size):
                self._renders[is_new_text] += 1 + size[0] * size[1] // _TEXELS_PER_RENDER
                sprite = rendered
        if sprite:
            sprite.page.last_frame = self._frame
        return sprite

    def keep(self, pages: Iterable[Page]) -> None:
        """Note that this frame draws from these pages, which the last frame drew from too."""
        for page in pages:
            page.last_frame = self._frame

    def close(self) -> None:
        """Free the textures."""
        for page in list(self._pages):
            self._remove_page(page)

    def _add_sprite(self, key: _Key, block: TextBlock, size: Size) -> Sprite | None:
        """Render a sprite onto a page. Return None if this frame's other sprites fill them all."""
        copies = 2 if key.has_outline else 1
        max_width = (_PAGE_WIDTH - _SOLID_SIDE) // copies - _GAP
        # A giant text is stretched from a smaller picture.
        shrink = min(max_width / size[0], _PAGE_HEIGHT / size[1], 1)
        width = max(int(size[0] * shrink), 1)
        height = max(int(size[1] * shrink), 1)
        total_width = copies * (width + _GAP) - _GAP
        corner = self._pages[-1].reserve(total_width, height) if self._pages else None
        if not corner and self._add_page():
            corner = self._pages[-1].reserve(total_width, height)
        if not corner:
            return None
        page = self._pages[-1]
        x, y = corner
        mask = render_text(block, (width, height))
        letters = self._write(page, x, y, mask)
        outline = None
        if key.has_outline:
            outline = self._write(page, x + width + _GAP, y, outline_of(mask))
        sprite = Sprite(page, letters, outline)
        for name in key, key._replace(size=None):
            self._sprites[name] = sprite
            page.keys.append(name)
        return sprite

    def _write(self, page: Page, x: int, y: int, mask: Mask) -> Corners:
        """Copy a picture onto a page, with its top left at (x, y)."""
        self._renderer.write_mask(page.name, x, y, mask)
        height, width = mask.shape
        bottom_right = (x + width) / _PAGE_WIDTH, (y + height) / _PAGE_HEIGHT
        return (x / _PAGE_WIDTH, y / _PAGE_HEIGHT), bottom_right

    def _add_page(self) -> bool:
        """Add an empty page, and free any that are no longer drawn. Return False if none can be."""
        for page in [page for page in self._pages if page.last_frame < self._frame - 1]:
            self._remove_page(page)
        if len(self._pages) == _MAX_PAGES:
            return False
        opacities = np.zeros((_PAGE_HEIGHT, _PAGE_WIDTH), np.uint8)
        opacities[:_SOLID_SIDE, :_SOLID_SIDE] = 255
        name = self._renderer.add_mask(opacities, smooth=True)
        self._pages.append(Page(name, imgui.ImTextureRef(name)))
        return True

    def _remove_page(self, page: Page) -> None:
        """Free a page, and forget its sprites."""
        self._pages.remove(page)
        self._renderer.remove_texture(page.name)
        for key in page.keys:
            if key in self._sprites and self._sprites[key].page is page:
                del self._sprites[key]
