"""What a file says about its cells: the name, the comments, the rule and the board."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from glife.core import (
    LIFE,
    Cells,
    Label,
    Rect,
    Rule,
    Snapshot,
    Topology,
    centred,
    parse_rule,
    rule_string,
)
from glife.core.placement import clipped_to_board
from glife.core.rect import as_rect
from glife.core.rule import Spelled, board_of
from glife.formats.common.contents import Contents
from glife.formats.common.options import ReadOptions
from glife.system import InputError, quoted, require_force

MOST_COMMENTS = 100_000
_EXTENT_LINE = re.compile(
    r"#X (-?[0-9]{1,16}) (-?[0-9]{1,16}) ([1-9][0-9]{0,15}) ([1-9][0-9]{0,15})"
)
_LONGEST_LINE = 2000  # Golly reads the rest of a very long comment as cells.
_BREAKS = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f]")


@dataclass
class About:
    """A reader fills this in as it goes, and then makes the pattern with it."""

    file: Contents
    options: ReadOptions
    name: str = ""
    author: str = ""
    comments: list[str] = field(default_factory=list)
    generation: int = 0
    rule: str = ""
    rule_place: str = ""
    extent: Rect | None = None

    def __post_init__(self) -> None:
        self.rule, self.rule_place = self.options.stated_rule

    def add_hash_line(self, line: str) -> None:
        """Take a line that starts with #: #N is the name, #O the author, and the rest comments."""
        if re.match(r"#[Nn](\s|$)|#N[^a-z]", line) and not self.name:
            self.name = line[2:].strip()
        elif re.match(r"#[Oo](\s|$)|#O[^a-z]", line) and not self.author:
            self.author = line[2:].strip()
        else:
            self.add_comment(re.sub(r"^#([CD]|[cdNnOo](?=\s|$))?", "", line))

    def add_comment(self, text: str) -> None:
        if len(self.comments) >= MOST_COMMENTS:
            raise InputError(
                f"{self.file.where} is over the limit of {MOST_COMMENTS:,} comment lines"
            )
        self.comments.append(text.removeprefix(" ").rstrip())

    def set_rule(self, rule: str, place: str) -> None:
        if rule.strip():
            self.rule, self.rule_place = rule.strip(), place

    def refuse_cut_file(self, fault: str) -> None:
        """Refuse a file that `fault` says is cut short, unless the options force it."""
        require_force(self.options.force, fault, "fetch the whole file", self.file.tell)

    def read_extent_line(self, line: str) -> bool:
        """Take the extent if this is the line that `extent_line` writes, and say whether it is."""
        found = _EXTENT_LINE.fullmatch(line)
        if found:
            self.extent = as_rect([int(number) for number in found.groups()], "an extent")
        return bool(found)

    def set_generation(self, digits: str, place: str) -> None:
        if not re.fullmatch(r"[-+]?[0-9][0-9,]{0,999}", digits):
            raise InputError(f"{place}: {quoted(digits)} is not a generation; write one like 100")
        self.generation = int(digits.replace(",", ""))

    def spelled(self) -> Spelled:
        """The rule to run, and its board: the caller's, or else the file's."""
        given = self.options.rule
        if isinstance(given, Rule):
            return Spelled(given, self._own_board)
        if given is not None:
            return parse_rule(given, self.options.shelves)
        try:
            return parse_rule(self.rule or "Life", self.options.shelves)
        except InputError as error:
            raise InputError(f"{self.rule_place}: {error}") from None

    @property
    def _own_board(self) -> Topology:
        try:
            return board_of(self.rule)
        except InputError as error:
            raise InputError(f"{self.rule_place}: {error}") from None

    @property
    def drops_marks(self) -> bool:
        """Whether a History or Super file is read under a two-state rule, by its odd states."""
        has_marks = re.search(r"(?i).(history|super)\s*(:|$)", self.rule)
        return bool(has_marks) and not self.has_many_states

    @property
    def has_many_states(self) -> bool:
        """Whether the rule has more than two states."""
        return self.spelled().rule.states > 2

    def check_states(self, states: set[int], place: str) -> None:
        """Refuse states that the rule lacks, and note any marks that are dropped."""
        rule, highest = self.spelled().rule, max(states, default=0)
        if self.drops_marks:
            if highest > 1:
                self.file.tell(f"under {rule}, only the live cells of {self.file.where} are read")
        elif highest >= rule.states == 2:
            raise InputError(
                f"{place}: a cell has state {highest}, but {rule} has only dead and alive; "
                "if the states are history marks, give --rule LifeHistory"
            )
        elif highest >= rule.states:
            raise InputError(
                f"{place}: a cell has state {highest}, but {rule} has only 0 to {rule.states - 1}"
            )

    def pattern(self, cells: Cells, extent: Rect | None = None) -> Snapshot:
        """The pattern, from cells that are where they belong.

        The file's own board clips them, as in Golly. Fitting them to any other is the caller's job.
        """
        rule, topology = self.spelled()
        label = Label(self.name, self.author, tuple(self.comments))
        pattern = Snapshot(cells, rule, topology, self.generation, extent or self.extent, label)
        with suppress(InputError):  # The caller's rule may replace one that cannot be read.
            if topology == self._own_board:
                return clipped_to_board(pattern, topology, self.file.tell, force=True)
        return pattern

    def placed(self, cells: Cells, width: int, height: int) -> Snapshot:
        """The pattern, from a drawing at (0, 0) that has a size but no position."""
        x, y = corner_on(self.spelled().topology, width, height)
        extent = Rect(x, y, width, height) if width and height else None
        return self.pattern(cells.moved(x, y), extent)


def corner_on(topology: Topology, width: int, height: int) -> tuple[int, int]:
    """Where Golly starts data of this size: centred on a board that it fits, else at the corner."""
    fits = 0 < width <= (topology.width or width) and 0 < height <= (topology.height or height)
    if not (topology.bounded and fits):
        width, height = topology.width, topology.height
    return centred(width, height)[:2]


def rule_line(pattern: Snapshot, start: str) -> bytes:
    """A line with the rule and the board after `start`, or nothing for Life on the plane."""
    if pattern.rule == LIFE and not pattern.topology.bounded:
        return b""
    return f"{start}{rule_string(pattern.rule, pattern.topology)}\n".encode()


def extent_line(pattern: Snapshot) -> bytes:
    """A line with the extent, for a format that has none, or nothing if there are no margins."""
    frame = pattern.frame
    if not (frame and pattern.extent_with_margins):
        return b""
    return f"#X {frame.x} {frame.y} {frame.width} {frame.height}\n".encode()


def comment_lines(label: Label, name: str, author: str, comment: str) -> bytes:
    """The pattern's name, author and comments behind these marks, so that none can become data."""
    texts = [
        (mark, _BREAKS.sub(" ", text).strip())
        for mark, text in ((name, label.name), (author, label.author))
        if text.strip()
    ]
    texts += [(comment, line) for text in label.comments for line in _BREAKS.split(text)]
    lines = (f"{mark} {piece}".rstrip() for mark, text in texts for piece in _pieces(text))
    return "".join(f"{_CONTROLS.sub(' ', line)}\n" for line in lines).encode(errors="replace")


def _pieces(text: str) -> Iterator[str]:
    return (text[i : i + _LONGEST_LINE] for i in range(0, len(text) or 1, _LONGEST_LINE))
