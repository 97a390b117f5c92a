"""The renderer, which turns a universe into pixels for the window and for recordings alike.

The engine counts its cells in *squares* of 2^level cells a side, each about a pixel wide. The
populations go into the *density texture*, which the shader present.frag colours. Shaders see only
offsets from the view, so cell 2^50 is as sharp as cell 0.

The *history* records recent frames. A theme uses it to draw *trails* where cells have died, or to
highlight *change* when zoomed out. The *exposure* scales a zoomed-out view's brightness. As in a
camera, it can be *metered* automatically from a sample of the pixels.

A hexagonal camera shears the same squares. Where cells are too small to show as hexagons, each
square is a *brick*: a rectangle, in a row that is shifted by half a square.

`zoom` is in pixels per cell, and `size` is the frame's width and height in pixels.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Rect
from glife.core.alignment import aligned_corner, has_blocks
from glife.core.grid import Ints
from glife.engine import Drawable
from glife.gl import Device, Screen, Surface
from glife.render.camera import Camera, Size
from glife.render.colours import Colouring, colouring_for
from glife.render.exposure import AutoExposure, density_gain, meter_log_exposure
from glife.render.history_buffer import TRAIL_FRAMES, FrameInfo, HistoryBuffer
from glife.render.regions import SquareGrid, patches_covering
from glife.render.themes import Theme

# The values of the #define HISTORY in present.frag, which selects how the history is shown.
_SHOW_NO_HISTORY = 0
_SHOW_TRAILS = 1
_SHOW_CHANGE = 2
# The values of the #define SHAPE in pixels.glsl, which selects the shape of a square on screen.
_SQUARES = 0
_BRICKS = 1
_HEXAGONS = 2
MIN_HEXAGON_ZOOM = 2  # The least zoom at which a hexagonal view draws hexagons, and not bricks.
# The frames that a zoomed-out view must draw before its highlighting of change is complete.
_CHANGE_LEAD_IN_FRAMES = 10

# Grid lines fade in between these zooms, which are multiplied by the display's scale.
_GRID_FADE_START_ZOOM = 4.0
_GRID_FADE_END_ZOOM = 10.0
# The opacity of an ordinary grid line, as a fraction of a major line's.
_MINOR_GRID_STRENGTH = 0.45
_MAJOR_GRID_CELLS = 10  # The cells between major grid lines.
_BLOCK_SIDE = 2  # The cells between them under a Margolus rule, where they show its blocks.
_BORDER_WIDTH_PIXELS = 1.5  # The width of the line round a bounded board.

# The width of the antialiasing filter. A narrower one would show moire.
_FILTER_WIDTH_PIXELS = 2.75
_MAX_DENSITY_TEXTURE_SIDE = 8200  # In texels. A frame that would need more gets larger squares.

# The most changed tiles (of 128 x 128 cells) that an interactive renderer recounts in one frame, on
# a GPU and on a software device. The other tiles wait for later frames.
_MAX_RECOUNTED_TILES = 2**17
_MAX_RECOUNTED_TILES_IN_SOFTWARE = 4096
# The frames between meterings in an interactive renderer. Each metering stalls for a read-back.
_INTERACTIVE_METER_INTERVAL = 4
_MIN_SAMPLE_SPACING_PIXELS = 6  # The least distance between the pixels that are metered.
_MAX_SAMPLES_ACROSS = 160  # About the most metered pixels along the frame's longer side.


@dataclass(frozen=True)
class RenderStyle:
    """The options that decide how a view is drawn: its theme, grid lines and exposure."""

    theme: Theme
    grid: bool = False  # Whether to draw grid lines when zoomed in.
    major_grid_lines: bool = False  # Whether every tenth line, or each block's edge, is stronger.
    display_scale: float = 1.0  # The display's scale, such as 2 on a high-density screen.
    exposure: float | None = None  # The brightness when zoomed out, or None for automatic.

    def lead_in_frames(self, zoom: float) -> int:
        """Return how many warm-up frames must be drawn before trails or change show in full."""
        if self.theme.ages:
            return TRAIL_FRAMES
        return _CHANGE_LEAD_IN_FRAMES if zoom < 1 else 0


class _DensityCacheKey(NamedTuple):
    """Everything on which the contents of the density texture depend."""

    cells_revision: int  # A number that changes whenever the cells do.
    squares: SquareGrid
    zoomed_out: bool  # Whether the zoom is below 1, which changes how states' colours are blended.


class Renderer:
    """An object that draws one universe, and keeps its trails and exposure from frame to frame.

    `drawable` is the universe. An `interactive` renderer trades accuracy for speed: it may be
    briefly out of date, and on a software device it is a little less sharp when zoomed out.
    """

    def __init__(self, device: Device, drawable: Drawable, *, interactive: bool = False) -> None:
        self._device = device
        self._drawable = drawable
        self._density_source = drawable.densities()
        self._min_square_pixels = 0.5
        self._max_recounted_tiles: int | None = None
        self._meter_interval = 1  # In frames.
        if interactive:
            self._max_recounted_tiles = _MAX_RECOUNTED_TILES
            self._meter_interval = _INTERACTIVE_METER_INTERVAL
            if device.is_software:
                self._min_square_pixels = 1.0
                self._max_recounted_tiles = _MAX_RECOUNTED_TILES_IN_SOFTWARE

        self._densities = Surface(device, 1, "f4")
        self._palette = Surface(device, 4, "f1")
        self._palette_lookup = Surface(device, 1, "f1")  # See `Colouring.palette_lookup`.
        self._meter_samples = Surface(device, 1, "f4")
        self._offscreen_frame = Surface(device, 1, "f1")
        self._history = HistoryBuffer(device, drawable)
        self._auto_exposure = AutoExposure()

        # The theme and the state colours whose palette is on the GPU.
        self._theme: Theme | None = None
        self._colouring: Colouring | None = None
        # What the density texture holds. `FrameInfo` describes the last three.
        self._density_cache_key: _DensityCacheKey | None = None
        self._live_boxes: Ints | None = None
        self._counts_complete = True
        self._count_revision = 0
        # The count revision, size and camera at the last metering, and the frames since it changed.
        self._metered_view: tuple[int, Size, Camera] | None = None
        self._unmetered_frames = 0

    @property
    def up_to_date(self) -> bool:
        """Whether drawing the same view again would give the same pixels."""
        is_exposure_final = self._auto_exposure.is_settled and not self._unmetered_frames
        return self._counts_complete and is_exposure_final

    @property
    def auto_exposure(self) -> float:
        """The present value of the automatic exposure."""
        return self._auto_exposure.exposure

    def draw_to_screen(self, screen: Screen, camera: Camera, style: RenderStyle) -> None:
        """Draw a frame in colour to a rectangle of the window."""
        with self._device:
            self._draw(screen, screen.size, camera, style)

    def render_frame(self, size: Size, camera: Camera, style: RenderStyle) -> NDArray[np.uint8]:
        """Draw a frame off screen, and return it as a [y, x] array of palette indices.

        The palette is `palette_for(theme, rule)`.
        """
        with self._device:
            self._offscreen_frame.reserve(*size)
            self._draw(self._offscreen_frame, size, camera, style)
            return self._offscreen_frame.read(*size)[:, :, 0]

    def clear_history(self) -> None:
        """Clear the trails and the record of change, as is needed after a jump in time."""
        self._history.clear()

    def release(self) -> None:
        """Free everything that the renderer holds on the GPU."""
        with self._device:
            self._densities.release()
            self._meter_samples.release()
            self._palette.release()
            self._palette_lookup.release()
            self._offscreen_frame.release()
            self._history.release()
            self._density_source.release()

    def _draw(
        self, target: Screen | Surface, size: Size, camera: Camera, style: RenderStyle
    ) -> None:
        """Update the densities, the history and the exposure, and then colour the target."""
        # A large frame gets coarser squares, to keep the densities within one texture.
        max_side = min(self._device.max_texture_side, _MAX_DENSITY_TEXTURE_SIDE)
        finest_square_pixels = SquareGrid.finest_square_pixels(camera, size, max_side)
        min_square_pixels = max(self._min_square_pixels, finest_square_pixels)
        squares = SquareGrid.for_view(camera, size, min_square_pixels)
        level, rect = squares
        self._upload_palette(style.theme)
        self._update_densities(squares, zoomed_out=camera.zoom < 1)
        history_mode = self._update_history(squares, camera.zoom, style.theme)

        pixel_side = 1 / (camera.zoom * 2**level)  # In squares.
        octaves_out = max(-math.log2(camera.zoom), 0.0)
        taps = _filter_taps(pixel_side, level)
        top_left = camera.point_at(0, 0, size)
        left, top = (value / 2**level for value in top_left)
        filter_uniforms = {
            "densities": self._densities.texture,
            "origin": (float(left - rect.x), float(top - rect.y)),
            "pixelSide": pixel_side,
            "filterWidth": _FILTER_WIDTH_PIXELS * pixel_side,
            "smoothing": min(octaves_out, 1.0),
        }
        if octaves_out and style.exposure is None:
            self._update_auto_exposure(size, camera, level, taps, filter_uniforms)
        else:
            self._auto_exposure.clear()
            self._unmetered_frames = 0
        exposure = style.exposure or self._auto_exposure.exposure

        colouring = self._colouring
        grid_strength = _grid_strength(style, camera.zoom)
        minor_grid_strength = _MINOR_GRID_STRENGTH * grid_strength
        major_grid_strength = grid_strength if style.major_grid_lines else minor_grid_strength
        screen = target if isinstance(target, Screen) else None
        uniforms = filter_uniforms | {
            "history": self._history.texture,
            "palette": self._palette.texture,
            "paletteLookup": self._palette_lookup.texture if colouring else None,
            "background": tuple(colouring.state_colours[0].tolist()) if colouring else None,
            "corner": (screen.corner[0], screen.corner[1] + size[1]) if screen else (0, 0),
            "toDensity": 4.0**-level,
            "zoomedOut": min(2 * octaves_out, 1.0),
            "gain": density_gain(exposure, camera.zoom),
            "changeStrength": self._history.fade_in * min(octaves_out, 1.0),
            "ageUnknown": (1 - self._history.fade_in) * min(octaves_out / 2, 1.0),
            "board": self._board_edges(camera, size, squares),
            "borderWidth": max(1.0, round(_BORDER_WIDTH_PIXELS * style.display_scale)),
            "borderShows": not style.theme.cells_only,
            "gridStrengths": (minor_grid_strength, major_grid_strength),
            **self._major_grid_uniforms(rect),
        }

        def present(taps: int, patches: NDArray[np.int32] | None) -> None:
            shader = self._device.shader(
                "patch.vert",
                "present.frag",
                STATES=int(colouring is not None),
                SHAPE=_shape_for(camera),
                TAPS=taps,
                HISTORY=history_mode,
                INDEXED=int(screen is None),
            )
            shader.fill_patches(target, size, patches, **uniforms)

        boxes = self._history.live_boxes() if history_mode == _SHOW_TRAILS else self._live_boxes
        patches = patches_covering(boxes, top_left, camera.zoom, size, hexagonal=camera.hexagonal)
        if patches is not None:
            is_background_plain = not grid_strength and not self._drawable.topology.bounded
            if isinstance(target, Surface) and is_background_plain:
                target.clear()
            else:
                present(0, None)  # With no taps it draws only the background, grid and border.
            if screen:
                patches[:, 1] = size[1] - patches[:, 1]
        present(taps, patches)

    def _upload_palette(self, theme: Theme) -> None:
        """Send the palette to the GPU, if the theme or the rule's colours have changed."""
        colouring = colouring_for(theme, self._drawable.rule)
        if theme is self._theme and colouring is self._colouring:
            return
        palette = colouring.palette if colouring else theme.palette
        self._palette.write(palette[None])
        if colouring:
            self._palette_lookup.write(colouring.palette_lookup)
        if colouring or self._colouring:  # State colours are summed in the density texture.
            self._densities.release()
            self._densities = Surface(self._device, 4 if colouring else 1, "f4")
            self._density_cache_key = None
        self._theme = theme
        self._colouring = colouring

    def _update_densities(self, squares: SquareGrid, *, zoomed_out: bool) -> None:
        """Count the cells of each square into the density texture, unless it is up to date.

        `zoomed_out` (a zoom below 1) selects the weights that blend a multi-state rule's colours.
        """
        source = self._density_source
        key = _DensityCacheKey(source.revision, squares, zoomed_out)
        if key == self._density_cache_key and self._counts_complete:
            return
        same_cells = (
            self._density_cache_key and self._density_cache_key.cells_revision == key.cells_revision
        )
        if not (same_cells and self._counts_complete):
            self._count_revision += 1
        self._live_boxes = source.live_boxes()
        patches = squares.patches(self._live_boxes)
        if self._colouring:
            colouring = self._colouring
            weights = colouring.zoomed_out_weights if zoomed_out else colouring.zoomed_in_weights
            source.sum_weights(self._densities, *squares, patches, weights)
            self._counts_complete = True
        else:
            self._counts_complete = source.count(
                self._densities, *squares, patches, self._max_recounted_tiles
            )
        self._density_cache_key = key

    def _update_history(self, squares: SquareGrid, zoom: float, theme: Theme) -> int:
        """Add this frame to the history buffer, and return the value of HISTORY to draw with."""
        shows_trails = bool(theme.ages)
        shows_change = bool(theme.changing) and zoom < 1
        if self._colouring or not (shows_trails or shows_change):
            self._history.clear()
            return _SHOW_NO_HISTORY
        frame = FrameInfo(
            self._drawable.generation,
            self._count_revision,
            squares,
            zoom,
            self._live_boxes,
            self._counts_complete,
        )
        if not self._history.add_frame(self._densities, frame, shows_trails):
            return _SHOW_NO_HISTORY
        return _SHOW_TRAILS if shows_trails else _SHOW_CHANGE

    def _update_auto_exposure(
        self, size: Size, camera: Camera, level: int, taps: int, filter_uniforms: dict[str, Any]
    ) -> None:
        """Meter the frame if that is due, or else repeat the last metered value.

        `taps` and `filter_uniforms` set up the same antialiasing filter that draws the frame.
        """
        view = self._count_revision, size, camera
        self._unmetered_frames = 0 if view == self._metered_view else self._unmetered_frames + 1
        if self._unmetered_frames < self._meter_interval and self._auto_exposure.has_readings:
            self._auto_exposure.repeat_reading()
            return
        spacing = max(_MIN_SAMPLE_SPACING_PIXELS, max(size) // _MAX_SAMPLES_ACROSS)
        spacing = min(spacing, *size)
        width, height = (side // spacing for side in size)
        self._meter_samples.reserve(width, height)
        shader = self._device.shader("fill.vert", "meter.frag", SHAPE=_shape_for(camera), TAPS=taps)
        shader.fill(self._meter_samples, (width, height), spacing=spacing, **filter_uniforms)
        densities = self._meter_samples.read(width, height) * 4.0**-level
        self._auto_exposure.add_reading(meter_log_exposure(densities, camera.zoom))
        self._metered_view = view
        self._unmetered_frames = 0

    def _major_grid_uniforms(self, cells: Rect) -> dict[str, Any]:
        """Return the uniforms that place the major grid lines, for a density texture of `cells`."""
        spacing = _MAJOR_GRID_CELLS
        x, y = 0, 0
        if has_blocks(self._drawable.rule):
            spacing = _BLOCK_SIDE
            x, y = aligned_corner(0, 0, self._drawable)
        phase = (cells.x - x) % spacing, (cells.y - y) % spacing
        return {"majorGridCells": spacing, "gridPhase": phase}

    def _board_edges(self, camera: Camera, size: Size, squares: SquareGrid) -> tuple[float, ...]:
        """Return the board's left, top, right and bottom in pixels, rounded so as to hide no cell.

        In a hexagonal view they are in squares of the density texture instead. An unbounded side
        lies far outside the frame.
        """
        topology = self._drawable.topology
        board = topology.rect
        if camera.hexagonal:
            board = board.moved(-squares.cells.x, -squares.cells.y)
            lows = np.array([board.x, board.y]) / 2**squares.level
            highs = np.array([board.right, board.bottom]) / 2**squares.level
        else:
            lows = np.floor(np.add(camera.pixel_at(board.x, board.y, size), 1e-3))
            highs = np.ceil(np.add(camera.pixel_at(board.right, board.bottom, size), -1e-3))
        bounded = np.array([topology.width, topology.height]) > 0
        edges = [*np.where(bounded, lows, -np.inf), *np.where(bounded, highs, np.inf)]
        return tuple(np.clip(edges, -1e5, 1e5))


def _shape_for(camera: Camera) -> int:
    """Return the value of SHAPE with which to draw this camera's view."""
    if not camera.hexagonal:
        return _SQUARES
    return _HEXAGONS if camera.zoom >= MIN_HEXAGON_ZOOM else _BRICKS


def _filter_taps(pixel_side: float, level: int) -> int:
    """Return the antialiasing filter's *taps*: how many squares a pixel reads along each axis.

    `pixel_side` is the width of a pixel, measured in squares of 2^`level` cells a side.
    """
    if pixel_side > 1:
        return math.ceil(_FILTER_WIDTH_PIXELS * pixel_side)
    return 1 if level else 2


def _grid_strength(style: RenderStyle, zoom: float) -> float:
    """Return how strongly the grid lines show at this zoom, from 0 to 1."""
    if not style.grid:
        return 0.0
    past_start = zoom / style.display_scale - _GRID_FADE_START_ZOOM
    return min(max(past_start / (_GRID_FADE_END_ZOOM - _GRID_FADE_START_ZOOM), 0.0), 1.0)
