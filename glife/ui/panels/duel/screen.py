"""The duel's window: whose turn it is, the board, and the sidebar."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.duel import COLOURS, AtOneScreen, Contest, Game
from glife.duel.contest import prompt
from glife.duel.film import outcome
from glife.render import Size
from glife.ui.panels.duel.board import Board
from glife.ui.panels.duel.sidebar import draw_sidebar
from glife.ui.panels.duel.tiles import side_colour
from glife.ui.widgets import Kit, plain

_SIDEBAR, _NARROW_SIDEBAR, _HEADER, _MARGIN = 320, 240, 66, 18
_HINTS = {
    0: "Hint: pass.",
    1: "Hint: kill the ringed cell.",
    3: "Hint: click the ringed empty square, then the other two.",
}


class DuelScreen:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._shown: tuple[Contest, Board] | None = None

    def draw(self, duel: Contest, size: Size) -> None:
        kit, px, (width, height) = self._kit, self._kit.px, size
        if not self._shown or self._shown[0] is not duel:
            self._shown = duel, Board(kit, duel.match)
        board, sidebar = self._shown[1], px(_SIDEBAR if width >= px(900) else _NARROW_SIDEBAR)
        left = Rect(0, 0, max(width - sidebar, 1), height)
        kit.set_canvas(left)
        with kit.panel("duel", left, (0, 0)):
            margin, header = px(_MARGIN), px(_HEADER)
            rect = board.draw(
                duel, Rect(margin, header, left.width - 2 * margin, height - header - margin)
            )
            title, colour, remark = self._headline(duel, board.shown)
            imgui.set_cursor_screen_pos((rect.x, rect.y - header + px(8)))
            imgui.begin_group()
            with kit.bold(22):
                imgui.text_colored(imgui.color_convert_u32_to_float4(colour), plain(title))
            imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() - px(5))
            imgui.text_disabled(plain(remark[:1].upper() + remark[1:]))
            imgui.end_group()
        draw_sidebar(kit, duel, board, Rect(left.right, 0, sidebar, height))

    def _headline(self, duel: Contest, game: Game) -> tuple[str, int, str]:
        kit, side = self._kit, game.side
        if game.over:
            winner = game.winner
            colour = kit.colours.text if winner is None else side_colour(kit, winner)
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
                kit.colours.text,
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
        return title, side_colour(kit, side), remark
