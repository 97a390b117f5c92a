"""The command `glife search`, which runs many soups and adds up the objects that they leave."""

import contextlib
import threading

import click

from glife.analysis.search import DEFAULT_SOUPS, Haul, Search, SearchStatus
from glife.analysis.search.dask_cluster import dask_executor
from glife.analysis.search.haul import haul_as_json
from glife.cli.options import COUNT, POSITIVE_COUNT, json_option
from glife.cli.output import print_json, print_summary, print_to_stderr, progress_bar, sanitise
from glife.core.catagolue_soups import SYMMETRIES
from glife.system import GlifeError, InputError, Progress
from glife.system.interrupts import exit_if_command_has_ended

_MAX_FIND_LENGTH = 20  # The most characters of an object's name that the progress bar shows.
_EXIT_GRACE_SECONDS = 0.5  # How long an interrupted command waits for the threads' last chunks.


@click.command("search")
@click.option(
    "--soups",
    type=COUNT,
    default=DEFAULT_SOUPS,
    help=f"How many soups to run. [default: {DEFAULT_SOUPS:,}]",
)
@click.option(
    "--seed",
    metavar="PREFIX",
    help="The soups' seeds are this followed by 0, 1, 2 and so on. "
    "[default: that of the file's unfinished search, or else a new one, which is printed]",
)
@click.option(
    "--symmetry",
    metavar="NAME",
    default="C1",
    help=f"The soups' symmetry, as Catagolue names it: {', '.join(SYMMETRIES)}. [default: C1]",
)
@click.option(
    "--rule",
    metavar="RULE",
    help="Any rule that a census takes, such as B36/S23. [default: B3/S23]",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE.json",
    help="Save the result here as it grows. A file of the same rule and symmetry is added to.",
)
@click.option("--force", is_flag=True, help="Replace a file that cannot be added to.")
@click.option(
    "--threads",
    type=POSITIVE_COUNT,
    help="How many threads run soups on this machine. [default: one for each core]",
)
@click.option(
    "--scheduler",
    "--dask",
    metavar="ADDRESS",
    help="Run the soups on the workers of this Dask scheduler, such as tcp://10.0.0.5:8786.",
)
@json_option
def command(
    soups: int,
    seed: str | None,
    symmetry: str,
    rule: str | None,
    output: str | None,
    force: bool,
    threads: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Run many soups to their end, and add up what they leave.

    The soups are Catagolue's, so `glife soup:SYMMETRY:SEED` opens any of them. After Ctrl+C or a
    crash, the same command goes on from what its file holds.

    \b
      glife search --soups 1e6 -o life.json
      glife search --symmetry D8_1 --rule B36/S23 --seed k_mine
      glife view life.json
    """
    if output == "-":
        raise InputError("-o needs a file that can be added to; --json prints the result")
    search = Search(
        soups, seed=seed, symmetry=symmetry, rule=rule, output=output, force=force, threads=threads
    )
    cluster = contextlib.nullcontext() if scheduler is None else dask_executor(scheduler)
    try:
        with cluster as executor, progress_bar() as bar:
            haul = search.run(lambda status: bar(_as_progress(status)), executor)
    except (KeyboardInterrupt, GlifeError):
        _report_early_end(search, output, as_json)
        # Python would wait for the chunks that are running, and one may be compiling.
        timer = threading.Timer(_EXIT_GRACE_SECONDS, exit_if_command_has_ended)
        timer.daemon = True
        timer.start()
        raise
    _print_haul(haul, output, as_json)


def _as_progress(status: SearchStatus) -> Progress:
    """Return what the bar shows: the count, the rate, the rarest find so far and the time left."""
    rate = status.soups_per_second
    if not rate:
        return Progress("Searching", status.done, status.total)
    rate_text = f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"
    stage = f"{status.done:,} done, {rate_text} soups/s"
    if status.haul.objects:
        rarest = status.haul.objects[-1]
        name = sanitise(rarest.name or rarest.apgcode)
        if len(name) > _MAX_FIND_LENGTH:
            name = f"{name[: _MAX_FIND_LENGTH - 3]}..."
        stage += f", rarest: {name}"
    return Progress(stage, status.done, status.total, (status.total - status.done) / rate)


def _print_haul(haul: Haul, output: str | None, as_json: bool) -> None:
    """Print a haul as JSON or as a table."""
    if as_json:
        print_json(haul_as_json(haul))
    elif output is None:
        print(sanitise(str(haul)))
    else:
        print_summary(str(haul))


def _report_early_end(search: Search, output: str | None, as_json: bool) -> None:
    """Say where the soups that were counted are. With no file, print them, or they are lost."""
    status = search.status
    if status is None or not status.done:
        return
    counted = f"{status.done:,} of {status.total:,} soups"
    if output is not None and search.is_saved:
        print_to_stderr(f"glife: {output} has {counted}; the same command goes on from there")
    elif output is None:
        with contextlib.suppress(OSError, GlifeError):  # The terminal may have hung up.
            _print_haul(status.haul, output, as_json)
        print_to_stderr(f"glife: stopped after {counted}; with -o FILE.json a search can go on")
