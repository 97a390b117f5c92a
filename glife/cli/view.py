"""The `glife view` command, which opens the editor. It is the default command.

Its shared options are `window_size` (as WxH), `theme` (a colour theme's name or file), `exposure`
(a brightness multiplier for the zoomed-out view, or "auto"), `hexagons` (whether a hexagonal rule's
cells are drawn as such) and `options` (how to load SOURCE). SOURCE names a pattern: a file, a
gallery name, an apgcode or a random soup.
"""

import functools

import click

from glife.api import LoadOptions
from glife.cli.options import (
    LISTEN_OPTION_NAMES,
    engine_options,
    exposure_option,
    hexagons_option,
    listen_options,
    refuse_options,
    source_options,
    theme_option,
    window_option,
)
from glife.sharing.listening import ListenConfig
from glife.ui import view_source
from glife.ui.launch import explain_import_errors


@click.command("view")
@click.argument("source", required=False)
@click.option("--run", is_flag=True, help="Start running at once. Otherwise SOURCE opens paused.")
@click.option(
    "--script", metavar="FILE", help="Open a TOML camera script's keyframes and labels on SOURCE."
)
@click.option(
    "--browser",
    is_flag=True,
    help="Serve the editor to a web browser, and print its address. This needs no display.",
)
@listen_options
@window_option
@theme_option
@exposure_option
@hexagons_option
@engine_options
@source_options
def command(
    source: str | None,
    run: bool,
    script: str | None,
    browser: bool,
    listen_config: ListenConfig,
    window_size: str | None,
    theme: str | None,
    exposure: str | None,
    hexagons: bool | None,
    options: LoadOptions,
) -> None:
    """Open SOURCE in the editor.

    With no SOURCE, the editor opens with a running glider gun. A rule file opens as an empty board
    under its rule, and a zip as the list of its patterns. A .toml camera script opens with the
    pattern that it names, and a search's .json file as the gallery of its finds.
    """
    make_editor = None
    if browser:
        refuse_options({"window_size"}, "--browser opens no window")
        with explain_import_errors():
            from glife.ui.browser_backend.launch import ServedEditor
        make_editor = functools.partial(ServedEditor, listen_config)
    else:
        refuse_options(LISTEN_OPTION_NAMES, "without --browser the editor listens on no port")
    view_source(
        source or None,
        options,
        script=script,
        run=run,
        window=window_size,
        theme=theme,
        exposure=exposure,
        hexagons=hexagons,
        make_editor=make_editor,
    )
