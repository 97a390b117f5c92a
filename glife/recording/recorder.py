"""`record`: from a source and some wishes to a finished file."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar, Unpack

from glife.api import LoadOptions, SoupAndPictureOptions, Source, Universe, load_source
from glife.core import Rule, Snapshot
from glife.core.limits import parse_memory, whole_number
from glife.core.placement import Edges
from glife.core.rect import as_rect
from glife.engine import Engine, EngineName, engine_for
from glife.gl import Device
from glife.recording.destination import Destination
from glife.recording.filming import Recording, Wording, film_shot
from glife.recording.lookahead import Scout, run_to
from glife.recording.options import CELL_RANGE, FPS_RANGE, Request, as_frame, number_between
from glife.recording.planning import framed_by, timed_by
from glife.recording.script import Script
from glife.recording.shot import Progress, Shot, stage, wide_frame
from glife.recording.viewer_script import ViewerScript, read_viewer_script
from glife.recording.writers import playable_rate
from glife.render import DEFAULT_THEME, TRAIL_MEMORY, Look, as_exposure, colouring_for, find_theme
from glife.system import InputError, notice, require_callable, user_path
from glife.system.outputs import LIBRARY

_T = TypeVar("_T")
_SLOW_LOOP_FRAMES = 20


def record(
    source: Source | Universe,
    output: str | os.PathLike[str],
    *,
    generations: int | None = None,
    start: int | None = None,
    step: int | None = None,
    fps: float | None = None,
    region: Sequence[int] | str | None = None,
    frame: Sequence[int] | str | None = None,
    cell: float | None = None,
    zoom_to: Sequence[int] | str | None = None,
    follow: bool = False,
    loop: bool = False,
    script: "str | os.PathLike[str] | Script | None" = None,
    theme: str | os.PathLike[str] | None = None,
    exposure: float | str | None = None,
    viewer_script: bool = True,
    grid: bool = False,
    counter: bool = False,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    force: bool = False,
    progress: Progress | None = None,
    time_left: Callable[[float], None] | None = None,
    **source_options: Unpack[SoupAndPictureOptions],
) -> Recording:
    """Film `source` to a .gif, an .mp4, a .png still, or numbered frames ("frame-%04d.png").

    Frames show generations `start`, `start + step`, ... below `start + generations`; a still
    shows `start + generations`. `region` is the cells in view, `frame` the size in pixels and
    `cell` the pixels to a cell. `zoom_to`, `follow`, `loop` and `script` move the camera. Whatever
    is left out comes from a LifeViewer script in the comments, unless `viewer_script` is false, or
    is chosen to suit the pattern. `progress(stage, done, total)` hears how it goes, and
    `time_left(seconds)` a forecast that allows for a shot that speeds up.

    A Universe is filmed from its present state and left unchanged. After Ctrl+C or an error the
    frames so far are kept, and the log or the error says where.

    It raises a LossError if it would replace its source, its script, its theme or any file that
    Python did not write through glife, or if loading would lose cells. `force` accepts that.
    """
    if isinstance(output, Destination):
        destination = output
    else:
        destination = Destination(user_path(output), LIBRARY, force)
    medium = destination.medium
    require_callable(progress, "progress")
    require_callable(time_left, "time_left")
    destination.require_safe(source, script=script, theme=theme)
    own = script if isinstance(script, Script) else Script(()) if script is None else _read(script)
    if own.keyframes:
        steering = generations, start, step, region, cell, zoom_to, follow or None, loop or None
        if any(option is not None for option in steering) or medium == "still":
            raise InputError(
                "a script sets the time and the camera of a film; beside it use only "
                "--fps, --frame, --theme, --exposure, --grid and --counter"
                + "; to start later, give its first keyframe a generation"
                * (start is not None)
            )
    fps, frame = _given(fps, own.fps), _given(frame, own.frame)
    chosen = find_theme(_given(theme, own.theme) or DEFAULT_THEME)
    look = Look(chosen, grid, exposure=as_exposure(_given(exposure, own.exposure)))
    rate = None if fps is None else playable_rate(number_between(fps, "fps", FPS_RANGE), medium)
    request = Request(
        medium=medium,
        start=0 if start is None else whole_number(start, "the start", least=0),
        generations=None if generations is None else whole_number(generations, "generations", 0),
        step=None if step is None else whole_number(step, "the step", least=1),
        region=None if region is None else as_rect(region),
        frame=None if frame is None else as_frame(frame),
        cell=None if cell is None else number_between(cell, "a cell's size", CELL_RANGE),
        zoom_to=None if zoom_to is None else as_rect(zoom_to),
        follow=follow,
        loop=loop,
        look=look,
        trails=bool(look.theme.ages),
    )
    report = progress or (lambda stage, done, total: None)

    budget = parse_memory(memory)
    options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        engine=engine,
        memory=budget,
        force=force,
        **source_options,
    )
    pattern = load_source(source, options).pattern
    if colouring_for(look.theme, pattern.rule):
        request = replace(request, trails=False)
    viewer = read_viewer_script(pattern if viewer_script else Snapshot())
    _mention_what_is_lacking(own, viewer)
    with (
        contextlib.closing(Device.open()) as device,
        contextlib.closing(engine_for(pattern, device, engine, budget)) as running,
    ):
        running.restore(pattern)
        del pattern  # A giant soup is a third of the memory.
        usual_rate = 20.0 if medium == "gif" else 30.0
        scene, first = stage([running.bounds], running.topology), running.generation
        if own.keyframes:
            shot = own.shot(wide_frame(request), rate or usual_rate, first, scene)
            _require_future(shot.moment(0).generation, running)
            shot = shot.led_in(first, look)
        else:
            request = replace(request, start=_given(start, first))
            _require_future(request.start, running)
            request, rate = timed_by(viewer, request, rate)
            shot = _planned(request, viewer, running, report)
            if loop and shot.frames <= _SLOW_LOOP_FRAMES:
                usual_rate = 5.0 if shot.frames <= 3 else 10.0
        labels = [(own.labels, own.scale_in(shot.size)), (viewer.labels, 1.0)]
        wording = Wording(counter, own.font, [lot for lot in labels if lot[0]])
        return film_shot(
            device, running, shot, destination, rate or usual_rate, look, wording, report, time_left
        )


def _planned(request: Request, viewer: ViewerScript, engine: Engine, report: Progress) -> Shot:
    """It leaves the engine no later than the shot's first picture."""
    past = TRAIL_MEMORY * (request.step or 1)
    run_to(engine, request.start - past, report, "Running to the start")
    earliest = engine.generation
    before = engine.save() if earliest < request.start else None
    run_to(engine, request.start, report, "Running to the start")
    shot = framed_by(viewer, request, Scout(engine, report))
    shot = shot.led_in(earliest, request.look, request.step)
    if before and shot.moment(-shot.lead_in).generation < engine.generation:
        engine.restore(before)
    return shot


def _mention_what_is_lacking(script: Script, viewer: ViewerScript) -> None:
    if viewer.complaint:
        notice(viewer.complaint)
    texts = [label.text for label in (*script.labels, *viewer.labels)]
    texts += [viewer.caption, *(key.caption for key in script.keyframes)]
    if any(texts) or script.font:
        from glife.recording.overlay import mention_missing_letters  # Pillow is slow to import.

        mention_missing_letters(texts, script.font)


def _read(script: str | os.PathLike[str]) -> Script:
    from glife.recording.script_file import read_script  # Its libraries would slow every start.

    return read_script(script)


def _given(value: _T | None, otherwise: _T) -> _T:
    return otherwise if value is None else value


def _require_future(generation: int, engine: Engine) -> None:
    if generation < engine.generation:
        raise InputError(
            f"the pattern is at generation {engine.generation:,} already, "
            f"so a recording cannot start at {generation:,}"
        )
