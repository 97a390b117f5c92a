"""Finding and parsing an RLE's header, `x = 3, y = 3, rule = B3/S23`.

A *field* is a key, `=` and a value. The usual header starts with `x` and `y`, and is found even
where line breaks were lost. A *loose* header is a line of fields in any order, of which any may be
missing or empty.
"""

import re
from itertools import islice
from typing import NamedTuple

from glife.core import LIFE, parse_rule, rule_string
from glife.core.limits import MAX_COORDINATE
from glife.core.rule import is_built_in
from glife.formats.header import MAX_RULE_LINE_BYTES
from glife.formats.text import Text, decode_utf8, find_line_start
from glife.system import InputError, OmissionNote

_MAX_RULE_BYTES = 500  # How much of the text after `rule =` is searched for the rule string.
_MAX_JOINED_BYTES = 200  # How much is searched for the end of a rule that runs into the data.
_MAX_HEADER_CANDIDATES = 1000  # How many lines that start with a field are examined.
_MAX_SIDE_DIGITS = 19  # A width or a height with more digits is ignored.

HEADER_SIZE = re.compile(  # `x = 3, y = 3`, with the two numbers as groups.
    rb"(?i)x[ \t]*+=[ \t]*+(-?[0-9]++)[ \t]*+[,;]?\s*+y[ \t]*+=[ \t]*+(-?[0-9]++)"
)
_HEADER_LINE_START = re.compile(rb"(?im)^[ \t]*+x[ \t]*+=")  # `x =` at the start of a line.
_RULE_KEY = re.compile(rb"(?i)[ \t]*+[,;]?\s*+rule(?:s|string)?[ \t]*+[=:][ \t]*+")  # `, rule = `
# A value that may hold commas, such as `(0, 255, 0)` or `"a, b"`.
_GROUPED_VALUE = rb"""\([^()\n]*+\)|\[[^][\n]*+\]|\{[^{}\n]*+\}|"[^"\n]*+\""""
# Any number of extra header fields, such as `, h = 0, v = 0`, and perhaps a final comma.
_OTHER_FIELDS = re.compile(
    rb"(?>[ \t]*+[,;][ \t]*+[A-Za-z]++[ \t]*+=[ \t]*+(?:%s|[^\s,;]*+))*+[ \t]*+[,;]?"
    % _GROUPED_VALUE
)
# The start of a line of fields, such as `y =`.
_FIRST_KEY = re.compile(rb"(?im)^[ \t]*+(?=[a-z]\w{0,19}+[ \t]*+=)")
# Whole lines of fields, with no data or comment on them.
_FIELD_LINES = re.compile(
    rb"""(?ix)
    (?> [xy] [ \t]*+ = [^\n$!\#]{0,999}+ \n                 # Lines that start with a side,
        [ \t]*+ (?= (?: y | rule ) [ \t]*+ = ) ){0,2}+      # if another field follows,
    (?> = [ \t]*+ \#                                        # and one more. A colour may have a #,
      | ,n (?: \# | [@w] [0-9a-f]*+ )                       # and so may a neighbourhood.
      | [^\n$!\#] ){1,999}+ (?= \n | \# )
    """
)
# A key and its `=`, with the key as a group, or else a value in which no key can start.
_KEY_OR_GROUPED_VALUE = re.compile(
    rb"(?i)(?<![^\s,;])(?!map)([a-z][\w-]{0,19}+)[ \t]*+=|%s" % _GROUPED_VALUE
)
# The standard key for each of the fields that glife uses.
_KNOWN_KEYS = {
    **{b"x": "x", b"width": "x", b"y": "y", b"height": "y"},
    **dict.fromkeys((b"rule", b"rules", b"rulestring"), "rule"),
}
# A value in B/S notation, which is the rule even under a key such as `r` or `type`.
_RULE_UNDER_ANY_KEY = re.compile(rb"(?i)=[ \t]*+(B[0-8][-\w]*+/S[-\w]*+)(?![^\s,;])")
_SIDE = re.compile(rb"(?:-?[0-9]++)?")  # A width or a height, which may be left empty.
# Any comments, and then RLE data up to its first `$`, or to a `!` that starts no .cells comment.
_DATA_BELOW = re.compile(rb"(?>\s*+#.*+)*+[0-9bo.A-Xp-z\s]*+(?:\$|(?<!\s)!)")
# The last word of a value, if it is really the start of the data: the `2bo` of `h = 0 2bo`.
_DATA_AFTER_VALUE = re.compile(rb"\S[ \t]++(?>[0-9]*+[bo])++[0-9]*+[ \t]*+\Z")
_LONG_RANGE_RULE_START = re.compile(rb"(?i)[\"']?r[0-9]++,")  # Such as `R5,`.
# What ends the rule string in a header: `, key =`, or a `#` that is not the neighbourhood `N#`.
_NEXT_FIELD_OR_COMMENT = re.compile(rb"[,;][ \t]*+[A-Za-z]++[ \t]*+=|#(?<!,[Nn]#)(?<!, [Nn]#)")
# The position before `#C `, `#N `, `#O ` or `#CXRLE`, where a lost line break belongs.
_BEFORE_COMMENT_PREFIX = re.compile(rb"(?=#[CNO] |#CXRLE)")
_LINE_THAT_IS_NO_COMMENT = re.compile(rb"(?m)^[ \t]*+[^#\s]")
# Text that reaches a `$` or `!`, either on the same line or after further lines of only RLE data.
_DATA_FOLLOWS = re.compile(rb"(?i)[^\n$!]*+(?:\n[0-9bo \t\n]*+)?[$!]")
# The start of data on the header's own line: ` bo$` in `rule = B3/S23 bo$2bo$3o!`.
_SPACE_THEN_DATA = re.compile(rb"[ \t](?:[0-9.A-Xbopqxyz]*+[$!]|[0-9]*+[bo][0-9bo]*+(?!\S))")
# Evidence that data has run into the rule string: a `$`, a `!`, or items such as `2bo` or `obo`.
_LOOKS_LIKE_DATA = re.compile(rb"[$!]|[0-9]b[0-9]*o|o[0-9]*b[0-9]*o")
# The name of a rule file, with any suffix such as `:T100,80`. A name such as `Robot` contains
# `obo`, which must not be taken for data.
_CUSTOM_RULE_NAME = re.compile(
    rb"(?i)(?!life(?:history)?[0-9bo]*+$|[bs][0-9]|map)[a-z][-\w]*+(?::[^$!bo]*+)?"
)
_ROW_OF_RUNS = re.compile(r"[0-9bo.A-X\s]*")  # One row of data without its `$`, such as `2bo3b`.
_RUN = re.compile(r"([0-9]*)[bo.A-X]")  # One run of cells, such as `2b`. The group is its count.


class RleHeader(NamedTuple):
    """The fields of an RLE's header, and the header's place in the text."""

    preamble: Text  # The text above the header.
    data_start: int = 0  # The offset of the data in the text, or 0 if there is no header.
    width: int = 0  # The declared size, which the data need not keep to, or 0 if none is given.
    height: int = 0
    rule: str = ""


class _LooseHeader(NamedTuple):
    """The fields of a loose header."""

    values: dict[str, bytes]  # The value of each of `x`, `y` and `rule` that it has.
    has_other_fields: bool
    end: int  # The offset after its last field.


def has_header(text: Text) -> bool:
    """Return whether the text has an RLE header, on a line of its own or not."""
    return _find_header_start(text.data) is not None


def has_header_line(text: Text) -> bool:
    """Return whether some line starts as an RLE header does."""
    return b"=" in text.data and bool(_HEADER_LINE_START.search(text.data))


def read_header(text: Text) -> RleHeader:
    """Find and parse the header. Return an empty one if the text has none."""
    data = text.data
    start = _find_header_start(data)
    if start is None:
        return RleHeader(text.with_data(b""))
    if loose := _parse_loose_header(data, start):
        return _read_loose_header(text, start, loose)
    size = HEADER_SIZE.match(data, start)
    if not size:
        raise text.error_at(
            start, f"{text.quote_line(start)} is not an RLE header like x = 3, y = 3, rule = B3/S23"
        )
    width, height = map(_parse_side, size.groups())
    header = RleHeader(_preamble(text, start), size.end(), width, height)
    if rule_key := _RULE_KEY.match(data, size.end()):
        return _read_rule_field(text, header, rule_key.end())
    if data[size.end() : size.end() + 1].lower() in (b"b", b"o", b"$"):
        raise text.error_at(start, "the height runs into the data; put a line break between them")
    fields_end = _skip_other_fields(text, size.end())
    if rule_key := _RULE_KEY.search(data, size.end(), fields_end):
        return _read_rule_field(text, header, rule_key.end())
    return header._replace(data_start=fields_end)


def _find_header_start(data: bytes) -> int | None:
    """Return the offset of the header's `x`, or None if there is no header."""
    if b"=" not in data:
        return None
    for key in islice(_FIRST_KEY.finditer(data), _MAX_HEADER_CANDIDATES):
        if HEADER_SIZE.match(data, key.end()) or _parse_loose_header(data, key.end()):
            return key.end()
    if line := _HEADER_LINE_START.search(data):
        return line.end() - len(line[0].lstrip())
    # A header after other words is one only if data follows it, and not just more words.
    size = HEADER_SIZE.search(data)
    if not size or not _DATA_FOLLOWS.match(data, size.end()):
        return None
    # Nor is it one if a comment quotes a whole RLE, and the file's own data comes below.
    next_line = data.find(b"\n", size.end()) + 1 or len(data)
    words_before = data[find_line_start(data, size.start()) : size.start()]
    is_quoted = words_before.lstrip().startswith(b"#") and b"!" in data[size.end() : next_line]
    if is_quoted and _LINE_THAT_IS_NO_COMMENT.search(data, next_line):
        return None
    return size.start()


def _parse_loose_header(data: bytes, start: int) -> _LooseHeader | None:
    """Return the fields at `start`, or None unless they are a loose header with data below it."""
    lines = _FIELD_LINES.match(data, start)
    if not lines or _DATA_AFTER_VALUE.search(lines[0]):
        return None
    keys = [key for key in _KEY_OR_GROUPED_VALUE.finditer(lines[0]) if key[1]]
    stops = [*(key.start() for key in keys[1:]), None]
    names = [_KNOWN_KEYS.get(key[1].lower(), "") for key in keys]
    values = {
        name: lines[0][key.end() : stop].strip(b" \t\n,;\"'")
        for name, key, stop in zip(names, keys, stops, strict=False)
        if name
    }
    if rule := _RULE_UNDER_ANY_KEY.search(lines[0]):
        values.setdefault("rule", rule[1])
    width = values.get("x", b"")
    height = values.get("y", b"")
    is_usual = names in (["x", "y"], ["x", "y", "rule"]) and HEADER_SIZE.match(lines[0])
    has_repeats = len(set(names) - {""}) < len(names) - names.count("")
    if (
        is_usual
        or has_repeats
        or not (values and _SIDE.fullmatch(width) and _SIDE.fullmatch(height))
    ):
        return None
    if not (HEADER_SIZE.match(lines[0]) or _DATA_BELOW.match(data, lines.end())):
        return None
    return _LooseHeader(values, "" in names, lines.end())


def _read_loose_header(text: Text, start: int, loose: _LooseHeader) -> RleHeader:
    """Return the header that these fields make, whose first is at the offset `start`."""
    if loose.has_other_fields:
        text.warn(OmissionNote("the header's other fields"))
    width, height = (_parse_side(loose.values.get(key) or b"0") for key in "xy")
    rule = decode_utf8(loose.values.get("rule", b""))
    return RleHeader(_preamble(text, start), loose.end, width, height, rule)


def _preamble(text: Text, header_start: int) -> Text:
    """Return the text before the header. Comments on the header's line get their own lines back."""
    lines, _, last_line = text.data[:header_start].rpartition(b"\n")
    return text.with_data(lines + b"\n" + _BEFORE_COMMENT_PREFIX.sub(b"\n", last_line))


def _parse_side(digits: bytes) -> int:
    """Return a width or a height, or 0 for one that no pattern could have."""
    if len(digits) <= _MAX_SIDE_DIGITS and 0 < int(digits) <= 2 * MAX_COORDINATE:
        return int(digits)
    return 0


def _skip_other_fields(text: Text, start: int) -> int:
    """Return the offset after any unknown header fields at `start`, and warn that they are lost."""
    fields = _OTHER_FIELDS.match(text.data, start)
    if fields and b"=" in fields[0]:
        text.warn(OmissionNote("the header's other fields"))
    return fields.end() if fields else start


def _read_rule_field(text: Text, header: RleHeader, start: int) -> RleHeader:
    """Return the header, completed with the rule whose first character is at `start`."""
    is_long_range = _LONG_RANGE_RULE_START.match(text.data, start)
    limit = MAX_RULE_LINE_BYTES if is_long_range else _MAX_RULE_BYTES
    line = text.data[start : start + limit].partition(b"\n")[0]
    # The rule may hold commas and spaces, so it ends where something else begins.
    followers = (_NEXT_FIELD_OR_COMMENT.search(line), _SPACE_THEN_DATA.search(line))
    length = min((follower.start() for follower in followers if follower), default=len(line))
    rule = line[:length]
    if _runs_into_data(rule):
        return _split_rule_from_data(text, header, start)
    data_start = _skip_other_fields(text, start + length)
    return header._replace(data_start=data_start, rule=decode_utf8(rule).strip(" \t,;\"'"))


def _runs_into_data(rule: bytes) -> bool:
    """Return whether the text after `rule =` is more than a rule, and ends in RLE data."""
    if not _LOOKS_LIKE_DATA.search(rule) or _CUSTOM_RULE_NAME.fullmatch(rule.strip()):
        return False
    # Hexagonal letters and base64 can look like data, as in `s2m34b2oh`.
    return b"$" in rule or b"!" in rule or not is_built_in(decode_utf8(rule))


def _split_rule_from_data(text: Text, header: RleHeader, start: int) -> RleHeader:
    """Return the header, completed with a rule at `start` that runs straight into the data.

    An example is `B3/S2324bo$...`. The split must leave a canonical rule string and a first row
    that fits the header's width. If several splits do, Life is preferred. Otherwise it is an error.
    """
    sample = decode_utf8(text.data[start : start + _MAX_JOINED_BYTES])
    joined = sample.partition("$")[0].partition("!")[0]  # The rule and the first row.
    candidates = [
        joined[:cut]
        for cut in range(1, len(joined) + 1)
        if _is_canonical_rule_string(joined[:cut]) and _is_row_within(joined[cut:], header.width)
    ]
    if len(candidates) > 1:
        candidates = [rule for rule in candidates if rule.upper() == str(LIFE)]
    if len(candidates) != 1:
        raise text.error_at(start, "the rule runs into the data; put a line break between them")
    (rule,) = candidates
    text.warn_at(start, f"the rule runs into the data, and was taken to be {rule}")
    return header._replace(data_start=start + len(rule.encode()), rule=rule)


def _is_canonical_rule_string(text: str) -> bool:
    """Return whether this is a rule as glife writes it, or one of Life's common names."""
    try:
        rule, topology = parse_rule(text, ())
    except InputError:
        return False
    return text.upper() in (rule_string(rule, topology).upper(), "LIFE", "LIFEHISTORY", "23/3")


def _is_row_within(row: str, width: int) -> bool:
    """Return whether `row` is RLE data of at most `width` cells."""
    if not _ROW_OF_RUNS.fullmatch(row):
        return False
    return sum(int(count or 1) for count in _RUN.findall(row)) <= width
