from typing import Any

import click

from glife.cli.options import (
    engine_option,
    exposure_option,
    read_to_run,
    source_options,
    theme_option,
    window_option,
)
from glife.engine import EngineName
from glife.ui import FIRST_SCENE, open_editor


@click.command("view")
@click.argument("source", required=False)
@click.option("--run", is_flag=True, help="Start running. A SOURCE otherwise opens paused.")
@window_option
@theme_option
@exposure_option
@engine_option
@source_options
def command(
    source: str | None,
    run: bool,
    window: str | None,
    theme: str | None,
    exposure: str | None,
    engine: EngineName | None,
    **options: Any,
) -> None:
    """Open the editor, on SOURCE or on a first scene."""
    open_editor(
        lambda: read_to_run(source or FIRST_SCENE, options, engine),
        source=source,
        run=run or source is None,
        window=window,
        theme=theme,
        exposure=exposure,
        engine=engine,
        memory=options["memory"],
    )
