"""The duel's screen, which fills the window: a headline above the board, and a sidebar.

A *duel* is a game of two-colour Life between two *sides*, numbered 0 and 1. In a *turn*, one side
makes a *move*, and then the board steps one generation. A *round* is a turn for each side. A move
is a tuple of squares: none to pass, one to kill a cell, or three for a birth (the empty square, and
the two cells that are given up for it). Squares are numbered row by row.

A `Game` is one position with its history, and a `Match` is a series of games. A `Contest` is a
match with its players, who may be at this screen, the computer, or on the network.
"""

import functools
import time
from collections.abc import Mapping
from typing import NamedTuple

from imgui_bundle import imgui

from glife.core import Rect
from glife.duel import (
    COLOURS,
    LEVELS,
    ROUNDS,
    ComputerContest,
    Contest,
    Game,
    LocalContest,
    Match,
    Move,
)
from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.contest import apply_click, click_prompt
from glife.duel.game import TURNS, apply_move, count_populations, step_board
from glife.duel.recording import format_outcome
from glife.editor.dialogs import Callback
from glife.editor.messages import capitalise_first
from glife.render import Size
from glife.render.colours import team_colours
from glife.ui import widgets
from glife.ui.context import Point, UiContext, clamp
from glife.ui.panels.chat import ChatBox
from glife.ui.panels.people import draw_people_list
from glife.ui.style import ROUNDING, pack_colour, with_opacity
from glife.ui.text import format_quantity, sanitise

# The duel's board on screen: its squares, the preview of a move, and the animation of turns.
#
# A square's state is 0 if it is empty, 1 for a cell of side 0, and 2 for a cell of side 1.

# Sizes as fractions of a square's width.
_CELL_SIZE = 0.92
_NEXT_STATE_SIZE = 0.3  # The small square in the middle that shows the next generation's state.
_CROSS_HALF_SIZE = 0.3  # Half the width of the cross on a cell that the move removes.

# Thicknesses in logical pixels.
_THIN_OUTLINE_THICKNESS = 1.5
_MOVE_OUTLINE_THICKNESS = 3  # The outline of a square that is part of the move.
_HINT_OUTLINE_THICKNESS = 3.5  # The outline of a square in the move that the Hint button suggests.
_CROSS_THICKNESS = 2.5

# The opacity of the outline of a square whose next state is changed by the move.
_AFFECTED_OUTLINE_OPACITY = 0.7
_HINT_COLOUR = pack_colour("#2fd672")

_OPPONENT_MOVE_SECONDS = 0.7  # How long the opponent's move is shown before the step.
_STEP_SECONDS = 0.3  # The length of the animation of a generation.
# The most turns that may wait to be animated. With more, the display skips to the latest position.
_MAX_ANIMATED_TURNS = 2


def _side_colour(ui: UiContext, side: int) -> int:
    """Return the packed colour of side 0 or 1, in the shade that suits the theme."""
    return pack_colour(team_colours(ui.editor.appearance.theme)[side])


class SquareRenderer:
    """A painter of cells, crosses and outlines, on squares that are `square_size` pixels wide."""

    def __init__(self, ui: UiContext, square_size: float) -> None:
        self._draw_list = imgui.get_window_draw_list()
        self._square_size = square_size
        self._scale = ui.scale
        self._state_colours = ui.colours.panel, _side_colour(ui, 0), _side_colour(ui, 1)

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
        """Fill a rounded square that is `relative_size` times as wide as a board's square."""
        rounding = self._square_size * relative_size * 0.17
        self._draw_list.add_rect_filled(*self._corners(centre, relative_size), colour, rounding)

    def _corners(self, centre: Point, relative_size: float) -> tuple[Point, Point]:
        """Return the top left and bottom right of a square that is scaled by `relative_size`."""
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
        hovered_square = self._square_under_pointer() if imgui.is_item_hovered() else None
        self._handle_clicks(contest, hovered_square)
        if not self._animate_turn(contest):
            self._draw_move_preview(contest, hovered_square)
        return self._rect

    def _handle_clicks(self, contest: Contest, hovered_square: int | None) -> None:
        """Act on a click: skip the animation, add a square to the move, or clear the move.

        `hovered_square` is the square under the pointer, or None if there is none to click.
        """
        left_clicked = imgui.is_item_clicked(imgui.MouseButton_.left)
        if self._ui.is_compact:  # A finger can slide to its square, and see the preview meanwhile.
            left_clicked = imgui.is_item_deactivated() and hovered_square is not None
        right_clicked = imgui.is_item_clicked(imgui.MouseButton_.right)
        if (left_clicked or right_clicked) and self.shown_game.turn != contest.match.game.turn:
            # The click only skips the animation, since it was aimed at a position that has gone.
            self._show_game(contest.match.game)
        elif right_clicked:
            contest.clear_partial_move()
        elif left_clicked and hovered_square is not None:
            self._ui.scheduler.defer(functools.partial(contest.click, hovered_square))

    def _show_game(self, game: Game) -> None:
        """Make this the position on screen, and end any animation."""
        self.shown_game = game
        self._animation_started_at = None

    def _square_under_pointer(self) -> int:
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

    def _draw_move_preview(self, contest: Contest, hovered_square: int | None) -> None:
        """Draw the board with the move so far, any hint, and the opponent's last move."""
        game = self.shown_game
        move = contest.partial_move
        if contest.can_move and hovered_square is not None and hovered_square not in move:
            move = apply_click(game, move, hovered_square)
        renderer = SquareRenderer(self._ui, self._square_size)
        self._draw_squares(renderer, move, progress=0)
        if isinstance(contest, LocalContest):
            for square in contest.hint or ():
                renderer.draw_outline(
                    self._square_centre(square), _HINT_COLOUR, _HINT_OUTLINE_THICKNESS
                )
        if not move and game.previous and game.previous.side not in contest.local_sides:
            colour = _side_colour(self._ui, game.previous.side)
            for square in game.move:
                renderer.draw_outline(self._square_centre(square), colour, _THIN_OUTLINE_THICKNESS)

    def _draw_squares(self, renderer: SquareRenderer, move: Move, progress: float) -> None:
        """Draw the position on screen with `move` made, and its step animated up to `progress`."""
        game = self.shown_game
        text_colour = self._ui.colours.text
        states = apply_move(game.states, game.side, move)
        next_states = game.states if game.is_over else step_board(states)
        next_states_after_pass = game.states if game.is_over else step_board(game.states)
        self.next_counts = None if game.is_over else count_populations(next_states)
        arrays = states, next_states, next_states_after_pass
        squares = zip(*(array.ravel().tolist() for array in arrays), strict=True)
        for square, (state, next_state, next_state_after_pass) in enumerate(squares):
            centre = self._square_centre(square)
            renderer.draw_cell(centre, state, next_state, progress)
            if square in move and progress < 0.5:
                if not state:
                    renderer.draw_cross(centre, int(game.states.flat[square]))
                renderer.draw_outline(centre, text_colour, _MOVE_OUTLINE_THICKNESS)
            elif next_state != next_state_after_pass and progress == 0:
                colour = with_opacity(text_colour, _AFFECTED_OUTLINE_OPACITY)
                renderer.draw_outline(centre, colour, _THIN_OUTLINE_THICKNESS)

    def _square_centre(self, square: int) -> Point:
        row, column = divmod(square, WIDTH)
        size = self._square_size
        return self._rect.x + (column + 0.5) * size, self._rect.y + (row + 0.5) * size


# The headline and the sidebar.

_HOW_TO_PLAY = (
    f"Wipe out the other colour, or have more cells after {ROUNDS} rounds.",
    "In your turn, kill any one cell; or give up two of yours for a birth on any empty square; "
    "or pass.",
    "Then Life takes a step. A cell with 2 or 3 neighbours survives. An empty square with 3 is "
    "born, in the colour that most of them have.",
)
# Each entry is a square's state, its next state, and what such a square means.
_LEGEND = (
    (0, 1, "is born at the step"),
    (2, 0, "dies at the step"),
    (0, 0, "your move changes its fate"),
)
# The text of a hint, by the number of squares in the suggested move.
_HINTS_BY_MOVE_LENGTH = {
    0: "Hint: pass.",
    1: "Hint: kill the ringed cell.",
    3: "Hint: click the ringed empty square, then the other two.",
}
# The least range, in cells, of the axis of the chart of one side's lead over the other.
_MIN_LEAD_AXIS = 10

# Sizes are in logical pixels.
_SIDEBAR_WIDTH = 320
_NARROW_SIDEBAR_WIDTH = 240
_MIN_WIDE_WINDOW_WIDTH = 900  # A narrower window gets the narrow sidebar.
_MIN_WIDTH_FOR_SIDEBAR = 540  # A narrower frame has the sidebar under the board.
_HEADLINE_HEIGHT = 66
_BOARD_MARGIN = 18
_COMPACT_BOARD_MARGIN = 10
_MIN_HEIGHT_UNDER_BOARD = 130  # Of the sidebar, where a narrow frame has it under the board.
_CHAT_HEIGHT = 130
_PLAYER_CARD_HEIGHT = 54  # The height of the box with a player's name and score.
_PLAYER_SCORE_WIDTH = 88  # The width that is kept for the score, at the right of that box.
_LEAD_CHART_HALF_HEIGHT = 22
_BUTTON_HEIGHT = 28
_COMPACT_BUTTON_HEIGHT = 38
_LEGEND_SQUARE_SIZE = 22
_HEADLINE_FONT_SIZE = 22
_COMPACT_HEADLINE_FONT_SIZE = 18
_ROUND_FONT_SIZE = 18
_SCORE_FONT_SIZE = 30


class _Headline(NamedTuple):
    """The two lines above the board, which give the result or say whose turn it is."""

    title: str
    title_colour: int
    subtitle: str


class DuelScreen:
    """The screen that replaces the whole editor during a duel."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._contest: Contest | None = None  # The contest that the board was made for.
        self._board: DuelBoard | None = None
        self._chat = ChatBox(ui)

    def draw(self, contest: Contest, size: Size) -> None:
        """Draw a contest's headline, board and sidebar in a window of this size."""
        ui = self._ui
        if not self._board or self._contest is not contest:
            self._contest = contest
            self._board = DuelBoard(ui, contest.match)
        main_rect, sidebar_rect = _split_frame(ui, size)
        ui.set_canvas(main_rect)
        with widgets.panel(ui, "duel", main_rect, padding=(0, 0)):
            margin = ui.px(_COMPACT_BOARD_MARGIN if ui.is_compact else _BOARD_MARGIN)
            top = ui.px(_HEADLINE_HEIGHT)
            area = Rect(margin, top, main_rect.width - 2 * margin, main_rect.height - top - margin)
            board_rect = self._board.draw(contest, area)
            corner = board_rect.x, board_rect.y - top + ui.px(8)
            imgui.set_cursor_screen_pos((margin, ui.px(6)) if ui.is_compact else corner)
            _draw_headline(ui, _choose_headline(ui, contest, self._board.shown_game))
        _draw_sidebar(ui, contest, self._board, self._chat, sidebar_rect)


def _split_frame(ui: UiContext, size: Size) -> tuple[Rect, Rect]:
    """Return the rectangles of the headline with the board, and of the sidebar.

    On an upright phone the sidebar goes under the board.
    """
    width, height = size
    if width < ui.px(_MIN_WIDTH_FOR_SIDEBAR):
        margin = ui.px(_COMPACT_BOARD_MARGIN)
        board_height = (width - 2 * margin) // WIDTH * HEIGHT
        wanted_height = ui.px(_HEADLINE_HEIGHT) + board_height + margin
        top = max(min(wanted_height, height - ui.px(_MIN_HEIGHT_UNDER_BOARD)), 1)
        return Rect(0, 0, width, top), Rect(0, top, width, max(height - top, 1))
    is_wide = width >= ui.px(_MIN_WIDE_WINDOW_WIDTH)
    sidebar_width = ui.px(_SIDEBAR_WIDTH if is_wide else _NARROW_SIDEBAR_WIDTH)
    left = width - sidebar_width
    return Rect(0, 0, left, height), Rect(left, 0, sidebar_width, height)


def _choose_headline(ui: UiContext, contest: Contest, game: Game) -> _Headline:
    """Return the headline for `game`: its result, why play has stopped, or whose turn it is."""
    if game.is_over:
        return _describe_result(ui, contest, game)
    if contest.blocked_reason:
        title = "The duel has ended" if contest.abandoned else "Waiting"
        return _Headline(title, ui.colours.text, contest.blocked_reason)
    side = game.side
    if contest.local_sides == (side,):
        title = f"Your move, as {COLOURS[side]}"
    else:
        title = f"{contest.names[side]} to move"
    if not contest.local_sides:
        subtitle = "You are watching."
    elif side not in contest.local_sides:
        subtitle = ""
    elif (
        isinstance(contest, LocalContest) and contest.hint is not None and not contest.partial_move
    ):
        subtitle = _HINTS_BY_MOVE_LENGTH[len(contest.hint)]
    else:
        subtitle = click_prompt(game, contest.partial_move)
    return _Headline(title, _side_colour(ui, side), subtitle)


def _describe_result(ui: UiContext, contest: Contest, game: Game) -> _Headline:
    """Return the headline for a finished game: the winner, the score, and any rematch request."""
    winner = game.winner
    title = "You win" if contest.local_sides == (winner,) else format_outcome(game, contest.names)
    colour = ui.colours.text if winner is None else _side_colour(ui, winner)
    score = f"{max(game.populations)} to {min(game.populations)}, in round {game.round}"
    status = contest.blocked_reason
    if not status and any(contest.wants_rematch):
        status = f"{contest.names[contest.wants_rematch.index(True)]} asks for a rematch"
    return _Headline(title, colour, f"{score}. {capitalise_first(status)}")


def _draw_headline(ui: UiContext, headline: _Headline) -> None:
    """Draw the title and the subtitle. In the compact layout, the subtitle may take two lines."""
    imgui.begin_group()
    width = imgui.get_content_region_avail().x
    with widgets.bold_font(
        ui, _COMPACT_HEADLINE_FONT_SIZE if ui.is_compact else _HEADLINE_FONT_SIZE
    ):
        title = widgets.truncate_to_width(sanitise(headline.title), width)
        widgets.coloured_text(title, headline.title_colour)
    widgets.move_cursor_down(-ui.px(5))
    imgui.push_text_wrap_pos(imgui.get_cursor_pos_x() + width - ui.px(8) if ui.is_compact else -1)
    imgui.text_disabled(sanitise(capitalise_first(headline.subtitle)))
    imgui.pop_text_wrap_pos()
    imgui.end_group()


def _draw_sidebar(
    ui: UiContext, contest: Contest, board: DuelBoard, chat: ChatBox, rect: Rect
) -> None:
    """Draw the round, the scores, the buttons, who is connected, their chat, and the rules."""
    game = board.shown_game
    match = contest.match
    with widgets.panel(ui, "duel sidebar", rect, padding=(12, 14)):
        imgui.begin_child("contents")
        with widgets.bold_font(ui, _ROUND_FONT_SIZE):
            imgui.text(f"Round {game.round} of {ROUNDS}")
        game_text = f"Game {match.game_number + 1}"
        imgui.same_line(imgui.get_content_region_avail().x - imgui.calc_text_size(game_text).x)
        imgui.text_disabled(game_text)
        wins = match.wins if game.is_over else match.earlier_wins
        for side in (0, 1):
            _draw_player_card(ui, board, side, contest.names[side], wins[side])
        if ui.is_compact:  # There the buttons must come first, to be in view.
            _draw_buttons(ui, contest, game)
            _draw_lead_chart(ui, game)
        else:
            _draw_lead_chart(ui, game)
            _draw_buttons(ui, contest, game)
        if ui.editor.participants:
            imgui.separator()
            width = imgui.get_content_region_avail().x
            draw_people_list(ui, ui.editor.participants, width)
            chat.draw(ui.editor.participants, width, ui.px(_CHAT_HEIGHT))
        imgui.separator()
        _draw_how_to_play(ui)
        widgets.paragraph(ui, f"Opening {match.seed + match.game_number}")
        imgui.end_child()


def _draw_player_card(ui: UiContext, board: DuelBoard, side: int, name: str, wins: int) -> None:
    """Draw a player's name, games won and population.

    The player to move, or the winner, is highlighted.
    """
    px = ui.px
    game = board.shown_game
    colour = _side_colour(ui, side)
    draw_list = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    width = imgui.get_content_region_avail().x
    height = px(_PLAYER_CARD_HEIGHT)
    right = x + width
    corners = (x + 1, y), (right - 1, y + height)
    is_highlighted = side == (game.winner if game.is_over else game.side)
    background = with_opacity(colour, 0.2 if is_highlighted else 0.07)
    draw_list.add_rect_filled(*corners, background, rounding=px(8))
    if is_highlighted:
        draw_list.add_rect(
            *corners, colour, rounding=px(8), thickness=_THIN_OUTLINE_THICKNESS * ui.scale
        )

    text_left = x + px(12)
    draw_list.push_clip_rect(corners[0], (right - px(_PLAYER_SCORE_WIDTH), y + height), True)
    with widgets.bold_font(ui):
        draw_list.add_text((text_left, y + px(8)), colour, sanitise(name))
    wins_text = f"{format_quantity(wins, 'game')} won"
    draw_list.add_text((text_left, y + px(29)), ui.colours.dim_text, wins_text)
    draw_list.pop_clip_rect()

    count_text = str(game.populations[side])
    with widgets.bold_font(ui, _SCORE_FONT_SIZE):
        count_left = right - px(46) - imgui.calc_text_size(count_text).x
        draw_list.add_text((count_left, y + px(11)), colour, count_text)
    if board.next_counts:
        change_text = f"{board.next_counts[side] - game.populations[side]:+}"
        draw_list.add_text((right - px(39), y + px(20)), ui.colours.text, change_text)
    imgui.dummy((width, height))
    widgets.tooltip(ui, "This player's cells now, and the change at the next step")


def _draw_lead_chart(ui: UiContext, game: Game) -> None:
    """Draw the lead in cells after each turn, as a bar in the leader's colour."""
    draw_list = imgui.get_window_draw_list()
    x, y = imgui.get_cursor_screen_pos()
    width = imgui.get_content_region_avail().x
    half_height = ui.px(_LEAD_CHART_HALF_HEIGHT)
    axis_y = y + half_height
    bar_width = width / TURNS
    leads = [position.populations[0] - position.populations[1] for position in game.history()[1:]]
    largest_lead = max([_MIN_LEAD_AXIS, *map(abs, leads)])
    bottom_right = x + width, axis_y + half_height
    draw_list.add_rect_filled((x, y), bottom_right, ui.colours.canvas, ui.px(ROUNDING))
    draw_list.add_line((x, axis_y), (x + width, axis_y), ui.colours.border)
    for turn, lead in enumerate(leads):
        bar_end = axis_y - (half_height - 2) * lead / largest_lead
        top, bottom = sorted((axis_y, bar_end))
        left = x + turn * bar_width
        colour = _side_colour(ui, 1 if lead < 0 else 0)
        draw_list.add_rect_filled((left, top), (left + bar_width - 1, bottom), colour)
    imgui.dummy((width, 2 * half_height))
    widgets.tooltip(ui, "The lead in cells after each turn")


def _draw_buttons(ui: UiContext, contest: Contest, game: Game) -> None:
    """Draw the rows of buttons: for play, for saving and leaving, and for the computer's level."""

    def action_callback(action: str) -> Callback | None:
        return functools.partial(ui.actions.perform, action) if ui.looks_enabled(action) else None

    buttons: dict[str, Callback | None] = {}
    if game.is_over:
        has_asked = all(contest.wants_rematch[side] for side in contest.local_sides)
        can_ask = contest.match.game.is_over and not (has_asked or contest.blocked_reason)
        buttons["Rematch"] = contest.rematch if can_ask else None
    else:
        buttons["Pass"] = functools.partial(contest.play, ()) if contest.can_move else None
        if isinstance(contest, LocalContest):
            buttons["Hint"] = (
                contest.start_search if contest.can_move and not contest.is_searching else None
            )
    if isinstance(contest, LocalContest):
        buttons["Undo"] = contest.undo if contest.undo_position else None
    if ui.is_compact and ui.editor.participants:  # The chat itself is further down.
        buttons["Chat"] = action_callback("chat")
    _draw_button_row(ui, buttons, highlighted="Rematch")
    labels = {"save-game": "Save as a GIF...", "leave": "Leave"}
    offered = filter(ui.actions.is_offered, labels)
    if action_buttons := {labels[action]: action_callback(action) for action in offered}:
        _draw_button_row(ui, action_buttons)
    if isinstance(contest, ComputerContest):
        level_buttons = {
            level.capitalize(): functools.partial(setattr, contest, "level", level)
            for level in LEVELS
        }
        _draw_button_row(ui, level_buttons, highlighted=contest.level.capitalize())


def _draw_button_row(
    ui: UiContext, buttons: Mapping[str, Callback | None], highlighted: str = ""
) -> None:
    """Draw a button for each label, across the sidebar. One with no callback is disabled.

    `highlighted` is the label of the button to highlight, if any.
    """
    height = ui.px(_COMPACT_BUTTON_HEIGHT if ui.is_compact else _BUTTON_HEIGHT)
    size = widgets.column_width(ui, len(buttons)), height
    for index, (label, callback) in enumerate(buttons.items()):
        if index:
            imgui.same_line()
        imgui.begin_disabled(callback is None)
        if widgets.button(ui, label, size, highlighted=label == highlighted) and callback:
            ui.scheduler.defer(callback)
        imgui.end_disabled()


def _draw_how_to_play(ui: UiContext) -> None:
    """Draw the rules of the duel, and the legend for the marks on its board."""
    with widgets.bold_font(ui):
        imgui.text("How to play")
    for text in _HOW_TO_PLAY:
        widgets.paragraph(ui, text, ui.colours.text)
    size = ui.px(_LEGEND_SQUARE_SIZE)
    renderer = SquareRenderer(ui, size)
    for state, next_state, meaning in _LEGEND:
        x, y = imgui.get_cursor_screen_pos()
        centre = x + size / 2, y + size / 2
        renderer.draw_cell(centre, state, next_state)
        if not state:  # An empty square is of the sidebar's own colour, so it needs an outline.
            affected_colour = with_opacity(ui.colours.text, _AFFECTED_OUTLINE_OPACITY)
            colour = ui.colours.border if next_state else affected_colour
            renderer.draw_outline(centre, colour, _THIN_OUTLINE_THICKNESS)
        imgui.dummy((size, size))
        imgui.same_line()
        widgets.move_cursor_down(ui.px(3))
        widgets.paragraph(ui, meaning)
