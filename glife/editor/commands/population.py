"""The commands for the plot of population by generation."""

from pathlib import Path

from glife.editor.commands.action import Action, setting_toggle
from glife.editor.commands.saving import ask_for_file_name
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.population_history import format_stride, stride_to_cover
from glife.editor.population_replay import iter_count_populations
from glife.editor.tab import Tab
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
    """Ask for a file name, and start the job that writes the populations there."""
    tab = editor.tab

    def export(path: Path) -> None:
        require_writable(path)
        tab.population_survey.stop()  # Its engine's memory is about to be needed.
        job = Job("Exporting the population", _iter_export(tab, path), writes_file=True)
        tab.start_job(job, resume_after=True)

    ask_for_file_name(editor, "Export the population", "-population.csv", (".csv",), export)


def _iter_export(tab: Tab, path: Path) -> Work[None]:
    """Write the population of the timeline's generations as CSV, counting any that it lacks."""
    document = tab.document
    timeline = document.timeline
    first = timeline.start_generation
    last = timeline.furthest_generation
    stride = 1
    if last - first > MAX_FULL_EXPORT_GENERATIONS:
        stride = stride_to_cover(last - first, _MAX_EXPORT_STRIDES)
    generations = [*range(first, last, stride), last]
    populations = dict(timeline.populations.samples)
    missing = [generation for generation in generations if generation not in populations]
    yield from iter_count_populations(
        timeline, missing, tab.new_engine_for, populations.__setitem__
    )
    with atomic_write(path) as temporary, temporary.open("w", encoding="ascii") as table:
        print(population_table.HEADER, file=table)
        for generation in generations:
            print(population_table.format_row(generation, populations[generation]), file=table)
    document.save_points.forget(path)
    spacing = "every generation" if stride == 1 else f"every {format_stride(stride)} generations"
    tab.messages.show(f"saved {path}, with a row for {spacing}")
