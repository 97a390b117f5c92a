"""The editor's application-wide state. It knows nothing of windows or of drawing.

The editor shows either a *tab*, which holds one open document, or a *duel*, which is a two-player
game of Life. A tab's document can be a *shared board*, which several people edit over the network.
A *job* is a long operation that is done a little in each frame, and can be cancelled. The window
calls `tick` once in each frame.
"""

from collections.abc import Callable

from glife.duel import Contest
from glife.editor.appearance import Appearance
from glife.editor.clipboard import Clipboard, TextClipboard
from glife.editor.comparison import Comparison
from glife.editor.dialogs import Dialogs
from glife.editor.guide import Guide
from glife.editor.jobs import Jobs
from glife.editor.messages import Messages, NoticeHandler
from glife.editor.participants import Participants
from glife.editor.settings import SettingsFile
from glife.editor.tab import EngineFactory, Tab
from glife.editor.tools import Toolbox
from glife.engine import EngineName
from glife.render import Size
from glife.sharing.client import Client
from glife.sharing.server import Server
from glife.system import LOG


class DuelScreen:
    """The state of the editor's screen while it shows a duel in place of the tab.

    `contest` runs the game and its players. `participants` are the people who are connected over
    the network, or None for a local game. `jobs` is the hidden tab's runner, since the tab can
    start a job during the duel, such as the save before quitting, and is not ticked itself.
    """

    title = "Duel"

    def __init__(self, contest: Contest, jobs: Jobs, participants: Participants | None) -> None:
        self.contest = contest
        self.participants = participants  # None unless it is being played over the network.
        self.jobs = jobs

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        return 0.0 if self.jobs.current else self.contest.next_tick_in

    def tick(self, seconds: float, budget: float) -> None:
        """Work on any job for about `budget` seconds, and receive the opponent's moves.

        `seconds`, the time since the last tick, is ignored.
        """
        if self.jobs.current:
            self.jobs.work_for(budget)
        if self.participants:
            self.participants.announce_roster_changes()
        self.contest.tick()
        if self.contest.abandoned:
            self.participants = None

    def close(self) -> None:
        """Cancel any job, and leave the game."""
        self.jobs.cancel()
        self.contest.close()


class Editor:
    """The state that all documents share, and the `tab` that holds the one being edited.

    `new_engine` makes the engines that simulate documents, and `engine_name` names the kind to use.
    `size` is the first tab's canvas, in pixels. `memory` is the memory budget in bytes, or None for
    the default. Any thread may call `wake` to ask the window for a `tick`.
    """

    def __init__(
        self,
        new_engine: EngineFactory,
        clipboard: TextClipboard,
        settings_file: SettingsFile,
        size: Size,
        memory: int | None = None,
        engine_name: EngineName | None = None,
        wake: Callable[[], object] = lambda: None,
    ) -> None:
        self._new_engine = new_engine
        self._engine_name = engine_name
        self._wake = wake
        self.memory = memory  # The budget in bytes, or None for the device's usual one.
        self.settings_file = settings_file
        self.settings = settings_file.settings
        self.messages = Messages()
        self._notice_handler = NoticeHandler(self.messages)
        LOG.addHandler(self._notice_handler)  # Until `shut_down`.
        self.dialogs = Dialogs()
        self.clipboard = Clipboard(clipboard, self.messages.show)
        self.appearance = Appearance(self.settings)
        self.tools = Toolbox()
        self.comparison = Comparison()
        self.guide = Guide(self.settings)
        self.tab = self._new_tab(size)  # The current tab, on which actions act.
        self.tabs = [self.tab]  # From left to right.
        self.duel: DuelScreen | None = None
        self.closing = False  # The user has chosen to quit.

    @property
    def active_screen(self) -> Tab | DuelScreen:
        """What the window is showing: the duel if there is one, and otherwise the tab."""
        return self.duel or self.tab

    @property
    def participants(self) -> Participants | None:
        """The people connected to the duel or the shared board, if there is either."""
        return self.duel.participants if self.duel else self.tab.session.participants

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        return self.duel.next_tick_in if self.duel else self.comparison.next_tick_in(self.tab)

    def open_tab(self) -> Tab:
        """Add a tab with an empty document after the others, make it current, and return it."""
        tab = self._new_tab(self.tab.viewport.size)
        self.tabs.append(tab)
        self.switch_tab(tab)
        return tab

    def close_tab(self, tab: Tab) -> None:
        """Close a tab, discarding its unsaved work. The last one gives way to an empty tab."""
        if len(self.tabs) == 1:
            self.open_tab()
        index = self.tabs.index(tab)
        self.tabs.remove(tab)
        self.comparison.forget(tab)
        if tab is self.tab:
            self.switch_tab(self.tabs[min(index, len(self.tabs) - 1)])
        tab.close(discard=True)

    def _new_tab(self, size: Size) -> Tab:
        """Return a tab with an empty document and a canvas of `size` pixels."""
        return Tab(
            size,
            new_engine=self._new_engine,
            engine_name=self._engine_name,
            memory=self.memory,
            settings_file=self.settings_file,
            messages=self.messages,
            dialogs=self.dialogs,
            tools=self.tools,
            wake=self._wake,
        )

    def switch_tab(self, tab: Tab) -> None:
        """Make `tab` the one that is shown and edited, ending any drag in the old one."""
        self.tab.controller.release()
        self.tab = tab

    def start_duel(self, contest: Contest, endpoint: Server | Client | None = None) -> None:
        """Show a duel in place of the tab. `endpoint` is its network connection, if it has one."""
        self.leave_duel_or_session()
        self.tab.controller.release()
        participants = Participants(endpoint, self.messages, self._wake) if endpoint else None
        self.duel = DuelScreen(contest, self.tab.jobs, participants)

    def leave_duel_or_session(self) -> None:
        """End the duel, or leave the shared board. The tab keeps its document, paused."""
        duel = self.duel
        self.duel = None
        if duel:
            duel.close()
        self.tab.leave_session()

    def tick(self, seconds: float, budget: float) -> None:
        """Advance the duel or the tab by one frame, computing for about `budget` seconds.

        `seconds` is the time since the last tick.
        """
        with self.messages.claim_notices():
            if self.duel:
                self.duel.tick(seconds, budget)
            else:
                self.comparison.tick(self.tab, seconds, budget)

    def request_close(self) -> None:
        """Ask the window to close, because the user has chosen to quit.

        The caller must already have asked about unsaved work, which `shut_down` will now discard.
        """
        self.closing = True

    def shut_down(self) -> None:
        """Free everything. Unless the user chose to quit, unsaved work is kept for recovery."""
        LOG.removeHandler(self._notice_handler)
        with self.messages.claim_notices():  # So that no other editor shows them.
            self.settings_file.save(retry=True)
            for tab in self.tabs:
                tab.close(discard=self.closing)
            if self.duel:
                self.duel.close()
