"""Two editors joined over the loopback address, and the commands that start them."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from glife.cli import main
from glife.duel.boards import HEIGHT, WIDTH
from glife.ui.backend import RIGHT

SIZE = 1000, 700


@pytest.fixture
def run_command(new_driver, monkeypatch):
    """A function that runs a command with a driver for its window, and calls `use(driver)`."""
    monkeypatch.setattr("glife.ui.launch.require_display", lambda: None)

    def run(line, use):
        def new_window(*_):
            ui = new_driver(line.split()[0], size=SIZE)
            return SimpleNamespace(app=ui.app, open=ui.app.open, run=lambda: use(ui))

        module = SimpleNamespace(
            EditorWindow=new_window, WindowClosedError=type("Closed", (Exception,), {})
        )
        monkeypatch.setitem(sys.modules, "glife.ui.pyglet_backend.editor_window", module)
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        assert stop.value.code == 0

    return run


def position_of_square(ui, cell):
    x, y, width, height = ui.widgets["board"]
    row, column = divmod(cell, WIDTH)
    return x + (column + 0.5) * width / WIDTH, y + (row + 0.5) * height / HEIGHT


def count_pixels(ui, colour):
    return (ui.pixels()[200:] == colour).all(axis=2).sum()


def test_two_editors_draw_on_one_board(open_editor):
    host = open_editor("pulsar", folder="host", size=SIZE)
    host.click("Together", "share")
    host.type("Ann")
    host.keys("Enter")
    participants = host.editor.participants
    assert participants.invitation.startswith("ws://127.0.0.1:")
    assert host.backend.title.endswith("(shared) - glife")
    guest = open_editor("block", folder="guest", size=SIZE)
    guest.click("Together", "join")
    guest.type(participants.invitation)
    guest.keys("Tab")
    guest.type("Bo ##%s")
    guest.keys("Enter")
    guest.wait_until(lambda: guest.population == 48)
    host.wait_until(
        lambda: [person.name for person in participants.endpoint.people] == ["Ann", "Bo ##%s"]
    )

    host.drag(host.position_of_cell(-3, 0), host.position_of_cell(-3, 4))
    guest.drag(guest.position_of_cell(15, 8), guest.position_of_cell(15, 10))
    guest.wait_until(lambda: host.population == guest.population == 56)
    host.keys("Ctrl+Z")
    guest.wait_until(lambda: guest.population == 51)
    host_pink, guest_green = (0xFF, 0x7A, 0x90), (0x5F, 0xD3, 0x8D)
    host.wait_until(lambda: count_pixels(host, guest_green) > 200)
    guest.wait_until(lambda: count_pixels(guest, host_pink) > 200)

    guest.click("follow 0")
    host.keys("8")
    guest.wait_until(lambda: guest.camera.zoom == 8)
    guest.keys("+", "+", "+", "Enter")
    host.wait_until(lambda: host.generation > 4)
    host.keys("Enter")
    guest.wait_until(lambda: not guest.tab.session.running and guest.generation == host.generation)
    hosts_pattern = host.save_as("host.rle")
    host.click("Together", "leave", "Yes")
    guest.wait_until(lambda: not guest.editor.participants)
    assert guest.save_as("guest.rle") == hosts_pattern


def play_to_the_end(host, guest):
    def match(ui):
        return ui.editor.duel.contest.match

    players, game = (host, guest), match(host).game
    while not game.is_over:
        ui = players[game.side]
        ui.wait_until(lambda ui=ui, turn=game.turn: match(ui).game.turn == turn)
        ui.wait_until(lambda ui=ui: ui.editor.duel.contest.can_move and "board" in ui.widgets)
        ui.click_at(
            position_of_square(ui, 0), RIGHT
        )  # To skip the animation of the opponent's turn.
        if game.turn == 0:
            move = np.flatnonzero(game.states == 0)[40], *np.flatnonzero(game.states == 1)[:2]
        else:  # Both do their worst for Orange, so that it is soon over.
            kills = [(cell,) for cell in np.flatnonzero(game.states)]
            move = min(kills, key=lambda kill: game.after_move(kill).populations[1])
        for cell in move:
            ui.click_at(position_of_square(ui, cell))
        game = game.after_move(tuple(map(int, move)))
    for ui in players:
        ui.wait_until(lambda ui=ui: match(ui).game.is_over and "Rematch" in ui.widgets)
        assert np.array_equal(match(ui).game.states, game.states)
        assert match(ui).wins == (1, 0)

    guest.click("Save as a GIF...")
    guest.keys("Enter")
    assert any(text.startswith("Saved") for text in guest.messages)
    with Image.open(Path("duel.gif")) as video:
        assert video.n_frames > 2 * game.turn
    guest.click("Rematch")
    host.click("Rematch")
    guest.wait_until(lambda: match(guest).game_number == 1 and guest.editor.duel.contest.can_move)


def test_two_editors_play_a_duel_to_its_end(run_command):
    def invite(host):
        host.send()  # The screen that waits for a challenger.
        invitation = host.editor.participants.invitation
        run_command(f"join {invitation} --name Bo", lambda guest: play_to_the_end(host, guest))

    run_command("host --duel --name Ann --seed 6", invite)


def test_the_computer_answers_a_move(run_command):
    def play(ui):
        contest = ui.editor.duel.contest
        ui.click("Pass")
        assert ui.backend.title == "Duel - glife"
        ui.wait_until(lambda: contest.match.game.turn == 2)
        ui.click("Undo")
        assert contest.match.game.turn == 0
        ui.click("Leave")
        assert not ui.editor.duel

    run_command("duel --level easy --seed 1", play)
