"""Finding Golly rule files in a text, such as a forum post that gives a rule and then a pattern.

A rule file starts at `@RULE name`, and its *sections* at headings such as `@TABLE`. Nothing marks
its end, so in a post it ends with its code block, or else with its last line that is not prose.
"""

import re
from itertools import islice, pairwise
from pathlib import PurePath
from typing import NamedTuple

from glife.core.rules.rule_file import RuleFileText
from glife.formats.markup import strip_html
from glife.formats.rle_header import has_header_line
from glife.formats.text import HASH_LINE, Text, decode_utf8, find_line_start
from glife.system import InputError

_MIN_TRANSITION_ITEMS = 4  # A cell, two neighbours and the new state.
_MAX_RULES = 1000  # A text with more is refused.
_MAX_OPENING_BYTES = 400  # How far before a rule file the opening of its code block is looked for.
_BARE_RULE_SAMPLE_BYTES = 2**18  # How much of a text is searched for a bare table's settings.

_LINE_OR_BLOCK_START = rb"(?:^|[]>`]|(?i:code:|select\ all))[ \t]*+"
# `@RULE WireWorld`, with the name as a group.
_RULE_START = re.compile(rb"(?m)%s(?P<line>@RULE[ \t]++(?P<name>[^\s<]++))" % _LINE_OR_BLOCK_START)
_HEADING = re.compile(rb"(?m)(?:^|>)[ \t]*+@(?!RULE)([A-Z]{3,}+)\b")
_DEFINING_HEADINGS = b"TABLE", b"TREE"
_KNOWN_HEADINGS = *_DEFINING_HEADINGS, b"COLORS", b"COLOURS", b"NAMES", b"ICONS"
# The opening of a code block, with only white space after it.
_BLOCK_OPENING = re.compile(
    rb"""(?ix) (?: (?P<fence> `{3,9}+ | ~{3,9}+ ) [\w+-]*+
                 | \[ (?P<bbcode> code | pre ) [^]\n]*+ \]
                 | (?: <pre [^<>]*+ > \s*+ )? < (?P<html> code | pre | textarea ) [^<>]*+ >
               ) \s*+ \Z"""
)
# The first line of a pattern, in any format that has a fixed one, or the end of RLE data.
_PATTERN_START = re.compile(
    rb"""(?imx) ^ [ \t]*+ (?! var \s )
    (?: \#life \ ?1\. | \#mcell \s
      | [^\#\n]*? (?: \[m[12]\] | (?<!\w) x [ \t]*+ = [ \t]*+ [0-9] | \$ [^\s$!]*+ ! ) )"""
)
# The start of a line that belongs to a table or a tree, and is neither prose nor a row of cells.
_SECTION_LINE = re.compile(
    rb"""(?ix) [ \t]*+
    (?: var \s [^\n]*? = | num_ | (?: n_states | neighbou?rhood | symmetries ) \s*+ [:=]
      | (?! (?> [a-z]{3,}+ , \  ){3} )                  # No list of words, but
        (?> [^\s,;\#]++ [ \t]*+ [,;] [ \t]*+ ){3} \w    # a transition with commas,
      | (?! [0-9]{3,4}+ \ [a-z] )                       # and no year in a sentence, but
        [0-9] (?> [ \t]*+ [0-9] ){2}                    # a transition in digits, or a tree's node.
    )"""
)
_VARIABLE_NAME = re.compile(rb"(?im)^[ \t]*+var[ \t]++([^\s=]++)")  # The `a` of `var a={0,1}`.
# The same for the sections that are only for display: a numbered name, or a line of icons.
_DISPLAY_LINE = re.compile(
    rb'[ \t]*+(?:(?:color ?= ?)?[0-9]++[ \t,]|"|XPM|(?:circles|diamonds|hexagons|triangles)\b)'
)
# Comments that are the rule file's, and not a pattern's, such as `#C` or `#N`.
_RULE_COMMENTS = re.compile(rb"(?>\s*+#(?![A-Za-z])[^\n]*+)*+")
_BARE_RULE_SETTING = re.compile(rb"(?m)^[ \t]*+(?:n_states[ \t]*+:|num_nodes[ \t]*+=)[ \t]*+[0-9]")


class PostedRule(NamedTuple):
    """A rule file that was found in a text."""

    name: str
    file: RuleFileText
    is_complete: bool  # Whether it has a table or a tree, and not only colours or icons.


def split_off_rules(text: Text) -> tuple[Text, list[PostedRule]]:
    """Return the text with empty lines in place of its rule files, and those rule files."""
    if b"@RULE" not in text.data:
        return text, []
    starts = list(islice(_RULE_START.finditer(text.data), _MAX_RULES + 1))
    if len(starts) > _MAX_RULES:
        raise InputError(f"{text.display_name} is over the limit of {_MAX_RULES:,} rules in a file")
    starts = _without_restatements([start for start in starts if not _is_in_comment(start)])
    limits = [*(start.start("line") for start in starts[1:]), len(text.data)]
    rules = []
    pieces = []
    kept_from = 0
    for start, limit in zip(starts, limits, strict=False):
        found = _find_rule(text, start, limit, kept_from)
        if not found:
            continue
        rule, block_start, block_stop = found
        rules.append(rule)
        pieces.append(text.data[kept_from:block_start])
        pieces.append(b"\n" * text.data.count(b"\n", block_start, block_stop))
        kept_from = block_stop
    return text.with_data(b"".join([*pieces, text.data[kept_from:]])), rules


def find_bare_rule(text: Text) -> PostedRule | None:
    """Return the text as a rule, named after its file, if it is a table or tree with no `@RULE`."""
    head = text.data[:_BARE_RULE_SAMPLE_BYTES]
    has_setting = (b"n_states" in head or b"num_nodes" in head) and _BARE_RULE_SETTING.search(head)
    if not has_setting or has_header_line(text):
        return None
    file = RuleFileText(text.data, text.display_name)
    return PostedRule(PurePath(text.display_name).stem, file, is_complete=True)


def _is_in_comment(match: re.Match[bytes]) -> bool:
    """Return whether the match starts on a line that starts with #."""
    return bool(HASH_LINE.match(match.string, find_line_start(match.string, match.start())))


def _without_restatements(starts: list[re.Match[bytes]]) -> list[re.Match[bytes]]:
    """Return the `@RULE` lines that start a rule file, and not those within one's description.

    A saved pattern has such a line if its rule file has comments above its own `@RULE`.
    """
    kept = starts[:1]
    for above, start in pairwise(starts):
        between = start.string[above.end() : start.start("line")]
        is_description = between.startswith(b"\n") and not _HEADING.search(between)
        if not is_description:
            kept.append(start)
    return kept


def _find_rule(
    text: Text, start: re.Match[bytes], limit: int, earliest: int
) -> tuple[PostedRule, int, int] | None:
    """Return the rule at `start` and the offsets of its ends, or None if it has no section.

    The rule ends before the offset `limit`. The offsets that are returned take in its code block,
    if that holds nothing else and opens after `earliest`.
    """
    data = text.data
    first = start.start("line")
    opening = _BLOCK_OPENING.search(data, max(earliest, first - _MAX_OPENING_BYTES), first)
    closing = _closing_of(opening).search(data, first, limit) if opening else None
    block_end = closing.start() if closing else limit
    headings = list(_HEADING.finditer(data, first, block_end))
    if not any(heading[1] in _KNOWN_HEADINGS for heading in headings):
        return None
    last_heading = headings[-1]
    pattern = _PATTERN_START.search(data, last_heading.end(), block_end)
    if last_heading[1] not in _KNOWN_HEADINGS or (closing and not pattern):
        stop = block_end  # Golly ignores an unknown section, so it is a comment.
    else:
        stop = _find_section_end(data, last_heading, pattern.start() if pattern else block_end)
    source = text.slice(first, stop)
    content = strip_html(source.data) if opening and opening["html"] else source.data
    rule = PostedRule(
        decode_utf8(start["name"]),
        RuleFileText(content, text.display_name, source.first_line),
        any(heading[1] in _DEFINING_HEADINGS for heading in headings),
    )
    if opening and closing and stop == block_end:
        return rule, opening.start(), closing.end()
    return rule, first, stop


def _closing_of(opening: re.Match[bytes]) -> re.Pattern[bytes]:
    """Return an expression for the end of the code block that `_BLOCK_OPENING` matched."""
    if opening["fence"]:
        return re.compile(opening["fence"])
    if opening["bbcode"]:
        return re.compile(rb"(?i)\[/%s\]" % opening["bbcode"])
    return re.compile(rb"(?i)</%s>(?:\s*+</pre>)?" % opening["html"])


def _find_section_end(data: bytes, heading: re.Match[bytes], limit: int) -> int:
    """Return the offset after the section's last line before `limit`, and its final comments."""
    kind = _SECTION_LINE if heading[1] in _DEFINING_HEADINGS else _DISPLAY_LINE
    variables = set(_VARIABLE_NAME.findall(data, heading.end(), limit))
    end = limit
    _, *lines = data[heading.end() : limit].split(b"\n")
    for line in reversed(lines):
        if kind.match(line) or _is_transition(line, variables):
            break
        end -= len(line) + 1
    comments = _RULE_COMMENTS.match(data, end, limit)
    return comments.end() if comments else end


def _is_transition(line: bytes, variables: set[bytes]) -> bool:
    """Return whether the line starts with enough states and `variables` to be a transition."""
    items = line.replace(b",", b" ").split()[:_MIN_TRANSITION_ITEMS]
    return sum(item.isdigit() or item in variables for item in items) == _MIN_TRANSITION_ITEMS
