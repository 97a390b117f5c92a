"""Inserting, changing and removing a shot's keyframes, as functions that return a new plan.

A keyframe inherits what it leaves out from those before it. So an edit fills in the following
keyframe's view, where that would otherwise change too. Each function's `film` is the shot before
the edit, and a `camera` has its zoom in the film's pixels.
"""

import bisect
from dataclasses import replace
from typing import Any

from glife.editor.film import Film
from glife.editor.shot_plan import ShotPlan, rounded
from glife.recording.script import DEFAULT_SPEED, Keyframe
from glife.render import Camera

# The seconds that the camera takes to reach a new keyframe, after leaving the previous one.
_DEFAULT_GAP = 3.0
_MIN_GAP = 0.1  # The fewest seconds that a move between keyframes may last.
_TIME_DECIMALS = 3


def insert_at_time(film: Film, seconds: float, camera: Camera) -> tuple[ShotPlan, int]:
    """Return the plan with a new keyframe at a time in the film, and that keyframe's index."""
    keyframes = film.shot.keyframes
    index = bisect.bisect(keyframes, seconds, key=lambda keyframe: keyframe.time)
    # A frame's generation may have been rounded down, to before that of its keyframe.
    generation = max(film.plan_at(seconds).generation, film.generations[max(index - 1, 0)])
    keyframe = _with_view(Keyframe(seconds, generation=generation), camera)
    if not _has_room(film, index, seconds):
        return _insert(film, index, keyframe), index
    if keyframes[min(index, len(keyframes) - 1)].generation is None:
        # A point on the ramp between two speeds leaves that ramp as it is.
        keyframe = replace(keyframe, generation=None, speed=rounded(film.speed_at(seconds)))
    return _insert(film, index, keyframe), index


def insert_at_generation(film: Film, generation: int, camera: Camera) -> tuple[ShotPlan, int]:
    """Return the plan with a new keyframe in order of generation, and that keyframe's index.

    Between two keyframes, it gets the time at which the film reaches its generation.
    """
    generations = film.generations
    later = (index for index, other in enumerate(generations) if other > generation)
    index = next(later, len(generations))
    if index == len(generations):
        seconds = film.seconds
    elif index and film.is_playable and generation > generations[index - 1]:
        seconds = film.time_of_generation(generation)
    else:
        seconds = film.shot.keyframes[max(index - 1, 0)].time
    keyframe = _with_view(Keyframe(seconds, generation=generation), camera)
    return _insert(film, index, keyframe), index


def replace_view(film: Film, index: int, camera: Camera) -> ShotPlan:
    """Return the plan with another view at one keyframe."""
    keyframes = _keyframes_with_own_view(film, index + 1)
    keyframes[index] = _with_view(keyframes[index], camera)
    return replace(film.shot, keyframes=tuple(keyframes))


def change_fields(film: Film, index: int, **changes: Any) -> ShotPlan:
    """Return the plan with some fields of a keyframe changed, and any that it overtakes delayed."""
    keyframes = list(film.shot.keyframes)
    keyframes[index] = replace(keyframes[index], **changes)
    for later in range(max(index, 1), len(keyframes)):
        previous = keyframes[later - 1]
        earliest = round(previous.time + previous.hold + _MIN_GAP, _TIME_DECIMALS)
        keyframes[later] = replace(keyframes[later], time=max(keyframes[later].time, earliest))
    return replace(film.shot, keyframes=tuple(keyframes))


def set_timing(film: Film, index: int, *, by_speed: bool) -> ShotPlan:
    """Return the plan in which a keyframe, not the first, sets a speed or else a generation."""
    keyframes = list(film.shot.keyframes)
    previous, keyframe = keyframes[index - 1 : index + 1]
    advanced = max(film.generations[index] - film.generations[index - 1], 0)
    if by_speed:
        mean_speed = advanced / (keyframe.time - previous.time)
        speed = float(f"{mean_speed or DEFAULT_SPEED:.3g}")
        keyframes[index] = replace(keyframe, generation=None, speed=speed)
        if index == 1 and previous.speed is None:
            keyframes[0] = replace(previous, speed=speed)
    else:
        generation = film.generations[index - 1] + advanced
        keyframes[index] = replace(keyframe, generation=generation, speed=None)
    return replace(film.shot, keyframes=tuple(keyframes))


def remove(film: Film, index: int) -> ShotPlan:
    """Return the plan without a keyframe. If it was the first, the shot begins at the next."""
    keyframes = _keyframes_with_own_view(film, index + 1)
    removed = keyframes.pop(index)
    if index == len(keyframes):
        return replace(film.shot, keyframes=tuple(keyframes))
    following = keyframes[index]
    following = replace(
        following,
        caption_size=following.caption_size or removed.caption_size,
        caption_place=following.caption_place or removed.caption_place,
    )
    is_first = index == 0
    starts_a_ramp = is_first and len(keyframes) > 1 and keyframes[1].generation is None
    if following.speed is None and (following.generation is None or starts_a_ramp):
        following = replace(following, speed=rounded(film.speed_at(following.time)))
    if is_first:
        following = replace(following, generation=film.generations[1])
    keyframes[index] = following
    shot = replace(film.shot, keyframes=tuple(keyframes))
    return shot.delayed(0, removed.time - following.time) if is_first else shot


def _insert(film: Film, index: int, keyframe: Keyframe) -> ShotPlan:
    """Return the plan with a keyframe inserted at `index`.

    It keeps its time if there is room for it there. Otherwise the shot is lengthened for it.
    """
    keyframes = _keyframes_with_own_view(film, index)
    if index == 0 and keyframes:  # Only a first keyframe can have both a generation and a speed.
        keyframes[0] = replace(keyframes[0], generation=film.generations[0], speed=None)
    shot = replace(film.shot, keyframes=tuple(keyframes))
    if _has_room(film, index, keyframe.time):
        shot, keyframe = _share_move(film, shot, index, keyframe)
    else:
        keyframe = replace(keyframe, time=_time_in_new_gap(film, index, keyframe.time))
        shot = shot.delayed(index, _DEFAULT_GAP)
    keyframes = [*shot.keyframes[:index], keyframe, *shot.keyframes[index:]]
    shot = replace(shot, keyframes=tuple(keyframes))
    if keyframe.generation is None:
        return shot
    return _with_generations_kept(film, shot, index)


def _has_room(film: Film, index: int, seconds: float) -> bool:
    """Return whether a new keyframe at `index` can have this time, without moving any other."""
    keyframes = film.shot.keyframes
    if index == 0:
        return False
    end = keyframes[index].time if index < len(keyframes) else film.seconds
    margin = _MIN_GAP - 1e-9  # A sum of times has a rounding error.
    return keyframes[index - 1].time + margin <= seconds <= end - margin


def _share_move(
    film: Film, shot: ShotPlan, index: int, keyframe: Keyframe
) -> tuple[ShotPlan, Keyframe]:
    """Prepare `shot` and a `keyframe` for its insertion at `index`, part way through a move.

    The caption goes on showing, and a hold that it interrupts ends in time for it.
    """
    keyframes = list(shot.keyframes)
    previous = keyframes[index - 1]
    time = round(keyframe.time, _TIME_DECIMALS)
    longest_hold = max(round(time - previous.time - _MIN_GAP, _TIME_DECIMALS), 0.0)
    keyframes[index - 1] = replace(previous, hold=min(previous.hold, longest_hold))
    keyframe = replace(keyframe, time=time, caption=previous.caption)
    if index < len(keyframes):
        keyframe = replace(keyframe, easing=keyframes[index].easing)
    else:
        keyframe = replace(keyframe, hold=round(film.seconds - time, _TIME_DECIMALS))
    return replace(shot, keyframes=tuple(keyframes)), keyframe


def _time_in_new_gap(film: Film, index: int, wanted_seconds: float) -> float:
    """Return the time of a new keyframe at `index`, for which the later ones are delayed."""
    keyframes = film.shot.keyframes
    if not keyframes:
        return 0.0
    if index == 0:
        return keyframes[0].time
    if index < len(keyframes) and wanted_seconds > keyframes[index].time - _MIN_GAP:
        return keyframes[index].time
    previous = keyframes[index - 1]
    return round(previous.time + previous.hold + _DEFAULT_GAP, _TIME_DECIMALS)


def _with_generations_kept(film: Film, shot: ShotPlan, inserted: int) -> ShotPlan:
    """Return `shot` with the keyframes after the `inserted` one at the generations that they had.

    One that sets a speed is given its generation instead, if the speed no longer leads there.
    """
    for index, generation in enumerate(film.generations[inserted:], inserted + 1):
        keyframes = list(shot.keyframes)
        if keyframes[index].generation is not None:
            continue
        reached = shot.script().keyframe_generations(film.start_generation, check=False)[index]
        if reached != generation:
            keyframes[index] = replace(keyframes[index], generation=generation, speed=None)
            shot = replace(shot, keyframes=tuple(keyframes))
    return shot


def _keyframes_with_own_view(film: Film, index: int) -> list[Keyframe]:
    """Return the keyframes, of which any at `index` has been given the view that it inherited."""
    keyframes = list(film.shot.keyframes)
    if index < len(keyframes) and not keyframes[index].region:
        keyframes[index] = _with_view(keyframes[index], film.cameras[index])
    return keyframes


def _with_view(keyframe: Keyframe, camera: Camera) -> Keyframe:
    """Return a keyframe with the centre and the zoom of a camera."""
    centre = float(camera.x), float(camera.y)
    return replace(keyframe, centre=centre, zoom=camera.zoom, region=None)
