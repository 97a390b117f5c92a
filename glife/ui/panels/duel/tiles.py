"""One square of the duel's board, with a small one inside for what the step will make of it."""

from imgui_bundle import imgui

from glife.render.colours import TEAMS
from glife.ui.widgets import Kit, faded, packed

Point = tuple[float, float]

_WHOLE, _PIP = 0.92, 0.3  # Of a square's side.


def side_colour(kit: Kit, side: int) -> int:
    return packed(TEAMS[kit.editor.appearance.theme.light][side])


class Tiles:
    def __init__(self, kit: Kit, side: float) -> None:
        self._ink, self._side, self._scale = imgui.get_window_draw_list(), side, kit.scale
        self._fills = kit.colours.panel, side_colour(kit, 0), side_colour(kit, 1)

    def draw(self, centre: Point, now: int, coming: int, stepped: float = 0.0) -> None:
        """As the step is made, from 0 to 1, the small square grows to fill the large."""
        self._fill(centre, _WHOLE, self._fills[now if stepped < 1 else coming])
        if coming != now and stepped < 1:
            self._fill(centre, _PIP + (_WHOLE - _PIP) * stepped, self._fills[coming])

    def ghost(self, centre: Point, state: int) -> None:
        """A cell that the move takes away."""
        (x, y), reach = centre, self._side * 0.3
        for lean in (-reach, reach):
            ends = (x - reach, y - lean), (x + reach, y + lean)
            self._ink.add_line(*ends, faded(self._fills[state], 0.8), 2.5 * self._scale)

    def ring(self, centre: Point, colour: int, thickness: float) -> None:
        corners = self._corners(centre, _WHOLE)
        self._ink.add_rect(*corners, colour, self._side * 0.16, thickness=thickness * self._scale)

    def _fill(self, centre: Point, share: float, colour: int) -> None:
        self._ink.add_rect_filled(*self._corners(centre, share), colour, self._side * share * 0.17)

    def _corners(self, centre: Point, share: float) -> tuple[Point, Point]:
        (x, y), half = centre, self._side * share / 2
        return (x - half, y - half), (x + half, y + half)
