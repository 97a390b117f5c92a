"""The help: the rules of Life, and the key table."""

from imgui_bundle import imgui

from glife.editor.dialogs import Help, nothing
from glife.ui.dialogs.form import Form
from glife.ui.keys import KEYS, shortcut

_MOUSE = {
    "Left drag": "Use the Tool",
    "Right drag": "Pan",
    "Right click": "Menu",
    "Wheel": "Zoom",
    "Shift+click": "Paste Again",
    "Drop a file": "Open It",
}
# Families of keys take one line each.
_FAMILIES = {
    "zoom-1": ("1 2 4 8 6 3", "1 to 32 Pixels a Cell"),
    "pan-left": ("Arrows", "Pan"),
    "nudge-left": ("Shift+arrows", "Nudge the Selection"),
}
_COLUMNS = [["Mouse", "Time", "Finding"], ["View", "Files"], ["Editing", "Engineering"]]
_LIFE = (
    "Each cell has eight neighbours, and all cells change at once. A dead cell with exactly three "
    "live neighbours is born. A live cell with two or three lives on; with fewer or more, it dies. "
    "That is Life, B3/S23. Press D to see it at work."
)


class HelpForm(Form[Help]):
    width = 850

    def draw(self) -> None:
        kit = self.kit
        kit.note(_LIFE, kit.colours.text)
        if imgui.begin_table("keys", len(_COLUMNS), imgui.TableFlags_.sizing_stretch_same):
            for groups in _COLUMNS:
                imgui.table_next_column()
                imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, kit.px(4)))
                for group in groups:
                    with kit.bold():
                        imgui.text(group)
                    for key, meaning in self._lines(group).items():
                        imgui.text_colored(
                            imgui.color_convert_u32_to_float4(kit.colours.accent), key
                        )
                        imgui.same_line(kit.px(98))
                        imgui.text(meaning)
                    imgui.dummy((0, kit.px(6)))
                imgui.pop_style_var()
            imgui.end_table()
        self.buttons({"Close": nothing})

    def _lines(self, group: str) -> dict[str, str]:
        if group == "Mouse":
            return _MOUSE
        lines = []
        for name in KEYS[group]:
            if name in _FAMILIES:
                lines.append(_FAMILIES[name])
            elif not (name[-1].isdigit() or name.startswith(("pan-", "nudge-"))):
                label = "Run or Pause" if name == "run" else self.kit.actions.table[name].label
                lines.append((shortcut(name), label.rstrip(".").removeprefix("Draw with the ")))
        return dict(lines)
