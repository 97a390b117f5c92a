"""What a file says about its cells: the name, the comments, the rule and the board."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from glife.core import Cells, Label, Rect, Rule, Snapshot, Topology, centred, family_of, parse_rule
from glife.core.families import History, TwoState
from glife.core.families.history import WALL
from glife.core.placement import clipped_to_board
from glife.core.rule import Spelled, has_history, source_of
from glife.formats.common.contents import Contents
from glife.formats.common.options import ReadOptions
from glife.system import InputError, quoted

_MOST_COMMENTS = 100_000
_LONGEST_LINE = 2000  # Golly reads the rest of a very long comment as cells.
_BREAKS = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f]")


class MarksDropped(str):
    """The note that a History file was read without states that could have been kept."""

    __slots__ = ()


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

    def add_hash_line(self, line: str) -> None:
        """Take a line that starts with #: #N is the name, #O the author, and the rest comments."""
        if re.match(r"#[Nn](\s|$)|#N[^a-z]", line) and not self.name:
            self.name = line[2:].strip()
        elif re.match(r"#[Oo](\s|$)|#O[^a-z]", line) and not self.author:
            self.author = line[2:].strip()
        else:
            self.add_comment(re.sub(r"^#([CD]|[cdNnOo](?=\s|$))?", "", line))

    def add_comment(self, text: str) -> None:
        if len(self.comments) >= _MOST_COMMENTS:
            raise InputError(
                f"{self.file.where} is over the limit of {_MOST_COMMENTS:,} comment lines"
            )
        self.comments.append(text.removeprefix(" ").rstrip())

    def set_rule(self, rule: str, place: str) -> None:
        self.rule, self.rule_place = rule.strip(), place

    def set_generation(self, digits: str, place: str) -> None:
        if not re.fullmatch(r"[-+]?[0-9][0-9,]{0,999}", digits):
            raise InputError(f"{place}: {quoted(digits)} is not a generation; write one like 100")
        self.generation = int(digits.replace(",", ""))

    def spelled(self) -> Spelled:
        """The rule to run. Whether states are LifeHistory's marks is still for the file to say."""
        given, options = self.options.rule, self.options
        if given is not None:
            if isinstance(given, Rule):
                chosen = Spelled(given, Topology(), history=False)
            else:
                chosen = parse_rule(given, options.shelves, keep_states=options.keep_states)
            marked = re.search(r"(?i).(history|super)\s*(:|$)", self.rule)
            takes_them = has_history(chosen.rule) or source_of(chosen.rule)
            sheds = (
                bool(marked)
                and not takes_them
                and not (options.keep_states and chosen.rule.states > 2)
            )
            return chosen._replace(history=chosen.history or sheds)
        try:
            return parse_rule(self.rule or "Life", options.shelves, keep_states=options.keep_states)
        except InputError as error:
            raise InputError(f"{self.rule_place}: {error}") from None

    @property
    def keeps_states(self) -> bool:
        """Whether the rule takes the file's states as they are, and has more than two."""
        rule, _, history = self.spelled()
        return rule.states > 2 and not history

    def check_states(self, states: set[int], place: str) -> None:
        """Refuse states that the rule lacks, and say what becomes of LifeHistory's."""
        (rule, _, history), highest = self.spelled(), max(states, default=0)
        if history:
            walls = "; its walls (state 6) are gone, so it may run differently" * (WALL in states)
            note = (
                f"{self.file.where} has a history rule; it runs as {rule}, without the marks{walls}"
            )
            family, is_super = family_of(rule), re.search(r"(?i)super\s*(:|$)", self.rule)
            if 1 < highest <= WALL and isinstance(family, TwoState) and not is_super:
                own = "" if self.options.rule is None else f"--rule {History(family).spelling} "
                note = MarksDropped(f"{note}; {own}--keep-states keeps them")
            self.file.tell(note)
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
        """The pattern, from cells that are where they belong."""
        rule, topology, _ = self.spelled()
        label = Label(self.name, self.author, tuple(self.comments))
        pattern = Snapshot(cells, rule, generation=self.generation, extent=extent, label=label)
        return clipped_to_board(pattern, topology, self.file.tell)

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
