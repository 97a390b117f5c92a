"""The plot of population and the Identify panel, as the user works them."""

import math
import threading
from pathlib import Path

import pytest

from glife import Pattern
from glife.editor import identification
from glife.ui.backend import KeyPress


def finish_survey(ui):
    ui.send()
    ui.wait_until(lambda: not ui.tab.population_survey.is_counting)


def wait_until_idle(ui):
    ui.editor.messages.recent.clear()  # The editor wakes to take a message away.
    ui.wait_until(lambda: ui.frame() == math.inf)


def readout_at(ui, fraction):
    """Point this far along the plot, and return the lines of its readout."""
    shown = []
    ui.move((0, 0))  # After typing, imgui ignores a pointer until it has moved.
    ui.app.ui.record_tooltip = shown.append
    ui.move(ui.position_of_widget("scrub", fraction))
    del ui.app.ui.record_tooltip
    return shown[-1].splitlines()


@pytest.fixture
def jumped(open_editor, monkeypatch):
    """An editor that has jumped to generation 60 of the R-pentomino, and filled in its plot."""
    monkeypatch.setattr("glife.editor.timeline.SLICE_SECONDS", 60)
    ui = open_editor("r-pentomino", engine="numpy")
    ui.go_to_generation("60")
    finish_survey(ui)
    return ui


def test_the_curve_is_filled_after_a_jump_and_then_the_editor_is_idle(jumped):
    samples = jumped.tab.document.timeline.populations.samples
    assert [sample.generation for sample in samples] == list(range(61))
    wait_until_idle(jumped)


def test_pointing_at_the_plot_marks_a_sample_and_reads_it_out(jumped):
    plain = jumped.pixels(jumped.widgets["scrub"])
    assert readout_at(jumped, 2 / 60) == ["Generation 2: 7 cells", "Click to go there."]
    assert (jumped.pixels(jumped.widgets["scrub"]) != plain).any()
    wait_until_idle(jumped)


def test_a_copy_under_another_rule_is_plotted_and_read_out_too(jumped):
    jumped.app.actions.perform("compare")
    jumped.send()
    jumped.keys("Enter")
    jumped.type("B3/S")
    jumped.keys("Enter")
    finish_survey(jumped)
    assert readout_at(jumped, 0)[:2] == ["Generation 0: 5 cells", "The other pane, at 0: 5 cells"]
    jumped.go_to_generation("4")
    jumped.wait_until(lambda: jumped.editor.comparison.is_in_step)
    finish_survey(jumped)
    values = readout_at(jumped, 4 / 60)[:2]
    assert values == ["Generation 4: 0 cells", "The other pane, at 4: 8 cells"]


def test_the_plot_exports_its_populations(jumped):
    jumped.click("export", "Save")
    rows = Path("r-pentomino-population.csv").read_text().splitlines()
    assert rows[:4] == ["generation,population", "0,5", "1,6", "2,7"]
    assert len(rows) == 62
    assert jumped.generation == 60


@pytest.mark.parametrize("log_scale", [False, True])
def test_numbers_too_large_for_a_float_are_plotted(open_editor, log_scale):
    ui = open_editor(Pattern(), engine="hashlife")
    ui.editor.settings.log_scale = log_scale
    ui.tab.session.go_to(10**400)
    finish_survey(ui)
    ui.tab.document.timeline.populations.add_sample(10**400, 10**350)
    values, caveat, _ = readout_at(ui, 1)
    assert values == "Generation 1.0000e400: 1.0000e350 cells"
    assert caveat.startswith("Sampled every 2^13")


def test_the_identify_panel_opens_at_once_and_can_cancel(open_editor, monkeypatch):
    def identify_for_ever(pattern, *, engine, memory, on_progress):
        while not threading.Event().wait(0.005):
            on_progress(7)

    monkeypatch.setattr(identification, "identify", identify_for_ever)
    ui = open_editor("acorn")
    ui.send(KeyPress("F6", False, False), finish_jobs=False)
    future = ui.wait_until(lambda: ui.tab.identification.pending.task).future
    ui.click("Cancel##identify")
    assert future.exception(60)
    assert "close close-identify-panel" not in ui.widgets
    wait_until_idle(ui)
