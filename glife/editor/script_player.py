"""Applying the LifeViewer script in a pattern's comments to the editor's view and speed.

LifeViewer is the pattern player of the ConwayLife forums. Its scripts are commands such as `[[ ZOOM
4 STOP 100 ]]`. STOP pauses at a generation, LOOP restarts there, and TRACK pans the camera.
"""

from dataclasses import replace

from glife.core import Metadata, Snapshot
from glife.editor.viewport import Viewport
from glife.engine.speed import SpeedController
from glife.recording.viewer_script import ViewerScript, read_viewer_script


class ViewerScriptPlayer:
    """The LifeViewer script of an opened pattern, and its effect on the camera and the run.

    `pattern` is the pattern as it was opened, and `viewport` holds the camera to move.
    """

    def __init__(self, pattern: Snapshot, viewport: Viewport) -> None:
        self._viewport = viewport
        self._last_generation = pattern.generation
        # A script's coordinates depend on where the pattern lay, so that is kept without its cells.
        self._opened_geometry = Snapshot(
            topology=pattern.topology, generation=pattern.generation, extent=pattern.frame
        )
        self._metadata = pattern.metadata  # What `_parsed_script` was read from.
        self._parsed_script = read_viewer_script(pattern)
        self._empty_script = read_viewer_script(self._opened_geometry)
        self.enabled = True  # Whether the editor obeys the script.

    @property
    def script(self) -> ViewerScript:
        """The script in effect: the pattern's, or an empty one while it is disabled."""
        return self._parsed_script if self.enabled else self._empty_script

    @property
    def has_script(self) -> bool:
        """Whether the pattern's comments hold a script, enabled or not."""
        return self._parsed_script != self._empty_script

    def toggle_enabled(self) -> None:
        """Start or stop obeying the script."""
        self.enabled = not self.enabled

    def begin(self, speed_controller: SpeedController) -> None:
        """Set the view and the speed that the script asks for at its start."""
        script = self.script
        viewport = self._viewport
        if script.sets_the_view:
            viewport.ease_to(script.camera(viewport.target))
            viewport.jump_to_target()
        if script.switches.get("AUTOFIT"):
            viewport.set_auto_fit(True)
        if script.steps_per_second:
            speed_controller.set_speed(script.steps_per_second * script.step)

    def generations_until_stop(self, generation: int) -> int | None:
        """Return how far after `generation` the script's next STOP or LOOP is, if there is one."""
        ends = (
            end
            for end in (self.script.stop_generation, self.script.loop_generation)
            if end is not None
        )
        return min((end - generation for end in ends if end > generation), default=None)

    def update(self, generation: int, metadata: Metadata, *, track: bool = True) -> None:
        """Reparse the script if `metadata` has changed, and with `track`, pan as TRACK says."""
        if metadata is not self._metadata:
            self._metadata = metadata
            self._parsed_script = read_viewer_script(
                replace(self._opened_geometry, metadata=metadata)
            )
        dx, dy = self.script.camera_velocity
        elapsed = generation - self._last_generation
        if track and elapsed and (dx or dy):
            self._viewport.move_by_cells(dx * elapsed, dy * elapsed)
        self._last_generation = generation
