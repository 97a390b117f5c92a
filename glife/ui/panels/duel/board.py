"""The duel's board: the position, what the step will do after the move in hand, and each turn."""

import functools
import time

from imgui_bundle import imgui

from glife.core import Rect
from glife.duel import AtOneScreen, Contest, Game, Match, Move
from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.contest import with_click
from glife.duel.game import counts, marked, stepped
from glife.ui.panels.duel.tiles import Point, Tiles, side_colour
from glife.ui.widgets import Kit, faded, packed

_THEIR_MOVE, _STEP = 0.7, 0.3  # Seconds that each is shown for.
_HINT = packed("#2fd672")


class Board:
    def __init__(self, kit: Kit, match: Match) -> None:
        self._kit, self._number = kit, match.number
        self.shown = match.game  # It lags the match while turns are played out.
        self.outlook: tuple[int, int] | None = None  # The counts after the coming step.
        self._since: float | None = None

    def draw(self, duel: Contest, room: Rect) -> Rect:
        """Returns the part of `room` that it takes."""
        kit = self._kit
        self._side = side = max(min(room.width // WIDTH, room.height // HEIGHT), 1)
        (x, y), size = room.centre, (side * WIDTH, side * HEIGHT)
        rect = self._rect = Rect(round(x - size[0] / 2), round(y - size[1] / 2), *size)
        edge = rect.grown(kit.px(6))
        imgui.get_window_draw_list().add_rect_filled(
            edge[:2], (edge.right, edge.bottom), kit.colours.canvas, kit.px(10)
        )
        imgui.set_cursor_screen_pos(rect[:2])
        imgui.invisible_button("board", size)
        pointed = self._pointed() if imgui.is_item_hovered() else None
        left, right = (imgui.is_item_clicked(button) for button in (0, 1))
        if (left or right) and self.shown.turn != duel.match.game.turn:
            # It only skips ahead, since it was aimed at a position that has gone.
            self.shown, self._since = duel.match.game, None
        elif right:
            duel.start_over()
        elif left and pointed is not None:
            kit.later(functools.partial(duel.click, pointed))
        if not self._play_out(duel):
            self._show_the_choice(duel, pointed)
        return rect

    def _pointed(self) -> int:
        x, y = imgui.get_mouse_pos()
        column, row = int(x - self._rect.x) // self._side, int(y - self._rect.y) // self._side
        return min(max(column, 0), WIDTH - 1) + WIDTH * min(max(row, 0), HEIGHT - 1)

    def _play_out(self, duel: Contest) -> bool:
        """False if there is no turn left to show."""
        match, game, now = duel.match, self.shown, time.monotonic()
        if match.number != self._number or not 0 < match.game.turn - game.turn <= 2:
            self.shown, self._number, self._since = match.game, match.number, None
            return False
        after = match.game.line()[game.turn + 1]
        self._since = self._since or now
        pause = 0 if game.side in duel.sides else _THEIR_MOVE
        share = min(max((now - self._since - pause) / _STEP, 0), 1)
        self._draw(game, after.move, share * share * (3 - 2 * share))
        if share == 1:
            self.shown, self._since = after, None
        self._kit.redraw_in(0)
        return True

    def _show_the_choice(self, duel: Contest, pointed: int | None) -> None:
        game, chosen = self.shown, duel.chosen
        if duel.can_move and pointed is not None and pointed not in chosen:
            chosen = with_click(game, chosen, pointed)
        tiles = self._draw(game, chosen, 0)
        if isinstance(duel, AtOneScreen):
            for cell in duel.hint or ():
                tiles.ring(self._centre(cell), _HINT, 3.5)
        if not chosen and game.before and game.before.side not in duel.sides:
            for cell in game.move:
                tiles.ring(self._centre(cell), side_colour(self._kit, game.before.side), 1.5)

    def _draw(self, game: Game, move: Move, share: float) -> Tiles:
        tiles, text = Tiles(self._kit, self._side), self._kit.colours.text
        now = marked(game.states, game.side, move)
        coming, otherwise = (game.states,) * 2 if game.over else map(stepped, (now, game.states))
        self.outlook = None if game.over else counts(coming)
        squares = zip(*(a.ravel().tolist() for a in (now, coming, otherwise)), strict=True)
        for cell, (state, next_state, without_the_move) in enumerate(squares):
            centre = self._centre(cell)
            tiles.draw(centre, state, next_state, share)
            if cell in move and share < 0.5:
                if not state:
                    tiles.ghost(centre, int(game.states.flat[cell]))
                tiles.ring(centre, text, 3)
            elif next_state != without_the_move and not share:
                tiles.ring(centre, faded(text, 0.7), 1.5)
        return tiles

    def _centre(self, cell: int) -> Point:
        row, column = divmod(cell, WIDTH)
        return self._rect.x + (column + 0.5) * self._side, self._rect.y + (row + 0.5) * self._side
