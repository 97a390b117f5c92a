"""The files of `glife host --headless`, which shares a board with guests and has no window.

The host starts from SOURCE, from its *-o file* (the `output` that it saves the board to at exit),
or from an autosave file. An *orphan* is an autosave file that an earlier glife process left behind,
and that no process is using now. A *rescue file* is a copy of the board under a new name, which is
written when the board cannot be saved in the usual place.

SOURCE names a pattern: a file, a gallery name, an apgcode or a random soup. `options` holds the
command's options for loading it, such as --rule and --force.
"""

import contextlib
import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glife import formats
from glife.api import LoadOptions, Pattern, load_source, pattern_of
from glife.cli.output import print_to_stderr
from glife.core import Rect, Snapshot, rule_string
from glife.editor.recovery import HostOutput, Orphan, Recovery, RecoveryContents, Revision
from glife.sharing.api import BoardThread
from glife.system import InputError, LossError, quote, refuse_loss, same_file, user_path
from glife.system.files import save_fallback_copy, save_with_fallback
from glife.system.outputs import is_replaceable, remember_output

# Saving a headless host's board: to an autosave file as it goes, and to its -o file at the end.

# glife records which command wrote each output file, so that a command may overwrite only its own
# files. This is the host's name in that record.
COMMAND_NAME = "glife host"

_LOSSLESS_SUFFIXES = (".mc", ".rle")  # The formats for a rescue file, which can hold any board.


class BoardSaver:
    """Saves a headless host's board: to an autosave file as it is edited, and to -o at exit.

    Only edits count as unsaved work. Running the board does not.

    `thread` is the thread that owns the board, and `recovery` writes the autosave file.
    `recovered_from` is the orphan that the board came from, which is deleted once the board is
    saved elsewhere. `output_at_start` has the -o file's size and mtime from when the host started.
    `extent` is the rectangle that the board's source described, with any empty rows and columns at
    its edges. `force` allows a format that loses part of the board.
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
        """Autosave the board if it has been edited and an autosave is due. `now` makes one due."""

        def read_contents() -> RecoveryContents:
            return RecoveryContents.of_shared_board(self._read_board(), self._output_at_start)

        revision = self._read_revision()
        if revision.edits is not self._unedited_marker:
            self._recovery.autosave_revision(revision, read_contents, now=now)
        if self._recovery.has_saved_work:
            self._discard_recovered_autosave()

    def stop_and_save(self) -> None:
        """Stop sharing and save the board. If an autosave file remains, print how to recover it."""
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
        """Save the board to the -o file, or else keep any edits in an autosave or rescue file."""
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
        """Save the last autosaved board to the -o file, for when the current one is unreadable."""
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
            remember_output(path, COMMAND_NAME)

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
        """Return the board's version: a token that changes with each edit, and the generation."""
        replica = self._thread.replica
        return self._thread.call(lambda: Revision(replica.change_marker, replica.engine.generation))

    def _read_board(self) -> Snapshot:
        """Return a snapshot of the board, taken on the thread that owns the board."""
        return self._thread.call(self._thread.replica.snapshot)


def print_recovery_command(autosave_file: Path, output: HostOutput) -> None:
    """Print the `glife host` command line that continues from an autosave file.

    The command line includes the earlier host's -o file, `output`, unless that file has changed.
    """
    arguments = ["glife", "host", "--headless", "--recover", str(autosave_file)]
    if output.path and output.is_unchanged():
        arguments += ["-o", output.path]
    print_to_stderr(f"  To continue from it, run: {shlex.join(arguments)}")
    print_to_stderr("  Or run `glife`, which offers to recover or to discard it.")


# Choosing the board that a headless host starts with, so that its -o file loses nothing.


class StartingBoard(NamedTuple):
    """A headless host's first board, and the autosave file that it came from, if any."""

    board: Snapshot
    recovered_from: Orphan | None = None


def choose_starting_board(
    source: str | None,
    output: str | None,
    recover: str | None,
    orphans: list[Orphan],
    options: LoadOptions,
) -> StartingBoard:
    """Choose the first board from an autosave file, the -o file, SOURCE or an empty board.

    They are preferred in that order. `recover` is the autosave file that --recover names. Unless
    `options.force` is set, a board is refused if saving it to the -o file would lose anything.
    """
    start: StartingBoard | None
    if recover is not None:
        start = _recover_from(_find_orphan(recover, orphans), output, force=options.force)
    elif output is not None and (not source or same_file(source, output)):
        start = _recover_for_output(output, orphans, options)
        if start is None:
            start = StartingBoard(_continue_from_output(source, output, options))
    else:
        if output is not None and not options.force:
            _refuse_overwriting(output, remedy="leave out SOURCE to continue from it")
        start = StartingBoard(read_board(source, options).pattern)
    if output is not None and not options.force:
        # Guests may draw any state.
        formats.check_format(start.board, output, require_all_states=True)
    return start


def read_board(source: str | None, options: LoadOptions) -> formats.ReadResult:
    """Read SOURCE, or make an empty board, with the rule and the size that the options give."""
    if source:
        return load_source(source, options)
    return _apply_options(Pattern(), options)


def print_unsaved_boards(orphans: list[Orphan]) -> None:
    """Print how to continue from each board that an earlier headless host left unsaved."""
    for orphan in orphans:
        if orphan.host_output:
            saved_at = _format_autosave_time(orphan)
            print_to_stderr(f"glife: a host left its board unsaved at {saved_at}: {orphan.title}")
            print_recovery_command(orphan.file, orphan.host_output)


def _find_orphan(file: str, orphans: list[Orphan]) -> Orphan:
    """Return the orphan that --recover names, or raise InputError."""
    for orphan in orphans:
        if same_file(orphan.file, file):
            return orphan
    raise InputError(
        f"{file} is not a recovery file, or another glife is using it; `glife host --headless` "
        "lists the boards that can be recovered"
    )


def _recover_from(orphan: Orphan, output: str | None, *, force: bool) -> StartingBoard:
    """Read an orphan's board. Unless forced, refuse if it would replace an unrelated -o file."""
    board = orphan.read().pattern
    if not orphan.host_output:
        raise InputError(f"{orphan.file} holds an editor's work; run `glife`, which offers it")
    if output is not None and not force and not _is_autosave_for_output(orphan, output):
        _refuse_overwriting(output, remedy="choose another name")
    return StartingBoard(board, orphan)


def _recover_for_output(
    output: str, orphans: list[Orphan], options: LoadOptions
) -> StartingBoard | None:
    """Return the newest board that an earlier host failed to save in `output`, if there is one."""
    for orphan in orphans:
        if not _is_autosave_for_output(orphan, output):
            continue
        try:
            board = orphan.read().pattern
        except InputError as error:  # A damaged file must not keep the host from starting.
            print_to_stderr(f"glife: {error}")
            continue
        if _agrees_with_options(board, options):
            saved_at = _format_autosave_time(orphan)
            print_to_stderr(
                f"glife: continuing from the unsaved board that was autosaved at {saved_at}"
            )
            return StartingBoard(board, orphan)
    return None


def _is_autosave_for_output(orphan: Orphan, output: str) -> bool:
    """Return whether the orphan's host had `output` as its -o file, and that file is unchanged."""
    intended = orphan.host_output
    if not (intended and intended.path):
        return False
    return same_file(intended.path, output) and intended.is_unchanged()


def _continue_from_output(source: str | None, output: str, options: LoadOptions) -> Snapshot:
    """Return the board in the -o file, or if that is missing or empty, SOURCE or an empty board."""
    if not _is_nonempty_file(output):
        return read_board(source, options).pattern
    file = str(user_path(output))
    try:
        board = _read_without_loss(file, options)
    except LossError:
        if not options.force:
            raise
        try:
            board = load_source(file, options).pattern
        except InputError:
            if source:
                raise
            return read_board(None, options).pattern
    print_to_stderr(f"glife: continuing from {output}")
    return board


def _read_without_loss(file: str, options: LoadOptions) -> Snapshot:
    """Read the -o file, or refuse it if saving the board back would lose part of its contents."""
    remedy = "choose another name for -o"
    if not (formats.keeps_everything(file) or is_replaceable(file, COMMAND_NAME)):
        # A picture's colours or a list's comments are not read, and could not be written back.
        refuse_loss(f"{file} would be lost, since no host wrote it as it is now", remedy)
    try:
        # Without --size, which would centre the cells anew at each start.
        board, notes = load_source(file, replace(options, rule=None, edges=None, size=None))
    except LossError:
        raise
    except InputError as error:
        refuse_loss(f"{file} would be lost, since it cannot be read as a board ({error})", remedy)
    if notes:
        refuse_loss(f"saving over {file} would lose what was not read ({'; '.join(notes)})", remedy)
    if not _agrees_with_options(board, options):
        file_rule = rule_string(board.rule, board.topology)
        refuse_loss(
            f"{file} would lose its rule or its board, {quote(file_rule)}",
            "leave out --rule, --edges and --size to continue from it",
        )
    return board


def _agrees_with_options(board: Snapshot, options: LoadOptions) -> bool:
    """Return whether --rule, --edges and --size would leave this board as it is."""
    empty = pattern_of(Snapshot(rule=board.rule, topology=board.topology))
    try:
        requested = _apply_options(empty, options).pattern
    except InputError:
        return False
    return (requested.rule, requested.topology) == (board.rule, board.topology)


def _apply_options(empty: Pattern, options: LoadOptions) -> formats.ReadResult:
    """Give an empty pattern the rule, the edges and the size that the options ask for."""
    return load_source(empty, replace(options, force=False))


def _refuse_overwriting(output: str, remedy: str) -> None:
    """Raise LossError, which suggests `remedy`, if the -o file exists and is not empty.

    Even an earlier host's -o file is protected, since what its guests drew cannot be regenerated.
    """
    if _is_nonempty_file(output):
        refuse_loss(f"{output} would be lost, since this board would replace it", remedy)


def _is_nonempty_file(output: str) -> bool:
    file = user_path(output)
    return file.is_file() and file.stat().st_size > 0


def _format_autosave_time(orphan: Orphan) -> str:
    """Return the local date and time at which the orphan was last written."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
