"""Camera scripts: their keyframes and labels, and what those show at each frame.

A script becomes a *shot*: the plan of each frame's generation, camera and caption. A *zoom* is in
pixels per cell, and a `frame_size` is a width and a height in pixels. The names of the dataclasses'
fields are also the keys in a script's TOML file.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from glife.core import Rect
from glife.engine import stride_for
from glife.recording.shot import Caption, FramePlan, Shot, check_frame_count
from glife.render import Camera, Size
from glife.system import InputError

DEFAULT_SPEED = 15.0  # The generations a second, until a keyframe sets a speed.
# Each easing maps the fraction of a camera move's time to the fraction of the move that is done.
EASINGS: dict[str, Callable[[float], float]] = {
    "smooth": lambda t: t * t * (3 - 2 * t),
    "linear": lambda t: t,
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
}
# The generations per frame from which a frame's generation is rounded down to a whole *stride*: a
# power of two, from 8 up, in whose multiples the engines run fastest.
_MIN_STRIDED_STEP = 16

# The direction (dx, dy) from a cell to its label, by the name of the side.
LABEL_SIDES = {"above": (0, -1), "below": (0, 1), "left": (-1, 0), "right": (1, 0), "on": (0, 0)}
FONT_SIZE_RANGE = 4.0, 400.0  # The smallest and largest font sizes, in pixels.
_LABEL_FADE_SECONDS = 0.3  # How long a label takes to fade in or out.
# A label that has a `zoom` starts to fade when the camera's zoom is this many *octaves*, or factors
# of two, away from it.
_LABEL_FADE_START_OCTAVES = 1.0
_LABEL_FADE_END_OCTAVES = 2.0  # The octaves away at which such a label has faded completely.
# The most generations for which a label moves, so that its position fits a float.
_MAX_LABEL_TRAVEL_GENERATIONS = 2**200


@dataclass(frozen=True)
class Keyframe:
    """The camera, the speed and the caption at one time in a script.

    A field that is None keeps its value from the keyframe before.
    """

    time: float  # In seconds from the start.
    centre: tuple[float, float] | None = None  # The cell coordinates of the middle of the frame.
    zoom: float | None = None  # In pixels per cell.
    region: Rect | None = None  # The cells to show, in place of `centre` and `zoom`.
    generation: int | None = None  # The generation at this time, reached at a steady speed.
    # The generations a second at this time. The speed ramps from that of the keyframe before.
    speed: float | None = None
    easing: str = "smooth"  # The key in EASINGS for the camera's move to this keyframe.
    hold: float = 0.0  # The seconds for which the camera rests here.
    caption: str = ""  # The text that shows until the next keyframe.
    # From here on, frames are a multiple of `period` generations apart, so they show one phase.
    period: int | None = None
    caption_size: float | None = None  # The font size in pixels.
    caption_place: str | None = None  # Where the caption goes, such as "bottom" or "top-left".


@dataclass(frozen=True)
class CellLabel:
    """A piece of text that is pinned to a cell, and may move with a spaceship."""

    text: str
    at: tuple[float, float]  # The cell that it is pinned to at generation `since`.
    side: str = "above"  # Which side of the cell it is on: "above", "below", "left", "right", "on".
    size: float | None = None  # The font size in pixels, or None to suit the frame.
    start: float | None = None  # When it appears, in seconds.
    end: float | None = None  # When it disappears, in seconds.
    generations: tuple[int, int] | None = None  # The first and last generations at which it shows.
    velocity: tuple[float, float] = (0.0, 0.0)  # In cells a generation.
    since: int = 0  # The generation at which it is on the cell `at`.
    # The zoom at which the text has its `size`, if it is to scale with the cells. With None its
    # size is fixed.
    zoom: float | None = None


class PlacedLabel(NamedTuple):
    """A label as it is to be drawn in one frame."""

    text: str
    x: float  # The position of the middle of its cell, in pixels.
    y: float
    size: float  # The font size in pixels.
    side: tuple[int, int]  # The direction from the cell to the text.
    opacity: float  # The opacity, from 0 to 1.


class KeyframeError(InputError):
    """The error for a keyframe whose generation has already passed.

    `number` is the keyframe's position in the script, counting from 1. `problem` is the error's
    text.
    """

    def __init__(self, number: int, problem: str) -> None:
        super().__init__(problem)
        self.number = number


@dataclass(frozen=True)
class Script:
    """A camera script: keyframes, labels, and defaults for the recording's options."""

    keyframes: tuple[Keyframe, ...]
    fps: float | None = None
    frame: Size | None = None  # The frame size for which its zooms and font sizes are given.
    theme: str | None = None  # A colour theme's name or file.
    exposure: float | None = None  # The brightness of a zoomed-out view, or None for automatic.
    font: str | None = None  # A font file's path or name.
    labels: tuple[CellLabel, ...] = ()
    hexagons: bool = True  # Whether a hexagonal rule's cells are drawn as hexagons.

    @property
    def seconds(self) -> float:
        """The length in seconds, to the end of the last keyframe's hold."""
        return self.keyframes[-1].time + self.keyframes[-1].hold

    def build_shot(
        self,
        frame_size: Size,
        fps: float,
        start_generation: int,
        initial_view: Rect,
        *,
        hexagonal: bool = False,
    ) -> Shot:
        """Return the shot that passes through the keyframes.

        It begins at `start_generation` and shows `initial_view`, unless a keyframe says otherwise.
        With `hexagonal`, its cameras draw the cells as hexagons.
        """
        frame_count = math.floor(self.seconds * fps + 1e-6) + 1
        check_frame_count(frame_count)
        keyframes = self.keyframes
        times = [keyframe.time for keyframe in keyframes]
        cameras = self._keyframe_cameras(frame_size, initial_view, hexagonal=hexagonal)
        segments = self._segments(start_generation)
        periods = self._keyframe_periods(segments)
        captions = self._keyframe_captions(frame_size)

        def plan_frame(number: int) -> FramePlan:
            time = min(number / fps, self.seconds) if number < frame_count - 1 else self.seconds
            index = max(bisect.bisect(times, time + 1e-9) - 1, 0)
            keyframe = keyframes[index]
            camera = cameras[index]
            seconds_moving = time - keyframe.time - keyframe.hold
            if index + 1 < len(keyframes) and seconds_moving > 0:
                fraction = seconds_moving / (times[index + 1] - keyframe.time - keyframe.hold)
                ease = EASINGS[keyframes[index + 1].easing]
                camera = camera.interpolate(cameras[index + 1], ease(fraction))

            elapsed = max(time - keyframe.time, 0)
            origin, period = periods[index]
            if period > 1:
                generation = segments[index].generation_at(elapsed)
                generation -= (generation - origin) % period
            else:
                generation = segments[index].strided_generation_at(elapsed, fps)
            return FramePlan(generation, camera, captions[index])

        return Shot(frame_size, frame_count, plan_frame)

    def keyframe_generations(self, start_generation: int = 0) -> list[int]:
        """Return the generation at each keyframe, or raise a KeyframeError if one goes back.

        `start_generation` is that of the first keyframe, unless the keyframe sets its own.
        """
        if not self.keyframes:
            return []
        return [segment.start_generation for segment in self._segments(start_generation)]

    def scale_for(self, frame_size: Size) -> float:
        """Return the factor that scales zooms and font sizes from `self.frame` to `frame_size`."""
        return (
            min(frame_size[0] / self.frame[0], frame_size[1] / self.frame[1]) if self.frame else 1
        )

    def _keyframe_captions(self, frame_size: Size) -> list[Caption]:
        """Return the caption that shows from each keyframe on, in a frame of `frame_size`."""
        font_size = None
        place = Caption().place
        captions = []
        for keyframe in self.keyframes:
            if keyframe.caption_size:
                font_size = max(keyframe.caption_size * self.scale_for(frame_size), 1)
            place = keyframe.caption_place or place
            captions.append(Caption(keyframe.caption, font_size, place))
        return captions

    def _keyframe_cameras(
        self, frame_size: Size, initial_view: Rect, *, hexagonal: bool
    ) -> list[Camera]:
        """Return the camera at each keyframe, for a frame of `frame_size`."""
        camera = Camera.fit_to(initial_view, frame_size, hexagonal=hexagonal)
        scale = self.scale_for(frame_size)
        cameras = []
        for keyframe in self.keyframes:
            if keyframe.region:
                camera = Camera.fit_to(keyframe.region, frame_size, hexagonal=hexagonal)
            x, y = keyframe.centre or (camera.x, camera.y)
            zoom = keyframe.zoom * scale if keyframe.zoom else camera.zoom
            camera = replace(camera, x=x, y=y, zoom=zoom)
            cameras.append(camera)
        return cameras

    def _keyframe_periods(self, segments: list["_Segment"]) -> list[tuple[int, int]]:
        """Return (origin, period) for each keyframe: frames show generation origin + n * period.

        They come from the latest keyframe to set a `period`, whose generation is the origin.
        """
        origin_and_period = 0, 1
        periods = []
        for keyframe, segment in zip(self.keyframes, segments, strict=True):
            if keyframe.period is not None:
                origin_and_period = segment.start_generation, keyframe.period
            periods.append(origin_and_period)
        return periods

    def _segments(self, start_generation: int) -> list["_Segment"]:
        """Return the segment that starts at each keyframe. The last one has no end.

        `start_generation` is that of the first keyframe, unless the keyframe sets its own.
        """
        first = self.keyframes[0]
        generation = start_generation if first.generation is None else first.generation
        speed = DEFAULT_SPEED if first.speed is None else first.speed
        segments = []
        for number, (previous, keyframe) in enumerate(itertools.pairwise(self.keyframes), 2):
            seconds = keyframe.time - previous.time
            if keyframe.generation is None:
                end_speed = speed if keyframe.speed is None else keyframe.speed
                segment = _Segment(generation, speed, end_speed, seconds)
                generation = segment.generation_at(seconds)
            elif keyframe.generation >= generation:
                steady_speed = (keyframe.generation - generation) / seconds
                segment = _Segment(generation, steady_speed, steady_speed, seconds)
                generation = keyframe.generation
            else:
                raise KeyframeError(
                    number,
                    f"the run is already at generation {generation:,} by then, and cannot go back",
                )
            segments.append(segment)
            speed = segment.end_speed
        if segments and self.keyframes[-1].generation is not None:
            speed = 0.0
        return [*segments, _Segment(generation, speed, speed, math.inf)]


@dataclass(frozen=True)
class _Segment:
    """How the generation advances from one keyframe to the next.

    The speed, in generations a second, ramps exponentially, or linearly to or from a standstill.
    """

    start_generation: int
    start_speed: float
    end_speed: float
    seconds: float  # The segment's duration.

    def generation_at(self, elapsed: float) -> int:
        """Return the generation that is reached `elapsed` seconds into the segment."""
        fraction = elapsed / self.seconds
        log_growth = 0.0
        if self.start_speed and self.end_speed:
            log_growth = math.log(self.end_speed / self.start_speed)
        if abs(log_growth) > 1e-9:
            run = self.start_speed * self.seconds * math.expm1(log_growth * fraction) / log_growth
        else:
            run = elapsed * (self.start_speed + (self.end_speed - self.start_speed) * fraction / 2)
        return self.start_generation + math.floor(run + 1e-6)

    def strided_generation_at(self, elapsed: float, fps: float) -> int:
        """Return `generation_at(elapsed)`, rounded down to a whole stride if the speed is high.

        `fps` is the recording's frame rate, which turns the speed into generations per frame.
        """
        generation = self.generation_at(elapsed)
        step = generation - self.generation_at(max(elapsed - 1 / fps, 0))
        if step >= _MIN_STRIDED_STEP:  # Whole strides are faster, and hold blinkers still.
            generation -= (generation - self.start_generation) % stride_for(step)
        return generation


def iter_placed_labels(
    labels: Iterable[CellLabel],
    camera: Camera,
    frame_size: Size,
    generation: int,
    seconds: float | None = None,
    scale: float = 1.0,
) -> Iterator[PlacedLabel]:
    """Yield the position, font size and opacity of each label that shows in one frame.

    `seconds` is the frame's time, or None to ignore the labels' times. `scale` is the size of this
    frame relative to the frame for which the labels' font sizes were given.
    """
    width, height = frame_size
    default_font_size = max(11, min(height // 28, width // 40))
    for label in labels:
        first, last = label.generations or (generation, generation)
        font_size = label.size * scale if label.size else default_font_size
        opacity = 1.0 if seconds is None else _opacity_at_time(label, seconds)
        if label.zoom:
            magnification = camera.zoom / scale / label.zoom
            font_size *= magnification
            opacity *= _opacity_at_magnification(magnification)
        if not first <= generation <= last or opacity <= 0 or font_size < FONT_SIZE_RANGE[0]:
            continue
        elapsed = min(generation - label.since, _MAX_LABEL_TRAVEL_GENERATIONS)
        cell_x = label.at[0] + 0.5 + label.velocity[0] * elapsed
        cell_y = label.at[1] + 0.5 + label.velocity[1] * elapsed
        x, y = camera.pixel_at(cell_x, cell_y, frame_size)
        if -width < x < 2 * width and -height < y < 2 * height:
            font_size = min(font_size, FONT_SIZE_RANGE[1])
            yield PlacedLabel(label.text, x, y, font_size, LABEL_SIDES[label.side], opacity)


def _opacity_at_time(label: CellLabel, seconds: float) -> float:
    """Return a label's opacity as it fades in and out. It is 0 or less outside its times."""
    since_start = seconds - label.start if label.start else math.inf
    until_end = math.inf if label.end is None else label.end - seconds
    return min(min(since_start, until_end) / _LABEL_FADE_SECONDS, 1.0)


def _opacity_at_magnification(magnification: float) -> float:
    """Return a label's opacity when the camera's zoom is `magnification` times the label's.

    It is 0 or less once the label has faded out.
    """
    octaves_left = _LABEL_FADE_END_OCTAVES - abs(math.log2(magnification))
    return min(octaves_left / (_LABEL_FADE_END_OCTAVES - _LABEL_FADE_START_OCTAVES), 1.0)
