"""Parse a LifeViewer script: the commands between [[ and ]] in a pattern's comments.

LifeViewer is the pattern viewer of conwaylife.com. Commands that glife does not support are skipped
and reported.
"""

import collections
import math
import re
from dataclasses import dataclass, field

from glife.core import Rect, Snapshot, centred_rect
from glife.core.limits import MAX_COORDINATE
from glife.formats.script_tokens import iter_tokens
from glife.recording.labels import CellLabel
from glife.render import Camera, Size
from glife.system import quote

# A decimal number, and its denominator if it is a fraction: "-1.5" or "1/4".
_NUMBER = re.compile(r"([-+]?(?:[0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20}))(?:/([0-9]{1,20}))?")

_COORDINATE_RANGE = -MAX_COORDINATE, MAX_COORDINATE
_GENERATION_RANGE = 0, 2**62
_VELOCITY_RANGE = -8, 8  # In cells a generation.
_ZOOM_RANGE = -32, 64  # In pixels per cell, except that -n means 1/n.
# The supported commands that take numbers, and the range of each number.
_ARGUMENT_RANGES: dict[str, list[tuple[float, float]]] = {
    "X": [_COORDINATE_RANGE],
    "Y": [_COORDINATE_RANGE],
    "ZOOM": [_ZOOM_RANGE],
    "GPS": [(1, 60)],  # Generations a second.
    "STEP": [(1, 64)],
    "STOP": [_GENERATION_RANGE],
    "LOOP": [_GENERATION_RANGE],
    "WIDTH": [(16, 4096)],
    "HEIGHT": [(16, 4096)],
    "GRIDMAJOR": [(0, 16)],  # The cells between major grid lines.
    "TRACK": [_VELOCITY_RANGE, _VELOCITY_RANGE],
    "TRACKLOOP": [(1, 2**50), _VELOCITY_RANGE, _VELOCITY_RANGE],  # A period, and a velocity.
    "LABELSIZE": [(4, 400)],
    # The first and last generations at which labels show, and a fade length that glife ignores.
    "LABELT": [_GENERATION_RANGE, _GENERATION_RANGE, _GENERATION_RANGE],
    "LABELTRACK": [_VELOCITY_RANGE, _VELOCITY_RANGE],
    "LABEL": [_COORDINATE_RANGE, _COORDINATE_RANGE, _ZOOM_RANGE],  # Its text follows.
}
# The commands that turn a setting on, or turn it off if a modifier follows.
_SWITCH_COMMANDS = "AUTOSTART", "AUTOFIT", "GRID"
# The words that may follow a command. glife treats any command but LABEL as cancelled by one.
_MODIFIERS = "OFF", "ALL", "FIXED"
# Unsupported commands whose arguments are words, and how many they take.
_WORD_ARGUMENT_COUNTS = {"THEME": 1, "COLOR": 2, "COLOUR": 2, "LINEAR": 1, "BEZIER": 1}
# The commands that start a *waypoint*, LifeViewer's keyframe, which glife does not support.
_WAYPOINT_START_COMMANDS = "T", "PAUSE"
# The commands that belong to a waypoint once one has started, and so are then skipped.
_WAYPOINT_SETTING_COMMANDS = "X", "Y", "ZOOM", "GPS", "STEP", "AUTOFIT"

# LifeViewer's frame rate. With a STEP above 1, it takes a step in every frame.
_LIFEVIEWER_FPS = 60
_DEFAULT_LABEL_SIZE = 18  # The font size in pixels, if there is no LABELSIZE.
_DEFAULT_MAJOR_GRID_CELLS = 10  # The cells between major grid lines, if there is no GRIDMAJOR.
_MIN_ZOOM = 1 / 1024  # The smallest zoom that a script can set, in pixels per cell.
_MAX_LABELS = 1000  # The most labels that are read from one script.
# The most text in all those labels, which must be laid out quickly.
_MAX_LABEL_CHARACTERS = 100_000
_MAX_LISTED_COMMANDS = 12  # The most skipped commands that `skipped_notice` names.


@dataclass
class ViewerScript:
    """The parts of a LifeViewer script that glife supports. A property is None if it is not set."""

    pattern_rect: Rect  # The rectangle of the pattern that the script was written for.
    origin: tuple[int, int]  # The cell from which X and Y count.
    start_generation: int  # The pattern's generation, from which the script's generations count.
    # The numbers that followed each command, by the command's name.
    arguments: dict[str, list[float]] = field(default_factory=dict)
    switches: dict[str, bool] = field(default_factory=dict)  # Whether a command is on, by command.
    labels: list[CellLabel] = field(default_factory=list)
    caption: str = ""  # The text of a quoted string that belongs to no command.
    # The names of the commands that were skipped, as an ordered set.
    skipped_commands: dict[str, None] = field(default_factory=dict)

    @property
    def sets_the_view(self) -> bool:
        """Whether the script positions, zooms or moves the camera."""
        return bool(self.arguments.keys() & {"X", "Y", "ZOOM"}) or any(self.camera_velocity)

    def camera(self, default: Camera, scale: float = 1.0) -> Camera:
        """Return the script's camera, with its zoom times `scale`.

        `default` supplies whichever of X, Y and ZOOM the script does not set, and the cells' shape.
        """
        x = self._first_argument("X")
        y = self._first_argument("Y")
        zoom = self._first_argument("ZOOM")
        return Camera(
            default.x if x is None else self.origin[0] + x,
            default.y if y is None else self.origin[1] + y,
            _to_pixels_per_cell(zoom) * scale if zoom else default.zoom,
            default.hexagonal,
        )

    @property
    def frame_size(self) -> Size | None:
        """The size in pixels that WIDTH and HEIGHT give."""
        width = self._first_argument("WIDTH")
        height = self._first_argument("HEIGHT")
        return (int(width), int(height)) if width and height else None

    @property
    def step(self) -> int:
        """The number of generations by which playback advances at a time, from STEP."""
        return int(self._first_argument("STEP") or 1)

    @property
    def steps_per_second(self) -> float | None:
        """The playback speed, in steps a second."""
        return _LIFEVIEWER_FPS if self.step > 1 else self._first_argument("GPS")

    @property
    def camera_velocity(self) -> tuple[float, float]:
        """The camera's velocity from TRACK or TRACKLOOP, in cells a generation."""
        *_, dx, dy = self.arguments.get("TRACK") or self.arguments.get("TRACKLOOP") or (0.0, 0.0)
        return dx, dy

    @property
    def stop_generation(self) -> int | None:
        """The generation at which playback stops."""
        return self._absolute_generation(self._first_argument("STOP"))

    @property
    def loop_generation(self) -> int | None:
        """The generation at which playback goes back to the start."""
        period = self._first_argument("TRACKLOOP")
        if not period:
            return self._absolute_generation(self._first_argument("LOOP"))
        # A tracking loop lasts until the major grid lines are back in place.
        major_grid_cells = self._first_argument("GRIDMAJOR")
        if major_grid_cells is None:
            major_grid_cells = _DEFAULT_MAJOR_GRID_CELLS
        return self._absolute_generation(period * (major_grid_cells or 1))

    @property
    def skipped_notice(self) -> str:
        """A notice that lists the commands that were skipped, or "" if none were."""
        commands = list(self.skipped_commands)
        if not commands:
            return ""
        listed = ", ".join(
            command if command.isalnum() and len(command) < 30 else quote(command)
            for command in commands[:_MAX_LISTED_COMMANDS]
        )
        if len(commands) > _MAX_LISTED_COMMANDS:
            listed += f" and {len(commands) - _MAX_LISTED_COMMANDS:,} more"
        return f"skipped in the pattern's LifeViewer script: {listed}"

    def _first_argument(self, command: str) -> float | None:
        """Return the first number after a command, or None if the script lacks the command."""
        return self.arguments[command][0] if command in self.arguments else None

    def _absolute_generation(self, count: float | None) -> int | None:
        """Return the generation `count` after the start, or None if `count` is None or under 1."""
        return self.start_generation + int(count) if count and count >= 1 else None


def read_viewer_script(pattern: Snapshot) -> ViewerScript:
    """Parse the LifeViewer script in a pattern's comments. With none, the result is empty."""
    rect = pattern.extent or pattern.bounds or centred_rect(1, 1)
    # On the plane a pattern lies where its Pos says, and LifeViewer puts it that far off centre.
    left, top = (rect.x, rect.y) if pattern.topology.bounded else (0, 0)
    origin = left + rect.width // 2, top + rect.height // 2
    script = ViewerScript(rect, origin, pattern.generation)
    tokens = collections.deque(token.text for token in iter_tokens(pattern.metadata.comments))
    in_waypoint = False
    while tokens:
        token = tokens.popleft()
        if token.startswith('"'):
            if not in_waypoint:
                script.caption = _unquote(token)
            continue
        command = "ZOOM" if token.upper() == "Z" else token.upper()
        numbers = _take_numbers(tokens)
        if command == "T" and numbers == [0]:
            continue
        if command in _WAYPOINT_START_COMMANDS:
            in_waypoint = True
        if in_waypoint and command in _WAYPOINT_SETTING_COMMANDS:
            script.skipped_commands[command] = None
        else:
            _apply_command(script, command, numbers, tokens)
    return script


def _apply_command(
    script: ViewerScript, command: str, numbers: list[float], tokens: collections.deque[str]
) -> None:
    """Store a command and its `numbers` in the script, or note the command as skipped.

    Any further arguments of the command are removed from `tokens`.
    """
    ranges = _ARGUMENT_RANGES.get(command, [])
    are_valid = len(numbers) == len(ranges) and all(
        low <= number <= high for number, (low, high) in zip(numbers, ranges, strict=True)
    )
    has_modifier = bool(tokens) and tokens[0].upper() in _MODIFIERS
    last_token = tokens.popleft() if has_modifier else ""
    is_label = command == "LABEL"
    if is_label and tokens:  # Its text comes after any FIXED.
        last_token = tokens.popleft()

    if command in _SWITCH_COMMANDS:
        script.switches[command] = not has_modifier
    elif is_label and are_valid and numbers[2] and _has_room_for_label(script, last_token):
        script.labels.append(_make_label(script, numbers, _unquote(last_token)))
    elif ranges and not is_label and has_modifier:
        script.arguments.pop(command, None)
    elif ranges and not is_label and are_valid:
        script.arguments[command] = numbers
    else:
        script.skipped_commands[command] = None
        _skip_arguments(command, tokens, has_taken_arguments=bool(last_token or numbers))


def _skip_arguments(
    command: str, tokens: collections.deque[str], *, has_taken_arguments: bool
) -> None:
    """Remove a skipped command's remaining arguments from `tokens`.

    `has_taken_arguments` says that the caller has already removed the first of them.
    """
    if has_taken_arguments:
        _take_numbers(tokens)
        return
    for _ in range(_WORD_ARGUMENT_COUNTS.get(command, 0)):
        if tokens and _parse_number(tokens.popleft()) is not None:
            break
    _take_numbers(tokens)
    if tokens and tokens[0].startswith('"'):
        tokens.popleft()  # This string is the command's own, and no caption.


def _has_room_for_label(script: ViewerScript, text: str) -> bool:
    """Return whether one more label, with this text, is within the limits for a script."""
    if len(script.labels) >= _MAX_LABELS:
        return False
    return len(text) + sum(len(label.text) for label in script.labels) <= _MAX_LABEL_CHARACTERS


def _make_label(script: ViewerScript, numbers: list[float], text: str) -> CellLabel:
    """Return a LABEL command's label, with the size, velocity and times that were set before it."""
    x, y, zoom = numbers
    dx, dy = script.arguments.get("LABELTRACK", (0.0, 0.0))
    start = script.start_generation
    times = script.arguments.get("LABELT")
    return CellLabel(
        text,
        (script.pattern_rect.x + x, script.pattern_rect.y + y),
        side="on",
        size=script.arguments.get("LABELSIZE", [_DEFAULT_LABEL_SIZE])[0],
        generations=(start + int(times[0]), start + int(times[1])) if times else None,
        velocity=(dx, dy),
        since=start,
        zoom=_to_pixels_per_cell(zoom),
    )


def _take_numbers(tokens: collections.deque[str]) -> list[float]:
    """Remove the leading tokens that are numbers, and return their values."""
    numbers = []
    while tokens:
        number = _parse_number(tokens[0])
        if number is None:
            break
        numbers.append(number)
        tokens.popleft()
    return numbers


def _parse_number(token: str) -> float | None:
    """Return the value of a decimal or a fraction, NaN if it divides by 0, or None for a word."""
    match = _NUMBER.fullmatch(token)
    if not match:
        return None
    denominator = float(match[2] or 1)
    return float(match[1]) / denominator if denominator else math.nan


def _unquote(token: str) -> str:
    """Return a string token's text, without its quotes and backslash escapes."""
    inner = token.removeprefix('"').removesuffix('"')
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], inner)


def _to_pixels_per_cell(viewer_zoom: float) -> float:
    """Convert a LifeViewer zoom, in which -n means 1/n."""
    return max(viewer_zoom if viewer_zoom > 0 else -1 / viewer_zoom, _MIN_ZOOM)
