"""A host and three guests, each an editor on another engine, do anything over a bad network."""

import contextlib
import itertools

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from glife import Rect, Rule, Topology
from glife.editor.commands import rules, sharing
from glife.sharing import host_board
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.sharing.protocol import Sync
from glife.system import run_to_end
from tests.editor.driver import EditorDriver
from tests.sharing.network import Relay, wait_until
from tests.support import GLIDER, noise

ENGINES = "auto", "numpy", "gpu", "hashlife"  # The host's first.
PEERS = st.integers(0, 3)
GUESTS = st.integers(1, 3)
CELLS = st.tuples(st.integers(-6, 6), st.integers(-6, 6))  # Close together, so that edits clash.


class SharedBoardMachine(RuleBasedStateMachine):
    def __init__(self, homes, device):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.relays = {}
        self.peers = [
            self.stack.enter_context(EditorDriver(next(homes), device, engine=name))
            for name in ENGINES
        ]
        self.host = self.peers[0]

    @initialize(seed=st.integers(0, 99))
    def share_and_join(self, seed):
        self.open_another(seed)
        sharing.share(self.host.editor, ListenConfig(), "Host")
        for who in (1, 2, 3):
            self.relays[who] = Relay(self.host.text, seed + who, delay=0.004 * who)
            self.stack.callback(self.relays[who].close)
            self.leave_and_rejoin(who)

    @rule(
        who=PEERS,
        tool=st.sampled_from(["pencil", "brush", "eraser", "line"]),
        path=st.lists(CELLS, min_size=1, max_size=4),
    )
    def draw(self, who, tool, path):
        self.peers[who].drag(tool, *path)

    @rule(who=PEERS, at=CELLS, mode=st.sampled_from(["or", "copy", "xor"]))
    def paste(self, who, at, mode):
        hands = self.peers[who]
        hands.text = GLIDER.to_text()
        hands.do(f"paste-{mode}", "paste")
        hands.click(*at)

    @rule(who=PEERS, a=CELLS, b=CELLS, action=st.sampled_from(["clear", "invert", "turn-right"]))
    def change_a_selection(self, who, a, b, action):
        self.peers[who].drag("select", a, b)
        self.peers[who].do(action, "deselect")

    @rule(who=PEERS, to=CELLS)
    def move_a_selection(self, who, to):
        self.peers[who].drag("select", (-3, -3), (3, 3))
        self.peers[who].drag("select", (0, 0), to)
        self.peers[who].do("deselect")

    @rule(at=CELLS)
    def all_draw_at_once(self, at):
        for who, hands in enumerate(self.peers):
            hands.drag(("brush", "eraser")[who % 2], (at[0] + who, at[1]))

    @rule(who=PEERS, action=st.sampled_from(["undo", "redo"]))
    def undo_or_redo(self, who, action):
        self.frames(10)
        self.peers[who].do(action)

    @rule(who=PEERS, action=st.sampled_from(["run", "step", "faster", "slower"]))
    def control_the_run(self, who, action):
        self.peers[who].do(action)

    @rule(action=st.sampled_from(["step-back", "reset", "bring-back-edits", "B36/S23", "B2/S/C3"]))
    def do_what_only_the_host_can(self, action):
        if "/" in action:
            rules.change_rule_or_board(self.host.editor.tab, "Rule", Rule.parse(action), Topology())
            if self.host.dialog:
                self.host.answer("Change")
        else:
            self.host.do(action)

    @rule(seed=st.integers(0, 99))
    def open_another(self, seed):
        self.host.open(noise(Rect(-8, -8, 16, 16), seed))
        if self.host.dialog:
            self.host.answer("Discard")

    @rule(who=GUESTS)
    def lose_the_connection(self, who):
        self.relays[who].cut()

    @rule(who=GUESTS)
    def leave_and_rejoin(self, who):
        editor = self.peers[who].editor
        editor.leave_duel_or_session()
        run_to_end(
            sharing.iter_enter_session(editor, Client(self.relays[who].invitation, f"Guest {who}"))
        )

    @rule(count=st.integers(1, 12), only=st.sets(PEERS, min_size=1))
    def frames(self, count, only=range(4)):
        passed = itertools.count()
        wait_until(lambda: next(passed) == count, *(self.peers[who] for who in only))

    @rule()
    def check_that_all_agree(self):
        def all_settled():
            return all(hands.editor.tab.session.peer.requests_done for hands in self.peers)

        self.frames(1)
        wait_until(all_settled, *self.peers)
        self.host.editor.tab.session.set_running(False)
        for hands in self.peers[1:]:
            hands.editor.tab.session.peer.submit_request(Sync())
        wait_until(all_settled, *self.peers)
        boards = [
            (
                hands.editor.tab.engine.read(),
                hands.editor.tab.engine.generation,
                hands.editor.tab.engine.rule,
            )
            for hands in self.peers
        ]
        assert boards == [boards[0]] * 4
        assert len({hands.editor.tab.pace.level for hands in self.peers}) == 1

    def teardown(self):
        with self.stack:
            if self.relays:
                self.check_that_all_agree()


@pytest.mark.parametrize("examples", [2, pytest.param(10, marks=pytest.mark.slow)])
def test_everyone_ends_with_equal_cells_and_nobody_refetches_the_board(
    tmp_path, device, caplog, monkeypatch, examples
):
    monkeypatch.setattr(host_board, "_MIN_CHECKSUM_INTERVAL_SECONDS", 0.05)
    homes = (tmp_path / str(number) for number in itertools.count())
    search_settings = settings(
        max_examples=examples, stateful_step_count=50, phases=[Phase.generate]
    )
    run_state_machine_as_test(lambda: SharedBoardMachine(homes, device), settings=search_settings)
    assert "differed" not in caplog.text
