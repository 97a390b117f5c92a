"""The real `glife` command, which also writes the editor's state to a file after each frame.

Tests use that to find a button and to know when the window has caught up. F9 does nothing in
glife, so a test presses it to mark the end of its input.
"""

import json
import math
import os
import sys
import time
from pathlib import Path

from glife.cli import main
from glife.ui import require_display

require_display()
sys.path.append(str(Path(__file__).parents[2]))

from glife.ui.backend import KeyPress  # noqa: E402
from glife.ui.pyglet_backend import editor_window  # noqa: E402
from glife.ui.pyglet_backend.editor_window import EditorWindow  # noqa: E402
from glife.ui.pyglet_backend.input import InputHandler  # noqa: E402
from tests.ui import widget_rects  # noqa: E402

STATE_FILE = Path(os.environ["GLIFE_HOME"], f"{os.getpid()}.json")
counts = {"frames": 0, "marks": 0, "quiet_frames": 0}


def take_events(handler, take_events=InputHandler.take_events):
    """Take the window's events, and count the presses of F9 among them."""
    events = take_events(handler)
    marks = [event for event in events if isinstance(event, KeyPress) and event.name == "F9"]
    if marks:
        counts.update(marks=counts["marks"] + len(marks), quiet_frames=0)
    return events


def frame(editor_window, frame=EditorWindow.frame):
    """Make a frame, and write the state file. Ask for more frames until the editor is quiet."""
    widget_rects.rects.clear()
    delay = frame(editor_window)
    app = editor_window.app
    tab = app.editor.tab
    dialog = app.editor.dialogs.current
    busy = app.has_queued_events or app.editor.active_screen.jobs.current or tab.viewport.moving
    counts["frames"] += 1
    counts["quiet_frames"] = 0 if busy else counts["quiet_frames"] + 1
    camera = tab.viewport.camera
    state = {
        **counts,
        "quiet": counts["quiet_frames"] >= 3,
        "idle": delay == math.inf,
        "widgets": widget_rects.rects,
        "window": editor_window.window._window,
        "canvas": app.ui.canvas,
        "camera": [float(camera.x), float(camera.y), camera.zoom],
        "generation": tab.engine.generation,
        "population": tab.engine.population,
        "rule": str(tab.engine.rule),
        "kernel": tab.engine.info.name == "gpu" and tab.engine.active.kernel.name,
        "running": tab.session.running,
        "undo_name": tab.document.undo_name,
        "dialog": dialog and dialog.title,
        "tabs": [each.title for each in app.editor.tabs],
        "labels": [label.text for label in tab.document.shot.labels],
        "keyframes": [keyframe.generation for keyframe in tab.document.shot.keyframes],
        "duel_turn": app.editor.duel and app.editor.duel.contest.match.game.turn,
        "recoverable": tab.recovery.has_saved_work and tab.autosave(),
    }
    STATE_FILE.with_suffix(".new").write_text(json.dumps(state))
    STATE_FILE.with_suffix(".new").replace(STATE_FILE)
    return delay if state["quiet"] else 0


def slow_trials(device, trials=editor_window.iter_autotune_kernels):
    """Hold up the kernel trials until the file named by PROBE_MAKES_TRIALS_AFTER exists."""
    for fraction in trials(device):
        yield fraction
        while not Path(os.environ.get("PROBE_MAKES_TRIALS_AFTER", ".")).exists():
            time.sleep(0.05)
            yield fraction


editor_window.iter_autotune_kernels = slow_trials
widget_rects.watch_widgets()
InputHandler.take_events = take_events
EditorWindow.frame = frame
main()
