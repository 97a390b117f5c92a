"""Labels that are pinned to cells, and where they fall in a picture."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from glife.render import Camera, Size

# From the cell to the label.
SIDES = {"above": (0, -1), "below": (0, 1), "left": (-1, 0), "right": (1, 0), "on": (0, 0)}
TEXT_SIZES = 4.0, 400.0  # Pixels.
_FADE_SECONDS = 0.3
_FADE_OCTAVES = 1.0, 2.0  # From a label's own zoom: where it starts to fade, and where it is gone.


@dataclass(frozen=True)
class CellLabel:
    text: str
    at: tuple[float, float]  # The cell, at generation `since`.
    side: str = "above"
    size: float | None = None  # Pixels.
    start: float | None = None  # Seconds.
    end: float | None = None
    generations: tuple[int, int] | None = None  # The first and the last at which it shows.
    velocity: tuple[float, float] = (0.0, 0.0)  # Cells a generation.
    since: int = 0
    zoom: float | None = None  # With one, it scales like the cells, and has its size at this zoom.


class Placed(NamedTuple):
    text: str
    x: float  # The pixel of the cell's middle.
    y: float
    size: float
    side: tuple[int, int]
    ink: float  # From 0, unseen, to 1.


def usual_text_size(size: Size) -> int:
    return max(11, min(size[1] // 28, size[0] // 40))


def placed(
    labels: Iterable[CellLabel],
    camera: Camera,
    size: Size,
    generation: int,
    seconds: float | None = None,
    scale: float = 1.0,
) -> Iterator[Placed]:
    """Those that show. `scale` is of this picture to the one that their sizes were given for."""
    for label in labels:
        first, last = label.generations or (generation, generation)
        height = label.size * scale if label.size else usual_text_size(size)
        ink = 1.0 if seconds is None else _ink_at(label, seconds)
        if label.zoom:
            height *= (nearness := camera.zoom / scale / label.zoom)
            near, far = _FADE_OCTAVES
            ink *= min((far - abs(math.log2(nearness))) / (far - near), 1.0)
        if not first <= generation <= last or ink <= 0 or height < TEXT_SIZES[0]:
            continue
        age = min(generation - label.since, 2**200)
        cell = (
            start + 0.5 + speed * age for start, speed in zip(label.at, label.velocity, strict=True)
        )
        x, y = camera.pixel_at(next(cell), next(cell), size)
        if -size[0] < x < 2 * size[0] and -size[1] < y < 2 * size[1]:
            yield Placed(label.text, x, y, min(height, TEXT_SIZES[1]), SIDES[label.side], ink)


def _ink_at(label: CellLabel, seconds: float) -> float:
    shown = seconds - label.start if label.start else math.inf
    left = math.inf if label.end is None else label.end - seconds
    return min(min(shown, left) / _FADE_SECONDS, 1.0)
