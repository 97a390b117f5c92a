"""The `glife duel` command, which starts a duel: a two-player game played on a Life board.

The opponent is the computer, or a second person at the same screen. `window_size` is WxH, and
`theme` is a colour theme's name or file.
"""

import click

from glife.cli.options import COUNT, theme_option, window_option
from glife.core import Snapshot
from glife.duel import LEVELS, Level
from glife.editor.commands import sharing
from glife.formats import ReadResult
from glife.ui import open_editor


@click.command("duel")
@click.option(
    "--against",
    type=click.Choice(["computer", "person"], case_sensitive=False),
    default="computer",
    help="The opponent. A person plays at the same screen. [default: computer]",
)
@click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    default="medium",
    help="How strongly the computer plays. [default: medium]",
)
@click.option(
    "--seed", type=COUNT, help="The random seed for the opening position. [default: a fresh one]"
)
@window_option
@theme_option
def command(
    against: str, level: Level, seed: int | None, window_size: str | None, theme: str | None
) -> None:
    """Play Life as a contest for two.

    To play over the network, use `glife host --duel`.
    """
    computer_level = level if against == "computer" else None
    open_editor(
        lambda: ReadResult(Snapshot()),
        window=window_size,
        theme=theme,
        on_open=lambda editor: sharing.start_duel(editor, computer_level, seed),
    )
