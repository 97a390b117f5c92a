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
    (?: \s*+ (?P<sign> [=:] ) | [\s,;] ) [\s,;*"'`]*+
    (?P<rule> \S.*? ) [\s,;.*"'`]*+
    """
)
_NOTATION = re.compile(r"\S*[0-9]\S*[/,]\S*|\S*/\S*[0-9]\S*|(?i:b[0-9]\S*s[0-9]\S*)")
_LONGEST_LINE = 500
_MOST_WORDS_IN_A_NAME = 4


def rule_named_in(line: str) -> str | None:
    """The rule that this line names, whether or not glife runs it. None for any other line."""
    found = _RULE_LINE.fullmatch(line) if len(line) <= _LONGEST_LINE else None
    if not found:
        return None
    # A star may end a Klein bottle's suffix, and a remark in brackets may follow any rule.
    star = "*" if line[found.end("rule") :].startswith("*") and ":K" in line.upper() else ""
    rule = re.sub(r"\s+\(.*", "", found["rule"] + star)
    words, is_signed = rule.split(), bool(found["sign"])
    # With no sign after it, the word may only happen to start a line in the middle of a sentence.
    if "://" in rule or (not is_signed and found["word"].islower() and line.rstrip().endswith(".")):
        return None
    if _is_known(rule):
        return rule
    if _NOTATION.fullmatch(words[0]) and (is_signed or len(words) == 1):
        return words[0].rstrip(",;")
    # What is left is the name of a rule file or of a rule that glife lacks, or else a sentence.
    if found["word"].lower() == "rules" or rule.isdigit():
        return None
    if not is_signed:
        return rule if len(words) == 1 and rule[0].isupper() else None
    return rule if len(words) <= _MOST_WORDS_IN_A_NAME else None


def first_rule_line(data: bytes) -> tuple[int, str] | None:
    """The offset of the first line in `data` that names a rule, and that rule."""
    for line in re.finditer(rb"(?im)^.{0,20}?rule.*", data):
        if rule := rule_named_in(line[0].decode(errors="replace")):
            return line.start(), rule
    return None


def _is_known(rule: str) -> bool:
    try:
        parse_rule(rule, ())
    except InputError:
        return False
    return True
