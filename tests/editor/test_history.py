"""Edits, runs, steps back, undo and redo, against a model that always replays from the start."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from glife import Pattern, Rect, Rule, Topology
from glife.api import snapshot_of
from glife.core import Blocks, Metadata
from glife.editor.commands.selection import DIRECTIONS
from glife.editor.shot_plan import ShotPlan
from glife.editor.timeline import Change, Checkpoint, Checkpoints, Timeline
from glife.engine.reference import ReferenceEngine
from tests.editor.driver import EditorDriver
from tests.support import GLIDER, blocks_of, evolved, noise

START = replace(noise(Rect(-6, -6, 12, 12), 3), topology=Topology("torus", 24, 24))
CELLS = st.tuples(st.integers(-12, 11), st.integers(-12, 11))


class State(NamedTuple):
    """A state of the model, which Undo can restore."""

    generation: int
    edits: tuple  # The (generation, pattern) at the start, and after each edit.
    metadata: Metadata
    shot: ShotPlan = ShotPlan()


class History(RuleBasedStateMachine):
    """An editor, and a model of it: a `State`, and stacks of those to undo and to redo to."""

    def __init__(self, device, start=START):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.driver = EditorDriver(Path(self.folder.name), device)
        self.driver.open(replace(start, name="", comments=()))
        self.editor = self.driver.editor
        self.editor.tab.document.timeline.checkpoints.budget = 10_000
        self.state, self.undone, self.done = State(0, ((0, start),), Metadata()), [], []

    def teardown(self):
        self.editor.shut_down()
        self.folder.cleanup()

    @property
    def now(self):
        generation, edits, *_ = self.state
        then, pattern = [edit for edit in edits if edit[0] <= generation][-1]
        return evolved(pattern, generation - then)

    def become(self, state):
        if state != self.state:
            self.done.append(self.state)
            self.state, self.undone = state, []

    def go(self, generation):
        self.become(self.state._replace(generation=max(generation, self.state.edits[0][0])))

    def edited(self, pattern):
        now, (generation, edits, *_) = self.now, self.state
        if (pattern, pattern.rule, pattern.topology) != (now, now.rule, now.topology):
            kept = [edit for edit in edits if edit[0] <= generation]
            self.done.append(self.state)
            self.state, self.undone = self.state._replace(edits=(*kept, (generation, pattern))), []

    @rule(cell=CELLS)
    def toggle(self, cell):
        self.driver.drag("pencil", cell)
        self.edited(self.now ^ Pattern.from_cells([cell]))

    @rule(corner=CELLS)
    def clear(self, corner):
        self.driver.do("deselect")
        self.driver.drag("select", corner, (corner[0] + 5, corner[1] + 5))
        self.driver.do("clear")
        self.edited(self.now - self.now.clipped(Rect(*corner, 6, 6)))

    @rule(name=st.sampled_from(["Life", "HighLife"]), kind=st.sampled_from(["plane", "torus"]))
    def reconfigure(self, name, kind):
        chosen = {"rule": Rule.parse(name), "topology": Topology(kind, 24, 24)}
        with self.editor.tab.document.undo_step("Change Rule"):
            self.editor.tab.document.reconfigure(**chosen)
        self.edited(replace(self.now, **chosen))

    def selected(self, corner):
        self.driver.do("deselect")
        self.driver.drag("select", corner, (corner[0] + 5, corner[1] + 5))
        return self.now.clipped(self.editor.tab.selection.rect)

    def alone(self, cells):
        """A generation on, under the present rule, or None if no part can run ahead."""
        now = self.now
        if "B0" not in str(now.rule):
            return evolved(replace(cells, rule=now.rule, topology=now.topology), 1)
        return None

    def on_board(self, cells):
        """The cells wrapped round a torus, or None if some are past a dead edge."""
        topology = self.now.topology
        if not cells.bounds or topology.rect.contains(cells.bounds):
            return cells
        if topology.kind == "plane":
            return None
        ys, xs = np.nonzero(cells.to_array(cells.bounds))
        xs, ys = (xs + cells.bounds.x + 12) % 24 - 12, (ys + cells.bounds.y + 12) % 24 - 12
        return Pattern.from_cells([*zip(xs.tolist(), ys.tolist(), strict=True)])

    @rule(corner=CELLS, way=st.sampled_from(list(DIRECTIONS)))
    def nudge(self, corner, way):
        part = self.selected(corner)
        moved = self.on_board(replace(part, topology=Topology()).moved(*DIRECTIONS[way]))
        if moved is not None:
            self.driver.do(f"nudge-{way}")
            self.edited(self.now - part | moved)

    @rule(corner=CELLS, inside=st.booleans())
    def advance_a_part(self, corner, inside):
        part = self.selected(corner)
        moving = part if inside else self.now - part
        if (later := self.alone(moving)) is not None:
            self.driver.do("advance-inside" if inside else "advance-outside")
            self.edited(self.now - moving | later)

    @rule(cell=CELLS, way=st.sampled_from(list(DIRECTIONS)), from_file=st.booleans())
    def place_advance_nudge_and_take_back(self, cell, way, from_file):
        ship = GLIDER.moved(cell[0] - 1, cell[1] - 1)
        dx, dy = DIRECTIONS[way]
        others = self.now
        is_near_dead_edge = others.topology.kind == "plane" and not others.topology.rect.contains(
            ship.bounds.grown(2)
        )
        if is_near_dead_edge or self.alone(Pattern()) is None:
            return
        if from_file:
            GLIDER.save(file := Path(self.folder.name) / "glider.rle")
            self.driver.do("paste-file")
            self.driver.choose(file)
        else:
            self.driver.text = GLIDER.to_text()
            self.driver.do("paste")
        self.driver.point(*cell)
        for action, cells in [
            ("place-paste", ship),
            ("advance-inside", evolved(ship, 1)),
            (f"nudge-{way}", evolved(ship, 1).moved(dx, dy)),
            ("undo-advance", ship.moved(dx, dy)),
        ]:
            self.driver.do(action)
            self.edited(others | self.on_board(cells))
            self.agrees()

    @rule(cell=CELLS, actions=st.lists(st.sampled_from(["nudge-up", "nudge-left"]), max_size=1))
    def paste_with_its_rule(self, cell, actions):
        dx, dy = DIRECTIONS[actions[0].removeprefix("nudge-")] if actions else (0, 0)
        pasted = self.on_board(Pattern.from_cells([(cell[0] + dx, cell[1] + dy)]))
        if pasted is None:
            return
        self.driver.text = "x = 1, y = 1, rule = B36/S23\no!"
        self.driver.do("paste", *actions, "adopt-rule")
        self.edited(replace(self.now, rule="B36/S23"))
        self.driver.click(*cell)
        self.edited(self.now | pasted)

    @rule()
    def start_here(self):
        generation, edits, *_ = self.state
        self.driver.do("make-this-the-start")
        if generation > edits[0][0]:
            self.done.append(self.state)
            self.state, self.undone = self.state._replace(edits=((generation, self.now),)), []

    @rule(name=st.sampled_from(["", "A", "B"]))
    def describe(self, name):
        self.editor.tab.document.set_metadata(Metadata(name))
        self.become(self.state._replace(metadata=Metadata(name)))

    @rule(
        action=st.sampled_from(
            ["pin-ghost", "clear-ghost", "step-preview", "log-scale", "brighter"]
        )
    )
    def only_look(self, action):
        self.driver.do(action)

    @rule(action=st.sampled_from(["step", "step-back", "reset"]))
    def step(self, action):
        self.driver.do(action)
        self.go(
            {"step": self.state.generation + 1, "step-back": self.state.generation - 1, "reset": 0}[
                action
            ]
        )

    @rule(generation=st.integers(0, 40))
    def go_to(self, generation):
        self.driver.go_to(generation)
        self.go(generation)

    @rule(frames=st.integers(1, 4))
    def run(self, frames):
        self.driver.do("run")
        for _ in range(frames):
            self.editor.tick(0.25, 5)
        self.driver.do("run")
        assert self.editor.tab.engine.generation >= self.state.generation + frames
        self.go(self.editor.tab.engine.generation)

    @rule()
    def checkpoint(self):
        self.editor.tab.document.timeline.take_checkpoint()

    @rule(times=st.integers(1, 3))
    def undo(self, times):
        for _ in range(min(times, len(self.done))):
            self.undone.append(self.state)
            self.state = self.done.pop()
        self.driver.do(*["undo"] * times)

    @rule(times=st.integers(1, 3))
    def redo(self, times):
        for _ in range(min(times, len(self.undone))):
            self.done.append(self.state)
            self.state = self.undone.pop()
        self.driver.do(*["redo"] * times)

    @invariant()
    def agrees(self):
        engine, now = self.editor.tab.engine, self.now
        assert (engine.generation, self.driver.cells) == (self.state.generation, now)
        assert (engine.rule, engine.topology) == (now.rule, now.topology)
        assert self.editor.tab.document.metadata == self.state.metadata
        assert self.driver.errors == []


class HistoryOnThePlane(History):
    def __init__(self, device):
        super().__init__(device, replace(START, topology=Topology()))
        self.driver.do("engine-hashlife")

    @rule(name=st.sampled_from(["Life", "HighLife", "B026/S1"]))
    def reconfigure(self, name):
        with self.editor.tab.document.undo_step("Change Rule"):
            self.editor.tab.document.reconfigure(Rule.parse(name), Topology())
        self.edited(replace(self.now, rule=name))

    @rule(name=st.sampled_from(["gpu", "hashlife", "auto"]))
    def change_engine(self, name):
        self.driver.do(f"engine-{name}")


def test_history_is_exact_across_engines(device):
    quick = settings(max_examples=12, stateful_step_count=40)
    run_state_machine_as_test(lambda: HistoryOnThePlane(device), settings=quick)


@pytest.mark.parametrize(
    ("engine", "examples"),
    [("numpy", 15), pytest.param("numpy", 80, marks=pytest.mark.slow), ("gpu", 6)],
)
def test_history_is_exact(engine, examples, device):
    quick = settings(max_examples=examples, stateful_step_count=40)
    run_state_machine_as_test(lambda: History(device if engine == "gpu" else None), settings=quick)


def test_checkpoints_thin_out_with_age_and_keep_to_their_budget():
    first = snapshot_of(START)
    root = Change.root(first)
    checkpoints = Checkpoints(Checkpoint(root, first), budget=12 * first.cells.nbytes)
    for generation in range(1, 1001):
        checkpoints.add(Checkpoint(root, replace(first, generation=generation)), [root])
    kept = [checkpoint.generation for checkpoint in checkpoints.later]
    assert len(kept) == 12
    assert kept[-1] == 1000
    assert sum(generation > 900 for generation in kept) >= 5
    assert kept[0] < 700


def test_a_long_stroke_is_replayed_and_undone_as_one_edit(driver, monkeypatch):
    path = [(n % 60 if n // 60 % 2 == 0 else 59 - n % 60, n // 60) for n in range(600)]
    driver.drag("pencil", *path)
    drawn, flips = driver.cells, []
    assert len(driver.editor.tab.document.timeline.branch[1:]) == 1
    driver.go_to(3)

    def flip(engine, cells, flip=ReferenceEngine.flip):
        flips.append(cells.population)
        flip(engine, cells)

    monkeypatch.setattr(ReferenceEngine, "flip", flip)
    driver.do("reset")
    assert (driver.cells, flips) == (drawn, [600])
    driver.do("undo", "undo")
    flips.clear()
    driver.do("undo")
    assert (driver.cells, flips) == (Pattern(), [600])


def test_a_stroke_during_a_run_keeps_its_id_and_is_undone_whole(driver):
    driver.open(block := Pattern.parse("2o$2o!").moved(-20, 0))
    driver.do("run")
    driver.point(0, 0)
    driver.editor.tab.press()
    for x in range(1, 7):
        driver.point(3 * x, 0)
        if x % 2 == 0:
            driver.editor.tick(0.13, 1)
    driver.editor.tab.controller.release()
    driver.do("run")
    driver.click(0, 30)
    *stroke, click = driver.editor.tab.document.timeline.branch[1:]
    assert len({part.generation for part in stroke}) == len(stroke) == 3
    assert {part.id for part in stroke} == {stroke[0].id} != {click.id}
    drawn = driver.cells
    driver.do("undo", "undo")
    assert (driver.cells, driver.editor.tab.engine.generation) == (block, 0)
    driver.do("redo", "redo")
    assert driver.cells == drawn


def test_no_checkpoint_is_taken_that_would_crowd_out_the_others(driver):
    driver.open(START)
    timeline = driver.editor.tab.document.timeline
    for copies, taken in ((2, 0), (8, 1)):
        timeline.checkpoints.budget = copies * blocks_of(START).nbytes
        timeline.take_checkpoint()
        assert len(timeline.checkpoints.later) == taken


@pytest.mark.parametrize("mode", ["or", "copy", "xor"])
def test_a_move_that_overlaps_its_source_is_one_edit_in_every_mode(driver, mode):
    driver.open(before := noise(Rect(0, 0, 14, 8), 1, 0.6))
    driver.do(f"paste-{mode}")
    driver.drag("select", (0, 0), (7, 7))
    driver.drag("select", (1, 1), (4, 1))
    lifted = before.clipped(Rect(0, 0, 8, 8))
    left, moved = before - lifted, lifted.moved(3, 0)
    assert driver.cells == left | moved
    assert len(driver.editor.tab.document.timeline.branch[1:]) == 1


@pytest.mark.parametrize("change", ["invert", "board"])
def test_flips_that_a_caller_supplies_are_those_of_its_edit(driver, monkeypatch, change):
    driver.open(START)
    document, agreed = driver.editor.tab.document, []

    def make(timeline, edit, flips, make=Timeline.apply_edit):
        agreed.append(flips == edit.cells_to_flip(timeline.engine) and flips.population > 0)
        make(timeline, edit, flips)

    monkeypatch.setattr(Timeline, "apply_edit", make)
    if change == "invert":
        document.paint(Blocks.filled(Rect(-3, -3, 40, 5)), "xor")
    else:
        document.reconfigure(START.rule, Topology("torus", 8, 8))
    assert agreed == [True]
