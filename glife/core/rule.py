"""The public `Rule` class, and the parsing and formatting of Golly's rule strings.

A *rule string*, such as "B3/S23:T100,80", is a rule's name and an optional suffix for the *board*,
which is a bounded grid. A `Rule` wraps a `Family` object, which implements one rule of one
*family*, such as two-state or Generations. A *resolver* is a function that finds a .rule file by
its name. A rule string that the user gives may have the path of such a file in place of the name.
One that comes from a file or the network never may.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from glife.core.rules.aliases import expand_alias
from glife.core.rules.alternating import parse_alternating
from glife.core.rules.family import Family, RuleTree
from glife.core.rules.investigator import Investigator
from glife.core.rules.long_range import (
    LONG_RANGE_NAME,
    Cyclic,
    LargerThanLife,
    LongRangeFamily,
    is_larger_than_life_name,
)
from glife.core.rules.margolus import Margolus
from glife.core.rules.mcell_games import parse_mcell_game
from glife.core.rules.multistate import Coloured, Generations, HistoryOrSuper
from glife.core.rules.rule_file import (
    RULE_EXTENSIONS,
    FileRule,
    RuleFileText,
    RuleResolver,
    declared_name,
    find_rule,
    in_memory_resolver,
    parse_wireworld,
    read_rule_file,
)
from glife.core.rules.rule_search import DEFAULT_RESOLVERS, folder_resolver, read_rule_text
from glife.core.rules.two_state import NextStateTable, TwoState
from glife.core.rules.unsupported import describe_unsupported_family
from glife.core.rules.von_neumann import parse_von_neumann
from glife.core.topology import Topology
from glife.system import InputError, quote, user_path
from glife.system.zips import split_member_path

PICKLE_VERSION = 4  # The version of the format in which `Rule` and `Pattern` are pickled.

# The parser of each built-in family. Each returns None for a name of another family.
_FAMILY_PARSERS: tuple[Callable[[str], Family | None], ...] = (
    HistoryOrSuper.parse,
    Investigator.parse,
    Generations.parse,
    TwoState.parse,
    TwoState.parse_wolfram,
    LargerThanLife.parse,
    Cyclic.parse,
    Margolus.parse,
    parse_mcell_game,
    Coloured.parse,
    parse_wireworld,
    parse_von_neumann,
)
# The aliases that Golly has built in, in lower case. No rule file takes precedence over them.
_RESERVED_ALIASES = "life", "lifehistory", "lifesuper", "lifeinvestigator"
_MAX_RULE_STRING_LENGTH = 400
# A long-range rule's string is longest with two digits for the weight of each cell at range 500.
_MAX_LONG_RANGE_STRING_LENGTH = 2**22
_MAX_SHOWN_RULE_LENGTH = 100  # A MAP rule's name fits. A weighted rule's can be far longer.
_MAX_FILE_RULE_NAME_LENGTH = 200  # A longer name in a rule file that is given by path is cut short.
_RULE_LINE_BYTES = 2**16  # How far into a rule file its @RULE line is looked for.


@dataclass(frozen=True, repr=False)
class Rule:
    """A cellular automaton's rule. Make one with `Rule.parse`; `str()` gives its canonical name."""

    _family: Family

    def __post_init__(self) -> None:
        given: object = self._family
        if not isinstance(given, Family):
            raise InputError(f"make a rule with Rule.parse('B3/S23'), not from {given!r:.60}")

    @staticmethod
    def parse(text: str) -> "Rule":
        """Read a rule such as "B3/S23", "HighLife", "B2-a/S12", "345/2/4" or "WireWorld".

        Any other name is that of a rule file, in the working folder or among the user's rules. The
        path of a rule file, such as "rules/Codd.rule", works too.
        """
        parsed = parse_user_rule(text)
        if parsed.topology.bounded:
            raise InputError(f"{quote(text)} names a bounded grid too; that part is a Topology")
        return parsed.rule

    @property
    def states(self) -> int:
        """The number of states that a cell can have, counting the empty one, 0."""
        return self._family.states

    @property
    def table(self) -> NextStateTable:
        """A two-state rule's next state for each neighbourhood, in the order of a MAP rule."""
        return as_two_state(self).table

    def __str__(self) -> str:
        return self._family.canonical_name

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Return the payload to pickle, a dict of plain values that names no private class."""
        family = self._family
        if not isinstance(family, FileRule):
            return {"pickle_version": PICKLE_VERSION, "rule_string": str(self)}
        # A rule file's name may mean something else, or nothing, where the pickle is opened.
        if not isinstance(family.logic, RuleTree):
            # A mask table can be thousands of times the size of the text that it is built from.
            return {"pickle_version": PICKLE_VERSION, "name": family.name, "source": family.source}
        return {
            "pickle_version": PICKLE_VERSION,
            "name": family.name,
            "states": family.logic.states,
            "tree_order": family.logic.order,
            "tree_entries": family.logic.data,
            "source": family.source,
            "colours": family.colours,
            "state_names": family.state_names,
            "isotropic": family.isotropic,
        }

    def __setstate__(self, payload: dict[str, Any]) -> None:
        require_known_pickle_version(payload, "rule")
        object.__setattr__(self, "_family", _family_from_payload(payload))


Rule.__module__ = "glife"  # Pickles name the class by its public import path.


def require_known_pickle_version(payload: dict[str, Any], what: str) -> None:
    """Raise an InputError if a later release of glife pickled this payload.

    `what`, such as "rule", is the error's name for the pickled object.
    """
    version = payload.get("pickle_version", 1)
    if version > PICKLE_VERSION:
        raise InputError(
            f"this {what} was pickled by a later release of glife, in version {version} of the "
            f"format, and this release reads up to version {PICKLE_VERSION}; upgrade glife"
        )


def _family_from_payload(payload: dict[str, Any]) -> Family:
    """Return the `Family` that the payload of a pickled `Rule` describes, reading no file."""
    if "_table" in payload:  # All that version 1 held.
        return TwoState(payload["_table"])
    if "rule_string" in payload:
        return _resolve_family(payload["rule_string"], ())
    if "tree_entries" not in payload:
        name = payload["name"]
        return read_rule_file(name, RuleFileText(payload["source"], f"{name}.rule"))
    return FileRule(
        name=payload["name"],
        logic=RuleTree(payload["states"], payload["tree_order"], payload["tree_entries"]),
        source=payload["source"],
        colours=payload["colours"],
        state_names=payload["state_names"],
        isotropic=payload["isotropic"],
    )


class ParsedRule(NamedTuple):
    """The rule and the board that a rule string names."""

    rule: Rule
    topology: Topology


class MissingRuleError(InputError):
    """A rule is not built in, and no rule file was found for it. Make one with `for_rule`."""

    rule_name = ""

    @staticmethod
    def for_rule(name: str, place: str = "in the working folder") -> "MissingRuleError":
        """Return the error for the rule called `name`, whose file would be found in `place`."""
        message = (
            f"rule {quote(name)} is not one that glife runs, such as B3/S23, HighLife, 345/2/4 or "
            f"WireWorld; if it has a .rule file, put that {place}, or add the file, its folder or "
            "its zip once with `glife rules add PATH` or the editor's File > Add Rules"
        )
        error = MissingRuleError(message)
        error.rule_name = name
        return error


def parse_rule(text: str, resolvers: Sequence[RuleResolver] = DEFAULT_RESOLVERS) -> ParsedRule:
    """Read a rule with an optional bounded-grid suffix, such as "B3/S23:T100,80".

    The resolvers are asked in turn for a rule file.
    """
    name, _ = _split_rule_string(text)
    return _with_named_board(Rule(_resolve_family(name, resolvers)), text)


def _with_named_board(rule: Rule, text: str) -> ParsedRule:
    """Return `rule` with the board that the rule string `text` names, if it can run there."""
    topology = rule._family.named_board(parse_board_suffix(text))
    rule._family.require_board(topology)
    return ParsedRule(rule, topology)


def parse_user_rule(text: str, resolvers: Sequence[RuleResolver] = DEFAULT_RESOLVERS) -> ParsedRule:
    """Read a rule string that the user gave, which may have a rule file's path for its name."""
    path, suffix = _split_rule_path(text)
    if not path:
        return parse_rule(text, resolvers)
    rule = rule_from_file(read_rule_text(path), folder_resolver(path.parent))
    return ParsedRule(rule, parse_board_suffix(suffix))


def parse_user_board_suffix(text: str) -> Topology:
    """Return the topology in a rule string that the user gave, without looking for its rule."""
    path, suffix = _split_rule_path(text)
    return parse_board_suffix(suffix if path else text)


def parse_replacement_rule(current: Rule, text: str) -> ParsedRule:
    """Read a rule string that the user gave, to replace the rule `current`.

    If the string names `current`, that rule is reused, so its rule file need not be found again.
    """
    path, _ = _split_rule_path(text)
    if not path and _split_rule_string(text)[0] == str(current):
        return _with_named_board(current, text)
    return parse_user_rule(text)


def rule_from_file(file: RuleFileText, resolve_others: RuleResolver = lambda _: None) -> Rule:
    """Read a rule file that was chosen as a file, and not looked up by a rule's name.

    The rule is named by its @RULE line, or else by the file's name. `resolve_others` finds the file
    that holds its shared colours.
    """
    name = declared_name(file.data[:_RULE_LINE_BYTES]) or PurePath(file.file_name).stem
    name = re.sub(r"[^\w/+.-]", "_", name[:_MAX_FILE_RULE_NAME_LENGTH])
    if not _is_taken_from_file(name, file):
        name += "-file"  # Under the built-in name, a saved pattern would open with the wrong rule.
    resolve_itself = in_memory_resolver(name, file)
    return parse_rule(name, [lambda stem: resolve_itself(stem) or resolve_others(stem)]).rule


def _is_taken_from_file(name: str, file: RuleFileText) -> bool:
    """Return whether the rule called `name` would be read from this file, rather than built in."""
    return isinstance(_resolve_family(name, [in_memory_resolver(name, file)]), FileRule)


def parse_rule_with_source(text: str, source: str) -> ParsedRule:
    """Read a rule string that came with `source`, the text of its rule file or "".

    No other rule file is looked for.
    """
    name = text.partition(":")[0]
    resolvers = [in_memory_resolver(name, RuleFileText(source, f"{name}.rule"))] if source else []
    return parse_rule(text, resolvers)


def parse_board_suffix(text: str) -> Topology:
    """Return the topology in a rule string, without looking for its rule."""
    name, suffix = _split_rule_string(text)
    if "|" in suffix:
        raise InputError(
            f"in rule {quote(text)}: the board goes after both rules, as in B3/S23|B36/S125:T100,80"
        )
    if suffix.upper() in ("T", "P") and is_larger_than_life_name(name):
        return Topology()  # This is what Golly 4 and later make of it.
    return Topology.parse(suffix) if suffix else Topology()


def rule_string(rule: Rule, topology: Topology) -> str:
    """Return the rule and the board as Golly writes them."""
    return f"{rule}:{topology}" if topology.bounded else str(rule)


def shorten_rule(rule: Rule, topology: Topology | None = None) -> str:
    """Return a rule's name for a message, cut short if it is very long, with any board's suffix."""
    name = str(rule)
    if len(name) > _MAX_SHOWN_RULE_LENGTH:
        name = f"{name[:_MAX_SHOWN_RULE_LENGTH]}..."
    return f"{name}:{topology}" if topology and topology.bounded else name


def family_of(rule: Rule) -> Family:
    """Return the `Family` object that a rule wraps. This is not part of the public API."""
    return rule._family


def narrow_rule(rule: Rule, max_state: int) -> Rule:
    """Return the rule with the fewest states that acts the same on states up to `max_state`.

    Engines run the result because it is faster. It is never shown or saved.
    """
    return Rule(rule._family.narrowed(max_state))


def has_history(rule: Rule) -> bool:
    """Return whether this is a History or Super rule, whose live cells are the odd states."""
    return isinstance(rule._family, HistoryOrSuper)


def is_long_range(rule: Rule) -> bool:
    """Return whether this is a Larger than Life, HROT or cyclic rule."""
    return isinstance(rule._family, LongRangeFamily)


def rule_file_source(rule: Rule) -> str:
    """Return the text of the file that defined a rule, or "" if it is built in."""
    return rule._family.source if isinstance(rule._family, FileRule) else ""


def as_two_state(rule: Rule) -> TwoState:
    """Return the `TwoState` object that a rule wraps, or raise an InputError if it has none."""
    family = rule._family
    if not isinstance(family, TwoState):
        raise InputError(
            "this needs one rule of two states and eight neighbours, such as B3/S23, and "
            f"{quote(str(rule))} is not one"
        )
    return family


def _split_rule_string(text: str) -> tuple[str, str]:
    """Return the rule's name and the board's suffix, without blanks or the colon."""
    if not isinstance(text, str):
        raise InputError(f"a rule is text such as 'B3/S23', not {text!r}")
    is_long_range = LONG_RANGE_NAME.match(text.lstrip())
    if len(text) > (_MAX_LONG_RANGE_STRING_LENGTH if is_long_range else _MAX_RULE_STRING_LENGTH):
        raise InputError(f"rule {quote(text)} is too long to be a rule such as B3/S23")
    name, _, suffix = "".join(text.split()).partition(":")
    return name, suffix


def _split_rule_path(text: str) -> tuple[Path | None, str]:
    """Return the path in a rule string, and the rest of it, which is "" or such as ":T100,80".

    The path is None unless it has a rule file's extension, or is a file or a zip's member and no
    built-in rule.
    """
    if not isinstance(text, str) or "\0" in text:
        return None, ""
    before_colon, colon, suffix = text.rpartition(":")
    for name, rest in ((text, ""), (before_colon, colon + suffix)):
        path = user_path(name.strip())
        if path.suffix.lower() in RULE_EXTENSIONS:
            return path, rest
        archive, member = split_member_path(path)
        file = path if ":" in member else archive  # Such a member's name still has the suffix.
        is_file = re.search(r"[./\\]", name) and os.path.isfile(file)  # noqa: PTH113 - never raises
        if is_file and not is_built_in(name):
            return path, rest
    return None, ""


def is_built_in(text: str) -> bool:
    """Return whether glife can run this rule string with no rule file."""
    try:
        parse_rule(text, ())
    except InputError:
        return False
    return True


def _parse_built_in(name: str) -> Family | None:
    """Return the built-in rule of this name, or None if no family knows it."""
    if "|" in name:
        return parse_alternating(name, _parse_built_in)
    if len(name) > _MAX_RULE_STRING_LENGTH:
        return LargerThanLife.parse(name)  # The other parsers could take minutes over it.
    notation = expand_alias(name)
    for parse in _FAMILY_PARSERS:
        if family := parse(notation):
            return family
    return None


def _yields_to_rule_file(name: str, built_in: Family) -> bool:
    """Return whether a rule file called `name` takes the place of the built-in rule so called."""
    if name.lower() in _RESERVED_ALIASES or len(name) > _MAX_RULE_STRING_LENGTH:
        return False
    return isinstance(built_in, Coloured | FileRule) or expand_alias(name) != name


def _resolve_family(name: str, resolvers: Sequence[RuleResolver]) -> Family:
    """Return the rule of this name, built in or from a rule file, or raise an InputError.

    A rule file takes precedence over a name such as HighLife or WireWorld, but never over a
    notation such as 345/2/4, or over Life, LifeHistory, LifeSuper or LifeInvestigator.
    """
    fault = None
    try:
        family = _parse_built_in(name)
    except InputError as error:
        if len(name) > _MAX_RULE_STRING_LENGTH:  # No file has such a name.
            raise
        family, fault = None, error
    if family and not _yields_to_rule_file(name, family):
        return family
    family = find_rule(name, resolvers, family)
    if family:
        return family
    if description := describe_unsupported_family(name):
        raise InputError(f"rule {quote(name)} is {description}; glife does not run those")
    if fault:
        raise fault
    raise MissingRuleError.for_rule(name)


LIFE = Rule.parse("B3/S23")  # Conway's Life, the default rule.
