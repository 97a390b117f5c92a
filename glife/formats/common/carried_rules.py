"""Rule files that travel inside a pattern file, so that it opens under the same rule anywhere."""

from contextlib import suppress
from pathlib import Path

from glife.core import Rule, family_of, parse_rule
from glife.core.families import Coloured
from glife.core.rule import source_of
from glife.core.rulefiles import WIREWORLD_FILE, RuleText, folder_shelf, holding, users_rules
from glife.formats.common.options import ReadOptions
from glife.system import InputError


def is_found_by_name(rule: Rule, folder: Path | None) -> bool:
    """Whether its name alone leads to this rule, from a pattern file in `folder`."""
    shelves = [folder_shelf(folder), users_rules] if folder else [users_rules]
    with suppress(InputError):
        found = parse_rule(str(rule), shelves).rule
        return found == rule and source_of(found) == source_of(rule)
    return False


def rule_file_to_carry(rule: Rule, folder: Path | None) -> str:
    """The text of the rule file that a pattern file in `folder` needs, or else nothing."""
    golly_lacks_it = isinstance(family_of(rule), Coloured)
    if is_found_by_name(rule, folder) and not golly_lacks_it:
        return ""
    return (source_of(rule) or _built_in_rule_file(rule)).rstrip() + "\n"


def with_carried_rule(options: ReadOptions, rule_string: str, carried: RuleText) -> ReadOptions:
    """The options under which the name in `rule_string` means the rule that came with it."""
    name = _name_in(rule_string)
    if not is_built_in(name, carried):
        return options.looking_first(holding(name, carried))
    # The built-in rule has faster engines, and no rule file nearby may take its place.
    return options.ignoring_rule_file(name)


def is_built_in(rule_string: str, carried: RuleText) -> bool:
    """Whether `carried` is the rule file that glife writes for its built-in rule of this name."""
    text = carried.data if isinstance(carried.data, str) else carried.data.decode(errors="replace")
    with suppress(InputError):
        own = _built_in_rule_file(parse_rule(_name_in(rule_string), ()).rule)
        return bool(own) and text.split() == own.split()
    return False


def _name_in(rule_string: str) -> str:
    return "".join(rule_string.partition(":")[0].split())


def _built_in_rule_file(rule: Rule) -> str:
    """For the built-in rules that have a name and no notation. Nothing for any other."""
    family = family_of(rule)
    if isinstance(family, Coloured):
        return family.rule_file
    return WIREWORLD_FILE if str(rule) == "WireWorld" else ""
