"""Reading and writing what a file says besides its cells: metadata, rule, board and extent.

The *board* is Golly's bounded grid, written as a suffix of the rule such as `:T100,80`. The
*extent* is the rectangle that a file describes, including any empty rows and columns (*margins*)
round the cells. A line's prefix, such as `#N`, says what it holds.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from glife.core import (
    LIFE,
    Cells,
    Metadata,
    Rect,
    Rule,
    Snapshot,
    Topology,
    centred_rect,
    parse_rule,
    rule_string,
)
from glife.core.alignment import has_alignment
from glife.core.placement import clip_to_board
from glife.core.rect import as_rect
from glife.core.rule import (
    MissingRuleError,
    ParsedRule,
    is_built_in,
    parse_board_suffix,
    parse_user_rule,
    shorten_rule,
)
from glife.core.rules.long_range import LONG_RANGE_NAME
from glife.formats.base import InputFile, ReadOptions
from glife.formats.corners import align_as_read
from glife.formats.runs import SymbolStates, drop_history_states
from glife.formats.script_pastes import apply_script
from glife.system import InputError, quote, refuse_loss_unless_forced
from glife.system.errors import with_prefix

# Recognising comments and captions that name a rule, such as `!Rule: B36/S23` or `Rule = HighLife`.
#
# Several formats have no field for the rule, so people write it in a comment or a caption. Such a
# line sets the rule unless the file also gives one in its format's standard way.

MAX_RULE_LINE_BYTES = 2**23  # The most of a line that is read for a long-range rule.
# In characters. A longer line can name only a long-range rule, which may list a million weights.
_MAX_RULE_LINE_LENGTH = 500
_CLOSING_PUNCTUATION = ",;.*\"'`"  # What may follow a rule at the end of a line.
_MAX_WORDS_IN_RULE_NAME = 4  # More words than this after `Rule:` are taken for a sentence.
# Words that name no particular rule, as in `Rule: standard`.
_WORDS_FOR_THE_DEFAULT_RULE = ("none", "default", "standard", "normal", "classic")

_LINE_WITH_RULE_NEAR_ITS_START = re.compile(rb"(?im)^.{0,30}?rule.*")
# A line that may name a rule, such as `#C Rule: B36/S23` or `**Rule** = HighLife`.
_RULE_LINE = re.compile(
    r"""(?ix)
    (?> \#[cd] | [-\#!/;%*>"'\s] )*+  # Any prefixes of a comment, a list or a quotation,
    (?> (?: [xy] | width | height ) \ ?: \ ?[0-9]++ [,\s]++ )*+       # any size, as in `x: 3,`
    (?P<word> rule (?: s | \ ?string )? ) \b [*"']*+                  # the word,
    (?: \s*+ (?P<sign> [=:] | -\s ) | [\s,;] ) [\s,;*"'`]*+           # a sign or a gap,
    (?P<rule> \S.*? ) [\s,;.*"'`]*+                                   # and the rule.
    """
)
# A word that looks like a rule string, such as `B36/S23`, `R2,C2,S6-9,B7-8` or `b3s23`.
_RULE_NOTATION = re.compile(r"\S*[0-9]\S*[/,]\S*|\S*/\S*[0-9]\S*|(?i:b[0-9]\S*s[0-9]\S*)")
# A remark after the rule: `(HighLife)`, `- chaotic`, `by ...`, `see ...` or another clause.
_TRAILING_REMARK = re.compile(r"(?:\s+(?:\(|-\s|by\s|see\s)|[,;.]\s+(?=[A-Za-z]{2})).*")
# A line that starts with a lower-case "rule" with no = or : after it: `#C rule for all time`.
_RULE_AS_AN_ORDINARY_WORD = re.compile(rb"\W*+(?:[CcDd]\s++)?rules? (?!\s*+[=:])")
# A line of prose that stops in mid-sentence, such as `#C This works in the`. Lines that give the
# pattern's name or author are excluded.
_UNFINISHED_SENTENCE = re.compile(rb"(?i)(?!\W*+(?:n |o |name:|author:)).* [a-z]++,?[ \t]*+")


def find_rule_line(data: bytes) -> tuple[int, str] | None:
    """Return the offset of the first line that names a rule, and that rule, or None."""
    for line in _LINE_WITH_RULE_NEAR_ITS_START.finditer(data):
        rule = rule_named_in(line[0].decode(errors="replace"))
        if rule and not _continues_a_sentence(line):
            return line.start(), rule
    return None


def rule_named_in(line: str) -> str | None:
    """Return the rule string that this line names, whether or not glife runs it, or None."""
    if len(line) > _MAX_RULE_LINE_LENGTH:
        start = rule_named_in(line[:_MAX_RULE_LINE_LENGTH])
        if not start or not LONG_RANGE_NAME.match(start):
            return None
        rest = line[line.index(start) + len(start) :]
        return (start + rest.partition(" ")[0]).rstrip().rstrip(_CLOSING_PUNCTUATION)
    found = _RULE_LINE.fullmatch(line)
    if not found:
        return None
    rule = found["rule"]
    may_end_in_star = ":K" in line.upper() or rule.upper().endswith(",N")
    if line[found.end("rule") :].startswith("*") and may_end_in_star:
        rule += "*"  # This star ends a Klein bottle or a neighbourhood, and is not Markdown.
    if found["sign"] or rule.endswith(")"):
        rule = _TRAILING_REMARK.sub("", rule)
    first_word, *other_words = rule.split()
    if "://" in first_word or rule.isdigit() or rule.lower() in _WORDS_FOR_THE_DEFAULT_RULE:
        return None
    if is_built_in(rule):
        return rule
    # Before other words, bare numbers such as 2/3 are part of a sentence.
    stands_alone = not other_words or (found["sign"] and first_word[0].isalpha())
    if stands_alone and _RULE_NOTATION.fullmatch(first_word):
        return first_word
    # What is left is the name of a rule file or of a rule that glife lacks, or else a sentence.
    if not found["sign"] or found["word"].lower() == "rules":
        return rule if rule[0].isupper() and not other_words else None
    return rule if len(other_words) < _MAX_WORDS_IN_RULE_NAME else None


def _continues_a_sentence(line_match: re.Match[bytes]) -> bool:
    """Return whether "rule" starts this line only because a sentence was word-wrapped there."""
    if not _RULE_AS_AN_ORDINARY_WORD.match(line_match[0]):
        return False
    start = line_match.start()
    above = line_match.string[max(start - _MAX_RULE_LINE_LENGTH, 0) : start].splitlines()
    return bool(above and _UNFINISHED_SENTENCE.fullmatch(above[-1]))


# Collecting and writing the header's fields.

MAX_COMMENT_LINES = 100_000  # A file with more lines of comment is refused.
# The most characters of comment that are written on one line. Golly would read the rest of a much
# longer line as cells.
_MAX_COMMENT_LENGTH = 2000

# The prefixes of the name, the author and a comment. A capital prefix needs no space after it
# (`#N2-glider mess`), but a word such as `#Note` is not a name.
_NAME_PREFIX = re.compile(r"#[Nn](\s|$)|#N[^a-z]")
_AUTHOR_PREFIX = re.compile(r"#[Oo](\s|$)|#O[^a-z]")
_COMMENT_PREFIX = re.compile(r"^#([CD]|[cdNnOo](?=\s|$))?")
# The `#R` of `#R B3/S23`, in Life 1.05, Life 1.06 and macrocell.
RULE_PREFIX = re.compile(r"#R(?![a-z]{3})|#r\s")
_EXTENT_LINE = re.compile(  # `#X x y width height`
    r"#X (-?[0-9]{1,16}) (-?[0-9]{1,16}) ([1-9][0-9]{0,15}) ([1-9][0-9]{0,15})"
)
_GENERATION = re.compile(r"[-+]?[0-9][0-9,]{0,999}")  # A number that may have commas.
# The end of a rule's name such as `LifeHistory` or `B36/S23Super`.
_HISTORY_OR_SUPER_SUFFIX = re.compile(r"(?i)(history|super)\s*(:|$)")
_RULE_AND_GLOSS = re.compile(r"([^(]++)(?<= )\((.+)\)")  # Such as `B36/S23 (HighLife)`.
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0e-\x1f\x7f]")


@dataclass
class PatternBuilder:
    """Gathers what a file says besides its cells, and then makes the pattern from the cells.

    A `location`, here and in the readers, is a prefix for messages, such as "a.rle, line 3".
    """

    file: InputFile
    options: ReadOptions
    name: str = ""
    author: str = ""
    comments: list[str] = field(default_factory=list)
    generation: int = 0  # The generation that the file says its cells are at.
    rule: str = ""  # The file's own rule string, not yet parsed.
    rule_location: str = ""  # The location of the line that gave `rule`.
    extent: Rect | None = None  # None if the file gives no extent.
    # The last result of `resolve_rule`, which may have searched folders, and what it depended on.
    _resolved: ParsedRule | None = None
    _resolved_for: tuple[str, ReadOptions] | None = None

    def __post_init__(self) -> None:
        self.rule, self.rule_location = self.options.rule_from_comment

    def add_hash_line(self, line: str) -> None:
        """Record a line that starts with #: #N is the name, #O the author, and others comments."""
        if _NAME_PREFIX.match(line) and not self.name:
            self.name = line[2:].strip()
        elif _AUTHOR_PREFIX.match(line) and not self.author:
            self.author = line[2:].strip()
        else:
            self.add_comment(_COMMENT_PREFIX.sub("", line))

    def add_comment(self, text: str) -> None:
        """Add a line of comment, given without its prefix."""
        if len(self.comments) >= MAX_COMMENT_LINES:
            raise InputError(
                f"{self.file.display_name} is over the limit of {MAX_COMMENT_LINES:,} comment lines"
            )
        self.comments.append(text.removeprefix(" ").rstrip())

    def set_rule(self, rule: str, location: str) -> None:
        """Record the file's rule string, unless it is blank."""
        if rule.strip():
            self.rule = _without_gloss(rule.strip())
            self.rule_location = location

    def set_generation(self, digits: str, location: str) -> None:
        """Record the generation that the file's cells are at, from `digits` such as "1,000"."""
        if not _GENERATION.fullmatch(digits):
            raise InputError(f"{location}: {quote(digits)} is not a generation; write one like 100")
        self.generation = int(digits.replace(",", ""))

    def read_extent_line(self, line: str) -> bool:
        """Record the extent if the line is `#X x y width height`, and return whether it is."""
        found = _EXTENT_LINE.fullmatch(line)
        if found:
            self.extent = as_rect([int(number) for number in found.groups()], "an extent")
        return bool(found)

    def resolve_rule(self) -> ParsedRule:
        """Return the rule to run and its board: `options.rule` if set, or else the file's."""
        inputs = self.rule, self.options
        if self._resolved is None or self._resolved_for != inputs:
            self._resolved = self._parse_rule()
            self._resolved_for = inputs
        return self._resolved

    def _parse_rule(self) -> ParsedRule:
        """Work out the result of `resolve_rule`."""
        override = self.options.rule
        if isinstance(override, Rule):
            return ParsedRule(override, self._file_topology())
        if override is not None:
            return parse_user_rule(override, self.options.resolvers)
        try:
            return parse_rule(self.rule or "Life", self.options.resolvers)
        except MissingRuleError as error:
            missing = MissingRuleError.for_rule(error.rule_name, self.options.place_for_rule_file)
            raise with_prefix(missing, self.rule_location) from None
        except InputError as error:
            raise InputError(f"{self.rule_location}: {error}") from None

    @property
    def is_multistate(self) -> bool:
        """Whether the rule to run has more than two states."""
        return self.resolve_rule().rule.states > 2

    @property
    def drops_history_states(self) -> bool:
        """Whether a file with a History or Super rule is being read under a two-state rule.

        Odd states are then read as alive, and even states (trails and other annotations) as dead.
        """
        return bool(_HISTORY_OR_SUPER_SUFFIX.search(self.rule)) and not self.is_multistate

    def check_states(self, states: set[int], location: str) -> None:
        """Refuse states that the rule lacks, or only warn if `drops_history_states` is true."""
        rule = self.resolve_rule().rule
        highest = max(states, default=0)
        if self.drops_history_states:
            if highest > 1:
                self.file.warn(
                    f"under {shorten_rule(rule)}, "
                    f"only the live cells of {self.file.display_name} are read"
                )
        elif highest >= rule.states == 2:
            raise InputError(
                f"{location}: a cell has state {highest}, but {shorten_rule(rule)} "
                "has only dead and alive; "
                "if the states are history marks, give --rule LifeHistory"
            )
        elif highest >= rule.states:
            raise InputError(
                f"{location}: a cell has state {highest}, but {shorten_rule(rule)} has only 0 to "
                f"{rule.states - 1}"
            )

    def refuse_truncated_file(self, message: str) -> None:
        """Raise an error for a truncated file, or only warn if `options.force` is set."""
        refuse_loss_unless_forced(
            self.options.force, message, "fetch the whole file", self.file.warn
        )

    def build(
        self,
        cells: Cells,
        extent: Rect | None = None,
        corner: tuple[int, int] | None = None,
        centred_size: tuple[int, int] | None = None,
    ) -> Snapshot:
        """Make the pattern from cells that are already at their coordinates.

        `extent` replaces any that was recorded. Cells outside the file's own board are dropped, as
        in Golly. If `options.rule` gives a different board, the caller must fit the cells to it.

        The pastes of a LifeViewer script in the comments are carried out. They count from `corner`,
        the first cell of the file's data, which by default is the pattern's top-left cell.

        Under a Margolus or triangular rule the cells may move by one, as `formats/corners.py` says.
        For that, `centred_size` is the width and height that gave `corner` as the `default_corner`.
        """
        rule, topology = self.resolve_rule()
        metadata = Metadata(self.name, self.author, tuple(self.comments))
        pattern = Snapshot(cells, rule, topology, self.generation, extent or self.extent, metadata)
        if any("[[" in line for line in (self.name, self.author, *self.comments)):
            frame = pattern.frame
            origin = (corner or (frame.x, frame.y)) if frame else (0, 0)
            pattern = apply_script(pattern, origin, self.file, self.options, self._fit_states)
        file_topology = None
        with suppress(InputError):  # The caller's rule may replace one that cannot be read.
            file_topology = self._file_topology()
        if has_alignment(rule):
            board = file_topology or topology
            own_corner = centred_size and default_corner(board, *centred_size)
            pattern = align_as_read(pattern, board, corner, own_corner, force=self.options.force)
        if topology == file_topology:
            return clip_to_board(pattern, topology, self.file.warn, force=True)
        return pattern

    def build_at_default_corner(self, cells: Cells, width: int, height: int) -> Snapshot:
        """Make the pattern, moving cells that start at (0, 0) to the `default_corner`."""
        x, y = default_corner(self.resolve_rule().topology, width, height)
        extent = Rect(x, y, width, height) if width and height else None
        return self.build(cells.moved(x, y), extent, (x, y), (width, height))

    def _fit_states(self, symbols: SymbolStates) -> SymbolStates:
        """Return the state of each symbol in a paste, or refuse one that the rule lacks."""
        self.check_states(set(symbols.values()), f"{self.file.display_name}, in a PASTE command")
        return drop_history_states(symbols) if self.drops_history_states else symbols

    def _file_topology(self) -> Topology:
        """Return the board in the suffix of the file's own rule string."""
        try:
            topology = parse_board_suffix(self.rule)
        except InputError as error:
            raise InputError(f"{self.rule_location}: {error}") from None
        if topology.bounded and is_built_in(self.rule):  # Its family may lengthen a short side.
            return parse_rule(self.rule, ()).topology
        return topology


def _without_gloss(rule: str) -> str:
    """Return `B36/S23` for `B36/S23 (HighLife)`, in which a rule is said twice, or else `rule`."""
    parts = _RULE_AND_GLOSS.fullmatch(rule)
    if parts and all(map(is_built_in, parts.groups())):
        first, second = (parse_rule(part, ()).rule for part in parts.groups())
        if first == second:
            return parts[1].rstrip()
    return rule


def default_corner(topology: Topology, width: int, height: int) -> tuple[int, int]:
    """Return where Golly puts the top-left corner of a pattern with this size and no position.

    The pattern is centred on a board that it fits, and otherwise starts at the board's corner.
    """
    fits = 0 < width <= (topology.width or width) and 0 < height <= (topology.height or height)
    if not (topology.bounded and fits):
        width = topology.width
        height = topology.height
    return centred_rect(width, height)[:2]


def format_rule_line(pattern: Snapshot, prefix: str) -> bytes:
    """Return a line with the rule and board after `prefix`, or nothing for Life on the plane."""
    if pattern.rule == LIFE and not pattern.topology.bounded:
        return b""
    return f"{prefix}{rule_string(pattern.rule, pattern.topology)}\n".encode()


def format_extent_line(pattern: Snapshot) -> bytes:
    """Return the line `#X x y width height`, or nothing if the extent has no margins.

    The line is glife's own, for formats with no standard way to store an extent.
    """
    frame = pattern.frame
    if not (frame and pattern.extent_with_margins):
        return b""
    return f"#X {frame.x} {frame.y} {frame.width} {frame.height}\n".encode()


def format_metadata(
    metadata: Metadata, name_prefix: str, author_prefix: str, comment_prefix: str
) -> bytes:
    """Return the lines for the name, the author and the comments, each after its prefix.

    Control characters are replaced, and long or multi-line comments are split into prefixed lines,
    so that no reader can take any of the text for cells.
    """
    prefixed_texts = []
    for prefix, text in ((name_prefix, metadata.name), (author_prefix, metadata.author)):
        if text.strip():
            prefixed_texts.append((prefix, _LINE_BREAK.sub(" ", text).strip()))
    for comment in metadata.comments:
        prefixed_texts += [(comment_prefix, line) for line in _LINE_BREAK.split(comment)]
    lines = []
    for prefix, text in prefixed_texts:
        for start in range(0, len(text) or 1, _MAX_COMMENT_LENGTH):
            line = f"{prefix} {text[start : start + _MAX_COMMENT_LENGTH]}".rstrip()
            lines.append(_CONTROL_CHARACTER.sub(" ", line) + "\n")
    return "".join(lines).encode(errors="replace")
