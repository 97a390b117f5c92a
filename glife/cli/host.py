import contextlib
import threading
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from glife import formats
from glife.api import Pattern, prepared
from glife.cli.options import (
    engine_option,
    name_option,
    read_to_run,
    source_options,
    theme_option,
    window_option,
)
from glife.cli.output import say
from glife.core import Snapshot
from glife.core.limits import any_room
from glife.core.soup import fresh_seed
from glife.editor import Editor
from glife.editor.commands import together
from glife.engine import EngineName
from glife.formats import Reading
from glife.sharing import Host
from glife.sharing.door import Door
from glife.sharing.invitations import LOOPBACK
from glife.sharing.referee import Referee
from glife.sharing.server import Server
from glife.sharing.wire import Roll
from glife.system import InputError, require_writable, user_path
from glife.system.rescue import save_or_rescue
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
@click.option("--cert", metavar="FILE", help="A PEM certificate, to encrypt with TLS.")
@click.option("--key", metavar="FILE", help="The certificate's private key.")
@click.option("--headless", is_flag=True, help="Serve with no window, until Ctrl+C.")
@click.option("-o", "--output", metavar="FILE", help="With --headless: save the board at the end.")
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
    duel: bool,
    name: str | None,
    window: str | None,
    theme: str | None,
    engine: EngineName | None,
    **options: Any,
) -> None:
    """Share SOURCE or an empty board, and print the invitation."""
    if duel and source:
        raise InputError("a duel has a board of its own, so it takes no SOURCE")
    if duel and (needless := _given(options.keys() - {"seed"} | {"engine"})):
        raise InputError(f"a duel has a board of its own, so it takes no {needless}")
    if headless and (needless := _given({"window", "theme"})):
        raise InputError(f"--headless opens no window, so it takes no {needless}")
    if output is not None:
        if duel or not headless:
            raise InputError("-o is for a --headless board; the window has its own Save")
        formats.check_extension(output)
        require_writable(output)
    door, memory, seed = Door(listen, port, address, cert, key), options["memory"], options["seed"]

    def read() -> Reading:
        if source:
            return read_to_run(source, options, engine)
        return Reading(Snapshot()) if duel else _empty_board(options)

    def begin(editor: Editor) -> None:
        together.serve(editor, server, seed)
        _invite(server)

    with contextlib.closing(Server(door, name, duel=duel, present=not headless)) as server:
        if not headless:
            open_editor(
                read,
                source=source,
                window=window,
                theme=theme,
                engine=engine,
                memory=memory,
                then=begin,
            )
        elif duel:
            server.wake = (stirred := threading.Event()).set
            _serve(server, Referee(server, fresh_seed() if seed is None else seed).tick, stirred)
        else:
            with Host(server, read().pattern, engine, memory) as host:
                _serve_a_board(server, host, output)


def _given(names: set[str]) -> str:
    """Those of these options that were typed."""
    context = click.get_current_context()
    typed = (n for n in names if context.get_parameter_source(n) is ParameterSource.COMMANDLINE)
    return " or ".join(sorted(f"--{name.replace('_', '-')}" for name in typed))


def _empty_board(options: dict[str, Any]) -> Reading:
    return prepared(Pattern(), options["rule"], options["edges"], options["size"], any_room, None)


def _invite(server: Server) -> None:
    print(server.invitation, flush=True)
    if server.door.exposed:
        say("glife: other computers can reach this, and nothing is encrypted; see --cert")


def _serve(server: Server, tick: Callable[[], object], stirred: threading.Event) -> None:
    roll = Roll(server)
    _invite(server)
    while True:
        stirred.wait(_NEWS_EVERY)
        stirred.clear()
        tick()
        for news in roll.news():
            say(f"glife: {news}")


def _serve_a_board(server: Server, host: Host, output: str | None) -> None:
    try:
        _serve(server, lambda: host.generation, threading.Event())  # Asking raises any fault.
    finally:
        if output:
            host.stop_sharing()  # Or an edit could be granted, and then not be in the file.
            save_or_rescue(host.pattern().save, user_path(output), "rescued", (".mc", ".rle"))
            say(f"glife: saved {output}")
