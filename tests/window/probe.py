"""The real `glife` command, which also writes down after each frame what a person would see.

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

from glife.ui.events import KeyPress  # noqa: E402
from glife.ui.pyglet_backend import trial_screen  # noqa: E402
from glife.ui.pyglet_backend.editor_window import EditorWindow  # noqa: E402
from glife.ui.pyglet_backend.input import InputHandler  # noqa: E402
from tests.ui import widget_places  # noqa: E402

REPORT = Path(os.environ["GLIFE_HOME"], f"{os.getpid()}.json")
counts = {"frames": 0, "marks": 0, "calm_frames": 0}


def take_events(handler, take_events=InputHandler.take_events):
    events = take_events(handler)
    marks = [event for event in events if isinstance(event, KeyPress) and event.name == "F9"]
    if marks:
        counts.update(marks=counts["marks"] + len(marks), calm_frames=0)
    return events


def frame(editor_window, frame=EditorWindow.frame):
    widget_places.places.clear()
    delay = frame(editor_window)
    app = editor_window.app
    tab, dialog = app.editor.tab, app.editor.dialogs.current
    busy = app.has_queued_events or app.editor.screen.jobs.current or tab.viewport.moving
    counts["frames"] += 1
    counts["calm_frames"] = 0 if busy else counts["calm_frames"] + 1
    camera = tab.viewport.camera
    state = {
        **counts,
        "calm": counts["calm_frames"] >= 3,
        "idle": delay == math.inf,
        "widgets": widget_places.places,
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
        "recoverable": tab.recovery.has_saved_work and tab.autosave(),
    }
    REPORT.with_suffix(".new").write_text(json.dumps(state))
    REPORT.with_suffix(".new").replace(REPORT)
    return delay if state["calm"] else 0


def slow_trials(device, trials=trial_screen.trying_kernels):
    for fraction in trials(device):
        yield fraction
        while not Path(os.environ.get("PROBE_MAKES_TRIALS_AFTER", ".")).exists():
            time.sleep(0.05)
            yield fraction


trial_screen.trying_kernels = slow_trials
widget_places.watch_widgets()
InputHandler.take_events = take_events
EditorWindow.frame = frame
main()
