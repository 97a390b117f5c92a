"""A duel over the network. The host checks every move, and sends everyone the duel's state.

A *duel* is a game of two-colour Life between two *sides*: 0 is blue, and 1 is orange. A *match* is
a series of games, and a `Contest` is a match with its players. The *host* runs the server, and
*guests* connect to it and send it *requests*. The host and each guest have a *person id*.
"""

import functools
from collections.abc import Callable
from dataclasses import replace

from glife.duel import COLOURS, Contest, Match, Move
from glife.sharing.client import Client
from glife.sharing.invitations import sanitise_text
from glife.sharing.protocol import HOST_ID, Ack, DuelState, PlayMove, Rematch, Request
from glife.sharing.server import Server
from glife.sharing.sessions import GuestConnection
from glife.system import InputError

# The person ids of blue's player and of orange's. None is a side with no player.
Players = tuple[int | None, int | None]

_NO_PLAYERS: Players = None, None
_SIDES = 0, 1  # Blue and orange.


class NetworkContest(Contest):
    """The base of the host's and a guest's view of a duel, which records who plays each side."""

    endpoint: Server | Client  # This computer's end of the connection.
    players: Players = _NO_PLAYERS

    def _set_players(self, players: Players) -> None:
        """Record the players, their names, and which side is played on this computer."""
        self.players = players
        self.local_sides = tuple(side for side in _SIDES if players[side] == self.endpoint.own_id)
        blue, orange = (self.endpoint.name_of(players[side]) or COLOURS[side] for side in _SIDES)
        self.names = blue, orange
        self.blocked_reason = "waiting for another player to join" if None in players else ""


class DuelHost(NetworkContest):
    """The host's end of a duel, which accepts or refuses everyone's moves.

    The first two people play, and the rest watch. If a player leaves, the next person takes over.
    `seed` chooses the opening position.
    """

    endpoint: Server

    def __init__(self, server: Server, seed: int) -> None:
        self.endpoint = server
        self.match = Match.at_opening(seed)
        self._scored_players = _NO_PLAYERS  # The two people whose wins the match is counting.
        self._sent_state: DuelState | None = None
        self._sent_to: set[GuestConnection | None] = set()  # The connections that have that state.
        self.tick()

    def play(self, move: Move) -> None:
        """Make the host's own move, or raise InputError if it is out of turn or illegal."""
        self._apply_request(HOST_ID, PlayMove(self.match.game_number, self.match.game.turn, move))

    def rematch(self) -> None:
        """Ask for another game, which starts once the other player has asked too."""
        self._apply_request(HOST_ID, Rematch(self.match.game_number))

    def tick(self) -> None:
        """Answer the guests' requests, and send the duel's state to each guest that lacks it."""
        self._assign_players()
        for guest, sequenced in self.endpoint.iter_pending_requests(is_ready=lambda _: True):
            refusal = ""
            try:
                self._apply_request(guest.id, sequenced.request)
            except InputError as error:
                refusal = str(error)
            self._send_state()
            self.endpoint.send([guest.connection], Ack(sequenced.sequence_number, refusal))
        self._send_state()

    def close(self) -> None:
        """Send the final state, and disconnect the guests."""
        self._send_state()
        self.endpoint.close()

    def _assign_players(self) -> None:
        """Give each side that lacks a player to the next person who is waiting.

        A new pair of players starts with no wins.
        """
        eligible = [person.id for person in self.endpoint.people if not person.is_watcher]
        waiting = (person_id for person_id in eligible if person_id not in self.players)
        blue, orange = (
            person_id if person_id in eligible else next(waiting, None)
            for person_id in self.players
        )
        if (blue, orange) != self.players:
            self.wants_rematch = False, False
        self._set_players((blue, orange))
        if None not in self.players and self.players != self._scored_players:
            self.match = replace(self.match, earlier_wins=(0, 0))
            # A game that was already over is not theirs, so the score is reset again after it.
            self._scored_players = _NO_PLAYERS if self.match.game.is_over else self.players

    def _apply_request(self, person_id: int, request: Request) -> None:
        """Carry out a person's move or call for a rematch, or raise InputError."""
        if not isinstance(request, PlayMove | Rematch):
            raise InputError("this is a duel, in which only moves can be made")
        if person_id not in self.players:
            raise InputError("you are only watching this duel")
        side = self.players.index(person_id)
        if isinstance(request, PlayMove):
            self._apply_move(side, request)
        else:
            self._apply_rematch(side, request)
        self._send_state()

    def _apply_move(self, side: int, request: PlayMove) -> None:
        """Make a side's move, or raise InputError if it is out of turn or illegal."""
        game = self.match.game
        is_for_this_game = request.game_number == self.match.game_number
        is_for_this_turn = is_for_this_game and request.turn == game.turn
        if self.blocked_reason or not is_for_this_turn or side != game.side:
            raise InputError("it is not your turn")
        self.match = self.match.after_move(request.move)

    def _apply_rematch(self, side: int, request: Rematch) -> None:
        """Record that a side wants a rematch, and start the next game once both do."""
        if request.game_number != self.match.game_number or not self.match.game.is_over:
            raise InputError("this game is not over")
        other_side = 1 - side
        if self.wants_rematch[other_side]:
            self.match = self.match.rematch()
            self.wants_rematch = False, False
            self._assign_players()
        else:
            self.wants_rematch = side == 0, side == 1

    def _send_state(self) -> None:
        """Send the duel's state on each connection that has not had it as it is now."""
        match = self.match
        moves = [position.move for position in match.game.history()[1:]]
        state = DuelState(
            str(match.seed),
            match.game_number,
            match.earlier_wins,
            moves,
            self.players,
            self.wants_rematch,
        )
        connections = {guest.connection for guest in self.endpoint.sessions}
        up_to_date = self._sent_to if state == self._sent_state else set()
        self.endpoint.send(connections - up_to_date, state)
        self._sent_state = state
        self._sent_to = connections


class DuelGuest(NetworkContest):
    """A guest's end of a duel, as a player or a spectator, which follows the host's state.

    `on_error` is called with the reason when the host refuses a request.
    """

    endpoint: Client

    def __init__(self, client: Client, on_error: Callable[[str], None]) -> None:
        self.endpoint = client
        self.match = Match.at_opening(0)  # A placeholder, until the host's state arrives.
        self._on_error = on_error
        self._host_state: DuelState | None = None
        self._unacknowledged_move: PlayMove | None = None
        self._move_sequence_number = 0  # The sequence number with which that move was sent.
        self.tick()

    def play(self, move: Move) -> None:
        """Show a move at once, and send it to the host. It stays unless the host refuses it."""
        request = PlayMove(self.match.game_number, self.match.game.turn, move)
        super().play(move)
        self._move_sequence_number = self.endpoint.send_request(request)
        self._unacknowledged_move = request

    def rematch(self) -> None:
        """Ask for another game, which starts once the other player has asked too."""
        self.endpoint.send_request(Rematch(self.match.game_number))

    def tick(self) -> None:
        """Apply the host's messages, and note whether the connection is lost or has ended."""
        client = self.endpoint
        while client.updates:
            update = client.updates.popleft().update
            if isinstance(update, DuelState):
                self._host_state = update
            elif isinstance(update, Ack):
                self._handle_ack(update)
            if self._host_state:
                self._load_state(self._host_state)
        if not client.end_reason:
            self._set_players(self.players)
        self.abandoned = bool(client.end_reason)
        if not client.connected:
            self.blocked_reason = client.end_reason or "the connection is lost; trying again"

    def close(self) -> None:
        """Disconnect from the host."""
        self.endpoint.close()

    def _handle_ack(self, ack: Ack) -> None:
        """Forget the pending move that the host has acknowledged, and report any refusal."""
        if self._move_sequence_number <= ack.sequence_number:
            self._unacknowledged_move = None
        if ack.refusal:
            self._on_error(sanitise_text(ack.refusal))

    def _load_state(self, state: DuelState) -> None:
        """Rebuild the match from the host's list of moves, plus this guest's pending move."""
        start = Match.at_opening(int(state.seed), state.game_number, state.earlier_wins)
        moves = state.moves
        own = self._unacknowledged_move
        if own and (own.game_number, own.turn) == (state.game_number, len(moves)):
            moves = [*moves, own.move]
        try:
            self.match = functools.reduce(Match.after_move, moves, start)
        except InputError as error:
            self._on_error(f"the host allowed an illegal move ({error})")
            self.close()
        self.players = state.players
        self.wants_rematch = state.wants_rematch
