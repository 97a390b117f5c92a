"""Planning the *shot*, a video of keyframes, that shows a soup making one of its objects.

The shot rests on the soup, draws back while it runs, closes in on the object's place, slows down
as the object arises there, and then follows it for a few periods.
"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from glife.core import Rect
from glife.editor.shot_plan import ShotPlan, rounded
from glife.recording.labels import CellLabel
from glife.recording.script import Keyframe
from glife.render import Camera

if TYPE_CHECKING:
    from glife.analysis.origin import Origin

_SOUP_SECONDS = 2.0  # For which the soup stands still.
# The run from the soup has this speed in generations a second, as far as its duration allows.
_RUN_SPEED = 150
_RUN_SECONDS_RANGE = 2.0, 8.0
_APPROACH_SECONDS = 2.0  # In which the camera closes in.
_APPROACH_GENERATIONS = 60
_ARISING_SECONDS = 3.0  # For which the last few generations before the object arises are shown.
_ARISING_GENERATIONS = 24
# Then it is shown for some whole periods: this many, or more if they would be soon over.
_MIN_PERIODS = 3
_MIN_OBJECT_GENERATIONS = 32
_OBJECT_SPEED = 8  # In generations a second.
_MAX_OBJECT_SECONDS = 10.0

_SOUP_MARGIN = 8  # Cells in view on each side of the soup.
_MIN_OBJECT_MARGIN = 12  # The same for the object, unless it is large.
_WIDE_MARGIN_FRACTION = 0.15  # Of the frame, on each side of the wide view.
_LABEL_GAP = 3  # Cells from the object to its label.


def plan_origin_shot(
    shot: ShotPlan, soup: Rect, origin: "Origin", caption: str, label: str, *, hexagonal: bool
) -> ShotPlan:
    """Return a plan with the format of `shot`, and with new keyframes and labels.

    `soup` is the bounding box at generation 0, which is shown with the `caption`. The object gets
    the `label`. With `hexagonal`, the cells are drawn as hexagons.
    """

    def view_of(rect: Rect, margin: float = 0.0) -> Keyframe:
        zoom = Camera.fit_to(rect, shot.size, margin, hexagonal=hexagonal).zoom
        # At a whole zoom, all the cells are drawn equally large.
        return Keyframe(0.0, rect.centre, math.floor(zoom) or rounded(zoom))

    def add_keyframe(view: Keyframe, seconds: float, generation: int) -> None:
        time = round(keyframes[-1].time + seconds, 2)
        keyframes.append(replace(view, time=time, generation=generation))

    extent = origin.extent
    close_rect = extent.grown(max(_MIN_OBJECT_MARGIN, max(extent[2:]) // 3))
    soup_view = view_of(soup.grown(_SOUP_MARGIN))
    wide_view = view_of(origin.surroundings.union(soup).union(close_rect), _WIDE_MARGIN_FRACTION)
    close_view = view_of(close_rect)
    arising_start = max(origin.generation - _ARISING_GENERATIONS, 0)
    approach_start = max(arising_start - _APPROACH_GENERATIONS, 0)

    keyframes = [replace(soup_view, generation=0, caption=caption)]
    add_keyframe(soup_view, _SOUP_SECONDS, 0)
    if approach_start:
        shortest, longest = _RUN_SECONDS_RANGE
        run_seconds = min(max(approach_start / _RUN_SPEED, shortest), longest)
        # Drawing back early keeps the growing pattern in view.
        add_keyframe(replace(wide_view, easing="out"), run_seconds, approach_start)
    add_keyframe(close_view, _APPROACH_SECONDS, arising_start)
    if origin.generation:
        add_keyframe(close_view, _ARISING_SECONDS, origin.generation)
    labels = (_label_of(origin, label, keyframes[-1].time),)

    periods = max(_MIN_PERIODS, math.ceil(_MIN_OBJECT_GENERATIONS / origin.period))
    generations = periods * origin.period
    last_generation = origin.generation + generations
    last_view = replace(close_view, centre=origin.centre_at(last_generation), easing="linear")
    add_keyframe(last_view, min(generations / _OBJECT_SPEED, _MAX_OBJECT_SECONDS), last_generation)
    return replace(shot, keyframes=tuple(keyframes), labels=labels, counter=True)


def _label_of(origin: "Origin", text: str, start: float) -> CellLabel:
    """Return a label that is above the object and moves with it, from `start` seconds on."""
    extent = origin.extent
    x, y = map(math.floor, extent.centre)
    return CellLabel(
        text,
        (x, y),
        start=start,
        velocity=origin.velocity,
        since=origin.generation if any(origin.velocity) else 0,
        offset=(0, extent.y - y - _LABEL_GAP),
        extent=extent.moved(-x, -y),
    )
