from dataclasses import asdict
from typing import Any

import click

from glife.analysis import DEFAULT_GENERATIONS, identify
from glife.cli.options import COUNT, engine_option, json_option, load_to_run, source_options
from glife.cli.output import print_json, progress_bar
from glife.engine import EngineName


@click.command("identify")
@click.argument("source")
@click.option(
    "-g",
    "--generations",
    type=COUNT,
    help="How long to watch. [default: 50,000, or what fits in 45 seconds]",
)
@engine_option
@json_option
@source_options
def command(
    source: str, generations: int | None, engine: EngineName | None, as_json: bool, **options: Any
) -> None:
    """Say what SOURCE is: still life, oscillator, spaceship, ..."""
    pattern = load_to_run(source, options, engine)
    with progress_bar() as progress:
        found = identify(
            pattern,
            generations=generations,
            engine=engine,
            memory=options["memory"],
            on_progress=lambda done: progress("Watching", done, generations or DEFAULT_GENERATIONS),
        )
    if as_json:
        print_json(asdict(found))
    else:
        print(found)
