"""Finding an RLE's header, `x = 3, y = 3, rule = B3/S23`, even where line breaks were lost."""

import re
from typing import NamedTuple

from glife.core import LIFE, parse_rule, rule_string
from glife.core.limits import MAX_COORDINATE
from glife.formats.text import Text, decode_utf8, find_line_start
from glife.system import InputError, OmissionNote

_MAX_RULE_BYTES = 200
_MAX_SIDE_DIGITS = 19

HEADER_SIZE = re.compile(  # `x = 3, y = 3`, with the two numbers as groups.
    rb"(?i)x[ \t]*+=[ \t]*+(-?[0-9]++)[ \t]*+[,;]?\s*+y[ \t]*+=[ \t]*+(-?[0-9]++)"
)
_HEADER_LINE_START = re.compile(rb"(?im)^[ \t]*+x[ \t]*+=")
_RULE_KEY = re.compile(rb"(?i)[ \t]*+[,;]?\s*+rule(?:s|string)?[ \t]*+[=:][ \t]*+")  # `, rule = `
# Any number of `, key = value`, and perhaps a last comma.
_OTHER_FIELDS = re.compile(
    rb"(?>[ \t]*+[,;][ \t]*+[A-Za-z]++[ \t]*+=[ \t]*+[^\s,;]*+)*+[ \t]*+[,;]?"
)
_NEXT_FIELD_OR_COMMENT = re.compile(rb"[,;][ \t]*[A-Za-z]+[ \t]*=|#")
_BEFORE_COMMENT_MARK = re.compile(rb"(?=#[CNO] |#CXRLE)")
_LINE_THAT_IS_NO_COMMENT = re.compile(rb"(?m)^[ \t]*+[^#\s]")
# A $ or ! on this line, or after only data on the next lines.
_DATA_FOLLOWS = re.compile(rb"(?i)[^\n$!]*+(?:\n[0-9bo \t\n]*+)?[$!]")
_SPACE_THEN_DATA = re.compile(rb"[ \t](?:[0-9.A-Xbopqxyz]*+[$!]|[0-9]*+[bo][0-9bo]*+(?!\S))")
_SIGN_OF_DATA = re.compile(rb"[$!]|[0-9]b[0-9]*o|o[0-9]*b[0-9]*o")
# A name such as Robot, whose letters are no cells, with any board after it.
_RULE_FILE_NAME = re.compile(
    rb"(?i)(?!life(?:history)?[0-9bo]*+$|[bs][0-9]|map)[a-z][-\w]*+(?::[^$!bo]*+)?"
)
_ROW_OF_RUNS = re.compile(r"[0-9bo.A-X\s]*")
_RUN = re.compile(r"([0-9]*)[bo.A-X]")  # The group is its count.


class RleHeader(NamedTuple):
    """What an RLE's header line says, and where it lies."""

    preamble: Text  # All that comes before it.
    data_start: int = 0  # An offset, which is 0 if there is no header.
    width: int = 0  # The size is only a hint, and 0 where there is none.
    height: int = 0
    rule: str = ""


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
    if b"=" not in data:
        return None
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


def _preamble(text: Text, header_start: int) -> Text:
    """Return what comes before the header, with line breaks put back if comments ran into it."""
    lines, _, last_line = text.data[:header_start].rpartition(b"\n")
    return text.with_data(lines + b"\n" + _BEFORE_COMMENT_MARK.sub(b"\n", last_line))


def _parse_side(digits: bytes) -> int:
    """Return a width or a height, or 0 for one that no pattern could have."""
    if len(digits) <= _MAX_SIDE_DIGITS and 0 < int(digits) <= 2 * MAX_COORDINATE:
        return int(digits)
    return 0


def _skip_other_fields(text: Text, start: int) -> int:
    """Return the offset after any fields that glife has no use for, and note that they are lost."""
    fields = _OTHER_FIELDS.match(text.data, start)
    if fields and b"=" in fields[0]:
        text.warn(OmissionNote("the header's other fields"))
    return fields.end() if fields else start


def _read_rule_field(text: Text, header: RleHeader, start: int) -> RleHeader:
    """Return the header, completed with the rule whose first character is at `start`."""
    line = text.data[start : start + _MAX_RULE_BYTES].partition(b"\n")[0]
    # The rule may hold commas and spaces, so it ends where something else begins.
    followers = (_NEXT_FIELD_OR_COMMENT.search(line), _SPACE_THEN_DATA.search(line))
    length = min((follower.start() for follower in followers if follower), default=len(line))
    rule = line[:length]
    if _SIGN_OF_DATA.search(rule) and not _RULE_FILE_NAME.fullmatch(rule.strip()):
        return _split_rule_from_data(text, header, start)
    data_start = _skip_other_fields(text, start + length)
    return header._replace(data_start=data_start, rule=decode_utf8(rule).strip(" \t,;\"'"))


def _split_rule_from_data(text: Text, header: RleHeader, start: int) -> RleHeader:
    """Split `B3/S2324bo$...` where the rule is in its usual form and the first row fits."""
    joined = (
        decode_utf8(text.data[start : start + _MAX_RULE_BYTES]).partition("$")[0].partition("!")[0]
    )
    candidates = [
        joined[:cut]
        for cut in range(1, len(joined) + 1)
        if _is_usual_rule_string(joined[:cut]) and _is_row_within(joined[cut:], header.width)
    ]
    if len(candidates) > 1:
        candidates = [rule for rule in candidates if rule.upper() == str(LIFE)]
    if len(candidates) != 1:
        raise text.error_at(start, "the rule runs into the data; put a line break between them")
    (rule,) = candidates
    text.warn_at(start, f"the rule runs into the data, and was taken to be {rule}")
    return header._replace(data_start=start + len(rule.encode()), rule=rule)


def _is_usual_rule_string(text: str) -> bool:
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
