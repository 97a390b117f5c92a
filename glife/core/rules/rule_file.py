"""A whole rule file: its sections, its colours and the names of its states."""

import functools
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glife.core.rules.family import ORIENTATIONS, Decisions, ManyStates, Orientation
from glife.core.rules.rule_table import Line, Section, read_table, read_tree
from glife.core.rules.two_state import plain_name
from glife.system import InputError, user_path
from glife.system.text import decode_text, plain

# A rule that a rule file defines.

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Tabled(ManyStates):
    name: str
    tree: Decisions = field(repr=False)
    # All that a file needs to define it again, or nothing if it is built in.
    source: str = field(default="", compare=False, repr=False)
    colours: tuple[tuple[int, Colour], ...] = field(default=(), compare=False, repr=False)
    names: tuple[tuple[int, str], ...] = field(default=(), compare=False, repr=False)
    isotropic: bool = field(default=False, compare=False, repr=False)  # Known to be so.

    @property
    def states(self) -> int:
        return self.tree.states

    @property
    def spelling(self) -> str:
        return self.name

    @property
    def symmetries(self) -> list[Orientation]:
        return ORIENTATIONS if self.isotropic else ORIENTATIONS[:1]

    def state_name(self, state: int) -> str:
        return dict(self.names).get(state, "")

    @property
    def decisions(self) -> tuple[Decisions, ...]:
        return (self.tree,)


MOST_BYTES = 2**24
_MOST_LINES = 2**18
_READERS = {"TABLE": read_table, "TREE": read_tree}
_HEADING = re.compile(r"@\s*([A-Za-z]*)")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f]")
_NUMBERS = re.compile(r"(?:[0-9]{1,3}(?:[\s,]+|$)){4,6}")


class RuleText(NamedTuple):
    data: bytes | str
    where: str
    first_line: int = 1


@functools.lru_cache(maxsize=8)
def read_rule(name: str, file: RuleText) -> Tabled:
    """Of a @TABLE and a @TREE, the earlier counts. A file with no sections is one of them bare."""
    source, sections = _parsed(file)
    if not (kind := next((kind for kind in sections if kind in _READERS), None)):
        raise InputError(f"{file.where} has no @TABLE or @TREE section, so it defines no rule")
    tree = _READERS[kind](sections[kind])
    if tree.from_nothing:
        raise sections[kind].heading.error(
            f"this rule turns empty space into state {tree.from_nothing}, which glife cannot run"
        )
    names = (re.fullmatch(r"([0-9]{1,3})\s+(.*)", line.text) for line in _lines(sections, "NAMES"))
    return Tabled(
        name,
        tree,
        source if re.match(r"@RULE\b", source) else f"@RULE {name}\n{source}",
        tuple(_colours(_lines(sections, "COLORS"), tree.states).items()),
        tuple((int(found[1]), found[2]) for found in names if found),
    )


def colour_section(file: RuleText) -> str:
    """To add to a rule that borrows this file's colours."""
    return "\n".join(["", "@COLORS", *(line.text for line in _lines(_parsed(file)[1], "COLORS"))])


def _parsed(file: RuleText) -> tuple[str, dict[str, Section]]:
    if len(file.data) > MOST_BYTES or (source := decode_text(file.data)).count("\n") > _MOST_LINES:
        raise InputError(
            f"{file.where} is over the limit of 16 MiB and {_MOST_LINES:,} lines for a rule file"
        )
    source, first_line = _CONTROLS.sub(" ", source), file.first_line
    if source.strip() and not re.search(r"(?m)^[^\S\n]*+@", source):
        source, first_line = f"@{'TREE' if 'num_nodes' in source else 'TABLE'}\n{source}", 0
    sections: dict[str, Section] = {}
    lines: list[Line] = []
    for number, text in enumerate(plain(source).split("\n"), first_line):
        line = Line(text.partition("#")[0].strip(), file.where, max(number, 1))
        if heading := _HEADING.match(line.text):
            kind = heading[1].upper().replace("COLOURS", "COLORS")
            sections.setdefault(kind, Section(line, lines := []))
        elif line.text:
            lines.append(line)
    return source, sections


def _lines(sections: dict[str, Section], kind: str) -> list[Line]:
    return sections[kind].lines if kind in sections else []


def _colours(lines: list[Line], states: int) -> dict[int, Colour]:
    """They change no cell, so a line that is no colour is passed over, as Golly does."""
    colours: dict[int, Colour] = {}
    for line in lines[:1024]:
        found = _NUMBERS.match(line.text)
        numbers = [min(int(n), 255) for n in re.findall("[0-9]+", found[0])] if found else []
        if len(numbers) == 6:
            ramp = np.linspace(numbers[:3], numbers[3:], states - 1).round().astype(int).tolist()
            colours |= {state: (r, g, b) for state, (r, g, b) in enumerate(ramp, 1)}
        elif numbers and numbers[0] < states:
            colours[numbers[0]] = numbers[1], numbers[2], numbers[3]
    return colours


# Where rule files are looked for. A rule's name is only ever the name of a file, never a path.

Shelf = Callable[[str], RuleText | None]  # Gives the file that has this name.

_ENDINGS = ".rule", ".table", ".tree"


def find_rule(name: str, shelves: Iterable[Shelf]) -> Tabled | None:
    stem = re.sub(r"[/\\:\0]", "_", name)
    for shelf in shelves:
        if file := next(filter(None, (shelf(stem + ending) for ending in _ENDINGS)), None):
            rule = read_rule(name, file)
            shared = (
                not rule.colours and "-" in stem and shelf(f"{stem.rsplit('-', 1)[0]}-shared.rule")
            )
            if shared:
                return read_rule(name, RuleText(rule.source + colour_section(shared), file.where))
            return rule
    return None


def folder_shelf(folder: Path) -> Shelf:
    def take(name: str) -> RuleText | None:
        if not os.path.isfile(path := folder / name):  # noqa: PTH113 - never raises
            return None
        try:
            with path.open("rb") as file:
                return RuleText(file.read(MOST_BYTES + 1), str(path))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from error

    return take


def holding(name: str, text: RuleText) -> Shelf:
    """A shelf with one rule on it."""
    return lambda wanted: text if wanted == re.sub(r"[/\\]", "_", name) + _ENDINGS[0] else None


def users_rules(name: str) -> RuleText | None:
    """The shelf of the folders in GLIFE_RULES."""
    folders = filter(str.strip, os.environ.get("GLIFE_RULES", "").split(os.pathsep))
    return next(filter(None, (folder_shelf(user_path(folder))(name) for folder in folders)), None)


# Brian Silverman's WireWorld, in which electrons run along copper.

_TEMPLATE = """@RULE WireWorld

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
"""
WIREWORLD_FILE = _TEMPLATE.format(
    variables="\n".join(f"var any{n}={{0,1,2,3}}\nvar calm{n}={{0,2,3}}" for n in range(8)),
    anything=",".join(f"any{n}" for n in range(8)),
    calm=",".join(f"calm{n}" for n in range(1, 7)),
)


def read_wireworld(name: str) -> Tabled | None:
    return _wireworld() if plain_name(name) == "wireworld" else None


@functools.cache
def _wireworld() -> Tabled:
    rule = read_rule("WireWorld", RuleText(WIREWORLD_FILE, "WireWorld"))
    return replace(rule, source="", isotropic=True)
