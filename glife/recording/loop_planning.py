"""Plan a seamless loop: exactly one period, with a camera that tracks a spaceship."""

import math
from typing import NamedTuple

from glife.analysis import Identification
from glife.core import Rect, Topology
from glife.recording.framing import fixed_view, view_bounds
from glife.recording.lookahead import MAX_IDENTIFIED_CELLS, MAX_LOOP_GENERATIONS, Cycle, Lookahead
from glife.recording.options import CheckedOptions
from glife.recording.shot import FramePlan, Shot, check_frame_count
from glife.render import TRAIL_FRAMES, Camera
from glife.system import InputError, log_warning


class _LoopArea(NamedTuple):
    """The cells that a loop shows, and what is known of how they repeat."""

    rect: Rect
    period: int | None = None  # None if it has to be found by running the pattern.
    displacement: tuple[int, int] = (0, 0)  # In cells, over one period.


def plan_loop(options: CheckedOptions, lookahead: Lookahead) -> Shot:
    """Plan a shot in which the frame after the last would be the same as the first."""
    area = _LoopArea(options.region) if options.region else _choose_area(options, lookahead)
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
        snapped = Camera(x, y, camera.zoom).snap_to_pixels(size)
        moved = Camera(snapped.x + dx * periods, snapped.y + dy * periods, snapped.zoom)
        return FramePlan(generation, moved)

    return Shot(size, frame_count, plan_frame, lead_in_frames)


def _lead_in_frames(options: CheckedOptions, zoom: float) -> int:
    """Return how many frames to draw first, so that trails and change repeat with the cells."""
    if zoom < 1:  # When zoomed out, change is measured against the frame before last.
        return TRAIL_FRAMES + 3 if options.style.lead_in_frames(zoom) else 0
    return TRAIL_FRAMES + 1 if options.has_trails else 0


def _find_cycle_in_view(
    area: _LoopArea, view: Rect, options: CheckedOptions, lookahead: Lookahead
) -> Cycle:
    """Return when and how often the cells in `view` repeat, as the tracking camera sees them."""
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
    """Return the cycle in which every cell comes back to its place, or None if none is known."""
    if lookahead.cell_count > MAX_IDENTIFIED_CELLS:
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
    """Return the period and displacement after which every wrapping axis is back where it began."""
    dx, dy = identification.displacement or (0, 0)
    axes = (dx, topology.width), (dy, topology.height)
    periods = math.lcm(*(side // math.gcd(shift, side) for shift, side in axes if side))
    total_dx = 0 if topology.width else periods * dx
    total_dy = 0 if topology.height else periods * dy
    return periods * (identification.period or 1), (total_dx, total_dy)


def _choose_area(options: CheckedOptions, lookahead: Lookahead) -> _LoopArea:
    """Choose the cells to show when the user gave no region, or raise an error if none repeat."""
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
        return _LoopArea(view_bounds(ash_boxes, topology))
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
    rect = view_bounds(tracked_boxes, topology)
    if options.has_trails and (dx or dy):
        rect = rect.union(rect.moved(-dx * TRAIL_FRAMES // period, -dy * TRAIL_FRAMES // period))
    return _LoopArea(rect, period, (dx, dy))
