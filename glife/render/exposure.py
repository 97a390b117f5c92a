"""Choose the brightness of a zoomed-out view, where a pixel is many cells and few are alive.

As in a camera, the *exposure* scales the brightness. An exposure of 1 suits the ash of a soup. The
automatic exposure is metered from a sample of the pixels, and averaged over the last few frames.

A pixel's *density* is the fraction of its cells that are alive, and a pixel is *lit* if any are. A
view's *uniformity* is 1 if all pixels have the same density, and near 0 if a few have all the
cells. A view is *sparse* if its lit pixels are less dense than those of ash. `zoom` is in pixels
per cell.
"""

import collections
import math

import numpy as np
from numpy.typing import NDArray

from glife.render.history_buffer import TRAIL_FRAMES
from glife.system import InputError, quote

EXPOSURE_RANGE = 0.01, 100.0  # The least and the greatest exposure that a user may ask for.
# The range to which a metered exposure is clamped, before the two factors below are applied.
_METERED_EXPOSURE_RANGE = 0.25, 16.0

# The factor on the exposure of a uniform view that is not sparse, such as a field of ash. The view
# is kept darker so that active regions stand out.
_UNIFORM_VIEW_FACTOR = 0.4
# The uniformities over which `_UNIFORM_VIEW_FACTOR` goes from no effect to its full effect.
_UNIFORMITY_RANGE = 0.25, 0.6
# The factor on the exposure of a sparse view, such as an engineered pattern. Its lit pixels are
# made brighter to make up for the dark gaps between them.
_SPARSE_VIEW_FACTOR = 2.6
# The logarithms of the metered exposures over which a view goes from not sparse to fully sparse.
_SPARSE_LOG_EXPOSURE_RANGE = math.log(1.25), math.log(1.55)
# What is added to the log exposure of a patchy (low-uniformity) view, when judging whether it is
# sparse. The dense parts of such a view hide how sparse the rest is.
_PATCHY_LOG_CORRECTION = math.log(1.4)
# The uniformities over which `_PATCHY_LOG_CORRECTION` fades from its full value to 0.
_PATCHY_UNIFORMITY_RANGE = 0.35, 0.5
# A few dense parts can dominate the mean of a view that is mostly sparse, such as the frames round
# metapixels. So in a view whose median lit pixel is much less dense than in ash, that pixel gets at
# least an exposure in this range, relative to ash. The second range has the zooms for its two ends:
# closer in, dark gaps open between streams of ships, and must be made up for.
_MEDIAN_EXPOSURE_RANGE = 1.0, 2.3
_MEDIAN_EXPOSURE_ZOOMS = 0.015, 0.06
# The ratios of ash's median lit density to the view's over which that goes to its full effect.
_SPARSE_MEDIAN_RANGE = 1.35, 1.65
# The number of lit samples at which the metered log exposure is halved. Few samples pull the
# exposure towards 1, so that a lone spaceship does not make the view flicker.
_HALF_EFFECT_SAMPLES = 40


def as_exposure(value: float | str | None) -> float | None:
    """Check an exposure that a user gave. Return it as a number, or None for automatic."""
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
            f"{EXPOSURE_RANGE[1]:g}, not {quote(str(value))}"
        )
    return number


def density_gain(exposure: float, zoom: float) -> float:
    """Return the factor by which the shader multiplies a pixel's density to get its brightness.

    The factor has a boost near a zoom of 1, so that cells stay bright while they can be told apart.
    """
    return exposure * (1 + 3 * min(zoom, 1.0) ** 2) / _ash_density(zoom)


def meter_log_exposure(densities: NDArray[np.float32], zoom: float) -> float:
    """Return the logarithm of the exposure that suits a grid of sampled pixels' densities."""
    lit = densities[densities > 0].astype(float)
    if not len(lit):
        return 0.0
    mean_log_density = float(np.log(lit) @ lit / lit.sum())  # The mean over cells, not pixels.
    log_exposure = np.clip(
        math.log(_ash_density(zoom)) - mean_log_density, *np.log(_METERED_EXPOSURE_RANGE)
    )
    uniformity = _uniformity(densities)
    patchy_correction = np.interp(uniformity, _PATCHY_UNIFORMITY_RANGE, (_PATCHY_LOG_CORRECTION, 0))
    sparse_weight = np.interp(log_exposure + patchy_correction, _SPARSE_LOG_EXPOSURE_RANGE, (0, 1))
    uniform_weight = np.interp(uniformity, _UNIFORMITY_RANGE, (0, 1)) * (1 - sparse_weight)
    log_exposure += uniform_weight * math.log(_UNIFORM_VIEW_FACTOR)
    log_exposure += sparse_weight * (1 - min(zoom, 1)) ** 8 * math.log(_SPARSE_VIEW_FACTOR)
    log_exposure += _log_boost_for_median(float(np.median(lit)), log_exposure, zoom)
    return float(log_exposure) * len(lit) ** 2 / (len(lit) ** 2 + _HALF_EFFECT_SAMPLES**2)


class AutoExposure:
    """A moving average of the metered exposure.

    It depends on the last few frames and on no earlier ones, so a recorded loop has no seam.
    """

    def __init__(self) -> None:
        self._log_exposures: collections.deque[float] = collections.deque(maxlen=TRAIL_FRAMES)

    @property
    def has_readings(self) -> bool:
        """Whether any frame has been metered since the average was cleared."""
        return bool(self._log_exposures)

    @property
    def is_settled(self) -> bool:
        """Whether the average has caught up with the latest reading."""
        return len(set(self._log_exposures)) <= 1

    @property
    def exposure(self) -> float:
        """The geometric mean of the readings, or 1 if there are none."""
        if not self._log_exposures:
            return 1.0
        return math.exp(sum(self._log_exposures) / len(self._log_exposures))

    def add_reading(self, log_exposure: float) -> None:
        """Add one frame's metered value. The first fills the average, so it applies at once."""
        copies = 1 if self._log_exposures else TRAIL_FRAMES
        self._log_exposures.extend([log_exposure] * copies)

    def repeat_reading(self) -> None:
        """Add the latest reading again, for a frame that was not metered."""
        self._log_exposures.append(self._log_exposures[-1])

    def clear(self) -> None:
        """Discard all the readings."""
        self._log_exposures.clear()


def _ash_density(zoom: float) -> float:
    """Return the density of a typical lit pixel of ash at this zoom."""
    return 0.029 + 0.55 * min(zoom, 1.0) ** 1.55


def _log_boost_for_median(median_density: float, log_exposure: float, zoom: float) -> float:
    """Return what to add to a view's log exposure, given the median density of its lit pixels."""
    relative = float(np.interp(zoom, _MEDIAN_EXPOSURE_ZOOMS, _MEDIAN_EXPOSURE_RANGE))
    wanted = min(relative * _ash_density(zoom) / median_density, _METERED_EXPOSURE_RANGE[1])
    # Closer in, more of ash's lit pixels are only the dim edges of its objects. The curve is a fit.
    ash_median_density = _ash_density(zoom) / (1 + 17 * zoom**1.45)
    weight = float(np.interp(ash_median_density / median_density, _SPARSE_MEDIAN_RANGE, (0, 1)))
    return weight * max(math.log(wanted) - log_exposure, 0.0)


def _uniformity(densities: NDArray[np.float32]) -> float:
    """Return the view's uniformity, ignoring the outermost 5% of the cells on each side."""

    def central_span(sums: NDArray[np.float64]) -> slice:
        first, last = np.searchsorted(sums.cumsum() / sums.sum(), (0.05, 0.95))
        return slice(first, last + 1)

    rows = central_span(densities.sum(1, dtype=float))
    columns = central_span(densities.sum(0, dtype=float))
    middle = densities[rows, columns].astype(float)
    return float(middle.mean() ** 2 / max((middle**2).mean(), 1e-300))
