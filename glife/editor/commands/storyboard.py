"""Building a camera script from views, and previewing and filming it."""

import math
import time
from dataclasses import replace
from typing import Any

from glife.core import Snapshot, centred
from glife.editor.commands.capture import ask_to_film
from glife.editor.dialogs import NameLabel
from glife.editor.editor import Editor
from glife.editor.history import SLICE_SECONDS
from glife.editor.jobs import Job
from glife.editor.shot_plan import SHOT_FRAME
from glife.editor.tab import ShotPreview
from glife.recording.overlay import mention_missing_letters
from glife.recording.script import DEFAULT_SPEED, CellLabel, Keyframe, KeyframeError, Script
from glife.render import Camera
from glife.system import InputError, Work

_KEYFRAME_GAP = 3.0  # Seconds.
_PREVIEW_FPS = 60


class Storyboard:
    """The commands that edit, preview and record the shot of whichever tab is current."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.panel_open = False

    @property
    def keyframes(self) -> list[Keyframe]:
        """Those of the document that is open."""
        return self._editor.tab.document.shot.keyframes

    @property
    def labels(self) -> list[CellLabel]:
        return self._editor.tab.document.shot.labels

    @property
    def generations(self) -> list[int]:
        """At each keyframe. It raises a KeyframeError if one cannot be reached."""
        generations, start = self._script.generations(), self._editor.tab.document.timeline.start
        if generations and generations[0] < start:
            raise KeyframeError(1, f"the shot cannot begin before the start, generation {start:,}")
        return generations

    def toggle_panel(self) -> None:
        """Show or hide the keyframes panel."""
        self.panel_open = not self.panel_open

    def ask_for_a_label(self) -> None:
        """At the cell that was right-clicked, or else amid the selection or the view."""
        editor = self._editor
        rect, camera = editor.tab.selection.rect, editor.tab.viewport.goal
        x, y = editor.tab.controller.menu_cell or (rect.centre if rect else (camera.x, camera.y))
        editor.dialogs.ask(NameLabel((math.floor(x), math.floor(y))))

    def add_label(self, text: str, cell: tuple[int, int]) -> None:
        self.labels.append(CellLabel(text, cell))
        self.panel_open = True
        self.check_the_font()

    def change_label(self, index: int, **changes: Any) -> None:
        label = replace(self.labels[index], **changes)
        if label.end is not None:
            label = replace(label, end=max(label.end, round((label.start or 0) + 0.1, 2)))
        self.labels[index] = label

    def check_the_font(self) -> None:
        texts = [key.caption for key in self.keyframes] + [label.text for label in self.labels]
        mention_missing_letters(texts, self._script.font)

    def time_by(self, index: int, *, speed: bool) -> None:
        """Give a keyframe after the first a speed in place of a generation, or the other way."""
        key, before = self.keyframes[index], self.keyframes[index - 1]
        reached = self._reached()
        steady = max(reached[index] - reached[index - 1], 0) / (key.time - before.time)
        if not speed:
            self.change(index, generation=max(reached[index - 1 : index + 1]), speed=None)
            return
        self.change(index, generation=None, speed=float(f"{steady or DEFAULT_SPEED:.3g}"))
        if index == 1 and before.speed is None:
            self.change(0, speed=self.keyframes[1].speed)

    def add(self) -> None:
        editor, last = self._editor, self.keyframes[-1] if self.keyframes else None
        camera = editor.tab.viewport.goal
        if last and editor.tab.engine.generation < (reached := self._reached()[-1]):
            raise InputError(
                f"a shot cannot go back in time; go to generation {reached:,} or later"
            )
        key = Keyframe(
            time=last.time + last.hold + _KEYFRAME_GAP if last else 0.0,
            centre=(round(float(camera.x), 2), round(float(camera.y), 2)),
            zoom=float(f"{camera.zoom * self._to_shot:.5g}"),
            generation=editor.tab.engine.generation,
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
        if index == 0 and len(self.keyframes) > 1:
            self.change(1, generation=self._reached()[1])
        del self.keyframes[index]

    def show(self, index: int) -> None:
        editor, key = self._editor, self.keyframes[index]
        if key.centre and key.zoom and not editor.tab.jobs.current:
            editor.tab.viewport.go(Camera(*key.centre, key.zoom / self._to_shot))
            editor.tab.session.go_to(self._reached()[index])

    def preview(self) -> None:
        _ = self.generations
        self._editor.tab.document.begin("Preview")
        self._editor.tab.start_job(
            Job("Previewing the shot", self._editor.tab.document.holding(self._previewing()))
        )

    def ask_to_film(self) -> None:
        first, *_, last = self.generations
        self.check_the_font()
        for edit in self._editor.tab.document.timeline.line[1:]:
            if first < edit.generation <= last:
                raise InputError(
                    f"a shot cannot film the edit at generation {edit.generation:,}; "
                    "start it there or later, or use Record the View"
                )

        def first_scene() -> Work[Snapshot]:
            document, now = self._editor.tab.document, self._editor.tab.engine.generation
            document.begin("Go To Generation")
            yield from document.go_to(first)
            pattern = yield from document.snapshot()
            yield from document.go_to(now)
            return pattern

        script = replace(
            self._script, labels=(*self._editor.tab.playback.script.labels, *self.labels)
        )
        ask_to_film(self._editor, "Film the shot", "-shot.mp4", first_scene, script=script)

    @property
    def _to_shot(self) -> float:
        """Pixels of the shot's frame to one of the view's, so that the frame shows all of it."""
        width, height = self._editor.tab.viewport.size
        return min(SHOT_FRAME[0] / width, SHOT_FRAME[1] / height)

    @property
    def _script(self) -> Script:
        return self._editor.tab.document.shot.script()

    def _reached(self) -> list[int]:
        """As `generations`, but one that lies in the past is taken as it is given."""
        keys, reached = list(self.keyframes), []
        for index, key in enumerate(keys):
            if key.generation is None or not index:
                reached.append(Script(tuple(keys[: index + 1])).generations()[-1])
            else:
                reached.append(key.generation)
                keys[index] = replace(key, generation=max(reached))
        return reached

    def _previewing(self) -> Work[None]:
        """Play the shot in the tab's own view, in real time."""
        tab = self._editor.tab
        shot = self._script.shot(tab.viewport.size, _PREVIEW_FPS, 0, centred(1, 1))
        yield from tab.document.go_to(shot.moment(0).generation)
        started = time.monotonic()
        frame = 0
        try:
            while frame < shot.frames - 1:
                frame = min(int((time.monotonic() - started) * _PREVIEW_FPS), shot.frames - 1)
                generation, camera, caption = shot.moment(frame)
                tab.set_shot_preview(ShotPreview(frame / _PREVIEW_FPS, caption))
                tab.viewport.go(camera)
                tab.viewport.arrive()
                if generation > tab.engine.generation:
                    tab.document.timeline.advance(generation - tab.engine.generation, SLICE_SECONDS)
                yield frame / shot.frames
        finally:
            tab.set_shot_preview(ShotPreview())
