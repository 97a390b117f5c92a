"""The `glife run` command, which advances a pattern without a window."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TextIO

import click

from glife import formats
from glife.analysis import Repeat, find_repeat
from glife.api import LoadOptions, Universe, engine_of, load_source, pattern_of, snapshot_of
from glife.cli.app import force_exit_on_interrupt
from glife.cli.options import (
    COUNT,
    POSITIVE_COUNT,
    check_outputs,
    engine_option,
    json_option,
    source_options,
)
from glife.cli.output import print_json, print_summary, progress_bar
from glife.cli.run_files import RUN_WRITER, RunFiles
from glife.core import Rect, Snapshot, rule_string
from glife.engine import STEP_SLICE_SECONDS
from glife.formats.text import iter_state_rows, iter_two_state_rows
from glife.system import InputError, same_file
from glife.system.tasks import OnProgress, Progress

_DEFAULT_GENERATIONS = 100
_DEFAULT_GENERATIONS_UNTIL_REPEAT = 1_000_000


@click.command("run")
@click.argument("source")
@click.option(
    "-g",
    "--generations",
    type=COUNT,
    help="Generations to run. [default: 100, or with --until-repeat at most 1,000,000]",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save the last generation, in the format that the extension names.",
)
@click.option(
    "--until-repeat", is_flag=True, help="Stop at the first generation that equals an earlier one."
)
@click.option("--print", "print_last", is_flag=True, help="Print the last generation as text.")
@click.option("--print-every", type=POSITIVE_COUNT, help="Print every Nth generation as text.")
@click.option(
    "--stats", metavar="FILE", help="Write the population of each generation to a CSV file."
)
@click.option(
    "--step",
    type=POSITIVE_COUNT,
    default=1,
    help="Generations between rows of --stats. [default: 1]",
)
@engine_option
@json_option
@source_options
def command(
    source: str,
    generations: int | None,
    output: str | None,
    until_repeat: bool,
    print_last: bool,
    print_every: int | None,
    stats: str | None,
    step: int,
    as_json: bool,
    options: LoadOptions,
) -> None:
    """Advance SOURCE without a window."""
    if as_json and (print_last or print_every):
        raise InputError(
            "--json cannot be combined with --print or --print-every, since each writes to "
            "standard output"
        )
    if output is not None:
        formats.check_extension(output)
    if output and stats and same_file(output, stats):
        raise InputError("-o and --stats name the same file; choose a different name for each")
    check_outputs(source, [output, stats], RUN_WRITER, options.force)
    if generations is None:
        generations = _DEFAULT_GENERATIONS_UNTIL_REPEAT if until_repeat else _DEFAULT_GENERATIONS

    with force_exit_on_interrupt():
        pattern = pattern_of(load_source(source, options).pattern)
        if output is not None and not options.force:
            _check_output_format(snapshot_of(pattern), output, generations)
        universe = Universe(pattern, engine=options.engine, memory=options.memory)
    printed_region = snapshot_of(pattern).frame
    del pattern  # This copy of a very large soup would be a third of the memory in use.
    with universe, RunFiles(universe, output, stats, force=options.force) as files:
        with files.open_stats() as stats_file:
            with files.save_partial_pattern_on_error():
                runner = _Runner(universe, printed_region, print_every, stats_file, step)
                with progress_bar(shown=not print_every) as bar:
                    repeat = runner.run(generations, until_repeat, bar)
            files.save_pattern()
            runner.write_last_row()
        if print_last:
            runner.print_last_board()
        if as_json:
            print_json(_summary_json(universe, runner.seconds, repeat))
        elif output or stats:
            print_summary(_summary_text(universe, runner.seconds, repeat, until_repeat))
        else:
            print(_summary_text(universe, runner.seconds, repeat, until_repeat))


def _check_output_format(start: Snapshot, output: str, generations: int) -> None:
    """Refuse a format that will not hold the result, before the run and not after it."""
    last = replace(start, generation=start.generation + generations)
    formats.check_format(last, output, any_state=generations > 0)


class _Runner:
    """A loop that steps a universe, and stops whenever a board or a row of statistics is due.

    A board is printed every `print_every` generations, and a row is written to `stats_file` every
    `stats_every`. `printed_region` is the least that a printed board shows, unless the universe is
    bounded in both directions and so is printed whole.
    """

    def __init__(
        self,
        universe: Universe,
        printed_region: Rect | None,
        print_every: int | None,
        stats_file: TextIO | None,
        stats_every: int,
    ) -> None:
        self.seconds = 0.0  # The time spent stepping, without the time spent on output.
        self._universe = universe
        self._printed_region = printed_region
        self._stats_file = stats_file
        self._first_generation = universe.generation
        # Each function that writes output, with the generations between its calls.
        self._output_intervals: dict[Callable[[], None], int] = {}
        if print_every:
            self._output_intervals[self._print_board] = print_every
        if stats_file:
            self._output_intervals[self._write_row] = stats_every

    def run(self, generations: int, until_repeat: bool, on_progress: OnProgress) -> Repeat | None:
        """Advance by `generations`. With `until_repeat`, stop at any repeat and return it."""

        def write_due_output() -> None:
            started = time.perf_counter()
            for write, interval in self._output_intervals.items():
                if self._generations_done % interval == 0:
                    write()
            on_progress(Progress("Running", self._generations_done, generations))
            self.seconds -= time.perf_counter() - started

        engine = engine_of(self._universe)
        intervals = self._output_intervals.values()
        step_sizes = [1] if until_repeat else [generations, *intervals]
        for step_size in step_sizes:
            engine.prepare(min(step_size, generations))
        started = time.perf_counter()
        write_due_output()
        repeat = None
        if until_repeat:
            repeat = find_repeat(self._universe, generations, write_due_output)
        else:
            while self._generations_done < generations:
                done = self._generations_done
                until_output = (interval - done % interval for interval in intervals)
                if engine.advance(min([generations - done, *until_output]), STEP_SLICE_SECONDS):
                    write_due_output()
        self.seconds += time.perf_counter() - started
        return repeat

    def write_last_row(self) -> None:
        """Write the last generation's statistics, unless that has just been done."""
        if self._stats_file and not self._was_just_called(self._write_row):
            self._write_row()

    def print_last_board(self) -> None:
        """Print the last generation, unless that has just been done."""
        if not self._was_just_called(self._print_board):
            self._print_board()

    def _was_just_called(self, write: Callable[[], None]) -> bool:
        """Return whether this output function was due at the present generation."""
        interval = self._output_intervals.get(write)
        return interval is not None and self._generations_done % interval == 0

    @property
    def _generations_done(self) -> int:
        return self._universe.generation - self._first_generation

    def _print_board(self) -> None:
        """Print the present generation's number and cells."""
        topology = self._universe.topology
        pattern = self._universe.pattern()
        region = topology.rect if topology.width and topology.height else self._printed_region
        shown = replace(snapshot_of(pattern), extent=region)
        rows = (
            iter_state_rows(shown)
            if pattern.rule.states > 2
            else iter_two_state_rows(shown, b"_", b"*")
        )
        print(f"Generation {pattern.generation}\n{b''.join(rows).decode()}")

    def _write_row(self) -> None:
        """Write the present generation and population to the statistics."""
        print(f"{self._universe.generation},{self._universe.population}", file=self._stats_file)


def _summary_json(universe: Universe, seconds: float, repeat: Repeat | None) -> dict[str, Any]:
    """Return the outcome of a run, as `--json` prints it."""
    return {
        "generation": universe.generation,
        "population": universe.population,
        "bounds": universe.bounds,
        "rule": rule_string(universe.rule, universe.topology),
        "seconds": round(seconds, 6),
        "engine": universe.engine,
        "device": universe.device,
        "repeat": asdict(repeat) if repeat else None,
    }


def _summary_text(
    universe: Universe, seconds: float, repeat: Repeat | None, until_repeat: bool
) -> str:
    """Return the outcome of a run, in a sentence or two."""
    text = f"Generation {universe.generation:,}: {universe.population:,} cells"
    bounds = universe.bounds
    if bounds:
        text += f", {bounds.width:,} x {bounds.height:,} at {bounds.x},{bounds.y}"
    text += f". It took {seconds:.2f} s on {universe.device}."
    if repeat:
        text += f"\nIt repeats generation {repeat.first:,}: the period is {repeat.period:,}."
    elif until_repeat:
        text += "\nNo generation so far repeats an earlier one."
    return text
