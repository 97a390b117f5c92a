"""Text that is wrapped into lines, and rendered as a *mask*: a [y, x] array of opacities.

Throughout, `font` names a font file, or is None for the default font. Lengths are in pixels.
"""

import bisect
import functools
import importlib.util
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from glife.recording.labels import FONT_SIZE_RANGE
from glife.render import Size
from glife.system import InputError, quote, user_path

Mask = NDArray[np.uint8]
_Face = ImageFont.FreeTypeFont | ImageFont.ImageFont

_MAX_PARAGRAPHS = 20  # The most paragraphs of one text that are drawn.
_MAX_PARAGRAPH_CHARACTERS = 400  # The length at which a paragraph is truncated.
_MAX_HEIGHT = 8192  # The height beyond which lines are dropped.
_LINE_SPACING = 1.3  # The height of a line, as a multiple of the font size.
_OVERSAMPLING = 2  # Small scaled text is rendered this many times too large, and then reduced.
_MAX_OVERSAMPLED_FONT_SIZE = 32
_MIN_OUTLINED_OPACITY = 8  # Fainter pixels of a letter, out of 255, do not show and get no outline.


class TextBlock(NamedTuple):
    """Centred lines of text, with a margin round them."""

    lines: tuple[str, ...]
    font: str | None
    font_size: int
    size: Size  # The width and height, with the margin.


@functools.lru_cache(maxsize=4096)
def wrap_text(text: str, font_size: int, max_width: int, font: str | None) -> TextBlock:
    """Return the text as a block that is at most `max_width` wide, if one letter fits in that."""
    face = load_font(font_size, font)
    lines = (
        line
        for paragraph in text.splitlines()[:_MAX_PARAGRAPHS] or [""]
        for line in _iter_lines(paragraph[:_MAX_PARAGRAPH_CHARACTERS], face, max_width - font_size)
    )
    return _measure(tuple(itertools.islice(lines, _max_lines(font_size))), font, font_size)


@functools.lru_cache(maxsize=4096)
def with_font_size(block: TextBlock, font_size: int) -> TextBlock:
    """Return a block at another font size, with its line breaks unchanged."""
    return _measure(block.lines[: _max_lines(font_size)], block.font, font_size)


def render_text(block: TextBlock, size: Size) -> Mask:
    """Return the mask of a block's letters, scaled to `size` with its line breaks unchanged."""
    if size != block.size:
        font_size = block.font_size * size[1] / block.size[1]
        if font_size < _MAX_OVERSAMPLED_FONT_SIZE:
            font_size *= _OVERSAMPLING
        block = _measure(block.lines, block.font, max(round(font_size), 1))
    face = load_font(block.font_size, block.font)
    image = Image.new("L", block.size)
    for number, line in enumerate(block.lines):
        y = block.font_size // 4 + _line_height(block.font_size) * (number + 0.5)
        ImageDraw.Draw(image).text((block.size[0] / 2, y), line, fill=255, font=face, anchor="mm")
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS))


def outline_of(mask: Mask) -> Mask:
    """Return a mask that is opaque on the letters of `mask`, and for one pixel round them."""
    spread = np.asarray(Image.fromarray(mask).filter(ImageFilter.MaxFilter(3)))
    return np.where(spread > _MIN_OUTLINED_OPACITY, np.uint8(255), np.uint8(0))


@functools.lru_cache(maxsize=4)
def font_or_default(name: str) -> str | None:
    """Return the font that a user has typed, or None if it is blank or does not load."""
    font = name.strip() or None
    try:
        for size in FONT_SIZE_RANGE:  # A bitmap font loads at a few sizes only.
            load_font(round(size), font)
    except InputError:
        return None
    return font


@functools.lru_cache(maxsize=512)
def load_font(size: int, font: str | None = None) -> _Face:
    """Load a font at a size in pixels. The default is Roboto, which the editor also uses."""
    if font:
        try:
            return ImageFont.truetype(user_path(font), size)
        except (OSError, ValueError):
            raise InputError(
                f"cannot load the font {quote(font)}; give a .ttf or .otf file, by its path or, "
                "if it is installed, by the file's name"
            ) from None
    spec = importlib.util.find_spec("imgui_bundle")  # Importing it would need a display.
    if spec and spec.origin:
        path = Path(spec.origin).parent / "assets/fonts/Roboto/Roboto-Regular.ttf"
        if path.is_file():
            return ImageFont.truetype(path, size)
    return ImageFont.load_default(size)


def _iter_lines(paragraph: str, face: _Face, max_width: int) -> Iterator[str]:
    """Yield a paragraph's lines. They break at spaces, and inside a word that fills a line."""
    rest = paragraph.lstrip(" ")
    while len(rest) > 1 and face.getlength(rest) > max_width:
        line = rest[: _count_fitting_characters(rest, face, max_width)]
        if rest[len(line)] != " " and " " in line:
            line = line[: line.rindex(" ")]
        yield line.rstrip(" ")
        rest = rest[len(line) :].lstrip(" ")
        if not rest:
            return
    yield rest


def _count_fitting_characters(text: str, face: _Face, max_width: int) -> int:
    """Return how many characters fit on a line, of a text that is too long. It is at least 1."""
    counts = range(1, len(text))
    fitting = bisect.bisect(
        counts, float(max_width), key=lambda count: face.getlength(text[:count])
    )
    return max(fitting, 1)


def _measure(lines: tuple[str, ...], font: str | None, font_size: int) -> TextBlock:
    """Return the block that holds these lines."""
    width = round(max(map(load_font(font_size, font).getlength, lines))) + font_size
    height = _line_height(font_size) * len(lines) + font_size // 2
    return TextBlock(lines, font, font_size, (width, height))


def _max_lines(font_size: int) -> int:
    return max(_MAX_HEIGHT // _line_height(font_size), 1)


def _line_height(font_size: int) -> int:
    return round(font_size * _LINE_SPACING)
