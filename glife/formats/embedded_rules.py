"""Embedding a Golly .rule file in a pattern file, so that the pattern runs the same anywhere.

`folder` is the folder of the pattern file, or None for text that is not in a file.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from glife.core import Rule, family_of, parse_rule
from glife.core.rule import rule_file_source
from glife.core.rules.multistate import Coloured
from glife.core.rules.rule_file import (
    WIREWORLD_FILE,
    RuleFileText,
    RuleResolver,
    declared_name,
    in_memory_resolver,
)
from glife.core.rules.rule_search import (
    DEFAULT_RESOLVERS,
    nearby_resolver,
    resolve_in_listed_folders,
    resolvers_for_folder,
)
from glife.formats.base import ReadOptions
from glife.system import InputError


def is_found_by_name(rule: Rule, folder: Path | None) -> bool:
    """Return whether the rule's name gives this rule for a pattern in `folder`, and will later.

    A rule file counts only if it is near the pattern or in GLIFE_RULES. The working folder changes,
    and added rules are often a download that is later deleted.
    """
    if folder:
        lasting = [nearby_resolver(folder), resolve_in_listed_folders]
        return _resolves_to(rule, lasting) and _resolves_to(rule, resolvers_for_folder(folder))
    return _resolves_to(rule, [resolve_in_listed_folders]) and _resolves_to(rule, DEFAULT_RESOLVERS)


def _resolves_to(rule: Rule, resolvers: Sequence[RuleResolver]) -> bool:
    """Return whether these resolvers give this very rule, colours and all, for its name."""
    with suppress(InputError):
        found = parse_rule(str(rule), resolvers).rule
        return found == rule and rule_file_source(found) == rule_file_source(rule)
    return False


def rule_file_to_embed(rule: Rule, folder: Path | None) -> str:
    """Return the text of the rule file that a pattern in `folder` must embed, or "" if none."""
    golly_lacks_it = isinstance(family_of(rule), Coloured)
    if is_found_by_name(rule, folder) and not golly_lacks_it:
        return ""
    text = (rule_file_source(rule) or _built_in_rule_file(rule)).rstrip() + "\n"
    if declared_name(text) != str(rule):  # A file that was renamed must be found by its new name.
        text = f"@RULE {rule}\n" + text.partition("\n")[2]
    return text


def with_embedded_rule(
    options: ReadOptions, rule_string: str, embedded: RuleFileText
) -> ReadOptions:
    """Return options under which the name in `rule_string` means the embedded rule."""
    name = _rule_name(rule_string)
    if not is_built_in_rule_file(name, embedded):
        return options.with_resolver(in_memory_resolver(name, embedded))
    # The built-in rule has faster engines, and no rule file nearby may take its place.
    return options.without_rule_file(name)


def is_built_in_rule_file(rule_string: str, embedded: RuleFileText) -> bool:
    """Return whether `embedded` is glife's own rule file for the built-in rule `rule_string`."""
    data = embedded.data
    text = data if isinstance(data, str) else data.decode(errors="replace")
    with suppress(InputError):
        built_in = _built_in_rule_file(parse_rule(_rule_name(rule_string), ()).rule)
        return bool(built_in) and text.split() == built_in.split()
    return False


def _rule_name(rule_string: str) -> str:
    """Return the rule string without spaces or a bounded grid's suffix, such as `:T100,80`."""
    return "".join(rule_string.partition(":")[0].split())


def _built_in_rule_file(rule: Rule) -> str:
    """Return the rule file of a built-in rule that is known only by name, such as WireWorld.

    Return "" for any other rule.
    """
    family = family_of(rule)
    if isinstance(family, Coloured):
        return family.rule_file
    return WIREWORLD_FILE if str(rule) == "WireWorld" else ""
