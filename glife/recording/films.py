"""Writing frames out as they come, so that memory does not grow with a film's length."""

import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from glife.core.errors import GlifeError, InputError, ResourceError, notice
from glife.core.files import PendingFile, partial_name, replacing
from glife.render.camera import Size

Frame = NDArray[np.uint8]  # [y, x] indices into a palette.
Medium = Literal["gif", "mp4", "still", "frames"]

_FRAME_NUMBER = re.compile(r"%(0[1-9])?d")
_GIF = ["-c:v", "gif", "-pix_fmt", "pal8", "-loop", "0", "-f", "gif"]
_MP4_FILTERS = (
    "format=rgb24,pad=ceil(iw/2)*2:ceil(ih/2)*2:color=0x{ground},"
    "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709"
)
_MP4 = ["-c:v", "libx264", "-crf", "17", "-preset", "veryfast", "-tune", "animation"]
_MP4 += ["-movflags", "+faststart", "-f", "mp4"]


class Film(Protocol):
    def add(self, frame: Frame) -> None: ...

    def finish(self, *, cut_short: bool = False) -> Path:
        """Complete the file and say where it is. One cut short takes a name of its own."""

    def abandon(self) -> None:
        """Leave nothing behind. After `finish` this does nothing."""


def medium_of(path: str | os.PathLike[str]) -> Medium:
    name = Path(path).name
    match Path(name).suffix.lower():
        case ".gif":
            return "gif"
        case ".mp4":
            return "mp4"
        case ".png":
            return "frames" if _FRAME_NUMBER.search(name) else "still"
    raise InputError(
        f"cannot record to {os.fspath(path)}: end the name in .gif, .mp4 or .png "
        "(frame-%04d.png for numbered frames)"
    )


def playable_rate(fps: float, medium: Medium) -> float:
    """A GIF's frames last whole hundredths of a second, and browsers slow any under two."""
    rate = 100 / max(2, round(100 / fps)) if medium == "gif" else fps
    if abs(rate - fps) > 0.005 * fps:
        notice(f"a GIF cannot hold {fps:g} frames a second, so it has {rate:.4g}")
    return rate


def written_size(size: Size, medium: Medium) -> Size:
    return (size[0] + size[0] % 2, size[1] + size[1] % 2) if medium == "mp4" else size


def open_film(path: Path, size: Size, fps: float, palette: NDArray[np.uint8]) -> Film:
    medium = medium_of(path)
    if medium in ("still", "frames"):
        return _Pictures(path, palette)
    width, height = written_size(size, medium)
    if (width, height) != size:
        notice(f"an MP4's sides must be even, so the frame is padded to {width} x {height}")
    return _Video(path, size, fps, palette)


def save_picture(path: Path, frame: Frame, palette: NDArray[np.uint8]) -> None:
    from PIL import Image

    picture = Image.fromarray(frame)
    picture.putpalette(palette[:, :3].tobytes())
    with replacing(path) as temporary:
        picture.save(temporary, "PNG")


class _Pictures:
    def __init__(self, path: Path, palette: NDArray[np.uint8]) -> None:
        self._path, self._palette, self._numbers = path, palette, itertools.count()

    def add(self, frame: Frame) -> None:
        number = next(self._numbers)
        name = _FRAME_NUMBER.sub(lambda match: match[0] % number, self._path.name)
        save_picture(self._path.with_name(name), frame, self._palette)

    def finish(self, *, cut_short: bool = False) -> Path:
        return self._path

    def abandon(self) -> None:
        """Each picture was whole when it was written."""


class _Video:
    """Pipes frames to imageio's ffmpeg. imageio's own writer ignores ffmpeg's exit status."""

    def __init__(self, path: Path, size: Size, fps: float, palette: NDArray[np.uint8]) -> None:
        self._path, (self._palette, self._renumbering) = path, _without_repeats(palette)
        if medium_of(path) == "gif":
            encoding = ["-final_delay", str(round(100 / fps)), *_GIF]
        else:
            encoding = ["-vf", _MP4_FILTERS.format(ground=palette[0, :3].tobytes().hex()), *_MP4]
        source = ["-f", "rawvideo", "-pix_fmt", "pal8", "-s", f"{size[0]}x{size[1]}"]
        source += ["-framerate", str(Fraction(fps).limit_denominator(10_000)), "-i", "pipe:0"]
        self._file = PendingFile(path)
        try:
            self._encoder = _start_ffmpeg([*source, *encoding, f"file:{self._file.temporary}"])
        except BaseException:
            self._file.discard()
            raise

    def add(self, frame: Frame) -> None:
        assert self._encoder.stdin is not None
        try:
            self._encoder.stdin.write(frame.tobytes().translate(self._renumbering))
            self._encoder.stdin.write(self._palette)
        except OSError:
            raise self._failure(self._encoder.communicate()[1]) from None

    def finish(self, *, cut_short: bool = False) -> Path:
        _, complaints = self._encoder.communicate()
        if self._encoder.returncode or complaints.strip():
            raise self._failure(complaints)
        path = partial_name(self._path) if cut_short else self._path
        try:
            self._file.commit(path)
        except GlifeError as error:  # Windows will not replace a file that a player has open.
            self._file.commit(spare := partial_name(self._path))
            raise ResourceError(f"{error}. The film is in {spare}") from error
        return path

    def abandon(self) -> None:
        if self._encoder.returncode is None:
            self._encoder.kill()
            with contextlib.suppress(OSError, ValueError):
                self._encoder.communicate()
        self._file.discard()

    def _failure(self, complaints: bytes) -> ResourceError:
        text, status = complaints.decode(errors="replace").strip(), self._encoder.returncode
        if "No space left" in text or "quota" in text:
            cause = "the disk is full; free some space, or choose another disk"
        elif "too large" in text or status == -getattr(signal, "SIGXFSZ", 999):
            cause = "the file grew past the size allowed there; record less, or choose another disk"
        else:
            said = text.splitlines()[0] if text else f"status {status}"
            cause = f"the encoder, ffmpeg, stopped ({said}); try again with a smaller frame"
        return ResourceError(f"cannot write {self._path}: {cause}")


def _without_repeats(palette: NDArray[np.uint8]) -> tuple[bytes, bytes]:
    """A BGRA palette of distinct colours, and each old index's new one.

    ffmpeg 7 merges a GIF's repeated colours, but leaves the pixels with their old indices.
    """
    colours = np.ascontiguousarray(palette[:, [2, 1, 0, 3]]).view("<u4")[:, 0]
    distinct, places = np.unique(colours[:255], return_inverse=True)
    unused = np.setdiff1d(np.arange(255, dtype="<u4") | np.uint32(0xFF000000), distinct)
    entries = np.concatenate([distinct, unused[: 255 - len(distinct)], colours[255:]])
    return entries.tobytes(), bytes([*places.tolist(), 255])


def ffmpeg_version() -> str:
    said, _ = _start_ffmpeg(["-version"], subprocess.PIPE).communicate()
    return " ".join(said.decode(errors="replace").split()[2:3]) or "of unknown version"


def _start_ffmpeg(
    arguments: list[str], output: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    import imageio_ffmpeg

    try:
        # In a process group of its own, Ctrl+C leaves it alive to finish the file.
        return subprocess.Popen(
            [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-loglevel", "error", *arguments],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.PIPE,
            start_new_session=sys.platform != "win32",
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except (OSError, RuntimeError) as error:
        raise ResourceError(
            f"cannot start the encoder ({error}); install ffmpeg, or name one in IMAGEIO_FFMPEG_EXE"
        ) from error
