"""Plain boards, as programming exercises and spreadsheets write them.

_*_        #       0,1,0       [[0, 1, 0],
__*         #      0,0,1        [0, 0, 1],
***       ###      1,1,1        [1, 1, 1]]
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any, NamedTuple

import numpy as np

from glife.core import Blocks, Snapshot
from glife.formats.base import About, Collector, ReadOptions, rule_line
from glife.formats.embedded_rules import rule_named_in
from glife.formats.text import BLANKS, Text, line_spans, live_cells, string, write_rows
from glife.system import InputError, quoted

# The lines of words above and below a plain board: its comments, and its rule.

_MARGIN = 2000  # Bytes at each end in which to look.
_WORD = rb"(?!true|false)(?=[ox]*+[a-np-wyz])[a-z]{3}"
_CAPTION = re.compile(rb"(?i)[^\n]*?(?<![a-z])%s.*|sep=." % _WORD)
_ROW_START = re.compile(rb"(?i)[\[{][ \t]*[01tf\"']|^[ \t,;]*(?:[.*_01ox][ \t,;]*){2}\W")
# A cell, or what a program or a spreadsheet writes when it cannot work one out.
_VALUE = re.compile(rb"(?i:[01](?:\.0+)?|true|false|nan)|#[A-Z/0]+[!?]|#N/A|[*OX._]")


def without_captions(text: Text, about: About) -> Text:
    board = _Board(text)
    above = board.captions(text.data[:_MARGIN].split(b"\n")[:-1])
    rows = text.part(sum(len(line) + 1 for line in above))
    below = board.captions(rows.data[-_MARGIN:].split(b"\n")[:0:-1])[::-1]
    rows = rows.part(0, len(rows.data) - sum(len(line) + 1 for line in below))
    for line in above + below:
        caption = string(line).strip()
        if rule := rule_named_in(caption):
            about.set_rule(rule, text.place(text.data.find(line)))
        elif line:
            about.comments.append("" if caption == "#" else caption.removeprefix("# "))
    return rows


class _Board:
    """What is a caption depends on how the rows are written, which the first lines show."""

    def __init__(self, text: Text) -> None:
        lines = text.data[: 2 * _MARGIN].split(b"\n")
        if len(text.data) > 2 * _MARGIN:
            lines.pop()
        rows = [line.strip() for line in lines if not _CAPTION.fullmatch(line)]
        rows = [row for row in rows if row not in (b"", b"#")]
        self._shapes = set(map(_shape, rows))
        cells = b"".join(rows)
        full_rows = len(set(map(len, rows))) == 1 and cells.translate(None, b"# ")
        self._a_lone_hash_may_be_a_row = b"#" in cells and not full_rows

    def captions(self, lines: list[bytes]) -> list[bytes]:
        """The first lines, up to the last caption before any row."""
        in_hashes = self._leading(lines, b"# \t")
        has_comments = any(line.lstrip()[:1] == b"#" and line.strip(b"# \t") for line in in_hashes)
        found = in_hashes if has_comments else self._leading(lines, None)
        while found and not self._is_caption(found[-1]):
            if found[-1].strip() == b"#" and not self._a_lone_hash_may_be_a_row:
                break
            found.pop()
        return found

    def _leading(self, lines: list[bytes], filler: bytes | None) -> list[bytes]:
        return list(takewhile(lambda line: not line.strip(filler) or self._is_caption(line), lines))

    def _is_caption(self, line: bytes) -> bool:
        has_words = _CAPTION.fullmatch(line) and not _ROW_START.search(line)
        return bool(has_words) and not self._is_spoilt_row(line)

    def _is_spoilt_row(self, line: bytes) -> bool:
        """A row with a word in one of its fields must be refused, not passed over."""
        fields = _fields(line)
        values = sum(bool(_VALUE.fullmatch(field)) for field in fields)
        if not re.search(rb"[,;\t]", line):
            numbers = values - sum(field in b"*OX._" for field in fields)  # Those may be ornament.
            return 2 * numbers > len(fields) and (numbers > 2 or _shape(line) in self._shapes)
        return values > 2 or (values > (b"" in fields) and _shape(line) in self._shapes)


def _shape(line: bytes) -> tuple[bytes, int]:
    return re.sub(rb"[^,;\t]", b"", line), len(_fields(line))


def _fields(line: bytes) -> list[bytes]:
    fields = re.split(rb"[,;\t]", line)
    return [field.strip(b' "') for field in fields] if fields[1:] else line.split()


# Finding a plain board's rows: under a size, among phases or inside JSON.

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


_ALIVE = b"*#OoXx@1"
_DEAD = b"._-0"
_SEPARATORS = b",;\t"
_WRAPPING = b"[](){}\"'"
_SHAPES = dict.fromkeys("█■●⬛◼◾▪", b"#") | dict.fromkeys("□○⬜◻◽▫·░", b".")
_TRAILING_BLANKS = re.compile(rb"(?m)(?<![ \t])[ \t]++$")
_FRACTION = re.compile(
    rb"[.eE](?<=(?<![^\s,;\"])[01].)(?:(?<=\.)0*+(?:[eE]\+00)?|(?<!\.)\+00)(?![^\s,;\"])"
)
_FRAME = re.compile(rb"(?m)^[ \t]*+\||\|[ \t]*+$")


def read(text: Text, options: ReadOptions) -> Snapshot:
    about = About(text, options)
    text.require_few_lines()
    rows = without_captions(_trimmed(out_of_json(text, about)), about)
    refuse_coordinates(rows := _trimmed(rows))
    rows, size = without_size_line(rows, about)
    if about.rule:
        rows = first_phase(rows)
    _require_one_symbol_each(rows := _in_symbols(_trimmed(rows)))
    blocks, width, height = read_rows(rows, options)
    if size and size.sides != sorted((width, height)):
        raise text.line_error(
            size.line,
            f"{quoted(size.text)} is not the size of the board below, which has {height:,} rows "
            f"of {width:,}",
        )
    if about.comments and (height < 2 or width < 2 or not blocks):
        raise _not_a_pattern(text, 0)
    if height == 1 and width > 3 and b"\n" not in text.data:
        text.notice(0, "this was read as a board of one row; if it had more, the breaks are lost")
    if about.comments:
        text.notice(0, "the text round the board was kept as a comment")
    return about.placed(blocks, width, height)


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    yield rule_line(pattern, "Rule = ")
    yield from write_rows(pattern, b"_", b"*")


def read_rows(text: Text, options: ReadOptions) -> tuple[Blocks, int, int]:
    """The cells at (0, 0), the width and the height, of rows of live and dead symbols."""
    if any(symbol in text.data for symbol in _DEAD):
        text = _without_layout(text)
    else:
        text = _in_blanks(text)
    stars = text.changed(text.data.translate(bytes.maketrans(_ALIVE, b"*" * len(_ALIVE))))
    cells, width, height = Collector(options), 0, 0
    for chunk in stars.chunks():
        starts, lengths = line_spans(chunk.data)
        for xs, ys in live_cells(chunk.data, starts):
            cells.add_cells(xs, ys + height)
        width, height = max(width, int(lengths.max())), height + len(starts)
    return cells.blocks(), width, height


def _trimmed(text: Text) -> Text:
    """Without empty lines at either end. A row of blanks as wide as the others is no such line."""
    data = text.data
    first, last = len(data) - len(data.lstrip()), len(data.rstrip())
    if first >= last:
        return text.changed(b"")
    start = data.rfind(b"\n", 0, first) + 1
    stop = data.find(b"\n", last) % (len(data) + 1)
    if not any(symbol in data for symbol in _DEAD):
        row = b" " * (data.find(b"\n", first) % (len(data) + 1) - start)
        above, below = data[:start].lstrip(b"\n"), data[stop:].rstrip(b"\n")
        start -= 0 if above.replace(row + b"\n", b"") else len(above)
        stop += 0 if below.replace(b"\n" + row, b"") else len(below)
    return text.part(start, stop)


def _in_symbols(text: Text) -> Text:
    """With one character a cell, and without brackets, quotes and separators."""
    data = text.data
    if not data.isascii():
        for shape, symbol in _SHAPES.items():
            data = data.replace(shape.encode(), symbol)
    if re.match(rb"\s*+(?:[\w ]{1,40}=\s*+)?(?:(?:np\.)?array\()?[\[{(]", data):
        text = _trimmed(text.changed(_list_rows(data)))
        refuse_coordinates(text)
        data = text.data
    if b"e" in data or b"E" in data:
        for word, digit in ((b"false", b"0"), (b"true", b"1")):
            data = (
                data.replace(word, digit).replace(word.title(), digit).replace(word.upper(), digit)
            )
    if b"0." in data or b"1." in data or b"+00" in data:
        data = text.changed(data).without(_FRACTION).data
    if b"|" in data:
        data = text.changed(data).without(_FRAME).data.replace(b"|", b",")
    text = text.changed(data.translate(None, _WRAPPING))
    stray = text.first_outside(_ALIVE + _DEAD + _SEPARATORS + BLANKS)
    if stray is not None or not text.data.translate(None, _SEPARATORS + BLANKS):
        raise _not_a_pattern(text, stray or 0)
    separator = next((bytes([code]) for code in b";," if code in text.data), b"\t")
    if separator != b"\t" or (b"\t" in text.data and re.search(rb"\S *+\t++ *+\S", text.data)):
        return _trimmed(_spreadsheet_rows(text, separator))
    return text


def _list_rows(data: bytes) -> bytes:
    """A list of lists or of strings, from a program, with a row on each line."""
    data = re.sub(rb"\A[\w\s]*+=|(?:np\.)?array\(|,\s*+dtype=[\w.]++|;\s*+\Z", b"", data)
    inner = rb"[\[{(]([^][{}()]*+)[]})]"
    rows: list[bytes] = re.findall(inner, data)
    if len(rows) == 1 and (quoted := re.findall(rb"[\"']([^\"'\n]*+)[\"']", rows[0])):
        rows, inner = quoted, rb"[\"'][^\"'\n]*+[\"']"
    elif len(rows) == 1:
        return rows[0].replace(b";", b"\n")
    else:
        rows = [row.replace(b"\n", b"").strip().removesuffix(b",") for row in rows]
    if re.sub(inner, b"", data).translate(None, b"[]{}()," + BLANKS):
        return data
    return b"\n".join(rows)


def _spreadsheet_rows(text: Text, separator: bytes) -> Text:
    """A spreadsheet's rows, where an empty field is a dead cell."""
    data = text.data.translate(None, b" \t".replace(separator, b""))
    while b"\n\n" in data:  # A dead row would have its separators.
        data = data.replace(b"\n\n", b"\n")
    if crowded := re.search(rb"[^%s\n]{2}" % separator, data):
        if re.search(rb"%s[^%s\n]" % (separator, separator), data):
            raise _not_a_pattern(text.changed(data), crowded.start())
        return text.changed(data.replace(separator, b""))  # Whole rows, each before a comma.
    dead = next((bytes([code]) for code in _DEAD if code in data), None)
    if dead:  # Then empty fields at the end are the sheet's, not the board's.
        unused = re.compile(rb"(?m)%s(?<!%s{2})%s*+$" % ((separator,) * 3))
        data = text.changed(data).without(unused).data.strip(b"\n")
    filled = b"\n" + data + b"\n"
    for left, right in ((b"\n", separator), (separator, b"\n"), *[(separator, separator)] * 2):
        filled = filled.replace(left + right, left + (dead or b".") + right)
    return text.changed(filled[1:-1].replace(separator, b""))


def _require_one_symbol_each(text: Text) -> None:
    """With both X and O, say, there is no telling which one is alive."""
    for symbols, meaning in ((_ALIVE, "live"), (_DEAD, "dead")):
        found = {bytes([code]).upper() for code in symbols if code in text.data}
        if len(found) > 1 and found != {b"O", b"*"}:
            upper = text.data.upper()
            first, second, *_ = sorted(upper.find(symbol) for symbol in found)
            raise text.error(
                second,
                f"both {text.quote_character(first)} and {text.quote_character(second)} may mean "
                f"a {meaning} cell; draw a board with one symbol for live cells and one for dead",
            )
    if b"0" in text.data and any(code in text.data for code in _ALIVE if code != ord("1")):
        raise _not_a_pattern(text, text.data.find(b"0"))


def _in_blanks(text: Text) -> Text:
    """Blanks are dead cells here. At the ends of rows they count only if they even the rows up."""
    if len(np.unique(line_spans(text.data)[1])) > 1:
        text = text.changed(text.without(_TRAILING_BLANKS).data.rstrip())
    if b"\t" in text.data:
        text = _dedented(text.without(_TRAILING_BLANKS))
    if (tab := text.data.find(b"\t")) >= 0:
        raise text.error(tab, "a tab may be any number of dead cells; write them as dots")
    return text


def _without_layout(text: Text) -> Text:
    """Dead cells have a symbol of their own here, so blanks are probably only for the eye."""
    if b" " in text.data or b"\t" in text.data:
        text = _without_blanks(text)
    if b"\n\n" not in text.data:
        return text
    _, lengths = line_spans(text.data)
    if len(lengths) > 4 and not lengths[1::2].any() and (lengths[::2] == lengths[0]).all():
        text.notice(0, "every other line is empty, and was not taken for a row of dead cells")
        return text.changed(text.data.replace(b"\n\n", b"\n"))
    if b"O" not in text.data and len(np.unique(lengths)) == 2:  # With O, it is the .cells custom.
        text.notice(text.data.find(b"\n\n") + 1, "this empty line was read as a row of dead cells")
    return text


def _without_blanks(text: Text) -> Text:
    text = _dedented(text.without(_TRAILING_BLANKS))
    data, bare = text.data, text.data.translate(None, b" \t")
    if data == bare:
        return text
    _, lengths = line_spans(bare)
    even = len(np.unique(lengths[lengths > 0])) == 1
    spaced_out = not re.search(rb"\S\S", data)
    if len(lengths) == 1 and not spaced_out:
        rows = data.split()
        if len(set(map(len, rows))) > 1:
            raise text.error(0, "these may be one row or several; put each on a line of its own")
        text.notice(0, "the blanks on this line were taken for lost line breaks")
        return text.changed(b"\n".join(rows))
    if even or (spaced_out and not re.search(rb"(?m)^[ \t]|[ \t]{2}", data)):
        return text.changed(bare)
    blank = re.search(rb"[ \t]", data)
    if b"\t" in data or b"0" in data:
        raise text.error(
            blank.start() if blank else 0,
            "the rows differ in length, so these blanks may or may not be cells; remove them",
        )
    text.notice(blank.start() if blank else 0, "blanks among the cells were read as dead cells")
    return text


def _dedented(text: Text) -> Text:
    indents = (re.findall(rb"(?m)^[ \t]*+(?=\S)", chunk.data) for chunk in text.chunks())
    indent = min(chain.from_iterable(indents), key=len, default=b"")
    return text.changed((b"\n" + text.data).replace(b"\n" + indent, b"\n")[1:])


def _not_a_pattern(text: Text, offset: int) -> InputError:
    start = text.data.rfind(b"\n", 0, offset) + 1
    line = text.data[start : offset + 400].partition(b"\n")[0]
    fields = re.split(rb"[,;\t]", line)
    if len(fields) > 1 and re.search(rb"(?m)(^|[,;\t]) *[01] *([,;\t]|$)", text.data[:4000]):
        before = len(re.findall(rb"[,;\t]", line[: offset - start]))
        field = quoted(string(fields[before]).strip(), 40)
        return text.error(offset, f"field {before + 1}, {field}, is not a cell; write 1 or 0")
    return text.error(
        offset,
        f"{text.quote_line(offset)} is not part of a pattern; glife reads RLE, .cells, Life 1.05 "
        "and 1.06, macrocell, MCell, apgcodes, and boards of * and _, # and dots, or 1 and 0",
    )
