"""What the last few pictures showed: trails, and where the cells are changing.

Only what was in view is known, and only as finely as it was drawn. So a closer view drops what
would show as slabs, and a view of mostly new ground drops it all, so that no seam shows.
"""

from typing import NamedTuple

import moderngl
import numpy as np

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine import Drawable
from glife.gl import Device, Surface
from glife.render.squares import Squares

TRAIL_MEMORY = 24  # Pictures.
_MARKS_LAST = 4  # Pictures.
_COARSEST = 2.0, 12.0  # Pixels: of a trail, and of a change, which only tints live cells.
_KNOWN_SHARES = 0.55, 0.85  # Of the ground in view: too little to trust, and enough.
_FADE_IN = 8  # Pictures.


class Sight(NamedTuple):
    """One picture of the cells."""

    generation: int
    edition: int  # It goes up whenever the cells are counted and may differ.
    squares: Squares
    zoom: float
    boxes: Ints | None  # Round the live cells.
    complete: bool  # No count was left out of date.


class _Memory(NamedTuple):
    surface: Surface
    sights: tuple[Sight, ...]  # One for each generation shown, the latest first.


class Past:
    def __init__(self, device: Device, subject: Drawable) -> None:
        self._device, self._subject = device, subject
        self._surfaces = Surface(device, 4, "f1"), Surface(device, 4, "f1")
        self._shown: _Memory | None = None
        self._kept: _Memory | None = None  # From before the camera moved over unchanged cells.
        self._trails = False
        self._only_generation: int | None = None  # Of a pattern that is toured before it has run.

    @property
    def texture(self) -> moderngl.Texture | None:
        return self._shown and self._shown.surface.texture

    @property
    def warmth(self) -> float:
        """From 0 to 1 over the first pictures, so that colour does not come with a jolt."""
        return min(len(self._shown.sights) / _FADE_IN, 1.0) if self._shown else 0.0

    def boxes(self) -> Ints | None:
        """Round all that it remembers."""
        assert self._shown is not None
        sights = self._shown.sights[: None if self._trails else _MARKS_LAST + 1]
        known = [sight.boxes for sight in sights if sight.boxes is not None]
        return np.concatenate(known, axis=1) if len(known) == len(sights) else None

    def forget(self) -> None:
        self._shown = self._kept = None

    def release(self) -> None:
        for surface in self._surfaces:
            surface.release()

    def take_in(self, densities: Surface, now: Sight, trails: bool) -> bool:
        """False if there is no past to show."""
        if not trails and self._has_never_run(now):
            self.forget()
            return False
        gone_back = self._shown and self._shown.sights[0].generation > now.generation
        if gone_back or trails != self._trails:
            self.forget()
        if self._shown and self._shown.sights[0][:4] == now[:4]:
            return True
        only_moved = bool(self._shown and self._shown.sights[0][:2] == now[:2])
        source = self._kept if only_moved else self._shown
        before, sights = source or (self._surfaces[0], ())
        after = self._surfaces[before is self._surfaces[0]]
        last = sights[0] if sights else now
        advanced = now.generation > last.generation
        earlier = sights[: TRAIL_MEMORY - 1] if advanced else sights[1:]
        self._shown, self._trails = _Memory(after, (now, *earlier)), trails
        if not only_moved:
            self._kept = self._shown

        (level, rect), (old_level, old) = now.squares, last.squares
        scale = 2.0 ** (level - old_level)
        before.reserve(1, 1)
        after.reserve(*now.squares.size)
        if (lively := now.squares.patches(self.boxes())) is not None:
            after.clear()
        self._device.shader("patch.vert", "history.frag", MEMORY=TRAIL_MEMORY).fill_patches(
            after,
            now.squares.size,
            lively,
            densities=densities.texture,
            before=before.texture,
            beforeSize=last.squares.size if sights else (0, 0),
            offset=tuple(np.clip([rect.x * scale - old.x, rect.y * scale - old.y], -1e6, 1e6)),
            scale=min(scale, 1e3),
            advanced=advanced,
            odd=bool(now.generation % 2),
            against=-1 if only_moved else _parity_to_compare(now, sights, trails),
            sharp=tuple(_sharp_enough(now, sights, coarsest) for coarsest in _COARSEST),
            trust=self._trust(now.squares, last.squares),
        )
        return True

    def _has_never_run(self, now: Sight) -> bool:
        first, *later = self._shown.sights if self._shown else (now,)
        if not later and first.generation == now.generation and first.squares != now.squares:
            self._only_generation = now.generation
        elif self._only_generation != now.generation:
            self._only_generation = None
        return self._only_generation is not None

    def _trust(self, squares: Squares, old: Squares) -> float:
        def known_share(of: Rect | None) -> float:
            ground = of and squares.cells.intersection(of)
            if ground is None:
                return 1.0
            known = ground.intersection(old.cells)
            return known.width * known.height / (ground.width * ground.height) if known else 0.0

        if known_share(squares.cells) >= _KNOWN_SHARES[1]:
            return 1.0
        return float(np.interp(known_share(self._subject.bounds), _KNOWN_SHARES, (0, 1)))


def _parity_to_compare(now: Sight, sights: tuple[Sight, ...], trails: bool) -> int:
    """Like is compared with like, so that blinkers count as still, except for a cell's own age."""
    for sight in sights[:_MARKS_LAST]:
        edited = sight.generation == now.generation
        if edited and not (trails and sight.complete):
            break
        if (trails and not now.squares.level) or (now.generation - sight.generation) % 2 == 0:
            return sight.generation % 2
    return -1


def _sharp_enough(now: Sight, sights: tuple[Sight, ...], coarsest: float) -> int:
    """How many of the latest pictures had squares of at most so many pixels, as things are now."""
    for count, sight in enumerate(sights):
        level = sight.squares.level
        if level > now.squares.level and 2**level * now.zoom > coarsest:
            return count
    return TRAIL_MEMORY + 1
