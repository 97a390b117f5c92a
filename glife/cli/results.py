"""The files of a run. Whatever goes wrong with one, neither is thrown away."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TextIO

from glife import formats
from glife.api import Universe, snapshot_of
from glife.cli.progress import progress_bar
from glife.core import Snapshot
from glife.core.limits import format_bytes
from glife.core.trees import Tree
from glife.system import CapacityError, GlifeError, InputError, interrupts_held, notice, user_path
from glife.system.files import PendingFile, is_closed_pipe, write_error
from glife.system.outputs import remember_output, require_replaceable
from glife.system.rescue import Save, save_aside, save_or_rescue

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
                    lambda size: bar.pulse(f"Saving {path.name}: {format_bytes(size)}"),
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
