"""What is laid over the cells to explain them: the ghost, and the next births and deaths."""

import math
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect, Snapshot, toggled
from glife.editor.sparing import Sparing
from glife.engine.preview import Outlook, outlook
from glife.ui.widgets import Kit, faded
from glife.ui.widgets.numbers import count_text
from glife.ui.widgets.style import packed

_GHOST = packed("#ff4fb8")
_BORN, _DYING = packed("#22c58b"), packed("#f2552c")  # Their shapes differ too.
_SHAPES_FROM, _COUNTS_FROM, _OUTLOOK_FROM = 6, 20, 1  # Pixels a cell.
_GRAIN = 8  # Pixels of a mask to a cell that has a shape.
_COMPARED_BYTES = 2**24


class _Mask(NamedTuple):
    rect: Rect
    texture: int
    colour: int


class Overlays:
    def __init__(self, kit: Kit) -> None:
        self._kit, self._editor = kit, kit.editor
        self._masks: dict[str, list[_Mask]] = {"ghost": [], "outlook": []}
        self._ghost: Sparing[None] = Sparing()
        self._differences: Sparing[int | None] = Sparing()
        self._foreseen: tuple[object, Outlook | None] = None, None

    def draw(self) -> None:
        kit, editor, canvas = self._kit, self._editor, self._kit.canvas
        look, camera = editor.appearance, editor.tab.viewport.camera
        self._view, self._zoom = camera.visible(canvas[2:]), camera.zoom
        if ghost := self._editor.tab.ghost:
            kit.spared(self._ghost, (id(ghost), self._view), lambda: self._mask_the_ghost(ghost))
        else:
            self._ghost = Sparing()
            self._replace("ghost", [])
        marking = look.outlook and self._zoom >= _OUTLOOK_FROM and not editor.tab.jobs.current
        subject = marking and (editor.tab.selection.state[:2], self._view)
        if subject != self._foreseen[0]:
            self._foreseen = subject, self._mask_the_outlook() if marking else None
            if not self._foreseen[1]:
                self._replace("outlook", [])

        for ink in kit.over_the_cells():
            for rect, texture, colour in (*self._masks["ghost"], *self._masks["outlook"]):
                ink.add_image(imgui.ImTextureRef(texture), *kit.corners(rect), col=colour)
            if (next_up := self._foreseen[1]) and self._zoom >= kit.px(_COUNTS_FROM):
                self._counts(next_up)
        if ghost or look.outlook:
            self._legend()

    def _replace(self, name: str, layers: list[tuple[Rect, NDArray[np.uint8], int]]) -> None:
        painter = self._kit.painter
        for mask in self._masks[name]:
            painter.remove(mask.texture)
        self._masks[name] = [
            _Mask(rect, painter.add_mask(cover), colour) for rect, cover, colour in layers
        ]

    def _shaped(self, cells: NDArray[np.uint8], shape: str) -> NDArray[np.uint8]:
        if self._zoom < _SHAPES_FROM:
            return cells * np.uint8(150 if shape == "frame" else 230)
        grain = max(_GRAIN, min(int(self._zoom), 32))
        off = abs(np.arange(grain) + 0.5 - grain / 2) / grain * 2
        radius, ring = np.hypot.outer(off, off), np.maximum.outer(off, off)
        stamps = {
            "frame": np.where(ring > 0.72, 255, 50),
            "dot": np.clip((0.8 - radius) * grain / 2 + 0.5, 0, 1) * 235,
            "square": np.full(ring.shape, 235),
        }
        return np.kron(cells, stamps[shape].astype(np.uint8)).astype(np.uint8, copy=False)

    def _mask_the_ghost(self, ghost: Snapshot) -> None:
        seen = ghost.clipped(self._view)
        if not (box := seen.bounds):
            self._replace("ghost", [])
        elif self._zoom >= 1:
            cover = self._shaped(seen.cells.blocks().to_array(box), "frame")
            self._replace("ghost", [(box, cover, _GHOST)])
        else:
            size = (max(1, math.floor(side * self._zoom)) for side in box[2:])
            self._replace("ghost", [(box, formats.preview(seen, *size), faded(_GHOST, 0.6))])

    def _mask_the_outlook(self) -> Outlook | None:
        engine = self._editor.tab.engine
        lively = engine.bounds and engine.bounds.grown(1)
        area = self._view if engine.topology.bounded else lively and lively.intersection(self._view)
        if found := area and outlook(engine, area):
            born, dying = self._shaped(found.born, "dot"), self._shaped(found.dying, "square")
            self._replace("outlook", [(found.rect, born, _BORN), (found.rect, dying, _DYING)])
        return found or None

    def _counts(self, found: Outlook) -> None:
        kit, ink, font = self._kit, imgui.get_background_draw_list(), imgui.get_font()
        size, ((left, top), _) = float(round(self._zoom * 0.3) * 2), kit.corners(found.rect)
        width = kit.text_width("0", size)
        for y, x in np.argwhere(found.neighbours | found.alive).tolist():
            filled = found.alive[y, x] or found.born[y, x]
            place = (
                left + (x + 0.5) * self._zoom - width / 2,
                top + (y + 0.5) * self._zoom - size / 2,
            )
            colour = kit.colours.canvas if filled else faded(kit.colours.dim, 0.8)
            if not filled and self._editor.tab.engine.rule.states > 2:  # It may lie on any colour.
                colour, corner = kit.colours.text, (place[0] + width, place[1] + size)
                ink.add_rect_filled(place, corner, faded(kit.colours.canvas, 0.6), size / 4)
            ink.add_text(font, size, place, colour, str(found.neighbours[y, x]))

    def _legend(self) -> None:
        kit, look = self._kit, self._editor.appearance
        with kit.card("legend", 0.5, down=1):
            if self._editor.tab.ghost:
                _key(
                    kit,
                    _GHOST,
                    f"Ghost of generation {count_text(self._editor.tab.ghost.generation)}",
                )
                imgui.text_disabled(self._comparison(self._editor.tab.ghost))
                imgui.same_line()
                kit.text_button("clear-ghost", "Clear")
            if look.outlook:
                _key(kit, _BORN, "About to be born", round_=True)
                _key(kit, _DYING, "About to die")
                far = self._zoom < kit.px(_COUNTS_FROM)
                imgui.text_disabled("Zoom in for more" if far else "Numbers: live neighbours")

    def _comparison(self, ghost: Snapshot) -> str:
        editor = self._editor

        def differences() -> int | None:
            if not editor.tab.engine.saves_within(_COMPARED_BYTES):
                return None
            return toggled([editor.tab.engine.save().cells, ghost.cells]).population

        if editor.tab.session.running or editor.tab.jobs.current:
            return ""
        count = self._kit.spared(
            self._differences, (id(ghost), editor.tab.selection.state[:2]), differences
        )
        if count is None:
            return ""
        return f"{count_text(count)} differ{'s' * (count == 1)}" if count else "No cell differs"


def _key(kit: Kit, colour: int, text: str, *, round_: bool = False) -> None:
    side, (x, y) = kit.px(12), imgui.get_cursor_screen_pos()
    top = y + (imgui.get_frame_height() - side) // 2
    ink = imgui.get_window_draw_list()
    ink.add_rect_filled((x, top), (x + side, top + side), colour, side / 2 * round_)
    imgui.dummy((side, side))
    imgui.same_line(0, kit.px(5))
    imgui.align_text_to_frame_padding()
    imgui.text(text)
    imgui.same_line()
