"""The commands for assembling a pattern from parts: moving them and changing their phases.

A *part* is the selected cells, or a *floating paste*, which follows the pointer until a click
places it. The *ghost* is a copy of one generation, drawn over the cells for comparison. A *tab*
holds one open document.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from operator import or_, sub

from glife.core import Snapshot, combine, family_of
from glife.core.alignment import has_alignment
from glife.core.placement import alters_states, convert_states
from glife.editor.commands.action import Action
from glife.editor.commands.work import iter_start_here
from glife.editor.editor import Editor
from glife.editor.floating import has_phases
from glife.editor.jobs import Job
from glife.editor.parts import NewEngine, iter_step_alone, iter_step_on_plane
from glife.editor.tab import Tab
from glife.system import InputError, Work

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}  # As (dx, dy).


def actions(editor: Editor) -> dict[str, Action]:
    """Return this module's actions by name.

    They nudge a part or keep it aligned, advance the cells inside or outside the selection, take
    back an advance, set or clear the ghost, and make the present generation the start of the
    document's history.
    """

    def has_movable_cells() -> object:
        # At a shared board, the last move may still be on its way.
        waiting = editor.tab.session.has_pending_edits and not editor.tab.session.running
        return editor.tab.selection.floating or (editor.tab.selection.rect and not waiting)

    def start_advancing(work: Work[None]) -> None:
        tab = editor.tab
        job = Job("Advancing", tab.document.iter_locked(work))
        tab.start_job(job, resume_after=bool(tab.selection.floating))

    def nudge(dx: int, dy: int) -> None:
        editor.tab.selection.nudge(dx, dy)

    def advance_outside() -> None:
        if editor.tab.selection.rect and not editor.tab.selection.floating:
            start_advancing(_iter_advance_outside(editor.tab))
        else:  # A floating paste is not in the universe yet, so everything is outside it.
            editor.tab.session.go_to(editor.tab.engine.generation + 1, "Step", relative=True)

    def clear_ghost() -> None:
        editor.tab.set_ghost(None)

    return {
        **{
            f"nudge-{direction}": Action(
                f"Nudge {direction.title()}", functools.partial(nudge, *offset), has_movable_cells
            )
            for direction, offset in DIRECTIONS.items()
        },
        "keep-aligned": Action(
            "Keep Patterns Aligned",
            editor.tools.toggle_alignment,
            lambda: has_alignment(editor.tab.engine.rule) or has_phases(editor.tab.engine.rule),
            checked=lambda: editor.tools.keeps_alignment,
            works_during_job=True,
        ),
        "advance-inside": Action(
            "Advance the Selection",
            lambda: start_advancing(_iter_advance_inside(editor.tab)),
            has_movable_cells,
        ),
        "undo-advance": Action(
            "Take Back the Last Advance",
            lambda: editor.tab.selection.take_back_advance(),
            lambda: has_movable_cells() and editor.tab.selection.has_advances,
        ),
        "advance-outside": Action("Advance Outside the Selection", advance_outside),
        "pin-ghost": Action(
            "Pin as a Ghost",
            lambda: editor.tab.start_job(
                Job("Pinning the ghost", _iter_capture_ghost(editor.tab)), resume_after=True
            ),
        ),
        "clear-ghost": Action(
            "Clear the Ghost", clear_ghost, lambda: editor.tab.ghost, works_during_job=True
        ),
        "make-this-the-start": Action(
            "Make This the Start",
            lambda: editor.tab.start_job(
                Job("Making this the start", iter_start_here(editor.tab)), resume_after=True
            ),
            lambda: (
                not editor.tab.session.is_shared
                and editor.tab.engine.generation > editor.tab.document.timeline.start_generation
            ),
        ),
    }


def _iter_advance_inside(tab: Tab) -> Work[None]:
    """Advance only the floating paste, or if there is none the selection."""
    return _iter_advance_paste(tab) if tab.selection.floating else _iter_advance_selection(tab)


def _iter_advance_paste(tab: Tab) -> Work[None]:
    """Advance the floating paste as it would evolve alone, under the tab's rule if it can."""
    selection = tab.selection
    rule = tab.engine.rule
    selection.bring_paste_into_phase()  # The generation may have changed since it began to float.
    floating = selection.floating
    assert floating is not None
    part = floating.pattern
    paste_rule = part.rule
    if not has_alignment(paste_rule):  # It will be placed as it is, in the present generation.
        part = replace(part, generation=tab.engine.generation)
    if not alters_states(part.cells.max_state, paste_rule, rule):
        part = replace(part, cells=convert_states(part.cells, paste_rule, rule), rule=rule)
    later = yield from _iter_advance_part(tab, part, iter_step_on_plane)
    if later.bounds is None:
        raise InputError("the paste would die out if it were advanced")
    if paste_rule.states == rule.states:
        later = replace(later, rule=paste_rule)  # So that its rule can still be adopted.
    selection.set_floating(floating.advanced_to(later))


def _iter_advance_selection(tab: Tab) -> Work[None]:
    """Advance the selection's own cells as they would evolve alone on the board."""
    selection = tab.selection
    layers = selection.layers()
    own = selection.in_universe(layers.own)
    family = family_of(own.rule)
    reached = own.bounds and own.bounds.grown(family.reach * family.period)
    # Far from any edge, the plane gives the same result, and a small part is quicker there.
    is_clear_of_edges = reached is None or own.topology.rect.contains(reached)
    iter_step = iter_step_on_plane if is_clear_of_edges else iter_step_alone
    later = yield from _iter_advance_part(tab, own, iter_step)
    selection.advance_to(layers, later)


def _iter_advance_outside(tab: Tab) -> Work[None]:
    """Advance every cell, except for the selection's cells."""
    whole = yield from tab.engine.iter_save()
    layers = tab.selection.layers()
    others = combine(or_, combine(sub, whole.cells, layers.own.cells), layers.beneath)
    later = yield from _iter_advance_part(tab, replace(whole, cells=others), iter_step_alone)
    tab.selection.replace_others("Advance Outside the Selection", layers, later.cells)


def _iter_advance_part(
    tab: Tab, part: Snapshot, iter_step: Callable[[Snapshot, int, NewEngine], Work[Snapshot]]
) -> Work[Snapshot]:
    """Step `part` with `iter_step`, by the fewest generations that leave it in phase."""
    period = family_of(part.rule).period
    later = yield from iter_step(part, period, tab.new_engine_for)
    if period > 1:
        text = f"advanced by {period} generations, since even and odd ones differ under this rule"
        tab.messages.show(text, topic="advance")
    return later


def _iter_capture_ghost(tab: Tab) -> Work[None]:
    """Copy the whole universe as it is now, and show that copy as the tab's ghost."""
    now = yield from tab.document.iter_snapshot()
    tab.set_ghost(replace(now, cells=now.cells.detached()))
