"""Keep on the GPU a *history* of the last few frames, for effects that depend on time.

The effects are *trails* where cells have died, colouring cells by *age*, and highlighting *change*
in a zoomed-out view. The history has a texel for each *square*: a group of 2^n x 2^n cells that is
about a pixel wide. The *density texture* has each square's population in the current frame.

Only what was in view is known, and only as finely as it was drawn. So zooming in drops any history
that would look pixelated. A move to a mostly new area drops all the history, so that no seam shows.
"""

from typing import NamedTuple

import moderngl
import numpy as np

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine import Drawable
from glife.gl import Device, Surface
from glife.render.regions import SquareGrid

TRAIL_FRAMES = 24  # The number of frames that a trail lasts.
_MAX_COMPARED_FRAMES = 4  # Change is detected against a frame that is at most this far back.
_FADE_IN_FRAMES = 8  # The frames over which the effects fade in, after the history is cleared.
# The widest that an old frame's squares may be on screen, in pixels, for its trails to be kept.
_MAX_TRAIL_SQUARE_PIXELS = 2.0
# The same limit for change, which only tints live cells and so may be coarser.
_MAX_CHANGE_SQUARE_PIXELS = 12.0
# Two fractions of the current view that the last frame also showed. Below the first the history is
# dropped, above the second it is kept whole, and in between it is faded.
_OVERLAP_RANGE = 0.55, 0.85
# In place of a generation's parity (0 or 1), this means that no earlier frame can be compared.
_NO_PARITY = -1


class FrameInfo(NamedTuple):
    """A record of which cells one frame showed, and how finely."""

    generation: int
    # A counter that goes up whenever the squares are recounted from cells that may have changed.
    count_revision: int
    squares: SquareGrid  # The squares in view.
    zoom: float  # In pixels per cell.
    live_boxes: Ints | None  # Boxes round the live cells, or None if they are not known.
    counts_complete: bool  # Whether every square's population was up to date.

    def has_same_cells(self, other: "FrameInfo") -> bool:
        """Return whether the universe was the same in both frames, wherever the camera was."""
        return self.generation == other.generation and self.count_revision == other.count_revision

    def has_same_view(self, other: "FrameInfo") -> bool:
        """Return whether both frames showed the same squares at the same zoom."""
        return self.squares == other.squares and self.zoom == other.zoom


class _History(NamedTuple):
    """A history texture, and the frames that went into it."""

    surface: Surface
    frames: tuple[FrameInfo, ...]  # One for each generation shown, the latest first.


class HistoryBuffer:
    """A double-buffered texture that holds each square's trail, and how lately it changed.

    `drawable` is the universe that is drawn.
    """

    def __init__(self, device: Device, drawable: Drawable) -> None:
        self._device = device
        self._drawable = drawable
        self._surfaces = Surface(device, 4, "f1"), Surface(device, 4, "f1")
        self._current: _History | None = None
        # While only the camera moves, each frame is resampled from this, not from the frame before.
        self._before_camera_move: _History | None = None
        self._has_trails = False
        # The generation of a pattern that the camera has moved over, but that has not yet run.
        self._unstepped_generation: int | None = None

    @property
    def texture(self) -> moderngl.Texture | None:
        """The latest history texture, or None if the history is empty."""
        return self._current.surface.texture if self._current else None

    @property
    def fade_in(self) -> float:
        """A factor that rises from 0 to 1 over the first frames, so that colour comes gradually."""
        if not self._current:
            return 0.0
        return min(len(self._current.frames) / _FADE_IN_FRAMES, 1.0)

    def live_boxes(self) -> Ints | None:
        """Return boxes round every cell that the history holds, or None if they are not known."""
        assert self._current is not None
        frames = self._current.frames
        if not self._has_trails:
            frames = frames[: _MAX_COMPARED_FRAMES + 1]
        known = [frame.live_boxes for frame in frames if frame.live_boxes is not None]
        return np.concatenate(known, axis=1) if len(known) == len(frames) else None

    def clear(self) -> None:
        """Empty the history."""
        self._current = None
        self._before_camera_move = None

    def release(self) -> None:
        """Free the textures."""
        for surface in self._surfaces:
            surface.release()

    def add_frame(self, densities: Surface, frame: FrameInfo, with_trails: bool) -> bool:
        """Update the history from a frame's density texture, and return whether to draw with it.

        Unless `with_trails`, the history serves only to highlight change.
        """
        if not with_trails and self._detect_move_before_first_step(frame):
            self.clear()
            return False
        went_back = self._current and self._current.frames[0].generation > frame.generation
        if went_back or with_trails != self._has_trails:
            self.clear()
        only_camera_moved = False
        if self._current and frame.has_same_cells(self._current.frames[0]):
            if frame.has_same_view(self._current.frames[0]):
                return True
            only_camera_moved = True

        history = self._before_camera_move if only_camera_moved else self._current
        source, old_frames = history or _History(self._surfaces[0], ())
        target = self._surfaces[1] if source is self._surfaces[0] else self._surfaces[0]
        previous = old_frames[0] if old_frames else frame
        advanced = frame.generation > previous.generation
        kept_frames = old_frames[: TRAIL_FRAMES - 1] if advanced else old_frames[1:]
        self._current = _History(target, (frame, *kept_frames))
        self._has_trails = with_trails
        if only_camera_moved:
            compared_parity = _NO_PARITY
        else:
            compared_parity = _parity_to_compare(frame, old_frames, with_trails)
            self._before_camera_move = self._current

        level, rect = frame.squares
        old_level, old_rect = previous.squares
        scale = 2.0 ** (level - old_level)
        offset = rect.x * scale - old_rect.x, rect.y * scale - old_rect.y
        source.reserve(1, 1)
        target.reserve(*frame.squares.size)
        patches = frame.squares.patches(self.live_boxes())
        if patches is not None:
            target.clear()
        shader = self._device.shader("patch.vert", "history.frag", TRAIL_FRAMES=TRAIL_FRAMES)
        shader.fill_patches(
            target,
            frame.squares.size,
            patches,
            densities=densities.texture,
            previous=source.texture,
            previousSize=previous.squares.size if old_frames else (0, 0),
            offset=tuple(np.clip(offset, -1e6, 1e6)),
            scale=min(scale, 1e3),
            advanced=advanced,
            oddGeneration=bool(frame.generation % 2),
            comparedParity=compared_parity,
            sharpFrames=(
                _count_sharp_frames(frame, old_frames, _MAX_TRAIL_SQUARE_PIXELS),
                _count_sharp_frames(frame, old_frames, _MAX_CHANGE_SQUARE_PIXELS),
            ),
            keptFraction=self._fraction_to_keep(frame.squares, previous.squares),
        )
        return True

    def _detect_move_before_first_step(self, frame: FrameInfo) -> bool:
        """Return whether the camera has moved while only one generation has been shown.

        There is then no change to highlight. The answer stays True until the generation changes.
        """
        latest, *earlier = self._current.frames if self._current else (frame,)
        only_one_generation = not earlier and latest.generation == frame.generation
        if only_one_generation and latest.squares != frame.squares:
            self._unstepped_generation = frame.generation
        elif self._unstepped_generation != frame.generation:
            self._unstepped_generation = None
        return self._unstepped_generation is not None

    def _fraction_to_keep(self, squares: SquareGrid, old_squares: SquareGrid) -> float:
        """Return how strongly the history is kept, from 0 to 1, by how much the views overlap."""

        def overlap_within(area: Rect | None) -> float:
            in_view = squares.cells.intersection(area) if area else None
            if in_view is None:
                return 1.0
            known = in_view.intersection(old_squares.cells)
            return known.width * known.height / (in_view.width * in_view.height) if known else 0.0

        if overlap_within(squares.cells) >= _OVERLAP_RANGE[1]:
            return 1.0
        return float(np.interp(overlap_within(self._drawable.bounds), _OVERLAP_RANGE, (0, 1)))


def _parity_to_compare(
    frame: FrameInfo, old_frames: tuple[FrameInfo, ...], with_trails: bool
) -> int:
    """Return the parity of the earlier generation against which to detect change, or `_NO_PARITY`.

    The history keeps a checksum of each square for the last even and the last odd generation.
    Generations of equal parity are compared, so that blinkers count as still. But when the ages of
    single cells are shown, the comparison is with the latest frame, whatever its parity. They are
    shown `with_trails`, if a square is one cell.
    """
    shows_cell_ages = with_trails and frame.squares.level == 0
    for old in old_frames[:_MAX_COMPARED_FRAMES]:
        edited = old.generation == frame.generation
        if edited and not (with_trails and old.counts_complete):
            break
        if shows_cell_ages or (frame.generation - old.generation) % 2 == 0:
            return old.generation % 2
    return _NO_PARITY


def _count_sharp_frames(
    frame: FrameInfo, old_frames: tuple[FrameInfo, ...], max_square_pixels: float
) -> int:
    """Count the latest old frames that are fine enough to keep at `frame`'s zoom.

    A frame is too coarse if its squares are larger than `frame`'s, and are now wider than
    `max_square_pixels`. If no frame is too coarse, return TRAIL_FRAMES + 1.
    """
    for count, old in enumerate(old_frames):
        level = old.squares.level
        if level > frame.squares.level and 2**level * frame.zoom > max_square_pixels:
            return count
    return TRAIL_FRAMES + 1
