"""A whole rule file: its sections, its colours and the names of its states."""

import functools
import re
from typing import NamedTuple

import numpy as np

from glife.core.families.tabled import Colour, Tabled
from glife.core.rulefiles.lines import Line, Section
from glife.core.rulefiles.table import read_table
from glife.core.rulefiles.tree import read_tree
from glife.system import InputError
from glife.system.text import decode_text, plain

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
