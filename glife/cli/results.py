"""The files of a run. Whatever goes wrong with one, neither is thrown away."""

import contextlib
from collections.abc import Iterator
from typing import Self, TextIO

from glife.api import Universe
from glife.system import CapacityError, GlifeError, InputError, interrupts_held, notice, user_path
from glife.system.files import PendingFile, is_closed_pipe, write_error
from glife.system.rescue import Save, save_aside, save_or_rescue

_SAVED_AFTER_INTERRUPT = 2**21  # Cells. More would keep Ctrl+C waiting.
_HOLDS_ANY_PATTERN = (".rle", ".mc")
_STOPS = CapacityError, InputError, OSError, KeyboardInterrupt  # The cells are still right.


class Results:
    """Leaving the block raises the failures that it has put off."""

    def __init__(self, universe: Universe, output: str | None, stats: str | None) -> None:
        self._universe, self._output, self._stats = universe, output, stats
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
            with interrupts_held() if self._is_quick_to_save else contextlib.nullcontext():
                self._deliver(self._universe.pattern().save, self._output, _HOLDS_ANY_PATTERN)

    @contextlib.contextmanager
    def kept_if_stopped(self) -> Iterator[None]:
        try:
            yield
        except _STOPS as stop:
            if not self._output or is_closed_pipe(stop):
                raise
            generation = f"generation {self._universe.generation:,}"
            if isinstance(stop, KeyboardInterrupt) and not self._is_quick_to_save:
                notice(f"{generation} is not saved: over two million cells would take too long")
            else:
                save = self._universe.pattern().save
                _keep(f"saved {generation}", save, self._output, _HOLDS_ANY_PATTERN)
            raise

    @contextlib.contextmanager
    def table(self) -> Iterator[TextIO | None]:
        if self._stats is None:
            yield None
            return
        pending = PendingFile(self._stats)
        try:
            with pending.temporary.open("w", encoding="ascii") as table:
                print("generation,population", file=table)
                yield table
        except _STOPS as stop:
            if is_closed_pipe(stop):  # The reader has had all that it wants.
                raise
            _keep("kept the rows so far", pending.commit, self._stats)
            if isinstance(stop, OSError):
                raise write_error(self._stats, stop) from stop
            raise
        else:
            with interrupts_held():
                self._deliver(pending.commit, self._stats)
        finally:
            pending.discard()

    @property
    def _is_quick_to_save(self) -> bool:
        as_a_tree = (self._output or "").lower().endswith((".mc", ".mc.gz"))
        if as_a_tree and self._universe.engine == "hashlife":
            return True
        return self._universe.population <= _SAVED_AFTER_INTERRUPT

    def _deliver(self, save: Save, name: str, endings: tuple[str, ...] = ()) -> None:
        try:
            save_or_rescue(save, user_path(name), "new", endings)
        except GlifeError as error:
            self._failures.append(error)


def _keep(what: str, save: Save, name: str, endings: tuple[str, ...] = ()) -> None:
    try:
        notice(f"{what} in {save_aside(save, user_path(name), 'partial', endings)}")
    except GlifeError as error:
        notice(str(error))
