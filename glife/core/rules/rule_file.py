"""Reading a Golly rule file's rule, colours and state names.

A file's @TABLE or @TREE section becomes a *rule tree*, Golly's decision tree for a cell's next
state, or a *mask table* if it is too wide for one. A rule's *stem* is its file's name without the
extension. WireWorld is a built-in rule file.
"""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from glife.core.rules.aliases import normalise_name
from glife.core.rules.equivalence import are_equivalent
from glife.core.rules.family import (
    ORIENTATIONS,
    C,
    Family,
    MaskTable,
    MultistateFamily,
    Offset,
    Orientation,
    RuleTree,
)
from glife.core.rules.rule_table import (
    NEIGHBOURHOODS,
    RuleFileLine,
    RuleFileSection,
    read_table_section,
    read_tree_section,
)
from glife.system import InputError
from glife.system.text import decode_text, replace_look_alikes

MAX_RULE_FILE_BYTES = 2**24  # The largest rule file that is accepted.
RULE_EXTENSIONS = ".rule", ".table", ".tree"  # A rule file's extensions, in the order tried.

_MAX_LINES = 2**18  # The most lines that a rule file may have.
_MAX_COLOUR_LINES = 1024  # How many lines of @COLORS are read. The rest are ignored.
_SECTION_READERS: dict[str, Callable[[RuleFileSection], RuleTree | MaskTable]] = {
    "TABLE": read_table_section,
    "TREE": read_tree_section,
}
_EXACT_HEADINGS = "@TABLE", "@TREE"
_HEADING = re.compile(r"@\s*([A-Za-z]*)")  # A section's heading, such as "@TABLE".
# A file's first line after any comments, if it is such as "@RULE Codd". The group is the name.
_RULE_LINE = re.compile(r"(?i)(?>\s++|#.*+)*+@RULE[ \t]++(\S+)")
# What every table or tree has, with or without its heading.
_DEFINITION_EVIDENCE = re.compile(r"(?i)@\s*+(?:TABLE|TREE)|n_states|num_nodes")
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f]")  # Any control character except tab and LF.
# A line of @COLORS. Four numbers, as in "1 255 0 0", are a state and its colour. Six are the two
# end colours of a gradient over all the states from 1 up.
_COLOUR_LINE = re.compile(r"(?:[0-9]{1,3}(?:[\s,]+|$)){4,6}")

# The rule file of Brian Silverman's WireWorld, in which electrons run along copper. The variables
# `any0` and so on match any state, and `calm0` and so on any state but an electron head.
WIREWORLD_FILE = """@RULE WireWorld

@TABLE
n_states:4
neighborhood:Moore
symmetries:permute
{variables}
1, {anything}, 2         # A head becomes a tail,
2, {anything}, 3         # and a tail copper.
3, 1, 1, {calm}, 1       # Copper beside two heads becomes one,
3, 1, calm0, {calm}, 1   # and so does copper beside one.

@NAMES
0 empty
1 electron head
2 electron tail
3 copper
""".format(
    variables="\n".join(f"var any{n}={{0,1,2,3}}\nvar calm{n}={{0,2,3}}" for n in range(8)),
    anything=",".join(f"any{n}" for n in range(8)),
    calm=",".join(f"calm{n}" for n in range(1, 7)),
)

_Colour = tuple[int, int, int]  # Red, green and blue, from 0 to 255.


@dataclass(frozen=True)
class FileRule(MultistateFamily):
    """A rule that a rule file defines. Two are equal if they have the same name and logic."""

    name: str
    # What gives a cell's next state: a tree, unless the file's table is too wide for one.
    logic: RuleTree | MaskTable = field(repr=False)
    # The text of the rule file, or "" for a built-in rule.
    source: str = field(default="", compare=False, repr=False)
    # The (state, colour) pairs of the file's @COLORS.
    colours: tuple[tuple[int, _Colour], ...] = field(default=(), compare=False, repr=False)
    # The (state, name) pairs of the file's @NAMES.
    state_names: tuple[tuple[int, str], ...] = field(default=(), compare=False, repr=False)
    # Whether it is known to act the same under every rotation and reflection.
    isotropic: bool = field(default=False, compare=False, repr=False)

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting state 0."""
        return self.logic.states

    @property
    def canonical_name(self) -> str:
        return self.name

    @property
    def symmetries(self) -> list[Orientation]:
        """The rotations and reflections under which a pattern still behaves the same."""
        return ORIENTATIONS if self.isotropic else ORIENTATIONS[:1]

    @functools.cached_property
    def is_hexagonal(self) -> bool:
        """Whether the rule's table is hexagonal, or its tree depends on just those neighbours."""
        hexagonal = set(NEIGHBOURHOODS["hexagonal"][0])
        if set(self.logic.order) == hexagonal:
            return True
        return isinstance(self.logic, RuleTree) and _used_cells(self.logic) | {C} == hexagonal

    def state_name(self, state: int) -> str:
        return dict(self.state_names).get(state, "")

    @property
    def rule_trees(self) -> tuple[RuleTree, ...]:
        """The decision trees for a cell's next state. One serves every generation."""
        return (self.logic,) if isinstance(self.logic, RuleTree) else ()

    @property
    def mask_table(self) -> MaskTable | None:
        return self.logic if isinstance(self.logic, MaskTable) else None


def _used_cells(tree: RuleTree) -> set[Offset]:
    """Return the cells whose states can affect a tree's result.

    Equal subtrees are one node, so those are the cells at which some node's entries differ.
    """
    rows = tree.entries.reshape(-1, tree.states)
    used = set()
    nodes = np.array([tree.root])
    for offset in tree.order:
        entries = rows[nodes // tree.states]
        if (entries != entries[:, :1]).any():
            used.add(offset)
        nodes = np.flatnonzero(np.bincount(entries.ravel()))
    return used


class RuleFileText(NamedTuple):
    """The contents of a rule file, and where they came from."""

    data: bytes | str
    file_name: str  # What an error calls the file.
    first_line: int = 1  # The number of its first line, if it is part of a larger file.
    # Whether a search found it away from the pattern, among files that serve many patterns.
    is_distant: bool = False


# A resolver is given a rule's stem, such as "Codd", and returns its rule file if it has it.
RuleResolver = Callable[[str], RuleFileText | None]


def file_stem(name: str) -> str:
    """Return the stem of the file for the rule called `name`, which can lead to no other folder."""
    return re.sub(r"[/\\:\0]", "_", name)


def in_memory_resolver(name: str, text: RuleFileText) -> RuleResolver:
    """Return a resolver that has only one file, `text`, for the rule called `name`."""
    return lambda stem: text if stem == file_stem(name) else None


def declared_name(data: bytes | str) -> str:
    """Return the name in the @RULE line with which a file starts, or "" if it starts otherwise."""
    if isinstance(data, bytes) and b"@" not in data:  # This saves decoding most other files.
        return ""
    found = _RULE_LINE.match(decode_text(data))
    return found[1] if found else ""


def defines_rule(file: RuleFileText) -> bool:
    """Return whether a file has a table or a tree, however faulty.

    One that has not may hold colours and icons for a built-in rule, or be another program's .tree.
    """
    return bool(_DEFINITION_EVIDENCE.search(decode_text(file.data)))


def find_rule(
    name: str, resolvers: Iterable[RuleResolver], built_in: Family | None
) -> Family | None:
    """Read the rule of this name from the first resolver that has its file, or return `built_in`.

    `built_in` is the built-in rule of this name, if there is one. It has faster engines and needs
    no file, so it is also returned in place of a distant file that only restates it.

    As in Golly, a rule with a hyphenated name and no colours, such as Ant-2, takes the colours of
    Ant-shared.rule. A file that defines no rule is passed over.
    """
    stem = file_stem(name)
    passed_over = []
    for resolve in resolvers:
        file = resolve(stem)
        if not file:
            continue
        if not defines_rule(file):
            passed_over.append(file)
            continue
        rule = read_rule_file(name, file)
        if file.is_distant and built_in and are_equivalent(rule, built_in):
            return built_in
        if rule.colours or "-" not in stem:
            return rule
        shared = resolve(f"{stem.rsplit('-', 1)[0]}-shared")
        if not shared:
            return rule
        return read_rule_file(
            name, RuleFileText(rule.source + _colour_section(shared), file.file_name)
        )
    if passed_over and not built_in:
        return read_rule_file(
            name, passed_over[0]
        )  # This raises the error that says what it lacks.
    return built_in


def parse_wireworld(name: str) -> FileRule | None:
    """Return WireWorld if `name` names it, and otherwise None."""
    return _load_wireworld() if normalise_name(name) == "wireworld" else None


@functools.cache
def _load_wireworld() -> FileRule:
    rule = read_rule_file("WireWorld", RuleFileText(WIREWORLD_FILE, "WireWorld"))
    return replace(rule, source="", isotropic=True)


@functools.lru_cache(maxsize=8)
def read_rule_file(name: str, file: RuleFileText) -> FileRule:
    """Read a file as the rule called `name`. If it has a @TABLE and a @TREE, use the first."""
    source, sections = _split_sections(file)
    kind = next((kind for kind in sections if kind in _SECTION_READERS), None)
    if not kind:
        raise InputError(f"{file.file_name} has no @TABLE or @TREE section, so it defines no rule")
    logic = _SECTION_READERS[kind](sections[kind])
    if born := logic.next_state_of_empty_space:
        raise sections[kind].heading.error(
            f"this rule turns empty space into state {born}, which glife cannot run"
        )
    name_lines = _section_lines(sections, "NAMES")
    matches = (re.fullmatch(r"([0-9]{1,3})\s+(.*)", line.text) for line in name_lines)
    return FileRule(
        name,
        logic,
        source=source if re.match(r"@RULE\b", source) else f"@RULE {name}\n{source}",
        colours=tuple(_read_colours(_section_lines(sections, "COLORS"), logic.states).items()),
        state_names=tuple((int(match[1]), match[2]) for match in matches if match),
    )


def _split_sections(file: RuleFileText) -> tuple[str, dict[str, RuleFileSection]]:
    """Return a file's decoded text, and its sections keyed by heading, such as "TABLE".

    Of sections with the same heading, the first is kept. A file with no headings is taken to be a
    bare table or tree, and "@TABLE" or "@TREE" is put at the start of its text. Golly knows
    those two headings only when they are written exactly so. If one is, any before it that merely
    look like them, such as "@TABLE_OLD", are dropped.
    """
    source = decode_text(file.data) if len(file.data) <= MAX_RULE_FILE_BYTES else None
    if source is None or source.count("\n") > _MAX_LINES:
        raise InputError(
            f"{file.file_name} is over the limit of 16 MiB and {_MAX_LINES:,} lines for a rule file"
        )
    source = _CONTROL_CHARACTERS.sub(" ", source)
    first_line = file.first_line
    if source.strip() and not re.search(r"(?m)^[^\S\n]*+@", source):
        source = ("@TREE\n" if "num_nodes" in source else "@TABLE\n") + source
        first_line = 0
    sections: dict[str, RuleFileSection] = {}
    lines: list[RuleFileLine] = []
    has_exact_heading = False
    for number, text in enumerate(replace_look_alikes(source).split("\n"), first_line):
        content = text.partition("#")[0].strip()
        line = RuleFileLine(content, file.file_name, max(number, 1), text.endswith((" ", "\t")))
        if text in _EXACT_HEADINGS and not has_exact_heading:
            has_exact_heading = True
            sections = {
                kind: each for kind, each in sections.items() if kind not in _SECTION_READERS
            }
        if heading := _HEADING.match(line.text):
            kind = heading[1].upper().replace("COLOURS", "COLORS")
            lines = []
            sections.setdefault(kind, RuleFileSection(line, lines))
        elif line.text:
            lines.append(line)
    return source, sections


def _section_lines(sections: dict[str, RuleFileSection], kind: str) -> list[RuleFileLine]:
    """Return the lines of the section `kind`, such as "COLORS", or none if it is missing."""
    return sections[kind].lines if kind in sections else []


def _colour_section(file: RuleFileText) -> str:
    """Return a file's @COLORS section as text, to append to the file of a rule that has none."""
    _, sections = _split_sections(file)
    return "\n".join(["", "@COLORS", *(line.text for line in _section_lines(sections, "COLORS"))])


def _read_colours(lines: list[RuleFileLine], states: int) -> dict[int, _Colour]:
    """Return the colour that the lines of @COLORS give to each state from 0 to `states` - 1.

    A malformed line is skipped, as in Golly, since colours do not affect how a pattern evolves.
    """
    colours: dict[int, _Colour] = {}
    for line in lines[:_MAX_COLOUR_LINES]:
        found = _COLOUR_LINE.match(line.text)
        if not found:
            continue
        numbers = [min(int(digits), 255) for digits in re.findall("[0-9]+", found[0])]
        if len(numbers) == 6:
            ramp = np.linspace(numbers[:3], numbers[3:], states - 1).round().astype(int).tolist()
            colours |= {state: (r, g, b) for state, (r, g, b) in enumerate(ramp, 1)}
        elif numbers[0] < states:
            colours[numbers[0]] = numbers[1], numbers[2], numbers[3]
    return colours
