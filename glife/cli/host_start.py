"""Choosing the board that a headless host starts with, so that its -o file loses nothing."""

import shlex
import time
from pathlib import Path
from typing import Any, NamedTuple

from glife import formats
from glife.api import Pattern, pattern_of, prepared
from glife.cli.options import read_to_run
from glife.cli.output import say
from glife.core import Snapshot, rule_string
from glife.core.limits import any_room
from glife.editor.storage import HostOutput, Orphan
from glife.engine import EngineName
from glife.system import InputError, LossError, refuse_loss, same_file, user_path
from glife.system.outputs import is_replaceable

WRITER = "glife host"

_NO_OVERRIDES = {"rule": None, "edges": None, "size": None}


class Start(NamedTuple):
    """A headless host's first board, and the recovery file that it came from, if any."""

    board: Snapshot
    recovered_from: Orphan | None = None


def choose_start(
    source: str | None,
    output: str | None,
    recover: str | None,
    orphans: list[Orphan],
    options: dict[str, Any],
    engine: EngineName | None,
) -> Start:
    """Choose among a recovery file, the -o file, SOURCE and an empty board, in that order.

    Unless it is forced, it refuses a choice that would lose anything when the board is saved.
    """
    if recover is not None:
        start = _recovered(_orphan_named(recover, orphans), output, force=options["force"])
    elif output is not None and (not source or same_file(source, output)):
        unsaved = _unsaved_for(output, orphans, options)
        start = unsaved or Start(_continued(source, output, options, engine))
    else:
        if output is not None and not options["force"]:
            _refuse_to_replace(output, cure="leave out SOURCE to go on from it")
        start = Start(read_board(source, options, engine).pattern)
    if output is not None and not options["force"]:
        formats.check_format(start.board, output, any_state=True)  # Guests may draw any.
    return start


def read_board(
    source: str | None, options: dict[str, Any], engine: EngineName | None
) -> formats.Reading:
    """Read SOURCE, or make an empty board, with the rule and the size that the options give."""
    if source:
        return read_to_run(source, options, engine)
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


def _unsaved_for(output: str, orphans: list[Orphan], options: dict[str, Any]) -> Start | None:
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


def _continued(
    source: str | None, output: str, options: dict[str, Any], engine: EngineName | None
) -> Snapshot:
    """The board in the -o file, or a new one if there is no such file yet."""
    if not _has_contents(output):
        return read_board(source, options, engine).pattern
    file = str(user_path(output))
    try:
        board = _read_whole(file, options, engine)
    except LossError:
        if not options["force"]:
            raise
        try:
            board = read_to_run(file, options, engine).pattern
        except InputError:
            if source:
                raise
            return read_board(None, options, engine).pattern
    say(f"glife: going on from {output}")
    return board


def _read_whole(file: str, options: dict[str, Any], engine: EngineName | None) -> Snapshot:
    """Read a file that will be saved over, refusing it if the board is not all that it holds."""
    cure = "choose another name for -o"
    if not (formats.keeps_everything(file) or is_replaceable(file, WRITER)):
        # A picture's colours or a list's comments are not read, and could not be written back.
        refuse_loss(f"{file} would be lost, since no host wrote it as it is now", cure)
    try:
        # Without --size, which would centre the cells anew at each start.
        board, notes = read_to_run(file, options | _NO_OVERRIDES, engine)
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


def _agrees_with_options(board: Snapshot, options: dict[str, Any]) -> bool:
    """Whether --rule, --edges and --size ask for nothing but what this board has already."""
    empty = pattern_of(Snapshot(rule=board.rule, topology=board.topology))
    try:
        asked = _with_options(empty, options).pattern
    except InputError:
        return False
    return (asked.rule, asked.topology) == (board.rule, board.topology)


def _with_options(empty: Pattern, options: dict[str, Any]) -> formats.Reading:
    return prepared(empty, options["rule"], options["edges"], options["size"], any_room, None)


def _refuse_to_replace(output: str, cure: str) -> None:
    """Refuse even a host's own earlier output, since no command can draw that again."""
    if _has_contents(output):
        refuse_loss(f"{output} would be lost, since this board would replace it", cure)


def _has_contents(output: str) -> bool:
    file = user_path(output)
    return file.is_file() and file.stat().st_size > 0


def _time_of(orphan: Orphan) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
