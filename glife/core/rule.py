"""Rules, whatever their family, and the strings that name one with its board."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from glife.core.families import Family, Table, TwoState
from glife.core.topology import Topology
from glife.system import InputError, quoted

# Each reads the names of one family, and gives None for any other.
_READERS: tuple[Callable[[str], Family | None], ...] = (TwoState.read,)

_LONGEST = 400
_NOT_2 = "(?!2(?![0-9]))[0-9]+"
_UNSUPPORTED = {
    rf"(.*/.*/[cg]?{_NOT_2}|g{_NOT_2}b.*s.*)[vh]?": (
        "a Generations rule, which has more than two states"
    ),
    r"r1,c(?![012],)[0-9]+,.*": "a Larger than Life rule with more than two states",
    r"r1,.*|1(,[0-9]+){4}": "a Larger than Life rule with unusual counts or neighbours",
    r"r[0-9]+,.*|[0-9]+(,[0-9]+){4}": "a Larger than Life rule, which looks past eight neighbours",
    r"w[0-9]+": "a one-dimensional Wolfram rule",
    r"[bs0-9/-]*[omp][bs0-9/omp-]*h": "a non-totalistic hexagonal rule",
}


@dataclass(frozen=True, repr=False)
class Rule:
    """A two-state rule. Make one with `Rule.parse`; `str()` gives its canonical spelling."""

    _family: Family

    def __post_init__(self) -> None:
        given: object = self._family
        if isinstance(given, bytes) and len(given) == 512:  # The bytes of some rule's `table`.
            object.__setattr__(self, "_family", TwoState(given))
        elif not isinstance(given, Family):
            raise InputError(f"make a rule with Rule.parse('B3/S23'), not from {given!r:.60}")

    @staticmethod
    def parse(text: str) -> "Rule":
        """Read a rule such as "B3/S23", "23/3", "HighLife", "B2-a/S12" or "MAP..."."""
        spelled = parse_rule(text)
        if spelled.topology.bounded:
            raise InputError(f"{quoted(text)} names a bounded grid too; that part is a Topology")
        return spelled.rule

    @property
    def table(self) -> Table:
        """The next state for each neighbourhood, numbered as in a MAP rule."""
        return two_state(self).table

    def __str__(self) -> str:
        return self._family.spelling

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"

    def __reduce__(self) -> tuple[Callable[[str], "Rule"], tuple[str]]:
        return Rule.parse, (str(self),)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """For the pickles that hold a bare table."""
        vars(self)["_family"] = TwoState(state["_table"])


class Spelled(NamedTuple):
    """All that a rule string says."""

    rule: Rule
    topology: Topology
    history: bool  # LifeHistory and its kin: a file's odd states are alive.


def parse_rule(text: str) -> Spelled:
    """Read a rule with an optional bounded-grid suffix, such as "B3/S23:T100,80"."""
    if not isinstance(text, str):
        raise InputError(f"a rule is text such as 'B3/S23', not {text!r}")
    if len(text) > _LONGEST:
        raise InputError(f"rule {quoted(text)} is too long to be a two-state rule such as B3/S23")
    name, _, suffix = "".join(text.split()).partition(":")
    base = re.sub(r"(?i)(?<=.)(history|super)$", "", name)
    rule = Rule(_read_family(base))
    return Spelled(rule, Topology.parse(suffix) if suffix else Topology(), history=base != name)


def rule_string(rule: Rule, topology: Topology) -> str:
    """The rule and the board as Golly writes them."""
    return f"{rule}:{topology}" if topology.bounded else str(rule)


def family_of(rule: Rule) -> Family:
    """What is behind a rule, for the rest of glife. It is no part of the public API."""
    return rule._family


def two_state(rule: Rule) -> TwoState:
    """For code that knows only this family."""
    if not isinstance(family := rule._family, TwoState):
        raise InputError(f"this needs a rule with two states, and {rule} has {family.states}")
    return family


def _read_family(name: str) -> Family:
    for read in _READERS:
        if family := read(name):
            return family
    for form, kind in _UNSUPPORTED.items():
        if re.fullmatch(form, name.lower()):
            raise InputError(f"rule {quoted(name)} is {kind}; glife does not run those")
    raise InputError(
        f"rule {quoted(name)} is not one that glife runs: it runs two-state rules such as "
        "B3/S23, HighLife or B2-a/S12, and no rule tables or rules with more states"
    )


LIFE = Rule.parse("B3/S23")
