"""Writing frames out as they come, so that memory does not grow with a film's length."""

import contextlib
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glife.recording.destination import Destination, Medium
from glife.recording.video import Video
from glife.render import Size
from glife.system import GlifeError, ResourceError, interrupts_held, notice, replacing
from glife.system.files import OWNER_ONLY, save_aside, save_or_rescue, write_error

# Writing PNG files: a still, or a series of numbered frames.

Frame = NDArray[np.uint8]  # [y, x] indices into a palette.


def save_picture(
    path: Path, frame: Frame, palette: NDArray[np.uint8], mode: int | None = None
) -> None:
    """Write one PNG. `mode` is its permissions, if it is a new file and must not have the usual."""
    from PIL import Image

    picture = Image.fromarray(frame)
    picture.putpalette(palette[:, :3].tobytes())
    mode = None if path.exists() else mode
    with replacing(path, private=mode is not None) as temporary:
        picture.save(temporary, "PNG")
        if mode is not None:
            temporary.chmod(mode)


class Still:
    """A single picture. It may be the end of a long run, so it is kept even if its name fails."""

    def __init__(self, destination: Destination, palette: NDArray[np.uint8]) -> None:
        self._destination, self._palette = destination, palette

    def add(self, frame: Frame) -> None:
        def save(file: Path) -> None:
            self._destination.require_replaceable(file)
            save_picture(file, frame, self._palette)

        save_or_rescue(save, self._destination.path, "partial")
        self._destination.remember(self._destination.path)

    def finish(self) -> Path:
        return self._destination.path

    def cut_short(self) -> None:
        """The picture is either whole or not begun."""

    def abandon(self) -> None:
        """There is no temporary file."""


class Series:
    """Numbered frames, which take the place of all earlier frames of the same name.

    The earlier ones go as soon as the first new one is written. So the series is never a mixture of
    two films, even after a kill, and a recording that fails at once leaves the old one whole.
    """

    def __init__(self, destination: Destination, palette: NDArray[np.uint8]) -> None:
        self._destination, self._palette = destination, palette
        self._frames, self._ended = 0, False
        self._mode: int | None = None  # The permissions of the earlier frames, if private.
        self._others: set[Path] = set()  # Files of the series that were not the writer's own.

    def add(self, frame: Frame) -> None:
        file = self._destination.frame_file(self._frames)
        try:
            self._destination.require_replaceable(file)
            save_picture(file, frame, self._palette, self._mode)
        except GlifeError as error:
            self._end()
            if not self._frames:
                raise
            raise ResourceError(f"{error}. Kept {self._so_far}") from error
        self._destination.remember(file)
        self._others.discard(file)
        self._frames += 1
        if self._frames == 1:
            self._delete_earlier_frames()

    def finish(self) -> Path:
        self._end()
        return self._destination.path

    def cut_short(self) -> None:
        if self._frames and not self._ended:
            self._end()
            notice(f"kept {self._so_far}")

    def abandon(self) -> None:
        """Each picture was whole when it was written."""

    @property
    def _so_far(self) -> str:
        first, last = map(self._destination.frame_file, (0, self._frames - 1))
        if first == last:
            return f"the first frame in {first}"
        return f"the first {self._frames:,} frames in {first} to {last.name}"

    def _delete_earlier_frames(self) -> None:
        destination, mode = self._destination, 0o666
        first = destination.frame_file(0)
        for file in destination.existing_files():
            if file != first and not destination.is_own(file):
                self._others.add(file)
                continue
            try:
                mode &= file.stat().st_mode
                if file != first:
                    file.unlink()
            except OSError as error:
                raise write_error(file, error) from error
        if not mode & stat.S_IROTH:
            self._mode = mode | OWNER_ONLY

    def _end(self) -> None:
        """Rename what a forced recording did not replace, which would pass for the film's end."""
        others = sorted(filter(Path.exists, self._others))
        self._others, self._ended = set(), True
        if others and self._destination.force:
            renamed = [_move_out_of_series(file) for file in others]
            more = f" and {len(renamed) - 1:,} more" if len(renamed) > 1 else ""
            notice(f"renamed the files that were numbered past the last frame: {renamed[0]}{more}")


def _move_out_of_series(file: Path) -> Path:
    """Give the file an unused name that has "old" in it, and return that."""

    def rename(name: Path) -> None:
        try:
            file.replace(name)
        except OSError as error:
            raise write_error(name, error) from error

    return save_aside(rename, file, "old")


__all__ = ["Film", "Frame", "keeping_frames", "open_film", "playable_rate", "written_size"]


class Film(Protocol):
    """A recording that is being written.

    If it cannot be written, it keeps the frames so far, and its error says where they are.
    """

    def add(self, frame: Frame) -> None: ...

    def finish(self) -> Path:
        """Complete the file and say where it is."""

    def cut_short(self) -> None:
        """Keep the frames so far, and say where in a notice. After a failure it does nothing."""

    def abandon(self) -> None:
        """Leave no temporary file behind. After `finish` this does nothing."""


@contextlib.contextmanager
def keeping_frames(film: Film) -> Iterator[None]:
    """Keep the film's frames so far if Ctrl+C, the engine, the memory or a pipe ends the block."""
    try:
        yield
    except (KeyboardInterrupt, GlifeError, MemoryError, OSError):
        with interrupts_held():
            film.cut_short()
        raise


def playable_rate(fps: float, medium: Medium) -> float:
    """A GIF's frames last whole hundredths of a second, and browsers slow any under two."""
    rate = 100 / max(2, round(100 / fps)) if medium == "gif" else fps
    if abs(rate - fps) > 0.005 * fps:
        notice(f"a GIF cannot hold {fps:g} frames a second, so it has {rate:.4g}")
    return rate


def written_size(size: Size, medium: Medium) -> Size:
    return (size[0] + size[0] % 2, size[1] + size[1] % 2) if medium == "mp4" else size


def open_film(
    output: Destination | Path, size: Size, fps: float, palette: NDArray[np.uint8]
) -> Film:
    """Begin a recording. A plain path is one that the user has confirmed in the editor."""
    destination = output if isinstance(output, Destination) else Destination.confirmed(output)
    if destination.medium == "still":
        return Still(destination, palette)
    if destination.medium == "frames":
        return Series(destination, palette)
    width, height = written_size(size, destination.medium)
    if (width, height) != size:
        notice(f"an MP4's sides must be even, so the frame is padded to {width} x {height}")
    return Video(destination, size, fps, palette)
