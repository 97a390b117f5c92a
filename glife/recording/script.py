"""Camera scripts: their keyframes, and what those show at each frame.

A script becomes a *shot*: the plan of each frame's generation, camera and caption. A *zoom* is in
pixels per cell, and a `frame_size` is a width and a height in pixels. The names of the dataclasses'
fields are also the keys in a script's TOML file.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from glife.core import Rect
from glife.engine import stride_for
from glife.recording.labels import CellLabel
from glife.recording.shot import Caption, FramePlan, Shot, check_frame_count
from glife.render import Camera, Size
from glife.system import InputError

DEFAULT_SPEED = 15.0  # The generations a second, until a keyframe sets a speed.
# The latest generation of a keyframe. It keeps the speeds within the range of a float.
MAX_KEYFRAME_GENERATION = 2**900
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
# The time to read a caption is the time to notice it, and then to read its characters.
_NOTICING_SECONDS = 1.0
_READ_CHARACTERS_PER_SECOND = 15


def reading_seconds(caption: str) -> float:
    """Return the seconds that a viewer needs to read a caption, to the nearest tenth."""
    return round(_NOTICING_SECONDS + len(caption.strip()) / _READ_CHARACTERS_PER_SECOND, 1)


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
    counter: bool = False  # Whether the generation and the population are shown.
    grid: bool = False  # Whether grid lines are drawn.
    pattern: str | None = None  # The file or the gallery name of the pattern that it is for.
    envelope: bool = False  # Whether every cell that has been alive is marked.

    @property
    def seconds(self) -> float:
        """The length in seconds, to the end of the last keyframe's hold."""
        return self.keyframes[-1].time + self.last_hold

    @property
    def last_hold(self) -> float:
        """The last keyframe's hold or, if it has none, the time still needed to read its caption.

        Any time for which the keyframes just before it have shown the same caption counts.
        """
        last = self.keyframes[-1]
        if last.hold or not last.caption.strip():
            return last.hold
        *_, first_with_caption = itertools.takewhile(
            lambda keyframe: keyframe.caption == last.caption, reversed(self.keyframes)
        )
        seconds_shown = last.time - first_with_caption.time
        return max(reading_seconds(last.caption) - seconds_shown, 0.0)

    def frame_count(self, fps: float) -> int:
        """Return the number of frames at a frame rate."""
        return math.floor(self.seconds * fps + 1e-6) + 1

    def frame_time(self, number: int, fps: float) -> float:
        """Return the time that a frame shows. The last frame shows the very end."""
        return number / fps if number < self.frame_count(fps) - 1 else self.seconds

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
        frame_count = self.frame_count(fps)
        check_frame_count(frame_count)
        cameras = self.keyframe_cameras(frame_size, initial_view, hexagonal=hexagonal)
        plan_at = self.build_planner(frame_size, fps, start_generation, cameras)
        return Shot(frame_size, frame_count, lambda number: plan_at(self.frame_time(number, fps)))

    def build_planner(
        self, frame_size: Size, fps: float, start_generation: int, cameras: Sequence[Camera]
    ) -> Callable[[float], FramePlan]:
        """Return a function from a time in seconds to what a frame at that time shows.

        `cameras` has each keyframe's camera. The other arguments are those of `build_shot`.
        """
        keyframes = self.keyframes
        times = [keyframe.time for keyframe in keyframes]
        segments = self._segments(start_generation)
        periods = self._keyframe_periods(segments)
        captions = self.keyframe_captions(frame_size)

        def plan_at(time: float) -> FramePlan:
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

        return plan_at

    def keyframe_generations(self, start_generation: int = 0, *, check: bool = True) -> list[int]:
        """Return the generation at each keyframe.

        `start_generation` is that of the first keyframe, unless the keyframe sets its own. With
        `check`, a KeyframeError is raised if a keyframe goes back.
        """
        if not self.keyframes:
            return []
        segments = self._segments(start_generation, check=check)
        return [segment.start_generation for segment in segments]

    def speed_at(self, time: float, start_generation: int) -> float:
        """Return the generations a second at a time. At a keyframe, that is the speed of arrival.

        `start_generation` is that of the first keyframe, unless the keyframe sets its own.
        """
        first = self.keyframes[0]
        index = bisect.bisect_left(self.keyframes, time, key=lambda keyframe: keyframe.time) - 1
        if index < 0:
            return DEFAULT_SPEED if first.speed is None else first.speed
        segment = self._segments(start_generation, check=False)[index]
        return segment.speed_at(time - self.keyframes[index].time)

    def scale_for(self, frame_size: Size) -> float:
        """Return the factor that scales zooms and font sizes from `self.frame` to `frame_size`."""
        return (
            min(frame_size[0] / self.frame[0], frame_size[1] / self.frame[1]) if self.frame else 1
        )

    def keyframe_captions(self, frame_size: Size) -> list[Caption]:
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

    def keyframe_cameras(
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

    def _segments(self, start_generation: int, *, check: bool = True) -> list["_Segment"]:
        """Return the segment that starts at each keyframe. The last one has no end.

        `start_generation` is that of the first keyframe, unless the keyframe sets its own. Without
        `check`, a keyframe that goes back is jumped to, after a standstill.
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
            elif keyframe.generation >= generation or not check:
                steady_speed = max(keyframe.generation - generation, 0) / seconds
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

    def speed_at(self, elapsed: float) -> float:
        """Return the speed `elapsed` seconds into the segment."""
        fraction = elapsed / self.seconds
        if self.start_speed and self.end_speed:
            return self.start_speed * math.pow(self.end_speed / self.start_speed, fraction)
        return self.start_speed + (self.end_speed - self.start_speed) * fraction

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
