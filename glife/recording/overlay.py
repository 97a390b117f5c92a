"""Captions, labels and the counter, lettered onto a frame in the theme's own text colours."""

import functools
import importlib.util
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from glife.recording.script import Placed
from glife.recording.shot import CAPTION_PLACES, Caption
from glife.recording.writers import Frame
from glife.render.themes import TEXT_START, TEXT_SHADES
from glife.system import InputError, notice, quoted, user_path

_NO_LETTER = "\U0010ffff"  # No font has it.
_MOST_LISTED = 10


def add_caption(frame: Frame, caption: Caption, font: str | None = None, top: int = 0) -> None:
    """It keeps below the row `top`."""
    height, width = frame.shape
    size = round(caption.size or max(11, min(height // 22, width // 30)))
    plate, margin = _plate(caption.text, size, width * 9 // 10, font), height // 20
    across, down = CAPTION_PLACES[caption.place]
    x = margin + math.floor(across * (width - 2 * margin - plate.shape[1]))
    y = margin + math.floor(down * (height - 2 * margin - plate.shape[0]))
    _lay(frame, plate, max(x, 0), max(y, top))


def add_labels(frame: Frame, labels: Iterable[Placed], font: str | None = None) -> None:
    """One beside its cell has a stem that points to it."""
    for text, x, y, height, (dx, dy), ink in labels:
        size, x, y = round(height), math.floor(x), math.floor(y)
        plate = _plate(text, size, 40 * size, font)
        (high, wide), thick = plate.shape, max(1, round(size / 14))
        if dx or dy:
            stem = np.full(
                (size, thick) if dy else (thick, size), TEXT_START + TEXT_SHADES - 1, np.uint8
            )
            _lay_beside(frame, _faded(stem, ink), x, y, (dx, dy), size // 4)
            _lay_beside(frame, _faded(plate, ink), x, y, (dx, dy), size // 4 + size, ink)
        else:
            _lay(frame, _faded(plate, ink), x - wide // 2, y - high // 2, ink, outlined=True)


def add_counter(frame: Frame, generation: int, population: int, font: str | None = None) -> int:
    """Returns the row below it."""
    height, width = frame.shape
    size = max(10, min(height // 34, width // 40))
    text = f"generation {generation:,}\N{NO-BREAK SPACE} population {population:,}"
    _lay(frame, plate := _plate(text, size, width - size, font), size // 2, size // 2)
    return size // 2 + len(plate)


def mention_missing_letters(texts: Iterable[str], font: str | None) -> None:
    face = font_at(24, font)
    letters = dict.fromkeys(letter for text in texts for letter in text if not letter.isspace())
    box = np.array(face.getmask(_NO_LETTER))
    if missing := [c for c in letters if np.array_equal(np.array(face.getmask(c)), box)]:
        listed = " ".join(c if c.isprintable() else ascii(c) for c in missing[:_MOST_LISTED])
        notice(
            f"the font lacks {listed}{' and more' * (len(missing) > _MOST_LISTED)}; "
            'a script can name another, as in font = "NotoSans-Regular.ttf"'
        )


@functools.lru_cache(maxsize=512)
def font_at(size: int, name: str | None = None) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Unless named, the editor's Roboto, found without importing imgui, which needs a display."""
    if name:
        try:
            return ImageFont.truetype(user_path(name), size)
        except (OSError, ValueError):
            raise InputError(
                f"cannot load the font {quoted(name)}; give a .ttf or .otf file, by its path or, "
                "if it is installed, by the file's name"
            ) from None
    spec = importlib.util.find_spec("imgui_bundle")
    if spec and spec.origin:
        path = Path(spec.origin).parent / "assets/fonts/Roboto/Roboto-Regular.ttf"
        if path.is_file():
            return ImageFont.truetype(path, size)
    return ImageFont.load_default(size)


def _faded(plate: Frame, ink: float) -> Frame:
    return (TEXT_START + ((plate - TEXT_START) * ink).round()).astype(np.uint8)


def _lay_beside(
    frame: Frame, plate: Frame, x: int, y: int, side: tuple[int, int], gap: int, ink: float = 0.0
) -> None:
    (high, wide), (dx, dy) = plate.shape, side
    left, top = x + dx * gap + (dx - 1) * wide // 2, y + dy * gap + (dy - 1) * high // 2
    _lay(frame, plate, left + (not dx) * (wide % 2), top + (not dy) * (high % 2), ink)


def _lay(
    frame: Frame, plate: Frame, x: int, y: int, ink: float = 1.0, *, outlined: bool = False
) -> None:
    """Faint text has no patch behind it, and `outlined` text only a rim, so that cells show."""
    plate = plate[max(-y, 0) :, max(-x, 0) :]
    place = frame[max(y, 0) :, max(x, 0) :][: plate.shape[0], : plate.shape[1]]
    plate = plate[: place.shape[0], : place.shape[1]]
    covered = plate > TEXT_START
    if ink > 0.5 and outlined and covered.size:
        covered = np.asarray(Image.fromarray(plate).filter(ImageFilter.MaxFilter(3))) > TEXT_START
    np.copyto(place, plate, where=covered | (ink > 0.5 and not outlined))


@functools.lru_cache(maxsize=128)
def _plate(text: str, size: int, widest: int, name: str | None) -> Frame:
    """The text, wrapped, on a patch of background."""
    font, lines = font_at(size, name), []
    for paragraph in text.splitlines()[:20] or [""]:
        line = ""
        for word in paragraph[:400].split(" "):
            if line and font.getlength(f"{line} {word}") > widest - size:
                lines.append(line)
                line = word
            else:
                line = f"{line} {word}".lstrip()
        lines.append(line)
    width = min(round(max(map(font.getlength, lines))) + size, max(widest, 1))
    pitch = round(size * 1.3)
    lines = lines[: 8192 // pitch]
    picture = Image.new("L", (width, pitch * len(lines) + size // 2))
    for number, line in enumerate(lines):
        middle = width / 2, size // 4 + pitch * (number + 0.5)
        ImageDraw.Draw(picture).text(middle, line, fill=255, font=font, anchor="mm")
    return (TEXT_START + (np.asarray(picture) / 255 * (TEXT_SHADES - 1)).round()).astype(np.uint8)
