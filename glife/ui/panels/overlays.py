"""What is drawn over the cells: the ghost, births and deaths, census marks, labels and captions."""

import math
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from glife import formats
from glife.core import Rect, Snapshot, toggled
from glife.editor.census import Boxes
from glife.engine.preview import Outlook, outlook
from glife.recording.shot import CAPTION_PLACES
from glife.ui.context import ThrottledValue, UiContext
from glife.ui.style import faded, packed
from glife.ui.text import count_text, plain

_GHOST = packed("#ff4fb8")
_BORN, _DYING = packed("#22c58b"), packed("#f2552c")  # Their shapes differ too.
_SHAPES_FROM, _COUNTS_FROM, _OUTLOOK_FROM = 6, 20, 1  # Pixels a cell.
_GRAIN = 8  # Pixels of a mask to a cell that has a shape.
_COMPARED_BYTES = 2**24

_MOST_RINGS = 500  # More become dots in one picture.
_DOT, _LEAST_RADIUS, _LARGEST_RADIUS = 3, 6, 1e4  # Pixels.


class _Mask(NamedTuple):
    rect: Rect
    texture: int
    colour: int


class Overlays:
    def __init__(self, ui: UiContext) -> None:
        self._ui, self._editor = ui, ui.editor
        self._masks: dict[str, list[_Mask]] = {"ghost": [], "outlook": []}
        self._ghost: ThrottledValue[None] = ThrottledValue()
        self._differences: ThrottledValue[int | None] = ThrottledValue()
        self._foreseen: tuple[object, Outlook | None] = None, None

    def draw(self) -> None:
        ui, editor, canvas = self._ui, self._editor, self._ui.canvas
        look, camera = editor.appearance, editor.tab.viewport.camera
        self._view, self._zoom = camera.visible(canvas[2:]), camera.zoom
        if ghost := self._editor.tab.ghost:
            ui.throttled(self._ghost, (id(ghost), self._view), lambda: self._mask_the_ghost(ghost))
        else:
            self._ghost = ThrottledValue()
            self._replace("ghost", [])
        marking = (
            look.step_preview_shown and self._zoom >= _OUTLOOK_FROM and not editor.tab.jobs.current
        )
        subject = marking and (editor.tab.selection.state[:2], self._view)
        if subject != self._foreseen[0]:
            self._foreseen = subject, self._mask_the_outlook() if marking else None
            if not self._foreseen[1]:
                self._replace("outlook", [])

        for ink in ui.over_the_cells():
            for rect, texture, colour in (*self._masks["ghost"], *self._masks["outlook"]):
                ink.add_image(imgui.ImTextureRef(texture), *ui.corners(rect), col=colour)
            if (next_up := self._foreseen[1]) and self._zoom >= ui.px(_COUNTS_FROM):
                self._counts(next_up)
        if ghost or look.step_preview_shown:
            self._legend()

    def _replace(self, name: str, layers: list[tuple[Rect, NDArray[np.uint8], int]]) -> None:
        imgui_renderer = self._ui.imgui_renderer
        for mask in self._masks[name]:
            imgui_renderer.remove(mask.texture)
        self._masks[name] = [
            _Mask(rect, imgui_renderer.add_mask(cover), colour) for rect, cover, colour in layers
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
        ui, ink, font = self._ui, imgui.get_background_draw_list(), imgui.get_font()
        size, ((left, top), _) = float(round(self._zoom * 0.3) * 2), ui.corners(found.rect)
        width = ui.text_width("0", size)
        for y, x in np.argwhere(found.neighbours | found.alive).tolist():
            filled = found.alive[y, x] or found.born[y, x]
            place = (
                left + (x + 0.5) * self._zoom - width / 2,
                top + (y + 0.5) * self._zoom - size / 2,
            )
            colour = ui.colours.canvas if filled else faded(ui.colours.dim, 0.8)
            if not filled and self._editor.tab.engine.rule.states > 2:  # It may lie on any colour.
                colour, corner = ui.colours.text, (place[0] + width, place[1] + size)
                ink.add_rect_filled(place, corner, faded(ui.colours.canvas, 0.6), size / 4)
            ink.add_text(font, size, place, colour, str(found.neighbours[y, x]))

    def _legend(self) -> None:
        ui, look = self._ui, self._editor.appearance
        with ui.card("legend", 0.5, down=1):
            if self._editor.tab.ghost:
                _key(
                    ui,
                    _GHOST,
                    f"Ghost of generation {count_text(self._editor.tab.ghost.generation)}",
                )
                imgui.text_disabled(self._comparison(self._editor.tab.ghost))
                imgui.same_line()
                ui.text_button("clear-ghost", "Clear")
            if look.step_preview_shown:
                _key(ui, _BORN, "About to be born", round_=True)
                _key(ui, _DYING, "About to die")
                far = self._zoom < ui.px(_COUNTS_FROM)
                imgui.text_disabled("Zoom in for more" if far else "Numbers: live neighbours")

    def _comparison(self, ghost: Snapshot) -> str:
        editor = self._editor

        def differences() -> int | None:
            if not editor.tab.engine.saves_within(_COMPARED_BYTES):
                return None
            return toggled([editor.tab.engine.save().cells, ghost.cells]).population

        if editor.tab.session.running or editor.tab.jobs.current:
            return ""
        count = self._ui.throttled(
            self._differences, (id(ghost), editor.tab.selection.state[:2]), differences
        )
        if count is None:
            return ""
        return f"{count_text(count)} differ{'s' * (count == 1)}" if count else "No cell differs"


def _key(ui: UiContext, colour: int, text: str, *, round_: bool = False) -> None:
    side, (x, y) = ui.px(12), imgui.get_cursor_screen_pos()
    top = y + (imgui.get_frame_height() - side) // 2
    ink = imgui.get_window_draw_list()
    ink.add_rect_filled((x, top), (x + side, top + side), colour, side / 2 * round_)
    imgui.dummy((side, side))
    imgui.same_line(0, ui.px(5))
    imgui.align_text_to_frame_padding()
    imgui.text(text)
    imgui.same_line()


class Marks:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._shown: tuple[Boxes, object] | None = None  # The boxes, and how they are seen.
        self._rings: list[list[float]] = []
        self._dots: int | None = None  # A texture.

    def draw(self) -> None:
        ui, tour, canvas = self._ui, self._ui.editor.tab.tour, self._ui.canvas
        if not tour.count:
            return
        ink, colours = imgui.get_background_draw_list(), ui.colours
        ink.push_clip_rect(canvas[:2], (canvas.right, canvas.bottom))
        if tour.marks_shown:
            self._place(tour.boxes)
            if self._dots is not None:
                dot = ui.px(_DOT)
                end = (
                    canvas.x + -(-canvas.width // dot) * dot,
                    canvas.y + -(-canvas.height // dot) * dot,
                )
                ink.add_image(imgui.ImTextureRef(self._dots), canvas[:2], end, col=colours.accent)
            for x, y, radius in self._rings:
                self._ring(x, y, radius, colours.accent)
        for x, y, radius in self._in_view(tour.boxes[tour.index : tour.index + 1]).tolist():
            self._ring(x, y, radius + ui.px(4), colours.text)
        ink.pop_clip_rect()

    def _ring(self, x: float, y: float, radius: float, colour: int) -> None:
        """Edged with the ground's colour, to show on any ash."""
        ui, ink = self._ui, imgui.get_background_draw_list()
        centre = ui.canvas.x + x, ui.canvas.y + y
        ink.add_circle(centre, radius, faded(ui.colours.canvas, 0.8), thickness=4 * ui.scale)
        ink.add_circle(centre, radius, colour, thickness=2 * ui.scale)

    def _place(self, boxes: Boxes) -> None:
        ui = self._ui
        view = ui.editor.tab.viewport.camera, ui.canvas, ui.scale
        if self._shown and self._shown[0] is boxes and self._shown[1] == view:
            return
        self._shown, rings = (boxes, view), self._in_view(boxes)
        if self._dots is not None:
            ui.imgui_renderer.remove(self._dots)
        self._rings, self._dots = [], None
        if len(rings) <= _MOST_RINGS:
            self._rings = rings.tolist()
            return
        dot = ui.px(_DOT)
        picture = np.zeros((-(-ui.canvas.height // dot), -(-ui.canvas.width // dot)), np.uint8)
        columns, rows = (rings[:, :2] // dot).astype(np.int64).T
        seen = (columns >= 0) & (columns < picture.shape[1]) & (rows >= 0) & (rows < len(picture))
        picture[rows[seen], columns[seen]] = 255
        self._dots = ui.imgui_renderer.add_mask(picture)

    def _in_view(self, boxes: Boxes) -> NDArray[np.float64]:
        """Rows of x, y and radius, in the canvas's pixels."""
        camera, size = self._ui.editor.tab.viewport.camera, self._ui.canvas[2:]
        anchor = round(camera.x), round(camera.y)
        left, top = camera.pixel_at(*anchor, size)
        xs = (boxes[:, 0] - anchor[0]) * camera.zoom + left
        ys = (boxes[:, 1] - anchor[1]) * camera.zoom + top
        radii = np.maximum((0.71 * boxes[:, 2] + 1) * camera.zoom, self._ui.px(_LEAST_RADIUS))
        seen = (abs(xs - size[0] / 2) < size[0] / 2 + radii) & (radii < _LARGEST_RADIUS)
        seen &= abs(ys - size[1] / 2) < size[1] / 2 + radii
        return np.column_stack([xs[seen], ys[seen], radii[seen]])


def draw_labels(ui: UiContext) -> None:
    for _ in ui.over_the_cells():
        _labels_and_caption(ui)


def _labels_and_caption(ui: UiContext) -> None:
    canvas, ink = ui.canvas, imgui.get_background_draw_list()
    for text, x, y, size, (dx, dy), strength in ui.editor.tab.place_labels(
        canvas[2:], ui.editor.tab.shot_preview.seconds
    ):
        x, y, gap = canvas.x + x, canvas.y + y, size / 4
        if dx or dy:
            ends = ((x + dx * reach, y + dy * reach) for reach in (gap, gap + size))
            ink.add_line(next(ends), next(ends), faded(ui.colours.ink, strength), size / 14)
        place = x + dx * (gap + size), y + dy * (gap + size)
        _plate(
            ui,
            text,
            size,
            place,
            ((1 - dx) / 2, (1 - dy) / 2),
            strength,
            0.85 if dx or dy else 0.4,
        )
    text, height, where = ui.editor.tab.shot_preview.caption
    if text := text or ui.editor.tab.playback.script.caption:
        inner, (across, down) = canvas.grown(-min(canvas[2:]) // 20), CAPTION_PLACES[where]
        place = inner.x + across * inner.width, inner.y + down * inner.height
        size = height or max(11, min(canvas.height // 22, canvas.width // 30))
        _plate(ui, text, size, place, (across, down), 1.0, 0.85)


def _plate(
    ui: UiContext,
    text: str,
    size: float,
    place: tuple[float, float],
    pivot: tuple[float, float],
    strength: float,
    opacity: float,
) -> None:
    # imgui's size is a line's height, and a film's is the letters'. Each size takes room to keep.
    font, pitch = imgui.get_font(), float(round(min(size * 1.17, 160)))
    lines, ink = plain(text, 600).splitlines()[:20], imgui.get_background_draw_list()
    widths = [ui.text_width(line, pitch) for line in lines]
    width, height = max(widths, default=0) + size, pitch * 1.1 * len(lines) + size / 2
    left, top = round(place[0] - pivot[0] * width), round(place[1] - pivot[1] * height)
    ground = faded(ui.colours.canvas, opacity * strength)
    ink.add_rect_filled((left, top), (left + width, top + height), ground, size / 4)
    for number, (line, wide) in enumerate(zip(lines, widths, strict=True)):
        corner = (
            round(left + (width - wide) / 2),
            round(top + size / 4 + pitch * (0.05 + 1.1 * number)),
        )
        ink.add_text(font, pitch, corner, faded(ui.colours.ink, strength), line)
