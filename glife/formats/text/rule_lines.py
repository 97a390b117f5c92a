"""Lines that name a rule in words, such as `!Rule: B36/S23` or `Rule = HighLife`.

Several formats have no field for the rule, so people write it in a comment or a caption. Such a
line counts wherever the file has no rule in its format's own terms.
"""

import re

from glife.core import parse_rule
from glife.system import InputError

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
