"""The commands that say what is there: Identify, and the census with its tour."""

import functools

from glife.analysis import identify
from glife.analysis.objects import census_of, require_countable
from glife.analysis.objects.waiting import LONGEST_WAIT, PROBE, is_quiet, next_stride
from glife.api import pattern_of, snapshot_of
from glife.core import Snapshot
from glife.editor.commands.action import Action
from glife.editor.commands.capture import ask_to_film
from glife.editor.editor import Editor, Identity
from glife.editor.jobs import Job, in_background
from glife.system import Work


def actions(editor: Editor) -> dict[str, Action]:
    taker, tour = editor.census, editor.tour

    def toured() -> Snapshot:
        assert tour.found is not None
        return snapshot_of(tour.found.pattern(tour.index))

    def export_loop() -> None:
        alone = toured()  # Now, since the census may change while a name is chosen.

        def scene() -> Work[Snapshot]:
            yield None
            return alone

        ask_to_film(editor, "Export a loop", "-loop.gif", scene, alone.label.name, loop=True)

    def settle() -> None:
        require_countable(editor.engine.rule)
        editor.document.begin("Run Until Settled")
        editor.start(Job("Running until it settles", _settling(editor)))

    def touring(label: str, places_on: int) -> Action:
        return Action(label, lambda: tour.go(places_on), lambda: tour.count, any_time=True)

    return {
        "identify": Action(
            "Identify", lambda: editor.start(Job("Identifying", _identifying(editor)))
        ),
        "close-identity": Action(
            "Close",
            lambda: setattr(editor, "identity", None),
            lambda: editor.identity,
            any_time=True,
        ),
        "census": Action(
            "Census",
            lambda: taker.toggle(selected=editor.selection.rect is not None),
            checked=lambda: taker.open,
            any_time=True,
        ),
        "count-again": Action("Count Again", taker.count_again, lambda: taker.open and taker.stale),
        "next-object": touring("Next Object", 1),
        "previous-object": touring("Previous Object", -1),
        "mark-objects": Action(
            "Mark All of This Kind",
            lambda: setattr(tour, "marking", not tour.marking),
            lambda: tour.count,
            checked=lambda: tour.marking,
            any_time=True,
        ),
        "copy-object": Action(
            "Copy This Object", lambda: editor.clipboard.put(toured()), lambda: tour.found
        ),
        "loop-object": Action("Export a Loop of This Object...", export_loop, lambda: tour.found),
        "settle": Action("Run Until Settled", settle, lambda: not editor.seat),
    }


def _identifying(editor: Editor) -> Work[None]:
    region, change = editor.selection.rect, editor.document.timeline.applied
    pattern = pattern_of((yield from editor.selection.snapshot()))
    found = yield from in_background(
        lambda report: identify(pattern, memory=editor.memory, on_progress=lambda _: report(None))
    )
    subject = f"The {'selection' if region else 'pattern'} at generation {pattern.generation:,}"
    editor.identity = Identity(subject, str(found), change)


def _settling(editor: Editor) -> Work[None]:
    """In view, and on the timeline. Spaceships may still be on their way to something."""
    document, engine, first = editor.document, editor.engine, editor.engine.generation

    def running(generations: int) -> Work[None]:
        for _ in document.go_to(engine.generation + generations):
            yield None

    while (elapsed := engine.generation - first) < LONGEST_WAIT:
        population = engine.population
        yield from running(PROBE)
        if is_quiet(population, engine.population):
            counting = functools.partial(census_of, (yield from document.snapshot()))
            if not (yield from in_background(counting)).active:
                editor.messages.say(f"nothing is active at generation {engine.generation:,}")
                return
        yield from running(next_stride(elapsed + PROBE))
    editor.messages.say(f"it is still active after {elapsed:,} generations")
