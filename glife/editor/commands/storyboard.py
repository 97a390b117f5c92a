"""The commands that edit, preview and record a *shot*: a video that moves through keyframes.

A *tab* holds one open document. A *job* is a long operation that is done a little in each frame. To
*scrub* is to drag through the shot's time, and the *playhead* is the time that was last previewed.
"""

import functools
import weakref
from dataclasses import replace
from typing import Any, NamedTuple

from glife.editor import keyframe_edits
from glife.editor.commands import labels, saving
from glife.editor.commands.action import Action
from glife.editor.commands.recording import ask_to_record
from glife.editor.document import Document
from glife.editor.editor import Editor
from glife.editor.envelope import iter_pattern_with_envelope
from glife.editor.film import Film, iter_pattern_before
from glife.editor.jobs import Job
from glife.editor.shot_plan import ShotPlan, rounded
from glife.recording.options import as_frame_size
from glife.recording.script import MAX_KEYFRAME_GENERATION, Keyframe
from glife.render import Size
from glife.system import InputError, Work


class UnplacedLabel(NamedTuple):
    """A new label that is waiting for a click on the cell that it is to name."""

    text: str
    follows: bool  # Whether it is to move with the object there, if that is a spaceship.


class Storyboard:
    """The commands that edit, preview and record the current tab's shot."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._panel_open = False
        self.format_open = False  # Whether the panel shows the fields for the film's format.
        self.unplaced_label: UnplacedLabel | None = None
        self._selected: weakref.WeakKeyDictionary[Document, int | None] = (
            weakref.WeakKeyDictionary()
        )
        # The plan before the latest changes of size in a row, and the plan after them.
        self._resizing: tuple[ShotPlan, ShotPlan] | None = None
        self._preview_job: weakref.ref[Job] | None = None  # The last one to play or to scrub.

    @property
    def panel_open(self) -> bool:
        """Whether the keyframes panel is shown. A document that opens with keyframes shows it."""
        tabs = self._editor.tabs
        return self._panel_open or any(tab.document.wants_keyframes_panel for tab in tabs)

    @property
    def film(self) -> Film:
        """The current document's shot, with all that its keyframes leave out filled in."""
        tab = self._editor.tab
        return tab.shot_preview.film(tab.document)

    @property
    def keyframes(self) -> tuple[Keyframe, ...]:
        """The keyframes of the current document's shot."""
        return self._editor.tab.document.shot.keyframes

    @property
    def generations(self) -> list[int]:
        """The generation at each keyframe. Raises a KeyframeError if one cannot be reached."""
        self.film.require_playable()
        return self.film.generations

    @property
    def selected(self) -> int | None:
        """The index of the keyframe whose fields the panel shows, if there is one."""
        index = self._selected.get(self._editor.tab.document)
        return index if index is not None and index < len(self.keyframes) else None

    @property
    def may_move(self) -> bool:
        """Whether the shot may move the view and the generation, since no other job is running."""
        job = self._editor.tab.jobs.current
        return job is None or (self._preview_job is not None and job is self._preview_job())

    # The panel.

    def open_panel(self) -> None:
        """Show the keyframes panel."""
        self._panel_open = True

    def toggle_panel(self) -> None:
        """Show or hide the keyframes panel. Hiding it ends any paused preview."""
        self._panel_open = not self.panel_open
        for tab in self._editor.tabs:
            tab.document.wants_keyframes_panel = False
            if not (self._panel_open or tab.shot_preview.is_playing):
                tab.shot_preview.end()

    def toggle_format(self) -> None:
        """Show or hide the panel's fields for the film's format."""
        self.format_open = not self.format_open

    def select(self, index: int | None) -> None:
        """Select the keyframe at `index`, or with None, none."""
        self._selected[self._editor.tab.document] = index

    # Editing.

    def add_keyframe(self) -> None:
        """Add and select a keyframe with the present view and generation, and open the panel.

        It goes at the playhead if the generation is still that of the playhead, and otherwise in
        order of generation.
        """
        tab = self._editor.tab
        film = self.film
        preview = tab.shot_preview
        camera = preview.framing.lock(film.shot.size)
        generation = tab.engine.generation
        if generation > MAX_KEYFRAME_GENERATION:
            raise InputError("a keyframe's generation can be at most 2^900")
        playhead = self._playhead_at(generation)
        if playhead is None:
            shot, index = keyframe_edits.insert_at_generation(film, generation, camera)
        else:
            shot, index = keyframe_edits.insert_at_time(film, playhead, camera)
        tab.document.change_shot("Add a Keyframe", shot)
        preview.end()
        preview.playhead = None if playhead is None else shot.keyframes[index].time
        self.select(index)
        self._panel_open = True

    def replace_view(self) -> None:
        """Give the selected keyframe the present view."""
        tab = self._editor.tab
        assert self.selected is not None
        camera = tab.shot_preview.framing.lock(tab.document.shot.size)
        shot = keyframe_edits.replace_view(self.film, self.selected, camera)
        tab.document.change_shot("Replace a Keyframe's View", shot)

    def change_keyframe(self, index: int, **changes: Any) -> None:
        """Change some fields of a keyframe, delaying any keyframes that would be out of order."""
        shot = keyframe_edits.change_fields(self.film, index, **changes)
        merge_key = "keyframe", index, *changes
        self._editor.tab.document.change_shot("Change a Keyframe", shot, merge_key)

    def set_timing(self, index: int, *, by_speed: bool) -> None:
        """Choose how the keyframe at `index`, which is not the first, gets its generation.

        With `by_speed`, it stores a speed in generations per second, and otherwise a generation.
        """
        shot = keyframe_edits.set_timing(self.film, index, by_speed=by_speed)
        self._editor.tab.document.change_shot("Change a Keyframe", shot)

    def remove_keyframe(self, index: int) -> None:
        """Remove a keyframe. The others keep their views."""
        selected = self.selected
        shot = keyframe_edits.remove(self.film, index)
        self._editor.tab.document.change_shot("Delete a Keyframe", shot)
        if selected is not None and selected >= index:
            self.select(selected - 1 if selected > index else None)

    def await_label_cell(self, label: UnplacedLabel) -> None:
        """Have the next click on the cells place a new label."""
        self.unplaced_label = label
        self._editor.messages.show("click the thing to label, or press Esc to cancel")

    def place_label(self, cell: labels.Cell) -> None:
        """Put the label that is waiting on a cell of the current tab."""
        label = self.unplaced_label
        self.unplaced_label = None
        if label:
            labels.add_label(self._editor.tab, label.text, cell, follows=label.follows)

    def change_format(self, **changes: Any) -> None:
        """Change the film's `size`, `fps`, `counter`, `grid` or `font`."""
        document = self._editor.tab.document
        merge_key = None if {"counter", "grid"} & changes.keys() else ("format", *changes)
        size = changes.pop("size", None)
        shot = document.shot if size is None else self._resize(as_frame_size(size))
        document.change_shot("Change the Film's Format", replace(shot, **changes), merge_key)

    # Previewing and recording.

    def go_to_keyframe(self, index: int) -> None:
        """Select a keyframe, and go to its view and generation, unless another job is running."""
        tab = self._editor.tab
        film = self.film
        self.select(index)
        if not self.may_move:
            return
        if film.is_playable and not tab.session.is_guest:
            seek = tab.shot_preview.iter_seek(tab.document, self.keyframes[index].time, ease=True)
            self._start_preview_job("Going to the keyframe", seek, "Go To Keyframe")
            return
        tab.shot_preview.framing.lock_on(film.cameras[index], film.shot.size, ease=True)
        if film.generations[index] != tab.engine.generation:
            tab.session.go_to(film.generations[index], "Go To Keyframe")

    def scrub(self, seconds: float, *, is_new_drag: bool = True) -> None:
        """Preview the frame that is nearest to a time, or the keyframe that is exactly there.

        The view moves at once, and a job brings the generation. One drag is one undo step.
        """
        tab = self._editor.tab
        film = self.film
        film.require_playable()
        if not film.is_playable or not self.may_move or tab.session.is_guest:
            return
        times = [keyframe.time for keyframe in self.keyframes]
        if seconds in times:
            self.select(times.index(seconds))
        else:
            seconds = film.nearest_frame_time(seconds)
        seek = tab.shot_preview.iter_seek(tab.document, seconds)
        self._start_preview_job("Scrubbing", seek, "Scrub the Shot" if is_new_drag else None)

    def toggle_preview(self) -> None:
        """Play the shot from the playhead in the tab's own view, or pause it."""
        tab = self._editor.tab
        preview = tab.shot_preview

        def iter_play() -> Work[None]:
            try:
                yield from preview.iter_play(tab.document)
            finally:
                if not self.panel_open:
                    preview.end()

        self.film.require_playable()
        if not preview.is_playing:
            self._start_preview_job("Previewing the shot", iter_play(), "Preview")
        elif self.panel_open:  # The generation may still be on its way to the frame.
            seek = preview.iter_seek(tab.document, preview.playhead or 0.0)
            self._start_preview_job("Pausing", seek, None)
        else:
            tab.jobs.cancel()

    def ask_to_record(self) -> None:
        """Ask for a file name, and record the shot, with the envelope if that is shown.

        Raise an InputError if the pattern was edited at a generation partway through the shot.
        """
        tab = self._editor.tab
        film = self.film
        film.require_playable()
        labels.warn_of_missing_characters(tab)
        timeline = tab.document.timeline
        start = film.recording_start(timeline)
        has_envelope = tab.envelope.is_shown_under(start.tip.rule)
        iter_read = iter_pattern_with_envelope if has_envelope else iter_pattern_before
        iter_pattern = functools.partial(iter_read, timeline, start, tab.new_engine_for)
        script = film.self_contained_script()
        script = replace(script, labels=(*tab.script_player.script.labels, *script.labels))
        ask_to_record(self._editor, "Record the shot", "-shot.mp4", iter_pattern, script=script)

    def _playhead_at(self, generation: int) -> float | None:
        """Return the playhead if the film shows `generation` there, and otherwise None."""
        playhead = self._editor.tab.shot_preview.playhead
        film = self.film
        if playhead is None or not film.is_playable or playhead > film.seconds:
            return None
        return playhead if film.plan_at(playhead).generation == generation else None

    def _resize(self, size: Size) -> ShotPlan:
        """Return the plan for a film of another size, and make the frame show what it did.

        Each change of shape leaves a margin round the old frame. So changes in a row all start from
        the same plan, and the margins do not add up.
        """
        tab = self._editor.tab
        shot = tab.document.shot
        is_in_a_row = self._resizing is not None and self._resizing[1] == shot
        original = self._resizing[0] if self._resizing and is_in_a_row else shot
        resized = original.resized(size)
        self._resizing = original, resized
        if shot.keyframes and tab.shot_preview.seconds is None:  # A preview follows by itself.
            framing = tab.shot_preview.framing
            camera = framing.lock(shot.size)
            scale_for = original.script().scale_for
            zoom = rounded(camera.zoom * scale_for(size) / scale_for(shot.size))
            framing.lock_on(replace(camera, zoom=zoom), size)
        return resized

    def _start_preview_job(self, name: str, work: Work[None], step_name: str | None) -> None:
        """Pause the run, and start a job that previews the shot.

        It begins an undo step called `step_name`, or with None, extends the present one.
        """
        tab = self._editor.tab
        tab.cancel_job_and_finish_drag()
        tab.session.set_running(False)
        if step_name:
            tab.document.begin_step(step_name)
        job = Job(name, tab.document.iter_locked(work))
        self._preview_job = weakref.ref(job)
        tab.start_job(job)


def actions(editor: Editor, storyboard: Storyboard) -> dict[str, Action]:
    """Return the actions for the shot, by name."""

    def has_length() -> bool:
        return storyboard.film.seconds > 0

    def pause_label() -> str | None:
        return "Pause the Preview" if editor.tab.shot_preview.is_playing else None

    return {
        "keyframes": Action(
            "Keyframes",
            storyboard.toggle_panel,
            checked=lambda: storyboard.panel_open,
            works_during_job=True,
        ),
        "add-keyframe": Action("Add a Keyframe Here", storyboard.add_keyframe),
        "replace-keyframe-view": Action(
            "Replace the Keyframe's View",
            storyboard.replace_view,
            lambda: storyboard.selected is not None,
        ),
        "preview-shot": Action(
            "Preview the Shot",
            storyboard.toggle_preview,
            lambda: has_length() and storyboard.may_move,
            current_label=pause_label,
            works_during_job=True,  # So that it can pause its own job.
            host_only=True,
        ),
        "save-script": Action(
            "Save the Script...",
            lambda: saving.ask_to_save_script(editor),
            lambda: has_length() or editor.tab.document.shot.labels,
        ),
        "record-shot": Action(
            "Record the Shot...", storyboard.ask_to_record, has_length, host_only=True
        ),
    }
