"""Two real windows, each on a screen of its own, joined over the loopback address."""

import contextlib

import numpy as np
import pytest
from PIL import Image

import glife
from glife.duel import Game
from glife.duel.boards import HEIGHT, WIDTH
from tests.window.desk import Desk, virtual_screen


@pytest.fixture
def open_desk(tmp_path):
    with contextlib.ExitStack() as stack:

        def opened(name, *arguments):
            (tmp_path / name).mkdir()
            display = stack.enter_context(virtual_screen())
            return stack.enter_context(
                Desk(display, tmp_path / name, *arguments, "--window", "1000x700")
            )

        yield opened


def picture(desk, name):
    """It is also left in the test's folder, to be looked at."""
    pixels = desk.pixels((0, 0, 1000, 700))
    Image.fromarray(pixels).save(desk.folder / f"{name}.png")
    return pixels


def on_square(desk, cell):
    x, y, width, height = desk["widgets"]["board"]
    row, column = divmod(cell, WIDTH)
    return desk.at(x + (column + 0.5) * width / WIDTH, y + (row + 0.5) * height / HEIGHT)


def test_two_windows_draw_on_one_board(open_desk):
    ann = open_desk("ann", "pulsar")
    ann.click("Together", "share")
    ann.type("Ann")
    picture(ann, "share")
    ann.keys("Return")
    assert ann["invitation"].startswith("ws://127.0.0.1:")
    bo = open_desk("bo", "block")
    bo.click("Together", "join")
    bo.type(ann["invitation"])
    bo.keys("Tab")
    bo.type("Bo ##%s")
    picture(bo, "join")
    bo.keys("Return")
    bo.until(lambda state: state["population"] == 48)
    ann.until(lambda state: state["people"] == ["Ann", "Bo ##%s"])

    ann.drag(ann.on_cell(-3, 0), ann.on_cell(-3, 4))
    bo.drag(bo.on_cell(15, 8), bo.on_cell(15, 10))
    for desk in (ann, bo):
        desk.until(lambda state: state["population"] == 56)
    ann.keys("ctrl+z")
    bo.until(lambda state: state["population"] == 51)
    host_pink, guest_green = (0xFF, 0x7A, 0x90), (0x5F, 0xD3, 0x8D)
    assert (picture(ann, "board")[200:] == guest_green).all(axis=2).sum() > 200
    assert (picture(bo, "board")[200:] == host_pink).all(axis=2).sum() > 200

    bo.click("follow 0")
    ann.keys("8")
    bo.until(lambda state: state["camera"][2] == 8)
    bo.keys("Return")
    ann.until(lambda state: state["generation"] > 4)
    ann.keys("Return")
    bo.until(lambda state: not state["running"] and state["generation"] == ann["generation"])
    hosts = glife.load(ann.save_as("ann.rle"))
    ann.click("Together", "leave", "Yes")
    bo.until(lambda state: not state["people"])
    picture(bo, "alone")
    assert glife.load(bo.save_as("bo.rle")) == hosts


def test_two_windows_play_a_duel_to_its_end(open_desk):
    ann = open_desk("ann", "host", "--duel", "--name", "Ann", "--seed", "6")
    picture(ann, "waiting")
    bo = open_desk("bo", "join", ann["invitation"], "--name", "Bo")
    desks, game = (ann, bo), Game(np.array(ann["duel"]["states"], np.uint8).reshape(HEIGHT, WIDTH))
    while not game.over:
        desk = desks[game.side]
        desk.until(lambda state, turn=game.turn: state["duel"]["turn"] == turn)
        desk.do(*on_square(desk, 0), "click", 3)  # To skip the showing of the other's turn.
        if game.turn == 0:
            move = int(np.flatnonzero(game.states == 0)[40]), *np.flatnonzero(game.states == 1)[:2]
        else:  # Both do their worst for Orange, so that it is soon over.
            kills = [(cell,) for cell in np.flatnonzero(game.states)]
            move = min(kills, key=lambda kill: game.after(kill).counts[1])
        for cell in move:
            desk.do(*on_square(desk, cell))
            if game.turn in (0, 3) and cell == move[-1]:
                picture(desk, "choosing")
            desk.do("click", 1)
        game = game.after(tuple(map(int, move)))
    for desk in desks:
        desk.until(lambda state: state["duel"]["over"] and "Rematch" in state["widgets"])
        assert desk["duel"]["states"] == game.states.ravel().tolist()
        assert desk["duel"]["wins"] == [1, 0]

    bo.click("Save as a GIF...")
    bo.keys("Return")
    bo.until(lambda state: any(text.startswith("Saved") for text in state["messages"]))
    assert Image.open(bo.folder / "duel.gif").n_frames > 2 * game.turn
    bo.click("Rematch")
    picture(ann, "end")
    picture(bo, "end")
    ann.click("Rematch")
    bo.until(lambda state: state["duel"]["number"] == 1 and state["duel"]["can_move"])


def test_the_computer_answers_a_move(open_desk):
    desk = open_desk("you", "duel", "--level", "easy", "--seed", "1")
    desk.click("Pass")
    desk.until(lambda state: state["duel"]["turn"] == 2)
    desk.click("Undo")
    assert desk["duel"]["turn"] == 0
    desk.click("Leave")
    assert not desk["duel"]
