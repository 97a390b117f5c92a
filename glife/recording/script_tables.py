"""The tables of a camera script: their keys, and the checks on their values.

A script's TOML file and the work that is saved in a pattern file are both made of these tables.
`error_location` is the text with which an error names a table, such as "tour.toml, keyframe 2".
"""

from collections.abc import Collection
from dataclasses import fields
from fractions import Fraction
from typing import Annotated, Any

from msgspec import Meta

from glife.core.limits import MAX_COORDINATE
from glife.core.rect import as_rect
from glife.recording.labels import FONT_SIZE_RANGE, LABEL_SIDES, CellLabel
from glife.recording.options import FPS_RANGE, ZOOM_RANGE, as_frame_size
from glife.recording.script import EASINGS, Keyframe, Script
from glife.recording.shot import CAPTION_PLACES
from glife.render import as_exposure
from glife.system import InputError, quote
from glife.system.toml_tables import (
    Text,
    TomlTable,
    convert_table,
    errors_at_key,
    in_range,
    key_error,
    only_version,
)

FORMAT_VERSION = 1
# Other spellings that a file may use, and the key that each means.
_KEY_ALIASES = {"center": "centre", "keyframes": "keyframe", "labels": "label"}
_MIN_KEYFRAME_GAP_SECONDS = 1e-6  # The least time from the end of one keyframe's hold to the next.

# The types of the values in a file. Each description completes the error "it must be ...".
_Seconds = Annotated[float, in_range(0, 1e6)]
_Zoom = Annotated[float, in_range(*ZOOM_RANGE)]
_TextSize = Annotated[float, in_range(*FONT_SIZE_RANGE)]
_Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
_Point = Annotated[
    tuple[_Coordinate, _Coordinate],
    Meta(description="two numbers within 2^50 of 0, like [10, -5.5]"),
]
_Region = Annotated[list[int] | str, Meta(description="four whole numbers, like [0, 0, 80, 45]")]
_FrameSize = Annotated[list[int] | str, Meta(description="two whole numbers, like [640, 360]")]
_Generation = Annotated[
    Annotated[int, Meta(ge=-(2**62), le=2**62)]
    | Annotated[float, Meta(ge=-(2**62), le=2**62, multiple_of=1)],  # Such as 1e9.
    Meta(description="a whole number up to 2^62"),
]
_GenerationRange = Annotated[
    tuple[_Generation, _Generation], Meta(description="the first and the last, like [0, 500]")
]
_Period = Annotated[int, Meta(ge=1, le=2**62, description="a whole number from 1 to 2^62")]
# One component of a velocity: a number, or a fraction in a string, such as "-1/12".
_CellsPerGeneration = (
    Annotated[float, Meta(ge=-1e3, le=1e3)]
    | Annotated[str, Meta(pattern="^-?[0-9]{1,9}(/[1-9][0-9]{0,17})?$")]
)
_Velocity = Annotated[
    tuple[_CellsPerGeneration, _CellsPerGeneration],
    Meta(description='two speeds, like [0.25, "-1/12"]'),
]
_Switch = Annotated[bool, Meta(description="true or false")]
_Tables = list[dict[str, Any]]  # An array of tables, not yet checked.


class _ScriptTable(TomlTable):
    """The top level of a script file. Its keyframes and labels are converted one at a time."""

    version: Annotated[float, only_version(FORMAT_VERSION)] = FORMAT_VERSION
    fps: Annotated[float, in_range(*FPS_RANGE)] | None = None
    # The frame size in pixels for which zooms and font sizes are given.
    frame: _FrameSize | None = None
    # The brightness of a zoomed-out view.
    exposure: Annotated[float | str, Meta(description='"auto" or a number')] | None = None
    keyframe: Annotated[_Tables, Meta(description="tables that start with [[keyframe]]")] = []  # noqa: RUF012
    label: Annotated[_Tables, Meta(description="tables that start with [[label]]")] = []  # noqa: RUF012
    theme: Text | None = None  # A colour theme's name or file.
    font: Text | None = None  # A font file's path or name.
    # Whether a hexagonal rule's cells are drawn as hexagons.
    hexagons: _Switch = Script.hexagons
    counter: _Switch = Script.counter  # Whether the generation and the population are shown.
    grid: _Switch = Script.grid  # Whether grid lines are drawn.
    pattern: Text | None = None  # The file or the gallery name of the pattern that it is for.
    envelope: _Switch = Script.envelope  # Whether every cell that has been alive is marked.


class _KeyframeTable(TomlTable):
    """A [[keyframe]] as it is written in the file."""

    time: _Seconds | None = None  # When the camera arrives here, from the start.
    centre: _Point | None = None  # The cell coordinates of the middle of the frame.
    zoom: _Zoom | None = None  # In pixels per cell.
    region: _Region | None = None  # The cells to show, in place of `centre` and `zoom`.
    generation: _Generation | None = None  # The generation to reach by this time.
    speed: Annotated[float, in_range(0, 1e15)] | None = None  # In generations a second.
    easing: Text = Keyframe.easing  # The easing curve of the camera's move to here.
    hold: _Seconds = Keyframe.hold  # How long the camera rests here.
    caption: Text = Keyframe.caption
    caption_size: _TextSize | None = None
    caption_place: Text | None = None  # Where the caption goes, such as "top-left".
    # From here on, frames are a multiple of `period` generations apart.
    period: _Period | None = None


class _LabelTable(TomlTable):
    """A [[label]] as it is written in the file."""

    text: Text
    at: _Point  # The cell that the label is pinned to at generation `since`.
    side: Text = CellLabel.side  # Which side of the cell the text is on, such as "above".
    size: _TextSize | None = None  # The font size in pixels.
    start: _Seconds | None = None  # When the label appears.
    end: _Seconds | None = None  # When the label disappears.
    generations: _GenerationRange | None = None  # The generations during which the label shows.
    velocity: _Velocity = CellLabel.velocity
    since: _Generation = CellLabel.since  # The generation from which `velocity` moves the label.
    # If given, the text scales with the cells, and has `size` at this zoom.
    zoom: _Zoom | None = None
    offset: _Point | None = None  # From `at` to the text, in cells.
    extent: _Region | None = None  # The cells of the object that it names, counted from `at`.


def non_default_fields(item: Script | Keyframe | CellLabel) -> dict[str, Any]:
    """Return the fields whose values are not their defaults, by name."""
    return {
        field.name: getattr(item, field.name)
        for field in fields(item)
        if getattr(item, field.name) != field.default
    }


def parse_top_table(table: dict[str, Any], error_location: str) -> tuple[Script, _Tables, _Tables]:
    """Check a script's top level. Return its settings, and its keyframes' and labels' tables.

    The files that the settings name are not looked for.
    """
    top = convert_table(table, _ScriptTable, error_location, _KEY_ALIASES)
    with errors_at_key(error_location, "frame"):
        frame = None if top.frame is None else as_frame_size(top.frame)
    with errors_at_key(error_location, "exposure"):
        exposure = as_exposure(top.exposure)
    settings = Script(
        (),
        fps=top.fps,
        frame=frame,
        theme=top.theme,
        exposure=exposure,
        font=top.font,
        hexagons=top.hexagons,
        counter=top.counter,
        grid=top.grid,
        pattern=top.pattern,
        envelope=top.envelope,
    )
    return settings, top.keyframe, top.label


def parse_keyframe(
    table: dict[str, Any], error_location: str, previous: Keyframe | None
) -> Keyframe:
    """Check one [[keyframe]], on its own and against `previous`, which is None for the first."""
    given = convert_table(
        table, _KeyframeTable, error_location, _KEY_ALIASES, _ScriptTable.__struct_fields__
    )
    with errors_at_key(error_location, "region"):
        region = None if given.region is None else as_rect(given.region)
    with errors_at_key(error_location, "easing"):
        easing = _parse_easing(given.easing)
    with errors_at_key(error_location, "caption_place"):
        place = given.caption_place
        if place is not None:
            place = _parse_position(place, CAPTION_PLACES)

    if region and (given.centre or given.zoom):
        raise key_error(error_location, "region", "it sets centre and zoom, so give it or them")
    if previous:
        if given.time is None:
            raise key_error(
                error_location, "time", "it is missing; give the seconds from the start"
            )
        if given.generation is not None and given.speed is not None:
            raise key_error(
                error_location, "speed", "give a generation to reach or a speed, not both"
            )
        require_after(given.time, previous, error_location)
    return Keyframe(
        time=given.time or 0.0,
        centre=given.centre,
        zoom=given.zoom,
        region=region,
        generation=None if given.generation is None else int(given.generation),
        speed=None if given.speed is None else round(given.speed, 9),
        easing=easing,
        hold=given.hold,
        caption=given.caption,
        period=given.period,
        caption_size=given.caption_size,
        caption_place=place,
    )


def require_after(time: float, previous: Keyframe, error_location: str) -> None:
    """Raise an InputError unless a keyframe's `time` leaves room for the move from `previous`."""
    earliest = previous.time + previous.hold
    if time < earliest + _MIN_KEYFRAME_GAP_SECONDS:
        problem = f"it must be after {earliest:g}, when the keyframe before ends its hold"
        raise key_error(error_location, "time", problem)


def parse_label(table: dict[str, Any], error_location: str) -> CellLabel:
    """Check one [[label]]."""
    given = convert_table(
        table, _LabelTable, error_location, _KEY_ALIASES, _ScriptTable.__struct_fields__
    )
    with errors_at_key(error_location, "side"):
        side = _parse_position(given.side, LABEL_SIDES)
    with errors_at_key(error_location, "extent"):
        extent = None if given.extent is None else as_rect(given.extent, "an extent")
    if given.end is not None and given.end <= (given.start or 0):
        raise key_error(error_location, "end", "it must be after the label's start")
    generations = None
    if given.generations:
        first, last = map(int, given.generations)
        if first > last:
            raise key_error(error_location, "generations", "the first must not be after the last")
        generations = first, last
    dx, dy = (float(Fraction(speed)) for speed in given.velocity)
    return CellLabel(
        text=given.text,
        at=given.at,
        side=side,
        size=given.size,
        start=given.start,
        end=given.end,
        generations=generations,
        velocity=(dx, dy),
        since=int(given.since),
        zoom=given.zoom,
        offset=given.offset,
        extent=extent,
    )


def _parse_easing(text: str) -> str:
    """Return the key in `EASINGS` that `text` means. CSS's names, such as "ease-in", will do."""
    name = text.strip().lower().removeprefix("ease-").replace("in-out", "smooth")
    if name not in EASINGS:
        raise InputError(f"it must be one of {', '.join(EASINGS)}, not {quote(text)}")
    return name


def _parse_position(text: str, positions: Collection[str]) -> str:
    """Return the one of `positions` that `text` means, such as "top-left" for "Top left"."""
    name = "-".join(text.lower().replace("_", " ").split())
    if name in ("centre", "center"):
        name = "middle"
    if name not in positions:
        raise InputError(f"it must be one of {', '.join(positions)}, not {quote(text)}")
    return name
