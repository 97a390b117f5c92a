"""Finding an RLE's `x = 3, y = 3, rule = B3/S23`, even where line breaks were lost round it."""

import re
from typing import NamedTuple

from glife.core import LIFE, parse_rule, rule_string
from glife.core.limits import MAX_COORDINATE
from glife.formats.text.lines import Text, string
from glife.system import InputError, LeftOut

_SIZE = rb"x[ \t]*+=[ \t]*+(-?[0-9]++)[ \t]*+[,;]?\s*+y[ \t]*+=[ \t]*+(-?[0-9]++)"
HEADER = re.compile(rb"(?i)" + _SIZE)
_HEADER_LINE = re.compile(rb"(?im)^[ \t]*+x[ \t]*+=")
_RULE_KEY = re.compile(rb"(?i)[ \t]*+[,;]?\s*+rule(?:s|string)?[ \t]*+[=:][ \t]*+")
_OTHER_KEYS = re.compile(rb"(?>[ \t]*+[,;][ \t]*+[A-Za-z]++[ \t]*+=[ \t]*+[^\s,;]*+)*+[ \t]*+[,;]?")
_DATA_FOLLOWS = re.compile(rb"(?i)[^\n$!]*+(?:\n[0-9bo \t\n]*+)?[$!]")
_DATA_WORD = re.compile(rb"[ \t](?:[0-9.A-Xbopqxyz]*+[$!]|[0-9]*+[bo][0-9bo]*+(?!\S))")
# Such as Robot, whose letters are no cells.
_RULE_FILE_NAME = re.compile(
    rb"(?i)(?!life(?:history)?[0-9bo]*+$|[bs][0-9]|map)[a-z][-\w]*+(?::[^$!bo]*+)?"
)
_LONGEST_RULE = 200


class Header(NamedTuple):
    """The size is only a hint, and 0 where there is none. The data starts at `stop`."""

    preamble: Text
    stop: int = 0
    width: int = 0
    height: int = 0
    rule: str = ""


def has_header(text: Text) -> bool:
    return _header_start(text.data) is not None


def has_header_line(text: Text) -> bool:
    return b"=" in text.data and bool(_HEADER_LINE.search(text.data))


def find_header(text: Text) -> Header:
    data, start = text.data, _header_start(text.data)
    if start is None:
        return Header(text.changed(b""))
    size = HEADER.match(data, start)
    if not size:
        raise text.error(
            start, f"{text.quote_line(start)} is not an RLE header like x = 3, y = 3, rule = B3/S23"
        )
    width, height = (_side(digits) for digits in size.groups())
    header = Header(_preamble(text, start), size.end(), width, height)
    if key := _RULE_KEY.match(data, size.end()):
        return _with_rule(text, header, key.end())
    if re.match(rb"(?i)[bo$]", data[size.end() : size.end() + 1]):
        raise text.error(start, "the height runs into the data; put a line break between them")
    stop = _past_other_keys(text, size.end())
    key = _RULE_KEY.search(data, size.end(), stop)
    return _with_rule(text, header, key.end()) if key else header._replace(stop=stop)


def _header_start(data: bytes) -> int | None:
    if b"=" not in data:
        return None
    if line := _HEADER_LINE.search(data):
        return line.end() - len(line[0].lstrip())
    # A header after other words is one only if data follows it, and not just more remarks.
    size = HEADER.search(data)
    if not size or not _DATA_FOLLOWS.match(data, size.end()):
        return None
    line_end = data.find(b"\n", size.end()) + 1 or len(data)
    in_comment = data[data.rfind(b"\n", 0, size.start()) + 1 : size.start()].lstrip()[:1] == b"#"
    whole = b"!" in data[size.end() : line_end]
    data_below = re.compile(rb"(?m)^[ \t]*+[^#\s]").search(data, line_end)
    return None if in_comment and whole and data_below else size.start()


def _preamble(text: Text, start: int) -> Text:
    """What comes before the header, with the breaks put back if comments ran into it."""
    lines, _, last = text.data[:start].rpartition(b"\n")
    mended = re.sub(rb"(?=#[CNO] |#CXRLE)", b"\n", last)
    return text.changed(lines + b"\n" + mended)


def _side(digits: bytes) -> int:
    return int(digits) if len(digits) < 20 and 0 < int(digits) <= 2 * MAX_COORDINATE else 0


def _past_other_keys(text: Text, start: int) -> int:
    others = _OTHER_KEYS.match(text.data, start)
    if others and b"=" in others[0]:
        text.tell(LeftOut("the header's other fields"))
    return others.end() if others else start


def _with_rule(text: Text, header: Header, start: int) -> Header:
    """The rule may hold commas and blanks, so it ends where something else begins."""
    line = text.data[start : start + _LONGEST_RULE].partition(b"\n")[0]
    ends = (re.search(rb"[,;][ \t]*[A-Za-z]+[ \t]*=|#", line), _DATA_WORD.search(line))
    rule = line[: min((end.start() for end in ends if end), default=len(line))]
    is_a_name = _RULE_FILE_NAME.fullmatch(rule.strip())
    if re.search(rb"[$!]|[0-9]b[0-9]*o|o[0-9]*b[0-9]*o", rule) and not is_a_name:
        return _parted_from_data(text, header, start)
    stop = _past_other_keys(text, start + len(rule))
    return header._replace(stop=stop, rule=string(rule).strip(" \t,;\"'"))


def _parted_from_data(text: Text, header: Header, start: int) -> Header:
    """Part `B3/S2324bo$...`, where the rule must be well spelled and the first row must fit."""
    joined = string(text.data[start : start + _LONGEST_RULE]).partition("$")[0].partition("!")[0]
    rules = [
        joined[:cut]
        for cut in range(1, len(joined) + 1)
        if _is_tidy_rule(joined[:cut]) and _row_fits(joined[cut:], header.width)
    ]
    if len(rules) > 1:
        rules = [rule for rule in rules if rule.upper() == str(LIFE)]
    if len(rules) != 1:
        raise text.error(start, "the rule runs into the data; put a line break between them")
    text.notice(start, f"the rule runs into the data, and was taken to be {rules[0]}")
    return header._replace(stop=start + len(rules[0].encode()), rule=rules[0])


def _is_tidy_rule(text: str) -> bool:
    try:
        rule, topology = parse_rule(text, ())
    except InputError:
        return False
    return text.upper() in (rule_string(rule, topology).upper(), "LIFE", "LIFEHISTORY", "23/3")


def _row_fits(row: str, width: int) -> bool:
    items = re.findall(r"([0-9]*)[bo.A-X]", row)
    return bool(re.fullmatch(r"[0-9bo.A-X\s]*", row)) and sum(int(n or 1) for n in items) <= width
