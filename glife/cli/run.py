"""The `glife run` command, which advances a pattern without a window.

SOURCE names a pattern: a file, a gallery name, an apgcode or a random soup. `options` says how to
load it.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, TextIO

import click

from glife import formats
from glife.analysis import Repeat, find_repeat
from glife.api import LoadOptions, Universe, engine_of, load_source, pattern_of, snapshot_of
from glife.cli.app import force_exit_on_interrupt
from glife.cli.options import (
    COUNT,
    POSITIVE_COUNT,
    check_outputs,
    engine_options,
    json_option,
    source_options,
)
from glife.cli.output import print_json, print_summary, progress_bar
from glife.core import Rect, Snapshot, rule_string
from glife.core.limits import format_bytes
from glife.core.trees import Tree
from glife.engine import STEP_SLICE_SECONDS
from glife.formats import population_table
from glife.formats.text import iter_state_rows, iter_two_state_rows
from glife.system import (
    CapacityError,
    GlifeError,
    InputError,
    defer_interrupts,
    log_warning,
    same_file,
    user_path,
)
from glife.system.files import (
    PendingFile,
    SaveFunction,
    is_closed_pipe,
    save_fallback_copy,
    save_with_fallback,
    write_error,
)
from glife.system.outputs import remember_output, require_replaceable
from glife.system.tasks import OnProgress, Progress

# The files that `glife run` writes: the final pattern, and the statistics.
#
# No result is thrown away. One that cannot be saved under its own name, such as out.rle, is saved
# as out.new.rle. The result of an interrupted or failed run is saved as out.partial.rle.

# glife records which command wrote each output file, so that a command may overwrite only its own
# files. This is the name of `glife run` in that record.
COMMAND_NAME = "glife run"

# The formats to try if the requested one fails. Between them, they can hold any pattern.
_FALLBACK_EXTENSIONS = (".rle", ".mc")
# The population above which an interrupted run saves a HashLife quadtree as macrocell, whatever
# format was requested. Expanding the tree into single cells would take minutes.
_MAX_EXPANDED_CELLS = 2**30
# The errors that stop a run but leave its cells correct, and so worth saving.
_RECOVERABLE_ERRORS = CapacityError, InputError, OSError, KeyboardInterrupt


class RunFiles:
    """A context manager that saves a run's pattern to `output` and its statistics to `stats`.

    Either file name may be None. A failure to save one file is raised only on leaving the block, so
    that the other file is still written. Ctrl+C is deferred during a save. With `force`, a file is
    written even if the format loses part of the pattern, or it replaces a file that `glife run` did
    not write or that has changed since.
    """

    def __init__(
        self, universe: Universe, output: str | None, stats: str | None, *, force: bool
    ) -> None:
        self._universe = universe
        self._output = output
        self._stats = stats
        self._force = force
        self._failures: list[GlifeError] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self._failures:
            message = "\n".join(map(str, self._failures))
            if not error_type:
                raise type(self._failures[0])(message)
            log_warning(message)

    def save_pattern(self) -> None:
        """Save the universe's present pattern, if an output file was named."""
        if self._output is not None:
            with defer_interrupts():
                pattern = snapshot_of(self._universe.pattern())
                self._save_result(self._make_saver(pattern), self._output, _FALLBACK_EXTENSIONS)

    @contextlib.contextmanager
    def save_partial_pattern_on_error(self) -> Iterator[None]:
        """Save the pattern under a "partial" name if the block is interrupted or fails."""
        try:
            yield
        except _RECOVERABLE_ERRORS:
            if self._output:
                with defer_interrupts():
                    self._save_partial_pattern(self._output)
            raise

    @contextlib.contextmanager
    def open_stats(self) -> Iterator[TextIO | None]:
        """Yield the open CSV file of statistics, or None if no such file was named.

        If the block is interrupted or fails, the rows so far are saved under a "partial" name.
        """
        if self._stats is None:
            yield None
            return
        pending = PendingFile(self._stats)
        try:
            with pending.temporary.open("w", encoding="ascii") as stats_file:
                print(population_table.HEADER, file=stats_file)
                yield stats_file
        except _RECOVERABLE_ERRORS as error:
            with defer_interrupts():
                _save_partial_result("kept the rows so far", pending.commit, self._stats)
            if isinstance(error, OSError) and not is_closed_pipe(error):
                raise write_error(self._stats, error) from error
            raise
        else:
            with defer_interrupts():
                self._save_result(pending.commit, self._stats)
        finally:
            pending.discard()

    def _save_partial_pattern(self, output: str) -> None:
        """Save the generation that the run has reached, under a name made from `output`."""
        pattern = snapshot_of(self._universe.pattern())
        cells = pattern.cells
        is_huge_tree = isinstance(cells, Tree) and cells.population > _MAX_EXPANDED_CELLS
        first_extension = ".mc" if is_huge_tree and not output.lower().endswith(".mc.gz") else None
        message = f"saved generation {pattern.generation:,}"
        save = self._make_saver(pattern)
        _save_partial_result(message, save, output, _FALLBACK_EXTENSIONS, first_extension)

    def _make_saver(self, pattern: Snapshot) -> SaveFunction:
        """Return a function that writes `pattern` to a path, with a progress bar."""

        def save(path: Path) -> None:
            with progress_bar() as bar:

                def show_bytes_written(progress: Progress) -> None:
                    bar(Progress(f"Saving {path.name}: {format_bytes(int(progress.done))}"))

                formats.save_pattern(pattern, path, show_bytes_written, force=self._force)

        return save

    def _save_result(
        self, save: SaveFunction, name: str, fallback_extensions: tuple[str, ...] = ()
    ) -> None:
        """Save a finished result to `name`, or else under a "new" name, and record any failure.

        `save` writes the result to a path. `fallback_extensions` are the other formats to try.
        """

        def save_and_remember(path: Path) -> None:
            if not self._force:  # Someone may have made or changed the file during the run.
                require_replaceable(path, COMMAND_NAME)
            save(path)
            remember_output(path, COMMAND_NAME)

        try:
            save_with_fallback(save_and_remember, user_path(name), "new", fallback_extensions)
        except GlifeError as error:
            self._failures.append(error)


def _save_partial_result(
    message: str,
    save: SaveFunction,
    name: str,
    fallback_extensions: tuple[str, ...] = (),
    first_extension: str | None = None,
) -> None:
    """Save an unfinished result beside `name`, as in out.partial.rle, and give a notice.

    The notice is `message` and the file's name, or why it could not be saved. The formats tried are
    `first_extension` (by default the extension of `name`), and then `fallback_extensions`.
    """
    try:
        path = save_fallback_copy(
            save, user_path(name), "partial", fallback_extensions, first_suffix=first_extension
        )
        log_warning(f"{message} in {path}")
    except GlifeError as error:
        log_warning(str(error))


# The command and its loop.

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
    "--stats", metavar="FILE", help="Write the population to a CSV file, every --step generations."
)
@click.option(
    "--step",
    type=POSITIVE_COUNT,
    default=1,
    help="Generations between rows of --stats. [default: 1]",
)
@engine_options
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
    check_outputs(source, [output, stats], COMMAND_NAME, options.force)
    if generations is None:
        generations = _DEFAULT_GENERATIONS_UNTIL_REPEAT if until_repeat else _DEFAULT_GENERATIONS

    with force_exit_on_interrupt():
        pattern = pattern_of(load_source(source, options).pattern)
        if output is not None and not options.force:
            _check_output_format(snapshot_of(pattern), output, generations)
        universe = Universe(
            pattern, engine=options.engine, memory=options.memory, threads=options.threads
        )
    printed_region = snapshot_of(pattern).frame
    del pattern  # This copy of a very large soup would be a third of the memory in use.
    with universe, RunFiles(universe, output, stats, force=options.force) as files:
        with files.open_stats() as stats_file:
            with files.save_partial_pattern_on_error():
                runner = _Runner(universe, printed_region, print_every, stats_file, step)
                with progress_bar(shown=not print_every) as bar:
                    repeat = runner.run(generations, until_repeat, bar)
            files.save_pattern()
            runner.write_last_stats_row()
        if print_last:
            runner.print_last_generation()
        if as_json:
            print_json(_summary_json(universe, runner.seconds, repeat))
        elif output or stats:
            print_summary(_summary_text(universe, runner.seconds, repeat, until_repeat))
        else:
            print(_summary_text(universe, runner.seconds, repeat, until_repeat))


def _check_output_format(initial: Snapshot, output: str, generations: int) -> None:
    """Refuse an output format that could not hold the pattern `initial` after `generations`."""
    last = replace(initial, generation=initial.generation + generations)
    formats.check_format(last, output, require_all_states=generations > 0)


class _Runner:
    """A loop that steps a universe, pausing to print its cells or write a row of statistics.

    The cells are printed every `print_every` generations, and a row is written to `stats_file`
    every `stats_every` generations. A printout covers `printed_region`, enlarged to hold every
    cell. A universe that is bounded in both directions is printed whole instead.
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
            self._output_intervals[self._print_generation] = print_every
        if stats_file:
            self._output_intervals[self._write_stats_row] = stats_every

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
            engine.precompile(min(step_size, generations))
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

    def write_last_stats_row(self) -> None:
        """Write the last generation's statistics, unless that has just been done."""
        if self._stats_file and not self._is_output_due(self._write_stats_row):
            self._write_stats_row()

    def print_last_generation(self) -> None:
        """Print the last generation, unless that has just been done."""
        if not self._is_output_due(self._print_generation):
            self._print_generation()

    def _is_output_due(self, output_method: Callable[[], None]) -> bool:
        """Return whether `run` itself calls `output_method` at the present generation.

        `output_method` is `_print_generation` or `_write_stats_row`.
        """
        interval = self._output_intervals.get(output_method)
        return interval is not None and self._generations_done % interval == 0

    @property
    def _generations_done(self) -> int:
        """The number of generations since the run began."""
        return self._universe.generation - self._first_generation

    def _print_generation(self) -> None:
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

    def _write_stats_row(self) -> None:
        """Write the present generation and population to the statistics."""
        row = population_table.format_row(self._universe.generation, self._universe.population)
        print(row, file=self._stats_file)


def _summary_json(universe: Universe, seconds: float, repeat: Repeat | None) -> dict[str, Any]:
    """Return the outcome of a run that spent `seconds` stepping, as `--json` prints it."""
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
    """Return the outcome of a run that spent `seconds` stepping, in a sentence or two.

    `until_repeat` is whether the run looked for a repeat, and `repeat` is any that it found.
    """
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
