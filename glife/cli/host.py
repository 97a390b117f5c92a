import contextlib
import signal
import threading
from collections.abc import Callable, Iterable, Iterator

import click
from click.core import ParameterSource

from glife import formats
from glife.api import LoadOptions
from glife.cli.host_files import BoardSaver, choose_start, list_unsaved_boards, read_board
from glife.cli.options import (
    LOAD_OPTION_NAMES,
    engine_option,
    name_option,
    source_options,
    theme_option,
    window_option,
)
from glife.cli.output import say
from glife.core import Snapshot
from glife.core.soup import fresh_seed
from glife.editor import Editor
from glife.editor.commands import sharing
from glife.editor.recovery import Orphan, Recovery
from glife.editor.recovery_file import HostOutput
from glife.formats import Reading
from glife.sharing.api import Host, worker_of
from glife.sharing.connection import Roll
from glife.sharing.invitations import LOOPBACK
from glife.sharing.referee import Referee
from glife.sharing.server import Door, Server
from glife.system import InputError, require_writable
from glife.system.files import home_folder
from glife.system.interrupts import STOP_SIGNALS
from glife.ui import open_editor

_NEWS_EVERY = 0.2  # Seconds.


@click.command("host")
@click.argument("source", required=False)
@click.option(
    "--listen",
    metavar="ADDRESS",
    default=LOOPBACK,
    help=f"0.0.0.0 lets other computers in. [default: {LOOPBACK}, this one alone]",
)
@click.option("--port", type=int, metavar="N", default=0, help="[default: 0, any free one]")
@click.option("--address", metavar="NAME", help="The one to put in the invitation.")
@click.option("--cert", metavar="FILE", help="A PEM certificate, in place of the one glife makes.")
@click.option("--key", metavar="FILE", help="The certificate's private key.")
@click.option("--headless", is_flag=True, help="Serve with no window, until Ctrl+C.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="With --headless: save the board there at the end. With no SOURCE, go on from it.",
)
@click.option("--recover", metavar="FILE", help="With --headless: go on from an unsaved board.")
@click.option("--duel", is_flag=True, help="Referee a duel, in place of a board.")
@name_option
@window_option
@theme_option
@engine_option
@source_options
def command(
    source: str | None,
    listen: str,
    port: int,
    address: str | None,
    cert: str | None,
    key: str | None,
    headless: bool,
    output: str | None,
    recover: str | None,
    duel: bool,
    name: str | None,
    window: str | None,
    theme: str | None,
    options: LoadOptions,
) -> None:
    """Share SOURCE or an empty board, and print the invitation."""
    if duel and source:
        raise InputError("a duel has a board of its own, so it takes no SOURCE")
    if duel and (needless := _given(LOAD_OPTION_NAMES - {"seed"})):
        raise InputError(f"a duel has a board of its own, so it takes no {needless}")
    if headless and (needless := _given({"window", "theme"})):
        raise InputError(f"--headless opens no window, so it takes no {needless}")
    if output is not None:
        if duel or not headless:
            raise InputError("-o is for a --headless board; the window has its own Save")
        formats.check_extension(output)
        require_writable(output)
    if recover is not None:
        if duel or not headless:
            raise InputError("--recover is for a --headless board; `glife` offers it in a window")
        needless = "SOURCE" if source else _given(LOAD_OPTION_NAMES - {"engine", "memory", "force"})
        if needless:
            raise InputError(f"--recover brings its own board, so it takes no {needless}")
    door, memory, seed = Door(listen, port, address, cert, key), options.memory, options.seed

    def read() -> Reading:
        return Reading(Snapshot()) if duel else read_board(source, options)

    def begin(editor: Editor) -> None:
        sharing.serve(editor, server, seed)
        if not duel:
            with _orphans_of(editor.tab.recovery) as orphans:
                list_unsaved_boards(orphans)
        _invite(server)

    with contextlib.closing(Server(door, name, duel=duel, present=not headless)) as server:
        if not headless:
            open_editor(
                read,
                source=source,
                window=window,
                theme=theme,
                engine=options.engine,
                memory=memory,
                then=begin,
            )
        elif duel:
            server.wake = (stirred := threading.Event()).set
            _serve(server, Referee(server, fresh_seed() if seed is None else seed).tick, stirred)
        else:
            _host_a_board(server, source, output, recover, options)


def _given(names: Iterable[str]) -> str:
    """Those of these options that were typed."""
    context = click.get_current_context()
    typed = (n for n in names if context.get_parameter_source(n) is ParameterSource.COMMANDLINE)
    return " or ".join(sorted(f"--{name.replace('_', '-')}" for name in typed))


def _invite(server: Server) -> None:
    print(server.invitation, flush=True)
    say("glife: guests run `glife join`, and paste the invitation when it asks")


def _serve(server: Server, tick: Callable[[], object], stirred: threading.Event) -> None:
    """Print the invitation, and then report who comes and goes until `tick` or Ctrl+C raises."""
    roll = Roll(server)
    _invite(server)
    while True:
        stirred.wait(_NEWS_EVERY)
        stirred.clear()
        tick()
        for news in roll.news():
            say(f"glife: {news}")


def _host_a_board(
    server: Server,
    source: str | None,
    output: str | None,
    recover: str | None,
    options: LoadOptions,
) -> None:
    """Serve a board with no window until a signal or an error stops it, and then save it."""
    recovery, found = Recovery(home_folder()), HostOutput.found_at(output)
    with contextlib.ExitStack() as stack:
        orphans = stack.enter_context(_orphans_of(recovery))
        board, recovered_from = choose_start(source, output, recover, orphans, options)
        others = [orphan for orphan in orphans if orphan is not recovered_from]
        list_unsaved_boards(others)
        for orphan in others:
            orphan.release(discard=False)
        worker = worker_of(stack.enter_context(Host(server, board, options.engine, options.memory)))
        saver = BoardSaver(
            worker,
            recovery,
            recovered_from,
            output,
            found,
            board.extent_with_margins,
            force=options.force,
        )
        del board  # It may be a giant.
        signals = stack.enter_context(_stop_signals_noted())
        stack.callback(saver.finish)

        def tick() -> None:
            if worker.failure:
                raise worker.failure
            if signals:
                raise KeyboardInterrupt
            saver.autosave()

        saver.autosave(now=True)
        _serve(server, tick, threading.Event())


@contextlib.contextmanager
def _orphans_of(recovery: Recovery) -> Iterator[list[Orphan]]:
    """Lock the recovery files that nobody is using, until the block ends."""
    orphans = recovery.orphans()
    try:
        yield orphans
    finally:
        for orphan in orphans:
            orphan.release(discard=False)


@contextlib.contextmanager
def _stop_signals_noted() -> Iterator[list[int]]:
    """Add Ctrl+C and its like to a list, in place of raising, so that none can cut a save short."""
    noted: list[int] = []
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    with contextlib.ExitStack() as stack:
        for number in numbers:
            if signal.getsignal(number) is not signal.SIG_IGN:  # As SIGHUP is under nohup.
                before = signal.signal(number, lambda number, _: noted.append(number))
                stack.callback(signal.signal, number, before)
        yield noted
