"""Bringing parts into place and into phase, and comparing the outcome with a ghost."""

import contextlib
import functools
from dataclasses import replace
from operator import or_, sub

from glife.core import Snapshot, Topology, combined, family_of
from glife.core.placement import alters_states, carried_over
from glife.editor.commands.action import Action
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.tab import Tab
from glife.editor.timeline import SLICE_SECONDS
from glife.engine import REFERENCE, engine_for
from glife.system import InputError, Work

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SMALL = 256  # Cells a side, of a part that is quicker to step than an engine is to start.


def actions(editor: Editor) -> dict[str, Action]:
    def in_hand() -> object:
        # At a shared board, the last move may still be on its way.
        waiting = editor.tab.session.has_pending_edits and not editor.tab.session.running
        return editor.tab.selection.floating or (editor.tab.selection.rect and not waiting)

    def working(name: str, work: Work[None]) -> None:
        editor.tab.start_job(
            Job(name, editor.tab.document.iter_locked(work)),
            resume=bool(editor.tab.selection.floating),
        )

    def nudge(dx: int, dy: int) -> None:
        editor.tab.selection.nudge(dx, dy)

    def advance_outside() -> None:
        if editor.tab.selection.rect and not editor.tab.selection.floating:
            working("Advancing", _advancing_outside(editor.tab))
        else:  # A floating paste is not in the universe yet, so all else is everything.
            editor.tab.session.go_to(editor.tab.engine.generation + 1, "Step", relative=True)

    def unpin() -> None:
        editor.tab.set_ghost(None)

    return {
        **{
            f"nudge-{way}": Action(f"Nudge {way.title()}", functools.partial(nudge, *by), in_hand)
            for way, by in DIRECTIONS.items()
        },
        "advance-inside": Action(
            "Advance It Alone", lambda: working("Advancing", _advancing_inside(editor.tab)), in_hand
        ),
        "advance-outside": Action("Advance All Else", advance_outside),
        "pin-ghost": Action(
            "Pin as a Ghost",
            lambda: editor.tab.start_job(Job("Pinning", _pinning(editor.tab)), resume=True),
        ),
        "clear-ghost": Action("Clear the Ghost", unpin, lambda: editor.tab.ghost, any_time=True),
        "start-here": Action(
            "Make This the Start",
            lambda: editor.tab.start_job(
                Job("Starting here", editor.tab.document.start_here()), resume=True
            ),
            lambda: (
                not editor.tab.session.is_shared
                and editor.tab.engine.generation > editor.tab.document.timeline.start
            ),
        ),
    }


def _advancing_inside(tab: Tab) -> Work[None]:
    selection, rule = tab.selection, tab.engine.rule
    if floating := selection.floating:
        part, own = floating.pattern, floating.pattern.rule
        if not alters_states(part.cells.highest, own, rule):
            part = replace(part, cells=carried_over(part.cells, own, rule), rule=rule)
        later = yield from _advanced(tab, replace(part, topology=Topology()))
        if later.bounds is None:
            raise InputError("nothing of the paste would be left in its next generation")
        alike = own.states == rule.states  # Its rule is then still on offer.
        selection.set_floating(floating.become(replace(later, rule=own) if alike else later))
    else:
        board = tab.engine.topology  # A rectangle cannot follow a part across a joined edge.
        fits = board.kind == "plane" or selection.rect == board.rect
        layers = selection.layers()
        later = yield from _advanced(
            tab, replace(layers.own, topology=board if fits else Topology())
        )
        selection.exchange("Advance the Selection", layers, later)


def _advancing_outside(tab: Tab) -> Work[None]:
    whole = yield from tab.engine.saving()
    layers = tab.selection.layers()
    others = combined(or_, combined(sub, whole.cells, layers.own.cells), layers.beneath)
    later = yield from _advanced(tab, replace(whole, cells=others))
    tab.selection.exchange_others("Advance All Else", layers, later.cells)


def _advanced(tab: Tab, part: Snapshot) -> Work[Snapshot]:
    """A generation later, with nothing else in the universe."""
    if family_of(part.rule).period > 1:
        raise InputError(
            f"under {part.rule} the whole background flashes, so one part cannot run ahead"
        )
    small = max((part.bounds or (0, 0, 0, 0))[2:]) <= _SMALL and not part.topology.bounded
    engine = engine_for(part, name=REFERENCE) if small else tab.new_engine_for(part)
    with contextlib.closing(engine):
        yield from engine.restoring(part)
        while not engine.advance(1, SLICE_SECONDS):
            yield None
        return replace(part, cells=(yield from engine.saving()).cells.detached())


def _pinning(tab: Tab) -> Work[None]:
    now = yield from tab.document.snapshot()
    tab.set_ghost(replace(now, cells=now.cells.detached()))
