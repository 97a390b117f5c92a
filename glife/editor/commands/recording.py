"""Recording from the editor: screenshots, live video and loops.

A *live* recording captures the view in real time. A *loop* is an animation of one period of a
pattern. A *tab* holds one open document. A *job* is a long operation that is done a little in each
frame, and can be cancelled.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from glife.api import LoadOptions, pattern_of
from glife.core import Snapshot
from glife.core.limits import format_bytes
from glife.editor import guest_limits
from glife.editor.commands.comparing import is_comparing
from glife.editor.commands.labels import place_labels
from glife.editor.commands.saving import ask_for_file_name
from glife.editor.dialogs import Question, do_nothing
from glife.editor.editor import Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.messages import capitalise_first
from glife.recording import ShotOptions, record_source
from glife.recording.destination import Destination, output_format_of
from glife.recording.envelope_rule import with_envelope
from glife.recording.overlay import draw_labels
from glife.recording.writers import Frame, FrameWriter, keep_frames_on_error, open_writer, save_png
from glife.render import Size, Theme, palette_for
from glife.render.colours import remap_palette
from glife.system import InputError, Work, defer_interrupts

# The extensions that a file browser offers for a recording. The first is the default.
_GIF_FIRST = (".gif", ".mp4")
_MP4_FIRST = (".mp4", ".gif")
_LIVE_FPS = 25  # The frame rate of a live recording.
_GIF_SECONDS = 10  # The length at which Record a GIF stops by itself.
_MAX_LIVE_STALL_SECONDS = 0.25  # The longest freeze of the window that a live recording shows.

# A function that draws the view as it is now, without panels, at a size and in a theme.
FrameRenderer = Callable[[Size, Theme], Frame]


class LiveRecording:
    """A live recording in progress. Its size, theme and palette stay as they were at its start.

    `writer` encodes the frames, whose pixels are indices into the RGBA colours of `palette`.
    `max_seconds` is the length at which it stops by itself, or None if only the user stops it.
    """

    def __init__(
        self, writer: FrameWriter, size: Size, theme: Theme, palette: Frame, max_seconds: int | None
    ) -> None:
        self.writer = writer
        self.size = size
        self.theme = theme
        self.palette = palette
        self.max_seconds = max_seconds
        self.seconds = 0.0  # Its duration so far.
        self.frames = 0  # How many have been written.

    @property
    def is_complete(self) -> bool:
        """Whether it has reached the length at which it stops by itself."""
        return self.max_seconds is not None and self.frames >= self.max_seconds * _LIVE_FPS

    def count_frames_due(self, seconds: float) -> int:
        """Count `seconds` more as elapsed, and return how many frames must be added."""
        self.seconds += min(seconds, _MAX_LIVE_STALL_SECONDS)
        total = int(self.seconds * _LIVE_FPS) + 1
        if self.max_seconds is not None:
            self.seconds = min(self.seconds, self.max_seconds)
            total = min(total, self.max_seconds * _LIVE_FPS)
        return total - self.frames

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
            what = "the current pane as " if is_comparing(self._editor) else ""
            self._editor.messages.show(f"saved {what}{path}")

        ask_for_file_name(self._editor, "Save a screenshot", ".png", (".png",), save_screenshot)

    def toggle_recording(self) -> None:
        """Finish the live recording, or if there is none, ask for a file name and start one."""
        if recording := self.live_recording:
            self.live_recording = None
            job = Job("Finishing the recording", self._iter_finish(recording), writes_file=True)
            self._editor.tab.start_job(job, resume_after=True)
        else:
            ask_for_file_name(
                self._editor,
                "Record the view",
                ".mp4",
                _MP4_FIRST,
                self._start_open_ended_recording,
            )

    def ask_to_record_gif(self) -> None:
        """Ask for a file name, and then run the pattern and record a few seconds of the view."""
        self._require_cells()
        ask_for_file_name(self._editor, "Record a GIF", ".gif", _GIF_FIRST, self._run_and_record)

    def tick(self, seconds: float) -> None:
        """Add frames to any live recording to cover the `seconds` since the last call.

        Finish one that has reached its full length.
        """
        recording = self.live_recording
        if not recording or self._editor.dialogs.current:
            return
        if recording.is_complete:
            tab = self._editor.tab
            if not (tab.jobs.current or tab.controller.gesture):  # Finishing would cut those short.
                self.toggle_recording()
            return
        if recording.max_seconds and not self._editor.tab.engine.population:
            # The pattern has died out, so the rest would be blank.
            recording.max_seconds = min(recording.max_seconds, math.ceil(recording.seconds) + 1)
        if self._has_filled_guest_download():
            recording.max_seconds = min(recording.max_seconds or 0, math.ceil(recording.seconds))
        frames_due = recording.count_frames_due(seconds)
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
        """Ask for a file name, and record a seamless loop of the selection or the pattern.

        If nothing in it repeats and moves, offer to record the view to that file instead.
        """

        def offer_live_recording(path: Path, reason: str) -> None:
            answers = {"Record the Run": lambda: self._run_and_record(path), "Close": do_nothing}
            detail = f"glife can run it from here, and record {_GIF_SECONDS} seconds to that file."
            if not self.live_recording:
                editor.dialogs.ask(
                    Question("No loop to show", f"{capitalise_first(reason)}.", answers, detail)
                )

        editor = self._editor
        self._require_cells()
        if len(editor.tab.selection.pieces) > 1:
            raise InputError(
                "a loop cannot show a selection that lies across a joined edge; "
                "move it off the edge, or deselect it"
            )
        iter_pattern = editor.tab.document.iter_snapshot
        region = editor.tab.selection.rect
        ask_to_record(
            editor,
            "Export a loop",
            "-loop.gif",
            iter_pattern,
            on_no_animation=offer_live_recording,
            loop=True,
            region=region,
        )

    @property
    def _theme(self) -> Theme:
        """The colour theme that the view is drawn in."""
        return self._editor.appearance.theme

    def _has_filled_guest_download(self) -> bool:
        """Return whether the user is a guest in a browser, whose recording may grow no more."""
        transfers = self._editor.transfers
        return transfers.is_for_guest and transfers.unsent_bytes > guest_limits.MAX_DOWNLOAD_BYTES

    def _require_cells(self) -> None:
        """Raise an InputError if the universe is empty, since its recording would be blank."""
        if not self._editor.tab.engine.population:
            raise InputError("there are no cells to record; draw or open a pattern first")

    def _render_with_labels(self, size: Size, theme: Theme) -> Frame:
        """Draw the view with the text labels that are attached to its cells."""
        frame = self._render_frame(size, theme)
        labels = place_labels(self._editor.tab, size)
        if labels:
            frame = frame.copy()
            draw_labels(frame, labels, self._editor.tab.document.shot.script().font)
        return frame

    def _palette(self, theme: Theme) -> Frame:
        """Return the colours that `theme` has under the tab's present rule."""
        return palette_for(theme, self._editor.tab.drawn_engine.rule)

    def _run_and_record(self, path: Path) -> None:
        """Run the pattern, and start a live recording to `path` that stops by itself."""
        self._start_recording(path, _GIF_SECONDS)
        if self.live_recording:
            self._editor.tab.session.set_running(True)

    def _start_open_ended_recording(self, path: Path) -> None:
        """Start a live recording to `path` that goes on until the user stops it."""
        self._start_recording(path, None)
        if self.live_recording and not self._editor.tab.session.running:
            self._editor.messages.show("the pattern is paused; run it to record it moving")

    def _start_recording(self, path: Path, max_seconds: int | None) -> None:
        """Start a live recording of the view, to be written to `path`."""
        size = self._editor.tab.viewport.size
        if self._editor.is_browser_guest:
            max_side = guest_limits.MAX_RECORDING_SIDE
            size = min(size[0], max_side), min(size[1], max_side)
            max_seconds = max_seconds or guest_limits.MAX_RECORDING_SECONDS
        if output_format_of(path) == "mp4":  # Its encoder needs even sides.
            size = max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2)
        palette = self._palette(self._theme)
        writer = open_writer(path, size, _LIVE_FPS, palette)
        self.live_recording = LiveRecording(writer, size, self._theme, palette, max_seconds)
        self.tick(0)  # The encoder starts with the first frame.

    def _iter_finish(self, recording: LiveRecording) -> Work[None]:
        """Complete a live recording's file on a thread, and say where it was saved."""
        path = yield from iter_in_background(lambda _: recording.finish())
        _report_saved(self._editor, path, recording.frames)


def _report_saved(editor: Editor, path: Path, frame_count: int) -> None:
    """Say where a recording is, and how large."""
    summary = "1 frame" if frame_count == 1 else f"{frame_count:,} frames"
    with contextlib.suppress(OSError):  # The file may have been moved already.
        summary += f", {format_bytes(path.stat().st_size)}"
    editor.messages.show(f"saved {path}: {summary}")
    if frame_count > 1:
        editor.guide.note_recording(
            Path(path.name) if editor.transfers.is_temporary(path) else path
        )


def ask_to_record(
    editor: Editor,
    dialog_title: str,
    ending: str,
    iter_pattern: Callable[[], Work[Snapshot]],
    base_name: str = "",
    on_no_animation: Callable[[Path, str], None] | None = None,
    **shot_options: Any,
) -> None:
    """Ask for a file name, and make a recording on a thread, with an engine of its own.

    `iter_pattern` produces the pattern to record, and `shot_options` go to `ShotOptions`. The
    suggested file name is `base_name`, or by default the document's name, followed by `ending`,
    such as "-loop.gif". `on_no_animation` is called with the path and the reason if the
    recording is refused. If it is given, a recording of one frame is refused too.
    """

    tab = editor.tab

    def iter_record(path: Path) -> Work[None]:
        shows_envelope = tab.envelope.is_shown
        start = yield from iter_pattern()
        if editor.is_browser_guest and start.cells.population > guest_limits.MAX_LOOP_CELLS:
            raise InputError(
                f"a guest's loop can have at most {guest_limits.MAX_LOOP_CELLS:,} cells; "
                "select a part of the pattern"
            )
        if shows_envelope:  # The recording shows what the view does.
            start = with_envelope(start)
        theme, exposure, hexagons = editor.appearance.style_of(tab.document)
        options = ShotOptions(
            theme=theme.name,
            exposure=exposure,
            viewer_script=False,
            hexagons=hexagons,
            **shot_options,
        )
        destination = Destination.from_file_dialog(path)
        load_options = LoadOptions(memory=editor.memory_for_work(tab))
        record = functools.partial(
            record_source,
            pattern_of(start),
            destination,
            options,
            load_options,
            needs_movement=bool(on_no_animation),
            max_frames=guest_limits.MAX_LOOP_FRAMES if editor.is_browser_guest else None,
        )
        try:
            recording = yield from iter_in_background(record)
        except InputError as error:
            if on_no_animation:
                on_no_animation(path, str(error))
            raise
        _report_saved(editor, recording.path, recording.frames)

    def start_job(path: Path) -> None:
        tab.start_job(Job("Recording", iter_record(path), writes_file=True))

    extensions = _GIF_FIRST if ending.endswith(".gif") else _MP4_FIRST
    ask_for_file_name(editor, dialog_title, ending, extensions, start_job, base_name=base_name)
