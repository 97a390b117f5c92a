"""The commands that open the soup of a find, show where the find arises in it, and film that.

A *find* is one kind of object in the result of a soup search, and its *origin* is the place and the
generation at which it arises. A *preview* is a tab whose pattern the next one replaces. A *job* is
a long operation that is done a little in each frame, and a *shot* is a video of keyframes.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from glife import formats
from glife.analysis.search import HaulObject
from glife.core import Rule, Snapshot
from glife.editor.commands.action import Action
from glife.editor.commands.destination import choose_tab_to_replace, start_in_tab
from glife.editor.commands.loading import iter_open_document
from glife.editor.commands.storyboard import Storyboard
from glife.editor.editor import Editor
from glife.editor.finds import OpenedSoup
from glife.editor.finds_list import Choice
from glife.editor.finds_shot import plan_origin_shot
from glife.editor.jobs import Job, iter_in_background
from glife.editor.tab import Tab
from glife.sources import LoadOptions, catagolue_source
from glife.system import Work, defer_interrupts
from glife.system.tasks import OnProgress, short_switch_interval

if TYPE_CHECKING:
    from glife.analysis.origin import Origin

_MIN_VIEW_MARGIN = 20  # Cells left in view on each side of a find.
_OBJECT_MEMORY_BYTES = 2**26  # The memory budget for reading a find's apgcode.
_MAX_TITLE_LENGTH = 60  # Characters of a find's name or apgcode, in a message or a film.


def actions(editor: Editor, storyboard: Storyboard) -> dict[str, Action]:
    """Return the actions for the finds, by name."""
    finds = editor.finds

    def choice() -> Choice | None:
        return finds.listing.choice if finds.listing else None

    def has_find() -> bool:
        chosen = choice()
        return bool(chosen and chosen.found)

    def row_action(label: str, offset: int) -> Action:
        def run() -> None:
            if finds.listing and (row := finds.listing.row_beside_choice(offset)):
                choose(editor, row)

        return Action(
            label, run, lambda: finds.listing and finds.listing.rows, works_during_job=True
        )

    def copy() -> None:
        assert finds.listing is not None
        editor.clipboard.put_pattern(read_find(_chosen_find(editor), finds.listing.haul.rule))

    return {
        "next-find": row_action("Next Find", 1),
        "previous-find": row_action("Previous Find", -1),
        "show-soup": Action(
            "Show the Find's Soup",
            lambda: _open_soup(editor, lambda tab, _: _go_to_soup(tab)),
            choice,
            works_during_job=True,
        ),
        "show-find": Action(
            "Show Where the Find Arises",
            lambda: _show_find(editor),
            has_find,
            works_during_job=True,
        ),
        "film-find": Action(
            "Film the Find...", lambda: _film(editor, storyboard), has_find, works_during_job=True
        ),
        "copy-find": Action("Copy the Find", copy, has_find, works_during_job=True),
    }


def choose(editor: Editor, choice: Choice) -> None:
    """Open a soup of the gallery's search. If it is chosen for a find, go to where that arises."""
    assert editor.finds.listing is not None
    editor.finds.listing.choice = choice
    if choice.found:
        _show_find(editor)
    else:
        _open_soup(editor, lambda tab, _: _go_to_soup(tab))


def read_find(found: HaulObject, rule: Rule) -> Snapshot:
    """Return a find alone, under the rule of its search."""
    options = formats.ReadOptions(rule=rule, memory=_OBJECT_MEMORY_BYTES, warn=lambda _: None)
    return formats.read_pattern(found.apgcode, "the apgcode", options).pattern


def _chosen_find(editor: Editor) -> HaulObject:
    """Return the find that is chosen, of which there must be one."""
    assert editor.finds.listing is not None
    choice = editor.finds.listing.choice
    assert choice is not None
    assert choice.found is not None
    return choice.found


def _open_soup(editor: Editor, on_opened: Callable[[Tab, OpenedSoup], None]) -> None:
    """Open the chosen soup as a preview, or switch to a tab that has it, and call `on_opened`."""
    finds = editor.finds
    assert finds.listing is not None
    assert finds.listing.choice is not None
    haul = finds.listing.haul
    soup = OpenedSoup(catagolue_source(haul.symmetry, finds.listing.choice.seed), haul.rule)

    def iter_open(tab: Tab) -> Work[None]:
        yield from iter_open_document(
            tab, tab.read_source(soup.source, LoadOptions(rule=soup.rule))
        )
        tab.mark_as_preview()
        finds.note_opened(tab.document, soup)
        on_opened(tab, soup)

    def start_job(replaced_tab: Tab | None) -> None:
        start_in_tab(editor, "Opening", iter_open, replaced_tab)
        finds.job = editor.tab.jobs.current

    _cancel_earlier_choice(editor)
    for tab in (editor.tab, *editor.tabs):
        held = finds.soup_in(tab.document)
        is_same = held and (held.source, held.rule) == (soup.source, soup.rule)
        if held and is_same and not tab.jobs.is_writing_file:
            editor.switch_tab(tab)
            on_opened(tab, held)
            return
    choose_tab_to_replace(editor, start_job, is_preview=True)


def _cancel_earlier_choice(editor: Editor) -> None:
    """Cancel the work of showing another find, which would keep its tab from being a preview."""
    tab = editor.tab
    is_on_its_way = editor.finds.soup_in(tab.document) and tab.jobs.target_generation is not None
    if tab.jobs.current is editor.finds.job or is_on_its_way:
        tab.jobs.cancel()
        editor.close_unused_tabs()


def _find_origin(editor: Editor, on_found: Callable[[Tab, "Origin"], None]) -> None:
    """Open the chosen soup, start the job that finds the chosen find's origin, and ring that."""
    apgcode = _chosen_find(editor).apgcode

    def iter_find(tab: Tab, soup: OpenedSoup) -> Work[None]:
        soup.ringed = None
        if apgcode not in soup.origins:
            _, start = tab.document.starting_state()
            memory = editor.memory_for_work(tab)
            task = partial(_compute_origin, start, apgcode, memory, tab.engine.info.threads)
            soup.origins[apgcode] = yield from iter_in_background(task, only_computes=True)
        soup.ringed = soup.origins[apgcode]
        on_found(tab, soup.origins[apgcode])

    def start_job(tab: Tab, soup: OpenedSoup) -> None:
        editor.finds.job = Job("Finding where it arises", iter_find(tab, soup))
        tab.start_job(editor.finds.job)

    _open_soup(editor, start_job)


def _compute_origin(
    start: Snapshot, apgcode: str, memory: int | None, threads: int | None, on_progress: OnProgress
) -> "Origin":
    """Call `find_origin`, whose module is imported only now, since it loads numba."""
    with defer_interrupts(), short_switch_interval():
        from glife.analysis.origin import find_origin
    return find_origin(start, apgcode, memory, threads, on_progress)


def _show_find(editor: Editor) -> None:
    """Open the chosen soup, and go to the generation and the place at which the find arises."""
    title = _short_title(_chosen_find(editor))

    def go_to_origin(tab: Tab, origin: "Origin") -> None:
        margin = max(_MIN_VIEW_MARGIN, math.ceil(max(origin.extent[2:]) / 2))
        tab.viewport.fit_and_stop_auto_fit(origin.extent, margin)
        tab.messages.show(f"the {title} arises at generation {origin.generation:,}", topic="origin")
        tab.session.go_to(origin.generation, "Go To the Find")

    _find_origin(editor, go_to_origin)


def _go_to_soup(tab: Tab) -> None:
    """Go to the first generation, and fit it in the view."""
    _, soup = tab.document.starting_state()
    tab.viewport.fit(soup.bounds)
    tab.session.go_to(soup.generation, "Reset")


def _film(editor: Editor, storyboard: Storyboard) -> None:
    """Give the chosen soup a shot of how the chosen find arises, and ask where to record it."""
    found = _chosen_find(editor)

    def plan_shot(tab: Tab, origin: "Origin") -> None:
        document = tab.document
        soup = editor.finds.soup_in(document)
        _, start = document.starting_state()
        if not (soup and start.bounds):
            return  # Somebody else has edited a shared board meanwhile.
        shot = plan_origin_shot(
            document.shot,
            start.bounds,
            origin,
            soup.source,
            f"{_short_title(found)}\n{describe_kind(found)}",
            hexagonal=tab.viewport.hexagonal,
        )
        if not document.shot.is_empty and document.shot != shot:
            editor.messages.show("Undo brings back the earlier keyframes and labels")
        document.change_shot("Film the Find", shot)
        storyboard.open_panel()
        editor.call_when_free(ask_to_record, tab)

    def ask_to_record(tab: Tab) -> None:
        if tab is editor.tab and storyboard.film.seconds:
            storyboard.ask_to_record()

    _find_origin(editor, plan_shot)


def _short_title(found: HaulObject) -> str:
    """Return a find's name or else its apgcode, with the end cut off if it is long."""
    title = found.name or found.apgcode
    return f"{title[:_MAX_TITLE_LENGTH]}..." if len(title) > _MAX_TITLE_LENGTH else title


def describe_kind(found: HaulObject) -> str:
    """Return a find's kind, with its period unless it is a still life."""
    return found.kind if found.kind == "still life" else f"{found.kind}, period {found.period:,}"
