"""Recognising lines that name a rule in words, such as `!Rule: B36/S23` or `Rule = HighLife`.

Several formats have no field for the rule, so people write it in a comment or a caption. Such a
line counts wherever the file has no rule in its format's own terms.
"""

import re

from glife.core import parse_rule
from glife.system import InputError

_MAX_LINE_LENGTH = 500
_MAX_WORDS_IN_A_NAME = 4
_WORDS_FOR_THE_DEFAULT_RULE = ("none", "default", "standard", "normal", "classic")

_LINE_WITH_RULE_NEAR_ITS_START = re.compile(rb"(?im)^.{0,20}?rule.*")
_RULE_LINE = re.compile(
    r"""(?ix)
    (?> \#[cd] | [-\#!/;%*>"'\s] )*+  # Any marks of a comment, a list or a quotation,
    (?P<word> rule (?: s | \ ?string )? ) \b [*"']*+                  # the word,
    (?: \s*+ (?P<sign> [=:] | -\s ) | [\s,;] ) [\s,;*"'`]*+           # a sign or a gap,
    (?P<rule> \S.*? ) [\s,;.*"'`]*+                                   # and the rule.
    """
)
# A word with digits and a slash or a comma, or one like b3s23.
_RULE_NOTATION = re.compile(r"\S*[0-9]\S*[/,]\S*|\S*/\S*[0-9]\S*|(?i:b[0-9]\S*s[0-9]\S*)")
# What may follow the rule: "(...)", "- ...", "by ...", "see ..." or another clause.
_TRAILING_REMARK = re.compile(r"(?:\s+(?:\(|-\s|by\s|see\s)|[,;.]\s+(?=[A-Za-z]{2})).*")
# A line that starts with "rule" in small letters, with no = or : after it.
_RULE_AS_AN_ORDINARY_WORD = re.compile(rb"\W*+(?:[CcDd]\s++)?rules? (?!\s*+[=:])")
# A line that ends in a word with no full stop, and gives no name or author.
_UNFINISHED_SENTENCE = re.compile(rb"(?i)(?!\W*+(?:n |o |name:|author:)).* [a-z]++,?[ \t]*+")


def find_rule_line(data: bytes) -> tuple[int, str] | None:
    """Return the offset of the first line that names a rule, and that rule, or None."""
    for line in _LINE_WITH_RULE_NEAR_ITS_START.finditer(data):
        rule = rule_named_in(line[0].decode(errors="replace"))
        if rule and not _continues_a_sentence(line):
            return line.start(), rule
    return None


def rule_named_in(line: str) -> str | None:
    """Return the rule string that this line names, whether or not glife runs it, or None."""
    found = _RULE_LINE.fullmatch(line) if len(line) <= _MAX_LINE_LENGTH else None
    if not found:
        return None
    rule = found["rule"]
    if line[found.end("rule") :].startswith("*") and ":K" in line.upper():
        rule += "*"  # This star ends a Klein bottle's suffix, and is not Markdown.
    if found["sign"] or rule.endswith(")"):
        rule = _TRAILING_REMARK.sub("", rule)
    first_word, *other_words = rule.split()
    if "://" in first_word or rule.isdigit() or rule.lower() in _WORDS_FOR_THE_DEFAULT_RULE:
        return None
    if _is_built_in(rule):
        return rule
    # Before other words, bare numbers such as 2/3 are part of a sentence.
    stands_alone = not other_words or (found["sign"] and first_word[0].isalpha())
    if stands_alone and _RULE_NOTATION.fullmatch(first_word):
        return first_word
    # What is left is the name of a rule file or of a rule that glife lacks, or else a sentence.
    if not found["sign"] or found["word"].lower() == "rules":
        return rule if rule[0].isupper() and not other_words else None
    return rule if len(other_words) < _MAX_WORDS_IN_A_NAME else None


def _continues_a_sentence(line: re.Match[bytes]) -> bool:
    """Return whether "rule" starts this line only because a sentence was wrapped there."""
    if not _RULE_AS_AN_ORDINARY_WORD.match(line[0]):
        return False
    above = line.string[max(line.start() - _MAX_LINE_LENGTH, 0) : line.start()].splitlines()
    return bool(above and _UNFINISHED_SENTENCE.fullmatch(above[-1]))


def _is_built_in(rule: str) -> bool:
    """Return whether glife can run this rule string with no rule file."""
    try:
        parse_rule(rule, ())
    except InputError:
        return False
    return True
