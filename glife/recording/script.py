"""Camera scripts: keyframes, and the shot that passes through them."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from glife.core import Rect
from glife.engine import stride_for
from glife.recording.shot import Caption, Moment, Shot, require_frames
from glife.render import Camera, Size
from glife.system import InputError

# Labels that are pinned to cells, and where they fall in a picture.

# From the cell to the label.
SIDES = {"above": (0, -1), "below": (0, 1), "left": (-1, 0), "right": (1, 0), "on": (0, 0)}
TEXT_SIZES = 4.0, 400.0  # Pixels.
_FADE_SECONDS = 0.3
_FADE_OCTAVES = 1.0, 2.0  # From a label's own zoom: where it starts to fade, and where it is gone.


@dataclass(frozen=True)
class CellLabel:
    text: str
    at: tuple[float, float]  # The cell, at generation `since`.
    side: str = "above"
    size: float | None = None  # Pixels.
    start: float | None = None  # Seconds.
    end: float | None = None
    generations: tuple[int, int] | None = None  # The first and the last at which it shows.
    velocity: tuple[float, float] = (0.0, 0.0)  # Cells a generation.
    since: int = 0
    zoom: float | None = None  # With one, it scales like the cells, and has its size at this zoom.


class Placed(NamedTuple):
    text: str
    x: float  # The pixel of the cell's middle.
    y: float
    size: float
    side: tuple[int, int]
    ink: float  # From 0, unseen, to 1.


def usual_text_size(size: Size) -> int:
    return max(11, min(size[1] // 28, size[0] // 40))


def placed(
    labels: Iterable[CellLabel],
    camera: Camera,
    size: Size,
    generation: int,
    seconds: float | None = None,
    scale: float = 1.0,
) -> Iterator[Placed]:
    """Those that show. `scale` is of this picture to the one that their sizes were given for."""
    for label in labels:
        first, last = label.generations or (generation, generation)
        height = label.size * scale if label.size else usual_text_size(size)
        ink = 1.0 if seconds is None else _ink_at(label, seconds)
        if label.zoom:
            height *= (nearness := camera.zoom / scale / label.zoom)
            near, far = _FADE_OCTAVES
            ink *= min((far - abs(math.log2(nearness))) / (far - near), 1.0)
        if not first <= generation <= last or ink <= 0 or height < TEXT_SIZES[0]:
            continue
        age = min(generation - label.since, 2**200)
        cell = (
            start + 0.5 + speed * age for start, speed in zip(label.at, label.velocity, strict=True)
        )
        x, y = camera.pixel_at(next(cell), next(cell), size)
        if -size[0] < x < 2 * size[0] and -size[1] < y < 2 * size[1]:
            yield Placed(label.text, x, y, min(height, TEXT_SIZES[1]), SIDES[label.side], ink)


def _ink_at(label: CellLabel, seconds: float) -> float:
    shown = seconds - label.start if label.start else math.inf
    left = math.inf if label.end is None else label.end - seconds
    return min(min(shown, left) / _FADE_SECONDS, 1.0)


DEFAULT_SPEED = 15.0
EASINGS: dict[str, Callable[[float], float]] = {
    "smooth": lambda t: t * t * (3 - 2 * t),
    "linear": lambda t: t,
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
}
_WHOLE_STRIDES_FROM = 16  # Generations a frame.


@dataclass(frozen=True)
class Keyframe:
    """None carries the value on from the keyframe before."""

    time: float
    centre: tuple[float, float] | None = None
    zoom: float | None = None
    region: Rect | None = None
    generation: int | None = None
    speed: float | None = None
    easing: str = "smooth"
    hold: float = 0.0
    caption: str = ""
    period: int | None = None
    caption_size: float | None = None
    caption_place: str | None = None


@dataclass(frozen=True)
class Script:
    keyframes: tuple[Keyframe, ...]
    fps: float | None = None
    frame: Size | None = None
    theme: str | None = None
    exposure: float | None = None
    font: str | None = None
    labels: tuple[CellLabel, ...] = ()

    @property
    def seconds(self) -> float:
        return self.keyframes[-1].time + self.keyframes[-1].hold

    def shot(self, size: Size, fps: float, start: int, scene: Rect) -> Shot:
        """`scene` is in view until a keyframe says otherwise."""
        frames = math.floor(self.seconds * fps + 1e-6) + 1
        require_frames(frames)
        keys, times = self.keyframes, [key.time for key in self.keyframes]
        cameras, legs = self._cameras(size, scene), self._legs(start)
        beats, captions = self._beats(legs), self._captions(size)

        def moment(number: int) -> Moment:
            time = min(number / fps, self.seconds) if number < frames - 1 else self.seconds
            index = max(bisect.bisect(times, time + 1e-9) - 1, 0)
            key, camera = keys[index], cameras[index]
            if index + 1 < len(keys) and (moving := time - key.time - key.hold) > 0:
                share = moving / (times[index + 1] - key.time - key.hold)
                camera = camera.towards(cameras[index + 1], EASINGS[keys[index + 1].easing](share))
            leg, since, (first, period) = legs[index], max(time - key.time, 0), beats[index]
            if period > 1:
                generation = first + (leg.reached(since) - first) // period * period
            else:
                generation = leg.generation_at(since, fps)
            return Moment(generation, camera, captions[index])

        return Shot(size, frames, moment)

    def generations(self, start: int = 0) -> list[int]:
        """At each keyframe. It raises a KeyframeError if time would have to run backwards."""
        return [leg.generation for leg in self._legs(start)] if self.keyframes else []

    def scale_in(self, size: Size) -> float:
        """Pixels are those of the script's own frame, so that a draft at another size is alike."""
        return min(size[0] / self.frame[0], size[1] / self.frame[1]) if self.frame else 1

    def _captions(self, size: Size) -> list[Caption]:
        caption, captions = Caption(), []
        for key in self.keyframes:
            height = max(key.caption_size * self.scale_in(size), 1) if key.caption_size else None
            caption = Caption(
                key.caption, height or caption.size, key.caption_place or caption.place
            )
            captions.append(caption)
        return captions

    def _cameras(self, size: Size, scene: Rect) -> list[Camera]:
        camera, cameras, scale = Camera.framing(scene, size), [], self.scale_in(size)
        for key in self.keyframes:
            if key.region:
                camera = Camera.framing(key.region, size)
            x, y = key.centre or (camera.x, camera.y)
            cameras.append(camera := Camera(x, y, key.zoom * scale if key.zoom else camera.zoom))
        return cameras

    def _beats(self, legs: list["_Leg"]) -> list[tuple[int, int]]:
        """For each keyframe, the period that frames are held to, and a generation on its beat."""
        beat, beats = (0, 1), []
        for key, leg in zip(self.keyframes, legs, strict=True):
            beats.append(beat := beat if key.period is None else (leg.generation, key.period))
        return beats

    def _legs(self, start: int) -> list["_Leg"]:
        """How time runs from each keyframe to the next, and on through the last one's hold."""
        first, legs = self.keyframes[0], []
        generation = start if first.generation is None else first.generation
        speed = DEFAULT_SPEED if first.speed is None else first.speed
        for number, (key, after) in enumerate(itertools.pairwise(self.keyframes), 2):
            seconds = after.time - key.time
            if after.generation is None:
                leg = _Leg(
                    generation, speed, speed if after.speed is None else after.speed, seconds
                )
            elif after.generation >= generation:
                steady = (after.generation - generation) / seconds
                leg = _Leg(generation, steady, steady, seconds)
            else:
                raise KeyframeError(
                    number,
                    f"the run is already at generation {generation:,} by then, and cannot go back",
                )
            legs.append(leg)
            speed = leg.last_speed
            generation = leg.reached(seconds) if after.generation is None else after.generation
        if legs and self.keyframes[-1].generation is not None:
            speed = 0.0
        return [*legs, _Leg(generation, speed, speed, math.inf)]


class KeyframeError(InputError):
    """A keyframe's generation cannot be reached. The reader adds the line."""

    def __init__(self, number: int, problem: str) -> None:
        super().__init__(problem)
        self.number = number


@dataclass(frozen=True)
class _Leg:
    generation: int
    first_speed: float
    last_speed: float
    seconds: float

    def reached(self, time: float) -> int:
        """Speed ramps by an even factor a second; to or from a standstill, by an even amount."""
        first, last, share = self.first_speed, self.last_speed, time / self.seconds
        if first and last and abs(growth := math.log(last / first)) > 1e-9:
            run = first * self.seconds * math.expm1(growth * share) / growth
        else:
            run = time * (first + (last - first) * share / 2)
        return self.generation + math.floor(run + 1e-6)

    def generation_at(self, time: float, fps: float) -> int:
        now = self.reached(time)
        if (step := now - self.reached(max(time - 1 / fps, 0))) >= _WHOLE_STRIDES_FROM:
            # Whole strides are faster, and hold blinkers still.
            now -= (now - self.generation) % stride_for(step)
        return now
