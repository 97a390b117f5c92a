"""Writing frames out as they come, so that memory does not grow with a film's length."""

import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from glife.recording.video import Video
from glife.render import Size
from glife.system import InputError, notice, replacing, user_path
from glife.system.rescue import save_or_rescue

Frame = NDArray[np.uint8]  # [y, x] indices into a palette.
Medium = Literal["gif", "mp4", "still", "frames"]

_FRAME_NUMBER = re.compile(r"%(0[1-9])?d")


class Film(Protocol):
    def add(self, frame: Frame) -> None: ...

    def finish(self, *, cut_short: bool = False) -> Path:
        """Complete the file and say where it is. One cut short takes a name of its own."""

    def abandon(self) -> None:
        """Leave nothing behind. After `finish` this does nothing."""


def medium_of(path: str | os.PathLike[str]) -> Medium:
    name = user_path(path).name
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


def files_replaced(output: str | os.PathLike[str]) -> Iterator[Path]:
    """Those that a recording to `output` might write over."""
    path = user_path(output)
    if medium_of(path) != "frames":
        yield path
        return
    numbered = "[0-9]+".join(map(re.escape, _FRAME_NUMBER.split(path.name)[::2]))
    yield from (file for file in path.parent.iterdir() if re.fullmatch(numbered, file.name, re.I))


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
    return Video(path, size, fps, palette)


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
        save = functools.partial(save_picture, frame=frame, palette=self._palette)
        if medium_of(self._path) == "still":  # It may be the end of a long run.
            save_or_rescue(save, self._path, "partial")
        else:
            save(self._path.with_name(name))

    def finish(self, *, cut_short: bool = False) -> Path:
        return self._path

    def abandon(self) -> None:
        """Each picture was whole when it was written."""
