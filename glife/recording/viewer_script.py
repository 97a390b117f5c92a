"""LifeViewer's scripts: the words between [[ and ]] in a pattern's comments."""

import collections
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from glife.core import Rect, Snapshot, centred
from glife.core.limits import MAX_COORDINATE
from glife.recording.script import CellLabel
from glife.render import Camera, Size
from glife.system import quoted

_TOKEN = re.compile(r'".{0,500}?(?<!\\)"(?!\S)|\S+')
_NUMBER = re.compile(r"([-+]?(?:[0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20}))(?:/([0-9]{1,20}))?")
_FAR = -MAX_COORDINATE, MAX_COORDINATE
_LATE, _DRIFT = (0, 2**62), (-8, 8)
# The range of each number that follows a word.
_NUMBERS: dict[str, list[tuple[float, float]]] = {
    "X": [_FAR],
    "Y": [_FAR],
    "ZOOM": [(-32, 64)],
    "GPS": [(1, 60)],
    "STEP": [(1, 64)],
    "STOP": [_LATE],
    "LOOP": [_LATE],
    "WIDTH": [(16, 4096)],
    "HEIGHT": [(16, 4096)],
    "GRIDMAJOR": [(0, 16)],
    "TRACK": [_DRIFT, _DRIFT],
    "TRACKLOOP": [(1, 2**50), _DRIFT, _DRIFT],
    "LABELSIZE": [(4, 400)],
    "LABELT": [_LATE, _LATE, _LATE],
    "LABELTRACK": [_DRIFT, _DRIFT],
    "LABEL": [_FAR, _FAR, (-32, 64)],
}
_SWITCHES = "AUTOSTART", "AUTOFIT", "GRID"
_NAMES_AFTER = {"THEME": 1, "COLOR": 2, "COLOUR": 2, "LINEAR": 1, "BEZIER": 1}
_SCREEN_RATE = 60
_LABEL_SIZE, _MAJOR_GRID = 18, 10  # Where the script gives none.
_MOST_LISTED, _MOST_LABELS = 12, 1000


@dataclass
class ViewerScript:
    """What glife honours of one. None is what it leaves unsaid."""

    data: Rect  # The cells that it was written for.
    middle: tuple[int, int]  # What X and Y count from.
    start: int
    numbers: dict[str, list[float]] = field(default_factory=dict)
    switches: dict[str, bool] = field(default_factory=dict)
    labels: list[CellLabel] = field(default_factory=list)
    caption: str = ""
    skipped: dict[str, None] = field(default_factory=dict)

    @property
    def sets_the_view(self) -> bool:
        return bool(self.numbers.keys() & {"X", "Y", "ZOOM"}) or any(self.drift)

    def camera(self, fitted: Camera, scale: float = 1.0) -> Camera:
        x, y, zoom = (self._number(word) for word in ("X", "Y", "ZOOM"))
        return Camera(
            fitted.x if x is None else self.middle[0] + x,
            fitted.y if y is None else self.middle[1] + y,
            _zoom(zoom) * scale if zoom else fitted.zoom,
        )

    @property
    def frame(self) -> Size | None:
        width, height = self._number("WIDTH"), self._number("HEIGHT")
        return (int(width), int(height)) if width and height else None

    @property
    def step(self) -> int:
        return int(self._number("STEP") or 1)

    @property
    def steps_a_second(self) -> float | None:
        return _SCREEN_RATE if self.step > 1 else self._number("GPS")

    @property
    def drift(self) -> tuple[float, float]:
        """Of the camera, in cells a generation."""
        *_, dx, dy = self.numbers.get("TRACK") or self.numbers.get("TRACKLOOP") or (0.0, 0.0)
        return dx, dy

    @property
    def stop(self) -> int | None:
        return self._generation(self._number("STOP"))

    @property
    def loop(self) -> int | None:
        if period := self._number("TRACKLOOP"):
            major = self._number("GRIDMAJOR")
            return self._generation(period * (_MAJOR_GRID if major is None else major or 1))
        return self._generation(self._number("LOOP"))

    @property
    def complaint(self) -> str:
        words, more = list(self.skipped)[:_MOST_LISTED], len(self.skipped) - _MOST_LISTED
        listed = ", ".join(
            word if word.isalnum() and len(word) < 30 else quoted(word) for word in words
        )
        listed += f" and {more:,} more" * (more > 0)
        return f"skipped in the pattern's LifeViewer script: {listed}" if words else ""

    def _number(self, word: str) -> float | None:
        return self.numbers[word][0] if word in self.numbers else None

    def _generation(self, count: float | None) -> int | None:
        return self.start + int(count) if count and count >= 1 else None


def read_viewer_script(pattern: Snapshot) -> ViewerScript:
    data = pattern.extent or pattern.bounds or centred(1, 1)
    # On the plane, data lies where its Pos says, and LifeViewer moves it that far from the middle.
    left, top = data[:2] if pattern.topology.bounded else (0, 0)
    middle = left + data.width // 2, top + data.height // 2
    script = ViewerScript(data, middle, pattern.generation)
    words, later = collections.deque(_words(pattern.label.comments)), False
    while words:
        word = words.popleft()
        if word.startswith('"'):
            script.caption = script.caption if later else _text(word)
            continue
        name = "ZOOM" if word.upper() == "Z" else word.upper()
        numbers = []
        while words and (number := _value(words[0])) is not None:
            numbers.append(number)
            words.popleft()
        if name == "T" and numbers == [0]:
            continue
        later |= name in ("T", "PAUSE")  # The view and the speed are then a waypoint's.
        if later and name in ("X", "Y", "ZOOM", "GPS", "STEP", "AUTOFIT"):
            script.skipped[name] = None
        else:
            _obey(script, name, numbers, words)
    return script


def _obey(
    script: ViewerScript, name: str, numbers: list[float], words: collections.deque[str]
) -> None:
    ranges = _NUMBERS.get(name, [])
    fit = len(numbers) == len(ranges) and all(
        least <= number <= most for number, (least, most) in zip(numbers, ranges, strict=True)
    )
    off = bool(words) and words[0].upper() in ("OFF", "ALL", "FIXED")
    quotes = words.popleft() if off or (not off and name == "LABEL" and words) else ""
    if name == "LABEL" and off and words:  # FIXED comes before the text.
        quotes = words.popleft()
    if name in _SWITCHES:
        script.switches[name] = not off
    elif name == "LABEL" and fit and numbers[2] and len(script.labels) < _MOST_LABELS:
        script.labels.append(_label(script, numbers, _text(quotes)))
    elif ranges and name != "LABEL" and off:
        script.numbers.pop(name, None)
    elif ranges and name != "LABEL" and fit:
        script.numbers[name] = numbers
    else:
        script.skipped[name] = None
        for _ in range(0 if off or numbers else _NAMES_AFTER.get(name, 0)):
            if words and _value(words.popleft()) is not None:
                break
        while words and _value(words[0]) is not None:
            words.popleft()
        if words and words[0].startswith('"') and not quotes and not numbers:
            words.popleft()  # Its text, and no caption.


def _label(script: ViewerScript, numbers: list[float], text: str) -> CellLabel:
    (x, y, zoom), said = numbers, script.numbers
    (dx, dy), span = said.get("LABELTRACK", (0.0, 0.0)), said.get("LABELT")
    return CellLabel(
        text,
        (script.data.x + x, script.data.y + y),
        side="on",
        size=said.get("LABELSIZE", [_LABEL_SIZE])[0],
        generations=(script.start + int(span[0]), script.start + int(span[1])) if span else None,
        velocity=(dx, dy),
        since=script.start,
        zoom=_zoom(zoom),
    )


def _words(comments: tuple[str, ...]) -> Iterator[str]:
    """A block may span lines, and one that is never closed is prose."""
    block: list[str] | None = None
    for comment in comments:
        if block is None and not (opening := re.search(r"(?<!\S)\[\[(?!\S)", comment)):
            continue
        for word in _TOKEN.findall(comment, opening.start() if block is None and opening else 0):
            if word == "[[":
                block = []
            elif word == "]]":
                yield from block or ()
                block = None
            elif block is not None:
                block.append(word)


def _value(word: str) -> float | None:
    if not (found := _NUMBER.fullmatch(word)):
        return None
    return float(found[1]) / (float(found[2] or 1) or math.nan)


def _text(word: str) -> str:
    inner = word.removeprefix('"').removesuffix('"')
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], inner)


def _zoom(number: float) -> float:
    return max(number if number > 0 else -1 / number, 1 / 1024)
