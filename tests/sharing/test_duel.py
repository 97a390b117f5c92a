"""The duel's rules, the computer, and the referee."""

import contextlib

import numpy as np
import pytest
from PIL import Image

import glife
from glife import InputError, Rect
from glife.duel import LEVELS, ComputerContest, Game, LocalContest, Match
from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.computer import choose_move, random_move
from glife.duel.game import make_opening
from glife.duel.recording import record_game
from glife.render import THEMES
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.sharing.network_duel import DuelGuest, DuelHost
from glife.sharing.protocol import PlayMove, Rematch, SetRunning
from glife.sharing.server import Server
from tests.sharing.network import Relay, wait_until


def position(blue, orange, turn=0):
    states = np.zeros((HEIGHT, WIDTH), np.uint8)
    states.flat[blue], states.flat[orange] = 1, 2
    return Game(states, turn=turn)


def cells(game, state):
    return np.flatnonzero(game.states == state).tolist()


BLOCKS = [0, 1, 18, 19], [268, 269, 286, 287]


def test_an_opening_is_fair():
    states = make_opening(5)
    assert (states.shape, (states[:8] == 1).sum(), (states[8:] == 1).sum()) == ((16, 18), 40, 0)
    assert np.array_equal(states[::-1, ::-1] == 2, states == 1)
    assert not np.array_equal(states, make_opening(6))


@pytest.mark.parametrize("seed", range(3))
def test_each_turn_is_a_move_and_a_step_of_immigration(seed):
    game, random, board = (
        Game(make_opening(seed)),
        np.random.default_rng(seed),
        Rect(-9, -8, 18, 16),
    )
    with glife.Universe(rule="Immigration:P18,16", engine="numpy") as universe:
        while not game.is_over:
            move, states = random_move(game, random), game.states.copy()
            states.flat[list(move)] = [game.side + 1, 0, 0] if len(move) == 3 else 0
            universe.write(states, *board[:2])
            universe.step()
            game = game.after_move(move)
            assert np.array_equal(game.states, universe.read_states(board))


def test_a_game_ends_with_a_wipe_out_or_after_30_rounds():
    assert position(BLOCKS[0], [100, 101, 102]).after_move((101,)).winner == 0
    assert (both := position([5], [100]).after_move(())).is_over
    assert both.winner is None
    game = position(BLOCKS[0], [100, 101, 102], turn=58).after_move(())
    assert (game.is_over, game.round) == (False, 30)
    assert (game.after_move(()).winner, game.after_move(()).round) == (0, 30)


ILLEGAL = {
    (100,): "only a live cell",
    (288,): "on the board",
    (-1,): "on the board",
    (0, 1): "a pass, a kill or a birth",
    (19, 0, 1): "needs an empty square",
    (100, 0, 0): "two cells of your own",
    (100, 0, 287): "two cells of your own",
    (100, 0, 101): "two cells of your own",
}


@pytest.mark.parametrize("move", ILLEGAL)
def test_an_illegal_move_names_its_cause(move):
    with pytest.raises(InputError, match=ILLEGAL[move]):
        position(*BLOCKS).after_move(move)


@pytest.mark.parametrize("level", LEVELS)
def test_the_computer_moves_legally_even_with_one_cell(level):
    for game in (position([40], BLOCKS[1]), position(*BLOCKS, turn=59)):
        assert not game.why_illegal(choose_move(game, level, np.random.default_rng(0)))


def test_the_hard_level_takes_a_win():
    game = position(BLOCKS[0], [100, 101, 102])
    assert game.after_move(choose_move(game, "hard", np.random.default_rng(0))).winner == 0


def test_clicks_make_a_move_and_can_be_undone():
    duel = LocalContest(0)
    duel.match = Match(0, 0, (0, 0), position(*BLOCKS))
    for cell, chosen in ((100, (100,)), (287, (100,)), (0, (100, 0)), (2, (2, 0)), (0, (2,))):
        duel.click(cell)
        assert duel.partial_move == chosen
    duel.click(18)
    duel.click(0)
    assert (duel.match.game.move, duel.partial_move) == ((2, 18, 0), ())
    duel.click(287)
    assert duel.match.game.move == (287,)
    duel.undo()
    assert duel.match.game.turn == 1


def test_a_rematch_keeps_the_score_and_the_other_side_begins():
    duel = ComputerContest(3, "easy")
    duel.match = Match(3, 0, (0, 0), position(BLOCKS[0], [100, 101, 102]))
    duel.play((101,))
    duel.rematch()
    assert (duel.match.wins, duel.can_move) == ((1, 0), False)
    wait_until(lambda: duel.tick() or duel.can_move)
    assert np.array_equal(duel.match.game.previous.states, make_opening(4))


@pytest.mark.parametrize("theme", THEMES)
def test_a_game_is_saved_as_an_animation_of_every_turn(tmp_path, theme):
    game = position(BLOCKS[0], [100, 101, 102]).after_move(()).after_move((101,))
    record_game(game, ("W" * 40, "\u4e16"), THEMES[theme], tmp_path / "game.gif", lambda _: None)
    with Image.open(tmp_path / "game.gif") as animation:
        assert animation.n_frames == 10 + 6 + 33
        red, _, blue = animation.convert("RGB").getpixel((27, 75))
    assert blue > red + 100


def test_the_referee_takes_only_legal_moves_from_the_player_whose_turn_it_is(stack):
    server = Server(ListenConfig(), duel=True, host_takes_part=False)
    referee, refusals = stack.enter_context(contextlib.closing(DuelHost(server, 1))), []
    relay = stack.enter_context(contextlib.closing(Relay(server.invitation)))

    def join(invitation, name):
        guest = DuelGuest(Client(str(invitation), name), refusals.append)
        return stack.enter_context(contextlib.closing(guest))

    def wait(condition):
        wait_until(lambda: [peer.tick() for peer in (referee, *guests)] and condition())

    guests = [join(server.invitation, "Ann")]
    wait(lambda: "waiting for another" in guests[0].blocked_reason and guests[0].local_sides)
    guests += join(relay.invitation, "Bo"), join(server.invitation, "Cy")
    (ann, bo, cy), game = guests, referee.match.game
    wait(lambda: cy.names == ("Ann", "Bo") and ann.can_move)
    cheats = {
        "not your turn": (bo, PlayMove(0, 0, ())),
        "only watching": (cy, PlayMove(0, 0, ())),
        "only a live cell": (ann, PlayMove(0, 0, (cells(game, 0)[0],))),
        "of your own": (ann, PlayMove(0, 0, (cells(game, 0)[0], *cells(game, 2)[:2]))),
        "on the board": (ann, PlayMove(0, 0, (2**40,))),
        "your turn": (ann, PlayMove(0, 2, ())),
        "not over": (ann, Rematch(0)),
        "only moves": (ann, SetRunning(True)),
    }
    for cause, (cheat, wish) in cheats.items():
        cheat.endpoint.send_request(wish)
        wait(lambda: refusals)
        assert cause in refusals.pop()
    assert referee.match.game is game
    with pytest.raises(InputError, match="to a duel"):
        glife.join(str(server.invitation))

    ann.play(())
    wait(lambda: bo.can_move)
    relay.cut()
    bo.play((cells(bo.match.game, 1)[0],))
    wait(lambda: cy.match.game.turn == 2 and ann.can_move)
    assert np.array_equal(cy.match.game.states, bo.match.game.states)
    bo.close()
    wait(lambda: cy.local_sides == (1,))
    assert not refusals


@pytest.mark.parametrize("over", [False, True])
def test_whoever_takes_over_a_seat_inherits_no_wins(stack, over):
    server = Server(ListenConfig(), duel=True)
    referee = stack.enter_context(contextlib.closing(DuelHost(server, 1)))
    with contextlib.closing(Client(str(server.invitation), "Bo")):
        wait_until(lambda: referee.tick() or referee.names[1] == "Bo")
        game = position(BLOCKS[0], [100, 101, 102]).after_move((101,) if over else ())
        referee.match = Match(1, 3, (1, 2), game)
        referee.tick()
        assert referee.match.earlier_wins == (1, 2)
    newcomer = stack.enter_context(contextlib.closing(Client(str(server.invitation), "Cy")))
    wait_until(lambda: referee.tick() or referee.names[1] == "Cy")
    if over:
        referee.rematch()
        newcomer.send_request(Rematch(3))
        wait_until(lambda: referee.tick() or referee.match.game_number == 4)
    assert referee.match.wins == (0, 0)
