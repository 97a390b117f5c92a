import contextlib

import click

from glife.cli.options import engine_option, memory_option, name_option, theme_option, window_option
from glife.core import Snapshot
from glife.editor.commands import together
from glife.engine import EngineName
from glife.formats import Reading
from glife.sharing.client import Client
from glife.system import finish
from glife.ui import open_editor


@click.command("join")
@click.argument("invitation")
@name_option
@window_option
@theme_option
@engine_option
@memory_option
def command(
    invitation: str,
    name: str | None,
    window: str | None,
    theme: str | None,
    engine: EngineName | None,
    memory: int | None,
) -> None:
    """Open a board or a duel that someone shares."""
    with contextlib.closing(Client(invitation, name, memory)) as client:
        open_editor(
            lambda: Reading(Snapshot()),
            window=window,
            theme=theme,
            engine=engine,
            memory=memory,
            then=lambda editor: finish(together.entering(editor, client)),
        )
