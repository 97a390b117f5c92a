"""The `glife join` command, which opens a window on what `glife host` shares over the network.

That is a board that several people edit together, or a duel (a two-player game). The *invitation*
is the string that the host prints, and that a guest needs in order to connect.

`name` is the guest's name as others see it, `window_size` is WxH, and `theme` is a colour theme's
name or file. `engine` names the algorithm that steps the cells, and `memory` is its budget in
bytes.
"""

import contextlib
import sys

import click

from glife.cli.options import (
    engine_options,
    memory_option,
    name_option,
    theme_option,
    window_option,
)
from glife.core import Snapshot
from glife.editor.commands import sharing
from glife.engine import EngineName
from glife.formats import ReadResult
from glife.sharing.client import Client
from glife.system import InputError, run_to_end
from glife.ui import open_editor

_MAX_LINE_LENGTH = 4096  # Standard input is read this many characters at a time, at most.


@click.command("join")
@click.argument("invitation", required=False)
@name_option
@window_option
@theme_option
@engine_options
@memory_option
def command(
    invitation: str | None,
    name: str | None,
    window_size: str | None,
    theme: str | None,
    engine: EngineName | None,
    threads: int | None,
    memory: int | None,
) -> None:
    """Open a board or a duel that someone shares.

    If there is no INVITATION, glife asks for it, or reads it from standard input. That is safer
    than giving it as an argument, which other users of this computer can see.
    """
    if invitation is None or invitation == "-":
        invitation = _read_invitation()
    with contextlib.closing(Client(invitation, name, memory)) as client:
        open_editor(
            lambda: ReadResult(Snapshot()),
            window=window_size,
            theme=theme,
            engine=engine,
            memory=memory,
            threads=threads,
            on_open=lambda editor: run_to_end(sharing.iter_enter_session(editor, client)),
        )


def _read_invitation() -> str:
    """Return the first line of standard input that is not blank, with a prompt at a terminal.

    It does not wait for EOF, so that `glife host | glife join` works while the host keeps running.
    """
    if sys.stdin is not None and not sys.stdin.closed:
        if sys.stdin.isatty():
            click.echo("Paste the invitation: ", nl=False, err=True)
        try:
            while line := sys.stdin.readline(_MAX_LINE_LENGTH):
                if line.strip():
                    return line
        except UnicodeError:
            raise InputError("standard input is not text, so it holds no invitation") from None
    raise InputError("no invitation was given; run `glife join` and paste it, or pipe it in")
