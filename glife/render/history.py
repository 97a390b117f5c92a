"""What the last few pictures showed: trails, and where the cells are changing.

Only what was in view is known, and only as finely as it was drawn. So a closer view drops what
would show as slabs, and a view of mostly new ground drops it all, so that no seam shows.
"""

import collections
import math
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine import Drawable
from glife.gl import Device, Surface
from glife.render.regions import Squares
from glife.system import InputError, quoted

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


# Brightness from afar, where a pixel is many cells and few of them are alive.

EXPOSURE_RANGE = 0.01, 100.0
METER_PITCH = 6  # Pixels from one sample to the next, or more in a large picture.

_AUTO_RANGE = 0.25, 16.0
# An even field is a ground for fires to stand out on, so it is kept darker, unless it is sparse.
_EVEN, _SPARSE, _FIELD_EXPOSURE = (0.25, 0.6), (math.log(1.25), math.log(1.55)), 0.4
_SPARSE_EXPOSURE = 2.6  # Sparse machinery has dark gaps, so its lit pixels make up for them.
# In an uneven scene the dense parts hide how sparse the rest is, by about this much.
_UNEVEN, _HIDDEN = (0.35, 0.5), math.log(1.4)
_FEW_SAMPLES = 40  # With fewer lit, the scene is not trusted, so a lone ship cannot flicker.


def as_exposure(value: float | str | None) -> float | None:
    """A checked number, or None for automatic."""
    text = str(value).strip().lower()
    if value is None or text == "auto":
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not EXPOSURE_RANGE[0] <= number <= EXPOSURE_RANGE[1]:
        raise InputError(
            f"the exposure must be auto, or a number from {EXPOSURE_RANGE[0]:g} to "
            f"{EXPOSURE_RANGE[1]:g}, not {quoted(str(value))}"
        )
    return number


def gain(exposure: float, zoom: float) -> float:
    """What a density is multiplied by. While single cells can be told apart, they stay bright."""
    return exposure * (1 + 3 * min(zoom, 1.0) ** 2) / _ash_density(zoom)


def _ash_density(zoom: float) -> float:
    """Of a typical lit pixel of ash. An exposure of 1 shows that well."""
    return 0.029 + 0.55 * min(zoom, 1.0) ** 1.55


def suiting(samples: NDArray[np.float32], zoom: float) -> float:
    """The logarithm of the exposure that suits pixels of these densities."""
    lit = samples[samples > 0].astype(float)
    if not len(lit):
        return 0.0
    typical = float(np.log(lit) @ lit / lit.sum())  # Each cell has a say, not each pixel.
    wanted = np.clip(math.log(_ash_density(zoom)) - typical, *np.log(_AUTO_RANGE))
    evenness = _evenness(samples)
    sparse = np.interp(wanted + np.interp(evenness, _UNEVEN, (_HIDDEN, 0)), _SPARSE, (0, 1))
    wanted += np.interp(evenness, _EVEN, (0, 1)) * (1 - sparse) * math.log(_FIELD_EXPOSURE)
    wanted += sparse * (1 - min(zoom, 1)) ** 8 * math.log(_SPARSE_EXPOSURE)
    return float(wanted) * len(lit) ** 2 / (len(lit) ** 2 + _FEW_SAMPLES**2)


def _evenness(samples: NDArray[np.float32]) -> float:
    """From 0 to 1, over the middle of where the cells are."""
    rows, columns = (
        slice(*np.searchsorted(sums.cumsum() / sums.sum(), (0.05, 0.95)) + np.arange(2))
        for sums in (samples.sum(1, dtype=float), samples.sum(0, dtype=float))
    )
    middle = samples[rows, columns].astype(float)
    return float(middle.mean() ** 2 / max((middle**2).mean(), 1e-300))


class Adaptation:
    """An average over the last pictures and no earlier ones, which lets a recorded loop close."""

    def __init__(self) -> None:
        self._wanted: collections.deque[float] = collections.deque(maxlen=TRAIL_MEMORY)

    @property
    def begun(self) -> bool:
        return bool(self._wanted)

    @property
    def settled(self) -> bool:
        return len(set(self._wanted)) <= 1

    @property
    def exposure(self) -> float:
        return math.exp(sum(self._wanted) / len(self._wanted)) if self._wanted else 1.0

    def note(self, wanted: float | None) -> None:
        """None is the same again."""
        latest = self._wanted[-1] if wanted is None else wanted
        self._wanted.extend([latest] * (1 if self._wanted else TRAIL_MEMORY))

    def forget(self) -> None:
        self._wanted.clear()
