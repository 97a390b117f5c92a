"""Choose a colour for each state of a multi-state rule, and a palette of their blends.

A zoomed-out pixel covers many cells, so it shows a blend of their colours. Every pixel is drawn
from the palette of 256 colours, so a GIF can hold the frame exactly. A *family* is a kind of rule
with its parameters, such as a Generations rule or a Golly rule file.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rule, family_of
from glife.core.rules.family import Family
from glife.core.rules.investigator import Investigator
from glife.core.rules.long_range import Cyclic, LargerThanLife
from glife.core.rules.multistate import Coloured, Generations, HistoryOrSuper
from glife.core.rules.rule_file import FileRule
from glife.core.rules.von_neumann import VonNeumann
from glife.engine.densities import Weights
from glife.render.contrast import is_hidden, make_visible
from glife.render.themes import CELL_COLOUR_COUNT, Theme, hex_to_rgb, rgb_to_hex, sample_gradient

Colours = NDArray[np.uint8]  # An array of RGB colours, of shape (count, 3).

# Each of these tables is a pair: colours for a dark background, and colours for a light one.
# The colours of the competing populations in Immigration, QuadLife and two-player games.
_TEAM_COLOURS = (
    ("#4fb3ff", "#ffa23a", "#4fe08a", "#ff6fb5"),
    ("#1668c9", "#e0700a", "#13915a", "#cf2f83"),
)
# Electron head, electron tail and wire.
_WIREWORLD_COLOURS = ("#e8f8ff", "#3d8bff", "#b8692a"), ("#12308f", "#3fa2ff", "#e0a878")
# States 3 to 6 of a History rule.
_HISTORY_COLOURS = (
    ("#ffe45c", "#c4384a", "#6fe88a", "#8a8f99"),
    ("#b87800", "#f08a94", "#128a3c", "#7d828c"),
)
# States 7 to 25 of a Super rule. Odd states are alive, and stand out more than the even, dead ones.
_SUPER_COLOURS = (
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
# States 1 to 31 of von Neumann's rule and its variants. Each row is one kind of state: how many
# there are, and the ends of their gradient on a dark background and on a light one. So an arrow's
# shade tells its direction.
_VON_NEUMANN_GRADIENTS = (
    (8, ("#ffffff", "#a8a8b4"), ("#1c1c24", "#70707c")),  # Sensitised.
    (4, ("#3f86f5", "#3450c4"), ("#6aa5f5", "#3558cc")),  # Ordinary transmission.
    (4, ("#6cff7a", "#2fd470"), ("#16b432", "#087a3c")),  # The same, excited.
    (4, ("#f04a42", "#b82c38"), ("#f0645a", "#b81c28")),  # Special transmission.
    (4, ("#ffa6f2", "#e86cf0"), ("#d628c8", "#8a14a8")),  # The same, excited.
    (4, ("#f0d23c", "#ff8a1e"), ("#dcae00", "#d65a00")),  # Confluent.
    (3, ("#a6fff2", "#2ee0dc"), ("#10b8b0", "#06747c")),  # Crossing.
)
# The opacity of the theme's accent colour in a History rule's *envelope*: the cells that were once
# alive (state 2).
_ENVELOPE_OPACITY = 0.3
# The weight of a live cell in a zoomed-out blend, where an envelope cell weighs 1. With equal
# weights the envelope would hide the live cells.
_LIVE_CELL_WEIGHT = 8

# The RGB background that is assumed for a rule file which gives state 0 no colour.
_DEFAULT_RULE_FILE_BACKGROUND = 48, 48, 48
# The step in hue between states that have no given colour, in turns of the colour wheel. With the
# golden angle, no hue repeats.
_GOLDEN_ANGLE_TURNS = 0.381966
_FIRST_HUE_TURNS = 0.57  # The hue of state 1, if it has no given colour.

# The most palette entries for the states' own colours. The other entries for cells are blends.
_MAX_EXACT_COLOURS = 192
_MAX_MIXED_STATES = 8  # The most states whose pairwise mixtures are sampled for the palette.
_MIXTURES_PER_PAIR = 5  # How many proportions each pair of states is mixed in.
_BRIGHTNESS_LEVELS = 48  # How many steps each colour is sampled at, from the background to full.
# `Colouring.palette_lookup` has this many steps of each of red, green and blue. Its entries fill a
# square texture of the side below, in texels. palette.glsl has the same numbers.
_LOOKUP_STEPS = 64
_LOOKUP_TEXTURE_SIDE = 512


class Colouring(NamedTuple):
    """The colours in which one theme draws one multi-state rule."""

    theme: Theme  # The theme, put on a rule file's own background if that is the one in use.
    state_colours: Colours  # Each state's colour. The first is the background.
    palette: NDArray[np.uint8]  # [256, RGBA]: the theme's, with the cells' entries replaced.
    palette_lookup: NDArray[np.uint8]  # A texture that maps RGB to the nearest palette index.
    # What a cell in each state adds to a pixel's blend, at one or more pixels per cell: the state's
    # weight, and its red, green and blue times that weight.
    zoomed_in_weights: Weights
    zoomed_out_weights: Weights  # The same, at less than one pixel per cell.


def colouring_for(theme: Theme, rule: Rule) -> Colouring | None:
    """Return the colours of a rule's states, or None if the theme's own palette draws the rule."""
    family = family_of(rule)
    if family.states == 2 and not isinstance(family, FileRule):
        return None
    return _build_colouring(theme, family, family.colours if isinstance(family, FileRule) else ())


def palette_for(theme: Theme, rule: Rule) -> NDArray[np.uint8]:
    """Return the [256, RGBA] palette that frames of this rule have in this theme."""
    colouring = colouring_for(theme, rule)
    return colouring.palette if colouring else theme.palette


def theme_for(theme: Theme, rule: Rule) -> Theme:
    """Return the theme for whatever is drawn over this rule's cells, such as a selection."""
    colouring = colouring_for(theme, rule)
    return colouring.theme if colouring else theme


@functools.lru_cache(maxsize=16)
def team_colours(theme: Theme) -> tuple[str, ...]:
    """Return the "#rrggbb" colours of competing populations, such as the two sides of a duel."""
    colours = _to_rgb_array(_TEAM_COLOURS[theme.is_light])
    return tuple(map(rgb_to_hex, make_visible(colours, hex_to_rgb(theme.background))))


def remap_palette(
    frame: NDArray[np.uint8], old_palette: NDArray[np.uint8], new_palette: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """Convert a frame of `old_palette` indices to those of the nearest colours in `new_palette`."""
    if old_palette is new_palette:
        return frame
    opaque_colours = new_palette[:-1, :3]
    distances = np.square(old_palette[:, None, :3].astype(int) - opaque_colours).sum(axis=2)
    return distances.argmin(axis=1).astype(np.uint8)[frame]


@functools.lru_cache(maxsize=16)
def _build_colouring(theme: Theme, family: Family, _given_colours: object) -> Colouring:
    """Build the state colours, the palette and its lookup table.

    `_given_colours` is a rule file's colours, and serves only as part of the cache key. It is
    needed because two families that differ only in their colours compare equal.
    """
    from PIL import Image

    theme = theme.on_background(_choose_background(theme, family))
    state_colours = _visible_state_colours(theme, family).round().astype(np.uint8)
    exact = _quantise(state_colours[1:], _MAX_EXACT_COLOURS)
    blends = _quantise(_sample_blends(state_colours), CELL_COLOUR_COUNT - 1 - len(exact))
    cell_colours = np.concatenate([state_colours[:1], exact, blends])
    palette = theme.palette.copy()
    padded_indices = np.arange(CELL_COLOUR_COUNT).clip(max=len(cell_colours) - 1)
    palette[:CELL_COLOUR_COUNT, :3] = cell_colours[padded_indices]

    step_size = 256 // _LOOKUP_STEPS
    channel = np.arange(_LOOKUP_STEPS, dtype=np.uint8) * step_size
    cube = np.stack(np.meshgrid(channel, channel, channel, indexing="ij"), axis=-1)
    all_colours = Image.fromarray(cube.reshape(_LOOKUP_TEXTURE_SIDE, -1, 3))
    palette_image = Image.new("P", (1, 1))
    palette_image.putpalette(cell_colours.tobytes())
    lookup = np.array(all_colours.quantize(palette=palette_image, dither=Image.Dither.NONE))
    # Each exact colour must map to itself. The background is written last, so that it surely does.
    exact_indices = np.arange(len(exact), -1, -1)
    red, green, blue = (cell_colours[exact_indices] // step_size).T
    lookup.reshape(cube.shape[:3])[red, green, blue] = exact_indices
    return Colouring(theme, state_colours, palette, lookup, *_state_weights(state_colours, family))


def _state_weights(state_colours: Colours, family: Family) -> tuple[Weights, Weights]:
    """Return the zoomed-in and zoomed-out weights. They differ only for History and Super rules."""
    zoomed_in = np.column_stack([np.ones(len(state_colours)), state_colours]).astype(np.float32)
    zoomed_in[0] = 0
    if not isinstance(family, HistoryOrSuper):
        return zoomed_in, zoomed_in
    zoomed_out = zoomed_in.copy()
    zoomed_out[family.live_states] *= _LIVE_CELL_WEIGHT
    return zoomed_in, zoomed_out


def _choose_background(theme: Theme, family: Family) -> str:
    """Return the theme's background, or a rule file's own if that hides fewer of its colours."""
    given = dict(family.colours) if isinstance(family, FileRule) else {}
    has_own_background = 0 in given
    file_background = np.array(given.pop(0, _DEFAULT_RULE_FILE_BACKGROUND), float)
    colours = np.array(list(given.values()), float).reshape(-1, 3)
    hidden_by_theme = is_hidden(colours, hex_to_rgb(theme.background)).sum()
    hidden_by_file = is_hidden(colours, file_background, trust_hue=has_own_background).sum()
    return rgb_to_hex(file_background) if hidden_by_file < hidden_by_theme else theme.background


def _visible_state_colours(theme: Theme, family: Family) -> NDArray[np.float64]:
    """Return the RGB colour of each state, starting with the background, which hides no other."""
    colours = _state_colours(theme, family)
    background = colours[0]
    given = dict(family.colours) if isinstance(family, FileRule) else {}
    is_files_own_background = given.get(0) == tuple(background)
    others = make_visible(colours[1:], background, trust_hue=is_files_own_background)
    return np.vstack([background, others])


def _state_colours(theme: Theme, family: Family) -> NDArray[np.float64]:
    """Return the background, and then the RGB colour that each other state would best have."""
    background = hex_to_rgb(theme.background)
    nonzero_states = family.states - 1
    variant = 1 if theme.is_light else 0
    if isinstance(family, Generations | LargerThanLife):
        colours = sample_gradient(_dying_cell_gradient(theme), family.states)[:-1]
    elif isinstance(family, Coloured):
        colours = _to_rgb_array(_TEAM_COLOURS[variant][:nonzero_states])
    elif isinstance(family, HistoryOrSuper):
        envelope = background + _ENVELOPE_OPACITY * (hex_to_rgb(theme.accent) - background)
        others = _to_rgb_array(_HISTORY_COLOURS[variant] + _SUPER_COLOURS[variant])
        colours = np.vstack([hex_to_rgb(theme.shades[-1]), envelope, others])[:nonzero_states]
    elif isinstance(family, VonNeumann):
        kinds = [sample_gradient(ends[variant], count) for count, *ends in _VON_NEUMANN_GRADIENTS]
        colours = np.vstack(kinds)[:nonzero_states]
    elif isinstance(family, FileRule) and family.source:
        return _rule_file_colours(theme, family)
    elif isinstance(family, Investigator):
        colours = _distinct_hues(theme, family.states)[1:]
        colours[0] = hex_to_rgb(theme.shades[-1])  # Live cells look as they do under the base.
    elif isinstance(family, Cyclic):  # Each state follows the last, so waves show as rainbows.
        colours = _hues(theme, _FIRST_HUE_TURNS + np.arange(nonzero_states) / family.states)
    elif family.canonical_name == "WireWorld":
        colours = _to_rgb_array(_WIREWORLD_COLOURS[variant])
    else:
        return _distinct_hues(theme, family.states)
    return np.vstack([background, colours])


def _dying_cell_gradient(theme: Theme) -> tuple[str, ...]:
    """Return the gradient for a rule whose cells decay, from a live cell to the faintest."""
    if theme.ages:
        return theme.shades[-1], *theme.ages[1:], theme.trail[-1]
    if len(theme.shades) > 2:
        return theme.shades[:0:-1]
    return theme.shades[-1], theme.grid


def _distinct_hues(theme: Theme, state_count: int) -> NDArray[np.float64]:
    """Return the background's colour for state 0, and a distinct hue for each other state."""
    hue_turns = _FIRST_HUE_TURNS + _GOLDEN_ANGLE_TURNS * np.arange(state_count - 1)
    return np.vstack([hex_to_rgb(theme.background), _hues(theme, hue_turns)])


def _hues(theme: Theme, turns: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return the RGB colours at these places on the colour wheel, in shades that suit the theme."""
    channel_angles = 2 * np.pi * (turns[:, None] - np.arange(3) / 3)
    grey_level = 110 if theme.is_light else 165
    return grey_level + 90 * np.cos(channel_angles)


def _rule_file_colours(theme: Theme, family: FileRule) -> NDArray[np.float64]:
    """Return the background, and each other state's colour from a rule file or a distinct hue."""
    colours = _distinct_hues(theme, family.states)
    if family.states == 2:
        colours[1] = hex_to_rgb(theme.shades[-1])
    given = {state: colour for state, colour in family.colours if state}
    colours[list(given)] = np.reshape(list(given.values()), (-1, 3))
    return colours


def _to_rgb_array(hex_colours: tuple[str, ...]) -> NDArray[np.float64]:
    return np.array([hex_to_rgb(colour) for colour in hex_colours])


def _sample_blends(state_colours: Colours) -> Colours:
    """Return a sample of the colours that pixels may have: states and mixtures, dim and bright."""
    background = state_colours[0]
    pure = state_colours[1:].astype(float)
    # States 1 and 2 are always among those mixed. They are the most often side by side, as live
    # cells are with their envelope.
    stride = max(math.ceil((len(pure) - 1) / (_MAX_MIXED_STATES - 1)), 1)
    to_mix = np.vstack([pure[:1], pure[1::stride]])
    fractions = np.linspace(0, 1, _MIXTURES_PER_PAIR + 2)[1:-1, None]
    mixtures = [a + (b - a) * fractions for a, b in itertools.combinations(to_mix, 2)]
    brightest = np.vstack([pure, pure, pure.mean(axis=0), *mixtures])  # Pure states count twice.
    brightness = np.linspace(0, 1, _BRIGHTNESS_LEVELS + 1)[1:, None, None]
    blends = background + (brightest - background) * brightness
    return blends.round().reshape(-1, 3).astype(np.uint8)


def _quantise(colours: Colours, max_colours: int) -> Colours:
    """Return the distinct colours, or if there are too many, `max_colours` that are near them."""
    from PIL import Image

    distinct = np.unique(colours, axis=0)
    if len(distinct) <= max_colours:
        return distinct
    reduced = Image.fromarray(colours[None]).quantize(max_colours, kmeans=1).convert("RGB")
    return np.unique(np.array(reduced)[0], axis=0)
