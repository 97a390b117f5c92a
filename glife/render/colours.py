"""A colour for each state, and a palette for their blends, which keeps a GIF exact."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rule, family_of
from glife.core.rules.family import Family
from glife.core.rules.multistate import Coloured, Generations, HistoryLike
from glife.core.rules.rule_file import Tabled
from glife.core.rules.two_state import TwoState
from glife.engine.densities import Weights
from glife.render.themes import CELL_COLOURS, Theme, ramp, rgb

Colours = NDArray[np.uint8]  # [state, red green blue]

LATTICE = 64  # Steps of red, green and blue. As in palette.glsl.

# On a dark ground, and on a light one.
TEAMS = ("#4fb3ff", "#ffa23a", "#4fe08a", "#ff6fb5"), ("#1668c9", "#e0700a", "#13915a", "#cf2f83")
_WIRES = ("#e8f8ff", "#3d8bff", "#b8692a"), ("#12308f", "#3fa2ff", "#e0a878")
_MARKS = ("#ffe45c", "#c4384a", "#6fe88a", "#8a8f99"), ("#b87800", "#f08a94", "#128a3c", "#7d828c")
# States 7 to 25. Each live one stands out more than the dead one after it.
_SUPER = (
    (
        *("#ff5a5a", "#7a2a52", "#4f9dff", "#2a3a9c", "#2ee6d0", "#1c6f66"),
        *("#ffa23a", "#a8824e", "#ff6fb5", "#6e6a2a", "#b98aff", "#6a3fb0", "#b8f03c"),
        *("#3a6fa0", "#9ad8ff", "#8f4f8f", "#ffbfa8", "#8a4420", "#e84cf0"),
    ),
    (
        *("#c8201c", "#f5c2d8", "#1668c9", "#8fb4f5", "#08808a", "#92dcd2"),
        *("#e0600a", "#d2b48a", "#cf2f83", "#dcd884", "#6a35c2", "#c0a0ee", "#5c7a00"),
        *("#7fc4dc", "#123a80", "#e0a0dc", "#74381c", "#f5bc78", "#9a14a8"),
    ),
)
_USUAL_GROUND = 48, 48, 48  # What a rule file that gives none was made to be seen on.
_TOO_FAINT = 24  # Its distance from the ground.
_LIVE_WEIGHT = 8  # From afar, against the envelope, which would otherwise hide the life in it.
_MOST_EXACT = 192  # Colours of states. The rest of the palette is for blends.


class Colouring(NamedTuple):
    states: Colours  # The first is the ground.
    palette: NDArray[np.uint8]  # As a theme's.
    nearest: NDArray[np.uint8]  # The index for each point of the lattice, folded to a square.
    near_weights: Weights  # Where a cell is a pixel or more.
    far_weights: Weights


def palette_for(theme: Theme, rule: Rule) -> NDArray[np.uint8]:
    return colouring.palette if (colouring := colouring_for(theme, rule)) else theme.palette


def repainted(
    frame: NDArray[np.uint8], old: NDArray[np.uint8], new: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """In the nearest colours of another palette."""
    if old is new:
        return frame
    distances = np.square(old[:, None, :3].astype(int) - new[:-1, :3]).sum(axis=2)
    return distances.argmin(axis=1).astype(np.uint8)[frame]


def colouring_for(theme: Theme, rule: Rule) -> Colouring | None:
    """None for the family of Life, which has the theme's own palette."""
    if isinstance(family := family_of(rule), TwoState):
        return None
    return _colouring(theme, family, family.colours if isinstance(family, Tabled) else ())


@functools.lru_cache(maxsize=16)
def _colouring(theme: Theme, family: Family, _: object) -> Colouring:
    """Rules that differ only in their colours are equal, so the cache is told those too."""
    from PIL import Image

    states = _state_colours(theme, family).round().astype(np.uint8)
    exact = _fewest(states[1:], _MOST_EXACT)
    blends = _fewest(_blends(states), CELL_COLOURS - 1 - len(exact))
    cells = np.concatenate([states[:1], exact, blends])
    palette = theme.palette.copy()
    palette[:CELL_COLOURS, :3] = cells[np.arange(CELL_COLOURS).clip(max=len(cells) - 1)]

    steps = np.arange(LATTICE, dtype=np.uint8) * (256 // LATTICE)
    lattice = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(512, -1, 3)
    (choices := Image.new("P", (1, 1))).putpalette(cells.tobytes())
    nearest = np.array(Image.fromarray(lattice).quantize(palette=choices, dither=Image.Dither.NONE))
    own = np.arange(len(exact), -1, -1)  # The ground last, so that it is surely itself.
    nearest.reshape((LATTICE,) * 3)[*(cells[own] // (256 // LATTICE)).T] = own
    return Colouring(states, palette, nearest, *_weights(states, family))


def _weights(states: Colours, family: Family) -> tuple[Weights, Weights]:
    """Those for near views and for far ones, which are one array unless dead cells have states."""
    near = np.column_stack([np.ones(len(states)), states]).astype(np.float32)
    near[0] = 0
    if not isinstance(family, HistoryLike):
        return near, near
    far = near.copy()
    far[family.living] *= _LIVE_WEIGHT
    return near, far


def _state_colours(theme: Theme, family: Family) -> NDArray[np.float64]:
    ground, ink, count = rgb(theme.background), theme.shades[-1], family.states - 1
    if isinstance(family, Generations):
        colours = ramp(_afterglow(theme), count + 1)[:-1]
    elif isinstance(family, Coloured):
        colours = _listed(TEAMS[theme.light][:count])
    elif isinstance(family, HistoryLike):
        envelope = ground + 0.3 * (rgb(theme.accent) - ground)
        others = _listed(_MARKS[theme.light] + _SUPER[theme.light])
        colours = np.vstack([rgb(ink), envelope, others])[:count]
    elif isinstance(family, Tabled) and family.source:
        return _from_the_file(theme, family)
    else:
        colours = _listed(_WIRES[theme.light])
    return np.vstack([ground, colours])


def _afterglow(theme: Theme) -> tuple[str, ...]:
    """From a live cell to the faintest that still shows."""
    if theme.ages:
        return theme.shades[-1], *theme.ages[1:], theme.trail[-1]
    return theme.shades[:0:-1] if len(theme.shades) > 2 else (theme.shades[-1], theme.grid)


def _from_the_file(theme: Theme, family: Tabled) -> NDArray[np.float64]:
    """A state that it gives no colour gets a hue of its own."""
    hues = (
        2 * np.pi * (0.57 + 0.381966 * np.arange(-1, family.states - 1)[:, None] - np.arange(3) / 3)
    )
    colours = (110 if theme.light else 165) + 90 * np.cos(hues)
    colours[0], given = rgb(theme.background), dict(family.colours)
    if family.states == 2:
        colours[1] = rgb(theme.shades[-1])
    ground = given.pop(0, _USUAL_GROUND)
    colours[list(given)] = np.reshape(list(given.values()), (-1, 3))

    def hidden(on: NDArray[np.float64] | tuple[int, ...]) -> int:
        return int((abs(colours[1:] - on).max(axis=1) < _TOO_FAINT).sum())

    if hidden(colours[0]) > hidden(ground):
        colours[0] = ground
    return colours


def _listed(colours: tuple[str, ...]) -> NDArray[np.float64]:
    return np.array([*map(rgb, colours)])


def _blends(states: Colours) -> Colours:
    """A sample of what pixels may be: each state and mixtures of them, at every brightness."""
    live, shares = states[1:].astype(float), np.linspace(0, 1, 7)[1:-1, None]
    # States 1 and 2 are most often side by side, as life is with its envelope.
    some = np.vstack([live[:1], live[1 :: max(-(-(len(live) - 1) // 7), 1)]])
    pairs = [a + (b - a) * shares for a, b in itertools.combinations(some, 2)]
    mixed = np.vstack([live, live, live.mean(axis=0), *pairs])
    brightness = np.linspace(0, 1, 49)[1:, None, None]
    return (states[0] + (mixed - states[0]) * brightness).round().reshape(-1, 3).astype(np.uint8)


def _fewest(colours: Colours, most: int) -> Colours:
    """The distinct ones, or so many that stand for them."""
    from PIL import Image

    if len(distinct := np.unique(colours, axis=0)) <= most:
        return distinct
    reduced = Image.fromarray(colours[None]).quantize(most, kmeans=1).convert("RGB")
    return np.unique(np.array(reduced)[0], axis=0)
