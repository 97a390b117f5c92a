"""Planning a shot from a request, choosing well whatever the user left open."""

import math
from dataclasses import replace

from glife.analysis import Identification
from glife.core import Rect, Topology
from glife.engine import stride_for
from glife.recording.lookahead import LONGEST_WATCH, Cycle, Scout
from glife.recording.options import Request
from glife.recording.shot import (
    Caption,
    Moment,
    Shot,
    fixed_view,
    following,
    require_frames,
    stage,
    wide_frame,
)
from glife.recording.viewer_script import ViewerScript
from glife.recording.writers import playable_rate
from glife.render import TRAIL_MEMORY, Camera
from glife.system import InputError, notice

_IDENTIFIED_POPULATION = 5000  # Larger patterns are not run just to choose a length.
_IDENTIFIED_GENERATIONS = 12_000
_USUAL_GENERATIONS = 480
_USUAL_FRAMES = {"gif": 300, "mp4": 700, "frames": 300}
_MOST_FRAMES_UNASKED = 3600


def plan(request: Request, scout: Scout) -> Shot:
    if request.medium == "still":
        return _still(request, scout)
    if request.loop:
        return _loop(request, scout)
    generations = schedule(request, scout)
    frames = len(generations)

    if request.follow:
        size = wide_frame(request)
        path = following(scout.bounds_at(generations), size, request.cell)
        return Shot(size, frames, lambda n: Moment(generations[n], Camera(*path[n].tolist())))

    if target := request.zoom_to:
        area = request.region or stage([scout.bounds, target], scout.topology)
        size = fixed_view(area, request)[0] if request.cell else wide_frame(request)
        first, last = Camera.framing(area, size), Camera.framing(target, size)
        moves = max(frames - 1, 1)
        return Shot(size, frames, lambda n: Moment(generations[n], first.towards(last, n / moves)))

    area = request.region or stage([scout.bounds], scout.topology)
    if not request.region and area != scout.topology.rect:
        area = stage(scout.bounds_at(generations), scout.topology)
    size, camera = fixed_view(area, request)
    return Shot(size, frames, lambda n: Moment(generations[n], camera))


def _still(request: Request, scout: Scout) -> Shot:
    end = request.start + (request.generations or 0)
    area = request.region or stage(scout.bounds_at([end]), scout.topology)
    size, camera = fixed_view(area, request)
    return Shot(size, 1, lambda _: Moment(end, camera))


def schedule(request: Request, scout: Scout) -> range:
    """The generations that the frames show."""
    count, step = request.generations, request.step
    if count is None:
        count = _natural_length(scout) if not request.zoom_to else 240 * (step or 1)
        step = step or _even_step(count / _USUAL_FRAMES[request.medium])
    elif step is None and count > _MOST_FRAMES_UNASKED:
        step = _even_step(count / _USUAL_FRAMES[request.medium])
        notice(f"showing one generation in {step:,} to keep the film short; --step changes that")
    require_frames(-(-count // (step or 1)))
    return range(request.start, request.start + count, step or 1)


def _even_step(least: float) -> int:
    """An even step keeps blinkers from flickering, and whole strides are the fastest."""
    unit = 1 if least <= 1 else 2 if least <= 6 else stride_for(least)
    return unit * math.ceil(least / unit)


def _natural_length(scout: Scout) -> int:
    """Until a methuselah has settled, or a few turns of whatever repeats."""
    if scout.cell_count > _IDENTIFIED_POPULATION:
        return _USUAL_GENERATIONS
    found = scout.identify(_IDENTIFIED_GENERATIONS)
    if found.kind == "settles" and found.lifespan is not None:
        return found.lifespan + max(20, found.lifespan // 20)
    if found.kind == "unknown":
        return 4 * _USUAL_GENERATIONS
    period = found.period or 1
    return period * max(8 if found.kind == "grows" else 1, math.ceil(120 / period))


def _loop(request: Request, scout: Scout) -> Shot:
    area, first, period, (dx, dy) = request.region, request.start, 0, (0, 0)
    if area is None:
        area, period, (dx, dy) = _whole_loop(request, scout)
    size, camera = fixed_view(area, request)
    if period and scout.has_marks and (dx or dy):
        # A spaceship's envelope grows until it reaches out of view.
        first += period * math.ceil(max(camera.visible(size)[2:]) / max(abs(dx), abs(dy)))
    elif not period or scout.has_marks:
        whole = _whole_cycle(request, scout) if request.region or period else None
        first, period = scout.cycle_in(camera.visible(size), whole)
        if whole and whole.period > LONGEST_WATCH:  # Too long to see all that crosses the view.
            raise InputError(
                f"something may come round the board into view, since the whole pattern repeats "
                f"only every {whole.period:,} generations, and a loop has at most "
                f"{LONGEST_WATCH:,}; use a smaller or a square board, or film what repeats for "
                f"now with --start {first} -g {period} in place of --loop"
            )
        if period == 1 and first > request.start:
            notice(f"no change was seen in view after generation {first:,}, so the loop is a still")

    step = request.step or 1
    frames = math.lcm(period, step) // step
    require_frames(frames)
    if camera.zoom < 1:  # From afar, a change is measured against two pictures before.
        lead_in = TRAIL_MEMORY + 3 if request.look.lead_in_frames(camera.zoom) else 0
    else:
        lead_in = TRAIL_MEMORY + 1 if request.trails else 0
    first += period * math.ceil(lead_in * step / period)

    def moment(number: int) -> Moment:
        generation = first + number * step
        turns, rest = divmod(generation - request.start, period)
        # Snapping before the whole turns are added makes every turn's path the very same.
        at = Camera(camera.x + dx * rest / period, camera.y + dy * rest / period, camera.zoom)
        at = at.snapped(size)
        return Moment(generation, Camera(at.x + dx * turns, at.y + dy * turns, at.zoom))

    return Shot(size, frames, moment, lead_in)


def _whole_cycle(request: Request, scout: Scout) -> Cycle | None:
    """If every cell is known to come back to its place."""
    if scout.cell_count > _IDENTIFIED_POPULATION:
        return None
    found = scout.identify(_IDENTIFIED_GENERATIONS)
    if found.by_population or not found.period:
        return None
    period, displacement = _round_the_board(found, scout.topology)
    # Whatever settled was back in an earlier state when the watch ended.
    start = request.start + found.generations - found.period
    return None if any(displacement) else Cycle(start, period)


def _round_the_board(found: Identification, topology: Topology) -> tuple[int, tuple[int, int]]:
    """The period and the displacement, once every side that wraps is back in its place."""
    (dx, dy), width, height = found.displacement or (0, 0), topology.width, topology.height
    turns = math.lcm(*(n // math.gcd(d, n) for d, n in ((dx, width), (dy, height)) if n))
    return turns * (found.period or 1), (0 if width else turns * dx, 0 if height else turns * dy)


def _whole_loop(request: Request, scout: Scout) -> tuple[Rect, int, tuple[int, int]]:
    """What to frame, the period (0 if the frame must be watched for it) and the displacement."""
    topology = scout.topology
    if topology.width and topology.height:
        return topology.rect, 0, (0, 0)
    found = scout.identify(_IDENTIFIED_GENERATIONS)
    if found.kind == "grows" and scout.bounds:
        area = scout.bounds.grown(max(8, max(scout.bounds[2:]) // 4))
        notice(f"it grows, so the loop is of the region {','.join(map(str, area))}")
        return area, 0, (0, 0)
    if found.kind == "settles" and not found.displacement:
        settled = request.start + (found.lifespan or 0)
        notice(f"it settles at about generation {settled:,}, so the loop comes after that")
        ash = scout.bounds_at(range(settled, settled + (found.period or 1)))
        return stage(ash, topology), 0, (0, 0)
    if found.kind in ("settles", "unknown"):
        when = f"at generation {request.start + found.lifespan:,}" if found.lifespan else "later"
        raise InputError(
            "the pattern as a whole does not repeat yet, so it has no loop; "
            f"choose a region that does, or start {when}"
        )
    period, (dx, dy) = _round_the_board(found, topology)
    require_frames(period // (request.step or 1))
    seen = scout.bounds_at(range(request.start, request.start + period))
    tracked = [
        rect.moved(-round(dx * age / period), -round(dy * age / period))
        for age, rect in enumerate(seen)
        if rect
    ]
    area = stage(tracked, topology)
    if request.trails and (dx or dy):
        area = area.union(area.moved(-dx * TRAIL_MEMORY // period, -dy * TRAIL_MEMORY // period))
    return area, period, (dx, dy)


# A shot as a pattern's LifeViewer script asks for it, wherever the user has asked nothing else.

_FASTEST_GIF = 50


def timed_by(viewer: ViewerScript, request: Request) -> Request:
    if request.medium == "still":
        return request
    end = viewer.loop or (viewer.stop and viewer.stop + 1)
    if end and end > request.start and request.generations is None and not request.loop:
        request = replace(request, generations=end - request.start)
    if not (rate := viewer.steps_a_second):
        return request
    thinning = 1
    if request.medium == "gif" and rate > _FASTEST_GIF and not request.fps:
        thinning = 1 if request.step or request.loop else 3
        rate = min(rate / thinning, _FASTEST_GIF)
    step = request.step or (None if request.loop else viewer.step * thinning)
    nearest = 100 / round(100 / rate) if request.medium == "gif" else rate
    return replace(request, step=step, fps=request.fps or playable_rate(nearest, request.medium))


def framed_by(viewer: ViewerScript, request: Request, scout: Scout) -> Shot:
    free = not (request.region or request.zoom_to or request.follow or request.loop)
    if free and viewer.switches.get("AUTOFIT") and request.medium != "still":
        shot = plan(replace(request, follow=True, frame=request.frame or viewer.frame), scout)
    elif free and viewer.sets_the_view:
        shot = _from_its_camera(viewer, request, scout)
    else:
        shot = plan(request, scout)
    if not viewer.caption:
        return shot
    caption, moment = Caption(viewer.caption), shot.moment
    return replace(shot, moment=lambda number: moment(number)._replace(caption=caption))


def _from_its_camera(viewer: ViewerScript, request: Request, scout: Scout) -> Shot:
    size = request.frame or viewer.frame or wide_frame(request)
    camera = viewer.camera(Camera.framing(stage([viewer.data], scout.topology), size))
    camera = replace(camera, zoom=request.cell or camera.zoom).snapped(size)
    end = request.start + (request.generations or 0)
    generations = range(end, end + 1) if request.medium == "still" else schedule(request, scout)

    def moment(number: int) -> Moment:
        (dx, dy), age = viewer.drift, generations[number] - viewer.start
        return Moment(
            generations[number], Camera(camera.x + dx * age, camera.y + dy * age, camera.zoom)
        )

    return Shot(size, len(generations), moment)
