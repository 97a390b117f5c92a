"""The commands for the plot of population by generation."""

import csv
from collections.abc import Sequence
from pathlib import Path

from glife.core import rule_string
from glife.editor.commands.action import Action, setting_toggle
from glife.editor.commands.saving import ask_for_file_name
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.population_history import format_stride, stride_to_cover
from glife.editor.population_replay import iter_count_populations
from glife.editor.tab import Tab
from glife.editor.tab_names import name_tabs
from glife.formats import population_table
from glife.system import Work
from glife.system.files import atomic_write, require_writable

MAX_FULL_EXPORT_GENERATIONS = 20_000  # A run of up to this many has a row for every generation.
_MAX_EXPORT_STRIDES = 2048  # A longer run is divided into at most this many equal steps.


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for the plot, by name."""
    return {
        "log-scale": setting_toggle("Population on a Log Scale", editor.settings, "log_scale"),
        "export-population": Action("Export Population...", lambda: _ask_to_export(editor)),
    }


def _ask_to_export(editor: Editor) -> None:
    """Ask for a file name, and start the job that exports the populations of the tabs shown."""
    tab = editor.tab
    shown = editor.shown_tabs

    def export(path: Path) -> None:
        require_writable(path)
        for each in shown:
            each.population_survey.stop()  # Its engine's memory is about to be needed.
        work = _iter_export(tab, shown, _header_for(editor, shown), path)
        tab.start_job(Job("Exporting the population", work, writes_file=True), resume_after=True)

    ask_for_file_name(editor, "Export the population", "-population.csv", (".csv",), export)


def _header_for(editor: Editor, tabs: Sequence[Tab]) -> list[str]:
    """Return the names of the columns, for one tab or for two that are compared."""
    generation, population = population_table.HEADER.split(",")
    if len(tabs) == 1:
        return [generation, population]
    if not _have_same_start(tabs):
        generation = "generations after the start"
    names = name_tabs(editor.tabs)
    rules = {tab: rule_string(tab.engine.rule, tab.engine.topology) for tab in tabs}
    # No name begins with the user's text, which a spreadsheet might take for a formula.
    return [generation, *(f"{population} of {names[tab]} under {rules[tab]}" for tab in tabs)]


def _iter_export(owner: Tab, tabs: Sequence[Tab], header: list[str], path: Path) -> Work[None]:
    """Write a CSV file with a column for each of `tabs`, as a job of `owner`, which is one of them.

    The rows go as far as any of them has been. A row's *age* is its generation less the first.
    """
    span = max(tab.document.timeline.span for tab in tabs)
    stride = 1
    if span > MAX_FULL_EXPORT_GENERATIONS:
        stride = stride_to_cover(span, _MAX_EXPORT_STRIDES)
    ages = [*range(0, span, stride), span]
    first = owner.document.timeline.start_generation if _have_same_start(tabs) else 0
    columns = {}
    # The other tab is counted first, since the user is free to change or close it meanwhile.
    for tab in sorted(tabs, key=lambda tab: tab is owner):
        columns[tab] = yield from _iter_populations(tab, ages)
    rows = zip([first + age for age in ages], *(columns[tab] for tab in tabs), strict=True)
    with (
        atomic_write(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace") as table,
    ):
        csv.writer(table, lineterminator="\n").writerows([header, *rows])
    spacing = "every generation" if stride == 1 else f"every {format_stride(stride)} generations"
    owner.document.save_points.forget(path)
    owner.messages.show(f"saved {path}, with a row for {spacing}")


def _iter_populations(tab: Tab, ages: list[int]) -> Work[list[int]]:
    """Return a tab's populations so many generations after its first, counting those it lacks."""
    timeline = tab.document.timeline
    generations = [timeline.start_generation + age for age in ages]
    populations = dict(timeline.populations.samples)
    missing = [generation for generation in generations if generation not in populations]
    yield from iter_count_populations(
        timeline, missing, tab.new_engine_for, populations.__setitem__
    )
    return [populations[generation] for generation in generations]


def _have_same_start(tabs: Sequence[Tab]) -> bool:
    """Return whether the timelines of some tabs all begin at one generation."""
    return len({tab.document.timeline.start_generation for tab in tabs}) == 1
