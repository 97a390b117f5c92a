"""RLE files over the size limit, which are read a piece at a time and never held whole.

No other format is small enough for a giant soup, so this is how one opens again. Only the plain
RLE that programs write is taken: comments, a header, and data that ends with `!`.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

from glife.core import Packed, layered
from glife.formats.codecs.rle import STATE_PREFIXES
from glife.formats.common import ReadOptions
from glife.formats.common.packing import too_big
from glife.formats.text import Text
from glife.formats.text.runs import DIGITS, STATE_LETTERS, RunDecoder, plane_of, states_in
from glife.system import InputError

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
