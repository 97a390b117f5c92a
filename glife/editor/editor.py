"""The editor's application-wide state. It knows nothing of windows or of drawing.

The editor shows either its current *tab*, which holds one open document, or a *duel*, which is a
two-player game of Life. A tab that is not on screen is *hidden*.

A tab's document can be a *shared board*, which several people edit over the network.
A *job* is a long operation that is done a little in each frame, and can be cancelled. The window
calls `tick` once in each frame.
"""

import collections
import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple, ParamSpec

from glife.core import Snapshot
from glife.core.limits import DEFAULT_MEMORY
from glife.duel import Contest
from glife.editor.appearance import Appearance
from glife.editor.browser import Browser
from glife.editor.clipboard import Clipboard, TextClipboard
from glife.editor.comparison import Comparison
from glife.editor.dialogs import Dialog, Dialogs
from glife.editor.document import Document
from glife.editor.finds import Finds
from glife.editor.guide import Guide
from glife.editor.jobs import Jobs
from glife.editor.memory import SharedBudget
from glife.editor.messages import Messages, NoticeHandler
from glife.editor.participants import Participants
from glife.editor.private_paths import hide_paths
from glife.editor.settings import SettingsFile
from glife.editor.tab import EngineFactory, Tab
from glife.editor.tools import Toolbox
from glife.editor.transfers import Transfers
from glife.engine import EngineName, selection_of
from glife.render import Size
from glife.sharing.client import Client
from glife.sharing.server import Server
from glife.system import LOG, InputError

_P = ParamSpec("_P")


class DuelScreen:
    """The state of the editor's screen while it shows a duel in place of the tab.

    `contest` runs the game and its players. `participants` are the people who are connected over
    the network, or None for a local game. `jobs` is the current tab's runner, which does
    the jobs that start during the duel, such as saving the game.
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


class _Provisional(NamedTuple):
    """What is known of a tab that was added for a document which has yet to open."""

    opener: Tab  # The tab that was current before it.
    placeholder: Document  # Its empty first document.


class Editor:
    """The state that all documents share, and the `tabs` that hold them.

    `new_engine` makes the engines that simulate documents, and `engine_name` names the kind to use.
    `size` is the first tab's canvas, in pixels. `memory` is the budget in bytes that all tabs
    share, or None for the default. Any thread may call `wake` to ask the window for a `tick`.
    `browser` is the web page that shows the editor, or None in a desktop window.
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
        browser: Browser | None = None,
    ) -> None:
        self.browser = browser
        self._new_engine = new_engine
        self._wake = wake
        self._tab_numbers = itertools.count(1)
        self.memory = memory  # The budget in bytes, or None for the device's usual one.
        self.settings_file = settings_file
        self.settings = settings_file.settings
        self.messages = Messages(lambda text: hide_paths(text, browser))
        self._notice_handler = NoticeHandler(self.messages)
        LOG.addHandler(self._notice_handler)  # Until `shut_down`.
        self.transfers = Transfers(browser, self.messages, lambda: self.active_screen.jobs)
        self.dialogs = Dialogs(browser, self.transfers)
        self.clipboard = Clipboard(clipboard, self.messages.show)
        self.appearance = Appearance(self.settings, lambda: self.tab.document)
        self.tools = Toolbox()
        self.comparison = Comparison()
        self.guide = Guide(self.settings)
        self.finds = Finds(self.messages, wake)
        # The current tab, on which actions act.
        self.tab = self._new_tab(Snapshot(), size, engine_name)
        self.tabs = [self.tab]  # From left to right.
        self.previous_tab: Tab | None = None  # The one that was current before, while it is open.
        self._budget = SharedBudget(memory or self.tab.engine.info.budget)
        self._provisional_tabs: dict[Tab, _Provisional] = {}
        self._last_shown_tabs: tuple[Tab, ...] = (self.tab,)
        # The dialogs that hidden tabs' jobs have asked for, and the calls of `call_when_free`.
        self._waiting_dialogs: collections.deque[tuple[Tab, Dialog]] = collections.deque()
        self._waiting_calls: collections.deque[Callable[[], object]] = collections.deque()
        self.duel: DuelScreen | None = None
        self.closing = False  # The user has chosen to quit.

    @property
    def is_browser_guest(self) -> bool:
        """Whether the user has joined from a browser, and this is the host's computer.

        Such a user has the shared board or the duel, and nothing else.
        """
        return self.transfers.is_for_guest

    @property
    def active_screen(self) -> Tab | DuelScreen:
        """What the window is showing: the duel if there is one, and otherwise the tab."""
        return self.duel or self.tab

    @property
    def participants(self) -> Participants | None:
        """The people connected to the duel or the shared board, if there is either."""
        return self.duel.participants if self.duel else self.tab.session.participants

    @property
    def shown_tabs(self) -> tuple[Tab, ...]:
        """The tabs that are on screen, from left to right."""
        return () if self.duel else self.comparison.shown_tabs(self.tab)

    @property
    def hidden_tabs(self) -> list[Tab]:
        """The tabs that are not on screen."""
        shown = self.shown_tabs
        return [tab for tab in self.tabs if tab not in shown]

    @property
    def has_waiting_work(self) -> bool:
        """Whether a document is opening, or something that had to wait its turn can now be done."""
        if self._is_opening_document or self._provisional_tabs or self.transfers.has_file_to_send:
            return True
        return bool(self._waiting_dialogs or self._waiting_calls) and not self.dialogs.current

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        if self.has_waiting_work:
            return 0.0
        hidden = (tab.next_hidden_tick_in for tab in self.hidden_tabs)
        return min([self.next_shown_tick_in, self.transfers.next_tick_in, *hidden])

    @property
    def next_shown_tick_in(self) -> float:
        """The seconds until `tick` has something to do for the duel or the tabs on screen."""
        return self.duel.next_tick_in if self.duel else self.comparison.next_tick_in(self.tab)

    def memory_for_work(self, tab: Tab) -> int | None:
        """Return the budget in bytes for a recording or an analysis, or None for the usual one.

        Those have engines of their own. Beside other tabs, they get only what is free.
        """
        # All that is free on a large graphics card would be too much for an engine on the CPU.
        is_limited = tab.memory_share and (self.memory or tab.free_memory < DEFAULT_MEMORY)
        return tab.free_memory if is_limited else self.memory

    def require_own_tabs(self) -> None:
        """Raise an InputError for a guest in a browser, who can open no tab and no document."""
        if self.is_browser_guest:
            raise InputError("a guest has only the shared board; paste the pattern into that")

    def open_tab(self, empty: Snapshot | None = None) -> Tab:
        """Add a tab after the others, make it current, and return it.

        It has the rule of `empty`, a pattern with no cells, or else Life. It takes over the current
        tab's speed, its choice of engine, and whether its census is shown.
        """
        self.require_own_tabs()
        opener = self.tab
        pattern = Snapshot() if empty is None else empty
        tab = self._new_tab(pattern, opener.viewport.size, selection_of(opener.engine))
        tab.pace.change_level(opener.pace.level - tab.pace.level)
        if opener.census.panel_open:
            tab.census.toggle_panel(selection_only=False)
        self.tabs.append(tab)
        self.switch_tab(tab)
        return tab

    def open_provisional_tab(self) -> Tab:
        """Add a tab as `open_tab` does, for a job that the caller must now start in it.

        The tab closes again if that job ends without giving it a new document.
        """
        opener = self.tab
        tab = self.open_tab()
        self._provisional_tabs[tab] = _Provisional(opener, tab.document)
        return tab

    def close_unused_tabs(self) -> None:
        """Close each provisional tab whose job has ended in vain, and go back to its opener."""
        for tab, (opener, placeholder) in list(self._provisional_tabs.items()):
            if tab.jobs.current or tab.jobs.is_working:
                continue
            del self._provisional_tabs[tab]
            if tab.document is placeholder and tab.is_blank:
                if tab is self.tab and opener in self.tabs:
                    self.switch_tab(opener)
                self.close_tab(tab)

    def close_tab(self, tab: Tab) -> None:
        """Close a tab, discarding its unsaved work. The last one gives way to an empty tab."""
        if tab not in self.tabs:
            return
        if len(self.tabs) == 1:
            self.open_tab()
        index = self.tabs.index(tab)
        self.tabs.remove(tab)
        self._provisional_tabs.pop(tab, None)
        if tab is self.previous_tab:
            self.previous_tab = None
        self.comparison.forget(tab)
        tab.close(discard=True)
        if tab is self.tab:
            self.switch_tab(self.tabs[min(index, len(self.tabs) - 1)])
        self._update_hidden_tabs()

    def move_tab(self, tab: Tab, index: int) -> None:
        """Move a tab to this index in `tabs`."""
        self.tabs.remove(tab)
        self.tabs.insert(index, tab)

    def switch_tab(self, tab: Tab) -> None:
        """Make `tab` the one that is shown and edited, ending any drag in the old one."""
        if tab is self.tab or tab not in self.tabs:
            return
        if self.tab in self.tabs:
            self.tab.controller.release()
            self.tab.keep()
            self.previous_tab = self.tab
        self.tab = tab
        self.comparison.note_current(tab)
        if self.duel:
            self.duel.jobs = tab.jobs
        self._update_hidden_tabs()

    def call_when_free(
        self, function: Callable[_P, object], *args: _P.args, **kwargs: _P.kwargs
    ) -> None:
        """Call a function in a later tick, once no dialog is open and no document is opening.

        Such calls are made in order.
        """
        self._waiting_calls.append(functools.partial(function, *args, **kwargs))

    def start_duel(self, contest: Contest, endpoint: Server | Client | None = None) -> None:
        """Show a duel in place of the tab. `endpoint` is its network connection, if it has one."""
        if self.duel:
            self.duel.close()
        participants = Participants(endpoint, self.messages, self._wake) if endpoint else None
        self.duel = DuelScreen(contest, self.tab.jobs, participants)
        self._update_hidden_tabs()

    def leave_duel_or_session(self) -> None:
        """End the duel, or else leave the shared board. The tab keeps its document, paused."""
        duel = self.duel
        self.duel = None
        if duel:
            duel.close()
        if not (duel and self.tab.session.is_shared):
            self.tab.leave_session()

    def tick(self, seconds: float, budget: float) -> None:
        """Advance the duel or the tabs by one frame, computing for about `budget` seconds.

        `seconds` is the time since the last tick.
        """
        with self.messages.claim_notices():
            self._update_hidden_tabs()
            if self.duel:
                self.duel.tick(seconds, budget)
            else:
                self.comparison.tick(self.tab, seconds, budget)
            self._tick_hidden_tabs(budget)
            self.finds.tick()
            self.close_unused_tabs()
            self._do_waiting_work()
            self.transfers.tick(is_busy=self._is_busy)

    def autosave(self) -> bool:
        """Autosave each tab in which a write is due. Return whether all are up to date."""
        if self.is_browser_guest:  # There is no later start at which to recover the work.
            return True
        up_to_date = [tab.autosave() for tab in self.tabs]
        return all(up_to_date)

    def request_close(self) -> None:
        """Ask the window to close, because the user has chosen to quit.

        The caller must already have asked about unsaved work, which `shut_down` will now discard.
        """
        self.closing = True

    def shut_down(self) -> None:
        """Free everything. Unless the user chose to quit, unsaved work is kept for recovery."""
        LOG.removeHandler(self._notice_handler)
        with self.messages.claim_notices():  # So that no other editor shows them.
            self.finds.close()
            self.settings_file.save(retry=True)
            for tab in self.tabs:
                tab.close(discard=self.closing or self.is_browser_guest)
            if self.duel:
                self.duel.close()

    @property
    def _is_opening_document(self) -> bool:
        """Whether a job is giving some tab a new document."""
        return any(tab.jobs.is_opening_document for tab in self.tabs)

    @property
    def _is_busy(self) -> bool:
        """Whether a job is running, or a dialog is open or waiting to open."""
        has_job = any(tab.jobs.current for tab in self.tabs)
        return bool(has_job or self.dialogs.current or self._waiting_dialogs)

    def _new_tab(self, empty: Snapshot, size: Size, engine_name: EngineName | None) -> Tab:
        """Return a tab on an `empty` pattern, with a canvas of `size` pixels."""
        return Tab(
            empty,
            size,
            number=next(self._tab_numbers),
            new_engine=self._new_engine,
            engine_name=engine_name,
            memory=self.memory,
            settings_file=self.settings_file,
            appearance=self.appearance,
            messages=self.messages,
            dialogs=self.dialogs,
            tools=self.tools,
            wake=self._wake,
            on_file_written=self._forget_changed_files,
        )

    def _forget_changed_files(self) -> None:
        """Make a tab unsaved, and so autosaved, if another tab has written over its file."""
        for tab in self.tabs:
            tab.document.save_points.forget_changed_files()

    def _update_hidden_tabs(self) -> None:
        """Call `hide` on each tab that was on screen at the last call, and is not now.

        Then divide the memory budget again, if it needs that.
        """
        for tab in self.hidden_tabs:
            if tab in self._last_shown_tabs:
                tab.hide()
        self._last_shown_tabs = self.shown_tabs
        self._budget.update(self.tabs, self.shown_tabs)

    def _tick_hidden_tabs(self, budget: float) -> None:
        """Do the work that goes on in hidden tabs, and hold back any dialog that it asks for."""
        for tab in self.hidden_tabs:
            open_dialog = self.dialogs.current
            tab.tick_hidden(budget)
            asked = self.dialogs.current
            if asked and asked is not open_dialog:
                self._waiting_dialogs.append((tab, asked))
                self.dialogs.current = open_dialog

    def _do_waiting_work(self) -> None:
        """Open the next waiting dialog, or make the next waiting call, if its turn has come."""
        if self.dialogs.current:
            return
        if self._waiting_dialogs:
            tab, dialog = self._waiting_dialogs.popleft()
            self.switch_tab(tab)  # The answers act on the current tab.
            self.dialogs.ask(dialog)
        elif self._waiting_calls and not self._is_opening_document:
            with self.messages.report_errors():
                self._waiting_calls.popleft()()
