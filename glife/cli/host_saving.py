"""Keeping a headless host's board: in a recovery file as it goes, and in its -o file at the end."""

import contextlib
from dataclasses import replace
from pathlib import Path

from glife import formats
from glife.cli.host_start import WRITER, say_how_to_go_on
from glife.cli.output import say
from glife.core import Rect, Snapshot
from glife.editor.storage import Contents, HostOutput, Orphan, Recovery, Revision
from glife.sharing.worker import Worker
from glife.system import LossError, user_path
from glife.system.outputs import remember_output
from glife.system.rescue import save_aside, save_or_rescue

_HOLDS_ANY_BOARD = (".mc", ".rle")


class BoardSaver:
    """Saves the board that `worker` serves. As in the editor, running alone is not unsaved work.

    `found` is the -o file as it was when the host started. `recovered_from` is the recovery file
    that the board came from, which is deleted once the board is safe elsewhere. `extent` has
    the dead margins that the board was read with.
    """

    def __init__(
        self,
        worker: Worker,
        recovery: Recovery,
        recovered_from: Orphan | None,
        output: str | None,
        found: HostOutput,
        extent: Rect | None,
        *,
        force: bool,
    ) -> None:
        self._worker, self._recovery, self._recovered_from = worker, recovery, recovered_from
        self._output = None if output is None else user_path(output)
        self._found, self._extent, self._force = found, extent, force
        self._unedited = None if recovered_from else worker.table.first_mark

    def autosave(self, *, now: bool = False) -> None:
        """Bring the recovery file up to date, if there are edits and it is time."""
        revision = self._revision()
        if revision.edits is not self._unedited:
            self._recovery.keep_revision(
                revision, lambda: Contents.of_shared_board(self._board(), self._found), now=now
            )
        if self._recovery.safe:
            self._discard_earlier_recovery()

    def finish(self) -> None:
        """Stop sharing and save the board, or else say where it is kept."""
        # Sharing stops first, or an edit could be granted and then not be in the file. An error
        # in telling the guests is no reason not to save.
        with contextlib.suppress(Exception):
            self._worker.call(lambda: self._worker.peer.close())
        try:
            try:
                revision, board = self._revision(), self._board()
            except Exception:
                self._save_last_autosave()
                raise
            self._save(board, revision)
        finally:
            self._recovery.close(discard=False)
            if self._recovery.file.exists():
                say("glife: the unsaved board is kept for recovery")
                say_how_to_go_on(self._recovery.file, self._found)

    def _save(self, board: Snapshot, revision: Revision) -> None:
        edited = revision.edits is not self._unedited
        # The recovery file is the quicker to write, and a service manager may not wait long.
        kept = edited and self._recovery.keep_revision(
            revision, lambda: Contents.of_shared_board(board, self._found), now=True
        )
        if self._output:
            self._write_output(board, self._output)
            say(f"glife: saved {self._output}")
        elif edited and not kept:
            spare = save_aside(
                lambda path: formats.save_pattern(board, path),
                Path("board.rle"),
                "rescued",
                _HOLDS_ANY_BOARD,
            )
            self._discard_recovery()
            say(f"glife: saved {spare}; give that as SOURCE to go on")

    def _save_last_autosave(self) -> None:
        """Fall back on the recovery file, for when the engine can no longer give its cells."""
        if self._output and (recovered := self._recovery.read()):
            self._write_output(recovered.pattern, self._output)
            say(f"glife: saved {self._output}, as autosaved at generation {recovered.generation:,}")

    def _write_output(self, board: Snapshot, output: Path) -> None:
        def save(path: Path) -> None:
            # --force accepted the loss of the file that was there, and not of a later one.
            if path == output and output.exists() and not self._found.is_unchanged():
                raise LossError(f"{output} is left alone, since another program has changed it")
            formats.save_pattern(replace(board, extent=self._extent), path, force=self._force)
            remember_output(path, WRITER)

        save_or_rescue(save, output, "rescued", _HOLDS_ANY_BOARD)
        self._discard_recovery()

    def _discard_recovery(self) -> None:
        self._recovery.close(discard=True)
        self._discard_earlier_recovery()

    def _discard_earlier_recovery(self) -> None:
        if self._recovered_from:
            self._recovered_from.release(discard=True)
            self._recovered_from = None

    def _revision(self) -> Revision:
        table = self._worker.table
        return self._worker.call(lambda: Revision(table.mark, table.engine.generation))

    def _board(self) -> Snapshot:
        return self._worker.call(self._worker.table.snapshot)
