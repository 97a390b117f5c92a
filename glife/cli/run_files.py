"""The files that `glife run` writes: the final pattern, and the statistics.

Whatever goes wrong with one, neither is thrown away. A result that cannot go where it was asked to
is saved under another name, and so is that of a run which is cut short.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TextIO

from glife import formats
from glife.api import Universe, snapshot_of
from glife.cli.output import progress_bar
from glife.core import Snapshot
from glife.core.limits import format_bytes
from glife.core.trees import Tree
from glife.system import (
    CapacityError,
    GlifeError,
    InputError,
    defer_interrupts,
    log_warning,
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
from glife.system.tasks import Progress

RUN_WRITER = "glife run"  # The command's name in the record of which command wrote each file.

_FALLBACK_EXTENSIONS = (".rle", ".mc")  # Between them, these formats can hold any pattern.
# An interrupted run saves a tree of more cells as a macrocell. Expanding it would take minutes.
_MAX_EXPANDED_CELLS = 2**30
# These stop a run, but leave its cells correct and so worth saving.
_RECOVERABLE_ERRORS = CapacityError, InputError, OSError, KeyboardInterrupt


class RunFiles:
    """A context manager that saves a run's pattern to `output` and its statistics to `stats`.

    Either name may be None. A failure to save is raised only on leaving the block, so that the
    other file is still written. No interrupt cuts a save short. With `force`, a file is written
    whatever that loses.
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
        """Give the open CSV file of statistics, or None if none was named.

        If the block is interrupted or fails, the rows so far are saved under a "partial" name.
        """
        if self._stats is None:
            yield None
            return
        pending = PendingFile(self._stats)
        try:
            with pending.temporary.open("w", encoding="ascii") as stats_file:
                print("generation,population", file=stats_file)
                yield stats_file
        except _RECOVERABLE_ERRORS as error:
            with defer_interrupts():
                _save_partial("kept the rows so far", pending.commit, self._stats)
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
        _save_partial(message, save, output, _FALLBACK_EXTENSIONS, first_extension)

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
        """Save a finished result to `name`, or else under a "new" name, and record any failure."""

        def save_and_remember(path: Path) -> None:
            if not self._force:  # Someone may have made or changed the file during the run.
                require_replaceable(path, RUN_WRITER)
            save(path)
            remember_output(path, RUN_WRITER)

        try:
            save_with_fallback(save_and_remember, user_path(name), "new", fallback_extensions)
        except GlifeError as error:
            self._failures.append(error)


def _save_partial(
    message: str,
    save: SaveFunction,
    name: str,
    fallback_extensions: tuple[str, ...] = (),
    first_extension: str | None = None,
) -> None:
    """Save an unfinished result beside `name`, as in out.partial.rle, and give a notice.

    The notice is `message` and the file's name, or why it could not be saved. `first_extension` is
    tried in place of the extension of `name`.
    """
    try:
        path = save_fallback_copy(
            save, user_path(name), "partial", fallback_extensions, first_suffix=first_extension
        )
        log_warning(f"{message} in {path}")
    except GlifeError as error:
        log_warning(str(error))
