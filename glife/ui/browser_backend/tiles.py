"""Encoding a frame as the tiles that the page does not yet show exactly.

A *tile* is a small square of the frame. Tiles that have just changed go as a PNG if they are few,
and otherwise as a JPEG, whose quality is chosen to fit a number of bytes. Such a tile is then
*lossy*, and is *refined*, that is sent again as a PNG, once it has kept still for a moment.
"""

import io
import math
from typing import NamedTuple

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

from glife.render import Size
from glife.web.messages import TILE_SIDE, Frame, Patch, encode

_STILL_SECONDS = 0.15  # How long a lossy tile must keep still before it is refined.
# A PNG takes far longer to encode than a JPEG, so these limit its tiles: those that have just
# changed, those that are refined beside them, and those that are refined when nothing changes.
_MAX_CHANGED_PNG_TILES = 96
_MAX_REFINED_TILES_IN_MOTION = 32
_MAX_REFINED_TILES_AT_REST = 512
_PACKED_COLUMNS = 64  # The most tiles in a row of a patch's picture.
# A JPEG is encoded again at a lower quality if it is over the first of these shares of its bytes.
# If it is under the second, the next one has a higher quality.
_TOO_LARGE_SHARE = 1.3
_SMALL_SHARE = 0.5


class _Quality(NamedTuple):
    """The settings of a JPEG."""

    reduction: int  # The factor by which the picture is shrunk.
    quality: int  # From 0 to 100.


_QUALITIES = (
    _Quality(1, 75),
    _Quality(1, 50),
    _Quality(1, 25),
    _Quality(2, 60),
    _Quality(2, 30),
    _Quality(2, 15),
    _Quality(4, 45),
    _Quality(4, 20),
    _Quality(8, 30),
)


class _Encoded(NamedTuple):
    """A patch with its picture."""

    patch: Patch
    picture: bytes


class TileEncoder:
    """The record of what one page shows, and the encoder of what it has yet to be sent."""

    def __init__(self) -> None:
        self._quality_index = 0  # Into `_QUALITIES`, for the next JPEG.
        self._png_bytes_per_tile = 1000.0  # In the last refinement.
        self._last_refined_in_motion_at = -math.inf
        self._reset((0, 0))

    @property
    def next_refinement_at(self) -> float:
        """The time at which a refinement is worth a message of its own, or else infinity.

        That is when every lossy tile has kept still, or more than a new frame would take along.
        """
        times = np.sort(self._lossy_since[self._lossy_since < math.inf])
        return (
            float(max(times[: _MAX_REFINED_TILES_IN_MOTION + 1], default=math.inf)) + _STILL_SECONDS
        )

    def encode_changes(
        self, pixels: bytes, size: Size, max_bytes: float, now: float
    ) -> bytes | None:
        """Return the message that brings the page up to a new frame, or None if it needs none.

        `pixels` are RGBA with the bottom row first, as OpenGL gives them. The message is about
        `max_bytes` long at most. `now` is the time in seconds.
        """
        changed = self._store_frame(pixels, size)
        if not len(changed):
            return None
        encoded = self._encode_png(changed) if len(changed) <= _MAX_CHANGED_PNG_TILES else None
        if encoded and len(encoded.picture) <= max_bytes:
            self._lossy_since[changed] = math.inf
        else:
            encoded = self._encode_jpeg(changed, max_bytes)
            self._lossy_since[changed] = now
        parts = [encoded]
        # A second picture is costly to decode, however small, so most frames go without.
        if now >= self._last_refined_in_motion_at + _STILL_SECONDS:
            self._last_refined_in_motion_at = now
            spare_bytes = max(max_bytes - len(encoded.picture), max_bytes / 4)
            parts += self._refine(_MAX_REFINED_TILES_IN_MOTION, spare_bytes, now)
        return self._message(parts)

    def encode_refinement(self, max_bytes: float, now: float) -> bytes | None:
        """Return the message that refines some tiles, or None if none has kept still."""
        refined = self._refine(_MAX_REFINED_TILES_AT_REST, max_bytes, now)
        return self._message(refined) if refined else None

    def _reset(self, size: Size) -> None:
        """Start again with frames of another size, which are padded to whole tiles."""
        self._size = size
        self._columns = math.ceil(size[0] / TILE_SIDE)
        rows = math.ceil(size[1] / TILE_SIDE)
        self._frame = np.zeros((rows * TILE_SIDE, self._columns * TILE_SIDE), np.uint32)
        self._previous_frame = np.zeros_like(self._frame)
        # For each tile in reading order, when it was sent as a JPEG, or infinity if it is exact.
        self._lossy_since = np.full(rows * self._columns, math.inf)

    def _store_frame(self, pixels: bytes, size: Size) -> NDArray[np.intp]:
        """Keep a new frame, and return the indices of the tiles that differ from the last."""
        is_resized = size != self._size
        if is_resized:
            self._reset(size)
        width, height = size
        self._frame, self._previous_frame = self._previous_frame, self._frame
        self._frame[:height, :width] = np.frombuffer(pixels, np.uint32).reshape(height, width)[::-1]
        if is_resized:
            return np.arange(len(self._lossy_since))
        differs = self._frame != self._previous_frame
        differs_in_strip = differs.reshape(-1, TILE_SIDE, self._frame.shape[1]).any(axis=1)
        return np.flatnonzero(differs_in_strip.reshape(-1, TILE_SIDE).any(axis=1))

    def _refine(self, max_tiles: int, max_bytes: float, now: float) -> list[_Encoded]:
        """Return a patch of some lossy tiles that have kept still, or nothing if there are none."""
        tiles = np.flatnonzero(self._lossy_since <= now - _STILL_SECONDS)[:max_tiles]
        if not len(tiles):
            return []
        while True:
            tiles = tiles[: math.ceil(max_bytes / self._png_bytes_per_tile)]
            encoded = self._encode_png(tiles)
            self._png_bytes_per_tile = len(encoded.picture) / len(tiles)
            if len(encoded.picture) <= _TOO_LARGE_SHARE * max_bytes + self._png_bytes_per_tile:
                self._lossy_since[tiles] = math.inf
                return [encoded]

    def _encode_png(self, tiles: NDArray[np.intp]) -> _Encoded:
        packed = self._pack(tiles)
        file = io.BytesIO()
        Image.fromarray(packed).convert("RGB").save(file, "PNG", compress_level=1)
        return _make_patch(tiles, packed, 1, file.getvalue())

    def _encode_jpeg(self, tiles: NDArray[np.intp], max_bytes: float) -> _Encoded:
        """Encode tiles at the best quality that fits, searching from that of the last frame."""
        packed = self._pack(tiles)
        while True:
            reduction, quality = _QUALITIES[self._quality_index]
            # Unlike Pillow, simplejpeg releases the GIL, so the next frame is drawn meanwhile.
            picture = simplejpeg.encode_jpeg(
                _shrink(packed, reduction), quality, "RGBX", "420", fastdct=True
            )
            share = len(picture) / max_bytes
            if share <= _TOO_LARGE_SHARE or self._quality_index == len(_QUALITIES) - 1:
                break
            self._quality_index += 1
        if share < _SMALL_SHARE:
            self._quality_index = max(self._quality_index - 1, 0)
        return _make_patch(tiles, packed, reduction, picture)

    def _pack(self, tiles: NDArray[np.intp]) -> NDArray[np.uint8]:
        """Return these tiles side by side, as [y, x, rgba]. The last one fills out the last row."""
        rows = math.ceil(len(tiles) / _PACKED_COLUMNS)
        columns = math.ceil(len(tiles) / rows)
        grid = np.pad(tiles, (0, rows * columns - len(tiles)), "edge").reshape(rows, 1, columns)
        # One gather of tile-wide pieces of pixel rows puts them straight into the picture's order.
        tile_rows, tile_columns = np.divmod(grid, self._columns)
        pixel_rows = tile_rows * TILE_SIDE + np.arange(TILE_SIDE)[:, np.newaxis]
        pieces = self._frame.reshape(-1, TILE_SIDE)
        packed = pieces.take(pixel_rows * self._columns + tile_columns, axis=0)
        return packed.view(np.uint8).reshape(rows * TILE_SIDE, columns * TILE_SIDE, 4)

    def _message(self, parts: list[_Encoded]) -> bytes:
        is_exact = self.next_refinement_at == math.inf
        frame = Frame(*self._size, [part.patch for part in parts], is_exact)
        return encode(frame, b"".join(part.picture for part in parts))


def _shrink(packed: NDArray[np.uint8], reduction: int) -> NDArray[np.uint8]:
    """Return a picture with each square of `reduction` pixels a side averaged into one."""
    if reduction == 1:
        return packed
    height, width, _ = packed.shape
    picture = Image.frombuffer("RGBX", (width, height), packed, "raw", "RGBX", 0, 1)
    return np.asarray(picture.reduce(reduction))


def _make_patch(
    tiles: NDArray[np.intp], packed: NDArray[np.uint8], reduction: int, picture: bytes
) -> _Encoded:
    """Return the patch of some tiles, whose `packed` pixels were encoded as `picture`."""
    starts = np.flatnonzero(np.diff(tiles, prepend=-2) != 1)
    lengths = np.diff(starts, append=len(tiles))
    runs = list(zip(tiles[starts].tolist(), lengths.tolist(), strict=True))
    return _Encoded(Patch(runs, packed.shape[1] // TILE_SIDE, reduction, len(picture)), picture)
