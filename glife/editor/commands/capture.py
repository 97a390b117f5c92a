"""Recording from the editor: what is on screen, a loop, or a screenshot."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from glife.api import pattern_of
from glife.core import Snapshot
from glife.editor.commands.saving import ask_for_name
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.recording import record
from glife.recording.destination import Destination, medium_of
from glife.recording.overlay import add_labels
from glife.recording.writers import Film, Frame, keeping_frames, open_film, save_picture
from glife.render import Size, Theme, palette_for
from glife.render.colours import repainted
from glife.system import Work, interrupts_held
from glife.system.tasks import Progress

_FILMS = (".gif", ".mp4")
_LIVE_FPS = 25

# Draws the view as it is now, without panels, at a size and in a theme.
Photographer = Callable[[Size, Theme], Frame]


class _Take:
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
        self.take: _Take | None = None

    def ask_to_screenshot(self) -> None:
        def shoot(path: Path) -> None:
            size, theme = self._editor.tab.viewport.size, self._theme
            save_picture(path, self._labelled(size, theme), self._palette(theme))
            self._editor.tab.document.holdings.forget(path)
            self._editor.messages.say(f"saved {path}")

        ask_for_name(self._editor, "Save a screenshot", ".png", (".png",), shoot)

    def toggle_recording(self) -> None:
        if take := self.take:
            self.take = None
            finishing = Job("Finishing the film", self._finishing(take), writes=True)
            self._editor.tab.start_job(finishing, resume=True)
        else:
            ask_for_name(self._editor, "Record the view", ".mp4", _FILMS[::-1], self._start_take)

    def tick(self, seconds: float) -> None:
        """Add the frames that the clock has made due, so that the film plays at true speed."""
        if not (take := self.take) or self._editor.dialogs.current:
            return
        take.seconds += min(seconds, 0.25)
        due = int(take.seconds * _LIVE_FPS) + 1 - take.frames
        if due > 0:
            with (
                interrupts_held(),
                self._editor.messages.guarded(),
                contextlib.ExitStack() as on_failure,
            ):
                self.take = None  # It stays so if the encoder fails.
                on_failure.callback(take.film.abandon)
                with keeping_frames(take.film):
                    frame = self._labelled(take.size, take.theme)
                    frame = repainted(frame, self._palette(take.theme), take.palette)
                    for _ in range(due):
                        take.film.add(frame)
                self.take, take.frames = take, take.frames + due
                on_failure.pop_all()

    def close(self) -> None:
        if take := self.take:
            self.take = None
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
        self.take = _Take(open_film(path, size, _LIVE_FPS, palette), size, self._theme, palette)
        self.tick(0)  # The encoder starts with the first frame.

    def _finishing(self, take: _Take) -> Work[None]:
        path = yield from in_background(lambda _: take.finish())
        self._editor.messages.say(f"saved {path}")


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
        editor.messages.say(f"saved {made.path}: {made.frames:,} frames")

    extensions = _FILMS if ending.endswith(_FILMS[0]) else _FILMS[::-1]
    ask_for_name(
        editor,
        title,
        ending,
        extensions,
        lambda path: editor.tab.start_job(Job("Recording", filming(path), writes=True)),
        subject=subject,
    )
