"""Rule files that travel inside a pattern file, so that it opens under the same rule anywhere."""

import re
from contextlib import suppress
from pathlib import Path

from glife.core import Rule, family_of, parse_rule
from glife.core.rule import source_of
from glife.core.rules.multistate import Coloured
from glife.core.rules.rule_file import WIREWORLD_FILE, RuleText, folder_shelf, holding, users_rules
from glife.formats.base import ReadOptions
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


# Lines that name a rule in words, such as `!Rule: B36/S23` or `Rule = HighLife`.
#
# Several formats have no field for the rule, so people write it in a comment or a caption. Such a
# line counts wherever the file has no rule in its format's own terms.

_RULE_LINE = re.compile(
    r"""(?ix)
    (?> \#[cd] | [-\#!/;%*>"'\s] )*+  # Any marks of a comment, a list or a quotation.
    (?P<word> rule (?: s | \ ?string )? ) \b [*"']*+
    (?: \s*+ (?P<sign> [=:] | -\s ) | [\s,;] ) [\s,;*"'`]*+
    (?P<rule> \S.*? ) [\s,;.*"'`]*+
    """
)
_NOTATION = re.compile(r"\S*[0-9]\S*[/,]\S*|\S*/\S*[0-9]\S*|(?i:b[0-9]\S*s[0-9]\S*)")
_REMARK = re.compile(r"(?:\s+(?:\(|-\s|by\s|see\s)|[,;.]\s+(?=[A-Za-z]{2})).*")
_UNFINISHED_SENTENCE = re.compile(rb"(?i)(?!\W*+(?:n |o |name:|author:)).* [a-z]++,?[ \t]*+")
_NO_SPECIAL_RULE = ("none", "default", "standard", "normal", "classic")
_LONGEST_LINE = 500
_MOST_WORDS_IN_A_NAME = 4


def rule_named_in(line: str) -> str | None:
    """The rule that this line names, whether or not glife runs it. None for any other line."""
    found = _RULE_LINE.fullmatch(line) if len(line) <= _LONGEST_LINE else None
    if not found:
        return None
    # A star may end a Klein bottle's suffix.
    star = "*" if line[found.end("rule") :].startswith("*") and ":K" in line.upper() else ""
    rule = found["rule"] + star
    if found["sign"] or rule.endswith(")"):
        rule = _REMARK.sub("", rule)
    first, *others = rule.split()
    if "://" in first or rule.isdigit() or rule.lower() in _NO_SPECIAL_RULE:
        return None
    if _is_known(rule):
        return rule
    # Before other words, bare numbers such as 2/3 are part of a sentence.
    if _NOTATION.fullmatch(first) and (not others or (found["sign"] and first[0].isalpha())):
        return first
    # What is left is the name of a rule file or of a rule that glife lacks, or else a sentence.
    if not found["sign"] or found["word"].lower() == "rules":
        return rule if rule[0].isupper() and not others else None
    return rule if len(others) < _MOST_WORDS_IN_A_NAME else None


def first_rule_line(data: bytes) -> tuple[int, str] | None:
    """The offset of the first line in `data` that names a rule, and that rule."""
    for line in re.finditer(rb"(?im)^.{0,20}?rule.*", data):
        rule = rule_named_in(line[0].decode(errors="replace"))
        if rule and not _continues_a_sentence(line):
            return line.start(), rule
    return None


def _continues_a_sentence(line: re.Match[bytes]) -> bool:
    """Whether "rule" starts this line only because a sentence was wrapped there."""
    if not re.match(rb"\W*+(?:[CcDd]\s++)?rules? (?!\s*+[=:])", line[0]):
        return False
    above = line.string[max(line.start() - _LONGEST_LINE, 0) : line.start()].splitlines()
    return bool(above and _UNFINISHED_SENTENCE.fullmatch(above[-1]))


def _is_known(rule: str) -> bool:
    try:
        parse_rule(rule, ())
    except InputError:
        return False
    return True
