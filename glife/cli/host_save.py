"""Saving a headless host's board: to an autosave file as it goes, and to its -o file at the end."""

import contextlib
import shlex
from dataclasses import replace
from pathlib import Path

from glife import formats
from glife.cli.output import print_to_stderr
from glife.core import Rect, Snapshot
from glife.editor.recovery import Orphan, Recovery, Revision
from glife.editor.recovery_file import HostOutput, RecoveryContents
from glife.sharing.api import BoardThread
from glife.system import LossError, user_path
from glife.system.files import save_fallback_copy, save_with_fallback
from glife.system.outputs import remember_output

# The name under which a host's output is recorded, so that a later host knows it may replace it.
WRITER_NAME = "glife host"

_LOSSLESS_SUFFIXES = (".mc", ".rle")  # The formats that can hold any board, for a rescue.


class BoardSaver:
    """The saver of a headless host's board. As in the editor, running alone is not unsaved work.

    `recovered_from` is the autosave file that the board came from, which is deleted once the board
    is safe elsewhere. `output` is the -o file, and `output_at_start` describes it as it was when
    the host started. `extent` is the rectangle that the board was read with, dead margins included.
    """

    def __init__(
        self,
        thread: BoardThread,
        recovery: Recovery,
        recovered_from: Orphan | None,
        output: str | None,
        output_at_start: HostOutput,
        extent: Rect | None,
        *,
        force: bool,
    ) -> None:
        self._thread = thread
        self._recovery = recovery
        self._recovered_from = recovered_from
        self._output = None if output is None else user_path(output)
        self._output_at_start = output_at_start
        self._extent = extent
        self._force = force
        # The replica's change marker while it has no unsaved edits. A recovered board has some.
        self._unedited_marker = None if recovered_from else thread.replica.initial_change_marker

    def autosave(self, *, now: bool = False) -> None:
        """Bring the autosave file up to date, if there are edits and it is time, or else `now`."""

        def read_contents() -> RecoveryContents:
            return RecoveryContents.of_shared_board(self._read_board(), self._output_at_start)

        revision = self._read_revision()
        if revision.edits is not self._unedited_marker:
            self._recovery.autosave_revision(revision, read_contents, now=now)
        if self._recovery.has_saved_work:
            self._discard_recovered_autosave()

    def stop_and_save(self) -> None:
        """Stop sharing and save the board, or else say where its autosave file is kept."""
        # Sharing stops first, or an edit could be accepted and then not be in the file. An error
        # in telling the guests is no reason not to save.
        with contextlib.suppress(Exception):
            self._thread.call(lambda: self._thread.peer.close())
        try:
            try:
                revision = self._read_revision()
                board = self._read_board()
            except Exception:
                self._write_output_from_autosave()
                raise
            self._save_final_board(board, revision)
        finally:
            self._recovery.close(discard=False)
            if self._recovery.file.exists():
                print_to_stderr("glife: the unsaved board is kept for recovery")
                print_recovery_command(self._recovery.file, self._output_at_start)

    def _save_final_board(self, board: Snapshot, revision: Revision) -> None:
        """Save the board to the -o file. With none, keep any edits in an autosave or a new file."""
        has_edits = revision.edits is not self._unedited_marker
        is_autosaved = False
        if has_edits:
            # The autosave file is the quicker to write, and a service manager may not wait long.
            is_autosaved = self._recovery.autosave_revision(
                revision,
                lambda: RecoveryContents.of_shared_board(board, self._output_at_start),
                now=True,
            )
        if self._output:
            self._write_output(board, self._output)
            print_to_stderr(f"glife: saved {self._output}")
        elif has_edits and not is_autosaved:
            rescue_file = save_fallback_copy(
                lambda path: formats.save_pattern(board, path),
                Path("board.rle"),
                "rescued",
                _LOSSLESS_SUFFIXES,
            )
            self._discard_autosaves()
            print_to_stderr(f"glife: saved {rescue_file}; give that as SOURCE to continue from it")

    def _write_output_from_autosave(self) -> None:
        """Save the last autosaved board to the -o file, for when the engine's cells are lost."""
        if not self._output:
            return
        autosaved = self._recovery.read()
        if autosaved:
            self._write_output(autosaved.pattern, self._output)
            print_to_stderr(
                f"glife: saved {self._output}, as autosaved at generation {autosaved.generation:,}"
            )

    def _write_output(self, board: Snapshot, output: Path) -> None:
        """Write the -o file and delete the autosaves, or else write a rescue file and raise."""

        def save(path: Path) -> None:
            # --force accepted the loss of the file that was there, and not of a later one.
            if path == output and output.exists() and not self._output_at_start.is_unchanged():
                raise LossError(f"{output} is left alone, since another program has changed it")
            formats.save_pattern(replace(board, extent=self._extent), path, force=self._force)
            remember_output(path, WRITER_NAME)

        save_with_fallback(save, output, "rescued", _LOSSLESS_SUFFIXES)
        self._discard_autosaves()

    def _discard_autosaves(self) -> None:
        """Delete this host's autosave file, and any that its board was recovered from."""
        self._recovery.close(discard=True)
        self._discard_recovered_autosave()

    def _discard_recovered_autosave(self) -> None:
        """Delete the autosave file that the board was recovered from, if there is one."""
        if self._recovered_from:
            self._recovered_from.release(discard=True)
            self._recovered_from = None

    def _read_revision(self) -> Revision:
        """Return the board's change marker and generation, which together identify its state."""
        replica = self._thread.replica
        return self._thread.call(lambda: Revision(replica.change_marker, replica.engine.generation))

    def _read_board(self) -> Snapshot:
        """Return a snapshot of the board, taken on the board's thread."""
        return self._thread.call(self._thread.replica.snapshot)


def print_recovery_command(autosave_file: Path, output: HostOutput) -> None:
    """Print the command that continues from an autosave file, with its -o if that is unchanged."""
    arguments = ["glife", "host", "--headless", "--recover", str(autosave_file)]
    if output.path and output.is_unchanged():
        arguments += ["-o", output.path]
    print_to_stderr(f"  To continue from it, run: {shlex.join(arguments)}")
    print_to_stderr("  Or run `glife`, which offers to recover or to discard it.")
