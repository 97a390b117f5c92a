"""RLE, the format of LifeWiki, Golly and the forums.

#N Glider
x = 3, y = 3, rule = B3/S23
bo$2bo$3o!
"""

import re
from collections.abc import Callable, Iterator
from string import ascii_lowercase
from typing import BinaryIO, NamedTuple

import numpy as np

from glife.core import LIFE, Packed, Rect, Snapshot, layered, parse_rule, rule_string, spelled_out
from glife.core.blocks import Words
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE
from glife.core.rule import source_of
from glife.core.rules.rule_file import RuleText
from glife.formats.archives import too_big
from glife.formats.base import (
    About,
    ReadOptions,
    comment_lines,
    corner_on,
    set_bits,
    words_in_order,
)
from glife.formats.embedded_rules import is_built_in, with_carried_rule
from glife.formats.runs import DIGITS, STATE_LETTERS, RunDecoder, decode_states, plane_of, states_in
from glife.formats.text import BLANKS, HASH_LINE, Text, spell_numbers, string
from glife.system import InputError, LeftOut, quoted

# Finding an RLE's `x = 3, y = 3, rule = B3/S23`, even where line breaks were lost round it.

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


_Symbols = np.typing.NDArray[np.uint8]

_LOWER_CASE = ascii_lowercase.encode()
_STRAY_LETTER = re.compile(rb"[ac-nz]|[p-y](?![A-X])")
_DATA = re.compile(rb"\$[0-9bo\n]{0,99}o!")
_SCRIPT = re.compile(rb"\[\[[^][\n]*+\]\]")
_LINE = re.compile(rb".{0,69}[bo$!.A-X]")
STATE_PREFIXES = b"pqrstuvwxy"
_LONGEST_FULL_ROW = 2**20
_RULE_FILE = re.compile(rb"(?m)^[ \t]*+@RULE\b")


def read(text: Text, options: ReadOptions, decoded_cells: Packed | None = None) -> Snapshot:
    """The pattern in an RLE file.

    `decoded_cells` are the cells at (0, 0) of a large file, whose data `text` then lacks.
    """
    text, carried = without_rule_file(text)
    header = find_header(text)
    about = About(text, options)
    end = _data_end(text.data, header.stop)
    body = text.part(header.stop, end)
    position = _read_remarks(header.preamble, about)
    if b"#" in body.data:
        position = _read_remarks(body, about) or position
        body = body.changed(HASH_LINE.sub(b"", body.data))
    if header.stop and _DATA.search(_without_remarks(header.preamble).data):
        raise text.error(header.stop, "there is RLE data above this header; keep one pattern")
    if header.rule:
        about.set_rule(header.rule, text.place(header.stop))
    if end is not None:
        _read_afterword(text, end + 1, about)
    if carried:
        _read_rule_file(carried, about)
    if any(header.preamble.without(HASH_LINE).lines()):
        text.tell(LeftOut("the text above the pattern"))

    topology = about.spelled().topology
    x, y = position or corner_on(topology, header.width, header.height)
    extent = Rect(x, y, header.width, header.height) if header.width and header.height else None
    data, symbols, letters = _tidy_data(body, about)
    if decoded_cells is None:
        blocks = decode_states(data, symbols, x, y, body, options)
    else:
        about.check_states({decoded_cells.highest}, text.where)
        blocks = (decoded_cells.planes()[0] if about.drops_marks else decoded_cells).moved(x, y)
    if letters:
        _check_other_letters(body, letters, blocks, extent, ended=end is not None)
    if end is None and not data:
        raise text.error(header.stop, "no cells follow this header; RLE data ends with !")
    if end is None and _is_cut_short(data, blocks, extent):
        about.refuse_cut_file(
            f"{text.place(len(text.data.rstrip()))}: the file is cut short, since its data stops "
            "early and has no '!'"
        )
    if extent and max(extent.right, extent.bottom) > MAX_COORDINATE:
        extent = None
    return about.pattern(blocks, extent)


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    """The file, with `rule_file` after its data unless that is empty."""
    x, y, width, height = pattern.frame or (0, 0, 0, 0)
    if (x, y) != corner_on(pattern.topology, width, height) or pattern.generation:
        generation = f" Gen={pattern.generation}" if pattern.generation else ""
        yield f"#CXRLE Pos={x},{y}{generation}\n".encode()
    yield comment_lines(pattern.label, "#N", "#O", "#C")
    rule = rule_string(pattern.rule, pattern.topology)
    yield f"x = {width}, y = {height}, rule = {rule}\n".encode()
    unfinished = b""
    spell = _spell_states if pattern.rule.states > 2 else _spell_two_states
    for items in _items(spelled_out(pattern.cells), x, y, spell):
        *lines, unfinished = _LINE.findall(unfinished + items)
        yield b"\n".join([*lines, b""])
    yield unfinished + b"\n"
    if rule_file:
        yield f"\n{rule_file}".encode(errors="replace")


def without_rule_file(text: Text) -> tuple[Text, Text | None]:
    """One may follow the data."""
    found = _RULE_FILE.search(text.data) if b"@" in text.data else None
    if not found or b"!" not in text.data[: found.start()]:
        return text, None
    return text.part(0, found.start()), text.part(found.start())


def _data_end(data: bytes, start: int) -> int | None:
    """Where the first `!` outside a comment is."""
    while (end := data.find(b"!", start)) >= 0:
        if not HASH_LINE.match(data, data.rfind(b"\n", start, end) + 1 or start):
            return end
        start = data.find(b"\n", end) + 1 or len(data)
    return None


def _read_remarks(text: Text, about: About) -> tuple[int, int] | None:
    """Take in the # lines, and give the position if they state one."""
    position = None
    for number, remark in text.hash_lines():
        line, place = string(remark).strip(), text.line_place(number)
        if line[:6].upper() == "#CXRLE":
            position = _read_extension(line, place, about) or position
        elif re.fullmatch(r"#[PR]\s*[-+]?[0-9]+\s+[-+]?[0-9]+", line):
            about.file.tell(LeftOut("an old way to give a position, which Golly ignores"))
        elif rule := re.fullmatch(r"#[Rr]\s+(\S+)", line):
            about.set_rule(rule[1], place)
        else:
            about.add_hash_line(line)
    return position


def _read_extension(line: str, place: str, about: About) -> tuple[int, int] | None:
    if generation := re.search(r"(?i)gen\s*=\s*(\S*)", line):
        about.set_generation(generation[1], place)
    if not re.search(r"(?i)pos\s*=", line):
        return None
    numbers = re.search(r"(?i)pos\s*=\s*([-+]?[0-9]{1,99})\s*,\s*([-+]?[0-9]{1,99})(?!\S)", line)
    if not numbers or max(abs(int(number)) for number in numbers.groups()) > MAX_COORDINATE:
        raise InputError(f"{place}: Pos must be two whole numbers within 2^50, like Pos=-10,20")
    return int(numbers[1]), int(numbers[2])


def _read_afterword(text: Text, start: int, about: About) -> None:
    """What follows the `!` is comment, but a second pattern is not passed over in silence."""
    rest = text.part(start)
    bare = _without_remarks(rest)
    if second := HEADER.search(bare.data) or _DATA.search(bare.data):
        bare.notice(second.start(), "there is another pattern here; only the first was read")
        return
    for _, line in rest.lines():
        about.add_hash_line(line)


def _read_rule_file(carried: Text, about: About) -> None:
    """Make it the definition of the file's rule, or else keep it as comments."""
    if not about.rule and (name := re.match(rb"\s*+@RULE[ \t]++(\S++)", carried.data)):
        about.set_rule(string(name[1]), carried.place(0))
    rule_file = RuleText(carried.data, carried.where, carried.first_line)
    about.options = with_carried_rule(about.options, about.rule, rule_file)
    if not (source_of(about.spelled().rule) or is_built_in(about.rule, rule_file)):
        _read_afterword(carried, 0, about)


def _without_remarks(text: Text) -> Text:
    """Comments and LifeViewer's scripts may quote RLE."""
    return text.without(HASH_LINE).without(_SCRIPT)


def _tidy_data(body: Text, about: About) -> tuple[bytes, dict[bytes, int], bytes]:
    """The data, its symbols for states, and any other small letters, which have become `o`."""
    data = body.data.translate(None, BLANKS)
    others = data.translate(None, DIGITS + b"bo$")
    history = about.drops_marks
    if not (others or history):
        return data, {}, b""
    stray = body.first_outside(DIGITS + _LOWER_CASE + STATE_LETTERS + BLANKS + b".$")
    if stray is not None:
        raise body.error(
            stray,
            f"{body.quote_character(stray)} has no meaning in RLE data, which is counts, b, o and "
            "$, and ends with !",
        )
    if not (history or about.has_many_states or others.translate(None, b"BO")):
        return data.lower(), {}, b""  # BO$2BO$3O is Life in capitals, not states 2 and 15.

    symbols, lacking = states_in(data, STATE_PREFIXES), about.spelled().rule.states
    wrong = (body.data.find(symbol) for symbol, state in symbols.items() if state >= lacking)
    about.check_states(set(symbols.values()), body.place(max(min(wrong, default=0), 0)))
    if history:
        symbols = {symbol: state & 1 for symbol, state in symbols.items()} | {b"A": 1}
    if not others.translate(None, STATE_LETTERS + b"."):
        return data, symbols, b""
    letters = b"".join(sorted(set(_STRAY_LETTER.findall(data))))
    return _STRAY_LETTER.sub(b"o", data), symbols, letters


def _check_other_letters(
    body: Text, letters: bytes, blocks: Packed, extent: Rect | None, *, ended: bool
) -> None:
    """By custom any letter is a live cell. Make sure that these are not words instead."""
    unusual = letters.translate(None, b"xyz")  # Glider syntheses mark cells with these.
    if not unusual:
        return
    offset = min(body.data.find(letter) for letter in unusual)
    if not (ended and extent and blocks.bounds and extent.contains(blocks.bounds)):
        raise body.error(
            offset, f"{body.quote_line(offset)} is not RLE data; end the data with ! before it"
        )
    body.notice(offset, f"the letters {quoted(unusual.decode())} were read as live cells")


def _is_cut_short(data: bytes, blocks: Packed, extent: Rect | None) -> bool:
    """Whether data with no `!` lacks more than that, as far as the header's size shows."""
    if data[-1:].isdigit():
        return True
    if extent is None:
        return False
    box = blocks.bounds or Rect(extent.x, extent.y, 0, 0)
    last_row = data[data.rfind(b"$") + 1 :]
    if last_row.endswith((b"b", b".")):  # Only a writer that fills out every row ends one so.
        runs = re.findall(rb"([0-9]*)[p-y]?[^0-9]", last_row[-_LONGEST_FULL_ROW:])
        return box.bottom < extent.bottom or sum(int(n or 1) for n in runs) < extent.width
    return box.bottom < extent.bottom or box.right < extent.right


def _items(
    cells: Packed, left: int, top: int, spell: Callable[[Ints, Ints], tuple[Ints, _Symbols]]
) -> Iterator[bytes]:
    """The data, without line breaks. Each run of one state comes after its `$` and its dead run."""
    last_y, one = top, np.uint64(1)
    for xs, ys, planes in words_in_order(cells):
        joined = np.append((np.diff(xs) == 64) & (np.diff(ys) == 0), False)
        before = np.roll((planes >> np.uint64(63)) * joined, 1, axis=1)
        after = (np.roll(planes, -1, axis=1) << np.uint64(63)) * joined
        taken = _in_any(planes)
        word, bit = set_bits(taken & _in_any(planes ^ (planes << one | before)))
        starts, rows, states = xs[word] + bit, ys[word], np.ones(len(word), np.int64)
        if len(planes) > 1:
            states = 2 ** np.arange(len(planes)) @ (planes.view(np.int64)[:, word] >> bit & 1)
        word, bit = set_bits(taken & _in_any(planes ^ (planes >> one | after)))
        stops = xs[word] + bit + 1

        counts = np.empty((len(starts), 3), np.int64)
        counts[:, 0] = downs = np.diff(rows, prepend=last_y)
        counts[:, 1] = starts - np.where(downs, left, np.append(left, stops[:-1]))
        counts[:, 2] = stops - starts
        counts, symbols = spell(counts, states)
        needed = np.flatnonzero(counts.ravel() > 0)
        yield spell_numbers(counts.take(needed), symbols.take(needed), least=2)
        last_y = int(rows[-1])
    yield b"!"


def _in_any(planes: Words) -> Words:
    return np.asarray(np.bitwise_or.reduce(planes, axis=0))


def _spell_two_states(counts: Ints, _: Ints) -> tuple[Ints, _Symbols]:
    return counts, np.tile(np.frombuffer(b"$bo", np.uint8), len(counts))


def _spell_states(counts: Ints, states: Ints) -> tuple[Ints, _Symbols]:
    """A prefix takes the run's count, and its letter then follows as an item of one."""
    ranks, letters = np.divmod(states - 1, 24)
    symbols = np.tile(np.frombuffer(b"$.oA", np.uint8), (len(counts), 1))
    symbols[:, 2:] += np.column_stack([ranks, letters]).astype(np.uint8)
    lengths = counts[:, 2]
    return np.column_stack(
        [counts[:, :2], lengths * (ranks > 0), np.where(ranks, 1, lengths)]
    ), symbols


# RLE files over the size limit, which are read a piece at a time and never held whole.
#
# No other format is small enough for a giant soup, so this is how one opens again. Only the plain
# RLE that programs write is taken: comments, a header, and data that ends with `!`.

_PIECE = 2**24
_MOST_AROUND_THE_DATA = 2**25  # Bytes of comments above it, and of a rule file below it.
_HEAD = re.compile(rb"(?>#[^\n]*+\n)*+x ?=[^\n$!]*+\n")
_SYMBOLS = DIGITS + STATE_LETTERS + STATE_PREFIXES + b"bo.$"


def decode_in_pieces(stream: BinaryIO, where: str, options: ReadOptions) -> tuple[bytes, Packed]:
    """The file without its data, and the cells of the data with their top-left corner at (0, 0)."""
    head = _HEAD.match(stream.read(_MOST_AROUND_THE_DATA))
    if not head:
        raise too_big(where)
    stream.seek(head.end())
    source = Text(b"", where, options.tell)
    planes = [RunDecoder(0, 0, source, options)]
    for data in _data_pieces(stream, where):
        symbols = states_in(data, STATE_PREFIXES)
        while len(planes) < max(symbols.values(), default=1).bit_length():
            planes.append(planes[0].empty_copy())
        for bit, plane in enumerate(planes):
            marks = plane_of(data, symbols, bit)
            if marks.translate(None, DIGITS + b"bo$"):
                raise too_big(where)
            plane.decode(marks)
    tail = stream.read(_MOST_AROUND_THE_DATA)
    if stream.read(1):
        raise too_big(where)
    return head[0] + tail, layered(plane.blocks() for plane in planes)


def _data_pieces(stream: BinaryIO, where: str) -> Iterator[bytes]:
    """Whole items, without line breaks. The stream is left at the `!`."""
    unfinished = b""
    while piece := stream.read(_PIECE):
        piece, end, after = piece.partition(b"!")
        data = unfinished + piece.translate(None, b"\r\n")
        whole = data.rstrip(DIGITS + STATE_PREFIXES)
        if data.translate(None, _SYMBOLS) or not (whole or end):
            raise too_big(where)
        yield whole
        unfinished = data[len(whole) :]
        if end:
            stream.seek(-len(end + after), 1)
            return
    raise InputError(f"{where} is cut short: its data stops with no '!'; fetch the whole file")
