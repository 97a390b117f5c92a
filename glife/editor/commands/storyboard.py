"""The commands that edit, preview and record a *shot*: a video that moves through keyframes.

A *tab* holds one open document. A *job* is a long operation that is done a little in each frame.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from glife.core import Snapshot, centred_rect
from glife.editor.commands import labels, saving
from glife.editor.commands.action import Action
from glife.editor.commands.recording import ask_to_record
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.timeline import SLICE_SECONDS
from glife.recording.script import DEFAULT_SPEED, Keyframe, KeyframeError, Script
from glife.render import Camera
from glife.system import InputError, Work

# The seconds that the camera takes to reach a new keyframe, after leaving the previous one.
_DEFAULT_KEYFRAME_GAP = 3.0
_MIN_DURATION = 0.1  # The fewest seconds that a move between keyframes may last.
_PREVIEW_FPS = 60  # The frame rate at which a shot is played in the tab's own view.


class Storyboard:
    """The commands that edit, preview and record the current tab's shot."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.panel_open = False

    @property
    def keyframes(self) -> tuple[Keyframe, ...]:
        """The keyframes of the current document's shot."""
        return self._editor.tab.document.shot.keyframes

    @property
    def generations(self) -> list[int]:
        """The generation at each keyframe. Raises a KeyframeError if one cannot be reached."""
        generations = self._script.keyframe_generations()
        start = self._editor.tab.document.timeline.start_generation
        if generations and generations[0] < start:
            raise KeyframeError(1, f"the shot cannot begin before the start, generation {start:,}")
        return generations

    def open_panel(self) -> None:
        """Show the keyframes panel."""
        self.panel_open = True

    def toggle_panel(self) -> None:
        """Show or hide the keyframes panel."""
        self.panel_open = not self.panel_open

    def set_timing(self, index: int, *, by_speed: bool) -> None:
        """Choose how the keyframe at `index`, which is not the first, gets its generation.

        With `by_speed`, it stores a speed in generations per second, and otherwise a generation.
        """
        keyframe = self.keyframes[index]
        previous = self.keyframes[index - 1]
        generations = self._unchecked_generations()
        if not by_speed:
            generation = max(generations[index - 1], generations[index])
            self.change_keyframe(index, generation=generation, speed=None)
            return
        advanced = max(generations[index] - generations[index - 1], 0)
        mean_speed = advanced / (keyframe.time - previous.time)
        rounded_speed = float(f"{mean_speed or DEFAULT_SPEED:.3g}")
        self.change_keyframe(index, generation=None, speed=rounded_speed)
        if index == 1 and previous.speed is None:
            self.change_keyframe(0, speed=self.keyframes[1].speed)

    def add_keyframe(self) -> None:
        """Append a keyframe with the present view and generation, and open the panel."""
        tab = self._editor.tab
        camera = tab.viewport.target
        seconds = 0.0
        if self.keyframes:
            last_generation = self._unchecked_generations()[-1]
            if tab.engine.generation < last_generation:
                raise InputError(
                    f"a shot cannot go back in time; go to generation {last_generation:,} or later"
                )
            last = self.keyframes[-1]
            seconds = last.time + last.hold + _DEFAULT_KEYFRAME_GAP
        keyframe = Keyframe(
            time=seconds,
            centre=(round(float(camera.x), 2), round(float(camera.y), 2)),
            zoom=float(f"{camera.zoom * self._shot_zoom_factor:.5g}"),
            generation=tab.engine.generation,
        )
        self._set_keyframes("Add a Keyframe", [*self.keyframes, keyframe])
        self.panel_open = True

    def change_keyframe(self, index: int, **changes: Any) -> None:
        """Change some fields of a keyframe, delaying any keyframes that would be out of order."""
        keyframes = list(self.keyframes)
        keyframes[index] = replace(keyframes[index], **changes)
        for later in range(max(index, 1), len(keyframes)):
            previous = keyframes[later - 1]
            earliest = round(previous.time + previous.hold + _MIN_DURATION, 3)
            keyframes[later] = replace(keyframes[later], time=max(keyframes[later].time, earliest))
        self._set_keyframes("Change a Keyframe", keyframes, ("keyframe", index, *changes))

    def change_format(self, **changes: Any) -> None:
        """Change some fields of the shot's plan that describe the film, such as its font."""
        document = self._editor.tab.document
        shot = replace(document.shot, **changes)
        document.change_shot("Change the Film's Format", shot, ("format", *changes))

    def remove_keyframe(self, index: int) -> None:
        """Remove a keyframe. A keyframe that thereby becomes the first keeps its generation."""
        keyframes = list(self.keyframes)
        if index == 0 and len(keyframes) > 1:
            keyframes[1] = replace(keyframes[1], generation=self._unchecked_generations()[1])
        del keyframes[index]
        self._set_keyframes("Delete a Keyframe", keyframes)

    def go_to_keyframe(self, index: int) -> None:
        """Move the view and the generation to those of a keyframe, unless a job is running."""
        editor = self._editor
        keyframe = self.keyframes[index]
        if keyframe.centre and keyframe.zoom and not editor.tab.jobs.current:
            editor.tab.viewport.ease_to(
                Camera(*keyframe.centre, keyframe.zoom / self._shot_zoom_factor)
            )
            editor.tab.session.go_to(self._unchecked_generations()[index])

    def preview(self) -> None:
        """Start a job that plays the shot in the tab's own view."""
        _ = self.generations  # This refuses a shot with a keyframe that cannot be reached.
        tab = self._editor.tab
        tab.document.begin_step("Preview")
        tab.start_job(Job("Previewing the shot", tab.document.iter_locked(self._iter_preview())))

    def ask_to_record(self) -> None:
        """Ask for a file name, and record the shot.

        Raise an InputError if the pattern was edited at a generation partway through the shot.
        """
        first, *_, last = self.generations
        labels.warn_of_missing_characters(self._editor.tab)
        for edit in self._editor.tab.document.timeline.branch[1:]:
            if first < edit.generation <= last:
                raise InputError(
                    f"a shot cannot run across the edit at generation {edit.generation:,}; "
                    "start it there or later, or use Record the View"
                )

        def iter_pattern() -> Work[Snapshot]:
            """Visit the shot's first generation to read it, and come back."""
            document = self._editor.tab.document
            now = document.engine.generation
            document.begin_step("Go To Generation")
            yield from document.iter_go_to_generation(first)
            pattern = yield from document.iter_snapshot()
            yield from document.iter_go_to_generation(now)
            return pattern

        script = replace(
            self._script,
            labels=(*self._editor.tab.script_player.script.labels, *self._script.labels),
        )
        ask_to_record(self._editor, "Record the shot", "-shot.mp4", iter_pattern, script=script)

    @property
    def _shot_zoom_factor(self) -> float:
        """The factor to multiply the view's zoom by, so that the view fits the video's frame."""
        width, height = self._editor.tab.viewport.size
        film_width, film_height = self._editor.tab.document.shot.size
        return min(film_width / width, film_height / height)

    @property
    def _script(self) -> Script:
        """The current document's shot, as the `Script` that the recorder takes."""
        return self._editor.tab.document.shot.script()

    def _set_keyframes(
        self, name: str, keyframes: list[Keyframe], merge_key: object = None
    ) -> None:
        """Replace the keyframes, as an undo step that `Document.change_shot` makes."""
        document = self._editor.tab.document
        document.change_shot(name, replace(document.shot, keyframes=tuple(keyframes)), merge_key)

    def _unchecked_generations(self) -> list[int]:
        """Return the generation at each keyframe, even if one is earlier than the one before."""
        keyframes = list(self.keyframes)
        generations = []
        for index, keyframe in enumerate(keyframes):
            if keyframe.generation is None or not index:
                generations.append(Script(tuple(keyframes[: index + 1])).keyframe_generations()[-1])
            else:
                generations.append(keyframe.generation)
                keyframes[index] = replace(keyframe, generation=max(generations))
        return generations

    def _iter_preview(self) -> Work[None]:
        """Play the shot in the tab's own view, in real time."""
        tab = self._editor.tab
        shot = self._script.build_shot(tab.viewport.size, _PREVIEW_FPS, 0, centred_rect(1, 1))
        yield from tab.document.iter_go_to_generation(shot.plan_frame(0).generation)
        started = time.monotonic()
        frame = 0
        try:
            while frame < shot.frame_count - 1:
                frame = min(int((time.monotonic() - started) * _PREVIEW_FPS), shot.frame_count - 1)
                generation, camera, caption = shot.plan_frame(frame)
                tab.shot_preview.show(frame / _PREVIEW_FPS, caption)
                tab.viewport.ease_to(camera)
                tab.viewport.jump_to_target()
                if generation > tab.engine.generation:
                    tab.document.timeline.advance(generation - tab.engine.generation, SLICE_SECONDS)
                yield frame / shot.frame_count
        finally:
            tab.shot_preview.end()


def actions(editor: Editor, storyboard: Storyboard) -> dict[str, Action]:
    """Return the actions for the shot, by name."""

    def shot_action(label: str, run: Callable[[], object]) -> Action:
        return Action(label, run, lambda: len(storyboard.keyframes) > 1, host_only=True)

    return {
        "keyframes": Action(
            "Keyframes",
            storyboard.toggle_panel,
            checked=lambda: storyboard.panel_open,
            works_during_job=True,
        ),
        "add-keyframe": Action("Add a Keyframe Here", storyboard.add_keyframe),
        "preview-shot": shot_action("Preview the Shot", storyboard.preview),
        "save-script": Action(
            "Save the Script...",
            lambda: saving.ask_to_save_script(editor),
            lambda: len(storyboard.keyframes) > 1 or editor.tab.document.shot.labels,
        ),
        "record-shot": shot_action("Record the Shot...", storyboard.ask_to_record),
    }
