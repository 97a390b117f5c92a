"""A *film*: what a document's shot shows at each moment, and the pattern that it is recorded from.

A *shot* is a video whose camera and generation move through a list of keyframes. A keyframe may
leave out its view, its generation or its speed, which then follow from the keyframes before it, or
from the pattern at the start of the document's *timeline*: its history of edits and generations.
"""

import bisect
import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from glife.core import Rect, Snapshot, centred_rect
from glife.editor.document import Document
from glife.editor.parts import NewEngine
from glife.editor.timeline import Position, Timeline, iter_replay
from glife.recording.options import DEFAULT_FPS, DEFAULT_GIF_FPS
from glife.recording.planning import rect_showing_all
from glife.recording.script import KeyframeError, Script
from glife.recording.shot import Caption, FramePlan
from glife.render import TRAIL_FRAMES, Camera
from glife.system import InputError, Work


class Film:
    """The present plan of a document's shot, with all that its keyframes leave out filled in.

    With `hexagonal`, its cameras draw the cells as hexagons. Cameras and captions are in the film's
    own pixels. A film does not follow later changes, so use it only while `is_of` is true.
    """

    def __init__(self, document: Document, *, hexagonal: bool) -> None:
        self.shot = document.shot
        self.script = self.shot.script()
        self.fps = self.shot.fps or DEFAULT_FPS
        self.start_generation = document.timeline.start_generation
        self._first_change = document.last_change_in_first_generation
        self._hexagonal = hexagonal
        # The generation at each keyframe, even if one is earlier than the one before.
        self.generations = self.script.keyframe_generations(self.start_generation, check=False)
        self.cameras: list[Camera] = self.script.keyframe_cameras(
            self.shot.size, _initial_view(document), hexagonal=hexagonal
        )
        self.captions: list[Caption] = self.script.keyframe_captions(self.shot.size)

    @cached_property
    def error(self) -> KeyframeError | None:
        """The error for the first keyframe whose generation cannot be reached, if there is one."""
        start = self.start_generation
        if self.generations and self.generations[0] < start:
            return KeyframeError(1, f"the shot cannot begin before the start, generation {start:,}")
        try:
            self.script.keyframe_generations(start)
        except KeyframeError as error:
            return error
        return None

    @property
    def is_playable(self) -> bool:
        """Whether there are keyframes, and each can be reached."""
        return bool(self.shot.keyframes) and not self.error

    @property
    def seconds(self) -> float:
        """The length in seconds."""
        return self.script.seconds if self.shot.keyframes else 0.0

    def is_of(self, document: Document, *, hexagonal: bool) -> bool:
        """Return whether this is still the film that these arguments would make."""
        return (
            document.shot is self.shot
            and document.last_change_in_first_generation is self._first_change
            and hexagonal == self._hexagonal
        )

    def require_playable(self) -> None:
        """Raise a KeyframeError if some keyframe's generation cannot be reached."""
        if self.error:
            raise KeyframeError(self.error.number, str(self.error))

    def plan_at(self, seconds: float) -> FramePlan:
        """Return what the film shows at a time."""
        return self._planner(seconds)

    def nearest_frame_time(self, seconds: float) -> float:
        """Return the time of the frame that is nearest to `seconds`."""
        if seconds >= self.seconds:
            return self.seconds
        return self.script.frame_time(max(round(seconds * self.fps), 0), self.fps)

    def time_of_generation(self, generation: int) -> float:
        """Return the time of the first frame that shows `generation` or a later one."""

        def generation_of(number: int) -> int:
            return self.plan_at(self.script.frame_time(number, self.fps)).generation

        numbers = range(self.script.frame_count(self.fps))
        first = bisect.bisect_left(numbers, generation, key=generation_of)
        return self.script.frame_time(first, self.fps)

    def speed_at(self, seconds: float) -> float:
        """Return the generations a second at a time, or on arriving at a keyframe there."""
        return self.script.speed_at(seconds, self.start_generation)

    def self_contained_script(self) -> Script:
        """Return the script with its first view and generation, which the pattern may have set."""
        first, *rest = self.shot.keyframes
        first = replace(first, generation=self.generations[0])
        if not first.region:
            camera = self.cameras[0]
            first = replace(first, centre=(float(camera.x), float(camera.y)), zoom=camera.zoom)
        return replace(self.script, keyframes=(first, *rest))

    def recording_start(self, timeline: Timeline) -> Position:
        """Return the state from which to record. Raise an InputError if the film spans an edit.

        That is a little before the first frame, so that the recorder can build up the trails.
        """
        first = self.generations[0]
        last = self.plan_at(self.seconds).generation
        for edit in timeline.branch[1:]:
            if first < edit.generation <= last:
                raise InputError(
                    f"a shot cannot run across the edit at generation {edit.generation:,}; "
                    "start it there or later, or use Record the View"
                )
        last_edit = [edit for edit in timeline.branch if edit.generation <= first][-1]
        # This allows for the lowest frame rate that a format may choose, and for any rounding.
        longest_step = self.plan_at(2 / min(self.fps, DEFAULT_GIF_FPS)).generation - first + 1
        return Position(last_edit, max(first - TRAIL_FRAMES * longest_step, last_edit.generation))

    @cached_property
    def _planner(self) -> Callable[[float], FramePlan]:
        """The recorder's own function from a time to what is shown."""
        size = self.shot.size
        return self.script.build_planner(size, self.fps, self.start_generation, self.cameras)


def iter_pattern_before(
    timeline: Timeline, position: Position, new_engine: NewEngine
) -> Work[Snapshot]:
    """Return a pattern that reaches `position` just by running, leaving the timeline where it is.

    That is a checkpoint, with any edits that follow it replayed on an engine from `new_engine`.
    """
    branch = position.tip.branch()
    checkpoint = timeline.checkpoints.latest(branch, position.generation)
    edits = branch[checkpoint.change.depth + 1 :]
    if not edits:
        return checkpoint.snapshot
    with contextlib.closing(new_engine(checkpoint.snapshot)) as engine:
        yield from engine.iter_restore(checkpoint.snapshot)
        yield from iter_replay(engine, edits, edits[-1].generation)
        return (yield from engine.iter_save())


def _initial_view(document: Document) -> Rect:
    """Return the cells that the recorder shows until a keyframe says otherwise."""
    first = next(iter(document.shot.keyframes), None)
    if not first or first.region or (first.centre and first.zoom):
        return centred_rect(1, 1)  # It is never shown, and reading a giant pattern would be slow.
    _, pattern = document.starting_state()
    return rect_showing_all([pattern.bounds], pattern.topology)
