import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TextIO

import click

from glife import formats
from glife.analysis import Repeat, find_repeat
from glife.api import Universe, engine_of, snapshot_of
from glife.cli.options import (
    COUNT,
    POSITIVE,
    check_outputs,
    engine_option,
    json_option,
    load_to_run,
    source_options,
)
from glife.cli.output import print_json, print_summary
from glife.cli.progress import progress_bar
from glife.cli.quitting import quitting_at_once
from glife.cli.results import WRITER, Results
from glife.core import Rect, Snapshot, rule_string
from glife.engine import ANSWER_WITHIN, EngineName
from glife.formats.text.rows import state_rows, write_rows
from glife.system import InputError, same_file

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
    engine: EngineName | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Advance SOURCE without a window."""
    if as_json and (print_last or print_every):
        raise InputError("--json allows nothing else on standard output; drop it, or --print")
    if output is not None:
        formats.check_extension(output)
    if output and stats and same_file(output, stats):
        raise InputError("-o and --stats name the same file; give each its own")
    force = options["force"]
    check_outputs(source, [output, stats], WRITER, force)
    if generations is None:
        generations = _USUAL_REPEAT_CAP if until_repeat else _USUAL_GENERATIONS

    with quitting_at_once():
        pattern = load_to_run(source, options, engine)
        if output is not None and not force:
            _check_format(snapshot_of(pattern), output, generations)
        universe = Universe(pattern, engine=engine, memory=options["memory"])
    frame = snapshot_of(pattern).frame
    del pattern  # A giant soup is a third of the memory.
    with universe, Results(universe, output, stats, force=force) as results:
        with results.table() as table:
            with results.kept_if_stopped():
                run = _Run(universe, frame, print_every, table, step)
                with progress_bar(shown=not print_every) as progress:
                    repeat = run.go(generations, until_repeat, progress)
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

    def go(
        self, generations: int, until_repeat: bool, progress: Callable[[str, int, int], None]
    ) -> Repeat | None:
        def arrived() -> None:
            started = time.perf_counter()
            for duty, every in self._duties.items():
                if self._done % every == 0:
                    duty()
            progress("Running", self._done, generations)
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
