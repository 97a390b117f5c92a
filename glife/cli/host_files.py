"""Choosing the board that a headless host starts with, so that its -o file loses nothing."""

import contextlib
import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glife import formats
from glife.api import LoadOptions, Pattern, load_source, pattern_of
from glife.cli.output import say
from glife.core import Rect, Snapshot, rule_string
from glife.editor.recovery import Orphan, Recovery, Revision
from glife.editor.recovery_file import Contents, HostOutput
from glife.sharing.api import Worker
from glife.system import InputError, LossError, refuse_loss, same_file, user_path
from glife.system.files import save_aside, save_or_rescue
from glife.system.outputs import is_replaceable, remember_output

WRITER = "glife host"


class Start(NamedTuple):
    """A headless host's first board, and the recovery file that it came from, if any."""

    board: Snapshot
    recovered_from: Orphan | None = None


def choose_start(
    source: str | None,
    output: str | None,
    recover: str | None,
    orphans: list[Orphan],
    options: LoadOptions,
) -> Start:
    """Choose among a recovery file, the -o file, SOURCE and an empty board, in that order.

    Unless it is forced, it refuses a choice that would lose anything when the board is saved.
    """
    if recover is not None:
        start = _recovered(_orphan_named(recover, orphans), output, force=options.force)
    elif output is not None and (not source or same_file(source, output)):
        unsaved = _unsaved_for(output, orphans, options)
        start = unsaved or Start(_continued(source, output, options))
    else:
        if output is not None and not options.force:
            _refuse_to_replace(output, cure="leave out SOURCE to go on from it")
        start = Start(read_board(source, options).pattern)
    if output is not None and not options.force:
        formats.check_format(start.board, output, any_state=True)  # Guests may draw any.
    return start


def read_board(source: str | None, options: LoadOptions) -> formats.Reading:
    """Read SOURCE, or make an empty board, with the rule and the size that the options give."""
    if source:
        return load_source(source, options)
    return _with_options(Pattern(), options)


def list_unsaved_boards(orphans: list[Orphan]) -> None:
    """Say how to go on from each board that an earlier headless host left unsaved."""
    for orphan in orphans:
        if orphan.host_output:
            say(f"glife: a host left its board unsaved at {_time_of(orphan)}: {orphan.title}")
            say_how_to_go_on(orphan.file, orphan.host_output)


def say_how_to_go_on(file: Path, output: HostOutput) -> None:
    """Print the command that goes on from a recovery file."""
    words = ["glife", "host", "--headless", "--recover", str(file)]
    if output.path and output.is_unchanged():
        words += ["-o", output.path]
    say(f"  To go on from it, run: {shlex.join(words)}")
    say("  Or run `glife`, which offers to recover or to discard it.")


def _orphan_named(name: str, orphans: list[Orphan]) -> Orphan:
    for orphan in orphans:
        if same_file(orphan.file, name):
            return orphan
    raise InputError(
        f"{name} is not a recovery file, or another glife is using it; `glife host --headless` "
        "lists the boards that can be recovered"
    )


def _recovered(orphan: Orphan, output: str | None, *, force: bool) -> Start:
    board = orphan.read().pattern
    if not orphan.host_output:
        raise InputError(f"{orphan.file} holds an editor's work; run `glife`, which offers it")
    if output is not None and not force and not _was_to_replace(orphan, output):
        _refuse_to_replace(output, cure="choose another name")
    return Start(board, orphan)


def _unsaved_for(output: str, orphans: list[Orphan], options: LoadOptions) -> Start | None:
    """The newest board that an earlier host meant to save in `output`, and could not."""
    for orphan in orphans:
        if not _was_to_replace(orphan, output):
            continue
        try:
            board = orphan.read().pattern
        except InputError as error:  # A damaged file must not keep the host from starting.
            say(f"glife: {error}")
            continue
        if _agrees_with_options(board, options):
            say(f"glife: going on from the unsaved board of {_time_of(orphan)}, from recovery")
            return Start(board, orphan)
    return None


def _was_to_replace(orphan: Orphan, output: str) -> bool:
    """Whether the host that left `orphan` was to save over `output`, just as that is now."""
    theirs = orphan.host_output
    return bool(theirs and theirs.path and same_file(theirs.path, output) and theirs.is_unchanged())


def _continued(source: str | None, output: str, options: LoadOptions) -> Snapshot:
    """The board in the -o file, or a new one if there is no such file yet."""
    if not _has_contents(output):
        return read_board(source, options).pattern
    file = str(user_path(output))
    try:
        board = _read_whole(file, options)
    except LossError:
        if not options.force:
            raise
        try:
            board = load_source(file, options).pattern
        except InputError:
            if source:
                raise
            return read_board(None, options).pattern
    say(f"glife: going on from {output}")
    return board


def _read_whole(file: str, options: LoadOptions) -> Snapshot:
    """Read a file that will be saved over, refusing it if the board is not all that it holds."""
    cure = "choose another name for -o"
    if not (formats.keeps_everything(file) or is_replaceable(file, WRITER)):
        # A picture's colours or a list's comments are not read, and could not be written back.
        refuse_loss(f"{file} would be lost, since no host wrote it as it is now", cure)
    try:
        # Without --size, which would centre the cells anew at each start.
        board, notes = load_source(file, replace(options, rule=None, edges=None, size=None))
    except LossError:
        raise
    except InputError as error:
        refuse_loss(f"{file} would be lost, since it cannot be read as a board ({error})", cure)
    if notes:
        refuse_loss(f"saving over {file} would lose what was not read ({'; '.join(notes)})", cure)
    if not _agrees_with_options(board, options):
        own = rule_string(board.rule, board.topology)
        refuse_loss(
            f"{file} would lose its rule or its board, {own}",
            cure="leave out --rule, --edges and --size to go on from it",
        )
    return board


def _agrees_with_options(board: Snapshot, options: LoadOptions) -> bool:
    """Whether --rule, --edges and --size ask for nothing but what this board has already."""
    empty = pattern_of(Snapshot(rule=board.rule, topology=board.topology))
    try:
        asked = _with_options(empty, options).pattern
    except InputError:
        return False
    return (asked.rule, asked.topology) == (board.rule, board.topology)


def _with_options(empty: Pattern, options: LoadOptions) -> formats.Reading:
    return load_source(empty, replace(options, force=False))


def _refuse_to_replace(output: str, cure: str) -> None:
    """Refuse even a host's own earlier output, since no command can draw that again."""
    if _has_contents(output):
        refuse_loss(f"{output} would be lost, since this board would replace it", cure)


def _has_contents(output: str) -> bool:
    file = user_path(output)
    return file.is_file() and file.stat().st_size > 0


def _time_of(orphan: Orphan) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))


# Keeping a headless host's board: in a recovery file as it goes, and in its -o file at the end.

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
