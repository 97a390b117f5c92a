"""Reading and writing RLE, the format of LifeWiki, Golly and the forums.

    #N Glider
    x = 3, y = 3, rule = B3/S23
    bo$2bo$3o!

The data is a list of items, each an optional count and a symbol: `b` for dead cells, `o` for live
ones, and `$` for the end of a row. With more states, the symbols are `.`, `A` to `X`, and then
`pA` and so on. A rule file may follow the `!` that ends the data.

The *header* is the `x = ...` line. The *extent* is the rectangle that the header describes,
including any empty rows and columns at its edges. A `builder` collects the pattern's metadata and
rule. A *plane* holds one bit of every cell's state. The *size limit* is the 1 GiB up to which a
file is read whole.
"""

import os
import re
from collections.abc import Callable, Iterator
from string import ascii_lowercase
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from glife.core import (
    ExpandedCells,
    Rect,
    Snapshot,
    expand,
    from_planes,
    rule_string,
)
from glife.core.blocks import BLOCK, Words
from glife.core.grid import Ints
from glife.core.limits import MAX_COORDINATE
from glife.core.rule import rule_file_source
from glife.core.rules.rule_file import RuleFileText
from glife.formats.base import ReadOptions, too_large_error
from glife.formats.corners import start_at_block
from glife.formats.embedded_rules import is_built_in_rule_file, with_embedded_rule
from glife.formats.header import PatternBuilder, default_corner, format_metadata
from glife.formats.life1x import INCLUDES_MESSAGE
from glife.formats.rle_header import HEADER_SIZE, RleHeader, read_header
from glife.formats.runs import (
    DIGITS,
    RLE_STATE_PREFIXES,
    STATE_LETTERS,
    RunDecoder,
    SymbolStates,
    decode_states,
    drop_history_states,
    extract_bit_plane,
    find_state_symbols,
)
from glife.formats.scanning import find_set_bits, iter_words
from glife.formats.script_tokens import iter_blocks
from glife.formats.skipped_text import check_skipped_text
from glife.formats.text import (
    HASH_LINE,
    WHITESPACE,
    Text,
    decode_utf8,
    format_numbers,
)
from glife.system import InputError, OmissionNote, quote, refuse_loss_unless_forced

_TWO_STATE_DATA = DIGITS + b"bo$"  # The characters that two-state data may hold.
_MULTISTATE_DATA = _TWO_STATE_DATA + STATE_LETTERS + RLE_STATE_PREFIXES + b"."
_SYNTHESIS_LETTERS = b"xyz"  # Glider syntheses mark live cells with these.

_MAX_LAST_ROW_BYTES = 2**20  # How much of the last row is measured to see if it is complete.
_LARGE_FILE_CHUNK_BYTES = 2**24  # How much of a file over the size limit is read at a time.
# The most text that such a file may have above its data (comments) or below it (a rule file).
_MAX_BYTES_AROUND_LARGE_DATA = 2**25

# The line that starts a rule file after the data.
_EMBEDDED_RULE_START = re.compile(rb"(?m)^[ \t]*+@RULE\b")
# `@RULE WireWorld`, with the name as a group.
_EMBEDDED_RULE_NAME = re.compile(rb"\s*+@RULE[ \t]++(\S++)")
_HASH_RULE_LINE = re.compile(r"#[Rr]\s+(\S+)")  # A rule in a # line, such as `#r 23/3`.
# Such as `#P 5 -3` or `#R 5 -3`.
_OLD_POSITION_LINE = re.compile(r"#[PR]\s*[-+]?[0-9]+\s+[-+]?[0-9]+")
# Xlife's line that includes another pattern, such as `#I glider 5 -3`.
_XLIFE_INCLUDE_LINE = re.compile(r"#I\s++\S++(?>\s++[-+]?[0-9]++){2,}+")
# The next three match the fields of Golly's `#CXRLE Pos=1,2 Gen=3` line.
_CXRLE_GENERATION = re.compile(r"(?i)gen\s*=\s*(\S*)")
_CXRLE_POSITION_KEY = re.compile(r"(?i)pos\s*=")
_CXRLE_POSITION = re.compile(r"(?i)pos\s*=\s*([-+]?[0-9]{1,99})\s*,\s*([-+]?[0-9]{1,99})(?!\S)")
# More data straight after a `!`, up to the end of a row.
_DATA_AFTER_END_MARK = re.compile(rb"[ \t]*+\n?(?>[0-9bo.]|[p-y]?[A-X]|(?<!\n)\n)*+\$")
# The end of a pattern, `$3o!`, unless a sentence quotes it in backticks.
_LAST_ROW_OF_DATA = re.compile(rb"\$[0-9bo\n]{0,99}o!(?!`)")
# A lower-case letter that is not `b`, `o` or the prefix of a state.
_NONSTANDARD_LETTER = re.compile(rb"[ac-nz]|[p-y](?![A-X])")
# One item, such as `3o` or `2pA`. The group is its count.
_ITEM = re.compile(rb"([0-9]*)[p-y]?[^0-9]")
_ROW_END_COUNT = re.compile(rb"(?<![0-9])([0-9]{0,16}+)\$")  # The group is the count of a `$`.
# One line to write: as many whole items as fit in 70 characters.
_OUTPUT_LINE = re.compile(rb".{0,69}[bo$!.A-X]")
# The start of a strictly formed file: any # lines, and then the header's line.
_COMMENTS_AND_HEADER = re.compile(rb"(?>#[^\n]*+\n)*+x ?=[^\n$!]*+\n")

# A function that turns runs of live cells into items. Its first argument has three counts for each
# run: the rows to move down, the dead cells before the run, and the run's length. Its second has
# each run's state. It returns each item's count and symbol. An item with a count of 0 is not
# written.
_ItemMaker = Callable[[Ints, Ints], tuple[Ints, NDArray[np.uint8]]]


def read(text: Text, options: ReadOptions, decoded_cells: ExpandedCells | None = None) -> Snapshot:
    """Read an RLE file.

    For a file over the size limit, `text` and `decoded_cells` are from `decode_large_file`.
    """
    text, rule_file = split_off_rule_file(text)
    header = read_header(text)
    builder = PatternBuilder(text, options)
    data_end = _find_data_end(text.data, header.data_start)
    body = text.slice(header.data_start, data_end)
    position = _read_hash_lines(_scripts_as_comments(header.preamble), builder)
    if b"#" in body.data:
        position = _read_hash_lines(body, builder) or position
        body = _strip_comments_from_data(body)
    if header.data_start and _LAST_ROW_OF_DATA.search(_strip_comments(header.preamble).data):
        raise text.error_at(
            header.data_start, "there is RLE data above this header; keep one pattern"
        )
    if header.rule:
        builder.set_rule(header.rule, text.location(header.data_start))
    if data_end is not None:
        _read_trailing_comments(text.slice(data_end + 1), builder)
        _check_text_after_data(text, header, data_end, options)
    if rule_file:
        _read_rule_file(rule_file, builder)
    if any(header.preamble.without(HASH_LINE).iter_lines()):
        text.warn(OmissionNote("the text above the pattern"))
        size = max(len(text.data) - len(header.preamble.data), header.width * header.height)
        check_skipped_text(_strip_comments(header.preamble), size, force=options.force)

    topology = builder.resolve_rule().topology
    x, y = position or default_corner(topology, header.width, header.height)
    extent = Rect(x, y, header.width, header.height) if header.width and header.height else None
    data, symbols, nonstandard_letters = _normalise_data(body, builder)
    _refuse_rows_without_ends(body, data, header)
    if position not in (None, (0, 0)) and b"PASTE" in text.data:
        text.warn_at(0, "PASTE was taken to count from the data's top-left cell, and not from 0,0")
    if decoded_cells is None:
        cells = decode_states(data, symbols, x, y, body, options)
    else:
        builder.check_states({decoded_cells.max_state}, text.display_name)
        cells = decoded_cells.planes()[0] if builder.drops_history_states else decoded_cells
        cells = cells.moved(x, y)

    has_end_mark = data_end is not None
    _check_nonstandard_letters(body, nonstandard_letters, cells, extent, has_end_mark=has_end_mark)
    if not has_end_mark and not data:
        raise text.error_at(header.data_start, "no cells follow this header; RLE data ends with !")
    if not has_end_mark and _is_truncated(data, cells, extent):
        builder.refuse_truncated_file(
            f"{text.location(len(text.data.rstrip()))}: the file is cut short, since its data "
            "stops early and has no '!'"
        )
    if extent and max(extent.right, extent.bottom) > MAX_COORDINATE:
        extent = None
    return builder.build(cells, extent, (x, y), None if position else (header.width, header.height))


def split_off_rule_file(text: Text) -> tuple[Text, Text | None]:
    """Return the text up to any rule file that follows the data, and that rule file or None."""
    found = _EMBEDDED_RULE_START.search(text.data) if b"@" in text.data else None
    if not found or b"!" not in text.data[: found.start()]:
        return text, None
    return text.slice(0, found.start()), text.slice(found.start())


def _find_data_end(data: bytes, start: int) -> int | None:
    """Return the offset of the first `!` from `start` on that is outside a comment, or None."""
    while True:
        end = data.find(b"!", start)
        if end < 0:
            return None
        line_start = data.rfind(b"\n", start, end) + 1 or start
        if not HASH_LINE.match(data, line_start):
            return end
        start = data.find(b"\n", end) + 1 or len(data)


def _read_hash_lines(text: Text, builder: PatternBuilder) -> tuple[int, int] | None:
    """Give the # lines to the builder. Return the pattern's position if a #CXRLE line gives one."""
    position = None
    for line_number, raw_line in text.iter_hash_lines():
        line = decode_utf8(raw_line).strip()
        location = text.line_location(line_number)
        if line[:6].upper() == "#CXRLE":
            position = _read_cxrle_line(line, location, builder) or position
        elif _OLD_POSITION_LINE.fullmatch(line):
            builder.file.warn(OmissionNote("an old way to give a position, which Golly ignores"))
        elif _XLIFE_INCLUDE_LINE.fullmatch(line):
            raise InputError(f"{location}: {INCLUDES_MESSAGE}")
        elif rule := _HASH_RULE_LINE.fullmatch(line):
            builder.set_rule(rule[1], location)
        else:
            builder.add_hash_line(line)
    return position


def _read_cxrle_line(line: str, location: str, builder: PatternBuilder) -> tuple[int, int] | None:
    """Give the builder any generation in `#CXRLE Pos=1,2 Gen=3`, and return any position.

    `location` is the file and line for error messages, such as "a.rle, line 3".
    """
    if generation := _CXRLE_GENERATION.search(line):
        builder.set_generation(generation[1], location)
    if not _CXRLE_POSITION_KEY.search(line):
        return None
    numbers = _CXRLE_POSITION.search(line)
    if not numbers or max(abs(int(number)) for number in numbers.groups()) > MAX_COORDINATE:
        raise InputError(f"{location}: Pos must be two whole numbers within 2^50, like Pos=-10,20")
    return int(numbers[1]), int(numbers[2])


def _read_trailing_comments(text: Text, builder: PatternBuilder) -> None:
    """Keep the text after the `!` as comments, or warn if it holds a second pattern."""
    bare = _strip_comments(text)
    second_pattern = HEADER_SIZE.search(bare.data) or _LAST_ROW_OF_DATA.search(bare.data)
    if second_pattern:
        bare.warn_at(
            second_pattern.start(), "there is another pattern here; only the first was read"
        )
        # A script directly under the data is the first pattern's.
        line_count = bare.data.count(b"\n", 0, second_pattern.start())
        between = b"\n".join(text.data.split(b"\n", line_count)[:line_count])
        own_lines = _scripts_as_comments(text.with_data(between.partition(b"\n\n")[0])).data
        if b"[[" not in own_lines:
            return
        text = text.with_data(b"\n".join(HASH_LINE.findall(own_lines)))
    for line in text.iter_lines():
        builder.add_hash_line(line)


def _check_text_after_data(
    text: Text, header: RleHeader, data_end: int, options: ReadOptions
) -> None:
    """Refuse a `!` that has strayed into the data, and check that what follows the end is prose."""
    if _DATA_AFTER_END_MARK.match(text.data, data_end + 1):
        counts = _ROW_END_COUNT.findall(text.data, header.data_start, data_end)
        row_count = 1 + sum(int(count or 1) for count in counts)
        if text.data[data_end + 1] != ord("\n") or row_count < header.height:
            refuse_loss_unless_forced(
                options.force,
                f"{text.location(data_end)}: the data goes on after this '!', which ends it",
                "remove the '!'",
                text.warn,
            )
            return
    after = _strip_comments(text.slice(data_end + 1))
    if not (HEADER_SIZE.search(after.data) or _LAST_ROW_OF_DATA.search(after.data)):
        # Under a header, the format itself says that the rest is comments.
        check_skipped_text(
            after, len(text.data) if header.data_start else data_end, force=options.force
        )


def _scripts_as_comments(text: Text) -> Text:
    """Put `#C` before each line of a LifeViewer script that lacks it."""
    if b"[[" not in text.data:
        return text
    lines = text.data.split(b"\n")
    for block in iter_blocks([decode_utf8(line) for line in lines]):
        for index in range(block[0].line, block[-1].line + 1):
            if not HASH_LINE.match(lines[index]):
                lines[index] = b"#C " + lines[index]
    return text.with_data(b"\n".join(lines))


def _read_rule_file(text: Text, builder: PatternBuilder) -> None:
    """Use an embedded rule file to define the pattern's rule. Keep an unused one as comments."""
    name = _EMBEDDED_RULE_NAME.match(text.data)
    if name and not builder.rule:
        builder.set_rule(decode_utf8(name[1]), text.location(0))
    rule_file = RuleFileText(text.data, text.display_name, text.first_line)
    builder.options = with_embedded_rule(builder.options, builder.rule, rule_file)
    rule = builder.resolve_rule().rule
    if not (rule_file_source(rule) or is_built_in_rule_file(builder.rule, rule_file)):
        _read_trailing_comments(text, builder)


def _strip_comments(text: Text) -> Text:
    """Take out # lines and LifeViewer's scripts, both of which may quote RLE."""
    return _scripts_as_comments(text).without(HASH_LINE)


def _strip_comments_from_data(body: Text) -> Text:
    """Take the # lines out of the data, or refuse the data if all of it is in one of them."""
    data = body.with_data(HASH_LINE.sub(b"", body.data))
    if (
        not data.data.strip()
        and b"[[" not in body.data
        and _LAST_ROW_OF_DATA.search(body.data.rstrip() + b"!")
    ):
        raise body.error_at(0, "the cells are inside a comment; put them on a line of their own")
    return data


def _refuse_rows_without_ends(body: Text, data: bytes, header: RleHeader) -> None:
    """Refuse data that has a line for each row of the header's height, but no `$` to end any."""
    if header.height < 2 or b"$" in data:
        return
    lines = body.data.split()
    if len(lines) == header.height and len(data) > header.width >= max(map(len, lines)):
        raise body.error_at(0, "each row of RLE data ends with $; add those, or remove the header")


def _normalise_data(body: Text, builder: PatternBuilder) -> tuple[bytes, SymbolStates, bytes]:
    """Check the characters and states of the data in `body`, and prepare it for decoding.

    Return the data without whitespace, a map from each multistate symbol in the data to its state,
    and the nonstandard letters that were found. Each nonstandard letter is replaced by `o`.
    """
    data = body.data.translate(None, WHITESPACE)
    others = data.translate(None, _TWO_STATE_DATA)
    drops_marks = builder.drops_history_states
    if not (others or drops_marks):
        return data, {}, b""
    stray = body.find_byte_not_in(_MULTISTATE_DATA + ascii_lowercase.encode() + WHITESPACE)
    if stray is not None:
        raise body.error_at(
            stray,
            f"{body.quote_character(stray)} has no meaning in RLE data, which is counts, b, o and "
            "$, and ends with !",
        )
    if not (drops_marks or builder.is_multistate or others.translate(None, b"BO")):
        return data.lower(), {}, b""  # BO$2BO$3O is Life in capitals, not states 2 and 15.

    symbols = find_state_symbols(data, RLE_STATE_PREFIXES)
    state_count = builder.resolve_rule().rule.states
    invalid_offsets = [
        body.data.find(symbol) for symbol, state in symbols.items() if state >= state_count
    ]
    first_invalid = max(min(invalid_offsets, default=0), 0)  # It is -1 if a line break splits it.
    builder.check_states(set(symbols.values()), body.location(first_invalid))
    if drops_marks:
        symbols = drop_history_states(symbols)
    if not others.translate(None, STATE_LETTERS + b"."):
        return data, symbols, b""
    letters = b"".join(sorted(set(_NONSTANDARD_LETTER.findall(data))))
    return _NONSTANDARD_LETTER.sub(b"o", data), symbols, letters


def _check_nonstandard_letters(
    body: Text, letters: bytes, cells: ExpandedCells, extent: Rect | None, *, has_end_mark: bool
) -> None:
    """Warn that nonstandard `letters` were read as live cells, as is customary, or refuse them.

    They are refused as stray prose unless the data ends with `!` (`has_end_mark`) and the cells fit
    in the extent. The letters of glider syntheses are accepted silently.
    """
    unusual = letters.translate(None, _SYNTHESIS_LETTERS)
    if not unusual:
        return
    offset = min(body.data.find(letter) for letter in unusual)
    if not (has_end_mark and extent and cells.bounds and extent.contains(cells.bounds)):
        raise body.error_at(
            offset, f"{body.quote_line(offset)} is not RLE data; end the data with ! before it"
        )
    body.warn_at(offset, f"the letters {quote(unusual.decode())} were read as live cells")


def _is_truncated(data: bytes, cells: ExpandedCells, extent: Rect | None) -> bool:
    """Return whether data that has no final `!` is also missing some of its cells.

    It is if the data ends in a count, or stops short of the height or the width in the header.
    """
    if data[-1:].isdigit():
        return True
    if extent is None:
        return False
    box = cells.bounds or Rect(extent.x, extent.y, 0, 0)
    if box.bottom < extent.bottom:
        return True
    last_row = data[data.rfind(b"$") + 1 :]
    if last_row.endswith((b"b", b".")):  # Only a writer that fills out every row ends one so.
        counts = _ITEM.findall(last_row[-_MAX_LAST_ROW_BYTES:])
        return sum(int(count or 1) for count in counts) < extent.width
    return box.right < extent.right


def decode_large_file(
    stream: BinaryIO, display_name: str, options: ReadOptions
) -> tuple[bytes, ExpandedCells]:
    """Decode an RLE file that is over the size limit a chunk at a time, never holding it whole.

    Return the file's text without its data, and the cells with their top-left corner at (0, 0).

    This lets a very large saved soup be opened again. Only the strict RLE that programs write is
    accepted: comments, a header, and data that ends with `!`.
    """
    head = _COMMENTS_AND_HEADER.match(stream.read(_MAX_BYTES_AROUND_LARGE_DATA))
    if not head:
        raise too_large_error(display_name)
    stream.seek(head.end())
    source = Text(b"", display_name, options.warn)
    decoders = [RunDecoder(0, 0, source, options)]  # One for each plane.
    for data in _iter_data_chunks(stream, display_name):
        symbols = find_state_symbols(data, RLE_STATE_PREFIXES)
        while len(decoders) < max(symbols.values(), default=1).bit_length():
            decoders.append(decoders[0].empty_copy())
        for bit, decoder in enumerate(decoders):
            plane_data = extract_bit_plane(data, symbols, bit)
            if plane_data.translate(None, _TWO_STATE_DATA):
                raise too_large_error(display_name)
            decoder.decode(plane_data)
    tail = stream.read(_MAX_BYTES_AROUND_LARGE_DATA)
    if stream.read(1):
        raise too_large_error(display_name)
    return head[0] + tail, from_planes(decoder.to_blocks() for decoder in decoders)


def _iter_data_chunks(stream: BinaryIO, display_name: str) -> Iterator[bytes]:
    """Yield the data in chunks of whole items, without line breaks. Leave the stream at the `!`."""
    unfinished_item = b""
    while chunk := stream.read(_LARGE_FILE_CHUNK_BYTES):
        chunk, end_mark, after = chunk.partition(b"!")
        data = unfinished_item + chunk.translate(None, b"\r\n")
        whole_items = data.rstrip(DIGITS + RLE_STATE_PREFIXES)
        if data.translate(None, _MULTISTATE_DATA) or not (whole_items or end_mark):
            raise too_large_error(display_name)
        yield whole_items
        unfinished_item = data[len(whole_items) :]
        if end_mark:
            stream.seek(-len(end_mark + after), os.SEEK_CUR)
            return
    raise InputError(
        f"{display_name} is cut short: its data stops with no '!'; fetch the whole file"
    )


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as an RLE file, followed by any Golly .rule file in `rule_file_text`."""
    pattern = start_at_block(pattern)
    x, y, width, height = pattern.frame or (0, 0, 0, 0)
    if (x, y) != default_corner(pattern.topology, width, height) or pattern.generation:
        generation = f" Gen={pattern.generation}" if pattern.generation else ""
        yield f"#CXRLE Pos={x},{y}{generation}\n".encode()
    yield format_metadata(pattern.metadata, "#N", "#O", "#C")
    rule = rule_string(pattern.rule, pattern.topology)
    yield f"x = {width}, y = {height}, rule = {rule}\n".encode()
    make_items = _make_multistate_items if pattern.rule.states > 2 else _make_two_state_items
    unfinished_line = b""
    for data in _iter_encoded_data(expand(pattern.cells), x, y, make_items):
        *lines, unfinished_line = _OUTPUT_LINE.findall(unfinished_line + data)
        yield b"\n".join([*lines, b""])
    yield unfinished_line + b"\n"
    if rule_file_text:
        yield f"\n{rule_file_text}".encode(errors="replace")


def _iter_encoded_data(
    cells: ExpandedCells, left: int, top: int, make_items: _ItemMaker
) -> Iterator[bytes]:
    """Yield the RLE data of the cells, without line breaks, starting at the cell (left, top)."""
    one = np.uint64(1)
    last_bit = np.uint64(BLOCK - 1)
    previous_y = top
    for xs, ys, planes in iter_words(cells):
        touches_next = np.append((np.diff(xs) == BLOCK) & (np.diff(ys) == 0), False)
        carry_from_left = np.roll((planes >> last_bit) * touches_next, 1, axis=1)
        carry_from_right = (np.roll(planes, -1, axis=1) << last_bit) * touches_next
        occupied = _union_of_planes(planes)

        differs_from_left = _union_of_planes(planes ^ (planes << one | carry_from_left))
        word, bit = find_set_bits(occupied & differs_from_left)
        run_starts = xs[word] + bit
        run_ys = ys[word]
        if len(planes) > 1:
            states = 2 ** np.arange(len(planes)) @ (planes.view(np.int64)[:, word] >> bit & 1)
        else:
            states = np.ones(len(word), np.int64)
        differs_from_right = _union_of_planes(planes ^ (planes >> one | carry_from_right))
        word, bit = find_set_bits(occupied & differs_from_right)
        run_stops = xs[word] + bit + 1

        rows_down = np.diff(run_ys, prepend=previous_y)
        counts = np.empty((len(run_starts), 3), np.int64)
        counts[:, 0] = rows_down
        counts[:, 1] = run_starts - np.where(rows_down, left, np.append(left, run_stops[:-1]))
        counts[:, 2] = run_stops - run_starts
        counts, symbols = make_items(counts, states)
        needed = np.flatnonzero(counts.ravel() > 0)
        yield format_numbers(counts.take(needed), symbols.take(needed), omit_below=2)
        previous_y = int(run_ys[-1])
    yield b"!"


def _union_of_planes(planes: Words) -> Words:
    """Return the bitwise OR of the planes, which are indexed [plane, 64-cell word]."""
    return np.asarray(np.bitwise_or.reduce(planes, axis=0))


def _make_two_state_items(counts: Ints, states: Ints) -> tuple[Ints, NDArray[np.uint8]]:
    """Make three items for each run of live cells: `$`, `b` and `o`.

    This is an `_ItemMaker`, whose comment describes the arguments and the result.
    """
    return counts, np.tile(np.frombuffer(b"$bo", np.uint8), len(counts))


def _make_multistate_items(counts: Ints, states: Ints) -> tuple[Ints, NDArray[np.uint8]]:
    """Make four items for each run of live cells: `$`, `.`, the state's prefix and its letter.

    To write `3pA`, the prefix gets the run's length as its count, and the letter gets a count of 1.
    This is an `_ItemMaker`, whose comment describes the arguments and the result.
    """
    prefix_numbers, letter_indices = np.divmod(states - 1, len(STATE_LETTERS))
    symbols = np.tile(np.frombuffer(b"$.oA", np.uint8), (len(counts), 1))  # Prefix 1 is o + 1, p.
    symbols[:, 2:] += np.column_stack([prefix_numbers, letter_indices]).astype(np.uint8)
    lengths = counts[:, 2]
    prefix_counts = np.where(prefix_numbers, lengths, 0)
    letter_counts = np.where(prefix_numbers, 1, lengths)
    return np.column_stack([counts[:, :2], prefix_counts, letter_counts]), symbols
