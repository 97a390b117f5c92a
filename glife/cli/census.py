import sys

import click
import numpy as np

from glife.analysis import census
from glife.analysis.objects.results import json_of, summary_of
from glife.api import LoadOptions, load_source, pattern_of
from glife.cli.options import COUNT, engine_option, json_option, source_options
from glife.cli.output import harmless, print_json, progress_bar, say


@click.command("census")
@click.argument("source")
@click.option(
    "-g",
    "--generations",
    type=COUNT,
    help="How many to run first; 0 counts SOURCE as it is. [default: until it has settled]",
)
@click.option(
    "--find",
    metavar="OBJECT",
    help="List every place of just this: a name, an apgcode or a file.",
)
@engine_option
@json_option
@source_options
def command(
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
        found = census(
            pattern_of(load_source(source, options).pattern),
            generations=generations,
            find=find,
            engine=options.engine,
            memory=options.memory,
            progress=bar.show_stage,
        )
    if as_json:
        print_json(json_of(found, None) if find is not None else json_of(found))
    elif find is None:
        print(harmless(str(found)))
    else:  # Only the places are the result, so that another program can read them.
        say(summary_of(found))
        for one in found.objects:
            np.savetxt(sys.stdout, one.places, "%d", ",")
