"""The one way a universe becomes pixels, for the window and for recordings alike.

Whatever is drawn counts its cells in squares of about a pixel, and present.frag colours those.
Shaders see only offsets from the view, so cell 2^50 is as sharp as cell 0.
"""

import collections
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.grid import Ints
from glife.engine import Drawable
from glife.gl import Device, Screen, Surface
from glife.render.camera import Camera, Size
from glife.render.colours import Colouring, colouring_for
from glife.render.patches import patches
from glife.render.themes import Theme

TRAIL_MEMORY = 24  # Pictures.
_GRID_FROM, _GRID_FULL = 4.0, 10.0  # Pixels a cell, before scaling for the display.


@dataclass(frozen=True)
class Look:
    theme: Theme
    grid: bool = False
    tenths: bool = False  # Stronger lines every ten cells.
    scale: float = 1.0  # Of the display.


class Renderer:
    """A `live` renderer trades a little sharpness from afar, and brief staleness, for time."""

    def __init__(self, device: Device, subject: Drawable, *, live: bool = False) -> None:
        self._device, self._subject = device, subject
        hurried = live and device.software
        self._finest = 1.0 if hurried else 0.5  # The smallest square, in pixels.
        self._most_recounted = (4096 if hurried else 2**17) if live else None
        self._source = subject.densities()
        self._densities = Surface(device, 1, "f4")
        self._history = [Surface(device, 4, "f1"), Surface(device, 4, "f1")]
        self._palette, self._frame = Surface(device, 4, "f1"), Surface(device, 1, "f1")
        self._nearest = Surface(device, 1, "f1")
        self._theme: Theme | None = None
        self._colouring: Colouring | None = None
        self._counted: tuple[int, int, Rect] | None = None  # Revision, level and squares.
        self._remembered: tuple[int, int, Rect] | None = None  # Generation, level and squares.
        self._boxes: Ints | None = None  # Round the cells that were last counted.
        self._trail_boxes: collections.deque[Ints | None] = collections.deque(maxlen=TRAIL_MEMORY)
        self.up_to_date = True

    def show(self, screen: Screen, camera: Camera, look: Look) -> None:
        with self._device:
            self._draw(screen, screen.size, camera, look)

    def picture(self, size: Size, camera: Camera, look: Look) -> NDArray[np.uint8]:
        """A frame as [y, x] indices into the theme's palette."""
        with self._device:
            self._frame.reserve(*size)
            self._draw(self._frame, size, camera, look)
            return self._frame.read(*size)[:, :, 0]

    def forget(self) -> None:
        """Drop the trails, after a jump in time."""
        self._remembered = None
        self._trail_boxes.clear()

    def release(self) -> None:
        with self._device:
            for surface in (
                self._densities,
                *self._history,
                self._palette,
                self._nearest,
                self._frame,
            ):
                surface.release()
            self._source.release()

    def _draw(self, target: Screen | Surface, size: Size, camera: Camera, look: Look) -> None:
        device, theme = self._device, look.theme
        # Large frames make do with coarser squares, to keep the densities within a texture.
        finest = max(self._finest, max(size) / (min(device.max_side, 8200) - 8))
        level = max(0, math.ceil(math.log2(finest / camera.zoom) - 1e-9))
        pixel = 1 / (camera.zoom * 2**level)
        left, top = (value / 2**level for value in camera.point_at(0, 0, size))
        extent = (math.ceil(side * pixel) + 4 for side in size)
        squares = Rect(math.floor(left) - 1, math.floor(top) - 1, *extent)
        self._dress(theme)
        colouring = self._colouring
        recounted, trails = self._count(level, squares), bool(theme.ages) and not colouring
        if not trails:
            self.forget()
        elif recounted or not self._remembered or self._remembered[0] != self._subject.generation:
            self._remember(level, squares)

        closeness = (camera.zoom / look.scale - _GRID_FROM) / (_GRID_FULL - _GRID_FROM)
        grid = min(max(closeness, 0.0), 1.0) if look.grid else 0.0
        screen = target if isinstance(target, Screen) else None
        uniforms = {
            "densities": self._densities.texture,
            "history": self._history[0].texture if trails else None,
            "nearest": self._nearest.texture if colouring else None,
            "ground": tuple(colouring.states[0].tolist()) if colouring else None,
            "palette": self._palette.texture,
            "corner": (screen.corner[0], screen.corner[1] + size[1]) if screen else (0, 0),
            "origin": (float(left - squares.x), float(top - squares.y)),
            "pixel": pixel,
            "toDensity": 4.0**-level,
            "farness": min(max(-math.log2(camera.zoom) / 2.5, 0.0), 1.0),
            "board": self._board(camera, size),
            "borderWidth": max(1.0, round(1.5 * look.scale)),
            "gridShades": (0.45 * grid, grid if look.tenths else 0.45 * grid),
            "gridPhase": (squares.x % 10, squares.y % 10),
        }

        def present(taps: int, corners: NDArray[np.int32] | None) -> None:
            variant = {"TAPS": taps, "HISTORY": int(trails), "INDEXED": int(not screen)}
            shader = device.shader(
                "patch.vert", "present.frag", STATES=int(bool(colouring)), **variant
            )
            shader.fill_patches(target, size, corners, **uniforms)

        lively = patches(self._shown_boxes(), camera.point_at(0, 0, size), camera.zoom, size)
        if lively is not None:
            if isinstance(target, Surface) and not grid and not self._subject.topology.bounded:
                target.clear()
            else:
                present(0, None)
            if screen:
                lively[:, 1] = size[1] - lively[:, 1]
        present(2 if pixel <= 1 else 3, lively)

    def _dress(self, theme: Theme) -> None:
        colouring = colouring_for(theme, self._subject.rule)
        if theme is self._theme and colouring is self._colouring:
            return
        self._palette.write((colouring or theme).palette[None])
        if colouring:
            self._nearest.write(colouring.nearest)
        if colouring or self._colouring:
            self._densities.release()
            self._densities, self._counted = (
                Surface(self._device, 4 if colouring else 1, "f4"),
                None,
            )
        self._theme, self._colouring = theme, colouring

    def _shown_boxes(self) -> Ints | None:
        """Round the live cells and their trails."""
        known = [boxes for boxes in (self._boxes, *self._trail_boxes) if boxes is not None]
        return np.concatenate(known, axis=1) if len(known) > len(self._trail_boxes) else None

    def _count(self, level: int, squares: Rect) -> bool:
        wanted = self._source.revision, level, squares
        if wanted == self._counted and self.up_to_date:
            return False
        self._boxes = self._source.live_boxes()
        lively = _square_patches(self._boxes, level, squares)
        if self._colouring:
            self._source.tint(self._densities, level, squares, lively, self._colouring.states)
        self.up_to_date = bool(self._colouring) or self._source.count(
            self._densities, level, squares, lively, self._most_recounted
        )
        self._counted = wanted
        return True

    def _remember(self, level: int, squares: Rect) -> None:
        now = self._subject.generation
        if self._remembered and self._remembered[0] > now:
            self.forget()
        then, old_level, old = self._remembered or (now, level, squares._replace(width=0, height=0))
        scale = 2.0 ** (level - old_level)
        before, after = self._history
        before.reserve(1, 1)
        after.reserve(squares.width, squares.height)
        if now == then and self._trail_boxes:
            self._trail_boxes.pop()
        self._trail_boxes.append(self._boxes)
        if (lively := _square_patches(self._shown_boxes(), level, squares)) is not None:
            after.clear()
        self._device.shader("patch.vert", "history.frag", MEMORY=TRAIL_MEMORY).fill_patches(
            after,
            (squares.width, squares.height),
            lively,
            densities=self._densities.texture,
            before=before.texture,
            beforeSize=(old.width, old.height),
            offset=tuple(
                np.clip([squares.x * scale - old.x, squares.y * scale - old.y], -1e6, 1e6)
            ),
            scale=min(scale, 1e3),
            advanced=now > then,
        )
        self._history, self._remembered = [after, before], (now, level, squares)

    def _board(self, camera: Camera, size: Size) -> tuple[float, ...]:
        """Its edges in pixels, rounded outwards so that no cell is hidden."""
        topology = self._subject.topology
        board = topology.rect
        lows = np.floor(np.add(camera.pixel_at(board.x, board.y, size), 1e-3))
        highs = np.ceil(np.add(camera.pixel_at(board.right, board.bottom, size), -1e-3))
        bounded = np.array([topology.width, topology.height]) > 0
        edges = [*np.where(bounded, lows, -np.inf), *np.where(bounded, highs, np.inf)]
        return tuple(np.clip(edges, -1e5, 1e5))


def _square_patches(boxes: Ints | None, level: int, squares: Rect) -> NDArray[np.int32] | None:
    corner = squares.x << level, squares.y << level
    return patches(boxes, corner, 2.0**-level, (squares.width, squares.height))
