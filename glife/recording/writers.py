"""Write frames to disk as they come, so that memory does not grow with a recording's length.

This module has the writers' interface and the two PNG writers. `video` has the one for GIF and MP4.
The *command* is whatever is recording, such as the command line or the editor. glife logs which
command wrote each file, and a command may replace its own earlier output.

`size` is a frame's width and height in pixels, and `palette` has a row of RGBA bytes for each
colour.
"""

import contextlib
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glife.recording.destination import Destination, OutputFormat
from glife.recording.video import VideoWriter
from glife.render import Size
from glife.system import GlifeError, ResourceError, atomic_write, defer_interrupts, log_warning
from glife.system.files import OWNER_ONLY, save_fallback_copy, save_with_fallback, write_error

Frame = NDArray[np.uint8]  # [y, x] indices into a palette.

# The highest frame rate of a GIF. Its frames last whole hundredths of a second, and browsers slow
# down any that last under two hundredths.
MAX_GIF_FPS = 50
_FPS_TOLERANCE = 0.005  # The fraction by which a frame rate may be adjusted without a warning.


class FrameWriter(Protocol):
    """An object that writes the frames of one recording.

    If writing fails, it keeps the frames so far, and its error says where they are.
    """

    def add(self, frame: Frame) -> None:
        """Write the next frame."""

    def finish(self) -> Path:
        """Complete the recording, and return its path."""

    def keep_partial(self) -> None:
        """Keep the frames so far, and say where in a notice. After a failure, do nothing."""

    def abandon(self) -> None:
        """Delete any temporary file. After `finish`, do nothing."""


def open_writer(
    output: Destination | Path, size: Size, fps: float, palette: NDArray[np.uint8]
) -> FrameWriter:
    """Return the writer for the output's format.

    A plain path is taken to come from the editor's file dialog, and so may replace any file.
    """
    destination = (
        output if isinstance(output, Destination) else Destination.from_file_dialog(output)
    )
    if destination.output_format == "still":
        return StillWriter(destination, palette)
    if destination.output_format == "frames":
        return NumberedFramesWriter(destination, palette)
    width, height = encoded_size(size, destination.output_format)
    if (width, height) != size:
        log_warning(f"an MP4's sides must be even, so the frame is padded to {width} x {height}")
    return VideoWriter(destination, size, fps, palette)


@contextlib.contextmanager
def keep_frames_on_error(writer: FrameWriter) -> Iterator[None]:
    """Keep the frames so far if the block raises an expected error, or is stopped by Ctrl+C."""
    try:
        yield
    except (KeyboardInterrupt, GlifeError, MemoryError, OSError):
        with defer_interrupts():
            writer.keep_partial()
        raise


def nearest_gif_fps(fps: float) -> float:
    """Return the nearest frame rate that a GIF can have."""
    centiseconds = round(100 / min(fps, MAX_GIF_FPS))
    return 100 / centiseconds


def playable_fps(fps: float, output_format: OutputFormat) -> float:
    """Return the nearest frame rate that the format can have, with a notice if that differs."""
    playable = nearest_gif_fps(fps) if output_format == "gif" else fps
    if abs(playable - fps) > _FPS_TOLERANCE * fps:
        log_warning(f"a GIF cannot hold {fps:g} frames a second, so it has {playable:.4g}")
    return playable


def encoded_size(size: Size, output_format: OutputFormat) -> Size:
    """Return the size that frames have in the file. An MP4's sides are rounded up to be even."""
    if output_format != "mp4":
        return size
    width, height = size
    return width + width % 2, height + height % 2


def save_png(
    path: Path, frame: Frame, palette: NDArray[np.uint8], permissions: int | None = None
) -> None:
    """Write one frame as a PNG file. A new file gets `permissions`, if they are given."""
    from PIL import Image

    image = Image.fromarray(frame)
    image.putpalette(palette[:, :3].tobytes())
    if path.exists():
        permissions = None
    with atomic_write(path, private=permissions is not None) as temporary:
        image.save(temporary, "PNG")
        if permissions is not None:
            temporary.chmod(permissions)


class StillWriter(FrameWriter):
    """The frame writer for a single PNG file.

    The picture may be the end of a long run, so if its file cannot be written, it is saved under
    another name.
    """

    def __init__(self, destination: Destination, palette: NDArray[np.uint8]) -> None:
        self._destination = destination
        self._palette = palette

    def add(self, frame: Frame) -> None:
        def save(file: Path) -> None:
            self._destination.require_replaceable(file)
            save_png(file, frame, self._palette)

        save_with_fallback(save, self._destination.path, "partial")
        self._destination.remember_output(self._destination.path)

    def finish(self) -> Path:
        return self._destination.path

    def keep_partial(self) -> None:
        """Do nothing, since the file is either whole or not begun."""

    def abandon(self) -> None:
        """Do nothing, since there is no temporary file."""


class NumberedFramesWriter(FrameWriter):
    """The frame writer for a series of numbered PNG files, which replaces any earlier series.

    The earlier frames are deleted as soon as the first new one is written. So the series is never a
    mixture of two recordings, even if the process is killed, and a recording that fails at once
    leaves the old series whole.
    """

    def __init__(self, destination: Destination, palette: NDArray[np.uint8]) -> None:
        self._destination = destination
        self._palette = palette
        self._frame_count = 0
        self._is_closed = False
        self._permissions: int | None = None  # Those of the earlier frames, if they were private.
        self._foreign_files: set[Path] = set()  # Files in the series that were not its own output.

    def add(self, frame: Frame) -> None:
        file = self._destination.frame_file(self._frame_count)
        try:
            self._destination.require_replaceable(file)
            save_png(file, frame, self._palette, self._permissions)
        except GlifeError as error:
            self._close_series()
            if not self._frame_count:
                raise
            raise ResourceError(f"{error}. Kept {self._describe_written_frames()}") from error
        self._destination.remember_output(file)
        self._foreign_files.discard(file)
        self._frame_count += 1
        if self._frame_count == 1:
            self._delete_earlier_frames()

    def finish(self) -> Path:
        self._close_series()
        return self._destination.path

    def keep_partial(self) -> None:
        if self._frame_count and not self._is_closed:
            self._close_series()
            log_warning(f"kept {self._describe_written_frames()}")

    def abandon(self) -> None:
        """Do nothing, since each file was whole when it was written."""

    def _describe_written_frames(self) -> str:
        """Return a phrase that says how many frames were written, and where."""
        first = self._destination.frame_file(0)
        last = self._destination.frame_file(self._frame_count - 1)
        if first == last:
            return f"the first frame in {first}"
        return f"the first {self._frame_count:,} frames in {first} to {last.name}"

    def _delete_earlier_frames(self) -> None:
        """Delete the frames that this command wrote to the same series in an earlier run.

        Note their permissions for the new frames, and note the series' other files, which are kept.
        """
        first = self._destination.frame_file(0)
        common_permissions = 0o666
        for file in self._destination.existing_files():
            if file != first and not self._destination.is_own_output(file):
                self._foreign_files.add(file)
                continue
            try:
                common_permissions &= file.stat().st_mode
                if file != first:
                    file.unlink()
            except OSError as error:
                raise write_error(file, error) from error
        if not common_permissions & stat.S_IROTH:
            self._permissions = common_permissions | OWNER_ONLY

    def _close_series(self) -> None:
        """Mark the series as ended.

        With --force, also rename any files that this command did not write and that are numbered
        past the last frame, so that they do not pass for frames of this recording.
        """
        leftovers = sorted(filter(Path.exists, self._foreign_files))
        self._foreign_files = set()
        self._is_closed = True
        if leftovers and self._destination.force:
            renamed = [_rename_out_of_series(file) for file in leftovers]
            more = f" and {len(renamed) - 1:,} more" if len(renamed) > 1 else ""
            log_warning(
                f"renamed the files that were numbered past the last frame: {renamed[0]}{more}"
            )


def _rename_out_of_series(file: Path) -> Path:
    """Give the file an unused name that has "old" in it, and return that."""

    def rename(name: Path) -> None:
        try:
            file.replace(name)
        except OSError as error:
            raise write_error(name, error) from error

    return save_fallback_copy(rename, file, "old")
