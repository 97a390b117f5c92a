"""What stands round a plain board's rows: captions, a rule, a size, later phases, or JSON."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from glife.core.errors import InputError, quoted
from glife.core.rule import parse_rule
from glife.formats.about import About
from glife.formats.rows import line_spans
from glife.formats.text import Text, string

_MARGIN = 2000  # Bytes at each end in which to look for captions.
_LARGEST_JSON = 2**25
_WORD = rb"(?!true|false)(?=[ox]*+[a-np-wyz])[a-z]{3}"
_CAPTION = re.compile(rb"(?i)[^\n]*?(?<![a-z])%s.*|sep=." % _WORD)
_ROW_START = re.compile(rb"(?i)[\[{][ \t]*[01tf\"']|^[ \t,;]*(?:[.*_01ox][ \t,;]*){2}\W")
# A cell, or what a program or a spreadsheet writes when it cannot work one out.
_VALUE = re.compile(rb"(?i:[01](?:\.0+)?|true|false|nan)|#[A-Z/0]+[!?]|#N/A|[*OX._]")
_RULE_LINE = re.compile(r"(?i)[#\"\s]*rule(?:string)?\b[\"\s=:,;]+(.+?)[\"\s,;]*")
_SIZE_LINE = re.compile(rb"\s*+([1-9][0-9]{0,8})(?:[ \t,x]++|\n)([1-9][0-9]{0,8})[ \t]*+\n")
_ROW = re.compile(rb"(?i)(?>[-*#ox@01._,;|\"'\s\x80-\xff]|true|false)*+")
_NUMBER = rb"(-?(?:0|[1-9][0-9]{0,18}))"
_PAIR = re.compile(rb"[\s(\[]*+%s(?:[ \t]*+[,;]|[ \t])[ \t]*+%s[\s)\],]*+" % (_NUMBER, _NUMBER))
_PAIRS_TITLE = re.compile(rb"(?i)\W*+(?:x\W++y|[0-9]++)\W*+")


class Size(NamedTuple):
    line: int
    text: str
    sides: list[int]  # The smaller first, since exercises give them in either order.


def out_of_json(text: Text, about: About) -> Text:
    """The one 2-D array in a JSON value that has keys. Any other text is left as it is."""
    if not re.match(rb'[\s\[]*+\{\s*+"[^"\n]*+"\s*+:', text.data):
        return text
    if len(text.data) > _LARGEST_JSON:
        raise InputError(f"{text.where} is over the limit of 32 MiB for a JSON object")
    try:
        value = json.loads(text.data)
        arrays = list(_arrays_in(value))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{text.where} is not valid JSON: {error}") from None
    if len(arrays) != 1:
        raise InputError(
            f"{text.where} is JSON with {len(arrays):,} arrays of rows; a board needs exactly one"
        )
    fields = value.items() if isinstance(value, dict) else ()
    facts = {key.lower(): fact for key, fact in fields if isinstance(fact, str)}
    about.name, about.author = facts.get("name", ""), facts.get("author", "")
    about.set_rule(facts.get("rule", ""), text.where)
    return text.changed(json.dumps(arrays[0], ensure_ascii=False).encode(errors="replace"))


def without_captions(text: Text, about: About) -> Text:
    """Lines of words above and below the rows become comments, or the rule."""
    hash_is_a_row = _may_have_a_lone_cell(text)
    above = _captions(text.data[:_MARGIN].split(b"\n")[:-1], hash_is_a_row)
    rows = text.part(sum(len(line) + 1 for line in above))
    below = _captions(rows.data[-_MARGIN:].split(b"\n")[:0:-1], hash_is_a_row)[::-1]
    rows = rows.part(0, len(rows.data) - sum(len(line) + 1 for line in below))
    for line in above + below:
        caption = string(line).strip()
        if rule := _rule_in(caption, text, text.data.find(line)):
            about.set_rule(rule, text.place(text.data.find(line)))
        elif line:
            about.comments.append("" if caption == "#" else caption.removeprefix("# "))
    return rows


def refuse_coordinates(text: Text) -> None:
    """Two numbers on each line are places, unless a line comes twice as only a row would."""
    lines = text.data[:_MARGIN].split(b"\n")[: None if len(text.data) <= _MARGIN else -1]
    if lines and not _PAIR.fullmatch(lines[0]) and _PAIRS_TITLE.fullmatch(lines[0]):
        del lines[0]
    matches = [_PAIR.fullmatch(line) for line in lines if line.strip()]
    pairs = [match.groups() for match in matches if match]
    if not pairs or len(pairs) < len(matches):
        return
    numbers = b"".join(x + y for x, y in pairs)
    could_be_rows = not numbers.translate(None, b"01")
    if not could_be_rows or len(set(pairs)) == len(pairs):
        or_else = "; if it is a board, write its rows in * and _" * could_be_rows
        raise text.error(
            0, f"this looks like a list of coordinates, which needs #Life 1.06 above it{or_else}"
        )


def without_size_line(text: Text, about: About) -> tuple[Text, Size | None]:
    """Exercises start with a size such as `4 8`. What follows that many rows is comment."""
    if not (found := _SIZE_LINE.match(text.data)):
        return text, None
    size = Size(text.first_line, string(found[0]).strip(), sorted(map(int, found.groups())))
    rest = text.part(found.end())
    rest = rest.part(len(rest.data) - len(rest.data.lstrip(b"\n")))
    starts, lengths = line_spans(rest.data)
    height, stop = len(starts), len(rest.data)
    for side in size.sides:
        if side < len(starts) and not _starts_with_a_row(rest.data[starts[side] :]):
            height, stop = side, int(starts[side])
            break
    first_row = rest.data[: lengths[0]]
    if not (found[0] + first_row).translate(None, b"01, \t\n"):  # The size may be cells itself.
        width = first_row.count(b"0") + first_row.count(b"1")
        if size.sides == [1, 1] or size.sides != sorted((width, height)):
            return text, None
    for _, line in rest.part(stop).lines():
        about.add_comment(line)
    return rest.part(0, stop), size


def first_phase(text: Text) -> Text:
    """Search programs write a rule, and then each generation of what they found."""
    boards = re.split(rb"\n\s*\n", text.data.strip(b"\n"), maxsplit=1000)
    shapes = {(len(board), board.count(b"\n")) for board in boards[:1000]}
    if len(boards) == 1 or len(shapes) > 1 or b"\n" not in boards[0]:
        return text
    stop = text.data.index(boards[0]) + len(boards[0])
    text.notice(stop + 2, "there is another board of this size here; only the first was read")
    return text.part(0, stop)


def _arrays_in(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, dict):
        for part in value.values():
            yield from _arrays_in(part)
    elif isinstance(value, list) and value:
        if all(map(_is_json_row, value)):
            yield value
        elif isinstance(value[0], list | dict):
            for part in value:
                yield from _arrays_in(part)


def _is_json_row(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value and _ROW.fullmatch(value.encode(errors="replace")))
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)


def _captions(lines: list[bytes], hash_is_a_row: bool) -> list[bytes]:
    """The first lines, up to the last caption before any row."""
    found = list(takewhile(lambda line: not line.strip(b"# \t") or _is_caption(line), lines))
    in_hashes = any(line.lstrip().startswith(b"#") and _is_caption(line) for line in found)
    if not in_hashes:
        found = list(takewhile(lambda line: not line.strip() or _is_caption(line), found))
    while found and not _is_caption(found[-1]) and (hash_is_a_row or found[-1].strip() != b"#"):
        found.pop()
    return found


def _may_have_a_lone_cell(text: Text) -> bool:
    """Whether the rows are drawn in #, and of any length, so that a lone # could be one."""
    lines = (line.strip() for line in text.data[: 2 * _MARGIN].split(b"\n"))
    rows = [line for line in lines if line not in (b"", b"#") and not _is_caption(line)]
    if len(text.data) > 2 * _MARGIN:
        rows = rows[:-1]
    cells = b"".join(rows)
    full_rows = len(set(map(len, rows))) == 1 and cells.translate(None, b"# ")
    return b"#" in cells and not full_rows


def _is_caption(line: bytes) -> bool:
    return bool(_CAPTION.fullmatch(line)) and not (_ROW_START.search(line) or _is_spoilt_row(line))


def _is_spoilt_row(line: bytes) -> bool:
    """A row with a word in one of its fields must be refused, not passed over."""
    fields = [field.strip(b' "') for field in re.split(rb"[,;\t]", line)]
    separated = len(fields) > 1
    fields = fields if separated else line.split()
    values = sum(bool(_VALUE.fullmatch(field)) for field in fields)
    return values > 1 and (separated or 2 * values > len(fields))


def _rule_in(caption: str, text: Text, offset: int) -> str | None:
    """One that is spelled like a rule counts even if glife must then refuse it."""
    if not (line := _RULE_LINE.fullmatch(caption)):
        return None
    if re.fullmatch(r"\S*[0-9]\S*[/,]\S*|\S*/\S*[0-9]\S*", line[1]):
        return line[1]
    try:
        parse_rule(line[1])
    except InputError:
        text.notice(offset, f"{quoted(line[1])} is no rule that glife knows, and was passed over")
        return None
    return line[1]


def _starts_with_a_row(data: bytes) -> bool:
    return bool(_ROW.fullmatch(data[:_MARGIN].lstrip().partition(b"\n")[0]))
