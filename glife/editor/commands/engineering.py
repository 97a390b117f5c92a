"""Bringing parts into place and into phase, and comparing the outcome with a ghost."""

import contextlib
import functools
from dataclasses import replace
from operator import or_, sub

from glife.core import Snapshot, Topology, combined, family_of
from glife.core.placement import alters_states, carried_over
from glife.editor.commands.action import Action
from glife.editor.editor import Editor
from glife.editor.history import SLICE_SECONDS
from glife.editor.jobs import Job
from glife.engine import REFERENCE, engine_for
from glife.system import InputError, Work

WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SMALL = 256  # Cells a side, of a part that is quicker to step than an engine is to start.


def actions(editor: Editor) -> dict[str, Action]:
    def in_hand() -> object:
        # At a shared board, the last move may still be on its way.
        waiting = editor.seat and not editor.running and not editor.seat.peer.settled
        return editor.selection.floating or (editor.selection.rect and not waiting)

    def working(name: str, work: Work[None]) -> None:
        editor.start(
            Job(name, editor.document.holding(work)), resume=bool(editor.selection.floating)
        )

    def nudge(dx: int, dy: int) -> None:
        editor.selection.nudge(dx, dy)

    def advance_outside() -> None:
        if editor.selection.rect and not editor.selection.floating:
            working("Advancing", _advancing_outside(editor))
        else:  # A floating paste is not in the universe yet, so all else is everything.
            editor.go_to(editor.engine.generation + 1, "Step", adding=True)

    def unpin() -> None:
        editor.appearance.ghost = None

    return {
        **{
            f"nudge-{way}": Action(f"Nudge {way.title()}", functools.partial(nudge, *by), in_hand)
            for way, by in WAYS.items()
        },
        "advance-inside": Action(
            "Advance It Alone", lambda: working("Advancing", _advancing_inside(editor)), in_hand
        ),
        "advance-outside": Action("Advance All Else", advance_outside),
        "pin-ghost": Action(
            "Pin as a Ghost", lambda: editor.start(Job("Pinning", _pinning(editor)), resume=True)
        ),
        "clear-ghost": Action(
            "Clear the Ghost", unpin, lambda: editor.appearance.ghost, any_time=True
        ),
        "start-here": Action(
            "Make This the Start",
            lambda: editor.start(Job("Starting here", editor.document.start_here()), resume=True),
            lambda: not editor.seat and editor.engine.generation > editor.document.timeline.start,
        ),
    }


def _advancing_inside(editor: Editor) -> Work[None]:
    selection, rule = editor.selection, editor.engine.rule
    if floating := selection.floating:
        part, own = floating.pattern, floating.pattern.rule
        if not alters_states(part.cells.highest, own, rule):
            part = replace(part, cells=carried_over(part.cells, own, rule), rule=rule)
        later = yield from _advanced(editor, replace(part, topology=Topology()))
        if later.bounds is None:
            raise InputError("nothing of the paste would be left in its next generation")
        alike = own.states == rule.states  # Its rule is then still on offer.
        selection.floating = floating.become(replace(later, rule=own) if alike else later)
    else:
        board = editor.engine.topology  # A rectangle cannot follow a part across a joined edge.
        fits = board.kind == "plane" or selection.rect == board.rect
        layers = selection.layers()
        later = yield from _advanced(
            editor, replace(layers.own, topology=board if fits else Topology())
        )
        selection.exchange("Advance the Selection", layers, later)


def _advancing_outside(editor: Editor) -> Work[None]:
    whole = yield from editor.engine.saving()
    layers = editor.selection.layers()
    others = combined(or_, combined(sub, whole.cells, layers.own.cells), layers.beneath)
    later = yield from _advanced(editor, replace(whole, cells=others))
    editor.selection.exchange_others("Advance All Else", layers, later.cells)


def _advanced(editor: Editor, part: Snapshot) -> Work[Snapshot]:
    """A generation later, with nothing else in the universe."""
    if family_of(part.rule).period > 1:
        raise InputError(
            f"under {part.rule} the whole background flashes, so one part cannot run ahead"
        )
    small = max((part.bounds or (0, 0, 0, 0))[2:]) <= _SMALL and not part.topology.bounded
    engine = engine_for(part, name=REFERENCE) if small else editor.spare_engine(part)
    with contextlib.closing(engine):
        yield from engine.restoring(part)
        while not engine.advance(1, SLICE_SECONDS):
            yield None
        return replace(part, cells=(yield from engine.saving()).cells.detached())


def _pinning(editor: Editor) -> Work[None]:
    now = yield from editor.document.snapshot()
    editor.appearance.ghost = replace(now, cells=now.cells.detached())
