"""Options that several commands share, and loading the SOURCE that they describe."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any

import click

from glife.api import LoadOptions
from glife.core.limits import parse_memory, parse_whole
from glife.core.placement import EDGES
from glife.engine.registry import engine_names
from glife.render import THEMES
from glife.sources import spare_the_source
from glife.system import InputError, require_writable
from glife.system.outputs import require_replaceable

LOAD_OPTION_NAMES = frozenset(field.name for field in dataclasses.fields(LoadOptions))


class _Count(click.ParamType):  # type: ignore[type-arg, unused-ignore]  # Generic only lately.
    name = "N"

    def __init__(self, least: int) -> None:
        self._least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_whole(str(value), self._least)
        except InputError as error:
            self.fail(f"{error}.", param, ctx)


COUNT, POSITIVE = _Count(0), _Count(1)

memory_option = click.option(
    "--memory",
    metavar="SIZE",
    callback=lambda _context, _option, text: parse_memory(text),
    help="The budget for cells, like 8G. [default: half the GPU's memory, or 4G]",
)
_SOURCE_OPTIONS = [
    click.option(
        "--rule", metavar="R", help="Override the rule: B36/S23, 345/2/4, WireWorld, Life:T100,80."
    ),
    click.option(
        "--edges",
        type=click.Choice(EDGES, case_sensitive=False),
        help="The board's edges. [default: the rule's suffix, else infinite]",
    ),
    click.option("--size", metavar="WxH", help="The board, which wraps unless --edges is dead."),
    click.option(
        "--density", type=float, default=0.5, metavar="P", help="A soup's. [default: 0.5]"
    ),
    click.option("--seed", type=COUNT, help="A soup's. [default: a fresh one, reported]"),
    click.option(
        "--threshold",
        type=float,
        metavar="T",
        help="For a picture: the brightness, 0 to 1, that parts ink from ground.",
    ),
    click.option("--invert", is_flag=True, help="For a picture: swap ink and ground."),
    click.option("--scale", is_flag=True, help="For a picture: shrink it to fit --size."),
    memory_option,
    click.option("--force", is_flag=True, help="Accept a loss that would be refused."),
]

engine_option = click.option(
    "--engine",
    type=click.Choice(engine_names(), case_sensitive=False),
    help="[default: auto, which moves the cells to the fastest engine]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
theme_option = click.option(
    "--theme", metavar="NAME", help=f"One of {', '.join(THEMES)}; or your own, such as FILE.toml."
)
exposure_option = click.option(
    "--exposure", metavar="auto|N", help="Brightness from afar; 1 suits ash. [default: auto]"
)
window_option = click.option("--window", metavar="WxH", help="The window's size.")
name_option = click.option("--name", help="Yours, as the others see it.")


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for loading a SOURCE, which reach `command` as one `options: LoadOptions`.

    That takes in --engine too, if the command has it.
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


def check_outputs(source: str, paths: Iterable[str | None], writer: str, force: bool) -> None:
    """Refuse, before any work is done, outputs that cannot be written or that would lose a file."""
    for path in (path for path in paths if path is not None):
        require_writable(path)
        if not force:
            spare_the_source(source, [path])
            require_replaceable(path, writer)
