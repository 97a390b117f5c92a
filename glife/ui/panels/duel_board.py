"""The duel's board on screen: its squares, the preview of a move, and the animation of turns.

A square's state is 0 if it is empty, or else one more than the side whose cell it holds.
"""

import functools
import time

from imgui_bundle import imgui

from glife.core import Rect
from glife.duel import Contest, Game, LocalContest, Match, Move
from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.contest import apply_click
from glife.duel.game import apply_move, count_populations, step_board
from glife.render.colours import TEAM_COLOURS
from glife.ui.context import Point, UiContext, clamp
from glife.ui.style import pack_colour, with_opacity

# Sizes as fractions of a square's side.
_CELL_SIZE = 0.92
_NEXT_STATE_SIZE = 0.3  # The small square in the middle that shows the next generation's state.
_CROSS_HALF_SIZE = 0.3

# Thicknesses in logical pixels.
THIN_OUTLINE = 1.5
_MOVE_OUTLINE = 3
_HINT_OUTLINE = 3.5
_CROSS_THICKNESS = 2.5

AFFECTED_OUTLINE_OPACITY = 0.7  # Round a square whose next state is changed by the move.
_HINT_COLOUR = pack_colour("#2fd672")

_OPPONENT_MOVE_SECONDS = 0.7  # How long the opponent's move is shown before the step.
_STEP_SECONDS = 0.3  # The length of the animation of a generation.
_MAX_ANIMATED_TURNS = 2  # If the board is further behind the match, it skips ahead.


def side_colour(ui: UiContext, side: int) -> int:
    """Return the packed colour of side 0 or 1, in the shade that suits the theme."""
    return pack_colour(TEAM_COLOURS[ui.editor.appearance.theme.is_light][side])


class SquareRenderer:
    """The shapes that are drawn on one square, for squares of a given size in pixels."""

    def __init__(self, ui: UiContext, square_size: float) -> None:
        self._draw_list = imgui.get_window_draw_list()
        self._square_size = square_size
        self._scale = ui.scale
        self._state_colours = ui.colours.panel, side_colour(ui, 0), side_colour(ui, 1)

    def draw_cell(self, centre: Point, state: int, next_state: int, progress: float = 0.0) -> None:
        """Draw a square's state, with its next state as a small square inside if that differs.

        As the step's `progress` goes from 0 to 1, the small square grows to cover the large one.
        """
        if progress >= 1:
            state = next_state
        self._fill(centre, _CELL_SIZE, self._state_colours[state])
        if next_state != state:
            size = _NEXT_STATE_SIZE + (_CELL_SIZE - _NEXT_STATE_SIZE) * progress
            self._fill(centre, size, self._state_colours[next_state])

    def draw_cross(self, centre: Point, state: int) -> None:
        """Draw a cross in a state's colour, to mark a cell that the move removes."""
        x, y = centre
        half = self._square_size * _CROSS_HALF_SIZE
        colour = with_opacity(self._state_colours[state], 0.8)
        for dy in (-half, half):
            ends = (x - half, y - dy), (x + half, y + dy)
            self._draw_list.add_line(*ends, colour, _CROSS_THICKNESS * self._scale)

    def draw_outline(self, centre: Point, colour: int, thickness: float) -> None:
        """Draw an outline round a square, with a thickness in logical pixels."""
        corners = self._corners(centre, _CELL_SIZE)
        rounding = self._square_size * 0.16
        self._draw_list.add_rect(*corners, colour, rounding, thickness=thickness * self._scale)

    def _fill(self, centre: Point, relative_size: float, colour: int) -> None:
        rounding = self._square_size * relative_size * 0.17
        self._draw_list.add_rect_filled(*self._corners(centre, relative_size), colour, rounding)

    def _corners(self, centre: Point, relative_size: float) -> tuple[Point, Point]:
        x, y = centre
        half = self._square_size * relative_size / 2
        return (x - half, y - half), (x + half, y + half)


class DuelBoard:
    """The widget that shows a match's position, takes the clicks of a move, and animates turns."""

    def __init__(self, ui: UiContext, match: Match) -> None:
        self._ui = ui
        self._game_number = match.game_number
        self.shown_game = match.game  # It lags behind the match while turns are animated.
        self.next_counts: tuple[int, int] | None = None  # Each side's cells after the next step.
        self._animation_started_at: float | None = None

    def draw(self, contest: Contest, area: Rect) -> Rect:
        """Draw the board as large as fits in the middle of `area`, and return its rectangle."""
        ui = self._ui
        self._square_size = max(min(area.width // WIDTH, area.height // HEIGHT), 1)
        width = self._square_size * WIDTH
        height = self._square_size * HEIGHT
        x, y = area.centre
        self._rect = Rect(round(x - width / 2), round(y - height / 2), width, height)
        frame = self._rect.grown(ui.px(6))
        imgui.get_window_draw_list().add_rect_filled(
            frame[:2], (frame.right, frame.bottom), ui.colours.canvas, rounding=ui.px(10)
        )
        imgui.set_cursor_screen_pos(self._rect[:2])
        imgui.invisible_button("board", (width, height))
        hovered_cell = self._cell_under_pointer() if imgui.is_item_hovered() else None
        self._handle_clicks(contest, hovered_cell)
        if not self._animate_turn(contest):
            self._draw_move_preview(contest, hovered_cell)
        return self._rect

    def _handle_clicks(self, contest: Contest, hovered_cell: int | None) -> None:
        left_clicked = imgui.is_item_clicked(imgui.MouseButton_.left)
        right_clicked = imgui.is_item_clicked(imgui.MouseButton_.right)
        if (left_clicked or right_clicked) and self.shown_game.turn != contest.match.game.turn:
            # The click only skips the animation, since it was aimed at a position that has gone.
            self._show_game(contest.match.game)
        elif right_clicked:
            contest.clear_partial_move()
        elif left_clicked and hovered_cell is not None:
            self._ui.scheduler.defer(functools.partial(contest.click, hovered_cell))

    def _show_game(self, game: Game) -> None:
        """Make this the position on screen, and end any animation."""
        self.shown_game = game
        self._animation_started_at = None

    def _cell_under_pointer(self) -> int:
        """Return the index, row by row, of the square that is nearest to the pointer."""
        x, y = imgui.get_mouse_pos()
        column = clamp(int(x - self._rect.x) // self._square_size, 0, WIDTH - 1)
        row = clamp(int(y - self._rect.y) // self._square_size, 0, HEIGHT - 1)
        return row * WIDTH + column

    def _animate_turn(self, contest: Contest) -> bool:
        """Draw a frame of the next turn that has not been shown. Return False if there is none."""
        match = contest.match
        game = self.shown_game
        turns_behind = match.game.turn - game.turn
        if match.game_number != self._game_number or not 0 < turns_behind <= _MAX_ANIMATED_TURNS:
            self._game_number = match.game_number
            self._show_game(match.game)
            return False
        next_game = match.game.history()[game.turn + 1]
        now = time.monotonic()
        self._animation_started_at = self._animation_started_at or now
        delay = 0 if game.side in contest.local_sides else _OPPONENT_MOVE_SECONDS
        progress = clamp((now - self._animation_started_at - delay) / _STEP_SECONDS, 0, 1)
        smoothstep = progress * progress * (3 - 2 * progress)
        self._draw_squares(SquareRenderer(self._ui, self._square_size), next_game.move, smoothstep)
        if progress == 1:
            self._show_game(next_game)
        self._ui.scheduler.redraw_in(0)
        return True

    def _draw_move_preview(self, contest: Contest, hovered_cell: int | None) -> None:
        """Draw the board with the move so far, any hint, and the opponent's last move."""
        game = self.shown_game
        move = contest.partial_move
        if contest.can_move and hovered_cell is not None and hovered_cell not in move:
            move = apply_click(game, move, hovered_cell)
        renderer = SquareRenderer(self._ui, self._square_size)
        self._draw_squares(renderer, move, progress=0)
        if isinstance(contest, LocalContest):
            for cell in contest.hint or ():
                renderer.draw_outline(self._square_centre(cell), _HINT_COLOUR, _HINT_OUTLINE)
        if not move and game.previous and game.previous.side not in contest.local_sides:
            colour = side_colour(self._ui, game.previous.side)
            for cell in game.move:
                renderer.draw_outline(self._square_centre(cell), colour, THIN_OUTLINE)

    def _draw_squares(self, renderer: SquareRenderer, move: Move, progress: float) -> None:
        """Draw the shown position after `move`, and `progress` of the way through the step."""
        game = self.shown_game
        text_colour = self._ui.colours.text
        states = apply_move(game.states, game.side, move)
        next_states = game.states if game.is_over else step_board(states)
        next_states_after_pass = game.states if game.is_over else step_board(game.states)
        self.next_counts = None if game.is_over else count_populations(next_states)
        arrays = states, next_states, next_states_after_pass
        squares = zip(*(array.ravel().tolist() for array in arrays), strict=True)
        for cell, (state, next_state, next_state_after_pass) in enumerate(squares):
            centre = self._square_centre(cell)
            renderer.draw_cell(centre, state, next_state, progress)
            if cell in move and progress < 0.5:
                if not state:
                    renderer.draw_cross(centre, int(game.states.flat[cell]))
                renderer.draw_outline(centre, text_colour, _MOVE_OUTLINE)
            elif next_state != next_state_after_pass and progress == 0:
                colour = with_opacity(text_colour, AFFECTED_OUTLINE_OPACITY)
                renderer.draw_outline(centre, colour, THIN_OUTLINE)

    def _square_centre(self, cell: int) -> Point:
        row, column = divmod(cell, WIDTH)
        size = self._square_size
        return self._rect.x + (column + 0.5) * size, self._rect.y + (row + 0.5) * size
