"""The panels' fonts, icons, spacing and colours. The colours are mixed from the theme's."""

from pathlib import Path
from typing import NamedTuple

import imgui_bundle
import numpy as np
from imgui_bundle import imgui

from glife.render import Theme
from glife.render.themes import rgb

FONT_SIZE = 15

_FONTS = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
_SPACING: dict[str, tuple[int, ...]] = {
    "window_padding": (12, 10),
    "frame_padding": (9, 5),
    "item_spacing": (8, 7),
    "item_inner_spacing": (6, 4),
    "cell_padding": (4, 2),
    "window_rounding": (8,),
    "popup_rounding": (6,),
    "child_rounding": (6,),
    "frame_rounding": (5,),
    "grab_rounding": (4,),
    "grab_min_size": (10,),
    "scrollbar_size": (11,),
    "scrollbar_rounding": (6,),
    "window_border_size": (1,),
    "window_min_size": (1, 1),
}
_ROLES = {
    "text": "text input_text_cursor",
    "dim": "text_disabled scrollbar_grab_active",
    "panel": "menu_bar_bg",
    "raised": "window_bg popup_bg",
    "field": "frame_bg button",
    "line": "border separator scrollbar_grab",
    "hover": "frame_bg_hovered button_hovered header_hovered scrollbar_grab_hovered",
    "chosen": "frame_bg_active button_active header header_active text_selected_bg",
    "accent": "check_mark plot_histogram nav_cursor",
}

_CODES = {
    "new": 0xF15B,
    "open": 0xF07C,
    "save": 0xF0C7,
    "undo": 0xF3E5,
    "redo": 0xF064,
    "reset": 0xF049,
    "back": 0xF048,
    "run": 0xF04B,
    "pause": 0xF04C,
    "step": 0xF051,
    "zoom-in": 0xF00E,
    "zoom-out": 0xF010,
    "fit": 0xF065,
    "keep-fitting": 0xF05B,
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
    "picker": 0xF1FB,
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
    "fill": 0xF522,
    "invert": 0xF042,
    "shrink": 0xF066,
    "fit-selection": 0xF565,
    "identify": 0xF610,
    "census": 0xF0CA,
    "export-loop": 0xF363,
    "close": 0xF00D,
    "folder": 0xF07B,
    "file": 0xF15B,
    "parent": 0xF062,
    "home": 0xF015,
    "follow": 0xF06E,
    "watcher": 0xF023,
    "remove": 0xF235,
}
ICONS = {name: chr(code) for name, code in _CODES.items()}


class Colours(NamedTuple):
    """Packed as imgui's draw lists take them."""

    canvas: int
    ink: int
    panel: int
    raised: int
    field: int
    line: int
    hover: int
    chosen: int
    accent: int
    dim: int
    text: int
    error: int


def faded(colour: int, opacity: float) -> int:
    return colour & 0xFFFFFF | round(255 * opacity) << 24


def packed(colour: str) -> int:
    """From "#rrggbb"."""
    return faded(int.from_bytes(bytes.fromhex(colour[1:]), "little"), 1)


def add_fonts() -> imgui.ImFont:
    """The regular font with the icons merged in. Returns the bold one."""
    fonts, merged = imgui.get_io().fonts, imgui.ImFontConfig()
    merged.merge_mode = True
    fonts.add_font_from_file_ttf(str(_FONTS / "Roboto/Roboto-Regular.ttf"), FONT_SIZE)
    fonts.add_font_from_file_ttf(str(_FONTS / "Font_Awesome_6_Free-Solid-900.otf"), 14, merged)
    return fonts.add_font_from_file_ttf(str(_FONTS / "Roboto/Roboto-Bold.ttf"), FONT_SIZE)


def apply_style(theme: Theme, scale: float) -> Colours:
    style, colours = imgui.get_style(), _colours(theme)
    style.font_size_base, style.font_scale_dpi = FONT_SIZE, scale
    for name, value in _SPACING.items():
        scaled = [round(part * scale) for part in value]
        setattr(style, name, imgui.ImVec2(*scaled) if len(scaled) == 2 else scaled[0])
    style.disabled_alpha, style.hover_delay_short = 0.4, 0.35
    (imgui.style_colors_light if theme.light else imgui.style_colors_dark)()
    settings = {n: getattr(colours, role) for role, names in _ROLES.items() for n in names.split()}
    settings |= {"scrollbar_bg": 0, "modal_window_dim_bg": faded(0, 0.25 if theme.light else 0.5)}
    # Faint, so that the value shows through.
    settings |= dict.fromkeys(["slider_grab", "slider_grab_active"], faded(colours.accent, 0.5))
    for name, colour in settings.items():
        style.set_color_(getattr(imgui.Col_, name), imgui.color_convert_u32_to_float4(colour))
    return colours


def _colours(theme: Theme) -> Colours:
    ground, accent = rgb(theme.background), rgb(theme.accent)
    text = rgb("#22232e" if theme.light else "#e6eaf2")
    lift = 0.8 * text + 0.2 * accent

    def mixed(towards: np.ndarray, share: float) -> int:
        red, green, blue = (round(value) for value in ground + (towards - ground) * share)
        return imgui.IM_COL32(red, green, blue, 255)

    return Colours(
        canvas=mixed(ground, 0),
        ink=mixed(rgb(theme.shades[-1]), 1),
        panel=mixed(lift, 0.06),
        raised=mixed(lift, 0.02 if theme.light else 0.09),
        field=mixed(lift, 0.12 if theme.light else 0.16),
        line=mixed(lift, 0.2),
        hover=mixed(lift, 0.18 if theme.light else 0.23),
        chosen=mixed(accent, 0.25 if theme.light else 0.33),
        accent=mixed(accent, 1),
        dim=mixed(text, 0.64),
        text=mixed(text, 1),
        error=mixed(rgb("#c0362c" if theme.light else "#ff8a80"), 1),
    )
