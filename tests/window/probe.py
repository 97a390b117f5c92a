"""The real `glife` command, which also writes down after each frame what a person would see.

Tests use that to find a button and to know when the window has caught up. F9 does nothing in
glife, so a test presses it to mark the end of its input.
"""

import functools
import json
import os
import time
from pathlib import Path

from imgui_bundle import imgui

from glife.cli import main
from glife.gl import device
from glife.sources import gallery
from glife.ui import require_display

require_display()

from glife.ui.pyglet_backend import trial_screen  # noqa: E402
from glife.ui.pyglet_backend.editor_window import EditorWindow  # noqa: E402
from glife.ui.routing import Router  # noqa: E402

WIDGETS = "button invisible_button menu_item begin_menu selectable radio_button checkbox combo"
WIDGETS += " input_text_with_hint slider_int begin_combo slider_float color_edit3 input_text"
WIDGETS += " input_text_multiline"
REPORT = Path(os.environ["GLIFE_HOME"], f"{os.getpid()}.json")
widgets, counts = {}, {"frames": 0, "marks": 0, "marked_at": 0}


def noting_place(widget, label, *arguments):
    result = widget(label, *arguments)
    (left, top), (right, bottom) = imgui.get_item_rect_min(), imgui.get_item_rect_max()
    widgets[label] = left, top, right - left, bottom - top
    return result


def take(router, event, take=Router._take):
    if getattr(event, "name", "") != "F9":
        return take(router, event)
    counts.update(marks=counts["marks"] + 1, marked_at=counts["frames"])
    return False


def duel_state(duel):
    game = duel.match.game
    return {
        "number": duel.match.number,
        "turn": game.turn,
        "states": game.states.ravel().tolist(),
        "can_move": duel.can_move,
        "over": game.over,
        "wins": duel.match.wins,
    }


def census_state(editor):
    taker, tour = editor.tab.census, editor.tab.tour
    if not taker.result or taker.stale:
        return None
    return {
        "objects": [(found.apgcode, found.name, found.count) for found in taker.result.objects],
        "active": len(taker.result.active),
        "chosen": tour.chosen,
        "index": tour.index,
    }


def frame(application, frame=EditorWindow.frame):
    widgets.clear()
    rest, editor = frame(application), application.app.editor
    counts["frames"] += 1
    camera, busy = (
        editor.tab.viewport.camera,
        editor.screen.jobs.current or editor.tab.viewport.moving,
    )
    state = {
        **counts,
        "calm": not busy and counts["frames"] >= counts["marked_at"] + 3,
        "widgets": widgets,
        "window": application.window._window,
        "canvas": application.app.kit.canvas,
        "camera": [float(camera.x), float(camera.y), camera.zoom],
        "generation": editor.tab.engine.generation,
        "population": editor.tab.engine.population,
        "rule": str(editor.tab.engine.rule),
        "kernel": editor.tab.engine.info.name == "gpu" and editor.tab.engine.active.kernel.name,
        "engine": editor.tab.engine.info.name,
        "running": editor.tab.session.running,
        "dialog": editor.dialogs.current and editor.dialogs.current.title,
        "messages": [message.text for message in editor.messages.recent],
        "people": editor.participants
        and [person.name for person in editor.participants.wire.people],
        "invitation": editor.participants and editor.participants.invitation,
        "settled": bool(editor.tab.session.is_shared and editor.tab.session.peer.settled),
        "duel": editor.duel and duel_state(editor.duel.contest),
        "census": census_state(editor),
        "identity": editor.tab.identify_result and editor.tab.identify_result.finding,
        "recoverable": editor.tab.recovery.safe and editor.tab.autosave(),
    }
    REPORT.with_suffix(".new").write_text(json.dumps(state))
    REPORT.with_suffix(".new").replace(REPORT)
    return rest if state["calm"] else 0


def slow_folders(tell, folders=gallery._users_folders):
    while not Path(os.environ.get("PROBE_READS_FOLDERS_AFTER", ".")).exists():
        time.sleep(0.01)
    yield from folders(tell)


def slow_trials(device, trials=trial_screen.trying_kernels):
    for share in trials(device):
        yield share
        while not Path(os.environ.get("PROBE_MAKES_TRIALS_AFTER", ".")).exists():
            time.sleep(0.01)
            yield share


if os.environ.get("PROBE_PASSES_FOR_A_GPU"):
    device.is_software = lambda _: False
gallery._users_folders = slow_folders
trial_screen.trying_kernels = slow_trials
for name in WIDGETS.split():
    setattr(imgui, name, functools.partial(noting_place, getattr(imgui, name)))
Router._take, EditorWindow.frame = take, frame
main()
