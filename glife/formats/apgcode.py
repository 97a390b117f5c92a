"""Reading and making apgcodes, Catagolue's names for objects: `xq4_153` is a glider.

The cells after the prefix are in extended Wechsler format: strips five rows high, with a character
from `0` to `v` for each column. `z` starts the next strip. `w` and `x` are gaps of 2 and 3 empty
columns, and `y` with the next character is a gap of 4 to 39.

The prefix is `xs` and the population for a still life, `xp` and the period for an oscillator, or
`xq` and the period for a spaceship.
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase, digits

import numpy as np

from glife.core import Blocks, Snapshot, grid
from glife.core.grid import Ints
from glife.core.limits import MAX_FILE_BYTES
from glife.formats.base import CellCollector, ReadOptions
from glife.formats.header import PatternBuilder
from glife.formats.text import Text
from glife.system import InputError, quote

_ALPHABET = digits + ascii_lowercase  # A character's value is its index here.
_CHARACTER_TO_VALUE = bytes.maketrans(_ALPHABET.encode(), bytes(range(len(_ALPHABET))))
_W_VALUE, _Y_VALUE, _Z_VALUE = map(_ALPHABET.index, "wyz")
_STRIP_HEIGHT = 5
_SHORT_GAPS = ("", "0", "w", "x")  # The text for a gap of 0, 1, 2 and 3 empty columns.
_MAX_GAP_COLUMNS = 39  # The widest gap that one `y` and its next character can stand for.
_MAX_CODE_LENGTH = 2**22  # The longest apgcode that is read, in characters.

# The optional part of a Catagolue URL before the apgcode: `https://host/object/`.
_URL_START = rb"(?:(?:https?://\S{1,99}?|catagolue\.[\w.]{1,99})/object(?:/|\?apgcode=))?"
# The prefix of any apgcode, such as `xq4_`, even of a kind that encodes no cells.
APGCODE_START = re.compile(rb"(?i)\s*+%s(?:x[spq][0-9]++|yl[0-9]++|ov|zz)_" % _URL_START)
# A whole apgcode or its URL: `xq4_153` or `https://host/object/xq4_153/b3s23`.
_CODE = re.compile(
    _URL_START
    + rb"(?P<code>x(?P<kind>[spq])(?P<number>[0-9]{1,20})_(?P<cells>[0-9a-z]++))"
    + rb"(?:(?:/|&rule=)(?P<rule>[\w-]*+)/?)?(?:[?#]\S*+)?"  # A URL names the rule next.
)
# The prefixes that encode no cells: linear growth (`yl`), oversized (`ov`) and unusual growth
# (`zz`).
_PREFIX_WITHOUT_CELLS = re.compile(_URL_START + rb"(yl|ov|zz)")
# An apgcode of a multistate rule, which has several layers of cells: `xq4_153_482`.
_CODE_WITH_LAYERS = re.compile(rb"x[spq][0-9]++(?>_[0-9a-z]*+){2,}+")
_LONG_GAP = re.compile(rb"y.")  # A gap of 4 to 39 columns, such as `y3`.


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read one apgcode, or the URL of its page on Catagolue."""
    written = text.data.strip().lower()
    start = len(text.data) - len(text.data.lstrip())
    code = _CODE.fullmatch(written) if len(written) <= _MAX_CODE_LENGTH else None
    if not code:
        raise text.error_at(start, f"{text.quote_line(start)} {_why_unreadable(written)}")
    name = code["code"].decode()
    builder = PatternBuilder(text, options, name=name)
    builder.set_rule((code["rule"] or b"").decode(), text.location(start))
    if _LONG_GAP.sub(b"", code["cells"]).endswith(b"y"):
        raise text.error_at(start, f"{quote(name)} ends in the middle of a gap; is it whole?")
    blocks = _decode_wechsler(code["cells"], options)
    if code["kind"] == b"s" and int(code["number"]) != blocks.population:
        raise text.error_at(
            start,
            f"{quote(name)} promises {int(code['number']):,} cells but holds "
            f"{blocks.population:,}; check that it was copied whole",
        )
    box = blocks.bounds
    width, height = (box.right, box.bottom) if box else (0, 0)
    return builder.build_at_default_corner(blocks, width, height)


def _decode_wechsler(data: bytes, options: ReadOptions) -> Blocks:
    """Return the cells that the part of an apgcode after the `_` encodes."""
    values = np.frombuffer(data.translate(_CHARACTER_TO_VALUE), np.uint8).astype(np.int64)
    # A `y` takes the next character for its length, so in `yyy` only every other one opens a gap.
    index = np.arange(len(values))
    consecutive_ys = index - np.maximum.accumulate(np.where(values == _Y_VALUE, -1, index))
    is_gap_length = np.append(False, consecutive_ys[:-1] % 2 == 1)
    is_column = ~is_gap_length & (values < _W_VALUE)
    is_new_strip = ~is_gap_length & (values == _Z_VALUE)
    gap_widths = values - _W_VALUE + 2  # Where the character is w, x or y.
    widths = np.select([is_gap_length, is_column, is_new_strip], [values, 1, 0], gap_widths)
    columns_passed = np.cumsum(widths)
    strip_starts = np.maximum.accumulate(np.where(is_new_strip, columns_passed, 0))
    xs = columns_passed - 1 - strip_starts
    strip_tops = _STRIP_HEIGHT * np.cumsum(is_new_strip)
    collector = CellCollector(options)
    for row in range(_STRIP_HEIGHT):
        is_alive = is_column & (values >> row & 1 == 1)
        collector.add_cells(xs[is_alive], strip_tops[is_alive] + row)
    return collector.to_blocks()


def _why_unreadable(written: bytes) -> str:
    """Return why `written` is not a readable apgcode, as a phrase to follow the quoted text."""
    if _PREFIX_WITHOUT_CELLS.match(written):
        return "names a kind of object but holds no cells; only xs, xp and xq codes do"
    if _CODE_WITH_LAYERS.fullmatch(written):
        return "has several layers, so it is for a rule with more than two states"
    if len(written) > _MAX_CODE_LENGTH:
        return f"is over the limit of {_MAX_CODE_LENGTH:,} characters for an apgcode"
    return "is not one apgcode: after the _ come only digits and letters, as in xq4_153"


def apgcode_of(variants: Iterable[tuple[Ints, Ints]], period: int, *, moves: bool) -> str:
    """Return the apgcode of an object, which is a spaceship if `moves` is true.

    `variants` holds the x and y of the object's cells in every phase and orientation. The shortest
    encoding of any variant is chosen, and a tie goes to the first in ASCII order.
    """
    populations = {_encode_coordinates(xs, ys): len(xs) for xs, ys in variants}
    code = min(populations, key=lambda code: (len(code), code))
    if moves:
        return f"xq{period}_{code}"
    if period > 1:
        return f"xp{period}_{code}"
    return f"xs{populations[code]}_{code}"


def encode_wechsler(cells: Blocks) -> str:
    """Return the part of an apgcode after the `_`, without rotating or reflecting the cells."""
    box = cells.bounds
    if box is None:
        return "0"
    strip_count = box.height // _STRIP_HEIGHT
    max_gap_count = box.width // _MAX_GAP_COLUMNS * cells.population
    if strip_count + max_gap_count > MAX_FILE_BYTES:
        raise InputError(f"{box.width:,} x {box.height:,} cells are too many for an apgcode")
    return _encode_coordinates(*cells.cells())


def _encode_coordinates(xs: Ints, ys: Ints) -> str:
    """Return the extended Wechsler format of the live cells at these coordinates."""
    strips, rows = np.divmod(ys - ys.min(), _STRIP_HEIGHT)
    keys, column_indices = grid.group(xs - xs.min(), strips)
    values = np.bincount(column_indices, 1 << rows).astype(np.int64)
    columns, strips = grid.split_keys(keys)
    strips_down = np.diff(strips, prepend=0)
    gaps = np.where(strips_down, columns, np.diff(columns, prepend=-1) - 1)
    items = zip(strips_down.tolist(), gaps.tolist(), values.tolist(), strict=True)
    return "".join("z" * down + _encode_gap(gap) + _ALPHABET[value] for down, gap, value in items)


def _encode_gap(columns: int) -> str:
    """Return the characters that stand for this many empty columns."""
    longest_gaps, rest = divmod(columns, _MAX_GAP_COLUMNS)
    if rest < len(_SHORT_GAPS):
        return "yz" * longest_gaps + _SHORT_GAPS[rest]
    return "yz" * longest_gaps + "y" + _ALPHABET[rest - len(_SHORT_GAPS)]
