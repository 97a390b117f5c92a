"""The one way a universe becomes pixels, for the window and for recordings alike.

Whatever is drawn counts its cells in squares of about a pixel, and present.frag colours those.
Shaders see only offsets from the view, so cell 2^50 is as sharp as cell 0.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glife.core.grid import Ints
from glife.engine import Drawable
from glife.gl import Device, Screen, Surface
from glife.render.camera import Camera, Size
from glife.render.colours import Colouring, colouring_for
from glife.render.history import METER_PITCH, TRAIL_MEMORY, Adaptation, Past, Sight, gain, suiting
from glife.render.regions import Squares, patches
from glife.render.themes import Theme

_GRID_FROM, _GRID_FULL = 4.0, 10.0  # Pixels a cell, before scaling for the display.
_NO_HISTORY, _TRAILS, _CHANGE = range(3)  # As in present.frag.
_PICTURES_FOR_CHANGE = 10
_BELL = 2.75  # Pixels. A narrower filter would let a plaid through.
_MOST_SAMPLES = 160  # Across.


@dataclass(frozen=True)
class Look:
    theme: Theme
    grid: bool = False
    tenths: bool = False  # Stronger lines every ten cells.
    scale: float = 1.0  # Of the display.
    exposure: float | None = None  # From afar. None suits it to the scene.

    def lead_in(self, zoom: float) -> int:
        """How many should be drawn before a picture at this zoom, to give it a past."""
        if self.theme.ages:
            return TRAIL_MEMORY
        return _PICTURES_FOR_CHANGE * (zoom < 1)


class Renderer:
    """A `live` renderer trades a little sharpness from afar, and brief staleness, for time."""

    def __init__(self, device: Device, subject: Drawable, *, live: bool = False) -> None:
        self._device, self._subject = device, subject
        hurried = live and device.software
        self._finest = 1.0 if hurried else 0.5  # The smallest square, in pixels.
        self._most_recounted = (4096 if hurried else 2**17) if live else None
        self._source = subject.densities()
        self._densities = Surface(device, 1, "f4")
        self._past, self._adaptation = Past(device, subject), Adaptation()
        self._palette, self._frame = Surface(device, 4, "f1"), Surface(device, 1, "f1")
        self._nearest, self._samples = Surface(device, 1, "f1"), Surface(device, 1, "f4")
        self._theme: Theme | None = None
        self._colouring: Colouring | None = None
        self._counted: tuple[int, Squares, bool] | None = None  # The revision, and if far.
        self._boxes: Ints | None = None  # Round the cells that were last counted.
        self._complete, self._edition = True, 0
        self._metered: object = None
        self._unmetered, self._meters_every = 0, 4 if live else 1  # Reading back stalls a frame.

    @property
    def up_to_date(self) -> bool:
        """Whether drawing again would give the same picture."""
        return self._complete and self._adaptation.settled and not self._unmetered

    @property
    def exposure(self) -> float:
        """The automatic one, as it stands."""
        return self._adaptation.exposure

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
        self._past.forget()

    def release(self) -> None:
        with self._device:
            for surface in (
                self._densities,
                self._samples,
                self._palette,
                self._nearest,
                self._frame,
            ):
                surface.release()
            self._past.release()
            self._source.release()

    def _draw(self, target: Screen | Surface, size: Size, camera: Camera, look: Look) -> None:
        device, theme = self._device, look.theme
        # Large frames make do with coarser squares, to keep the densities within a texture.
        finest = max(self._finest, max(size) / (min(device.max_side, 8200) - 8))
        squares = Squares.under(camera, size, finest)
        level, rect = squares
        pixel, octaves = 1 / (camera.zoom * 2**level), max(-math.log2(camera.zoom), 0.0)
        left, top = (value / 2**level for value in camera.point_at(0, 0, size))
        self._dress(theme)
        self._count(squares, far=camera.zoom < 1)
        colouring, history = self._colouring, self._remember(squares, camera.zoom, theme)
        taps = math.ceil(_BELL * pixel) if pixel > 1 else 1 if level else 2
        sampling = {
            "densities": self._densities.texture,
            "origin": (float(left - rect.x), float(top - rect.y)),
            "pixel": pixel,
            "bell": _BELL * pixel,
            "even": min(octaves, 1.0),
        }
        if octaves and look.exposure is None:
            self._meter(size, camera, level, taps, sampling)
        else:
            self._adaptation.forget()
            self._unmetered = 0
        exposure = look.exposure or self._adaptation.exposure

        closeness = (camera.zoom / look.scale - _GRID_FROM) / (_GRID_FULL - _GRID_FROM)
        grid = min(max(closeness, 0.0), 1.0) if look.grid else 0.0
        screen = target if isinstance(target, Screen) else None
        uniforms = sampling | {
            "history": self._past.texture,
            "nearest": self._nearest.texture if colouring else None,
            "ground": tuple(colouring.states[0].tolist()) if colouring else None,
            "palette": self._palette.texture,
            "corner": (screen.corner[0], screen.corner[1] + size[1]) if screen else (0, 0),
            "toDensity": 4.0**-level,
            "farness": min(2 * octaves, 1.0),
            "gain": gain(exposure, camera.zoom),
            "warmth": self._past.warmth * min(octaves, 1.0),
            "unknown": (1 - self._past.warmth) * min(octaves / 2, 1.0),
            "board": self._board(camera, size),
            "borderWidth": max(1.0, round(1.5 * look.scale)),
            "gridShades": (0.45 * grid, grid if look.tenths else 0.45 * grid),
            "gridPhase": (rect.x % 10, rect.y % 10),
        }

        def present(taps: int, corners: NDArray[np.int32] | None) -> None:
            variant = {"TAPS": taps, "HISTORY": history, "INDEXED": int(not screen)}
            shader = device.shader(
                "patch.vert", "present.frag", STATES=int(bool(colouring)), **variant
            )
            shader.fill_patches(target, size, corners, **uniforms)

        boxes = self._past.boxes() if history == _TRAILS else self._boxes
        lively = patches(boxes, camera.point_at(0, 0, size), camera.zoom, size)
        if lively is not None:
            if isinstance(target, Surface) and not grid and not self._subject.topology.bounded:
                target.clear()
            else:
                present(0, None)
            if screen:
                lively[:, 1] = size[1] - lively[:, 1]
        present(taps, lively)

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

    def _count(self, squares: Squares, *, far: bool) -> None:
        wanted = self._source.revision, squares, far
        if wanted == self._counted and self._complete:
            return
        if not self._complete or not self._counted or self._counted[0] != wanted[0]:
            self._edition += 1
        self._boxes = self._source.live_boxes()
        lively = squares.patches(self._boxes)
        if colouring := self._colouring:
            weights = colouring.far_weights if far else colouring.near_weights
            self._source.tint(self._densities, *squares, lively, weights)
        self._complete = bool(self._colouring) or self._source.count(
            self._densities, *squares, lively, self._most_recounted
        )
        self._counted = wanted

    def _remember(self, squares: Squares, zoom: float, theme: Theme) -> int:
        """What the picture shows of the past."""
        if self._colouring or not (theme.ages or (theme.changing and zoom < 1)):
            self._past.forget()
            return _NO_HISTORY
        generation = self._subject.generation
        now = Sight(generation, self._edition, squares, zoom, self._boxes, self._complete)
        if not self._past.take_in(self._densities, now, trails=bool(theme.ages)):
            return _NO_HISTORY
        return _TRAILS if theme.ages else _CHANGE

    def _meter(
        self, size: Size, camera: Camera, level: int, taps: int, sampling: dict[str, Any]
    ) -> None:
        scene = self._edition, size, camera
        self._unmetered = 0 if scene == self._metered else self._unmetered + 1
        if self._unmetered < self._meters_every and self._adaptation.begun:
            self._adaptation.note(None)
            return
        pitch = max(METER_PITCH, max(size) // _MOST_SAMPLES)
        pitch = min(pitch, *size)
        width, height = (side // pitch for side in size)
        self._samples.reserve(width, height)
        shader = self._device.shader("fill.vert", "meter.frag", TAPS=taps)
        shader.fill(self._samples, (width, height), pitch=pitch, **sampling)
        densities = self._samples.read(width, height) * 4.0**-level
        self._adaptation.note(suiting(densities, camera.zoom))
        self._metered, self._unmetered = scene, 0

    def _board(self, camera: Camera, size: Size) -> tuple[float, ...]:
        """Its edges in pixels, rounded outwards so that no cell is hidden."""
        topology = self._subject.topology
        board = topology.rect
        lows = np.floor(np.add(camera.pixel_at(board.x, board.y, size), 1e-3))
        highs = np.ceil(np.add(camera.pixel_at(board.right, board.bottom, size), -1e-3))
        bounded = np.array([topology.width, topology.height]) > 0
        edges = [*np.where(bounded, lows, -np.inf), *np.where(bounded, highs, np.inf)]
        return tuple(np.clip(edges, -1e5, 1e5))
