"""Draw captions, labels and the generation counter onto a frame, in the theme's text colours.

Text is first rendered to a *sprite*, a small array of palette indices, and then pasted on.
Throughout, `font` names a font file, or is None for the default font.

A *caption* has a fixed place in the frame, and a *label* is pinned to a cell. A `Frame`, the type
of both frames and sprites, is a [y, x] array of palette indices.
"""

import functools
import importlib.util
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from glife.recording.labels import PlacedLabel
from glife.recording.shot import CAPTION_PLACES, Caption
from glife.recording.writers import Frame
from glife.render.themes import TEXT_SHADES, TEXT_START
from glife.system import InputError, log_warning, quote, user_path

_UNASSIGNED_CHARACTER = "\U0010ffff"  # No font has it, so it draws the missing-glyph box.
_MAX_LISTED_CHARACTERS = 10  # The most characters that a warning of missing glyphs lists.
_MAX_LABEL_WIDTH_EMS = 40  # The width at which a label wraps, as a multiple of its font size.
_MAX_PARAGRAPHS = 20  # The most paragraphs of one text that are drawn.
_MAX_PARAGRAPH_CHARACTERS = 400  # The length at which a paragraph is truncated.
_MAX_SPRITE_HEIGHT = 8192  # The height in pixels beyond which lines are dropped.
_LINE_SPACING = 1.3  # The height of a line, as a multiple of the font size.
# The opacity above which a label has a box or an outline behind it. A fainter one has none, so that
# the cells show.
_BACKDROP_OPACITY_THRESHOLD = 0.5


def draw_caption(frame: Frame, caption: Caption, font: str | None = None, top: int = 0) -> None:
    """Draw the caption on the frame, no higher than pixel row `top`."""
    height, width = frame.shape
    font_size = round(caption.size or max(11, min(height // 22, width // 30)))
    sprite = _render_text(caption.text, font_size, width * 9 // 10, font)
    margin = height // 20
    across, down = CAPTION_PLACES[caption.place]
    x = margin + math.floor(across * (width - 2 * margin - sprite.shape[1]))
    y = margin + math.floor(down * (height - 2 * margin - sprite.shape[0]))
    _paste(frame, sprite, max(x, 0), max(y, top), boxed=True)


def draw_labels(frame: Frame, labels: Iterable[PlacedLabel], font: str | None = None) -> None:
    """Draw the labels on the frame. A label that is beside its cell has a line pointing to it."""
    for text, exact_x, exact_y, exact_size, side, opacity in labels:
        font_size = round(exact_size)
        x = math.floor(exact_x)
        y = math.floor(exact_y)
        sprite = _render_text(text, font_size, _MAX_LABEL_WIDTH_EMS * font_size, font)
        sprite = _with_text_opacity(sprite, opacity)
        has_backdrop = opacity > _BACKDROP_OPACITY_THRESHOLD
        if side == (0, 0):
            height, width = sprite.shape
            _paste(frame, sprite, x - width // 2, y - height // 2, outlined=has_backdrop)
            continue
        thickness = max(1, round(font_size / 14))
        line_shape = (font_size, thickness) if side[1] else (thickness, font_size)
        line = _with_text_opacity(
            np.full(line_shape, TEXT_START + TEXT_SHADES - 1, np.uint8), opacity
        )
        gap = font_size // 4
        _paste(frame, line, *_top_left_beside(line, x, y, side, gap))
        corner = _top_left_beside(sprite, x, y, side, gap + font_size)
        _paste(frame, sprite, *corner, boxed=has_backdrop)


def draw_counter(frame: Frame, generation: int, population: int, font: str | None = None) -> int:
    """Draw the generation and population at the top left. Return the first pixel row below them."""
    height, width = frame.shape
    font_size = max(10, min(height // 34, width // 40))
    text = f"generation {generation:,}\N{NO-BREAK SPACE} population {population:,}"
    sprite = _render_text(text, font_size, width - font_size, font)
    margin = font_size // 2
    _paste(frame, sprite, margin, margin, boxed=True)
    return margin + len(sprite)


def warn_of_missing_glyphs(texts: Iterable[str], font: str | None) -> None:
    """Log a notice that lists the characters in `texts` that the font cannot draw, if any."""
    face = load_font(24, font)
    characters = dict.fromkeys(char for text in texts for char in text if not char.isspace())
    box = np.array(face.getmask(_UNASSIGNED_CHARACTER))
    missing = [char for char in characters if np.array_equal(np.array(face.getmask(char)), box)]
    if not missing:
        return
    first_few = missing[:_MAX_LISTED_CHARACTERS]
    listed = " ".join(char if char.isprintable() else ascii(char) for char in first_few)
    if len(missing) > len(first_few):
        listed += " and more"
    log_warning(
        f'the font lacks {listed}; a script can name another, as in font = "NotoSans-Regular.ttf"'
    )


@functools.lru_cache(maxsize=512)
def load_font(size: int, font: str | None = None) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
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


def _with_text_opacity(sprite: Frame, opacity: float) -> Frame:
    """Return a copy of the sprite with fainter text: invisible at `opacity` 0, unchanged at 1."""
    return (TEXT_START + ((sprite - TEXT_START) * opacity).round()).astype(np.uint8)


def _top_left_beside(
    sprite: Frame, x: int, y: int, side: tuple[int, int], gap: int
) -> tuple[int, int]:
    """Return the top-left corner that puts the sprite `gap` pixels to one side of (x, y).

    `side` is the direction, such as (0, -1) for above.
    """

    def start(point: int, length: int, direction: int) -> int:
        if direction < 0:
            return point - gap - length
        if direction > 0:
            return point + gap
        return point - length // 2

    height, width = sprite.shape
    return start(x, width, side[0]), start(y, height, side[1])


def _paste(
    frame: Frame, sprite: Frame, x: int, y: int, *, boxed: bool = False, outlined: bool = False
) -> None:
    """Copy a sprite's text onto the frame with its top-left corner at (x, y), clipping it.

    `boxed` copies all of the sprite's background too, and `outlined` one pixel round each letter.
    """
    sprite = sprite[max(-y, 0) :, max(-x, 0) :]
    target = frame[max(y, 0) :, max(x, 0) :][: sprite.shape[0], : sprite.shape[1]]
    sprite = sprite[: target.shape[0], : target.shape[1]]
    if boxed:
        target[:] = sprite
        return
    mask = sprite
    if outlined and sprite.size:
        mask = np.asarray(Image.fromarray(sprite).filter(ImageFilter.MaxFilter(3)))
    np.copyto(target, sprite, where=mask > TEXT_START)


@functools.lru_cache(maxsize=128)
def _render_text(text: str, font_size: int, max_width: int, font: str | None) -> Frame:
    """Return a sprite of the text, wrapped and centred on a rectangle of the background colour.

    `font_size` and the sprite's `max_width` are in pixels.
    """
    face = load_font(font_size, font)
    lines = []
    for paragraph in text.splitlines()[:_MAX_PARAGRAPHS] or [""]:
        line = ""
        for word in paragraph[:_MAX_PARAGRAPH_CHARACTERS].split(" "):
            if line and face.getlength(f"{line} {word}") > max_width - font_size:
                lines.append(line)
                line = word
            else:
                line = f"{line} {word}".lstrip()
        lines.append(line)
    width = min(round(max(map(face.getlength, lines))) + font_size, max(max_width, 1))
    line_height = round(font_size * _LINE_SPACING)
    lines = lines[: _MAX_SPRITE_HEIGHT // line_height]
    image = Image.new("L", (width, line_height * len(lines) + font_size // 2))
    for number, line in enumerate(lines):
        centre = width / 2, font_size // 4 + line_height * (number + 0.5)
        ImageDraw.Draw(image).text(centre, line, fill=255, font=face, anchor="mm")
    return (TEXT_START + (np.asarray(image) / 255 * (TEXT_SHADES - 1)).round()).astype(np.uint8)
