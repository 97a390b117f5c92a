"""Building a camera script from views, and previewing and filming it."""

import time
from dataclasses import replace
from typing import Any

from glife.core import Snapshot, centred
from glife.editor.commands.capture import ask_to_film
from glife.editor.document import SHOT_FRAME
from glife.editor.editor import Editor
from glife.editor.history import SLICE_SECONDS
from glife.editor.jobs import Job
from glife.recording.script import Keyframe, Script
from glife.render import Camera
from glife.system import InputError, Work

_KEYFRAME_GAP = 3.0  # Seconds.
_PREVIEW_FPS = 60


class Storyboard:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.caption = ""  # Of the preview.
        self.panel_open = False

    @property
    def keyframes(self) -> list[Keyframe]:
        """Those of the document that is open."""
        return self._editor.document.keyframes

    def add(self) -> None:
        editor, last = self._editor, self.keyframes[-1] if self.keyframes else None
        camera = editor.viewport.goal
        if last and last.generation is not None and editor.engine.generation < last.generation:
            raise InputError(
                f"a shot cannot go back in time; go to generation {last.generation:,} or later"
            )
        key = Keyframe(
            time=last.time + last.hold + _KEYFRAME_GAP if last else 0.0,
            centre=(round(float(camera.x), 2), round(float(camera.y), 2)),
            zoom=float(f"{camera.zoom * self._to_shot:.5g}"),
            generation=editor.engine.generation,
        )
        self.keyframes.append(key)
        self.panel_open = True

    def change(self, index: int, **changes: Any) -> None:
        """Later keyframes are pushed on as far as they must be to stay in order."""
        keys = self.keyframes
        keys[index] = replace(keys[index], **changes)
        for number in range(max(index, 1), len(keys)):
            earliest = round(keys[number - 1].time + keys[number - 1].hold + 0.1, 3)
            keys[number] = replace(keys[number], time=max(keys[number].time, earliest))

    def remove(self, index: int) -> None:
        del self.keyframes[index]

    def show(self, index: int) -> None:
        editor, key = self._editor, self.keyframes[index]
        if key.centre and key.zoom and not editor.jobs.current:
            editor.viewport.go(Camera(*key.centre, key.zoom / self._to_shot))
            editor.go_to(key.generation or 0)

    def preview(self) -> None:
        self._editor.document.begin("Preview")
        self._editor.start(
            Job("Previewing the shot", self._editor.document.holding(self._previewing()))
        )

    def ask_to_film(self) -> None:
        first, last = (self.keyframes[end].generation or 0 for end in (0, -1))
        for edit in self._editor.document.timeline.line[1:]:
            if first < edit.generation <= last:
                raise InputError(
                    f"a shot cannot film the edit at generation {edit.generation:,}; "
                    "start it there or later, or use Record the View"
                )

        def first_scene() -> Work[Snapshot]:
            document, now = self._editor.document, self._editor.engine.generation
            document.begin("Go To Generation")
            yield from document.go_to(first)
            pattern = yield from document.snapshot()
            yield from document.go_to(now)
            return pattern

        ask_to_film(self._editor, "Film the shot", "-shot.mp4", first_scene, script=self._script)

    @property
    def _to_shot(self) -> float:
        """Pixels of the shot's frame to one of the view's, so that the frame shows all of it."""
        width, height = self._editor.viewport.size
        return min(SHOT_FRAME[0] / width, SHOT_FRAME[1] / height)

    @property
    def _script(self) -> Script:
        return self._editor.document.script(self._editor.settings.theme)

    def _previewing(self) -> Work[None]:
        editor, size = self._editor, self._editor.viewport.size
        shot = self._script.shot(size, _PREVIEW_FPS, 0, centred(1, 1), editor.engine.stride)
        yield from editor.document.go_to(shot.moment(0).generation)
        started, number = time.monotonic(), 0
        try:
            while number < shot.frames - 1:
                number = min(int((time.monotonic() - started) * _PREVIEW_FPS), shot.frames - 1)
                generation, camera, self.caption = shot.moment(number)
                editor.viewport.go(camera)
                editor.viewport.arrive()
                if behind := max(generation - editor.engine.generation, 0):
                    editor.document.timeline.advance(behind, SLICE_SECONDS)
                yield number / shot.frames
        finally:
            self.caption = ""
