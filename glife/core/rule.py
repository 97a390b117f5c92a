"""Rules, whatever their family, and the strings that name one with its board."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from glife.core.rules.family import Decisions, Family
from glife.core.rules.multistate import Coloured, Generations, HistoryLike
from glife.core.rules.rule_file import (
    RuleText,
    Shelf,
    Tabled,
    find_rule,
    holding,
    read_wireworld,
    users_rules,
)
from glife.core.rules.two_state import Table, TwoState
from glife.core.topology import Topology
from glife.system import InputError, quoted

PICKLE_VERSION = 3  # Of the payloads of `Rule` and `Pattern`.

# Each reads the names of one family, and gives None for any other.
_READERS: tuple[Callable[[str], Family | None], ...] = (
    HistoryLike.read,
    Generations.read,
    TwoState.read,
    Coloured.read,
    read_wireworld,
)
_LONGEST = 400
_UNSUPPORTED = {
    r"r1,.*|1(,[0-9]+){4}": "a Larger than Life rule with unusual counts or neighbours",
    r"r[0-9]+,.*|[0-9]+(,[0-9]+){4}": "a Larger than Life rule, which looks past eight neighbours",
    r"w[0-9]+": "a one-dimensional Wolfram rule",
    r"[bs0-9/-]*[omp][bs0-9/omp-]*h": "a non-totalistic hexagonal rule",
    r"jvn-?29|(nobili|hutton)-?32": "von Neumann's rule of 29 states, or one built on it",
}


@dataclass(frozen=True, repr=False)
class Rule:
    """A rule. Make one with `Rule.parse`; `str()` gives its canonical spelling."""

    _family: Family

    def __post_init__(self) -> None:
        given: object = self._family
        if not isinstance(given, Family):
            raise InputError(f"make a rule with Rule.parse('B3/S23'), not from {given!r:.60}")

    @staticmethod
    def parse(text: str) -> "Rule":
        """Read a rule such as "B3/S23", "HighLife", "B2-a/S12", "345/2/4" or "WireWorld".

        Any other name is that of a rule file in a folder of GLIFE_RULES.
        """
        spelled = parse_rule(text)
        if spelled.topology.bounded:
            raise InputError(f"{quoted(text)} names a bounded grid too; that part is a Topology")
        return spelled.rule

    @property
    def states(self) -> int:
        """How many a cell has, counting the empty one, 0."""
        return self._family.states

    @property
    def table(self) -> Table:
        """Of a two-state rule: the next state for each neighbourhood, numbered as in a MAP rule."""
        return two_state(self).table

    def __str__(self) -> str:
        return self._family.spelling

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Return the payload of a pickle: plain values, with no name of anything private."""
        family = self._family
        if not isinstance(family, Tabled):
            return {"pickle_version": PICKLE_VERSION, "rule_string": str(self)}
        # A rule file's name may mean something else, or nothing, where the pickle is opened.
        return {
            "pickle_version": PICKLE_VERSION,
            "name": family.name,
            "states": family.tree.states,
            "tree_order": family.tree.order,
            "tree_entries": family.tree.data,
            "source": family.source,
            "colours": family.colours,
            "state_names": family.names,
            "isotropic": family.isotropic,
        }

    def __setstate__(self, payload: dict[str, Any]) -> None:
        require_known_pickle_version(payload, "rule")
        object.__setattr__(self, "_family", _family_from_payload(payload))


Rule.__module__ = "glife"  # Pickles name the class by its public address.


def require_known_pickle_version(payload: dict[str, Any], what: str) -> None:
    """Refuse the payload of a pickled `what`, such as "rule", if a later release wrote it."""
    version = payload.get("pickle_version", 1)
    if version > PICKLE_VERSION:
        raise InputError(
            f"this {what} was pickled by a later release of glife, in version {version} of the "
            f"format, and this release reads up to version {PICKLE_VERSION}; upgrade glife"
        )


def _family_from_payload(payload: dict[str, Any]) -> Family:
    """Return the rule that the payload of a pickled `Rule` describes. No rule file is read."""
    if "_table" in payload:  # All that version 1 held.
        return TwoState(payload["_table"])
    if "rule_string" in payload:
        return _read_family(payload["rule_string"], ())
    return Tabled(
        name=payload["name"],
        tree=Decisions(payload["states"], payload["tree_order"], payload["tree_entries"]),
        source=payload["source"],
        colours=payload["colours"],
        names=payload["state_names"],
        isotropic=payload["isotropic"],
    )


class Spelled(NamedTuple):
    """All that a rule string says."""

    rule: Rule
    topology: Topology


def parse_rule(text: str, shelves: Sequence[Shelf] = (users_rules,)) -> Spelled:
    """Read a rule with an optional bounded-grid suffix, such as "B3/S23:T100,80"."""
    name = _parts(text)[0]
    return Spelled(Rule(_read_family(name, shelves)), board_of(text))


def parse_after(present: Rule, text: str) -> Spelled:
    """For cells that are under a rule already: its name means that rule, wherever it came from."""
    if _parts(text)[0] == str(present):
        return Spelled(present, board_of(text))
    return parse_rule(text)


def parse_carried(text: str, source: str) -> Spelled:
    """A rule that came with the text of its file, if it has one. No other file is looked for."""
    name = text.partition(":")[0]
    shelves = [holding(name, RuleText(source, f"{name}.rule"))] if source else []
    return parse_rule(text, shelves)


def board_of(text: str) -> Topology:
    """That of a rule string, whose rule is not looked for."""
    suffix = _parts(text)[1]
    return Topology.parse(suffix) if suffix else Topology()


def rule_string(rule: Rule, topology: Topology) -> str:
    """The rule and the board as Golly writes them."""
    return f"{rule}:{topology}" if topology.bounded else str(rule)


def family_of(rule: Rule) -> Family:
    """What is behind a rule, for the rest of glife. It is no part of the public API."""
    return rule._family


def narrowed(rule: Rule, highest: int) -> Rule:
    """The cheapest rule that does the same to cells with no state above `highest`, for engines."""
    return Rule(rule._family.narrowed(highest))


def has_history(rule: Rule) -> bool:
    """Whether it is a History or Super rule, under which the live cells are the odd states."""
    return isinstance(rule._family, HistoryLike)


def source_of(rule: Rule) -> str:
    """The text of its rule file, if it has one."""
    return rule._family.source if isinstance(rule._family, Tabled) else ""


def two_state(rule: Rule) -> TwoState:
    """For code that knows only this family."""
    if not isinstance(family := rule._family, TwoState):
        raise InputError(f"this needs a two-state rule such as B3/S23, and {rule} is none")
    return family


def _parts(text: str) -> tuple[str, str]:
    if not isinstance(text, str):
        raise InputError(f"a rule is text such as 'B3/S23', not {text!r}")
    if len(text) > _LONGEST:
        raise InputError(f"rule {quoted(text)} is too long to be a rule such as B3/S23")
    name, _, suffix = "".join(text.split()).partition(":")
    return name, suffix


def _built_in(name: str) -> Family | None:
    return next(filter(None, (read(name) for read in _READERS)), None)


def _read_family(name: str, shelves: Sequence[Shelf]) -> Family:
    """A rule file comes before a built-in name for more states, but never before a notation."""
    try:
        family = _built_in(name)
    except InputError:
        if not (family := find_rule(name, shelves)):
            raise
    if isinstance(family, TwoState | HistoryLike) or (family and re.search("[0-9]", name)):
        return family
    if family := find_rule(name, shelves) or family:
        return family
    for form, kind in _UNSUPPORTED.items():
        if re.fullmatch(form, name.lower()):
            raise InputError(f"rule {quoted(name)} is {kind}; glife does not run those")
    raise InputError(
        f"rule {quoted(name)} is not one that glife runs, such as B3/S23, HighLife, 345/2/4 or "
        "WireWorld; if it has a .rule file, put that beside the pattern or in a folder of "
        "GLIFE_RULES"
    )


LIFE = Rule.parse("B3/S23")
