"""Measuring how well colours show against a background, and changing those that are hidden.

*Luminance* is the amount of light in a colour, from 0 for black to 1 for white. The *contrast* of
two colours is WCAG's ratio of their luminances, from 1 for equal ones to 21 for black and white.
Colours are arrays whose last axis is red, green and blue, each from 0 to 255.
"""

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.float64]

MIN_CELL_CONTRAST = 1.4  # A cell with less contrast against its background is *hidden*.
# A difference in one channel, out of 255, at which hue alone shows a cell, as with red on grey.
_DISTINCT_HUE_DIFFERENCE = 96
_CHANNEL_LUMINANCES = np.array([0.2126, 0.7152, 0.0722])  # Those of sRGB's red, green and blue.
_FLARE = 0.05  # The luminance that WCAG adds to each colour, for the light that a screen reflects.
_BLACK, _WHITE = np.zeros(3), np.full(3, 255.0)


def luminance(colours: Rgb) -> NDArray[np.float64]:
    """Return the luminance of each sRGB colour."""
    encoded = colours / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return linear @ _CHANNEL_LUMINANCES


def contrast(colours: Rgb, background: Rgb) -> NDArray[np.float64]:
    """Return the contrast of each colour against the background."""
    ratios = (luminance(colours) + _FLARE) / (luminance(background) + _FLARE)
    return np.maximum(ratios, 1 / ratios)


def is_hidden(colours: Rgb, background: Rgb, *, trust_hue: bool = False) -> NDArray[np.bool_]:
    """Return whether a cell of each colour would be hard to see against the background.

    With `trust_hue` a very different hue is enough. That suits colours which someone chose to go
    with this background.
    """
    is_faint = contrast(colours, background) < MIN_CELL_CONTRAST
    if not trust_hue:
        return is_faint
    has_similar_hue = np.abs(colours - background).max(axis=-1) < _DISTINCT_HUE_DIFFERENCE
    return np.logical_and(is_faint, has_similar_hue)


def make_visible(colours: Rgb, background: Rgb, *, trust_hue: bool = False) -> Rgb:
    """Return the colours of cells, with those that `is_hidden` finds made just visible."""
    hidden = is_hidden(colours.round(), background, trust_hue=trust_hue)
    if not hidden.any():
        return colours
    raised = raise_contrast(colours, background, MIN_CELL_CONTRAST)
    return np.where(hidden[..., None], raised, colours)


def raise_contrast(colours: Rgb, background: Rgb, minimum: float) -> Rgb:
    """Mix each colour with the least white or black that gives it the `minimum` contrast.

    A colour stays lighter or darker than the background, if that can give enough contrast. Where
    nothing can, it becomes whichever of white and black has more.
    """
    white_contrast, black_contrast = contrast(np.array([_WHITE, _BLACK]), background)
    if min(white_contrast, black_contrast) >= minimum:
        lighten = luminance(colours) >= luminance(background)
    else:
        lighten = np.full(colours.shape[:-1], white_contrast > black_contrast)
    extremes = np.where(lighten[..., None], _WHITE, _BLACK)
    mixtures = np.linspace(colours, extremes, 256).round()  # [amount, ..., channel]
    is_enough = contrast(mixtures, background) >= minimum
    is_enough[-1] = True
    least_amounts = is_enough.argmax(axis=0)
    return np.take_along_axis(mixtures, least_amounts[None, ..., None], axis=0)[0]
