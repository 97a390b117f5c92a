"""Record a source to a file: check the options, load the pattern, plan a shot and render it.

A *source* is anything that glife can load as a pattern, such as a file's path. A *shot* is the plan
of each frame's generation and camera. A `script` is glife's own camera script of keyframes and
labels, and `viewer` is the LifeViewer script in the pattern's comments.

`record` is the public function. It and the command line both go through `record_source`.
"""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard, TypeVar, Unpack

from glife.api import LoadOptions, SoupAndPictureOptions, Source, Universe, load_source
from glife.core import Rule, Snapshot, family_of
from glife.core.limits import as_whole_number, parse_memory
from glife.core.placement import Edges
from glife.core.rect import as_rect
from glife.engine import Engine, EngineName, engine_for
from glife.formats.work_lines import has_work
from glife.gl import Device
from glife.recording.destination import Destination, OutputFormat
from glife.recording.envelope_rule import envelope_rule, with_envelope
from glife.recording.frame_loop import Recording, TextOverlays, render_shot
from glife.recording.lookahead import Lookahead, run_to
from glife.recording.options import (
    DEFAULT_FPS,
    DEFAULT_GIF_FPS,
    FPS_RANGE,
    ZOOM_RANGE,
    CheckedOptions,
    as_frame_size,
    as_number_in_range,
)
from glife.recording.planning import (
    apply_viewer_timing,
    frame_size_or_widescreen,
    plan_shot_with_viewer,
    rect_showing_all,
)
from glife.recording.script import KeyframeError, Script
from glife.recording.shot import Shot
from glife.recording.viewer_script import ViewerScript, read_viewer_script
from glife.recording.writers import playable_fps
from glife.render import (
    DEFAULT_THEME,
    TRAIL_FRAMES,
    RenderStyle,
    as_exposure,
    colouring_for,
    find_theme,
)
from glife.system import InputError, log_warning, require_callable, user_path
from glife.system.outputs import LIBRARY_WRITER
from glife.system.tasks import OnProgress, Progress, ignore_progress

_T = TypeVar("_T")

# The default frame rates of short loops, which would flicker at the usual rate, as {most frames:
# frames a second}.
_SHORT_LOOP_FPS = {3: 5.0, 20: 10.0}


@dataclass(frozen=True, kw_only=True)
class ShotOptions:
    """What a recording should show, as the user gave it, before it is checked.

    None leaves the choice to a script, or else to glife.
    """

    generations: int | None = None  # How many generations to record.
    start: int | None = None  # The first generation.
    step: int | None = None  # The generations from one frame to the next.
    fps: float | None = None
    region: Sequence[int] | str | None = None  # The cells in view, as x, y, width and height.
    frame: Sequence[int] | str | None = None  # The frame's width and height, in pixels.
    cell: float | None = None  # The side of a cell, in pixels.
    zoom_to: Sequence[int] | str | None = None  # The region that the camera zooms to by the end.
    follow: bool = False  # Whether the camera tracks the pattern.
    loop: bool = False  # Whether to record exactly one period, as a seamless loop.
    script: str | os.PathLike[str] | Script | None = None  # A camera script, or its file.
    theme: str | os.PathLike[str] | None = None  # A colour theme's name or file.
    exposure: float | str | None = None  # The brightness of a zoomed-out view, or "auto".
    # Whether to obey a LifeViewer script, or a shot that the editor saved, in the comments.
    viewer_script: bool = True
    grid: bool | None = None  # Whether to draw grid lines.
    hexagons: bool | None = None  # Whether a hexagonal rule's cells are drawn as hexagons.
    counter: bool | None = None  # Whether to show the generation and the population.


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
    script: str | os.PathLike[str] | Script | None = None,
    theme: str | os.PathLike[str] | None = None,
    exposure: float | str | None = None,
    viewer_script: bool = True,
    grid: bool | None = None,
    hexagons: bool | None = None,
    counter: bool | None = None,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    force: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
    time_left: Callable[[float], None] | None = None,
    **source_options: Unpack[SoupAndPictureOptions],
) -> Recording:
    """Record `source` to a .gif, an .mp4, a .png still, or numbered frames ("frame-%04d.png").

    Frames show generations `start`, `start + step`, ... below `start + generations`; a still
    shows `start + generations`. `region` is the cells in view, `frame` the size in pixels and
    `cell` the pixels to a cell. `zoom_to`, `follow`, `loop` and `script` move the camera. Whatever
    is left out comes from a LifeViewer script in the comments, or is chosen to suit the pattern. A
    shot that the editor saved in the comments is filmed, unless an option sets the time or the
    view. If `viewer_script` is false, the comments are ignored. `progress(stage, done, total)` is
    called as the work goes on, and `time_left(seconds)` with an estimate that allows for a
    recording that speeds up.

    `theme` is a colour theme's name or file, and `exposure` is the brightness of a zoomed-out view,
    or "auto". `grid` draws grid lines, and `counter` shows the generation and the population.
    Both are off unless they or the script turn them on, and False overrides a script. A hexagonal
    rule's cells are hexagons, unless `hexagons` is False, which draws squares.

    `rule` overrides the source's rule. `edges` ("infinite", "dead" or "wrap") and `size` (a width
    and a height in cells) override its board. `engine` names the engine, `memory` is its
    budget, in bytes or as text such as "4G", and `threads` is the most threads that it steps with.
    `source_options` say how to make a soup or read a picture.

    A Universe is recorded from its present state and left unchanged. After Ctrl+C or an error the
    frames so far are kept, and the log or the error says where.

    A LossError is raised if the recording would replace its source, its script, its theme or any
    file that glife's Python API did not write, or if loading would lose cells. `force` accepts the
    loss.
    """
    require_callable(progress, "progress")
    require_callable(time_left, "time_left")
    destination = Destination(user_path(output), LIBRARY_WRITER, force)
    shot_options = ShotOptions(
        generations=generations,
        start=start,
        step=step,
        fps=fps,
        region=region,
        frame=frame,
        cell=cell,
        zoom_to=zoom_to,
        follow=follow,
        loop=loop,
        script=script,
        theme=theme,
        exposure=exposure,
        viewer_script=viewer_script,
        grid=grid,
        hexagons=hexagons,
        counter=counter,
    )
    load_options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        engine=engine,
        memory=parse_memory(memory),
        threads=threads,
        force=force,
        **source_options,
    )

    def on_progress(update: Progress) -> None:
        if time_left and update.seconds_left is not None:
            time_left(update.seconds_left)
        if progress and update.total is not None:
            progress(update.stage, int(update.done), int(update.total))

    return record_source(source, destination, shot_options, load_options, on_progress)


def record_source(
    source: Source | Universe,
    destination: Destination,
    options: ShotOptions,
    load_options: LoadOptions,
    on_progress: OnProgress = ignore_progress,
    *,
    needs_movement: bool = False,
    max_frames: int | None = None,
) -> Recording:
    """Load `source`, and record it to `destination` with a new GL context and a new engine.

    The destination and the options are checked first, since loading may take long. With
    `needs_movement`, a loop of one frame is refused, and nothing is written. So is a recording of
    more than `max_frames` frames.
    """
    if options.script is None and _is_script_file(source):
        options = replace(options, script=source)
        source = _pattern_named_by(source)
    destination.require_safe(source, script=options.script, theme=options.theme)
    script = _load_script(options.script)
    if script.keyframes:
        _refuse_options_that_keyframes_set(options, destination.output_format)
    checked = _check_options(options, script, destination.output_format)

    pattern = load_source(source, load_options).pattern
    if options.script is None and options.viewer_script and has_work(pattern.metadata.comments):
        script = _script_saved_in(pattern, source, options, destination.output_format)
        if script.keyframes:
            checked = _check_options(options, script, destination.output_format)
    if script.envelope:
        if envelope_rule(pattern.rule) is None:
            log_warning(
                f"the script's envelope is not shown, since {pattern.rule} has no History form"
            )
        pattern = with_envelope(pattern)
    if colouring_for(checked.style.theme, pattern.rule):  # State colours take the place of trails.
        checked = replace(checked, has_trails=False)
    if not family_of(pattern.rule).is_hexagonal:
        checked = replace(checked, hexagonal=False)
    viewer = read_viewer_script(pattern if options.viewer_script else Snapshot())
    _warn_of_unsupported_content(script, viewer)
    with (
        contextlib.closing(Device.open()) as device,
        contextlib.closing(
            engine_for(
                pattern,
                device,
                load_options.engine,
                load_options.memory,
                threads=load_options.threads,
            )
        ) as engine,
    ):
        engine.restore(pattern)
        del pattern  # A very large soup is a third of the memory.
        if script.keyframes:
            shot, fps = _plan_from_keyframes(script, checked, engine)
        else:
            checked = replace(checked, start=_value_or(options.start, engine.generation))
            shot, fps = _plan_from_options(checked, viewer, engine, on_progress)
        if needs_movement and shot.frame_count == 1:
            raise InputError("the pattern ends up still or empty, so its loop is one picture")
        if max_frames and shot.frame_count > max_frames:
            raise InputError(
                f"the recording would have {shot.frame_count:,} frames, and the limit here is "
                f"{max_frames:,}"
            )
        counter = bool(_value_or(options.counter, script.counter))
        overlays = _text_overlays(script, viewer, shot, counter=counter)
        return render_shot(
            device, engine, shot, destination, fps, checked.style, overlays, on_progress
        )


def _is_script_file(source: Source | Universe) -> TypeGuard[str | os.PathLike[str]]:
    """Return whether a source is the path of a camera script, and not a pattern."""
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".toml")


def _pattern_named_by(path: str | os.PathLike[str]) -> str:
    """Return the file or the gallery name that a script's `pattern` key gives."""
    from glife.recording import script_file  # Its libraries would slow every start.

    source = script_file.script_source(script_file.read_script(path), path)
    if source is None:
        raise InputError(
            f"{os.fspath(path)} is a camera script that names no pattern; "
            "record the pattern, and give the script with --script"
        )
    return source


def _load_script(script: str | os.PathLike[str] | Script | None) -> Script:
    """Return the script that the option names, or an empty one if it names none."""
    if script is None:
        return Script(keyframes=())
    if isinstance(script, Script):
        return script
    from glife.recording.script_file import read_script  # Its libraries would slow every start.

    return read_script(script)


def _script_saved_in(
    pattern: Snapshot, source: Source | Universe, options: ShotOptions, output_format: OutputFormat
) -> Script:
    """Return the shot that the editor saved in a pattern, or only its labels if it is not filmed.

    It is not if an option sets the time or the view, or if the pattern has passed its start.
    If another program has changed the cells, as by turning them, the result is an empty script.
    """
    from glife.recording.saved_work import read_work  # Its libraries would slow every start.

    folder = user_path(source).parent if isinstance(source, str | os.PathLike) else None
    work = read_work(pattern, folder)
    script = work.shot_script
    if script is None:
        return Script(keyframes=())
    if work.is_out_of_place:
        log_warning("the pattern's keyframes and labels are not used; give it as --script to do so")
        return Script(keyframes=())
    script = replace(script, font=_font_if_loadable(script.font))
    only_labels = Script((), frame=script.frame, font=script.font, labels=script.labels)
    if not (script.keyframes and script.seconds) or _sets_time_or_view(options, output_format):
        return only_labels
    try:
        first, *_ = script.keyframe_generations(pattern.generation)
    except KeyframeError as error:
        log_warning(f"the pattern's shot is not filmed, since at keyframe {error.number} {error}")
        return only_labels
    if first < pattern.generation:
        log_warning(
            f"the pattern's shot is not filmed, since it begins at generation {first:,} "
            f"and the pattern is at {pattern.generation:,}"
        )
        return only_labels
    log_warning(
        f"filming the shot that is saved in the pattern, which is {script.seconds:,.1f} s long; "
        "--no-viewer-script ignores it"
    )
    return script


def _font_if_loadable(font: str | None) -> str | None:
    """Return the font that a file names, or None for the default if this computer lacks it."""
    if font is None:
        return None
    from glife.recording.text_blocks import load_font  # Pillow is slow to import.

    try:
        load_font(12, font)
    except InputError:  # Reading the file has given a notice already.
        return None
    return font


def _sets_time_or_view(options: ShotOptions, output_format: OutputFormat) -> bool:
    """Return whether an option, or a still as the output, sets what keyframes would control."""
    timing = options.generations, options.start, options.step
    view = options.region, options.cell, options.zoom_to
    is_any_given = any(option is not None for option in (*timing, *view))
    return is_any_given or options.follow or options.loop or output_format == "still"


def _refuse_options_that_keyframes_set(options: ShotOptions, output_format: OutputFormat) -> None:
    """Raise an InputError if an option sets the time or the view, which the keyframes control."""
    if _sets_time_or_view(options, output_format):
        message = (
            "a script sets the time and the camera of an animation; beside it use only "
            "--fps, --frame, --theme, --exposure, --grid, --hexagons and --counter"
        )
        if options.start is not None:
            message += "; to start later, give its first keyframe a generation"
        raise InputError(message)


def _check_options(
    options: ShotOptions, script: Script, output_format: OutputFormat
) -> CheckedOptions:
    """Check the options, taking from the script those that the user left out."""
    theme = find_theme(_value_or(options.theme, script.theme) or DEFAULT_THEME)
    exposure = as_exposure(_value_or(options.exposure, script.exposure))
    fps = _value_or(options.fps, script.fps)
    if fps is not None:
        fps = playable_fps(as_number_in_range(fps, "fps", FPS_RANGE), output_format)
    frame = _value_or(options.frame, script.frame)
    return CheckedOptions(
        output_format=output_format,
        start=as_whole_number(_value_or(options.start, 0), "the start", minimum=0),
        generations=_check_if_given(as_whole_number, options.generations, "generations", 0),
        step=_check_if_given(as_whole_number, options.step, "the step", 1),
        fps=fps,
        region=_check_if_given(as_rect, options.region),
        frame_size=_check_if_given(as_frame_size, frame),
        zoom=_check_if_given(as_number_in_range, options.cell, "a cell's size", ZOOM_RANGE),
        zoom_to=_check_if_given(as_rect, options.zoom_to),
        follow=options.follow,
        loop=options.loop,
        style=RenderStyle(theme, bool(_value_or(options.grid, script.grid)), exposure=exposure),
        has_trails=bool(theme.ages),
        hexagonal=bool(_value_or(options.hexagons, script.hexagons)),
    )


def _warn_of_unsupported_content(script: Script, viewer: ViewerScript) -> None:
    """Log the LifeViewer commands that were skipped, and the characters that the font lacks."""
    if viewer.skipped_notice:
        log_warning(viewer.skipped_notice)
    texts = [label.text for label in (*script.labels, *viewer.labels)]
    texts.append(viewer.caption)
    texts.extend(keyframe.caption for keyframe in script.keyframes)
    if any(texts) or script.font:
        from glife.recording.overlay import warn_of_missing_glyphs  # Pillow is slow to import.

        warn_of_missing_glyphs(texts, script.font)


def _plan_from_keyframes(
    script: Script, checked: CheckedOptions, engine: Engine
) -> tuple[Shot, float]:
    """Return the shot that passes through the script's keyframes, and its frame rate."""
    fps = checked.fps or _default_fps(checked.output_format)
    scene = rect_showing_all([engine.bounds], engine.topology)
    size = frame_size_or_widescreen(checked)
    shot = script.build_shot(size, fps, engine.generation, scene, hexagonal=checked.hexagonal)
    _refuse_start_in_the_past(shot.plan_frame(0).generation, engine)
    return shot.with_lead_in(engine.generation, checked.style), fps


def _plan_from_options(
    checked: CheckedOptions, viewer: ViewerScript, engine: Engine, on_progress: OnProgress
) -> tuple[Shot, float]:
    """Return the shot that the options and the LifeViewer script ask for, and its frame rate.

    The engine is left at or before the first generation that will be rendered. That may be before
    the start, since extra frames are rendered to build up the fading trails of dead cells.
    """
    _refuse_start_in_the_past(checked.start, engine)
    checked = apply_viewer_timing(viewer, checked)

    # Planning begins at the start, but the lead-in needs the generations just before it.
    longest_lead_in = TRAIL_FRAMES * (checked.step or 1)
    run_to(engine, checked.start - longest_lead_in, on_progress, "Running to the start")
    earliest = engine.generation
    before_lead_in = engine.save() if earliest < checked.start else None
    run_to(engine, checked.start, on_progress, "Running to the start")

    shot = plan_shot_with_viewer(viewer, checked, Lookahead(engine, on_progress))
    shot = shot.with_lead_in(earliest, checked.style, checked.step)
    if before_lead_in and shot.plan_frame(-shot.lead_in_frames).generation < engine.generation:
        engine.restore(before_lead_in)
    loop_frames = shot.frame_count if checked.loop else None
    return shot, checked.fps or _default_fps(checked.output_format, loop_frames)


def _default_fps(output_format: OutputFormat, loop_frames: int | None = None) -> float:
    """Return the default frame rate. `loop_frames` is a loop's length, or None if not a loop."""
    if loop_frames is not None:
        for max_frames, fps in _SHORT_LOOP_FPS.items():
            if loop_frames <= max_frames:
                return fps
    return DEFAULT_GIF_FPS if output_format == "gif" else DEFAULT_FPS


def _text_overlays(
    script: Script, viewer: ViewerScript, shot: Shot, *, counter: bool
) -> TextOverlays:
    """Collect the text to draw: both scripts' labels, and if `counter`, the generation counter."""
    label_groups = [(script.labels, script.scale_for(shot.size)), (viewer.labels, 1.0)]
    return TextOverlays(counter, script.font, [group for group in label_groups if group[0]])


def _refuse_start_in_the_past(start: int, engine: Engine) -> None:
    """Raise an InputError if the engine has already passed generation `start`."""
    if start < engine.generation:
        raise InputError(
            f"the pattern is at generation {engine.generation:,} already, "
            f"so a recording cannot start at {start:,}"
        )


def _value_or(value: _T | None, default: _T) -> _T:
    """Return `value`, or `default` if it is None."""
    return default if value is None else value


def _check_if_given(check: Callable[..., _T], value: object, *arguments: object) -> _T | None:
    """Return `check(value, *arguments)`, or None if the value is None."""
    return None if value is None else check(value, *arguments)
