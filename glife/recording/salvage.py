"""Making a playable film of a GIF or a fragmented MP4 whose writing stopped part way.

The file is cut back to a whole frame where it lies, since the disk may have no room for a copy.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

GIF_TRAILER = b";"

_GIF_EXTENSION, _GIF_IMAGE = b"!", b","
_GIF_HEADER_BYTES, _GIF_DESCRIPTOR_BYTES = 13, 9
_BOX_HEADER_BYTES = 8


class Packet(NamedTuple):
    """When a stored frame is shown and for how long, in the stream's unit of time."""

    time: int
    duration: int


def salvage_gif(path: Path) -> int:
    """End a GIF after its last whole frame. Returns the number of frames that it then has."""
    with path.open("rb") as file:
        ends = list(_gif_frame_ends(file))
    while ends:
        try:
            os.truncate(path, ends[-1])
            with path.open("ab") as file:
                file.write(GIF_TRAILER)
            break
        except OSError:  # There is no room for even that byte.
            ends.pop()
    return len(ends)


def fragment_ends(path: Path) -> list[int]:
    """The offset of the end of each whole fragment of an MP4."""
    ends, start, length = [], 0, path.stat().st_size
    with path.open("rb") as file:
        while start + _BOX_HEADER_BYTES <= length:
            file.seek(start)
            size, kind = int.from_bytes(file.read(4), "big"), file.read(4)
            if size < _BOX_HEADER_BYTES or start + size > length:
                break
            start += size
            if kind == b"mdat":
                ends.append(start)
    return ends


def gapless_frames(packets: Sequence[Packet]) -> int:
    """The largest number of leading packets that show consecutive frames.

    H.264 stores a frame ahead of the B-frames that are shown before it, so a file that is cut
    between them would skip some generations.
    """
    gapless, latest = 0, 0
    for count, packet in enumerate(packets, 1):
        latest = max(latest, packet.time - packets[0].time)
        if round(latest / max(packets[0].duration, 1)) == count - 1:
            gapless = count
    return gapless


def _gif_frame_ends(file: BinaryIO) -> Iterator[int]:
    header = file.read(_GIF_HEADER_BYTES)
    if len(header) < _GIF_HEADER_BYTES:
        return
    _skip_colour_table(file, flags=header[10])
    while (kind := file.read(1)) in (_GIF_EXTENSION, _GIF_IMAGE):
        if kind == _GIF_IMAGE:
            descriptor = file.read(_GIF_DESCRIPTOR_BYTES)
            if len(descriptor) < _GIF_DESCRIPTOR_BYTES:
                return
            _skip_colour_table(file, flags=descriptor[-1])
        file.seek(1, os.SEEK_CUR)  # An extension's label, or an image's LZW code size.
        while (size := file.read(1)) != b"\0":
            if not size:
                return
            file.seek(size[0], os.SEEK_CUR)
        if kind == _GIF_IMAGE:
            yield file.tell()


def _skip_colour_table(file: BinaryIO, flags: int) -> None:
    if flags & 0x80:
        colours = 2 << (flags & 7)
        file.seek(3 * colours, os.SEEK_CUR)
