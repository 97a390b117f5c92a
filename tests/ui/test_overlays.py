"""What the envelope and the step preview draw over the cells."""

from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

import glife
from glife.engine.preview import preview_step
from tests.support import GLIDER, evolved


def test_the_envelope_looks_as_a_history_rule_does(open_editor):
    pictures = []
    for rule, keys in (("Life", []), ("Life", ["E"]), ("LifeHistory", [])):
        ui = open_editor(replace(GLIDER, rule=rule))
        ui.go_to_generation("12")
        ui.keys(*keys)
        ui.wait_until(lambda ui=ui: not ui.tab.envelope.is_behind(ui.tab.document))
        x, y = ui.position_of_cell(1, 1)
        pictures.append(ui.pixels((x - 40, y - 40, 140, 140)))
    plain, with_envelope, history = pictures
    assert np.array_equal(with_envelope, history)
    assert not np.array_equal(with_envelope, plain)


def test_the_preview_of_a_wire_gate_marks_every_change_and_counts_no_copper(open_editor):
    ui = open_editor("wire-xor-gate")
    ui.keys("F5")  # Panning hides the palette of states, which would move over the cells.
    plain = ui.pixels(ui.canvas)
    ui.keys("D")
    marked = (ui.pixels(ui.canvas) != plain).any(axis=2)
    gate = glife.load("wire-xor-gate")
    rect = gate.bounds
    changes = gate.states(rect) != evolved(gate, 1).states(rect)
    shown = np.zeros_like(changes)
    for y, x in np.ndindex(changes.shape):
        left, top = ui.position_of_point(rect.x + x + 0.1, rect.y + y + 0.1)
        right, bottom = ui.position_of_point(rect.x + x + 0.9, rect.y + y + 0.9)
        rows = slice(round(top - ui.canvas.y), round(bottom - ui.canvas.y))
        columns = slice(round(left - ui.canvas.x), round(right - ui.canvas.x))
        shown[y, x] = marked[rows, columns].any()
    assert changes.any()
    assert np.array_equal(shown, changes)
    assert preview_step(ui.tab.engine, rect).neighbours is None


def test_a_wide_legend_does_not_lie_on_the_minimap(open_editor):
    ui = open_editor("wire-xor-gate")
    ui.keys("D")
    legend = imgui.internal.find_window_by_name("legend")
    assert legend.pos.x + legend.size.x <= ui.app.ui.minimap.x
