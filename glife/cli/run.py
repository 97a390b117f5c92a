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
from glife.cli.options import (
    COUNT,
    POSITIVE,
    check_outputs,
    engine_option,
    json_option,
    source_options,
)
from glife.cli.output import print_json, print_summary, progress_bar
from glife.cli.quitting import quitting_at_once
from glife.core import Rect, Snapshot, rule_string
from glife.core.limits import format_bytes
from glife.core.trees import Tree
from glife.engine import ANSWER_WITHIN
from glife.formats.text import state_rows, write_rows
from glife.system import (
    CapacityError,
    GlifeError,
    InputError,
    interrupts_held,
    notice,
    same_file,
    user_path,
)
from glife.system.files import (
    PendingFile,
    Save,
    is_closed_pipe,
    save_aside,
    save_or_rescue,
    write_error,
)
from glife.system.outputs import remember_output, require_replaceable
from glife.system.tasks import OnProgress, Progress

# The files of a run. Whatever goes wrong with one, neither is thrown away.

WRITER = "glife run"

_HOLDS_ANY_PATTERN = (".rle", ".mc")
_MOST_TO_SPELL_OUT = 2**30  # Cells of a tree. More would keep an interrupted run going for minutes.
_STOPS = CapacityError, InputError, OSError, KeyboardInterrupt  # The cells are still right.


class Results:
    """Saves a run's pattern and statistics. Leaving the block raises any failures to do so.

    No interrupt cuts a save short. With `force`, a file is written whatever that loses.
    """

    def __init__(
        self, universe: Universe, output: str | None, stats: str | None, *, force: bool
    ) -> None:
        self._universe, self._output, self._stats, self._force = universe, output, stats, force
        self._failures: list[GlifeError] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._failures:
            message = "\n".join(map(str, self._failures))
            if not kind:
                raise type(self._failures[0])(message)
            notice(message)

    def save_pattern(self) -> None:
        if self._output is not None:
            with interrupts_held():
                pattern = snapshot_of(self._universe.pattern())
                self._deliver(self._saver_of(pattern), self._output, _HOLDS_ANY_PATTERN)

    @contextlib.contextmanager
    def kept_if_stopped(self) -> Iterator[None]:
        """Save a partial copy of the pattern if the block is interrupted or fails."""
        try:
            yield
        except _STOPS:
            if self._output:
                with interrupts_held():
                    self._keep_pattern(self._output)
            raise

    @contextlib.contextmanager
    def table(self) -> Iterator[TextIO | None]:
        """Give the open file of statistics, and keep a partial copy if the block does not end."""
        if self._stats is None:
            yield None
            return
        pending = PendingFile(self._stats)
        try:
            with pending.temporary.open("w", encoding="ascii") as table:
                print("generation,population", file=table)
                yield table
        except _STOPS as stop:
            with interrupts_held():
                _keep("kept the rows so far", pending.commit, self._stats)
            if isinstance(stop, OSError) and not is_closed_pipe(stop):
                raise write_error(self._stats, stop) from stop
            raise
        else:
            with interrupts_held():
                self._deliver(pending.commit, self._stats)
        finally:
            pending.discard()

    def _keep_pattern(self, output: str) -> None:
        pattern = snapshot_of(self._universe.pattern())
        is_giant = isinstance(pattern.cells, Tree) and pattern.cells.population > _MOST_TO_SPELL_OUT
        ending = ".mc" if is_giant and not output.lower().endswith(".mc.gz") else None
        what = f"saved generation {pattern.generation:,}"
        _keep(what, self._saver_of(pattern), output, _HOLDS_ANY_PATTERN, ending)

    def _saver_of(self, pattern: Snapshot) -> Save:
        def save(path: Path) -> None:
            with progress_bar() as bar:
                formats.save_pattern(
                    pattern,
                    path,
                    lambda saved: bar(
                        Progress(f"Saving {path.name}: {format_bytes(int(saved.done))}")
                    ),
                    force=self._force,
                )

        return save

    def _deliver(self, save: Save, name: str, endings: tuple[str, ...] = ()) -> None:
        def save_and_remember(path: Path) -> None:
            if not self._force:  # Someone may have made or changed the file during the run.
                require_replaceable(path, WRITER)
            save(path)
            remember_output(path, WRITER)

        try:
            save_or_rescue(save_and_remember, user_path(name), "new", endings)
        except GlifeError as error:
            self._failures.append(error)


def _keep(
    what: str, save: Save, name: str, endings: tuple[str, ...] = (), first: str | None = None
) -> None:
    try:
        spare = save_aside(save, user_path(name), "partial", endings, first_ending=first)
        notice(f"{what} in {spare}")
    except GlifeError as error:
        notice(str(error))


_USUAL_GENERATIONS, _USUAL_REPEAT_CAP = 100, 1_000_000


@click.command("run")
@click.argument("source")
@click.option("-g", "--generations", type=COUNT, help="How far. [default: 100]")
@click.option("-o", "--output", metavar="FILE", help="Save the result, in its extension's format.")
@click.option(
    "--until-repeat",
    is_flag=True,
    help="Stop at the first generation that equals an earlier one; -g caps it. [cap: 1,000,000]",
)
@click.option("--print", "print_last", is_flag=True, help="Show the last board as text.")
@click.option("--print-every", type=POSITIVE, help="Show every Nth board as text.")
@click.option("--stats", metavar="F.csv", help="Write generation and population.")
@click.option("--step", type=POSITIVE, default=1, help="Generations between rows of --stats.")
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
        raise InputError("--json allows nothing else on standard output; drop it, or --print")
    if output is not None:
        formats.check_extension(output)
    if output and stats and same_file(output, stats):
        raise InputError("-o and --stats name the same file; give each its own")
    force = options.force
    check_outputs(source, [output, stats], WRITER, force)
    if generations is None:
        generations = _USUAL_REPEAT_CAP if until_repeat else _USUAL_GENERATIONS

    with quitting_at_once():
        pattern = pattern_of(load_source(source, options).pattern)
        if output is not None and not force:
            _check_format(snapshot_of(pattern), output, generations)
        universe = Universe(pattern, engine=options.engine, memory=options.memory)
    frame = snapshot_of(pattern).frame
    del pattern  # A giant soup is a third of the memory.
    with universe, Results(universe, output, stats, force=force) as results:
        with results.table() as table:
            with results.kept_if_stopped():
                run = _Run(universe, frame, print_every, table, step)
                with progress_bar(shown=not print_every) as bar:
                    repeat = run.go(generations, until_repeat, bar)
            results.save_pattern()
            run.write_last_row()
        if print_last:
            run.print_last_board()
        if as_json:
            print_json(_summary(universe, run.seconds, repeat))
        else:
            tell = print_summary if output or stats else print
            tell(_sentence(universe, run.seconds, repeat, until_repeat))


def _check_format(start: Snapshot, output: str, generations: int) -> None:
    """Refuse now a format that will not hold the result, and not after the run."""
    last = replace(start, generation=start.generation + generations)
    formats.check_format(last, output, any_state=generations > 0)


class _Run:
    """Steps a universe, stopping wherever a board or a row of statistics is due."""

    def __init__(
        self,
        universe: Universe,
        frame: Rect | None,
        print_every: int | None,
        table: TextIO | None,
        step: int,
    ) -> None:
        self._universe, self._frame, self._table = universe, frame, table
        self._first, self.seconds = universe.generation, 0.0
        self._duties: dict[Callable[[], None], int] = {}
        if print_every:
            self._duties[self._print_board] = print_every
        if table:
            self._duties[self._write_row] = step

    def go(self, generations: int, until_repeat: bool, on_progress: OnProgress) -> Repeat | None:
        def arrived() -> None:
            started = time.perf_counter()
            for duty, every in self._duties.items():
                if self._done % every == 0:
                    duty()
            on_progress(Progress("Running", self._done, generations))
            self.seconds -= time.perf_counter() - started

        engine, repeat = engine_of(self._universe), None
        for count in [1] if until_repeat else [generations, *self._duties.values()]:
            engine.prepare(min(count, generations))
        started = time.perf_counter()
        arrived()
        if until_repeat:
            repeat = find_repeat(self._universe, generations, arrived)
        while not until_repeat and self._done < generations:
            due = (every - self._done % every for every in self._duties.values())
            if engine.advance(min([generations - self._done, *due]), ANSWER_WITHIN):
                arrived()
        self.seconds += time.perf_counter() - started
        return repeat

    def write_last_row(self) -> None:
        if self._table and self._is_off_the_beat(self._write_row):
            self._write_row()

    def print_last_board(self) -> None:
        if self._is_off_the_beat(self._print_board):
            self._print_board()

    def _is_off_the_beat(self, duty: Callable[[], None]) -> bool:
        return duty not in self._duties or self._done % self._duties[duty] != 0

    @property
    def _done(self) -> int:
        return self._universe.generation - self._first

    def _print_board(self) -> None:
        topology, pattern = self._universe.topology, self._universe.pattern()
        frame = topology.rect if topology.width and topology.height else self._frame
        shown = replace(snapshot_of(pattern), extent=frame)
        rows = state_rows(shown) if pattern.rule.states > 2 else write_rows(shown, b"_", b"*")
        print(f"Generation {pattern.generation}\n{b''.join(rows).decode()}")

    def _write_row(self) -> None:
        print(f"{self._universe.generation},{self._universe.population}", file=self._table)


def _summary(universe: Universe, seconds: float, repeat: Repeat | None) -> dict[str, Any]:
    return {
        "generation": universe.generation,
        "population": universe.population,
        "bounds": universe.bounds,
        "rule": rule_string(universe.rule, universe.topology),
        "seconds": round(seconds, 6),
        "engine": universe.engine,
        "device": universe.device,
        "repeat": repeat and asdict(repeat),
    }


def _sentence(universe: Universe, seconds: float, repeat: Repeat | None, sought: bool) -> str:
    text = f"Generation {universe.generation:,}: {universe.population:,} cells"
    if bounds := universe.bounds:
        text += f", {bounds.width:,} x {bounds.height:,} at {bounds.x},{bounds.y}"
    text += f". It took {seconds:.2f} s on {universe.device}."
    if repeat:
        return f"{text}\nIt repeats generation {repeat.first:,}: the period is {repeat.period:,}."
    return f"{text}\nNo generation so far repeats an earlier one." if sought else text
