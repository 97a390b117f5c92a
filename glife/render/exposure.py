"""Brightness from afar, where a pixel is many cells and few of them are alive."""

import collections
import math

import numpy as np
from numpy.typing import NDArray

from glife.render.past import TRAIL_MEMORY
from glife.system import InputError, quoted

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
