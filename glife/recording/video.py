"""GIF and MP4, through imageio's ffmpeg writer."""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glife.render import Size
from glife.system import GlifeError, InputError, ResourceError
from glife.system.files import PendingFile, write_error
from glife.system.rescue import save_aside, save_or_rescue

_MP4_FILTERS = (
    "format=rgb24,pad=ceil(iw/2)*2:ceil(ih/2)*2:color=0x{ground},"
    "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
)
_MP4 = ["-crf", "17", "-preset", "veryfast", "-tune", "animation", "-movflags", "+faststart"]
_GIF_END = b"\0;"
_PROBE_BYTES = 2**20


class Video:
    """The writer knows no indexed colour, and RGB would be three times the work to send.

    So a frame goes to it as one grey row, the indices and then the palette, and ffmpeg is told
    that those bytes are its own pal8. The writer never reports ffmpeg's failure, so the file is
    read back before it takes its name.
    """

    def __init__(self, path: Path, size: Size, fps: float, palette: NDArray[np.uint8]) -> None:
        from imageio import v2 as imageio

        self._path, (self._palette, self._renumbering) = path, _without_repeats(palette)
        self._is_gif, self._frames = path.suffix.lower() == ".gif", 0
        if self._is_gif:
            codec, pixels = "gif", "pal8"
            encoding = ["-final_delay", str(round(100 / fps)), "-loop", "0", "-f", "gif"]
        else:
            codec, pixels = "libx264", "yuv420p"
            encoding = ["-vf", _MP4_FILTERS.format(ground=palette[0, :3].tobytes().hex()), *_MP4]
        rate = Fraction(fps).limit_denominator(10_000)
        self._file = PendingFile(path, ".mp4")  # The writer refuses the name of a GIF.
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
            output_params=encoding,
        )

    def add(self, frame: NDArray[np.uint8]) -> None:
        data = frame.tobytes().translate(self._renumbering) + self._palette
        try:
            self._writer.append_data(np.frombuffer(data, np.uint8)[None])
        except (OSError, RuntimeError) as error:
            ffmpeg_version()  # If it cannot even start, that is the cause.
            raise self._failure() from error
        self._frames += 1

    def finish(self, *, cut_short: bool = False) -> Path:
        self._writer.close()
        if not self._is_whole():
            raise self._failure()
        if cut_short:
            return save_aside(self._file.commit, self._path, "partial")
        try:
            save_or_rescue(self._file.commit, self._path, "partial")
        except InputError as error:  # The name was good when the film began.
            raise ResourceError(str(error)) from error
        return self._path

    def abandon(self) -> None:
        try:
            self._writer.close()
        finally:
            self._file.discard()

    def _is_whole(self) -> bool:
        """It counts the frames without decoding them, which would take as long again."""
        file = self._file.temporary
        source = ["-f", "gif" if self._is_gif else "mp4", "-i", f"file:{file}"]
        with _ffmpeg("-xerror", *source, "-c", "copy", "-f", "framecrc", "-") as reader:
            assert reader.stdout is not None
            frames = sum(not line.startswith(b"#") for line in reader.stdout)
        if reader.returncode or frames != self._frames:
            return False
        with file.open("rb") as film:
            film.seek(-len(_GIF_END), os.SEEK_END)
            return not self._is_gif or film.read() == _GIF_END

    def _failure(self) -> GlifeError:
        """What stopped ffmpeg from adding to the file will most likely stop us, and say why."""
        try:
            with self._file.temporary.open("ab") as film:
                film.write(os.urandom(_PROBE_BYTES))
                film.flush()
                os.fsync(film.fileno())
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
