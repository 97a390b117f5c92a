"""The panels' fonts, icons, spacing and colours. The colours are mixed from the theme's.

A *theme* is the colour scheme of the cells. A *logical pixel* is one pixel at the usual screen
density, and `scale` is the framebuffer pixels per logical pixel. A *packed colour* is RGBA in one
32-bit integer.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import imgui_bundle
import numpy as np
from imgui_bundle import imgui

from glife.render import Theme
from glife.render.contrast import raise_contrast
from glife.render.themes import hex_to_rgb, rgb_to_hex

# Sizes are in logical pixels.
FONT_SIZE = 15
ITEM_GAP = 8  # The gap between two widgets on one line.
ROUNDING = 6  # The radius of the corners of popups, message boxes and icon buttons.
_ICON_FONT_SIZE = 14

_DISABLED_OPACITY = 0.4
# The least contrast of a thumbnail's live cells, at which its faintest states still show.
_THUMBNAIL_CONTRAST = 9.0
_TOOLTIP_DELAY_SECONDS = 0.35
# The colours of the people at a shared board, indexed by a person's id modulo their count.
_PERSON_COLOURS = (
    *("#ff7a90", "#5fd38d", "#ffc145", "#b594ff"),
    *("#4fd0e0", "#ff9a52", "#c3e05a", "#f590e0"),
)
_NAME_CONTRAST = 4.5  # The least contrast of a name that is written in its person's colour.

_FONT_FOLDER = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
# Values for the fields of imgui's style, before scaling.
_STYLE_SIZES: dict[str, tuple[int, ...]] = {
    "window_padding": (12, 10),
    "frame_padding": (9, 5),
    "item_spacing": (ITEM_GAP, 7),
    "item_inner_spacing": (6, 4),
    "cell_padding": (4, 2),
    "window_rounding": (8,),
    "popup_rounding": (ROUNDING,),
    "child_rounding": (ROUNDING,),
    "frame_rounding": (5,),
    "grab_rounding": (4,),
    "grab_min_size": (10,),
    "scrollbar_size": (11,),
    "scrollbar_rounding": (6,),
    "window_border_size": (1,),
    "window_min_size": (1, 1),
}
# The values that replace some of those in the compact layout, where a finger may be the pointer.
_COMPACT_STYLE_SIZES: dict[str, tuple[int, ...]] = {
    "frame_padding": (9, 9),
    "grab_min_size": (16,),
    "scrollbar_size": (8,),
}
# For each field of `Colours`, the members of `imgui.Col_` that are set to it, separated by spaces.
_IMGUI_COLOUR_NAMES = {
    "text": "text input_text_cursor",
    "dim_text": "text_disabled scrollbar_grab_active",
    "panel": "menu_bar_bg",
    "popup": "window_bg popup_bg",
    "field": "frame_bg button",
    "border": "border separator scrollbar_grab",
    "hover": "frame_bg_hovered button_hovered header_hovered scrollbar_grab_hovered",
    "selected": "frame_bg_active button_active header header_active text_selected_bg",
    "accent": "check_mark plot_histogram nav_cursor",
}

# Font Awesome's code point for each icon. Most are named after the command of their button.
_ICON_CODE_POINTS = {
    "new": 0xF15B,
    "open": 0xF07C,
    "save": 0xF0C7,
    "undo": 0xF3E5,
    "redo": 0xF064,
    "reset": 0xF049,
    "step-back": 0xF048,
    "run": 0xF04B,
    "pause": 0xF04C,
    "step": 0xF051,
    "zoom-in": 0xF00E,
    "zoom-out": 0xF010,
    "fit": 0xF065,
    "auto-fit": 0xF05B,  # Auto-fit the view as the pattern changes.
    "grid": 0xF84C,
    "next-theme": 0xF53F,
    "record": 0xF03D,
    "gallery": 0xF518,
    "help": 0xF059,
    "pencil": 0xF303,
    "brush": 0xF1FC,
    "eraser": 0xF12D,
    "line": 0xF715,
    "rectangle": 0xF0C8,
    "ellipse": 0xF111,
    "picker": 0xF1FB,  # The tool that takes the state to draw from a cell.
    "select": 0xF5CB,
    "pan": 0xF256,
    "cut": 0xF0C4,
    "copy": 0xF0C5,
    "paste": 0xF0EA,
    "turn-left": 0xF2EA,
    "turn-right": 0xF2F9,
    "flip-x": 0xF337,
    "flip-y": 0xF338,
    "clear": 0xF1F8,
    "random-fill": 0xF522,  # Fill the selection at random.
    "invert": 0xF042,
    "shrink-selection": 0xF066,  # Shrink the selection to its live cells.
    "fit-selection": 0xF565,
    "identify": 0xF610,  # Classify the pattern as an oscillator, a spaceship and so on.
    "census": 0xF0CA,
    "export-loop": 0xF363,  # Save a looping animation.
    "close": 0xF00D,
    "tick": 0xF00C,
    "new-tab": 0xF067,
    "list-tabs": 0xF078,  # Open the list of all the tabs.
    "compared": 0xF0DB,  # A tab that is shown side by side with another.
    "shared": 0xF0C0,  # A tab whose board is shared.
    "folder": 0xF07B,
    "file": 0xF15B,
    "parent": 0xF062,  # Go to the parent folder.
    "home": 0xF015,
    "follow": 0xF06E,  # On a shared board, follow another person's view.
    "watcher": 0xF023,  # Make a guest a watcher, who cannot change or run the board.
    "remove": 0xF235,  # Disconnect a guest.
    "people": 0xF086,  # Show the list of people, and the chat.
    "send": 0xF1D8,
    "more": 0xF141,  # Open a menu of further choices.
    "menu": 0xF0C9,
    "submenu": 0xF054,
    "back": 0xF053,  # Go back from a submenu.
}
ICONS = {name: chr(code) for name, code in _ICON_CODE_POINTS.items()}


class Colours(NamedTuple):
    """The panels' colours, each packed into an integer as imgui's draw lists take it."""

    canvas: int  # The background of the cells.
    live_cell: int
    thumbnail: int  # A live cell in a thumbnail, whose other states are fainter shades of this.
    panel: int  # The background of the bars and panels.
    popup: int  # The background of menus, dialogs, floating boxes and messages.
    field: int  # The background of buttons and text fields.
    border: int
    hover: int  # The background of a widget under the pointer.
    selected: int  # The background of a widget that is selected or pressed.
    accent: int  # The highlight colour, of selections and of controls that are turned on.
    dim_text: int
    text: int
    error: int


def with_opacity(colour: int, opacity: float) -> int:
    """Return a packed colour with its opacity set to a value from 0 to 1."""
    return colour & 0xFFFFFF | round(255 * opacity) << 24


def pack_colour(hex_colour: str) -> int:
    """Convert "#rrggbb" to an opaque packed colour."""
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return imgui.IM_COL32(red, green, blue, 255)


def person_colour(person_id: int) -> int:
    """Return the packed colour of a person's pointer and dot."""
    return pack_colour(_PERSON_COLOURS[person_id % len(_PERSON_COLOURS)])


def person_text_colour(person_id: int, theme: Theme) -> int:
    """Return a person's packed colour, in a shade that can be read on the theme's background."""
    return _make_readable(_PERSON_COLOURS[person_id % len(_PERSON_COLOURS)], theme.background)


@functools.lru_cache(maxsize=4 * len(_PERSON_COLOURS))
def _make_readable(hex_colour: str, hex_background: str) -> int:
    colour = raise_contrast(hex_to_rgb(hex_colour), hex_to_rgb(hex_background), _NAME_CONTRAST)
    return pack_colour(rgb_to_hex(colour))


def add_fonts() -> imgui.ImFont:
    """Load the regular font, with the icons merged in, and the bold font. Return the bold one."""
    fonts = imgui.get_io().fonts
    merge = imgui.ImFontConfig()
    merge.merge_mode = True
    icon_file = _FONT_FOLDER / "Font_Awesome_6_Free-Solid-900.otf"
    fonts.add_font_from_file_ttf(str(_FONT_FOLDER / "Roboto/Roboto-Regular.ttf"), FONT_SIZE)
    fonts.add_font_from_file_ttf(str(icon_file), _ICON_FONT_SIZE, merge)
    return fonts.add_font_from_file_ttf(str(_FONT_FOLDER / "Roboto/Roboto-Bold.ttf"), FONT_SIZE)


def apply_style(theme: Theme, scale: float, *, is_compact: bool = False) -> Colours:
    """Set the current imgui context's style for a theme, scale and layout. Return the colours."""
    style = imgui.get_style()
    style.font_size_base = FONT_SIZE
    style.font_scale_dpi = scale
    style.disabled_alpha = _DISABLED_OPACITY
    style.hover_delay_short = _TOOLTIP_DELAY_SECONDS
    all_sizes = _STYLE_SIZES | _COMPACT_STYLE_SIZES if is_compact else _STYLE_SIZES
    for name, sizes in all_sizes.items():
        scaled = [max(round(size * scale), 1) for size in sizes]  # imgui refuses some sizes of 0.
        setattr(style, name, imgui.ImVec2(*scaled) if len(scaled) == 2 else scaled[0])

    if theme.is_light:
        imgui.style_colors_light()
    else:
        imgui.style_colors_dark()
    colours = mix_colours(theme)
    slider_grab = with_opacity(colours.accent, 0.5)  # Faint, so that the value shows through.
    imgui_colours = {
        "scrollbar_bg": 0,
        "modal_window_dim_bg": with_opacity(0, 0.25 if theme.is_light else 0.5),
        "slider_grab": slider_grab,
        "slider_grab_active": slider_grab,
    }
    for field, names in _IMGUI_COLOUR_NAMES.items():
        imgui_colours |= dict.fromkeys(names.split(), getattr(colours, field))
    for name, colour in imgui_colours.items():
        style.set_color_(getattr(imgui.Col_, name), imgui.color_convert_u32_to_float4(colour))
    return colours


@functools.lru_cache(maxsize=4)
def mix_colours(theme: Theme) -> Colours:
    """Derive the panels' colours by blending the theme's background with its other colours."""
    background = hex_to_rgb(theme.background)
    accent = hex_to_rgb(theme.accent)
    live_cell = hex_to_rgb(theme.live_colour)
    text = hex_to_rgb("#22232e" if theme.is_light else "#e6eaf2")
    tinted_text = 0.8 * text + 0.2 * accent

    def blend(colour: np.ndarray, fraction: float) -> int:
        channels = background + (colour - background) * fraction
        red, green, blue = (round(channel) for channel in channels)
        return imgui.IM_COL32(red, green, blue, 255)

    return Colours(
        canvas=blend(background, 0),
        live_cell=blend(live_cell, 1),
        thumbnail=blend(raise_contrast(live_cell, background, _THUMBNAIL_CONTRAST), 1),
        panel=blend(tinted_text, 0.06),
        popup=blend(tinted_text, 0.02 if theme.is_light else 0.09),
        field=blend(tinted_text, 0.12 if theme.is_light else 0.16),
        border=blend(tinted_text, 0.2),
        hover=blend(tinted_text, 0.18 if theme.is_light else 0.23),
        selected=blend(accent, 0.25 if theme.is_light else 0.33),
        accent=blend(accent, 1),
        dim_text=blend(text, 0.64),
        text=blend(text, 1),
        error=pack_colour("#c0362c" if theme.is_light else "#ff8a80"),
    )
