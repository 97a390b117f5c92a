"""Options that several commands share, and loading the SOURCE that they describe."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from glife.api import Pattern, pattern_of
from glife.core.limits import parse_memory, parse_whole
from glife.core.placement import EDGES
from glife.core.soup import soup_footprint
from glife.engine import EngineName, capacity_check
from glife.engine.registry import SMALL_PATTERN_TILES, engine_names
from glife.formats import Reading
from glife.gl import Device
from glife.render import THEMES
from glife.sources import load_within, soup_size, spare_the_source
from glife.system import InputError, NoGLError, require_writable
from glife.system.outputs import require_replaceable

_F = TypeVar("_F", bound=Callable[..., Any])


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


def source_options(command: _F) -> _F:
    """They arrive as keyword arguments, to hand on to `load_to_run` or `glife.load`."""
    for option in reversed(_SOURCE_OPTIONS):
        command = option(command)
    return command


def check_outputs(source: str, paths: Iterable[str | None], writer: str, force: bool) -> None:
    """Refuse, before any work is done, outputs that cannot be written or that would lose a file."""
    for path in (path for path in paths if path is not None):
        require_writable(path)
        if not force:
            spare_the_source(source, [path])
            require_replaceable(path, writer)


def load_to_run(source: str, options: dict[str, Any], engine: EngineName | None = None) -> Pattern:
    return pattern_of(read_to_run(source, options, engine).pattern)


def read_to_run(source: str, options: dict[str, Any], engine: EngineName | None = None) -> Reading:
    """Load, first refusing what the engine could not hold, before it takes any memory."""
    memory, sides = options["memory"], soup_size(source)
    if (
        not memory
        and sides
        and engine != "numpy"
        and soup_footprint(*sides).tiles > SMALL_PATTERN_TILES
    ):
        with contextlib.suppress(NoGLError), contextlib.closing(Device.open()) as device:
            memory = device.usual_budget  # A large card's is more than the readers assume.
    return load_within(capacity_check(engine, memory), source, **options | {"memory": memory})
