"""Running an engine through a shot, frame by frame, into a finished file."""

import base64
import collections
import contextlib
import html
import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.engine import Engine
from glife.gl import Device
from glife.recording.destination import Destination
from glife.recording.lookahead import run_to
from glife.recording.script import CellLabel, placed
from glife.recording.shot import Shot
from glife.recording.writers import keeping_frames, open_film, written_size
from glife.render import Look, Renderer, palette_for
from glife.system import interrupts_held
from glife.system.tasks import OnProgress, Progress

# How long the rest of a shot will take, though its steps may grow a millionfold.

_SAMPLES = 128  # Of the frames to come.
_RECENT = 48  # Frames.
_LEAST_SECONDS = 1e-6


class Forecast:
    """Drawing costs what it has lately. Stepping costs some power of the step, from 0 to 1.

    The power is 1 on the GPU and far less for HashLife. It is fitted to the last few doublings.
    """

    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        self._drawing: collections.deque[float] = collections.deque(maxlen=_RECENT)
        self._stepping: dict[int, collections.deque[tuple[int, float]]] = {}  # By doubling.
        self._latest = 0

    def note(self, step: int, stepping: float, drawing: float) -> None:
        self._drawing.append(drawing)
        if step:
            self._latest = step.bit_length()
            self._stepping.setdefault(self._latest, collections.deque(maxlen=_RECENT)).append(
                (step, stepping)
            )

    def seconds_after(self, number: int) -> float:
        frames_left = self._shot.frames - 1 - number
        drawing = frames_left * sum(self._drawing) / len(self._drawing)
        if not (self._latest and frames_left):
            return drawing
        near = [n for n in range(self._latest - 3, self._latest + 4) if n in self._stepping]
        steps, seconds = np.array([np.mean(self._stepping[n], axis=0, dtype=float) for n in near]).T
        fitted = len(near) > 2 and np.polyfit(np.log(steps), np.log(seconds + _LEAST_SECONDS), 1)[0]
        power = min(max(fitted, 0.0), 1.0) if len(near) > 2 else 0.5
        numbers, later = self._steps
        later = later[numbers >= min(number + 1, numbers[-1])]
        now = near.index(self._latest)
        each = seconds[now] * np.where(later > 0, (later / steps[now]) ** power, 0).mean()
        return drawing + frames_left * float(each)

    @cached_property
    def _steps(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Some frames' numbers, and the mean step since the one before."""
        last = self._shot.frames - 1
        numbers = np.array([*range(0, last, math.ceil(last / _SAMPLES)), last])
        generations = np.array([self._shot.moment(n).generation for n in numbers.tolist()], object)
        return numbers[1:], (np.diff(generations) / np.diff(numbers)).astype(float)


_LARGEST_INLINE = 2**25


@dataclass(frozen=True)
class Recording:
    """A finished recording. In Jupyter it plays inline. It works wherever a path does."""

    path: Path
    frames: int
    fps: float
    size: tuple[int, int]

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def _repr_html_(self) -> str | None:
        kind = self.path.suffix.lower()[1:]
        if not self.path.is_file():
            return None
        if self.path.stat().st_size > _LARGEST_INLINE:
            return f"<code>{html.escape(str(self.path))}</code> is too large to show here."
        data = base64.b64encode(self.path.read_bytes()).decode()
        if kind == "mp4":
            return (
                f'<video controls autoplay loop muted src="data:video/mp4;base64,{data}"></video>'
            )
        return f'<img alt="{html.escape(self.path.name)}" src="data:image/{kind};base64,{data}">'


class Wording(NamedTuple):
    """What is lettered on the frames, beside the shot's own captions."""

    counter: bool
    font: str | None
    labels: list[tuple[Sequence[CellLabel], float]]  # Each lot has its scale.


def film_shot(
    device: Device,
    engine: Engine,
    shot: Shot,
    destination: Destination,
    fps: float,
    look: Look,
    wording: Wording,
    progress: OnProgress,
) -> Recording:
    from glife.recording import overlay  # Pillow is slow to import.

    with contextlib.ExitStack() as stack:
        renderer = Renderer(device, engine)
        stack.callback(renderer.release)
        film = open_film(destination, shot.size, fps, palette_for(look.theme, engine.rule))
        stack.callback(film.abandon)
        written, forecast = 0, Forecast(shot)
        with keeping_frames(film):
            for number in range(-shot.lead_in, shot.frames):
                generation, camera, caption = shot.moment(number)
                started, step = time.perf_counter(), generation - engine.generation
                run_to(engine, generation, progress, f"Running to generation {generation:,}")
                stepped = time.perf_counter()
                picture = renderer.picture(shot.size, camera, look)
                if number < 0:
                    continue
                seconds = number / fps if shot.frames > 1 else None
                for labels, scale in wording.labels:
                    shown = placed(labels, camera, shot.size, generation, seconds, scale)
                    overlay.add_labels(picture, shown, wording.font)
                top, font = 0, wording.font
                if wording.counter:
                    top = overlay.add_counter(picture, generation, engine.population, font)
                if caption.text:
                    overlay.add_caption(picture, caption, font, top)
                with interrupts_held():
                    film.add(picture)
                    written += 1
                seconds_left = None
                if number:
                    forecast.note(step, stepped - started, time.perf_counter() - stepped)
                    seconds_left = forecast.seconds_after(number)
                progress(Progress("Recording", written, shot.frames, seconds_left))
        with interrupts_held():
            path = film.finish()
        return Recording(path, written, fps, written_size(shot.size, destination.medium))
