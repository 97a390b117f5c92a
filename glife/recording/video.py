"""GIF and MP4, through imageio's ffmpeg writer."""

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
from glife.system import GlifeError, InputError, ResourceError, notice
from glife.system.files import PendingFile, save_aside, save_or_rescue, write_error

# Making a playable film of a GIF or a fragmented MP4 whose writing stopped part way.
#
# The file is cut back to a whole frame where it lies, since the disk may have no room for a copy.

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


_MP4_FILTERS = (
    "format=rgb24,pad=ceil(iw/2)*2:ceil(ih/2)*2:color=0x{ground},"
    "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
)
_H264 = ["-crf", "17", "-preset", "veryfast", "-tune", "animation"]
# An ordinary MP4 cannot be played without the index that is written last. A fragmented one can.
_FRAGMENTED = ["-movflags", "+frag_every_frame+empty_moov+delay_moov+default_base_moof"]
_GIF_END = b"\0" + GIF_TRAILER
_PROBE_BYTES = 2**20


class Video:
    """A GIF or an MP4 that is being encoded into a temporary file.

    imageio's writer knows no indexed colour, and RGB would be three times the work to send. So a
    frame goes to it as one grey row, the indices and then the palette, and ffmpeg is told that
    those bytes are its own pal8. The writer never reports ffmpeg's failure, so the file is read
    back before it takes its name.
    """

    def __init__(
        self, destination: Destination, size: Size, fps: float, palette: NDArray[np.uint8]
    ) -> None:
        from imageio import v2 as imageio

        self._destination, self._path = destination, destination.path
        self._palette, self._renumbering = _without_repeats(palette)
        self._is_gif = destination.medium == "gif"
        self._frames, self._ended = 0, False
        if self._is_gif:
            codec, pixels = "gif", "pal8"
            encoding = ["-final_delay", str(round(100 / fps)), "-loop", "0", "-f", "gif"]
        else:
            codec, pixels = "libx264", "yuv420p"
            filters = _MP4_FILTERS.format(ground=palette[0, :3].tobytes().hex())
            encoding = ["-vf", filters, *_H264, *_FRAGMENTED]
        rate = Fraction(fps).limit_denominator(10_000)
        self._file = PendingFile(self._path, ".mp4")  # The writer refuses the name of a GIF.
        self._writer = imageio.get_writer(
            self._file.temporary,
            format="FFMPEG",
            fps=fps,
            codec=codec,
            pixelformat=pixels,
            quality=None,
            ffmpeg_log_level="fatal",
            macro_block_size=1,
            input_params=["-pix_fmt", "pal8", "-s", f"{size[0]}x{size[1]}", "-r", str(rate)],
            output_params=[*encoding, "-flush_packets", "1"],  # A dead encoder's buffer is lost.
        )

    def add(self, frame: NDArray[np.uint8]) -> None:
        data = frame.tobytes().translate(self._renumbering) + self._palette
        try:
            self._writer.append_data(np.frombuffer(data, np.uint8)[None])
        except (OSError, RuntimeError) as error:
            failure = self._keep_after_failure()
            if not self._frames:
                ffmpeg_version()  # If it cannot even start, that is the cause.
            raise failure from error
        self._frames += 1

    def finish(self) -> Path:
        def commit(file: Path) -> None:
            self._destination.require_replaceable(file)
            self._file.commit(file)

        self._complete()
        try:
            save_or_rescue(commit, self._path, "partial")
        except InputError as error:  # The name was good when the film began.
            raise ResourceError(str(error)) from error
        self._destination.remember(self._path)
        return self._path

    def cut_short(self) -> None:
        if self._frames and not self._ended:
            self._complete()
            notice(f"kept {self._save_partial(self._frames)}")

    def abandon(self) -> None:
        try:
            self._stop_encoder()
        finally:
            self._file.discard()

    def _stop_encoder(self) -> None:
        self._ended = True
        self._writer.close()

    def _complete(self) -> None:
        """Make the temporary file a whole film, or keep what there is of it and raise an error."""
        self._stop_encoder()
        if not self._is_whole():
            raise self._keep_after_failure()
        if not self._is_gif:
            self._defragment(self._frames)

    def _is_whole(self) -> bool:
        if len(self._packets(self._file)) != self._frames:
            return False
        with self._file.temporary.open("rb") as film:
            film.seek(-len(_GIF_END), os.SEEK_END)
            return not self._is_gif or film.read() == _GIF_END

    def _defragment(self, frames: int) -> None:
        """Copy an MP4 to an ordinary one with fast start, in which every player can seek.

        If the copy fails, as for lack of room, the fragmented one stays. It has the same frames.
        """
        with contextlib.suppress(GlifeError), contextlib.ExitStack() as stack:
            copy = PendingFile(self._path, ".mp4")
            stack.callback(copy.discard)
            copying = ["-c", "copy", "-movflags", "+faststart", "-y", f"file:{copy.temporary}"]
            with _ffmpeg("-xerror", "-i", f"file:{self._file.temporary}", *copying) as copier:
                copier.communicate()
            if not copier.returncode and len(self._packets(copy)) == frames:
                stack.pop_all()
                self._file.discard()
                self._file = copy

    def _packets(self, file: PendingFile) -> list[Packet]:
        """The stored frames, or none if the file is damaged. Decoding would take as long again."""
        source = ["-f", "gif" if self._is_gif else "mp4", "-i", f"file:{file.temporary}"]
        with _ffmpeg("-xerror", *source, "-c", "copy", "-f", "framecrc", "-") as reader:
            assert reader.stdout is not None
            rows = (line.split(b",") for line in reader.stdout if not line.startswith(b"#"))
            packets = [Packet(int(row[2]), int(row[3])) for row in rows if len(row) > 3]
        return [] if reader.returncode else packets

    def _keep_after_failure(self) -> GlifeError:
        """Keep the frames that reached the disk. Returns the error, which says where they are."""
        self._stop_encoder()
        cause = self._cause_of_failure()
        with contextlib.suppress(OSError, GlifeError):
            frames = salvage_gif(self._file.temporary) if self._is_gif else self._salvage_mp4()
            if frames:
                return ResourceError(f"{cause}. Kept {self._save_partial(frames)}")
        return cause

    def _salvage_mp4(self) -> int:
        """Cut the file back to its last run of consecutive frames, and return their number."""
        file = self._file.temporary
        ends = fragment_ends(file)
        if not ends:
            return 0
        os.truncate(file, ends[-1])
        frames = len(ends)  # Which stands if ffmpeg no longer runs at all.
        with contextlib.suppress(ResourceError):
            frames = gapless_frames(self._packets(self._file)[:frames]) or frames
        os.truncate(file, ends[frames - 1])
        self._defragment(frames)
        return frames

    def _save_partial(self, frames: int) -> str:
        """Give the temporary file a name of its own, and say what is where."""
        spare = save_aside(self._file.commit, self._path, "partial")
        return f"the first {frames:,} frames in {spare}" if frames > 1 else f"one frame in {spare}"

    def _cause_of_failure(self) -> GlifeError:
        """What stopped ffmpeg from adding to the file will most likely stop us, and say why."""
        file = self._file.temporary
        try:
            size = file.stat().st_size
            try:
                with file.open("ab") as film:
                    film.write(os.urandom(_PROBE_BYTES))
                    film.flush()
                    os.fsync(film.fileno())
            finally:
                os.truncate(file, size)
        except OSError as error:
            return write_error(self._path, error)
        return ResourceError(
            f"cannot write {self._path}: the encoder, ffmpeg, stopped; try again with a smaller "
            "frame, and check any IMAGEIO_FFMPEG_EXE"
        )


def ffmpeg_version() -> str:
    said, _ = _ffmpeg("-version").communicate()
    return " ".join(said.decode(errors="replace").split()[2:3]) or "of unknown version"


def _without_repeats(palette: NDArray[np.uint8]) -> tuple[bytes, bytes]:
    """A BGRA palette of distinct colours, and each old index's new one.

    ffmpeg 7 merges a GIF's repeated colours, but leaves the pixels with their old indices.
    """
    colours = np.ascontiguousarray(palette[:, [2, 1, 0, 3]]).view("<u4")[:, 0]
    distinct, places = np.unique(colours[:255], return_inverse=True)
    unused = np.setdiff1d(np.arange(255, dtype="<u4") | np.uint32(0xFF000000), distinct)
    entries = np.concatenate([distinct, unused[: 255 - len(distinct)], colours[255:]])
    return entries.tobytes(), bytes([*places.tolist(), 255])


def _ffmpeg(*arguments: str) -> "subprocess.Popen[bytes]":
    """imageio's own helpers would let it read the terminal, and die of a second Ctrl+C."""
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
