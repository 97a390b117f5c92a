"""The duel's screen, which fills the window: whose turn it is, the board, and the sidebar."""

import functools
import time

from imgui_bundle import imgui

from glife.core import Rect
from glife.duel import (
    COLOURS,
    LEVELS,
    ROUNDS,
    AgainstComputer,
    AtOneScreen,
    Contest,
    Game,
    Match,
    Move,
)
from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.contest import prompt, with_click
from glife.duel.film import outcome
from glife.duel.game import TURNS, counts, marked, stepped
from glife.editor.dialogs import Callback
from glife.render import Size
from glife.render.colours import TEAMS
from glife.ui.context import UiContext
from glife.ui.panels.people import list_people
from glife.ui.style import faded, packed
from glife.ui.text import plain

Point = tuple[float, float]

_WHOLE, _PIP = 0.92, 0.3  # Of a square's side.

_THEIR_MOVE, _STEP = 0.7, 0.3  # Seconds that each is shown for.
_HINT = packed("#2fd672")

_RULES = (
    f"Wipe out the other colour, or have more cells after {ROUNDS} rounds.",
    "In your turn, kill any one cell; or give up two of yours for a birth on any empty square; "
    "or pass.",
    "Then Life takes a step. A cell with 2 or 3 neighbours lives on. An empty square with 3 is "
    "born, in the colour that most of them have.",
)
_KEY = (
    (0, 1, "is born at the step"),
    (2, 0, "dies at the step"),
    (0, 0, "your move changes its fate"),
)

_SIDEBAR, _NARROW_SIDEBAR, _HEADER, _MARGIN = 320, 240, 66, 18
_HINTS = {
    0: "Hint: pass.",
    1: "Hint: kill the ringed cell.",
    3: "Hint: click the ringed empty square, then the other two.",
}


def side_colour(ui: UiContext, side: int) -> int:
    return packed(TEAMS[ui.editor.appearance.theme.light][side])


class Tiles:
    def __init__(self, ui: UiContext, side: float) -> None:
        self._ink, self._side, self._scale = imgui.get_window_draw_list(), side, ui.scale
        self._fills = ui.colours.panel, side_colour(ui, 0), side_colour(ui, 1)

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


class Board:
    def __init__(self, ui: UiContext, match: Match) -> None:
        self._ui, self._number = ui, match.number
        self.shown = match.game  # It lags the match while turns are played out.
        self.outlook: tuple[int, int] | None = None  # The counts after the coming step.
        self._since: float | None = None

    def draw(self, duel: Contest, room: Rect) -> Rect:
        """Returns the part of `room` that it takes."""
        ui = self._ui
        self._side = side = max(min(room.width // WIDTH, room.height // HEIGHT), 1)
        (x, y), size = room.centre, (side * WIDTH, side * HEIGHT)
        rect = self._rect = Rect(round(x - size[0] / 2), round(y - size[1] / 2), *size)
        edge = rect.grown(ui.px(6))
        imgui.get_window_draw_list().add_rect_filled(
            edge[:2], (edge.right, edge.bottom), ui.colours.canvas, ui.px(10)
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
            ui.defer(functools.partial(duel.click, pointed))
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
        self._ui.redraw_in(0)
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
                tiles.ring(self._centre(cell), side_colour(self._ui, game.before.side), 1.5)

    def _draw(self, game: Game, move: Move, share: float) -> Tiles:
        tiles, text = Tiles(self._ui, self._side), self._ui.colours.text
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


def draw_sidebar(ui: UiContext, duel: Contest, board: Board, rect: Rect) -> None:
    game, match = board.shown, duel.match
    with ui.panel("duel sidebar", rect, (12, 14)):
        imgui.begin_child("contents")
        with ui.bold(18):
            imgui.text(f"Round {game.round} of {ROUNDS}")
        _at_the_right(f"Game {match.number + 1}")
        wins = match.wins if game.over else match.earlier_wins
        for side in (0, 1):
            _player(ui, duel, board, side, wins[side])
        _course(ui, game)
        _buttons(ui, duel, game)
        if participants := ui.editor.participants:
            imgui.separator()
            list_people(ui, participants, imgui.get_content_region_avail().x)
        imgui.separator()
        _rules(ui)
        ui.note(f"Opening {match.seed + match.number}")
        imgui.end_child()


def _at_the_right(text: str) -> None:
    width = imgui.get_content_region_avail().x
    imgui.same_line(width - imgui.calc_text_size(text).x)
    imgui.text_disabled(text)


def _player(ui: UiContext, duel: Contest, board: Board, side: int, wins: int) -> None:
    game, ink, px, colour = (
        board.shown,
        imgui.get_window_draw_list(),
        ui.px,
        side_colour(ui, side),
    )
    (x, y), width, height = (
        imgui.get_cursor_screen_pos(),
        imgui.get_content_region_avail().x,
        px(54),
    )
    corners = (x + 1, y), (x + width - 1, y + height)
    lit = side == (game.winner if game.over else game.side)
    ink.add_rect_filled(*corners, faded(colour, 0.2 if lit else 0.07), px(8))
    if lit:
        ink.add_rect(*corners, colour, px(8), thickness=1.5 * ui.scale)
    ink.push_clip_rect(corners[0], (x + width - px(88), y + height), True)
    with ui.bold():
        ink.add_text((x + px(12), y + px(8)), colour, plain(duel.names[side]))
    ink.add_text((x + px(12), y + px(29)), ui.colours.dim, f"{wins} game{'s' * (wins != 1)} won")
    ink.pop_clip_rect()
    count = str(game.counts[side])
    with ui.bold(30):
        place = x + width - px(46) - imgui.calc_text_size(count).x, y + px(11)
        ink.add_text(place, colour, count)
    if board.outlook:
        change = f"{board.outlook[side] - game.counts[side]:+}"
        ink.add_text((x + width - px(39), y + px(20)), ui.colours.text, change)
    imgui.dummy((width, height))
    ui.tip("Cells now, and what the coming step will make of that")


def _course(ui: UiContext, game: Game) -> None:
    """Each turn's lead, as a bar in the leader's colour."""
    (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    ink, half, pitch = imgui.get_window_draw_list(), ui.px(22), width / TURNS
    leads = [position.counts[0] - position.counts[1] for position in game.line()[1:]]
    most = max(10, *map(abs, leads), 0)
    ink.add_rect_filled((x, y), (x + width, y + 2 * half), ui.colours.canvas, ui.px(6))
    ink.add_line((x, y + half), (x + width, y + half), ui.colours.line)
    for turn, lead in enumerate(leads):
        top, bottom = sorted((y + half, y + half - (half - 2) * lead / most))
        left = x + turn * pitch
        ink.add_rect_filled((left, top), (left + pitch - 1, bottom), side_colour(ui, lead < 0))
    imgui.dummy((width, 2 * half))
    ui.tip("The lead, turn by turn")


def _buttons(ui: UiContext, duel: Contest, game: Game) -> None:
    def row(buttons: dict[str, Callback | None], lit: str = "") -> None:
        width = (imgui.get_content_region_avail().x + ui.px(8)) / len(buttons) - ui.px(8)
        for label, callback in buttons.items():
            imgui.begin_disabled(callback is None)
            ground = ui.colours.chosen if label == lit else ui.colours.field
            imgui.push_style_color(imgui.Col_.button, ground)
            if imgui.button(label, (width, ui.px(28))) and callback:
                ui.defer(callback)
            imgui.pop_style_color()
            imgui.end_disabled()
            imgui.same_line()
        imgui.new_line()

    def action(name: str) -> Callback | None:
        return functools.partial(ui.actions.perform, name) if ui.enabled(name) else None

    buttons: dict[str, Callback | None]
    if game.over:
        may = not duel.hold_up and any(not duel.eager[side] for side in duel.sides)
        buttons = {"Rematch": duel.rematch if may and duel.match.game.over else None}
    else:
        buttons = {"Pass": functools.partial(duel.play, ()) if duel.can_move else None}
        if isinstance(duel, AtOneScreen):
            buttons["Hint"] = duel.think if duel.can_move and not duel.thinking else None
    if isinstance(duel, AtOneScreen):
        buttons["Undo"] = duel.take_back if duel.last_choice else None
    row(buttons, "Rematch")
    row({"Save as a GIF...": action("save-game"), "Leave": action("leave")})
    if isinstance(duel, AgainstComputer):
        levels = {
            level.capitalize(): functools.partial(setattr, duel, "level", level) for level in LEVELS
        }
        row({**levels}, duel.level.capitalize())


def _rules(ui: UiContext) -> None:
    with ui.bold():
        imgui.text("How to play")
    for rule in _RULES:
        ui.note(rule, ui.colours.text)
    side = ui.px(22)
    for now, coming, meaning in _KEY:
        (x, y), tiles = imgui.get_cursor_screen_pos(), Tiles(ui, side)
        centre = x + side / 2, y + side / 2
        tiles.draw(centre, now, coming)
        if not now:
            tiles.ring(centre, ui.colours.line if coming else faded(ui.colours.text, 0.7), 1.5)
        imgui.dummy((side, side))
        imgui.same_line()
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + ui.px(3))
        ui.note(meaning)


class DuelScreen:
    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._shown: tuple[Contest, Board] | None = None

    def draw(self, duel: Contest, size: Size) -> None:
        ui, px, (width, height) = self._ui, self._ui.px, size
        if not self._shown or self._shown[0] is not duel:
            self._shown = duel, Board(ui, duel.match)
        board, sidebar = self._shown[1], px(_SIDEBAR if width >= px(900) else _NARROW_SIDEBAR)
        left = Rect(0, 0, max(width - sidebar, 1), height)
        ui.set_canvas(left)
        with ui.panel("duel", left, (0, 0)):
            margin, header = px(_MARGIN), px(_HEADER)
            rect = board.draw(
                duel, Rect(margin, header, left.width - 2 * margin, height - header - margin)
            )
            title, colour, remark = self._headline(duel, board.shown)
            imgui.set_cursor_screen_pos((rect.x, rect.y - header + px(8)))
            imgui.begin_group()
            with ui.bold(22):
                imgui.text_colored(imgui.color_convert_u32_to_float4(colour), plain(title))
            imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - px(5))
            imgui.text_disabled(plain(remark[:1].upper() + remark[1:]))
            imgui.end_group()
        draw_sidebar(ui, duel, board, Rect(left.right, 0, sidebar, height))

    def _headline(self, duel: Contest, game: Game) -> tuple[str, int, str]:
        ui, side = self._ui, game.side
        if game.over:
            winner = game.winner
            colour = ui.colours.text if winner is None else side_colour(ui, winner)
            how = f"{max(game.counts)} to {min(game.counts)}, in round {game.round}"
            won = "You win" if duel.sides == (winner,) else outcome(game, duel.names)
            eager = [
                name for name, is_eager in zip(duel.names, duel.eager, strict=True) if is_eager
            ]
            then = duel.hold_up or (eager and f"{eager[0]} asks for a rematch") or ""
            return won, colour, f"{how}. {then[:1].upper()}{then[1:]}"
        if duel.hold_up:
            return (
                "The duel has ended" if duel.abandoned else "Waiting",
                ui.colours.text,
                duel.hold_up,
            )
        title = (
            f"Your move, as {COLOURS[side]}"
            if duel.sides == (side,)
            else f"{duel.names[side]} to move"
        )
        if side not in duel.sides:
            remark = "You are watching." * (not duel.sides)
        elif isinstance(duel, AtOneScreen) and duel.hint is not None and not duel.chosen:
            remark = _HINTS[len(duel.hint)]
        else:
            remark = prompt(game, duel.chosen)
        return title, side_colour(ui, side), remark
