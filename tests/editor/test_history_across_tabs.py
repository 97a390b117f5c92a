"""The model of test_history.py, with several tabs, their shots, and the commands that only look."""

from dataclasses import replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule, run_state_machine_as_test

from glife import Pattern, Rect
from glife.api import pattern_of
from glife.editor.commands import labels
from tests.editor.test_history import CELLS, History, State

MAX_TABS = 3


class HistoryAcrossTabs(History):
    """The current tab's model is `History`'s. The others' are put aside until they return."""

    def __init__(self, device):
        super().__init__(device)
        self.hidden = {}
        self.storyboard = self.driver.storyboard

    @property
    def tab(self):
        return self.editor.tab

    def put_aside(self):
        self.hidden[self.tab] = self.state, self.done, self.undone

    def take_up(self):
        self.state, self.done, self.undone = self.hidden.pop(self.tab)

    def begin_tab(self, pattern, generation):
        # A name of the user's own stays through edits, so the model need not follow it.
        document = self.tab.document
        state = State(generation, ((generation, pattern),), document.metadata)
        self.state = state._replace(shot=document.shot)  # A duplicate begins with a copy of it.
        self.done, self.undone = [], []
        self.describe("Mine")

    def note_shot(self):
        """Take the shot as the editor has it, so that only its undo is modelled."""
        self.become(self.state._replace(shot=self.tab.document.shot))

    @precondition(lambda self: len(self.editor.tabs) < MAX_TABS)
    @rule()
    def duplicate(self):
        pattern = self.now
        self.put_aside()
        self.driver.do("duplicate-tab")
        self.begin_tab(pattern, self.state.generation)

    @precondition(lambda self: len(self.editor.tabs) < MAX_TABS)
    @rule(cell=CELLS)
    def copy_to_a_new_tab_and_close_it(self, cell):
        part = self.selected(cell)
        if not part.population:
            return
        self.driver.do("copy", "new-tab", "paste", "place-paste")
        assert self.driver.cells.normalised() == Pattern.from_cells(part.cells()).normalised()
        self.driver.do("close-tab")
        self.driver.answer("Discard")
        (original,) = set(self.editor.tabs) - self.hidden.keys()
        self.editor.switch_tab(original)

    @precondition(lambda self: self.hidden)
    @rule(action=st.sampled_from(["next-tab", "previous-tab"]))
    def switch(self, action):
        self.put_aside()
        self.driver.do(action)
        self.take_up()

    @precondition(lambda self: self.hidden)
    @rule()
    def close(self):
        self.driver.do("close-tab")
        if self.driver.dialog:
            self.driver.answer("Discard")
        self.take_up()

    @precondition(lambda self: self.hidden)
    @rule(corner=CELLS)
    def copy_to_the_next_tab(self, corner):
        corner = min(corner[0], 5), min(corner[1], 5)
        part = self.selected(corner).clipped(Rect(*corner, 6, 6))
        if not part.population:
            return
        self.driver.do("copy")
        self.switch("next-tab")
        self.driver.do("paste")
        self.driver.click(0, 0)
        placed = self.tab.selection.rect
        part = Pattern.from_cells(part.cells()).moved(placed.x - corner[0], placed.y - corner[1])
        self.edited(self.now | part)

    @precondition(lambda self: len(self.hidden) == 1)
    @rule()
    def compare_a_step_and_its_undo(self):
        """The other tab follows, and then is as it was."""
        ((other, (other_state, *_)),) = self.hidden.items()
        if other_state.edits[0][0] != self.state.edits[0][0]:
            return
        self.go_to(other_state.generation)
        self.driver.compare()
        for move in (lambda: self.step("step"), lambda: self.undo(1)):
            move()
            self.editor.tick(0, 0.01)
            while not self.editor.comparison.is_in_step:
                self.editor.tick(0, 0.01)
            assert other.engine.generation == self.state.generation
        self.driver.do("compare")

    @rule(captions=st.lists(st.sampled_from(["a", "ab"]), max_size=2))
    def add_keyframe(self, captions):
        count = len(self.state.shot.keyframes)
        self.driver.do("add-keyframe")
        assert len(self.tab.document.shot.keyframes) == count + 1
        self.note_shot()
        self.driver.do("pan-left")
        for caption in captions:  # The keystrokes in one field are one step.
            self.storyboard.change_keyframe(self.storyboard.selected, caption=caption)
        self.note_shot()

    @precondition(lambda self: self.state.shot.keyframes)
    @rule(remove=st.booleans())
    def change_the_first_keyframe(self, remove):
        if remove:
            self.storyboard.remove_keyframe(0)
        else:
            self.storyboard.select(0)
            self.driver.do("pan-down", "replace-keyframe-view")
        self.note_shot()

    @rule(counter=st.booleans())
    def change_format(self, counter):
        self.storyboard.change_format(counter=counter)
        self.become(self.state._replace(shot=replace(self.state.shot, counter=counter)))

    @rule(cell=CELLS)
    def add_label(self, cell):
        labels.add_label(self.tab, "Here", cell)
        assert len(self.tab.document.shot.labels) == len(self.state.shot.labels) + 1
        self.note_shot()

    @precondition(lambda self: self.state.shot.labels)
    @rule(path=st.lists(CELLS, max_size=3))
    def drag_or_remove_the_first_label(self, path):
        drag = object()
        for offset in path:
            labels.move_text(self.tab, 0, offset, drag)
        if not path:
            labels.remove_label(self.tab, 0)
        self.note_shot()

    @rule(action=st.sampled_from(["toggle-envelope", "keyframes", "fit"]))
    def look(self, action):
        self.driver.do(action)
        self.editor.tick(0, 0.01)

    @invariant()
    def shot_and_envelope_agree(self):
        assert self.tab.document.shot == self.state.shot
        while self.tab.envelope.is_behind(self.tab.document):
            self.editor.tick(0, 0.01)
        drawn = pattern_of(self.tab.drawn_engine.save())
        assert {*map(tuple, drawn.cells())} == {*map(tuple, self.now.cells())}


@pytest.mark.parametrize(("engine", "examples"), [("numpy", 30), ("gpu", 4)])
def test_history_is_exact_across_tabs(engine, examples, device):
    run_state_machine_as_test(
        lambda: HistoryAcrossTabs(device if engine == "gpu" else None),
        settings=settings(max_examples=examples, stateful_step_count=40),
    )
