"""Recording from the editor: screenshots, live video, loops, and shots planned with keyframes."""

import contextlib
import functools
import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from glife.api import pattern_of
from glife.core import Snapshot, centred
from glife.editor.commands.saving import ask_for_name
from glife.editor.dialogs import NameLabel
from glife.editor.document import SHOT_FRAME
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.editor.tab import ShotPreview
from glife.editor.timeline import SLICE_SECONDS
from glife.recording import record
from glife.recording.destination import Destination, medium_of
from glife.recording.overlay import add_labels, mention_missing_letters
from glife.recording.script import DEFAULT_SPEED, CellLabel, Keyframe, KeyframeError, Script
from glife.recording.writers import Film, Frame, keeping_frames, open_film, save_picture
from glife.render import Camera, Size, Theme, palette_for
from glife.render.colours import repainted
from glife.system import InputError, Work, interrupts_held
from glife.system.tasks import Progress

_FILMS = (".gif", ".mp4")
_LIVE_FPS = 25

# Draws the view as it is now, without panels, at a size and in a theme.
Photographer = Callable[[Size, Theme], Frame]

_KEYFRAME_GAP = 3.0  # Seconds.
_PREVIEW_FPS = 60


class LiveRecording:
    """A live recording in progress. Its size, theme and palette stay as they were at its start."""

    def __init__(self, film: Film, size: Size, theme: Theme, palette: Frame) -> None:
        self.film, self.size, self.theme, self.palette = film, size, theme, palette
        self.seconds, self.frames = 0.0, 0

    def finish(self) -> Path:
        try:
            return self.film.finish()
        finally:
            self.film.abandon()


class Capture:
    def __init__(self, editor: Editor, photograph: Photographer) -> None:
        self._editor, self._photograph = editor, photograph
        self.live_recording: LiveRecording | None = None

    def ask_to_screenshot(self) -> None:
        def shoot(path: Path) -> None:
            size, theme = self._editor.tab.viewport.size, self._theme
            save_picture(path, self._labelled(size, theme), self._palette(theme))
            self._editor.tab.document.save_points.forget(path)
            self._editor.messages.show(f"saved {path}")

        ask_for_name(self._editor, "Save a screenshot", ".png", (".png",), shoot)

    def toggle_recording(self) -> None:
        if take := self.live_recording:
            self.live_recording = None
            finishing = Job("Finishing the film", self._finishing(take), writes=True)
            self._editor.tab.start_job(finishing, resume=True)
        else:
            ask_for_name(self._editor, "Record the view", ".mp4", _FILMS[::-1], self._start_take)

    def tick(self, seconds: float) -> None:
        """Add the frames that the clock has made due, so that the film plays at true speed."""
        if not (take := self.live_recording) or self._editor.dialogs.current:
            return
        take.seconds += min(seconds, 0.25)
        due = int(take.seconds * _LIVE_FPS) + 1 - take.frames
        if due > 0:
            with (
                interrupts_held(),
                self._editor.messages.report_errors(),
                contextlib.ExitStack() as on_failure,
            ):
                self.live_recording = None  # It stays so if the encoder fails.
                on_failure.callback(take.film.abandon)
                with keeping_frames(take.film):
                    frame = self._labelled(take.size, take.theme)
                    frame = repainted(frame, self._palette(take.theme), take.palette)
                    for _ in range(due):
                        take.film.add(frame)
                self.live_recording, take.frames = take, take.frames + due
                on_failure.pop_all()

    def close(self) -> None:
        if take := self.live_recording:
            self.live_recording = None
            with interrupts_held():
                take.finish()

    def ask_to_export_loop(self) -> None:
        editor = self._editor
        scene, region = editor.tab.document.snapshot, editor.tab.selection.rect
        ask_to_film(editor, "Export a loop", "-loop.gif", scene, loop=True, region=region)

    @property
    def _theme(self) -> Theme:
        return self._editor.appearance.theme

    def _labelled(self, size: Size, theme: Theme) -> Frame:
        frame = self._photograph(size, theme)
        if labels := self._editor.tab.place_labels(size):
            add_labels(frame := frame.copy(), labels, self._editor.tab.document.shot.script().font)
        return frame

    def _palette(self, theme: Theme) -> Frame:
        return palette_for(theme, self._editor.tab.engine.rule)

    def _start_take(self, path: Path) -> None:
        size = self._editor.tab.viewport.size
        if medium_of(path) == "mp4":
            size = max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2)
        palette = self._palette(self._theme)
        self.live_recording = LiveRecording(
            open_film(path, size, _LIVE_FPS, palette), size, self._theme, palette
        )
        self.tick(0)  # The encoder starts with the first frame.

    def _finishing(self, take: LiveRecording) -> Work[None]:
        path = yield from in_background(lambda _: take.finish())
        self._editor.messages.show(f"saved {path}")


def ask_to_film(
    editor: Editor,
    title: str,
    ending: str,
    scene: Callable[[], Work[Snapshot]],
    subject: str = "",
    **wishes: Any,
) -> None:
    """Once there is a name, `record` films the scene on a thread, with an engine of its own."""

    def filming(path: Path) -> Work[None]:
        pattern, look = pattern_of((yield from scene())), editor.appearance
        wishes.update(theme=look.theme.name, exposure=look.exposure, viewer_script=False)
        destination = Destination.confirmed(path)
        film = functools.partial(record, pattern, destination, memory=editor.memory, **wishes)
        made = yield from in_background(
            lambda on_progress: film(
                progress=lambda stage, done, total: on_progress(Progress(stage, done, total))
            )
        )
        editor.messages.show(f"saved {made.path}: {made.frames:,} frames")

    extensions = _FILMS if ending.endswith(_FILMS[0]) else _FILMS[::-1]
    ask_for_name(
        editor,
        title,
        ending,
        extensions,
        lambda path: editor.tab.start_job(Job("Recording", filming(path), writes=True)),
        subject=subject,
    )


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
        rect, camera = editor.tab.selection.rect, editor.tab.viewport.target
        x, y = editor.tab.controller.menu_cell or (rect.centre if rect else (camera.x, camera.y))
        editor.dialogs.ask(NameLabel((math.floor(x), math.floor(y))))

    def add_label(self, text: str, cell: tuple[int, int]) -> None:
        self.labels.append(CellLabel(text, cell))
        self.panel_open = True
        self.warn_of_missing_glyphs()

    def change_label(self, index: int, **changes: Any) -> None:
        label = replace(self.labels[index], **changes)
        if label.end is not None:
            label = replace(label, end=max(label.end, round((label.start or 0) + 0.1, 2)))
        self.labels[index] = label

    def warn_of_missing_glyphs(self) -> None:
        texts = [key.caption for key in self.keyframes] + [label.text for label in self.labels]
        mention_missing_letters(texts, self._script.font)

    def set_timing(self, index: int, *, speed: bool) -> None:
        """Give a keyframe after the first a speed in place of a generation, or the other way."""
        key, before = self.keyframes[index], self.keyframes[index - 1]
        reached = self._reached()
        steady = max(reached[index] - reached[index - 1], 0) / (key.time - before.time)
        if not speed:
            self.change_keyframe(index, generation=max(reached[index - 1 : index + 1]), speed=None)
            return
        self.change_keyframe(index, generation=None, speed=float(f"{steady or DEFAULT_SPEED:.3g}"))
        if index == 1 and before.speed is None:
            self.change_keyframe(0, speed=self.keyframes[1].speed)

    def add_keyframe(self) -> None:
        editor, last = self._editor, self.keyframes[-1] if self.keyframes else None
        camera = editor.tab.viewport.target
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

    def change_keyframe(self, index: int, **changes: Any) -> None:
        """Later keyframes are pushed on as far as they must be to stay in order."""
        keys = self.keyframes
        keys[index] = replace(keys[index], **changes)
        for number in range(max(index, 1), len(keys)):
            earliest = round(keys[number - 1].time + keys[number - 1].hold + 0.1, 3)
            keys[number] = replace(keys[number], time=max(keys[number].time, earliest))

    def remove_keyframe(self, index: int) -> None:
        if index == 0 and len(self.keyframes) > 1:
            self.change_keyframe(1, generation=self._reached()[1])
        del self.keyframes[index]

    def go_to_keyframe(self, index: int) -> None:
        editor, key = self._editor, self.keyframes[index]
        if key.centre and key.zoom and not editor.tab.jobs.current:
            editor.tab.viewport.ease_to(Camera(*key.centre, key.zoom / self._to_shot))
            editor.tab.session.go_to(self._reached()[index])

    def preview(self) -> None:
        _ = self.generations
        self._editor.tab.document.begin_step("Preview")
        self._editor.tab.start_job(
            Job("Previewing the shot", self._editor.tab.document.iter_locked(self._previewing()))
        )

    def ask_to_film(self) -> None:
        first, *_, last = self.generations
        self.warn_of_missing_glyphs()
        for edit in self._editor.tab.document.timeline.line[1:]:
            if first < edit.generation <= last:
                raise InputError(
                    f"a shot cannot film the edit at generation {edit.generation:,}; "
                    "start it there or later, or use Record the View"
                )

        def first_scene() -> Work[Snapshot]:
            document, now = self._editor.tab.document, self._editor.tab.engine.generation
            document.begin_step("Go To Generation")
            yield from document.iter_go_to(first)
            pattern = yield from document.snapshot()
            yield from document.iter_go_to(now)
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
        yield from tab.document.iter_go_to(shot.moment(0).generation)
        started = time.monotonic()
        frame = 0
        try:
            while frame < shot.frames - 1:
                frame = min(int((time.monotonic() - started) * _PREVIEW_FPS), shot.frames - 1)
                generation, camera, caption = shot.moment(frame)
                tab.set_shot_preview(ShotPreview(frame / _PREVIEW_FPS, caption))
                tab.viewport.ease_to(camera)
                tab.viewport.jump_to_target()
                if generation > tab.engine.generation:
                    tab.document.timeline.advance(generation - tab.engine.generation, SLICE_SECONDS)
                yield frame / shot.frames
        finally:
            tab.set_shot_preview(ShotPreview())
