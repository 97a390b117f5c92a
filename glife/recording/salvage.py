"""Find the last whole frame of a GIF or a fragmented MP4 whose writing stopped part way.

Such a file is truncated in place, since the disk may have no space for a copy.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

GIF_TRAILER = b";"  # The last byte of a complete GIF.
# The bytes that start each kind of block in a GIF.
_GIF_EXTENSION_INTRODUCER = b"!"
_GIF_IMAGE_SEPARATOR = b","
_GIF_HEADER_BYTES = 13
_GIF_IMAGE_DESCRIPTOR_BYTES = 9
_MP4_BOX_HEADER_BYTES = 8


class Packet(NamedTuple):
    """The timing of one encoded frame, in the video stream's unit of time."""

    presentation_time: int
    duration: int


def salvage_gif(path: Path) -> int:
    """End a GIF after its last whole frame, and return the number of frames that it then has."""
    with path.open("rb") as file:
        frame_ends = list(_iter_gif_frame_ends(file))
    while frame_ends:
        try:
            os.truncate(path, frame_ends[-1])
            with path.open("ab") as file:
                file.write(GIF_TRAILER)
            break
        except OSError:  # There is no space for even that byte.
            frame_ends.pop()
    return len(frame_ends)


def mp4_fragment_ends(path: Path) -> list[int]:
    """Return the file offset of the end of each whole fragment of an MP4."""
    file_size = path.stat().st_size
    ends = []
    offset = 0
    with path.open("rb") as file:
        while offset + _MP4_BOX_HEADER_BYTES <= file_size:
            file.seek(offset)
            box_size = int.from_bytes(file.read(4), "big")
            box_type = file.read(4)
            if box_size < _MP4_BOX_HEADER_BYTES or offset + box_size > file_size:
                break
            offset += box_size
            if box_type == b"mdat":
                ends.append(offset)
    return ends


def count_gapless_frames(packets: Sequence[Packet]) -> int:
    """Return the largest number of leading packets that show consecutive frames.

    H.264 stores a frame ahead of the B-frames that are shown before it, so a file that is cut
    between them would skip some generations.
    """
    gapless_count = 0
    latest_time = 0
    for count, packet in enumerate(packets, 1):
        latest_time = max(latest_time, packet.presentation_time - packets[0].presentation_time)
        if round(latest_time / max(packets[0].duration, 1)) == count - 1:
            gapless_count = count
    return gapless_count


def _iter_gif_frame_ends(file: BinaryIO) -> Iterator[int]:
    """Yield the file offset of the end of each whole frame of a GIF."""
    header = file.read(_GIF_HEADER_BYTES)
    if len(header) < _GIF_HEADER_BYTES:
        return
    _skip_gif_colour_table(file, flags=header[10])
    while (block_type := file.read(1)) in (_GIF_EXTENSION_INTRODUCER, _GIF_IMAGE_SEPARATOR):
        is_image = block_type == _GIF_IMAGE_SEPARATOR
        if is_image:
            descriptor = file.read(_GIF_IMAGE_DESCRIPTOR_BYTES)
            if len(descriptor) < _GIF_IMAGE_DESCRIPTOR_BYTES:
                return
            _skip_gif_colour_table(file, flags=descriptor[-1])
        file.seek(1, os.SEEK_CUR)  # An extension's label, or an image's LZW code size.
        while (sub_block_size := file.read(1)) != b"\0":
            if not sub_block_size:
                return
            file.seek(sub_block_size[0], os.SEEK_CUR)
        if is_image:
            yield file.tell()


def _skip_gif_colour_table(file: BinaryIO, flags: int) -> None:
    """Seek past the colour table, if the flags of the header or descriptor say one follows."""
    if flags & 0x80:
        colour_count = 2 << (flags & 7)
        file.seek(3 * colour_count, os.SEEK_CUR)
