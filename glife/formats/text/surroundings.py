"""Finding a plain board's rows: under a size, among phases or inside JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from glife.formats.common import About
from glife.formats.text.lines import Text, string
from glife.formats.text.rows import line_spans
from glife.system import InputError

_HEAD = 2000  # Bytes, from which the rest is judged.
_LARGEST_JSON = 2**25
_RULE_KEYS = ("rule", "rules", "rulestring", "rule_string")
_MOST_PHASES = 1000  # That are compared in size.
_SIZE_LINE = re.compile(
    rb"\s*+([1-9][0-9]{0,8})(?:[ \t]*+\n\s*+|[ \t,x]++)([1-9][0-9]{0,8})[ \t]*+\n"
)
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
    for key, fact in fields:
        if key.lower() in _RULE_KEYS and fact:
            # Any value but text is then refused, unless the caller gives the rule.
            about.set_rule(fact if isinstance(fact, str) else json.dumps(fact), text.where)
    return text.changed(json.dumps(arrays[0], ensure_ascii=False).encode(errors="replace"))


def refuse_coordinates(text: Text) -> None:
    """Two numbers on each line are places, unless a line comes twice as only a row would."""
    lines = text.data[:_HEAD].split(b"\n")[: None if len(text.data) <= _HEAD else -1]
    if lines and not _PAIR.fullmatch(lines[0]) and _PAIRS_TITLE.fullmatch(lines[0]):
        del lines[0]
    matches = [_PAIR.fullmatch(line) for line in lines if line.strip()]
    pairs = [match.groups() for match in matches if match]
    if not pairs or len(pairs) < len(matches):
        return
    places = pairs[1:] or pairs  # The first may be a size.
    if len(set(pairs)) == len(pairs) or not _are_bits(places):
        or_else = "; if it is a board, write its rows in * and _" * _are_bits(places)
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
    # Where dead cells are written out, a spreadsheet's row of empty fields is an empty line.
    blank = rb'[\s,;"]' if b"0" in text.data else rb"\s"
    parts = re.split(rb"\n%s*\n" % blank, b"\n\n%s\n\n" % text.data, maxsplit=_MOST_PHASES)
    boards = [board for board in parts[:_MOST_PHASES] if board]
    shapes = {(board.count(b"\n"), len(board.translate(None, b' "'))) for board in boards}
    if len(boards) < 2 or not any(b"\n" in board for board in boards):
        return text
    stop = (start := text.data.index(boards[0])) + len(boards[0])
    second = text.data.index(boards[1], stop)
    if len(shapes) > 1:
        text.notice(
            second, "this part differs in size from the last, so both were read as one board"
        )
        return text
    text.notice(second, "there is another board of this size here; only the first was read")
    return text.part(start, stop)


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


def _are_bits(pairs: list[tuple[bytes, ...]]) -> bool:
    return not b"".join(x + y for x, y in pairs).translate(None, b"01")


def _starts_with_a_row(data: bytes) -> bool:
    return bool(_ROW.fullmatch(data[:_HEAD].lstrip().partition(b"\n")[0]))
