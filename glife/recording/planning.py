"""Plan a shot from the options and a LifeViewer script, choosing whatever they leave open."""

import math
from dataclasses import replace

from glife.engine import stride_for
from glife.recording.framing import fixed_view, follow_path, frame_size_or_widescreen, view_bounds
from glife.recording.lookahead import MAX_IDENTIFIED_CELLS, Lookahead
from glife.recording.loop_planning import plan_loop
from glife.recording.options import CheckedOptions
from glife.recording.shot import Caption, FramePlan, Shot, check_frame_count
from glife.recording.viewer_script import ViewerScript
from glife.recording.writers import MAX_GIF_FPS, nearest_gif_fps
from glife.render import Camera
from glife.system import log_warning

# The default lengths, in generations: for a pattern that is too large to identify, for one whose
# behaviour was not found, and at the least for one that repeats.
_LARGE_PATTERN_GENERATIONS = 480
_UNKNOWN_PATTERN_GENERATIONS = 1920
_MIN_PERIODIC_GENERATIONS = 120
_MIN_GROWING_PERIODS = 8  # A gun or a puffer is shown for at least so many periods.
_ZOOM_FRAMES = 240  # The default length of a zoom.
# A step that glife chooses gives about so many frames, by output format.
_TARGET_FRAME_COUNTS = {"gif": 300, "mp4": 700, "frames": 300}
_MAX_GENERATIONS_AT_STEP_ONE = 3600  # A longer run gets a larger step, unless the user gives one.
_FAST_GIF_STEP_FACTOR = 3  # A LifeViewer script that is too fast for a GIF shows one step in three.


def plan_shot(options: CheckedOptions, lookahead: Lookahead) -> Shot:
    """Plan the still, loop, following shot, zoom or fixed view that the options ask for."""
    if options.output_format == "still":
        return _plan_still(options, lookahead)
    if options.loop:
        return plan_loop(options, lookahead)
    generations = _frame_generations(options, lookahead)
    if options.follow:
        return _plan_follow(options, lookahead, generations)
    if options.zoom_to:
        return _plan_zoom(options, lookahead, generations)
    return _plan_fixed_view(options, lookahead, generations)


def apply_viewer_timing(viewer: ViewerScript, options: CheckedOptions) -> CheckedOptions:
    """Return the options with the length, step and frame rate that a LifeViewer script sets.

    Whatever the user gave comes first.
    """
    if options.output_format == "still":
        return options
    end = viewer.loop_generation
    if not end and viewer.stop_generation:
        end = viewer.stop_generation + 1  # The generation at which it stops is shown.
    if end and end > options.start and options.generations is None and not options.loop:
        options = replace(options, generations=end - options.start)
    fps = viewer.steps_per_second
    if not fps:
        return options

    is_gif = options.output_format == "gif"
    is_step_open = not (options.step or options.loop)
    step_factor = 1
    if is_gif and fps > MAX_GIF_FPS and not options.fps:
        step_factor = _FAST_GIF_STEP_FACTOR if is_step_open else 1
        fps = min(fps / step_factor, MAX_GIF_FPS)
    if is_step_open:
        options = replace(options, step=viewer.step * step_factor)
    if not options.fps:
        options = replace(options, fps=nearest_gif_fps(fps) if is_gif else fps)
    return options


def plan_shot_with_viewer(
    viewer: ViewerScript, options: CheckedOptions, lookahead: Lookahead
) -> Shot:
    """Plan a shot with a LifeViewer script's caption, and its camera if no option sets the view."""
    is_view_open = not (options.region or options.zoom_to or options.follow or options.loop)
    if is_view_open and viewer.switches.get("AUTOFIT") and options.output_format != "still":
        frame_size = options.frame_size or viewer.frame_size
        shot = plan_shot(replace(options, follow=True, frame_size=frame_size), lookahead)
    elif is_view_open and viewer.sets_the_view:
        shot = _plan_viewer_camera(viewer, options, lookahead)
    else:
        shot = plan_shot(options, lookahead)
    if not viewer.caption:
        return shot
    caption = Caption(viewer.caption)

    def plan_frame(number: int) -> FramePlan:
        return shot.plan_frame(number)._replace(caption=caption)

    return Shot(shot.size, shot.frame_count, plan_frame, shot.lead_in_frames)


def _plan_still(options: CheckedOptions, lookahead: Lookahead) -> Shot:
    end = options.start + (options.generations or 0)
    area = options.region or view_bounds(lookahead.bounds_at([end]), lookahead.topology)
    size, camera = fixed_view(area, options)
    return Shot(size, 1, lambda _: FramePlan(end, camera))


def _plan_fixed_view(options: CheckedOptions, lookahead: Lookahead, generations: range) -> Shot:
    """Plan a camera that stands still, on the region or else on all that the pattern will do."""
    area = options.region or view_bounds([lookahead.bounds], lookahead.topology)
    if not options.region and area != lookahead.topology.rect:
        area = view_bounds(lookahead.bounds_at(generations), lookahead.topology)
    size, camera = fixed_view(area, options)
    return Shot(size, len(generations), lambda number: FramePlan(generations[number], camera))


def _plan_follow(options: CheckedOptions, lookahead: Lookahead, generations: range) -> Shot:
    """Plan a camera that moves and zooms to keep the pattern in view."""
    size = frame_size_or_widescreen(options)
    path = follow_path(lookahead.bounds_at(generations), size, options.zoom)

    def plan_frame(number: int) -> FramePlan:
        return FramePlan(generations[number], Camera(*path[number].tolist()))

    return Shot(size, len(generations), plan_frame)


def _plan_zoom(options: CheckedOptions, lookahead: Lookahead, generations: range) -> Shot:
    """Plan a camera that moves from the region, or from the whole pattern, to `zoom_to`."""
    assert options.zoom_to is not None
    area = options.region or view_bounds([lookahead.bounds, options.zoom_to], lookahead.topology)
    size = fixed_view(area, options)[0] if options.zoom else frame_size_or_widescreen(options)
    first_camera = Camera.fit_to(area, size)
    last_camera = Camera.fit_to(options.zoom_to, size)
    intervals = max(len(generations) - 1, 1)

    def plan_frame(number: int) -> FramePlan:
        return FramePlan(
            generations[number], first_camera.interpolate(last_camera, number / intervals)
        )

    return Shot(size, len(generations), plan_frame)


def _plan_viewer_camera(
    viewer: ViewerScript, options: CheckedOptions, lookahead: Lookahead
) -> Shot:
    """Plan the camera that a LifeViewer script sets with X, Y, ZOOM and TRACK."""
    size = options.frame_size or viewer.frame_size or frame_size_or_widescreen(options)
    fitted = Camera.fit_to(view_bounds([viewer.pattern_rect], lookahead.topology), size)
    camera = viewer.camera(fitted)
    camera = replace(camera, zoom=options.zoom or camera.zoom).snap_to_pixels(size)
    if options.output_format == "still":
        end = options.start + (options.generations or 0)
        generations = range(end, end + 1)
    else:
        generations = _frame_generations(options, lookahead)
    dx, dy = viewer.camera_velocity

    def plan_frame(number: int) -> FramePlan:
        elapsed = generations[number] - viewer.start_generation
        moved = Camera(camera.x + dx * elapsed, camera.y + dy * elapsed, camera.zoom)
        return FramePlan(generations[number], moved)

    return Shot(size, len(generations), plan_frame)


def _frame_generations(options: CheckedOptions, lookahead: Lookahead) -> range:
    """Return the generation that each frame shows, choosing the length and step if need be."""
    length = options.generations
    step = options.step
    target_frames = _TARGET_FRAME_COUNTS[options.output_format]
    if length is None:
        length = _ZOOM_FRAMES * (step or 1) if options.zoom_to else _default_length(lookahead)
        step = step or _round_step_up(length / target_frames)
    elif step is None and length > _MAX_GENERATIONS_AT_STEP_ONE:
        step = _round_step_up(length / target_frames)
        log_warning(
            f"showing one generation in {step:,} to keep the recording short; --step changes that"
        )
    step = step or 1
    check_frame_count(-(-length // step))
    return range(options.start, options.start + length, step)


def _round_step_up(min_step: float) -> int:
    """Round a step up to 1, to an even number, or to a multiple of the engines' stride.

    An even step keeps blinkers from flickering, and whole strides are the fastest to run.
    """
    if min_step <= 1:
        unit = 1
    elif min_step <= 6:
        unit = 2
    else:
        unit = stride_for(min_step)
    return unit * math.ceil(min_step / unit)


def _default_length(lookahead: Lookahead) -> int:
    """Return how many generations to record: until a methuselah settles, or a few periods."""
    if lookahead.cell_count > MAX_IDENTIFIED_CELLS:
        return _LARGE_PATTERN_GENERATIONS
    identification = lookahead.identify()
    lifespan = identification.lifespan
    if identification.kind == "settles" and lifespan is not None:
        return lifespan + max(20, lifespan // 20)
    if identification.kind == "unknown":
        return _UNKNOWN_PATTERN_GENERATIONS
    period = identification.period or 1
    min_periods = _MIN_GROWING_PERIODS if identification.kind == "grows" else 1
    return period * max(min_periods, math.ceil(_MIN_PERIODIC_GENERATIONS / period))
