"""Beside the duel's board: the score, how it has gone, the buttons, and the rules."""

import functools

from imgui_bundle import imgui

from glife.core import Rect
from glife.duel import LEVELS, ROUNDS, AgainstComputer, AtOneScreen, Contest, Game
from glife.duel.game import TURNS
from glife.editor.dialogs import Deed
from glife.ui.panels.duel.board import Board
from glife.ui.panels.duel.tiles import Tiles, side_colour
from glife.ui.widgets import Kit, faded, plain
from glife.ui.widgets.people import list_people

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


def draw_sidebar(kit: Kit, duel: Contest, board: Board, rect: Rect) -> None:
    game, match = board.shown, duel.match
    with kit.panel("duel sidebar", rect, (12, 14)):
        imgui.begin_child("contents")
        with kit.bold(18):
            imgui.text(f"Round {game.round} of {ROUNDS}")
        _at_the_right(f"Game {match.number + 1}")
        wins = match.wins if game.over else match.earlier_wins
        for side in (0, 1):
            _player(kit, duel, board, side, wins[side])
        _course(kit, game)
        _buttons(kit, duel, game)
        if company := kit.editor.participants:
            imgui.separator()
            list_people(kit, company, imgui.get_content_region_avail().x)
        imgui.separator()
        _rules(kit)
        kit.note(f"Opening {match.seed + match.number}")
        imgui.end_child()


def _at_the_right(text: str) -> None:
    width = imgui.get_content_region_avail().x
    imgui.same_line(width - imgui.calc_text_size(text).x)
    imgui.text_disabled(text)


def _player(kit: Kit, duel: Contest, board: Board, side: int, wins: int) -> None:
    game, ink, px, colour = (
        board.shown,
        imgui.get_window_draw_list(),
        kit.px,
        side_colour(kit, side),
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
        ink.add_rect(*corners, colour, px(8), thickness=1.5 * kit.scale)
    ink.push_clip_rect(corners[0], (x + width - px(88), y + height), True)
    with kit.bold():
        ink.add_text((x + px(12), y + px(8)), colour, plain(duel.names[side]))
    ink.add_text((x + px(12), y + px(29)), kit.colours.dim, f"{wins} game{'s' * (wins != 1)} won")
    ink.pop_clip_rect()
    count = str(game.counts[side])
    with kit.bold(30):
        place = x + width - px(46) - imgui.calc_text_size(count).x, y + px(11)
        ink.add_text(place, colour, count)
    if board.outlook:
        change = f"{board.outlook[side] - game.counts[side]:+}"
        ink.add_text((x + width - px(39), y + px(20)), kit.colours.text, change)
    imgui.dummy((width, height))
    kit.tip("Cells now, and what the coming step will make of that")


def _course(kit: Kit, game: Game) -> None:
    """Each turn's lead, as a bar in the leader's colour."""
    (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    ink, half, pitch = imgui.get_window_draw_list(), kit.px(22), width / TURNS
    leads = [position.counts[0] - position.counts[1] for position in game.line()[1:]]
    most = max(10, *map(abs, leads), 0)
    ink.add_rect_filled((x, y), (x + width, y + 2 * half), kit.colours.canvas, kit.px(6))
    ink.add_line((x, y + half), (x + width, y + half), kit.colours.line)
    for turn, lead in enumerate(leads):
        top, bottom = sorted((y + half, y + half - (half - 2) * lead / most))
        left = x + turn * pitch
        ink.add_rect_filled((left, top), (left + pitch - 1, bottom), side_colour(kit, lead < 0))
    imgui.dummy((width, 2 * half))
    kit.tip("The lead, turn by turn")


def _buttons(kit: Kit, duel: Contest, game: Game) -> None:
    def row(buttons: dict[str, Deed | None], lit: str = "") -> None:
        width = (imgui.get_content_region_avail().x + kit.px(8)) / len(buttons) - kit.px(8)
        for label, deed in buttons.items():
            imgui.begin_disabled(deed is None)
            ground = kit.colours.chosen if label == lit else kit.colours.field
            imgui.push_style_color(imgui.Col_.button, ground)
            if imgui.button(label, (width, kit.px(28))) and deed:
                kit.later(deed)
            imgui.pop_style_color()
            imgui.end_disabled()
            imgui.same_line()
        imgui.new_line()

    def action(name: str) -> Deed | None:
        return functools.partial(kit.actions.perform, name) if kit.enabled(name) else None

    buttons: dict[str, Deed | None]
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


def _rules(kit: Kit) -> None:
    with kit.bold():
        imgui.text("How to play")
    for rule in _RULES:
        kit.note(rule, kit.colours.text)
    side = kit.px(22)
    for now, coming, meaning in _KEY:
        (x, y), tiles = imgui.get_cursor_screen_pos(), Tiles(kit, side)
        centre = x + side / 2, y + side / 2
        tiles.draw(centre, now, coming)
        if not now:
            tiles.ring(centre, kit.colours.line if coming else faded(kit.colours.text, 0.7), 1.5)
        imgui.dummy((side, side))
        imgui.same_line()
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + kit.px(3))
        kit.note(meaning)
