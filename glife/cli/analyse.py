"""The commands that analyse a pattern: `glife identify` and `glife census`.

SOURCE names a pattern: a file, a gallery name, an apgcode or a random soup. `options` says how to
load it.
"""

import sys
from dataclasses import asdict

import click
import numpy as np

from glife.analysis import DEFAULT_GENERATIONS, census, identify
from glife.analysis.objects.results import census_as_json, format_summary
from glife.api import LoadOptions, load_source, pattern_of
from glife.cli.options import COUNT, engine_options, json_option, source_options
from glife.cli.output import print_json, print_to_stderr, progress_bar, sanitise
from glife.system.tasks import Progress


@click.command("identify")
@click.argument("source")
@click.option(
    "-g",
    "--generations",
    type=COUNT,
    help="The most generations to run. [default: 50,000, or as many as fit in 45 seconds; "
    "then, if there is no answer, up to 15 more seconds of jumps ahead]",
)
@engine_options
@json_option
@source_options
def identify_command(
    source: str, generations: int | None, as_json: bool, options: LoadOptions
) -> None:
    """Classify SOURCE: still life, oscillator, spaceship and so on."""
    pattern = pattern_of(load_source(source, options).pattern)
    total = generations or DEFAULT_GENERATIONS
    with progress_bar() as bar:
        identification = identify(
            pattern,
            generations=generations,
            engine=options.engine,
            threads=options.threads,
            memory=options.memory,
            on_progress=lambda done: bar(Progress("Identifying", done, total)),
        )
    if as_json:
        print_json(asdict(identification))
    else:
        print(identification)


@click.command("census")
@click.argument("source")
@click.option(
    "-g",
    "--generations",
    type=COUNT,
    help="Generations to run before counting; 0 counts SOURCE as it is. "
    "[default: until it has settled]",
)
@click.option(
    "--find",
    metavar="OBJECT",
    help="List the positions of this object, given as a name, an apgcode or a file.",
)
@engine_options
@json_option
@source_options
def census_command(
    source: str,
    generations: int | None,
    find: str | None,
    as_json: bool,
    options: LoadOptions,
) -> None:
    """Count, name and locate the objects in SOURCE.

    \b
      glife census acorn
      glife census soup:4096x4096 --edges wrap --seed 1 --find pulsar
    """
    with progress_bar() as bar:
        result = census(
            pattern_of(load_source(source, options).pattern),
            generations=generations,
            find=find,
            engine=options.engine,
            threads=options.threads,
            memory=options.memory,
            progress=bar.show_stage,
        )
    if as_json:
        print_json(census_as_json(result, None) if find is not None else census_as_json(result))
    elif find is None:
        print(sanitise(str(result)))
    else:
        # Only the positions go to standard output, so that another program can read them.
        print_to_stderr(format_summary(result))
        for found in result.objects:
            np.savetxt(sys.stdout, found.places, "%d", ",")
