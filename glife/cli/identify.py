from dataclasses import asdict

import click

from glife.analysis import DEFAULT_GENERATIONS, identify
from glife.api import LoadOptions, load_source, pattern_of
from glife.cli.options import COUNT, engine_option, json_option, source_options
from glife.cli.output import print_json, progress_bar
from glife.system.tasks import Progress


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
def command(source: str, generations: int | None, as_json: bool, options: LoadOptions) -> None:
    """Say what SOURCE is: still life, oscillator, spaceship, ..."""
    pattern = pattern_of(load_source(source, options).pattern)
    total = generations or DEFAULT_GENERATIONS
    with progress_bar() as bar:
        found = identify(
            pattern,
            generations=generations,
            engine=options.engine,
            memory=options.memory,
            on_progress=lambda done: bar(Progress("Watching", done, total)),
        )
    if as_json:
        print_json(asdict(found))
    else:
        print(found)
