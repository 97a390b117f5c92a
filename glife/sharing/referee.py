"""A duel over the network. The host is the referee, and tells everyone how the match stands."""

import functools
from collections.abc import Callable
from dataclasses import replace

from glife.duel import COLOURS, Contest, Match, Move
from glife.sharing.client import Client
from glife.sharing.invitations import tidy
from glife.sharing.protocol import HOST, Done, Play, Rematch, Standing, Wish
from glife.sharing.server import Line, Server
from glife.system import InputError

Players = tuple[int | None, int | None]  # The people's numbers.


class NetworkContest(Contest):
    wire: Server | Client
    players: Players = None, None

    def _seat(self, players: Players) -> None:
        wire, self.players = self.wire, players
        self.sides = tuple(side for side in (0, 1) if players[side] == wire.me)
        blue, orange = (wire.name_of(players[side]) or COLOURS[side] for side in (0, 1))
        self.names = blue, orange
        self.hold_up = "waiting for another player to join" * (None in players)


class Referee(NetworkContest):
    """The first two people play, and the rest watch. A seat that falls empty goes to the next."""

    wire: Server

    def __init__(self, wire: Server, seed: int) -> None:
        self.wire, self.match = wire, Match.opened(seed)
        self._scorers: Players = None, None  # Whose the wins are.
        self._told: tuple[Standing, set[Line | None]] | None = None
        self.tick()

    def play(self, move: Move) -> None:
        self._grant(HOST, Play(self.match.number, self.match.game.turn, move))

    def rematch(self) -> None:
        self._grant(HOST, Rematch(self.match.number))

    def tick(self) -> None:
        self._fill_the_seats()
        for member, ask in self.wire.wishes(lambda _: True):
            refusal = ""
            try:
                self._grant(member.number, ask.wish)
            except InputError as error:
                refusal = str(error)
            self._tell()
            self.wire.send([member.line], Done(ask.number, refusal))
        self._tell()

    def close(self) -> None:
        self._tell()
        self.wire.close()

    def _fill_the_seats(self) -> None:
        able = [person.number for person in self.wire.people if not person.watcher]
        free = (number for number in able if number not in self.players)
        blue, orange = (n if n in able else next(free, None) for n in self.players)
        if (blue, orange) != self.players:
            self.eager = False, False
        self._seat((blue, orange))
        if None not in self.players and self.players != self._scorers:
            self.match = replace(self.match, earlier_wins=(0, 0))
            self._scorers = (None, None) if self.match.game.over else self.players

    def _grant(self, person: int, wish: Wish) -> None:
        match, game = self.match, self.match.game
        if not isinstance(wish, Play | Rematch):
            raise InputError("this is a duel, in which only moves can be made")
        if person not in self.players:
            raise InputError("you are only watching this duel")
        side = self.players.index(person)
        if isinstance(wish, Play):
            if self.hold_up or (wish.game, wish.turn, side) != (match.number, game.turn, game.side):
                raise InputError("it is not your turn")
            self.match = match.after(wish.move)
        elif wish.game != match.number or not game.over:
            raise InputError("this game is not over")
        elif self.eager[1 - side]:
            self.match, self.eager = match.rematch(), (False, False)
            self._fill_the_seats()
        else:
            self.eager = side == 0, side == 1
        self._tell()

    def _tell(self) -> None:
        match, members = self.match, self.wire.members
        moves = [game.move for game in match.game.line()[1:]]
        now = Standing(
            str(match.seed), match.number, match.earlier_wins, moves, self.players, self.eager
        )
        lines = {member.line for member in members}
        told = self._told[1] if self._told and self._told[0] == now else set()
        self.wire.send(lines - told, now)
        self._told = now, lines


class Challenger(NetworkContest):
    """A guest at a duel, playing or watching. `refused` hears why a move was not taken."""

    wire: Client

    def __init__(self, wire: Client, refused: Callable[[str], None]) -> None:
        self.wire, self._refused = wire, refused
        self.match = Match.opened(0)
        self._standing: Standing | None = None
        self._sent: tuple[int, Play] | None = None  # Not yet answered.
        self.tick()

    def play(self, move: Move) -> None:
        """It shows at once, and stays unless the referee refuses it."""
        wish = Play(self.match.number, self.match.game.turn, move)
        super().play(move)
        self._sent = self.wire.ask(wish), wish

    def rematch(self) -> None:
        self.wire.ask(Rematch(self.match.number))

    def tick(self) -> None:
        wire = self.wire
        while wire.orders:
            order, _ = wire.orders.popleft()
            if isinstance(order, Standing):
                self._standing = order
            elif isinstance(order, Done):
                if self._sent and self._sent[0] <= order.number:
                    self._sent = None
                if order.refusal:
                    self._refused(tidy(order.refusal))
            if self._standing:
                self._take_up(self._standing)
        if not wire.ended:
            self._seat(self.players)
        self.abandoned = bool(wire.ended)
        if not wire.connected:
            self.hold_up = wire.ended or "the connection is lost; trying again"

    def close(self) -> None:
        self.wire.close()

    def _take_up(self, standing: Standing) -> None:
        start = Match.opened(int(standing.seed), standing.game, standing.wins)
        moves, own = standing.moves, self._sent and self._sent[1]
        if own and (own.game, own.turn) == (standing.game, len(moves)):
            moves = [*moves, own.move]
        try:
            self.match = functools.reduce(Match.after, moves, start)
        except InputError as error:
            self._refused(f"the host allowed an illegal move ({error})")
            self.close()
        self.players, self.eager = standing.players, standing.eager
