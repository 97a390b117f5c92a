"""Encode a GIF or an MP4 through imageio's ffmpeg writer, keeping the frames so far on failure.

A video's `size` is its width and height in pixels. Its `palette` has a row of RGBA bytes for each
colour, and a frame is a [y, x] array of indices into that.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.recording.destination import Destination
from glife.render import Size
from glife.system import GlifeError, InputError, ResourceError, log_warning
from glife.system.files import PendingFile, save_fallback_copy, save_with_fallback, write_error

# Salvaging a GIF or a fragmented MP4 whose writing stopped part way. The file is truncated in place
# after its last whole frame, since the disk may have no space for a copy.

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


# Encoding.

# This ffmpeg filter graph pads the sides to even lengths, and converts to YUV tagged as BT.709.
_MP4_FILTERS = (
    "format=rgb24,pad=ceil(iw/2)*2:ceil(ih/2)*2:color=0x{background},"
    "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
)
_H264_OPTIONS = ["-crf", "17", "-preset", "veryfast", "-tune", "animation"]
# The ffmpeg options for a fragmented MP4, with a fragment for each frame. Unlike an ordinary MP4,
# whose index is written last, it can be played if it is cut short.
_FRAGMENT_OPTIONS = ["-movflags", "+frag_every_frame+empty_moov+delay_moov+default_base_moof"]
_COMPLETE_GIF_ENDING = b"\0" + GIF_TRAILER  # The last image's block terminator, and the trailer.
_TEST_WRITE_BYTES = 2**20  # The size of the write that tests, after a failure, for a full disk.


class VideoWriter:
    """The frame writer for a GIF or an MP4, which encodes into a temporary file.

    imageio's writer does not take indexed colour, and RGB would be three times the data to send. So
    each frame is passed as a greyscale image one row high, holding the indices and then the
    palette, and ffmpeg is told to read those bytes in its pal8 pixel format. imageio never reports
    ffmpeg's failure, so the temporary file is verified before it is renamed to the destination.
    """

    def __init__(
        self, destination: Destination, size: Size, fps: float, palette: NDArray[np.uint8]
    ) -> None:
        from imageio import v2 as imageio

        self._destination = destination
        self._path = destination.path
        self._palette_bytes, self._index_translation = _deduplicate_palette(palette)
        self._is_gif = destination.output_format == "gif"
        self._frame_count = 0
        self._is_stopped = False
        if self._is_gif:
            options = ["-final_delay", str(round(100 / fps)), "-loop", "0", "-f", "gif"]
        else:
            filters = _MP4_FILTERS.format(background=palette[0, :3].tobytes().hex())
            options = ["-vf", filters, *_H264_OPTIONS, *_FRAGMENT_OPTIONS]
        rate = Fraction(fps).limit_denominator(10_000)
        self._file = PendingFile(self._path, ".mp4")  # imageio's writer refuses the name of a GIF.
        self._encoder = imageio.get_writer(
            self._file.temporary,
            format="FFMPEG",
            fps=fps,
            codec="gif" if self._is_gif else "libx264",
            pixelformat="pal8" if self._is_gif else "yuv420p",
            quality=None,
            ffmpeg_log_level="fatal",
            macro_block_size=1,
            input_params=["-pix_fmt", "pal8", "-s", f"{size[0]}x{size[1]}", "-r", str(rate)],
            output_params=[*options, "-flush_packets", "1"],  # A dead encoder's buffer is lost.
        )

    def add(self, frame: NDArray[np.uint8]) -> None:
        """Send one frame of palette indices to the encoder."""
        data = frame.tobytes().translate(self._index_translation) + self._palette_bytes
        try:
            self._encoder.append_data(np.frombuffer(data, np.uint8)[None])
        except (OSError, RuntimeError) as error:
            failure = self._salvage_after_failure()
            if not self._frame_count:
                ffmpeg_version()  # If ffmpeg cannot even start, this raises the true cause.
            raise failure from error
        self._frame_count += 1

    def finish(self) -> Path:
        """Complete the video, move it to its destination, and return that path."""

        def commit(file: Path) -> None:
            self._destination.require_replaceable(file)
            self._file.commit(file)

        self._complete_temporary_file()
        try:
            save_with_fallback(commit, self._path, "partial")
        except InputError as error:  # The name was good when the recording began.
            raise ResourceError(str(error)) from error
        self._destination.remember_output(self._path)
        return self._path

    def keep_partial(self) -> None:
        """Save the frames so far as NAME.partial.gif or .mp4, unless the encoder has stopped."""
        if self._frame_count and not self._is_stopped:
            self._complete_temporary_file()
            log_warning(f"kept {self._save_as_partial(self._frame_count)}")

    def abandon(self) -> None:
        """Stop the encoder and delete the temporary file, if it is still there."""
        try:
            self._stop_encoder()
        finally:
            self._file.discard()

    def _stop_encoder(self) -> None:
        """Close ffmpeg's input, and wait for it to exit."""
        self._is_stopped = True
        self._encoder.close()

    def _complete_temporary_file(self) -> None:
        """Finish encoding the temporary file. If frames are missing, salvage the rest and raise."""
        self._stop_encoder()
        if not self._has_every_frame():
            raise self._salvage_after_failure()
        if not self._is_gif:
            self._defragment(self._frame_count)

    def _has_every_frame(self) -> bool:
        """Return whether the temporary file has every frame that was sent, and any GIF trailer."""
        if len(self._read_packets(self._file)) != self._frame_count:
            return False
        with self._file.temporary.open("rb") as file:
            file.seek(-len(_COMPLETE_GIF_ENDING), os.SEEK_END)
            return not self._is_gif or file.read() == _COMPLETE_GIF_ENDING

    def _defragment(self, frame_count: int) -> None:
        """Remux a fragmented MP4 as an ordinary one with faststart, in which any player can seek.

        If that fails, as on a full disk, the fragmented file stays. The same happens if the new
        file does not have `frame_count` frames.
        """
        with contextlib.suppress(GlifeError), contextlib.ExitStack() as on_failure:
            copy = PendingFile(self._path, ".mp4")
            on_failure.callback(copy.discard)
            source = ["-i", f"file:{self._file.temporary}"]
            output = ["-c", "copy", "-movflags", "+faststart", "-y", f"file:{copy.temporary}"]
            with _start_ffmpeg("-xerror", *source, *output) as process:
                process.communicate()
            if not process.returncode and len(self._read_packets(copy)) == frame_count:
                on_failure.pop_all()
                self._file.discard()
                self._file = copy

    def _read_packets(self, file: PendingFile) -> list[Packet]:
        """Return the timing of each encoded frame in a file, or [] if the file is damaged.

        The frames are not decoded, which would take as long as encoding them did.
        """
        source = ["-f", "gif" if self._is_gif else "mp4", "-i", f"file:{file.temporary}"]
        with _start_ffmpeg("-xerror", *source, "-c", "copy", "-f", "framecrc", "-") as process:
            assert process.stdout is not None
            rows = (line.split(b",") for line in process.stdout if not line.startswith(b"#"))
            packets = [Packet(int(row[2]), int(row[3])) for row in rows if len(row) > 3]
        return [] if process.returncode else packets

    def _salvage_after_failure(self) -> GlifeError:
        """Keep the frames that reached the disk, and return an error that says where they are."""
        self._stop_encoder()
        cause = self._diagnose_failure()
        with contextlib.suppress(OSError, GlifeError):
            frame_count = salvage_gif(self._file.temporary) if self._is_gif else self._salvage_mp4()
            if frame_count:
                return ResourceError(f"{cause}. Kept {self._save_as_partial(frame_count)}")
        return cause

    def _salvage_mp4(self) -> int:
        """Truncate the file after its leading consecutive frames, and return their number."""
        path = self._file.temporary
        fragment_ends = mp4_fragment_ends(path)
        if not fragment_ends:
            return 0
        os.truncate(path, fragment_ends[-1])
        frame_count = len(fragment_ends)  # This stands if ffmpeg no longer runs at all.
        with contextlib.suppress(ResourceError):
            packets = self._read_packets(self._file)[:frame_count]
            frame_count = count_gapless_frames(packets) or frame_count
        os.truncate(path, fragment_ends[frame_count - 1])
        self._defragment(frame_count)
        return frame_count

    def _save_as_partial(self, frame_count: int) -> str:
        """Give the temporary file a name with "partial" in it. Return a phrase that says where."""
        path = save_fallback_copy(self._file.commit, self._path, "partial")
        if frame_count > 1:
            return f"the first {frame_count:,} frames in {path}"
        return f"one frame in {path}"

    def _diagnose_failure(self) -> GlifeError:
        """Return the error that best explains why ffmpeg stopped.

        Whatever kept ffmpeg from adding to the file will most likely make a test write fail too,
        with an OSError that names the cause.
        """
        path = self._file.temporary
        try:
            size = path.stat().st_size
            try:
                with path.open("ab") as file:
                    file.write(os.urandom(_TEST_WRITE_BYTES))
                    file.flush()
                    os.fsync(file.fileno())
            finally:
                os.truncate(path, size)
        except OSError as error:
            return write_error(self._path, error)
        return ResourceError(
            f"cannot write {self._path}: the encoder, ffmpeg, stopped; try again with a smaller "
            "frame, and check any IMAGEIO_FFMPEG_EXE"
        )


def ffmpeg_version() -> str:
    """Return the version of the ffmpeg in use, or raise a ResourceError if it cannot start."""
    output, _ = _start_ffmpeg("-version").communicate()
    words = output.decode(errors="replace").split()  # "ffmpeg version 7.0.2 ..."
    return words[2] if len(words) > 2 else "of unknown version"


def _deduplicate_palette(palette: NDArray[np.uint8]) -> tuple[bytes, bytes]:
    """Return a BGRA palette of distinct colours, and a table from each old index to its new one.

    ffmpeg 7 merges a GIF's repeated colours, but leaves the pixels with their old indices.
    """
    bgra = np.ascontiguousarray(palette[:, [2, 1, 0, 3]]).view("<u4")[:, 0]
    distinct, new_indices = np.unique(bgra[:255], return_inverse=True)
    fillers = np.setdiff1d(np.arange(255, dtype="<u4") | np.uint32(0xFF000000), distinct)
    entries = np.concatenate([distinct, fillers[: 255 - len(distinct)], bgra[255:]])
    return entries.tobytes(), bytes([*new_indices.tolist(), 255])


def _start_ffmpeg(*arguments: str) -> "subprocess.Popen[bytes]":
    """Start ffmpeg, detached from the terminal and with its output piped.

    imageio's own functions would let ffmpeg read the terminal, and be killed by a second Ctrl+C.
    """
    import imageio_ffmpeg

    try:
        return subprocess.Popen(
            [imageio_ffmpeg.get_ffmpeg_exe(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=sys.platform != "win32",
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except (OSError, RuntimeError) as error:
        raise ResourceError(
            f"cannot start the encoder ({error}); install ffmpeg, or name one in IMAGEIO_FFMPEG_EXE"
        ) from error
