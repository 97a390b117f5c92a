"""The click options that several commands share, and the check of their output files.

A SOURCE is the argument that names a pattern: a file, a gallery name, an apgcode or a random soup.
"""

import dataclasses
import functools
from collections.abc import Callable, Collection, Iterable
from typing import Any

import click
from click.core import ParameterSource

from glife.api import LoadOptions
from glife.core.limits import as_thread_count, parse_memory, parse_whole_number
from glife.core.placement import EDGES
from glife.engine.registry import engine_names
from glife.render import THEMES
from glife.sources import refuse_overwriting_input
from glife.system import InputError, require_writable
from glife.system.outputs import require_replaceable

# The names of the options that `source_options` gathers into one value.
LOAD_OPTION_NAMES = frozenset(field.name for field in dataclasses.fields(LoadOptions))


class _Count(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # Generic in newer clicks.
    """The type of an option that is a whole number, typed as 1000000, 1,000,000, 1e6 or 2^20.

    `minimum` is the smallest number that it accepts.
    """

    name = "N"  # The placeholder for the value in --help.

    def __init__(self, minimum: int) -> None:
        self._minimum = minimum

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_whole_number(str(value), self._minimum)
        except InputError as error:
            self.fail(f"{error}.", param, ctx)


COUNT = _Count(minimum=0)
POSITIVE_COUNT = _Count(minimum=1)

memory_option = click.option(
    "--memory",
    metavar="SIZE",
    callback=lambda _context, _option, text: parse_memory(text),
    help="The memory budget for cells, such as 8G. [default: half the GPU's memory, or 4G]",
)
_SOURCE_OPTIONS = [
    click.option(
        "--rule",
        metavar="RULE",
        help="Use this rule in place of the source's, such as B36/S23, 345/2/4, WireWorld, "
        "Life:T100,80 or the file rules/Codd.rule.",
    ),
    click.option(
        "--edges",
        type=click.Choice(EDGES, case_sensitive=False),
        help="The kind of edge that the board has. "
        "[default: as in the rule's suffix, such as :T100,80, or else infinite]",
    ),
    click.option(
        "--size",
        metavar="WxH",
        help="Use a board of this many cells, which wraps unless --edges is dead.",
    ),
    click.option(
        "--density",
        type=float,
        default=0.5,
        metavar="P",
        help="The fraction of a soup's cells that are alive. [default: 0.5]",
    ),
    click.option(
        "--seed",
        type=COUNT,
        help="The random seed of a soup. [default: a new one, which is printed]",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="T",
        help="The brightness, from 0 to 1, that divides a picture into live and dead cells.",
    ),
    click.option("--invert", is_flag=True, help="Swap a picture's live and dead cells."),
    click.option("--scale", is_flag=True, help="Shrink a picture to fit --size."),
    memory_option,
    click.option(
        "--force",
        is_flag=True,
        help="Go ahead even if that drops cells, states or the rule, or overwrites a file.",
    ),
]

_engine_option = click.option(
    "--engine",
    type=click.Choice(engine_names(), case_sensitive=False),
    help="The engine that steps the cells. "
    "[default: auto, which switches to whichever engine is fastest]",
)
_threads_option = click.option(
    "--threads",
    type=POSITIVE_COUNT,
    callback=lambda _context, _option, count: as_thread_count(count),
    help="The most threads that the cpu and hashlife engines use. [default: one for each core]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
theme_option = click.option(
    "--theme",
    metavar="NAME",
    help=f"The colour theme: {', '.join(THEMES)}, or your own, such as FILE.toml.",
)
exposure_option = click.option(
    "--exposure",
    metavar="auto|N",
    help="The brightness of the zoomed-out view, as a multiplier. At 1, the density of a settled "
    "soup shows well; use more for sparser patterns. [default: auto]",
)
hexagons_option = click.option(
    "--hexagons/--no-hexagons",
    default=None,
    help="Draw a hexagonal rule's cells as hexagons, or as squares. [default: hexagons]",
)
window_option = click.option(
    "--window", "window_size", metavar="WxH", help="The size of the window."
)
name_option = click.option("--name", help="Your name, as the other users see it.")

# The names of the options that `listen_options` gathers into one value.
LISTEN_OPTION_NAMES = "listen", "port", "address", "cert", "key"
_LISTEN_OPTIONS = [
    click.option(
        "--listen",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="The address to listen on. 0.0.0.0 lets other computers connect, through TLS. "
        "[default: 127.0.0.1, this computer only]",
    ),
    click.option(
        "--port",
        type=int,
        metavar="N",
        default=0,
        help="The port to listen on. [default: any free port]",
    ),
    click.option(
        "--address",
        metavar="NAME",
        help="The name by which others reach this computer, if not the one in --listen.",
    ),
    click.option(
        "--cert", metavar="FILE", help="A PEM certificate to use instead of a self-signed one."
    ),
    click.option("--key", metavar="FILE", help="The certificate's private key."),
]


def engine_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --engine and --threads to a command."""
    return _engine_option(_threads_option(command))


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for loading a SOURCE, which reach `command` as one `options: LoadOptions`.

    That value includes --engine and --threads too, if the command has them.
    """

    @functools.wraps(command)
    def with_load_options(**arguments: Any) -> None:
        names = LOAD_OPTION_NAMES & arguments.keys()
        options = LoadOptions(**{name: arguments.pop(name) for name in names})
        command(options=options, **arguments)

    decorated: Callable[..., None] = with_load_options
    for option in reversed(_SOURCE_OPTIONS):
        decorated = option(decorated)
    return decorated


def listen_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a server, which reach `command` as one `listen_config: ListenConfig`."""
    from glife.sharing.listening import ListenConfig  # Most commands need no network.

    @functools.wraps(command)
    def with_listen_config(**arguments: Any) -> None:
        config = ListenConfig(*(arguments.pop(name) for name in LISTEN_OPTION_NAMES))
        command(listen_config=config, **arguments)

    decorated: Callable[..., None] = with_listen_config
    for option in reversed(_LISTEN_OPTIONS):
        decorated = option(decorated)
    return decorated


def refuse_options(parameter_names: Collection[str], reason: str) -> None:
    """Raise InputError, giving `reason`, if any of the named options is on the command line."""
    context = click.get_current_context()
    given = sorted(
        option.opts[-1]  # The long spelling, such as --window.
        for option in context.command.params
        if option.name in parameter_names
        and context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
    )
    if given:
        raise InputError(f"{reason}, so it takes no {' or '.join(given)}")


def check_outputs(source: str, paths: Iterable[str | None], command_name: str, force: bool) -> None:
    """Refuse, before any work is done, output paths that cannot or should not be written.

    Unless `force` is set, an output may not be the file of `source`. It may replace only a file
    that is empty, or that the same command, such as "glife run", wrote and nothing has changed
    since.
    """
    for path in paths:
        if path is None:
            continue
        require_writable(path)
        if not force:
            refuse_overwriting_input(source, [path])
            require_replaceable(path, command_name)
