"""Recording from the editor: screenshots, live video, loops, and shots planned with keyframes.

A *live* recording captures the view in real time. A *loop* is an animation of one period of a
pattern. A *shot* is a video whose camera and generation move through a list of keyframes. A *tab*
holds one open document. A *job* is a long operation that is done a little in each frame, and can be
cancelled.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from glife.api import LoadOptions, pattern_of
from glife.core import Snapshot, centred_rect
from glife.editor.commands.saving import ask_for_file_name
from glife.editor.dialogs import AddLabel
from glife.editor.document import SHOT_FRAME_SIZE
from glife.editor.editor import Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.tab import ShotPreview
from glife.editor.timeline import SLICE_SECONDS
from glife.recording import ShotOptions, record_source
from glife.recording.destination import Destination, output_format_of
from glife.recording.overlay import draw_labels, warn_of_missing_glyphs
from glife.recording.script import DEFAULT_SPEED, CellLabel, Keyframe, KeyframeError, Script
from glife.recording.writers import Frame, FrameWriter, keep_frames_on_error, open_writer, save_png
from glife.render import Camera, Size, Theme, palette_for
from glife.render.camera import Coordinate
from glife.render.colours import remap_palette
from glife.system import InputError, Work, defer_interrupts

# The extensions that a file browser offers for a recording. The first is the default.
_GIF_FIRST = (".gif", ".mp4")
_MP4_FIRST = (".mp4", ".gif")
_LIVE_FPS = 25  # The frame rate of a live recording.
_MAX_LIVE_STALL_SECONDS = 0.25  # The longest freeze of the window that a live recording shows.

# A function that draws the view as it is now, without panels, at a size and in a theme.
FrameRenderer = Callable[[Size, Theme], Frame]

# The seconds that the camera takes to reach a new keyframe, after leaving the previous one.
_DEFAULT_KEYFRAME_GAP = 3.0
_MIN_DURATION = 0.1  # The fewest seconds that a move between keyframes, or a label, may last.
_PREVIEW_FPS = 60  # The frame rate at which a shot is played in the tab's own view.


class LiveRecording:
    """A live recording in progress. Its size, theme and palette stay as they were at its start.

    `writer` encodes the frames, whose pixels are indices into the RGBA colours of `palette`.
    """

    def __init__(self, writer: FrameWriter, size: Size, theme: Theme, palette: Frame) -> None:
        self.writer = writer
        self.size = size
        self.theme = theme
        self.palette = palette
        self.seconds = 0.0  # Its duration so far.
        self.frames = 0  # How many have been written.

    def finish(self) -> Path:
        """Complete the file and return its path. The encoder is freed even if that fails."""
        try:
            return self.writer.finish()
        finally:
            self.writer.abandon()


class Capture:
    """The commands that record what the view shows: screenshots, live video and loops."""

    def __init__(self, editor: Editor, render_frame: FrameRenderer) -> None:
        self._editor = editor
        self._render_frame = render_frame
        self.live_recording: LiveRecording | None = None

    def ask_to_screenshot(self) -> None:
        """Ask for a file name, and save the view there as a PNG."""

        def save_screenshot(path: Path) -> None:
            frame = self._render_with_labels(self._editor.tab.viewport.size, self._theme)
            save_png(path, frame, self._palette(self._theme))
            self._editor.tab.document.save_points.forget(path)
            self._editor.messages.show(f"saved {path}")

        ask_for_file_name(self._editor, "Save a screenshot", ".png", (".png",), save_screenshot)

    def toggle_recording(self) -> None:
        """Finish the live recording, or if there is none, ask for a file name and start one."""
        if recording := self.live_recording:
            self.live_recording = None
            job = Job("Finishing the recording", self._iter_finish(recording), writes_file=True)
            self._editor.tab.start_job(job, resume_after=True)
        else:
            ask_for_file_name(
                self._editor, "Record the view", ".mp4", _MP4_FIRST, self._start_recording
            )

    def tick(self, seconds: float) -> None:
        """Add frames to any live recording to cover the `seconds` since the last call."""
        recording = self.live_recording
        if not recording or self._editor.dialogs.current:
            return
        recording.seconds += min(seconds, _MAX_LIVE_STALL_SECONDS)
        frames_due = int(recording.seconds * _LIVE_FPS) + 1 - recording.frames
        if frames_due > 0:
            with (
                defer_interrupts(),
                self._editor.messages.report_errors(),
                contextlib.ExitStack() as on_failure,
            ):
                self.live_recording = None  # It stays so if the encoder fails.
                on_failure.callback(recording.writer.abandon)
                with keep_frames_on_error(recording.writer):
                    frame = self._render_with_labels(recording.size, recording.theme)
                    frame = remap_palette(frame, self._palette(recording.theme), recording.palette)
                    for _ in range(frames_due):
                        recording.writer.add(frame)
                recording.frames += frames_due
                self.live_recording = recording
                on_failure.pop_all()

    def close(self) -> None:
        """Finish any live recording at once, because the editor is closing."""
        if recording := self.live_recording:
            self.live_recording = None
            with defer_interrupts():
                recording.finish()

    def ask_to_export_loop(self) -> None:
        """Ask for a file name, and record a seamless loop of the selection or the pattern."""
        editor = self._editor
        iter_pattern = editor.tab.document.iter_snapshot
        region = editor.tab.selection.rect
        ask_to_record(editor, "Export a loop", "-loop.gif", iter_pattern, loop=True, region=region)

    @property
    def _theme(self) -> Theme:
        """The colour theme that the view is drawn in."""
        return self._editor.appearance.theme

    def _render_with_labels(self, size: Size, theme: Theme) -> Frame:
        """Draw the view with the text labels that are attached to its cells."""
        frame = self._render_frame(size, theme)
        labels = self._editor.tab.place_labels(size)
        if labels:
            frame = frame.copy()
            draw_labels(frame, labels, self._editor.tab.document.shot.script().font)
        return frame

    def _palette(self, theme: Theme) -> Frame:
        """Return the colours that `theme` has under the tab's present rule."""
        return palette_for(theme, self._editor.tab.engine.rule)

    def _start_recording(self, path: Path) -> None:
        """Start a live recording of the view, to be written to `path`."""
        size = self._editor.tab.viewport.size
        if output_format_of(path) == "mp4":  # Its encoder needs even sides.
            size = max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2)
        palette = self._palette(self._theme)
        writer = open_writer(path, size, _LIVE_FPS, palette)
        self.live_recording = LiveRecording(writer, size, self._theme, palette)
        self.tick(0)  # The encoder starts with the first frame.

    def _iter_finish(self, recording: LiveRecording) -> Work[None]:
        """Complete a live recording's file on a thread, and say where it was saved."""
        path = yield from iter_in_background(lambda _: recording.finish())
        self._editor.messages.show(f"saved {path}")


def ask_to_record(
    editor: Editor,
    dialog_title: str,
    ending: str,
    iter_pattern: Callable[[], Work[Snapshot]],
    base_name: str = "",
    **shot_options: Any,
) -> None:
    """Ask for a file name, and make a recording on a thread, with an engine of its own.

    `iter_pattern` produces the pattern to record, and `shot_options` go to `ShotOptions`. The
    suggested file name is `base_name`, or by default the document's name, followed by `ending`,
    such as "-loop.gif".
    """

    def iter_record(path: Path) -> Work[None]:
        start = yield from iter_pattern()
        appearance = editor.appearance
        options = ShotOptions(
            theme=appearance.theme.name,
            exposure=appearance.exposure,
            viewer_script=False,
            hexagons=editor.settings.hexagons,
            **shot_options,
        )
        destination = Destination.from_file_dialog(path)
        load_options = LoadOptions(memory=editor.memory)
        recording = yield from iter_in_background(
            functools.partial(record_source, pattern_of(start), destination, options, load_options)
        )
        editor.messages.show(f"saved {recording.path}: {recording.frames:,} frames")

    def start_job(path: Path) -> None:
        editor.tab.start_job(Job("Recording", iter_record(path), writes_file=True))

    extensions = _GIF_FIRST if ending.endswith(".gif") else _MP4_FIRST
    ask_for_file_name(editor, dialog_title, ending, extensions, start_job, base_name=base_name)


class Storyboard:
    """The commands that edit, preview and record the current tab's shot."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.panel_open = False

    @property
    def keyframes(self) -> list[Keyframe]:
        """The keyframes of the current document's shot."""
        return self._editor.tab.document.shot.keyframes

    @property
    def labels(self) -> list[CellLabel]:
        """The text labels that the current document's shot attaches to cells."""
        return self._editor.tab.document.shot.labels

    @property
    def generations(self) -> list[int]:
        """The generation at each keyframe. Raises a KeyframeError if one cannot be reached."""
        generations = self._script.keyframe_generations()
        start = self._editor.tab.document.timeline.start_generation
        if generations and generations[0] < start:
            raise KeyframeError(1, f"the shot cannot begin before the start, generation {start:,}")
        return generations

    def toggle_panel(self) -> None:
        """Show or hide the keyframes panel."""
        self.panel_open = not self.panel_open

    def ask_for_label(self) -> None:
        """Ask for a label on the right-clicked cell, or the middle of the selection or view."""
        tab = self._editor.tab
        point: tuple[Coordinate, Coordinate]
        if tab.controller.menu_cell:
            point = tab.controller.menu_cell
        elif tab.selection.rect:
            point = tab.selection.rect.centre
        else:
            point = tab.viewport.target.x, tab.viewport.target.y
        self._editor.dialogs.ask(AddLabel((math.floor(point[0]), math.floor(point[1]))))

    def add_label(self, text: str, cell: tuple[int, int]) -> None:
        """Add a label on a cell, and open the keyframes panel."""
        self.labels.append(CellLabel(text, cell))
        self.panel_open = True
        self.warn_of_missing_glyphs()

    def change_label(self, index: int, **changes: Any) -> None:
        """Change some fields of a label, keeping its end after its start."""
        label = replace(self.labels[index], **changes)
        if label.end is not None:
            label = replace(label, end=max(label.end, round((label.start or 0) + _MIN_DURATION, 2)))
        self.labels[index] = label

    def warn_of_missing_glyphs(self) -> None:
        """Warn if the shot's font lacks a character of any caption or label."""
        texts = [keyframe.caption for keyframe in self.keyframes] + [
            label.text for label in self.labels
        ]
        warn_of_missing_glyphs(texts, self._script.font)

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
        self.keyframes.append(keyframe)
        self.panel_open = True

    def change_keyframe(self, index: int, **changes: Any) -> None:
        """Change some fields of a keyframe, delaying any keyframes that would be out of order."""
        keyframes = self.keyframes
        keyframes[index] = replace(keyframes[index], **changes)
        for later in range(max(index, 1), len(keyframes)):
            previous = keyframes[later - 1]
            earliest = round(previous.time + previous.hold + _MIN_DURATION, 3)
            keyframes[later] = replace(keyframes[later], time=max(keyframes[later].time, earliest))

    def remove_keyframe(self, index: int) -> None:
        """Remove a keyframe. A keyframe that thereby becomes the first keeps its generation."""
        if index == 0 and len(self.keyframes) > 1:
            self.change_keyframe(1, generation=self._unchecked_generations()[1])
        del self.keyframes[index]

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
        self.warn_of_missing_glyphs()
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
            self._script, labels=(*self._editor.tab.script_player.script.labels, *self.labels)
        )
        ask_to_record(self._editor, "Record the shot", "-shot.mp4", iter_pattern, script=script)

    @property
    def _shot_zoom_factor(self) -> float:
        """The factor to multiply the view's zoom by, so that the view fits the video's frame."""
        width, height = self._editor.tab.viewport.size
        return min(SHOT_FRAME_SIZE[0] / width, SHOT_FRAME_SIZE[1] / height)

    @property
    def _script(self) -> Script:
        """The current document's shot, as the `Script` that the recorder takes."""
        return self._editor.tab.document.shot.script()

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
                tab.set_shot_preview(ShotPreview(frame / _PREVIEW_FPS, caption))
                tab.viewport.ease_to(camera)
                tab.viewport.jump_to_target()
                if generation > tab.engine.generation:
                    tab.document.timeline.advance(generation - tab.engine.generation, SLICE_SECONDS)
                yield frame / shot.frame_count
        finally:
            tab.set_shot_preview(ShotPreview())
