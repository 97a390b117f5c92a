"""Two editors joined over the loopback address, and the commands that start them."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from glife.cli import main
from glife.duel.boards import HEIGHT, WIDTH
from glife.ui.events import RIGHT

SIZE = 1000, 700


@pytest.fixture
def run_command(new_driver, monkeypatch):
    """Runs a command whose window is replaced by a driver, which `use` works until it returns."""
    monkeypatch.setattr("glife.ui.launch.require_display", lambda: None)

    def run(line, use):
        def new_window(*_):
            ui = new_driver(line.split()[0], size=SIZE)
            return SimpleNamespace(app=ui.app, open=ui.app.open, run=lambda: use(ui))

        module = SimpleNamespace(EditorWindow=new_window)
        monkeypatch.setitem(sys.modules, "glife.ui.pyglet_backend.editor_window", module)
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        assert stop.value.code == 0

    return run


def on_square(ui, cell):
    x, y, width, height = ui.widgets["board"]
    row, column = divmod(cell, WIDTH)
    return x + (column + 0.5) * width / WIDTH, y + (row + 0.5) * height / HEIGHT


def count_pixels(ui, colour):
    return (ui.pixels()[200:] == colour).all(axis=2).sum()


def test_two_editors_draw_on_one_board(open_editor):
    ann = open_editor("pulsar", folder="ann", size=SIZE)
    ann.click("Together", "share")
    ann.type("Ann")
    ann.keys("Enter")
    participants = ann.editor.participants
    assert participants.invitation.startswith("ws://127.0.0.1:")
    assert ann.backend.title.endswith("(shared) - glife")
    bo = open_editor("block", folder="bo", size=SIZE)
    bo.click("Together", "join")
    bo.type(participants.invitation)
    bo.keys("Tab")
    bo.type("Bo ##%s")
    bo.keys("Enter")
    bo.until(lambda: bo.population == 48)
    ann.until(
        lambda: [person.name for person in participants.endpoint.people] == ["Ann", "Bo ##%s"]
    )

    ann.drag(ann.on_cell(-3, 0), ann.on_cell(-3, 4))
    bo.drag(bo.on_cell(15, 8), bo.on_cell(15, 10))
    bo.until(lambda: ann.population == bo.population == 56)
    ann.keys("Ctrl+Z")
    bo.until(lambda: bo.population == 51)
    host_pink, guest_green = (0xFF, 0x7A, 0x90), (0x5F, 0xD3, 0x8D)
    ann.until(lambda: count_pixels(ann, guest_green) > 200)
    bo.until(lambda: count_pixels(bo, host_pink) > 200)

    bo.click("follow 0")
    ann.keys("8")
    bo.until(lambda: bo.camera.zoom == 8)
    bo.keys("+", "+", "+", "Enter")
    ann.until(lambda: ann.generation > 4)
    ann.keys("Enter")
    bo.until(lambda: not bo.tab.session.running and bo.generation == ann.generation)
    hosts = ann.save_as("ann.rle")
    ann.click("Together", "leave", "Yes")
    bo.until(lambda: not bo.editor.participants)
    assert bo.save_as("bo.rle") == hosts


def play_to_the_end(ann, bo):
    def match(ui):
        return ui.editor.duel.contest.match

    players, game = (ann, bo), match(ann).game
    while not game.is_over:
        ui = players[game.side]
        ui.until(lambda ui=ui, turn=game.turn: match(ui).game.turn == turn)
        ui.until(lambda ui=ui: ui.editor.duel.contest.can_move and "board" in ui.widgets)
        ui.click_at(on_square(ui, 0), RIGHT)  # To skip the showing of the other's turn.
        if game.turn == 0:
            move = np.flatnonzero(game.states == 0)[40], *np.flatnonzero(game.states == 1)[:2]
        else:  # Both do their worst for Orange, so that it is soon over.
            kills = [(cell,) for cell in np.flatnonzero(game.states)]
            move = min(kills, key=lambda kill: game.after_move(kill).populations[1])
        for cell in move:
            ui.click_at(on_square(ui, cell))
        game = game.after_move(tuple(map(int, move)))
    for ui in players:
        ui.until(lambda ui=ui: match(ui).game.is_over and "Rematch" in ui.widgets)
        assert np.array_equal(match(ui).game.states, game.states)
        assert match(ui).wins == (1, 0)

    bo.click("Save as a GIF...")
    bo.keys("Enter")
    assert any(text.startswith("Saved") for text in bo.messages)
    with Image.open(Path("duel.gif")) as video:
        assert video.n_frames > 2 * game.turn
    bo.click("Rematch")
    ann.click("Rematch")
    bo.until(lambda: match(bo).game_number == 1 and bo.editor.duel.contest.can_move)


def test_two_editors_play_a_duel_to_its_end(run_command):
    def invite(ann):
        ann.send()  # The screen that waits for a challenger.
        invitation = ann.editor.participants.invitation
        run_command(f"join {invitation} --name Bo", lambda bo: play_to_the_end(ann, bo))

    run_command("host --duel --name Ann --seed 6", invite)


def test_the_computer_answers_a_move(run_command):
    def play(ui):
        contest = ui.editor.duel.contest
        ui.click("Pass")
        assert ui.backend.title == "Duel - glife"
        ui.until(lambda: contest.match.game.turn == 2)
        ui.click("Undo")
        assert contest.match.game.turn == 0
        ui.click("Leave")
        assert not ui.editor.duel

    run_command("duel --level easy --seed 1", play)
