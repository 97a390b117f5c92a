"""Running an engine through a shot, frame by frame, into a finished file."""

import base64
import contextlib
import html
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from glife.engine import Engine
from glife.gl import Device
from glife.recording.destination import Destination
from glife.recording.forecast import Forecast
from glife.recording.labels import CellLabel, placed
from glife.recording.scout import run_to
from glife.recording.shot import Progress, Shot
from glife.recording.writers import keeping_frames, open_film, written_size
from glife.render import Look, Renderer, palette_for
from glife.system import interrupts_held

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
    progress: Progress,
    time_left: Callable[[float], None] | None = None,
) -> Recording:
    from glife.recording import lettering  # Pillow is slow to import.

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
                    lettering.add_labels(picture, shown, wording.font)
                top, font = 0, wording.font
                if wording.counter:
                    top = lettering.add_counter(picture, generation, engine.population, font)
                if caption.text:
                    lettering.add_caption(picture, caption, font, top)
                with interrupts_held():
                    film.add(picture)
                    written += 1
                if time_left and number:
                    forecast.note(step, stepped - started, time.perf_counter() - stepped)
                    time_left(forecast.seconds_after(number))
                progress("Recording", written, shot.frames)
        with interrupts_held():
            path = film.finish()
        return Recording(path, written, fps, written_size(shot.size, destination.medium))
