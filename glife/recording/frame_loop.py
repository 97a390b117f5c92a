"""Step an engine through a shot, rendering and writing each frame, to make a finished recording.

A *shot* is the plan of a recording: the generation, camera and caption of each frame. A frame's
*step* is the number of generations since the frame before.
"""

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
from glife.recording.labels import CellLabel, PlacedLabel, iter_placed_labels
from glife.recording.lookahead import run_to
from glife.recording.shot import FramePlan, Shot
from glife.recording.writers import Frame, encoded_size, keep_frames_on_error, open_writer
from glife.render import Renderer, RenderStyle, palette_for
from glife.system import defer_interrupts
from glife.system.tasks import OnProgress, Progress

# Estimating the time that is left.

_SAMPLED_FRAMES = 128  # The number of frames, roughly, at which the shot's steps are sampled.
_RECENT_FRAMES = 48  # The number of recent timings in each average.
# The *cost model* is that stepping takes a time proportional to step ** exponent.
_FIT_RANGE_LOG2 = 3  # The cost model is fitted to steps within a factor of 2^this of the latest.
_DEFAULT_EXPONENT = 0.5  # The cost model's exponent until steps of three sizes have been timed.
_EPSILON_SECONDS = 1e-6  # This is added to each time, so that its logarithm is finite.


class TimeEstimator:
    """An estimator of a recording's remaining time, fitted to the frames so far.

    Drawing a frame is assumed to take its recent average. Stepping is assumed to take a time
    proportional to step ** exponent, since steps may grow a millionfold during a shot. The exponent
    is 1 on the GPU, and far less for HashLife.
    """

    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        self._drawing_seconds: collections.deque[float] = collections.deque(maxlen=_RECENT_FRAMES)
        # Recent pairs of a step's generations and its seconds, by the step's length in bits.
        self._step_timings: dict[int, collections.deque[tuple[int, float]]] = {}
        self._latest_step_bits = 0

    def add_timing(self, step: int, stepping_seconds: float, drawing_seconds: float) -> None:
        """Note how long one frame took to advance by `step` generations, and to be drawn."""
        self._drawing_seconds.append(drawing_seconds)
        if step:
            self._latest_step_bits = step.bit_length()
            timings = self._step_timings.setdefault(
                self._latest_step_bits, collections.deque(maxlen=_RECENT_FRAMES)
            )
            timings.append((step, stepping_seconds))

    def seconds_after(self, frame_number: int) -> float:
        """Return the estimated time of all the frames after this one."""
        frames_left = self._shot.frame_count - 1 - frame_number
        drawing = frames_left * sum(self._drawing_seconds) / len(self._drawing_seconds)
        if not (self._latest_step_bits and frames_left):
            return drawing
        latest = self._latest_step_bits
        nearby = range(latest - _FIT_RANGE_LOG2, latest + _FIT_RANGE_LOG2 + 1)
        timed_bits = [bits for bits in nearby if bits in self._step_timings]
        means = [np.mean(self._step_timings[bits], axis=0, dtype=float) for bits in timed_bits]
        steps, seconds = np.array(means).T
        exponent = _fit_exponent(steps, seconds)

        frame_numbers, sampled_steps = self._sampled_steps
        future_steps = sampled_steps[frame_numbers >= min(frame_number + 1, frame_numbers[-1])]
        index = timed_bits.index(latest)
        relative_costs = np.where(future_steps > 0, (future_steps / steps[index]) ** exponent, 0)
        return drawing + frames_left * float(seconds[index] * relative_costs.mean())

    @cached_property
    def _sampled_steps(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Evenly spaced frame numbers, and the mean step between each and the one before."""
        last = self._shot.frame_count - 1
        numbers = np.array([*range(0, last, math.ceil(last / _SAMPLED_FRAMES)), last])
        generations = np.array(
            [self._shot.plan_frame(n).generation for n in numbers.tolist()], object
        )
        return numbers[1:], (np.diff(generations) / np.diff(numbers)).astype(float)


def _fit_exponent(steps: NDArray[np.float64], seconds: NDArray[np.float64]) -> float:
    """Return the exponent, from 0 to 1, that best fits `seconds` to `steps ** exponent`."""
    if len(steps) < 3:
        return _DEFAULT_EXPONENT
    slope = np.polyfit(np.log(steps), np.log(seconds + _EPSILON_SECONDS), 1)[0]
    return min(max(slope, 0.0), 1.0)


# Rendering.

_MAX_JUPYTER_INLINE_BYTES = 2**25  # The size of the largest file that is embedded in a notebook.


@dataclass(frozen=True)
class Recording:
    """A finished recording. It is path-like, and in Jupyter it plays inline."""

    path: Path
    frames: int  # The number of frames.
    fps: float
    size: tuple[int, int]  # The width and height in pixels.

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def _repr_html_(self) -> str | None:
        """Return HTML with the file embedded in it, for Jupyter to show."""
        extension = self.path.suffix.lower()[1:]
        if not self.path.is_file():
            return None
        if self.path.stat().st_size > _MAX_JUPYTER_INLINE_BYTES:
            return f"<code>{html.escape(str(self.path))}</code> is too large to show here."
        data = base64.b64encode(self.path.read_bytes()).decode()
        if extension == "mp4":
            return (
                f'<video controls autoplay loop muted src="data:video/mp4;base64,{data}"></video>'
            )
        name = html.escape(self.path.name)
        return f'<img alt="{name}" src="data:image/{extension};base64,{data}">'


Recording.__module__ = "glife"  # Pickles then refer to the class as glife.Recording.


class TextOverlays(NamedTuple):
    """The text to draw over the frames, apart from the shot's own captions."""

    show_counter: bool  # Whether to show the generation and the population.
    font: str | None  # A font file, or None for the default.
    # Groups of labels that are pinned to cells, each with a scale factor for its font sizes.
    label_groups: list[tuple[Sequence[CellLabel], float]]


def render_shot(
    device: Device,
    engine: Engine,
    shot: Shot,
    destination: Destination,
    fps: float,
    style: RenderStyle,
    overlays: TextOverlays,
    on_progress: OnProgress,
) -> Recording:
    """Render every frame of the shot and write it to the destination, advancing the engine.

    `device` is the OpenGL context to draw with, and `style` has the colour theme, the grid lines
    and the brightness. `on_progress` is told how the work is going.
    """
    with contextlib.ExitStack() as stack:
        renderer = Renderer(device, engine)
        stack.callback(renderer.release)
        writer = open_writer(destination, shot.size, fps, palette_for(style.theme, engine.rule))
        stack.callback(writer.abandon)
        estimator = TimeEstimator(shot)
        with keep_frames_on_error(writer):
            for number in range(-shot.lead_in_frames, shot.frame_count):
                plan = shot.plan_frame(number)
                step = plan.generation - engine.generation
                stage = f"Running to generation {plan.generation:,}"
                started_at = time.perf_counter()
                run_to(engine, plan.generation, on_progress, stage)
                stepped_at = time.perf_counter()
                frame = renderer.render_frame(shot.size, plan.camera, style)
                if number < 0:
                    continue
                video_seconds = number / fps if shot.frame_count > 1 else None
                _draw_text(frame, plan, video_seconds, overlays, engine)
                with defer_interrupts():
                    writer.add(frame)
                seconds_left = None
                if number > 0:  # The first frame's time is mostly that of starting up.
                    drawing_seconds = time.perf_counter() - stepped_at
                    estimator.add_timing(step, stepped_at - started_at, drawing_seconds)
                    seconds_left = estimator.seconds_after(number)
                on_progress(Progress("Recording", number + 1, shot.frame_count, seconds_left))
        with defer_interrupts():
            path = writer.finish()
        return Recording(
            path, shot.frame_count, fps, encoded_size(shot.size, destination.output_format)
        )


def _draw_text(
    frame: Frame, plan: FramePlan, seconds: float | None, overlays: TextOverlays, engine: Engine
) -> None:
    """Draw the labels, counter and caption. `seconds` is the frame's time, or None in a still."""
    from glife.recording import overlay, text_layout  # Pillow is slow to import.

    height, width = frame.shape
    view = plan.camera, (width, height), plan.generation, engine.topology
    labels: list[PlacedLabel] = []
    for group, scale in overlays.label_groups:
        labels += iter_placed_labels(group, *view, seconds=seconds, scale=scale)
    counter = (plan.generation, engine.population) if overlays.show_counter else None
    texts = text_layout.lay_out_frame((width, height), labels, overlays.font, plan.caption, counter)
    overlay.draw_texts(frame, texts)
