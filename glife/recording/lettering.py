"""Captions and the counter, lettered onto a frame in the theme's own text colours."""

import functools
import importlib.util
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glife.recording.writers import Frame
from glife.render.themes import TEXT, TEXT_SHADES


def add_caption(frame: Frame, text: str) -> None:
    height, width = frame.shape
    plate = _plate(text, max(11, min(height // 22, width // 30)), width * 9 // 10)
    _lay(frame, plate, (width - plate.shape[1]) // 2, height - plate.shape[0] - height // 20)


def add_counter(frame: Frame, generation: int, population: int) -> None:
    height, width = frame.shape
    size = max(10, min(height // 34, width // 40))
    text = f"generation {generation:,}\N{NO-BREAK SPACE} population {population:,}"
    _lay(frame, _plate(text, size, width - size), size // 2, size // 2)


def _lay(frame: Frame, plate: Frame, x: int, y: int) -> None:
    place = frame[max(y, 0) :, max(x, 0) :][: plate.shape[0], : plate.shape[1]]
    place[:] = plate[: place.shape[0], : place.shape[1]]


@functools.lru_cache(maxsize=4)
def _plate(text: str, size: int, widest: int) -> Frame:
    """The text, wrapped, on a patch of background."""
    font, lines = font_at(size), []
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
    picture = Image.new("L", (width, pitch * len(lines) + size // 2))
    for number, line in enumerate(lines):
        middle = width / 2, size // 4 + pitch * (number + 0.5)
        ImageDraw.Draw(picture).text(middle, line, fill=255, font=font, anchor="mm")
    return (TEXT + (np.asarray(picture) / 255 * (TEXT_SHADES - 1)).round()).astype(np.uint8)


@functools.cache
def font_at(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The editor's Roboto, found without importing imgui, which needs a window system."""
    spec = importlib.util.find_spec("imgui_bundle")
    if spec and spec.origin:
        path = Path(spec.origin).parent / "assets/fonts/Roboto/Roboto-Regular.ttf"
        if path.is_file():
            return ImageFont.truetype(path, size)
    return ImageFont.load_default(size)
