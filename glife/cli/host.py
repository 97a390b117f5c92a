"""The `glife host` command, which lets guests on the network join a shared board or a duel.

A *shared board* is a universe that several people edit and run together. A *duel* is a two-player
game played on a Life board. The *invitation* is the string that a guest needs in order to connect.
A *headless* host has no window.

SOURCE names a pattern: a file, a gallery name, an apgcode or a random soup. `options` says how to
load it. `name` is the host's name as the guests see it, `window_size` is WxH, and `theme` is a
colour theme's name or file.
"""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

import click

from glife import formats
from glife.api import LoadOptions
from glife.cli.host_files import BoardSaver, choose_starting_board, print_unsaved_boards, read_board
from glife.cli.options import (
    LOAD_OPTION_NAMES,
    engine_options,
    listen_options,
    name_option,
    refuse_options,
    source_options,
    theme_option,
    window_option,
)
from glife.cli.output import print_to_stderr
from glife.core import Snapshot
from glife.core.soup import random_seed
from glife.editor import Editor
from glife.editor.commands import sharing
from glife.editor.recovery import HostOutput, Orphan, Recovery
from glife.formats import ReadResult
from glife.sharing.api import Host, thread_of
from glife.sharing.chat import ChatReader, format_line
from glife.sharing.connection import RosterTracker
from glife.sharing.listening import ListenConfig
from glife.sharing.network_duel import DuelHost
from glife.sharing.server import Server
from glife.system import InputError, require_writable
from glife.system.files import home_folder
from glife.system.interrupts import STOP_SIGNALS
from glife.ui import open_editor

_POLL_SECONDS = 0.2  # The longest wait between iterations of a headless host's main loop.


@click.command("host")
@click.argument("source", required=False)
@listen_options
@click.option("--headless", is_flag=True, help="Serve with no window, until Ctrl+C.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="With --headless: save the board to FILE at the end. "
    "If there is no SOURCE, start from FILE too.",
)
@click.option(
    "--recover",
    metavar="FILE",
    help="With --headless: continue from an earlier host's autosave file.",
)
@click.option("--duel", is_flag=True, help="Host a duel instead of a shared board.")
@name_option
@window_option
@theme_option
@engine_options
@source_options
def command(
    source: str | None,
    listen_config: ListenConfig,
    headless: bool,
    output: str | None,
    recover: str | None,
    duel: bool,
    name: str | None,
    window_size: str | None,
    theme: str | None,
    options: LoadOptions,
) -> None:
    """Share SOURCE or an empty board, and print the invitation."""
    if duel and source:
        raise InputError("a duel has a board of its own, so it takes no SOURCE")
    if duel:
        refuse_options(LOAD_OPTION_NAMES - {"seed"}, "a duel has a board of its own")
    if headless:
        refuse_options({"window_size", "theme"}, "--headless opens no window")
    if output is not None:
        if duel or not headless:
            raise InputError("-o is for a --headless board; the window has its own Save")
        formats.check_extension(output)
        require_writable(output)
    if recover is not None:
        if duel or not headless:
            raise InputError("--recover is for a --headless board; `glife` offers it in a window")
        if source:
            raise InputError("--recover brings its own board, so it takes no SOURCE")
        board_options = LOAD_OPTION_NAMES - {"engine", "threads", "memory", "force"}
        refuse_options(board_options, "--recover brings its own board")

    def read_first_board() -> ReadResult:
        return ReadResult(Snapshot()) if duel else read_board(source, options)

    def start_sharing(editor: Editor) -> None:
        sharing.serve(editor, server, options.seed)
        if not duel:
            with _lock_abandoned_autosaves(editor.tab.recovery) as orphans:
                print_unsaved_boards(orphans)
        _print_invitation(server)

    with contextlib.closing(
        Server(
            listen_config,
            name,
            duel=duel,
            host_takes_part=not headless,
            guest_memory=options.memory,
        )
    ) as server:
        if not headless:
            open_editor(
                read_first_board,
                source=source,
                window=window_size,
                theme=theme,
                engine=options.engine,
                threads=options.threads,
                memory=options.memory,
                on_open=start_sharing,
            )
        elif duel:
            _host_headless_duel(server, options.seed)
        else:
            _host_headless_board(server, source, output, recover, options)


def _print_invitation(server: Server) -> None:
    """Print only the invitation on standard output, so that it can be piped to `glife join`."""
    print(server.invitation, flush=True)
    print_to_stderr(
        "glife: guests paste the invitation into `glife join`, or into a browser with http for ws"
    )


def _run_headless_loop(
    server: Server, tick: Callable[[], object], wake_event: threading.Event
) -> None:
    """Print the invitation, then report who comes, goes and chats, until `tick` or Ctrl+C raises.

    `tick` does the host's periodic work, such as autosaving. It is called several times a second,
    and at once when `wake_event` is set.
    """
    roster_tracker = RosterTracker(server)
    chat_reader = ChatReader(server.chat)
    _print_invitation(server)
    while True:
        wake_event.wait(_POLL_SECONDS)
        wake_event.clear()
        tick()
        for change in roster_tracker.iter_changes():
            print_to_stderr(f"glife: {change}")
        for line in chat_reader.take_new_lines():
            print_to_stderr(format_line(line))


def _host_headless_duel(server: Server, seed: int | None) -> None:
    """Serve a duel with no window, until Ctrl+C. `seed` chooses the opening position."""
    wake_event = threading.Event()
    server.wake = wake_event.set
    duel = DuelHost(server, random_seed() if seed is None else seed)
    _run_headless_loop(server, duel.tick, wake_event)


def _host_headless_board(
    server: Server,
    source: str | None,
    output: str | None,
    recover: str | None,
    options: LoadOptions,
) -> None:
    """Serve a board with no window until a signal or an error stops it, and then save it.

    `source`, `output` and `recover` are the values of SOURCE, --output and --recover.
    """
    recovery = Recovery(home_folder())
    output_at_start = HostOutput.from_path(output)
    with contextlib.ExitStack() as stack:
        orphans = stack.enter_context(_lock_abandoned_autosaves(recovery))
        board, recovered_from = choose_starting_board(source, output, recover, orphans, options)
        others = [orphan for orphan in orphans if orphan is not recovered_from]
        print_unsaved_boards(others)
        for orphan in others:
            orphan.release(discard=False)
        host = stack.enter_context(
            Host(server, board, options.engine, options.memory, threads=options.threads)
        )
        board_thread = thread_of(host)
        saver = BoardSaver(
            board_thread,
            recovery,
            recovered_from,
            output,
            output_at_start,
            board.extent_with_margins,
            force=options.force,
        )
        del board  # It may be huge, and the engine has its own copy now.
        received_signals = stack.enter_context(_defer_stop_signals())
        stack.callback(saver.stop_and_save)

        def tick() -> None:
            if board_thread.failure:
                raise board_thread.failure
            if received_signals:
                raise KeyboardInterrupt
            saver.autosave()

        saver.autosave(now=True)
        _run_headless_loop(server, tick, threading.Event())


@contextlib.contextmanager
def _lock_abandoned_autosaves(recovery: Recovery) -> Iterator[list[Orphan]]:
    """Yield the autosave files that earlier glife processes left behind, locked for the block."""
    orphans = recovery.find_orphans()
    try:
        yield orphans
    finally:
        for orphan in orphans:
            orphan.release(discard=False)


@contextlib.contextmanager
def _defer_stop_signals() -> Iterator[list[int]]:
    """Record signals such as SIGINT and SIGTERM in the yielded list, so that none aborts a save."""
    received: list[int] = []
    # Only the main thread may set a signal's handler.
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    with contextlib.ExitStack() as stack:
        for number in numbers:
            if signal.getsignal(number) is not signal.SIG_IGN:  # As SIGHUP is under nohup.
                old_handler = signal.signal(number, lambda number, _: received.append(number))
                stack.callback(signal.signal, number, old_handler)
        yield received
