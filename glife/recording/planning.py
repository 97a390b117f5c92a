"""Plan a shot from the options and a LifeViewer script, choosing whatever they leave open.

A *shot* is the plan of a recording: the generation and the camera of each frame. A *zoom* is in
pixels per cell, and the *step* is the number of generations from one frame to the next. `lookahead`
runs the pattern in advance, to learn where it goes and when it repeats. `viewer` is the LifeViewer
script in the pattern's comments. A *loop* is a recording that repeats with no visible jump, and a
*still* is a single picture. The output format "frames" is a series of numbered PNG files. A range
called `generations` has the generation that each frame shows.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from glife.analysis import Identification
from glife.core import Rect, Topology, centred_rect
from glife.core.hexagons import drawn_size, shear
from glife.engine import stride_for
from glife.recording.lookahead import MAX_IDENTIFIED_CELLS, MAX_LOOP_GENERATIONS, Cycle, Lookahead
from glife.recording.options import CheckedOptions, as_frame_size
from glife.recording.shot import Caption, FramePlan, Shot, check_frame_count, scene_rect
from glife.recording.viewer_script import ViewerScript
from glife.recording.writers import MAX_GIF_FPS, nearest_gif_fps
from glife.render import TRAIL_FRAMES, Camera, Size
from glife.render.camera import MIN_EVEN_ZOOM
from glife.system import InputError, log_warning

# Frame sizes and cameras.

# The default 16:9 frame size in pixels, by output format.
_WIDESCREEN_SIZES = {
    "gif": (640, 360),
    "mp4": (1280, 720),
    "frames": (1280, 720),
    "still": (1280, 720),
}
# The most pixels on the longer side of a frame that has the pattern's aspect ratio, by output
# format. An MP4 is 16:9 instead.
_FITTED_FRAME_LONG_SIDES = {"gif": 640, "frames": 1280, "still": 1280}
_MAX_AUTOMATIC_ZOOM = 32  # The largest zoom that glife chooses by itself.
_EMPTY_SCENE = centred_rect(8, 8)  # The rectangle that is shown if the pattern has no cells.

# The number of frames on each side over which a tracking camera's path is averaged.
_SMOOTHING_RADIUS_FRAMES = 30
_FOLLOW_MARGIN_FACTOR = 1.12  # The factor by which a tracking camera enlarges the bounding box.
_FOLLOW_MARGIN_CELLS = 3  # The cells that a tracking camera then adds on each side.


def rect_showing_all(boxes: Iterable[Rect | None], topology: Topology) -> Rect:
    """Return the rectangle of cells to show so that all of these bounding boxes are in view.

    That is the whole of a finite board, unless the boxes are tiny on it. Otherwise it is the union
    of the boxes, with a margin.
    """
    nonempty = [box for box in boxes if box]
    union = functools.reduce(Rect.union, nonempty) if nonempty else None
    scene = scene_rect(union, topology)
    if scene == topology.rect:
        return topology.rect
    scene = scene or _EMPTY_SCENE
    return scene.grown(max(2, max(scene.width, scene.height) // 30))


def frame_size_or_widescreen(options: CheckedOptions) -> Size:
    """Return the frame size that the user gave, or else the output format's 16:9 default."""
    return options.frame_size or _WIDESCREEN_SIZES[options.output_format]


def fixed_view(area: Rect, options: CheckedOptions) -> tuple[Size, Camera]:
    """Return a frame size and a stationary camera that show `area`.

    Where the options leave the choice open, a cell is a whole number of pixels wide.
    """
    zoom = options.zoom
    size = options.frame_size
    drawn_sides = drawn_size(area.width, area.height, hexagonal=options.hexagonal)
    if zoom is None and (size or options.output_format == "mp4"):
        size = frame_size_or_widescreen(options)
        zoom = Camera.fit_to(area, size, hexagonal=options.hexagonal).zoom
        if options.region is None:
            zoom = _round_zoom_down(zoom, options)
    elif zoom is None:
        long_side = _FITTED_FRAME_LONG_SIDES[options.output_format]
        fitting_zoom = long_side / max(drawn_sides)
        zoom = _round_zoom_down(fitting_zoom, options)
    if size is None:
        size = as_frame_size([max(1, round(side * zoom)) for side in drawn_sides])
    return size, Camera(*area.centre, zoom, options.hexagonal).snap_to_pixels(size)


def follow_path(
    boxes: Sequence[Rect | None], size: Size, fixed_zoom: float | None, *, hexagonal: bool = False
) -> NDArray[np.float64]:
    """Return a tracking camera's smooth path, which keeps each frame's bounding box in view.

    The array has a row of (x, y, zoom) for each frame. With `fixed_zoom` the camera only pans.
    `size` is the frame's, in pixels, and `hexagonal` says that the cells are drawn as hexagons.
    """
    # Where the pattern is empty, the camera keeps to its latest box.
    latest = next((box for box in boxes if box), _EMPTY_SCENE)
    filled = []
    for box in boxes:
        latest = box or latest
        filled.append(latest)
    rects = np.array(filled, np.float64)
    box_centres = rects[:, :2] + rects[:, 2:] / 2
    travel = _smooth(box_centres - box_centres[0], mode="reflect", reflect_type="odd")
    camera_centres = box_centres[0] + travel
    if fixed_zoom:
        return np.column_stack([camera_centres, np.full(len(rects), fixed_zoom)])

    off_centre = box_centres - camera_centres
    if hexagonal:
        off_centre = np.column_stack(shear(*off_centre.T))
    drawn_sizes = np.column_stack(drawn_size(rects[:, 2], rects[:, 3], hexagonal=hexagonal))
    radii = abs(off_centre) + drawn_sizes / 2
    cells_per_pixel = (radii * _FOLLOW_MARGIN_FACTOR + _FOLLOW_MARGIN_CELLS) / np.divide(size, 2)
    log_scales = np.pad(np.log(cells_per_pixel.max(axis=1)), _SMOOTHING_RADIUS_FRAMES, mode="edge")
    # An average of running maxima is never below the value itself, so nothing leaves the frame.
    maxima = sliding_window_view(log_scales, 2 * _SMOOTHING_RADIUS_FRAMES + 1).max(axis=1)
    zooms = np.minimum(np.exp(-_smooth(maxima[:, None], mode="edge")), _MAX_AUTOMATIC_ZOOM)
    return np.column_stack([camera_centres, zooms])


def _smooth(values: NDArray[np.float64], **pad_options: Any) -> NDArray[np.float64]:
    """Average each column over nearby rows, under a Hann window. `pad_options` go to `np.pad`."""
    radius = _SMOOTHING_RADIUS_FRAMES
    window = np.hanning(2 * radius + 1)
    window /= window.sum()
    padded = np.pad(values, [(radius, radius), (0, 0)], **pad_options)
    return np.column_stack([np.convolve(column, window, "valid") for column in padded.T])


def _round_zoom_down(zoom: float, options: CheckedOptions) -> float:
    """Round a zoom down to a whole number of pixels per cell, unless it is below 1."""
    if zoom < 1:
        return zoom
    # An even width is sharper in an MP4, which stores colour for pairs of pixels, and for hexagons,
    # whose rows are half a cell apart.
    is_better_even = options.output_format == "mp4" or options.hexagonal
    unit = 2 if is_better_even and zoom >= MIN_EVEN_ZOOM else 1
    return min(unit * math.floor(zoom / unit), _MAX_AUTOMATIC_ZOOM)


# Seamless loops.


class _LoopArea(NamedTuple):
    """The cells that a loop shows, and what is known of how they repeat."""

    rect: Rect
    period: int | None = None  # None if it has to be found by running the pattern.
    displacement: tuple[int, int] = (0, 0)  # How far a spaceship moves in one period, in cells.


def plan_loop(options: CheckedOptions, lookahead: Lookahead) -> Shot:
    """Plan a shot in which the frame after the last would be the same as the first.

    The camera moves with a spaceship.
    """
    area = _LoopArea(options.region) if options.region else _choose_loop_area(options, lookahead)
    dx, dy = area.displacement
    size, camera = fixed_view(area.rect, options)
    first, period = _find_cycle_in_view(area, camera.visible_cells(size), options, lookahead)

    step = options.step or 1
    frame_count = math.lcm(period, step) // step
    check_frame_count(frame_count)
    lead_in_frames = _lead_in_frames(options, camera.zoom)
    first += period * math.ceil(lead_in_frames * step / period)

    def plan_frame(number: int) -> FramePlan:
        generation = first + number * step
        periods, phase = divmod(generation - options.start, period)
        # Snapping before the whole periods are added makes the path in each period the very same.
        x = camera.x + dx * phase / period
        y = camera.y + dy * phase / period
        snapped = replace(camera, x=x, y=y).snap_to_pixels(size)
        return FramePlan(generation, snapped.moved(dx * periods, dy * periods))

    return Shot(size, frame_count, plan_frame, lead_in_frames)


def _lead_in_frames(options: CheckedOptions, zoom: float) -> int:
    """Return how many frames to render and discard before a loop, so that it has no seam.

    A frame depends on earlier ones: dead cells leave fading trails, and a zoomed-out view is
    coloured by how fast its density is changing.
    """
    if zoom < 1:  # When zoomed out, change is measured against the frame before last.
        return TRAIL_FRAMES + 3 if options.style.lead_in_frames(zoom) else 0
    return TRAIL_FRAMES + 1 if options.has_trails else 0


def _find_cycle_in_view(
    area: _LoopArea, view: Rect, options: CheckedOptions, lookahead: Lookahead
) -> Cycle:
    """Return when and how often the cells in `view` repeat, for a camera that moves with `area`."""
    dx, dy = area.displacement
    if area.period and not lookahead.has_history_states:
        return Cycle(options.start, area.period)
    if area.period and (dx or dy):
        # A spaceship's envelope grows until it reaches out of view.
        periods = math.ceil(max(view.width, view.height) / max(abs(dx), abs(dy)))
        return Cycle(options.start + periods * area.period, area.period)

    whole_cycle = None
    if options.region or area.period:
        whole_cycle = _whole_pattern_cycle(options, lookahead)
    cycle = lookahead.find_cycle(view, whole_cycle)
    # Such a period is too long to see everything that crosses the view.
    if whole_cycle and whole_cycle.period > MAX_LOOP_GENERATIONS:
        raise InputError(
            f"something may come round the board into view, since the whole pattern repeats "
            f"only every {whole_cycle.period:,} generations, and a loop has at most "
            f"{MAX_LOOP_GENERATIONS:,}; use a smaller or a square board, or record what repeats "
            f"for now with --start {cycle.start} -g {cycle.period} in place of --loop"
        )
    if cycle.period == 1 and cycle.start > options.start:
        log_warning(
            f"no change was seen in view after generation {cycle.start:,}, so the loop is a still"
        )
    return cycle


def _whole_pattern_cycle(options: CheckedOptions, lookahead: Lookahead) -> Cycle | None:
    """Return the start and period of the whole pattern's repetition in place, if that is known."""
    if lookahead.nonempty_cell_count > MAX_IDENTIFIED_CELLS:
        return None
    identification = lookahead.identify()
    if identification.by_population or not identification.period:
        return None
    period, displacement = _period_on_board(identification, lookahead.topology)
    # Whatever settled was back in an earlier state when the identification ended.
    start = options.start + identification.generations - identification.period
    return None if any(displacement) else Cycle(start, period)


def _period_on_board(
    identification: Identification, topology: Topology
) -> tuple[int, tuple[int, int]]:
    """Return a pattern's period and displacement, allowing for a board whose edges wrap round.

    A spaceship's period is extended until the ship is back where it began on each wrapping axis.
    """
    dx, dy = identification.displacement or (0, 0)
    axes = (dx, topology.width), (dy, topology.height)
    periods = math.lcm(*(side // math.gcd(shift, side) for shift, side in axes if side))
    total_dx = 0 if topology.width else periods * dx
    total_dy = 0 if topology.height else periods * dy
    return periods * (identification.period or 1), (total_dx, total_dy)


def _choose_loop_area(options: CheckedOptions, lookahead: Lookahead) -> _LoopArea:
    """Choose the cells that a loop shows if the user gave no region. Raise if none repeat."""
    topology = lookahead.topology
    if topology.width and topology.height:
        return _LoopArea(topology.rect)
    identification = lookahead.identify()
    bounds = lookahead.bounds
    lifespan = identification.lifespan
    if identification.kind == "grows" and bounds:
        rect = bounds.grown(max(8, max(bounds.width, bounds.height) // 4))
        log_warning(f"the pattern grows, so the loop is of the region {','.join(map(str, rect))}")
        return _LoopArea(rect)
    if identification.kind == "settles" and not identification.displacement:
        settled = options.start + (lifespan or 0)
        log_warning(
            f"the pattern settles at about generation {settled:,}, so the loop comes after that"
        )
        ash_boxes = lookahead.bounds_at(range(settled, settled + (identification.period or 1)))
        return _LoopArea(rect_showing_all(ash_boxes, topology))
    if identification.kind in ("settles", "unknown"):
        when = f"at generation {options.start + lifespan:,}" if lifespan else "later"
        raise InputError(
            "the pattern as a whole does not repeat yet, so it has no loop; "
            f"choose a region that does, or start {when}"
        )

    period, (dx, dy) = _period_on_board(identification, topology)
    check_frame_count(period // (options.step or 1))
    boxes = lookahead.bounds_at(range(options.start, options.start + period))
    tracked_boxes = [
        box.moved(-round(dx * phase / period), -round(dy * phase / period))
        for phase, box in enumerate(boxes)
        if box
    ]
    rect = rect_showing_all(tracked_boxes, topology)
    if options.has_trails and (dx or dy):
        rect = rect.union(rect.moved(-dx * TRAIL_FRAMES // period, -dy * TRAIL_FRAMES // period))
    return _LoopArea(rect, period, (dx, dy))


# Whole shots.

_LARGE_PATTERN_GENERATIONS = 480  # The default length for a pattern that is too large to classify.
_UNKNOWN_PATTERN_GENERATIONS = 1920  # The default length for a pattern of unknown behaviour.
_MIN_PERIODIC_GENERATIONS = 120  # The shortest default length for a pattern that repeats.
_MIN_SPREADING_GENERATIONS = 40  # The shortest default length under a rule of a very long range.
_MIN_GROWING_PERIODS = 8  # A gun or a puffer is shown for at least so many periods.
_ZOOM_FRAMES = 240  # The default number of frames in a shot that zooms to a region.
# The number of frames to aim for when glife chooses the step, by output format.
_TARGET_FRAME_COUNTS = {"gif": 300, "mp4": 700, "frames": 300}
# The longest run, of a length that the user gave, for which the default step is 1.
_MAX_GENERATIONS_AT_STEP_ONE = 3600
# If a LifeViewer script's frame rate is too high for a GIF, its step is multiplied by this, and its
# frame rate divided.
_FAST_GIF_STEP_FACTOR = 3


def plan_shot(options: CheckedOptions, lookahead: Lookahead) -> Shot:
    """Plan the still, loop, tracking shot, zoom or fixed view that the options ask for."""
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

    An option that the user gave takes precedence over the script.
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
    """Plan a shot as `plan_shot` does, with the LifeViewer script's caption and camera.

    The script's camera is used only if no option sets the view.
    """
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
    """Plan a single frame, of the last generation."""
    end = options.start + (options.generations or 0)
    area = options.region or rect_showing_all(lookahead.bounds_at([end]), lookahead.topology)
    size, camera = fixed_view(area, options)
    return Shot(size, 1, lambda _: FramePlan(end, camera))


def _plan_fixed_view(options: CheckedOptions, lookahead: Lookahead, generations: range) -> Shot:
    """Plan a stationary camera on the user's region, or else on all that the pattern reaches."""
    area = options.region or rect_showing_all([lookahead.bounds], lookahead.topology)
    if not options.region and area != lookahead.topology.rect:
        area = rect_showing_all(lookahead.bounds_at(generations), lookahead.topology)
    size, camera = fixed_view(area, options)
    return Shot(size, len(generations), lambda number: FramePlan(generations[number], camera))


def _plan_follow(options: CheckedOptions, lookahead: Lookahead, generations: range) -> Shot:
    """Plan a camera that moves and zooms to keep the pattern in view."""
    size = frame_size_or_widescreen(options)
    boxes = lookahead.bounds_at(generations)
    path = follow_path(boxes, size, options.zoom, hexagonal=options.hexagonal)

    def plan_frame(number: int) -> FramePlan:
        x, y, zoom = path[number].tolist()
        return FramePlan(generations[number], Camera(x, y, zoom, options.hexagonal))

    return Shot(size, len(generations), plan_frame)


def _plan_zoom(options: CheckedOptions, lookahead: Lookahead, generations: range) -> Shot:
    """Plan a camera that moves from the region, or the whole pattern, to `options.zoom_to`."""
    assert options.zoom_to is not None
    area = options.region or rect_showing_all(
        [lookahead.bounds, options.zoom_to], lookahead.topology
    )
    size = fixed_view(area, options)[0] if options.zoom else frame_size_or_widescreen(options)
    first_camera = Camera.fit_to(area, size, hexagonal=options.hexagonal)
    last_camera = Camera.fit_to(options.zoom_to, size, hexagonal=options.hexagonal)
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
    area = rect_showing_all([viewer.pattern_rect], lookahead.topology)
    fitted = Camera.fit_to(area, size, hexagonal=options.hexagonal)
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
        return FramePlan(generations[number], camera.moved(dx * elapsed, dy * elapsed))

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
    """Round generations a frame up to 1, 2, 4 or 6, and above 6 to a multiple of 8 or more.

    An even step keeps blinkers from flickering, and the engines run those multiples fastest.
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
    if lookahead.nonempty_cell_count > MAX_IDENTIFIED_CELLS:
        return _shortened_for_reach(_LARGE_PATTERN_GENERATIONS, lookahead)
    identification = lookahead.identify()
    lifespan = identification.lifespan
    if identification.kind == "settles" and lifespan is not None:
        return lifespan + max(20, lifespan // 20)
    if identification.kind == "unknown":
        return _shortened_for_reach(_UNKNOWN_PATTERN_GENERATIONS, lookahead)
    period = identification.period or 1
    min_periods = _MIN_GROWING_PERIODS if identification.kind == "grows" else 1
    return period * max(min_periods, math.ceil(_MIN_PERIODIC_GENERATIONS / period))


def _shortened_for_reach(generations: int, lookahead: Lookahead) -> int:
    """Shorten a default length for a long-range pattern that may spread without limit.

    In the full length it could cover billions of cells.
    """
    if lookahead.topology.bounded:  # A long-range rule's board is finite.
        return generations
    return max(generations // lookahead.reach, _MIN_SPREADING_GENERATIONS)
