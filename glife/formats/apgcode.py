"""apgcodes, Catagolue's names for objects: `xq4_153` is a glider.

After the prefix come strips five rows high, a character for each column (Wechsler's format).
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase, digits

import numpy as np

from glife.core import Blocks, Snapshot, grid
from glife.core.grid import Ints
from glife.core.limits import MAX_FILE_BYTES
from glife.formats.base import About, Collector, ReadOptions
from glife.formats.text import Text
from glife.system import InputError, quoted

# A Catagolue address names the rule after the code.
_ADDRESS = rb"(?:(?:https?://\S{1,99}?|catagolue\.[\w.]{1,99})/object(?:/|\?apgcode=))?"
START = re.compile(rb"(?i)\s*+%s(?:x[spq][0-9]++|yl[0-9]++|ov|zz)_" % _ADDRESS)
_CODE = re.compile(
    rb"%sx([spq])([0-9]{1,20})_([0-9a-z]++)(?:(?:/|&rule=)([\w-]*+)/?)?(?:[?#]\S*+)?" % _ADDRESS
)
_SYMBOLS = digits + ascii_lowercase
_VALUES = bytes.maketrans(_SYMBOLS.encode(), bytes(range(36)))
_W, _X, _Y, _Z = range(32, 36)
_STRIP = 5
_LONGEST_GAP = 39
_LONGEST_CODE = 2**22


def read(text: Text, options: ReadOptions) -> Snapshot:
    written = text.data.strip().lower()
    start = len(text.data) - len(text.data.lstrip())
    code = _CODE.fullmatch(written) if len(written) <= _LONGEST_CODE else None
    if not code:
        raise text.error(start, f"{text.quote_line(start)} {_fault(written)}")
    about = About(text, options, name=written[code.start(1) - 1 : code.end(3)].decode())
    about.set_rule((code[4] or b"").decode(), text.place(start))
    if re.sub(rb"y.", b"", code[3]).endswith(b"y"):
        raise text.error(start, f"{quoted(about.name)} ends in the middle of a gap; is it whole?")
    blocks = _decode(code[3], options).blocks()
    if code[1] == b"s" and int(code[2]) != blocks.population:
        raise text.error(
            start,
            f"{quoted(about.name)} promises {int(code[2]):,} cells but holds "
            f"{blocks.population:,}; check that it was copied whole",
        )
    box = blocks.bounds
    return about.placed(blocks, box.right if box else 0, box.bottom if box else 0)


def encode_wechsler(cells: Blocks) -> str:
    """The part of an apgcode after the `_`, for the pattern as it lies."""
    box = cells.bounds
    if box is None:
        return "0"
    if box.height // _STRIP + box.width // _LONGEST_GAP * cells.population > MAX_FILE_BYTES:
        raise InputError(f"{box.width:,} x {box.height:,} cells are too many for an apgcode")
    return _wechsler(*cells.cells())


def apgcode_of(turns: Iterable[tuple[Ints, Ints]], period: int, *, moves: bool) -> str:
    """From the x and y of an object's cells, in every phase and orientation.

    It is the shortest of their codes, and then the first in ASCII order.
    """
    codes = {_wechsler(xs, ys): len(xs) for xs, ys in turns}
    code = min(codes, key=lambda code: (len(code), code))
    prefix = f"xq{period}" if moves else f"xp{period}" if period > 1 else f"xs{codes[code]}"
    return f"{prefix}_{code}"


def _wechsler(xs: Ints, ys: Ints) -> str:
    strips, rows = np.divmod(ys - ys.min(), _STRIP)
    keys, places = grid.group(xs - xs.min(), strips)
    values = np.bincount(places, 1 << rows).astype(np.int64)
    columns, strips = grid.split_keys(keys)
    downs = np.diff(strips, prepend=0)
    gaps = np.where(downs, columns, np.diff(columns, prepend=-1) - 1)
    return "".join(
        "z" * down + _gap(gap) + _SYMBOLS[value]
        for down, gap, value in zip(downs.tolist(), gaps.tolist(), values.tolist(), strict=True)
    )


def _gap(columns: int) -> str:
    whole, rest = divmod(columns, _LONGEST_GAP)
    return "yz" * whole + (("", "0", "w", "x")[rest] if rest < 4 else "y" + _SYMBOLS[rest - 4])


def _decode(data: bytes, options: ReadOptions) -> Collector:
    values = np.frombuffer(data.translate(_VALUES), np.uint8).astype(np.int64)
    # A `y` takes the next character for its length, so in `yyy` only every other one opens a gap.
    index = np.arange(len(values))
    ys_in_a_row = index - np.maximum.accumulate(np.where(values == _Y, -1, index))
    is_length = np.append(False, ys_in_a_row[:-1] % 2 == 1)
    is_column, is_break = ~is_length & (values < _W), ~is_length & (values == _Z)
    steps = np.select([is_length, is_column, is_break], [values, 1, 0], values - _W + 2)
    passed = np.cumsum(steps)
    xs = passed - 1 - np.maximum.accumulate(passed * is_break)
    tops, cells = _STRIP * np.cumsum(is_break), Collector(options)
    for row in range(_STRIP):
        live = is_column & (values >> row & 1 == 1)
        cells.add_cells(xs[live], tops[live] + row)
    return cells


def _fault(written: bytes) -> str:
    if re.match(_ADDRESS + rb"(yl|ov|zz)", written):
        return "names a kind of object but holds no cells; only xs, xp and xq codes do"
    if re.fullmatch(rb"x[spq][0-9]++(?>_[0-9a-z]*+){2,}+", written):
        return "has several layers, so it is for a rule with more than two states"
    if len(written) > _LONGEST_CODE:
        return f"is over the limit of {_LONGEST_CODE:,} characters for an apgcode"
    return "is not one apgcode: after the _ come only digits and letters, as in xq4_153"
