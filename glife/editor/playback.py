"""What a pattern's LifeViewer script makes the editor do."""

from dataclasses import replace

from glife.core import Label, Snapshot
from glife.editor.viewport import Viewport
from glife.engine.speed import Pace
from glife.recording.viewer_script import ViewerScript, read_viewer_script


class Playback:
    def __init__(self, opened: Snapshot, viewport: Viewport) -> None:
        self._viewport, self._generation = viewport, opened.generation
        self._opened = Snapshot(
            topology=opened.topology, generation=opened.generation, extent=opened.frame
        )
        self._read, self._silent = read_viewer_script(opened), read_viewer_script(self._opened)
        self._label, self.obeyed = opened.label, True

    @property
    def script(self) -> ViewerScript:
        """An empty one, unless it is obeyed."""
        return self._read if self.obeyed else self._silent

    @property
    def has_a_script(self) -> bool:
        return self._read != self._silent

    def toggle_obeyed(self) -> None:
        """Start or stop obeying the script."""
        self.obeyed = not self.obeyed

    def begin(self, pace: Pace) -> None:
        script, view = self.script, self._viewport
        if script.sets_the_view:
            view.ease_to(script.camera(view.target))
            view.jump_to_target()
        if script.switches.get("AUTOFIT"):
            view.set_keep_fitting(True)
        if script.steps_a_second:
            pace.set_speed(script.steps_a_second * script.step)

    def room_after(self, generation: int) -> int | None:
        """Generations until the run is to stop or to start again."""
        ends = (end for end in (self.script.stop, self.script.loop) if end is not None)
        return min((end - generation for end in ends if end > generation), default=None)

    def follow(self, generation: int, label: Label) -> None:
        if label is not self._label:
            self._label, self._read = label, read_viewer_script(replace(self._opened, label=label))
        (dx, dy), passed = self.script.drift, generation - self._generation
        if passed and (dx or dy):
            self._viewport.drift(dx * passed, dy * passed)
        self._generation = generation
