"""The memory budget that all of an editor's tabs share.

A *hidden* tab is one that is not on screen. Its engine is *suspended*: it keeps one snapshot of the
cells, and frees its textures, tiles and caches. The tabs on screen get what the hidden ones leave.
A *checkpoint* is a snapshot of an earlier generation, which makes going back quick. Dropping one
loses nothing, since the generation can be computed again. Sizes are in bytes.
"""

from collections.abc import Sequence
from dataclasses import replace

from glife.core import Snapshot
from glife.core.limits import format_bytes
from glife.core.trees import Tree
from glife.editor.tab import MemoryShare, Tab
from glife.editor.tab_names import TabName, name_tabs
from glife.editor.timeline import CHECKPOINT_BUDGET, Checkpoint, Position, Timeline

# The hidden tabs' checkpoints together may take this fraction of the budget.
_HIDDEN_CHECKPOINT_FRACTION = 1 / 16
# Each HashLife checkpoint that a hidden tab keeps must be copied out of the engine's table, which
# takes time. So it keeps at most this many, of about this size in all.
_MAX_COPIED_CHECKPOINTS = 8
_MAX_COPIED_BYTES = 2**23
# Changing a share reloads the engine, so it is raised only if that adds over this fraction.
_MIN_SHARE_GAIN = 0.1
_MAX_NAMED_TABS = 3  # The most tabs that an error suggests closing.
# Hidden tabs that together take less than this fraction of the budget do not reduce another's
# share, and no error suggests closing a tab that is so small.
_NEGLIGIBLE_FRACTION = 1 / 50


class SharedBudget:
    """The divider of `total` bytes among tabs."""

    def __init__(self, total: int) -> None:
        self.total = total
        self._last_arrangement: object = None  # What the present shares were worked out for.
        self._pending_shares: dict[Tab, MemoryShare | None] = {}  # These wait for jobs to end.
        self._shown_order: list[Tab] = []  # The tab that was on screen longest ago comes first.

    def update(self, tabs: Sequence[Tab], shown: Sequence[Tab]) -> None:
        """Suspend the hidden tabs, and give each of the others its share of what is left.

        `shown` are the tabs on screen. This costs little while the tabs stay as they were.
        """
        # The engine of a shared board runs on while it is hidden.
        running = [tab for tab in tabs if tab in shown or tab.session.is_shared]
        idle = [tab for tab in tabs if tab not in running and not tab.is_engine_in_use]
        arrangement = set(tabs), set(running), set(idle)
        if arrangement != self._last_arrangement:
            self._last_arrangement = arrangement
            self._shown_order = [tab for tab in self._shown_order if tab in tabs]
            self._shown_order = [tab for tab in self._shown_order if tab not in shown] + [*shown]
            # HashLife's cache grows to fill any budget, so it must not count towards a share.
            cached = [tab for tab in running if _has_idle_cache(tab)] if len(running) > 1 else []
            for tab in (*idle, *cached):
                with tab.messages.report_errors():
                    _suspend(tab)
            self._thin_checkpoints([tab for tab in self._shown_order if tab in idle])
            self._pending_shares = self._divide(tabs, running)
        for tab in running:
            if tab in self._pending_shares and not tab.is_engine_in_use:
                self._apply(tab, self._pending_shares.pop(tab))
            if tab.memory_share:
                _fit_checkpoints(tab, tab.memory_share)

    def _thin_checkpoints(self, hidden: Sequence[Tab]) -> None:
        """Drop hidden tabs' checkpoints, beginning with the first tab's, until the rest fit."""
        allowance = min(CHECKPOINT_BUDGET, _HIDDEN_CHECKPOINT_FRACTION * self.total)
        for tab in reversed(hidden):
            timeline = tab.document.timeline
            while _later_checkpoint_bytes(timeline) > allowance:
                timeline.checkpoints.drop_half()
            allowance -= _later_checkpoint_bytes(timeline)

    def _divide(self, tabs: Sequence[Tab], running: Sequence[Tab]) -> dict[Tab, MemoryShare | None]:
        """Return each running tab's share: what it has, and an equal part of what is free.

        A share of None is the whole budget.
        """
        used = {tab: bytes_used(tab) for tab in tabs}
        hidden_bytes = sum(size for tab, size in used.items() if tab not in running)
        if len(running) == 1 and hidden_bytes < _NEGLIGIBLE_FRACTION * self.total:
            return dict.fromkeys(running)
        names = name_tabs(tabs)
        free = self.total - sum(used.values())
        shares: dict[Tab, MemoryShare | None] = {}
        for tab in running:
            limit = used[tab] + free // len(running)
            others = {other: size for other, size in used.items() if other is not tab}
            advice = _advise_closing(others, names, self.total)
            shares[tab] = MemoryShare(limit, _history_bytes(tab.document.timeline), advice)
        return shares

    def _apply(self, tab: Tab, share: MemoryShare | None) -> None:
        """Give a tab its share, or with None the whole budget, and get its engine ready."""
        engine = tab.engine
        tab.memory_share = share
        if not share:
            tab.document.timeline.checkpoints.budget = CHECKPOINT_BUDGET
        limit = share.engine_limit if share else None
        gain = (limit or self.total) / (engine.memory_limit or self.total) - 1
        if not engine.is_suspended and 0 <= gain <= _MIN_SHARE_GAIN:
            return
        with tab.messages.report_errors():
            _suspend(tab)
            engine.limit_memory(limit)
            engine.resume()
            if share and (engine.memory_limit or 0) > share.engine_limit:
                tab.messages.show_error(f"this tab takes more memory than is free. {share.advice}")


def bytes_used(tab: Tab) -> int:
    """Return the memory that a tab's cells take, with its edits, checkpoints and caches."""
    timeline = tab.document.timeline
    engine = tab.engine
    shares_start = engine.is_suspended and _is_at_start(tab)
    engine_bytes = 0 if shares_start else engine.nbytes
    return engine_bytes + _history_bytes(timeline) + _later_checkpoint_bytes(timeline)


def _has_idle_cache(tab: Tab) -> bool:
    """Return whether a tab's engine has a cache of results, which no work is using now."""
    return tab.engine.info.saves_instantly and not tab.is_engine_in_use


def _suspend(tab: Tab) -> None:
    """Free all that a tab's engine holds, but for a snapshot of the cells."""
    engine = tab.engine
    if engine.is_suspended:
        return
    timeline = tab.document.timeline
    first = timeline.checkpoints.first = _standalone_checkpoint(timeline.checkpoints.first)
    now = first.snapshot if _is_at_start(tab) else _standalone(engine.save())
    count = min(_MAX_COPIED_CHECKPOINTS, _MAX_COPIED_BYTES // max(now.cells.nbytes, 1))
    for each in tab.document.timelines:
        _copy_out_of_engine_table(each, count if each is timeline else 0)
    engine.suspend(now)


def _copy_out_of_engine_table(timeline: Timeline, count: int) -> None:
    """Copy a timeline's snapshots out of HashLife's table, any of which would keep it all alive.

    Of the later checkpoints there, `count` are copied, evenly spread, and the rest are dropped.
    """
    checkpoints = timeline.checkpoints
    checkpoints.first = _standalone_checkpoint(checkpoints.first)
    if timeline.suspended_state is not None:
        timeline.suspended_state = _standalone(timeline.suspended_state)
    in_table = [each for each in checkpoints.later if _is_in_engine_table(each.snapshot)]
    if in_table:
        indices = {number * len(in_table) // count for number in range(count)}
        kept = [each for each in checkpoints.later if not _is_in_engine_table(each.snapshot)]
        kept += [_standalone_checkpoint(in_table[index]) for index in indices]
        checkpoints.later = sorted(kept, key=lambda checkpoint: checkpoint.generation)


def _fit_checkpoints(tab: Tab, share: MemoryShare) -> None:
    """Keep a running tab's checkpoints within the part of its share that its engine leaves."""
    if tab.engine.info.saves_instantly:
        room = CHECKPOINT_BUDGET  # They are in the engine's own table.
    else:
        room = max(share.engine_limit - tab.engine.nbytes, 0)
    timeline = tab.document.timeline
    timeline.checkpoints.budget = min(CHECKPOINT_BUDGET, room)
    while room < CHECKPOINT_BUDGET and _later_checkpoint_bytes(timeline) > room:
        timeline.checkpoints.drop_half()


def _advise_closing(used: dict[Tab, int], names: dict[Tab, TabName], total: int) -> str:
    """Say how much of the budget some tabs take, and name the largest that are worth closing."""
    min_bytes = _NEGLIGIBLE_FRACTION * total
    if sum(used.values()) < min_bytes:
        return f"Tabs that are compared or shared divide {format_bytes(total)} among them"
    largest = sorted(used, key=used.__getitem__, reverse=True)[:_MAX_NAMED_TABS]
    named = [tab for tab in largest if used[tab] >= min_bytes]
    choices = ", or ".join(f"{names[tab]}, of {format_bytes(used[tab])}" for tab in named)
    return (
        f"The other tabs take {format_bytes(sum(used.values()))} of the {format_bytes(total)} "
        f"that all tabs share; to make room, close {choices or 'some of them'}"
    )


def _is_at_start(tab: Tab) -> bool:
    """Return whether the engine holds the pattern that was opened, which is a checkpoint too."""
    if tab.session.has_pending_edits:  # A guest's engine has them before its timeline does.
        return False
    timeline = tab.document.timeline
    first = timeline.checkpoints.first
    return timeline.applied_position == Position(first.change, first.generation)


def _history_bytes(timeline: Timeline) -> int:
    """Return the size of what a timeline cannot drop: its first pattern and its edits."""
    edits = sum(part.nbytes for change in timeline.branch for part in change.parts)
    return timeline.checkpoints.first.snapshot.cells.nbytes + edits


def _later_checkpoint_bytes(timeline: Timeline) -> int:
    """Return the size of the checkpoints after the first, except those in HashLife's table."""
    snapshots = (checkpoint.snapshot for checkpoint in timeline.checkpoints.later)
    return sum(each.cells.nbytes for each in snapshots if not _is_in_engine_table(each))


def _is_in_engine_table(snapshot: Snapshot) -> bool:
    """Return whether a snapshot's cells are a tree in the HashLife engine's own table."""
    return isinstance(snapshot.cells, Tree) and snapshot.cells.root.retained_bytes is not None


def _standalone(snapshot: Snapshot) -> Snapshot:
    """Return the same snapshot, copied out of the HashLife engine's table if it is there."""
    tree = snapshot.cells
    if not (isinstance(tree, Tree) and _is_in_engine_table(snapshot)):
        return snapshot
    return replace(snapshot, cells=type(tree)(tree.standalone_root(), tree.memory))


def _standalone_checkpoint(checkpoint: Checkpoint) -> Checkpoint:
    """Return the same checkpoint, with a snapshot that shares no memory with an engine."""
    return checkpoint._replace(snapshot=_standalone(checkpoint.snapshot))
