"""Recording from the editor: what is on screen, a loop, a screenshot, or a shot of keyframes."""

import contextlib
import functools
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from glife.core.pattern import Pattern
from glife.core.rect import centred
from glife.editor.commands.saving import ask_for_name
from glife.editor.document import SHOT_FRAME
from glife.editor.editor import Editor
from glife.editor.history.timeline import SLICE_SECONDS
from glife.editor.jobs import Work, in_background
from glife.recording import record
from glife.recording.script import Keyframe, Script
from glife.recording.writers import Film, Frame, medium_of, open_film, save_picture
from glife.render.camera import Camera, Size
from glife.render.themes import THEMES, Theme
from glife.system import InputError, interrupts_held

_FILMS = (".gif", ".mp4")
_LIVE_FPS = 25
_KEYFRAME_GAP = 3.0  # Seconds.

# Draws the view as it is now, without panels, at a size and in a theme.
Photographer = Callable[[Size, Theme], Frame]


class _Take:
    """A live recording in progress. Its size and theme stay as they were at its start."""

    def __init__(self, film: Film, size: Size, theme: Theme) -> None:
        self.film, self.size, self.theme = film, size, theme
        self.seconds, self.frames = 0.0, 0

    def finish(self) -> Path:
        try:
            return self.film.finish()
        finally:
            self.film.abandon()


class Studio:
    def __init__(self, editor: Editor, photograph: Photographer) -> None:
        self._editor, self._photograph = editor, photograph
        self.take: _Take | None = None
        self.caption = ""  # Of the preview.
        self.panel_open = False

    @property
    def keyframes(self) -> list[Keyframe]:
        """Those of the document that is open."""
        return self._editor.document.keyframes

    def ask_to_screenshot(self) -> None:
        def shoot(path: Path) -> None:
            size, theme = self._editor.viewport.size, self._theme
            save_picture(path, self._photograph(size, theme), theme.palette)
            self._editor.document.holdings.forget(path)
            self._editor.say(f"saved {path}")

        ask_for_name(self._editor, "Save a screenshot", ".png", (".png",), shoot)

    def toggle_recording(self) -> None:
        if take := self.take:
            self.take = None
            self._editor.start(
                "Finishing the film", self._finishing(take), resume=True, writes=True
            )
        else:
            ask_for_name(self._editor, "Record the view", ".mp4", _FILMS[::-1], self._start_take)

    def tick(self, seconds: float) -> None:
        """Add the frames that the clock has made due, so that the film plays at true speed."""
        if not (take := self.take) or self._editor.dialog:
            return
        take.seconds += min(seconds, 0.25)
        due = int(take.seconds * _LIVE_FPS) + 1 - take.frames
        if due > 0:
            with interrupts_held(), self._editor.guarded(), contextlib.ExitStack() as on_failure:
                self.take = None  # It stays so if the encoder fails.
                on_failure.callback(take.film.abandon)
                frame = self._photograph(take.size, take.theme)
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
        def exporting(path: Path) -> Work[None]:
            pattern = yield from self._editor.document.snapshot()
            yield from self._recording(pattern, path, loop=True, region=self._editor.selection.rect)

        self._ask_to_render("Export a loop", "-loop.gif", _FILMS, exporting)

    def add_keyframe(self) -> None:
        editor, last = self._editor, self.keyframes[-1] if self.keyframes else None
        camera = editor.viewport.goal
        if last and last.generation is not None and editor.engine.generation < last.generation:
            raise InputError(
                f"a shot cannot go back in time; go to generation {last.generation:,} or later"
            )
        key = Keyframe(
            time=last.time + last.hold + _KEYFRAME_GAP if last else 0.0,
            centre=(round(camera.x, 2), round(camera.y, 2)),
            zoom=float(f"{camera.zoom * self._to_shot:.5g}"),
            generation=editor.engine.generation,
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

    def show_keyframe(self, index: int) -> None:
        editor, key = self._editor, self.keyframes[index]
        if key.centre and key.zoom and not editor.job:
            editor.viewport.go(Camera(*key.centre, key.zoom / self._to_shot))
            editor.go_to(key.generation or 0)

    def preview(self) -> None:
        self._editor.document.begin("Preview")
        self._editor.start("Previewing the shot", self._previewing())

    def ask_to_render_shot(self) -> None:
        first, last = (self.keyframes[end].generation or 0 for end in (0, -1))
        for edit in self._editor.document.timeline.line[1:]:
            if first < edit.generation <= last:
                raise InputError(
                    f"a shot cannot film the edit at generation {edit.generation:,}; "
                    "start it there or later, or use Record the View"
                )

        def rendering(path: Path) -> Work[None]:
            document, now = self._editor.document, self._editor.engine.generation
            document.begin("Go To Generation")
            yield from document.go_to(first)
            pattern = yield from document.snapshot()
            yield from document.go_to(now)
            yield from self._recording(pattern, path, script=self._script)

        self._ask_to_render("Film the shot", "-shot.mp4", _FILMS[::-1], rendering)

    @property
    def _to_shot(self) -> float:
        """Pixels of the shot's frame to one of the view's, so that the frame shows all of it."""
        width, height = self._editor.viewport.size
        return min(SHOT_FRAME[0] / width, SHOT_FRAME[1] / height)

    @property
    def _theme(self) -> Theme:
        return THEMES[self._editor.settings.theme]

    @property
    def _script(self) -> Script:
        return self._editor.document.script(self._theme.name)

    def _ask_to_render(
        self,
        title: str,
        ending: str,
        extensions: tuple[str, ...],
        work: Callable[[Path], Work[None]],
    ) -> None:
        editor = self._editor
        ask_for_name(
            editor,
            title,
            ending,
            extensions,
            lambda path: editor.start("Recording", work(path), writes=True),
        )

    def _start_take(self, path: Path) -> None:
        size = self._editor.viewport.size
        if medium_of(path) == "mp4":
            size = max(2, size[0] // 2 * 2), max(2, size[1] // 2 * 2)
        self.take = _Take(open_film(path, size, _LIVE_FPS, self._theme.palette), size, self._theme)
        self.tick(0)  # The encoder starts with the first frame.

    def _finishing(self, take: _Take) -> Work[None]:
        path = yield from in_background(lambda _: take.finish())
        self._editor.say(f"saved {path}")

    def _recording(self, pattern: Pattern, path: Path, **shot: Any) -> Work[None]:
        """On a thread, with a GL context and a universe of its own."""
        film = functools.partial(
            record, pattern, path, theme=self._theme.name, memory=self._editor.memory, **shot
        )
        made = yield from in_background(
            lambda report: film(progress=lambda _, done, total: report(done / total))
        )
        self._editor.say(f"saved {made.path}: {made.frames:,} frames")

    def _previewing(self) -> Work[None]:
        editor, script, fps = self._editor, self._script, 60
        shot = script.shot(editor.viewport.size, fps, 0, centred(1, 1))
        yield from editor.document.go_to(shot.moment(0).generation)
        started, number = time.monotonic(), 0
        try:
            while number < shot.frames - 1:
                number = min(int((time.monotonic() - started) * fps), shot.frames - 1)
                generation, camera, self.caption = shot.moment(number)
                editor.viewport.go(camera)
                editor.viewport.arrive()
                if behind := max(generation - editor.engine.generation, 0):
                    editor.document.timeline.advance(behind, SLICE_SECONDS)
                yield number / shot.frames
        finally:
            self.caption = ""
