"""Draw captions, labels and the generation counter onto a frame, in the theme's text colours.

A `Frame` is a [y, x] array of palette indices, and a *mask* is an array of opacities up to 255.
Throughout, `font` names a font file, or is None for the default font.
"""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.recording.labels import PlacedLabel
from glife.recording.text_blocks import Mask, load_font, outline_of, render_text
from glife.recording.text_layout import LaidOutText, Leader, lay_out_frame
from glife.recording.writers import Frame
from glife.render.themes import TEXT_SHADES, TEXT_START
from glife.system import log_warning

_UNASSIGNED_CHARACTER = "\U0010ffff"  # No font has it, so it draws the missing-glyph box.
_MAX_LISTED_CHARACTERS = 10  # The most characters that a warning of missing glyphs lists.

_render_cached = functools.lru_cache(maxsize=128)(render_text)


def draw_texts(frame: Frame, texts: Sequence[LaidOutText]) -> None:
    """Draw laid-out text on the frame. All the leader lines go behind all the text."""
    for text in texts:
        if text.leader:
            _draw_leader(frame, text.leader, text.opacity)
    for text in texts:
        _draw_text(frame, text)


def draw_labels(frame: Frame, labels: Iterable[PlacedLabel], font: str | None = None) -> None:
    """Lay out the labels, and draw them on the frame."""
    height, width = frame.shape
    draw_texts(frame, lay_out_frame((width, height), labels, font))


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


def _draw_text(frame: Frame, text: LaidOutText) -> None:
    """Draw the part of a text and its backdrop that is in the frame."""
    height, width = frame.shape
    shown = text.rect.intersection(Rect(0, 0, width, height))
    if not shown:
        return
    part = shown.moved(-text.rect.x, -text.rect.y)
    mask = _render_cached(text.block, text.block.size)[part.y : part.bottom, part.x : part.right]
    target = frame[shown.y : shown.bottom, shown.x : shown.right]
    shades = _to_shades(mask, text.opacity / 255)
    if text.backdrop == "box":
        target[:] = shades
    elif text.backdrop == "outline":
        np.copyto(target, shades, where=outline_of(mask) > 0)
    else:
        np.copyto(target, shades, where=shades > TEXT_START)


def _draw_leader(frame: Frame, leader: Leader, opacity: float) -> None:
    """Draw the part of a line that is in the frame, with smooth edges."""
    start, end, thickness = leader
    if abs(end[1] - start[1]) > abs(end[0] - start[0]):  # Steep, so swap the axes.
        frame = frame.T
        start = start[::-1]
        end = end[::-1]
    (left, left_y), (right, right_y) = sorted((start, end))
    height, width = frame.shape
    columns = np.arange(max(math.floor(left + 0.5), 0), min(math.floor(right + 0.5), width))
    if not len(columns):
        return
    slope = (right_y - left_y) / (right - left)
    middles = left_y + (columns + 0.5 - left) * slope
    half_height = thickness * math.hypot(1, slope) / 2
    rows = np.floor(middles - half_height) + np.arange(math.ceil(2 * half_height) + 1)[:, None]
    coverage = np.clip(half_height + 0.5 - abs(rows + 0.5 - middles), 0, 1)
    shades = _to_shades(coverage, opacity)
    is_drawn = (shades > TEXT_START) & (rows >= 0) & (rows < height)
    drawn_columns = np.broadcast_to(columns, rows.shape)[is_drawn]
    frame[rows[is_drawn].astype(int), drawn_columns] = shades[is_drawn]


def _to_shades(values: Mask | NDArray[np.float64], factor: float) -> Frame:
    """Return the palette indices of text whose opacities, from 0 to 1, are `values * factor`."""
    return (TEXT_START + (values * (factor * (TEXT_SHADES - 1))).round()).astype(np.uint8)
