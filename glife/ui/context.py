"""The state that all panels share: the editor, the window's layout, and the frame scheduler.

The *canvas* is the area that shows the cells, and a *card* is a small box of widgets that floats
over it. While two tabs are compared, each has a *pane* of that area. An *action* is one of the
editor's commands, known by a name such as "undo". A *job* is a long task, such as opening a file,
that is done a little in each frame. The *compact* layout is for a frame as small as a phone's.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor import Actions, Capture, Editor, Storyboard
from glife.editor.messages import Messages
from glife.editor.tab import Tab
from glife.render import Size, Theme
from glife.render.colours import theme_for
from glife.render.renderer import MIN_HEXAGON_ZOOM
from glife.ui import style
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.keys import KeyTable, key_table_for

Point = tuple[float, float]

_PROGRESS_DELAY_SECONDS = 0.4  # How long a job runs before the panels show it.
# A `ThrottledValue` that is computed within this time is never allowed to go stale.
_MAX_UNTHROTTLED_SECONDS = 0.004
# A slower value is not computed again until this many times its computing time has passed.
_THROTTLE_FACTOR = 10
# The furthest from the canvas, in pixels, that a point is drawn, since imgui's floats have 32 bits.
_MAX_PIXEL_OFFSET = 1e5

# A frame that is narrower or shorter than this, in logical pixels, gets the compact layout.
_MIN_FULL_WIDTH = 640
_MIN_FULL_HEIGHT = 480
_MIN_DIALOG_HEIGHT = 600  # Every dialog fits in a frame of this height, unless it is compact.

_T = TypeVar("_T")
_Number = TypeVar("_Number", int, float)


def clamp(value: _Number, low: _Number, high: _Number) -> _Number:
    """Return the number from `low` to `high` that is nearest to `value`."""
    return min(max(value, low), high)


class Pane(NamedTuple):
    """A tab that is on screen, and the part of the window that shows its cells."""

    tab: Tab
    rect: Rect


class ThrottledValue(Generic[_T]):
    """A cached value that is allowed to go stale for a while if it is slow to compute."""

    def __init__(self) -> None:
        self._cached: tuple[object, _T] | None = None  # The last key, and its value.
        self._refresh_at = 0.0  # The earliest time at which it may be computed again.
        self.refresh_in: float | None = None  # Seconds until then, if `get` gave a stale value.

    def get(self, key: object, compute: Callable[[], _T]) -> _T:
        """Return the cached value, or `compute()` if the cache key `key` has changed.

        After a slow computation, the old value is still returned for a while.
        """
        self.refresh_in = None
        started = time.monotonic()
        if self._cached:
            cached_key, value = self._cached
            if cached_key == key:
                return value
            if started < self._refresh_at:
                self.refresh_in = self._refresh_at - started
                return value
        value = compute()
        self._cached = key, value
        duration = time.monotonic() - started
        if duration > _MAX_UNTHROTTLED_SECONDS:
            self._refresh_at = started + duration * _THROTTLE_FACTOR
        return value


class FrameScheduler:
    """The panels' requests about timing: what to call after this frame, and when to draw again."""

    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self._deferred: list[Callable[[], object]] = []
        self.input_hold_frames = 0  # Frames until clicks and keys are handled again.
        self.redraw_timeout = 0.0  # Seconds until something on the panels changes by itself.

    def begin_frame(self) -> None:
        """Clear the last frame's `redraw_in` requests, and count off one frame of `hold_input`."""
        self.redraw_timeout = math.inf
        self.input_hold_frames = max(self.input_hold_frames - 1, 0)

    def hold_input(self, frames: int) -> None:
        """Keep clicks and keys queued for this many frames, while a dialog opens or closes."""
        self.input_hold_frames = frames

    def defer(self, callback: Callable[[], object]) -> None:
        """Have `callback` called once the frame has been built.

        Anything that can raise must be deferred, because imgui cannot survive a missed `end()`.
        """
        self._deferred.append(callback)

    def run_deferred(self) -> bool:
        """Call the deferred callbacks, and show their errors. Return whether there were any."""
        callbacks = self._deferred
        self._deferred = []
        for callback in callbacks:
            with self._messages.report_errors():
                callback()
        return bool(callbacks)

    def redraw_in(self, seconds: float) -> None:
        """Ask for another frame within this many seconds."""
        self.redraw_timeout = min(self.redraw_timeout, seconds)

    def get_throttled(
        self, throttled: ThrottledValue[_T], key: object, compute: Callable[[], _T]
    ) -> _T:
        """Return `throttled.get(key, compute)`, and ask for a later frame if that is stale."""
        value = throttled.get(key, compute)
        if throttled.refresh_in is not None:
            self.redraw_in(throttled.refresh_in)
        return value


class UiContext:
    """The editor, its actions, the style and this frame's layout, which every panel is given.

    Rectangles and points are in framebuffer pixels from the window's top-left corner. Constant
    sizes are in logical pixels, which `px` multiplies by the display's scale. `capture` takes
    screenshots and live recordings, and `storyboard` edits the keyframes of a scripted recording.
    """

    def __init__(
        self,
        editor: Editor,
        actions: Actions,
        capture: Capture,
        storyboard: Storyboard,
        imgui_renderer: ImguiRenderer,
    ) -> None:
        self.editor = editor
        self.actions = actions
        self.capture = capture
        self.storyboard = storyboard
        self.imgui_renderer = imgui_renderer
        self.scheduler = FrameScheduler(editor.messages)

        self.scale = 0.0  # Framebuffer pixels per logical pixel.
        self.bold_font = style.add_fonts()
        self._styled_for: tuple[Theme, float, bool] | None = None  # With `is_compact`.
        self._size: Size = 0, 0
        self.was_resized = False  # Whether this frame differs in size from the last.
        self.is_compact = False
        self.is_narrow = False  # Whether it is compact for lack of width, as on an upright phone.
        self.dialogs_may_scroll = False

        # Where the cells are drawn, from left to right.
        self.panes: Sequence[Pane] = [Pane(editor.tab, Rect(0, 0, *editor.tab.viewport.size))]
        self.minimap: Rect | None = None  # None while it is hidden.
        self.bottom_cards_top = math.inf  # The top of the cards at the bottom of the canvas.
        self.top_cards_bottom = -math.inf  # The bottom of the cards at the top of the canvas.
        self.is_popup_open = False  # A menu or a dialog has the mouse and the keys.
        self._window_rects: list[Rect] = []  # This frame's panels and cards.
        self._veil_rects: list[Rect] = []  # This frame's dimmed parts of the canvas.
        self._handle_rects: list[Rect] = []  # This frame's draggable things on the canvas.
        self._context_menu_requested = False
        self._last_tooltip = ""

    # The frame.

    def update_style(self, scale: float) -> None:
        """Set imgui's style and `self.colours`, if the scale, theme or layout has changed.

        `scale` is the framebuffer pixels per logical pixel.
        """
        theme = self.editor.appearance.theme
        if self._styled_for != (theme, scale, self.is_compact):
            self._styled_for = theme, scale, self.is_compact
            self.scale = scale
            self.colours = style.apply_style(theme, scale, is_compact=self.is_compact)

    @property
    def canvas_colours(self) -> style.Colours:
        """The colours for drawing over the cells, whose background may be a rule file's own."""
        theme = theme_for(self.editor.appearance.theme, self.editor.tab.engine.rule)
        return style.mix_colours(theme)

    def begin_frame(self, size: Size) -> None:
        """Choose the layout for a frame of this size, and forget the last one's panels."""
        # A keyboard on the screen lowers the frame. A new layout would take the focus from the
        # field that is being typed in, and so close that keyboard again.
        if not (imgui.get_io().want_text_input and size[0] == self._size[0]):
            self.is_narrow = size[0] < self.px(_MIN_FULL_WIDTH)
            self.is_compact = self.is_narrow or size[1] < self.px(_MIN_FULL_HEIGHT)
            self.dialogs_may_scroll = self.is_compact or size[1] < self.px(_MIN_DIALOG_HEIGHT)
        self.was_resized = size != self._size
        self._size = size
        self.update_style(self.scale)
        self.top_cards_bottom = -math.inf
        self.bottom_cards_top = math.inf
        self._window_rects = []
        self._veil_rects = []
        self._handle_rects = []
        self.scheduler.begin_frame()

    def end_frame(self) -> None:
        """Record whether this frame has left a menu or a dialog open."""
        self.is_popup_open = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)

    def request_context_menu(self) -> None:
        """Ask for the context menu to open in the next frame."""
        self._context_menu_requested = True

    def take_context_menu_request(self) -> bool:
        """Return whether the context menu should open now, and clear that request."""
        requested = self._context_menu_requested
        self._context_menu_requested = False
        return requested

    def record_tooltip(self, text: str) -> None:
        """Record the tooltip that is open ("" for none), and redraw at once if it is new."""
        if text and text != self._last_tooltip:
            self.scheduler.redraw_in(0)  # imgui only measures a tooltip in its first frame.
        self._last_tooltip = text

    # The layout.

    @property
    def canvas(self) -> Rect:
        """The current tab's pane, or the whole canvas if that tab has yet to be laid out."""
        return next((rect for tab, rect in self.panes if tab is self.editor.tab), self.card_area)

    @property
    def card_area(self) -> Rect:
        """The rectangle over which cards and messages float: that of all the panes together."""
        return self.panes[0].rect.union(self.panes[-1].rect)

    def set_canvas(self, rect: Rect) -> None:
        """Record the part of the window that the layout has given to the cells, as one pane."""
        self.set_panes([Pane(self.editor.tab, rect)])

    def set_panes(self, panes: Sequence[Pane]) -> None:
        """Record where the layout has put the cells of each tab that is on screen."""
        self.panes = panes

    def pane_at(self, x: float, y: float) -> Pane | None:
        """Return the pane that holds a point, if there is one, even if a card is in the way."""
        pixel = Rect(int(x), int(y), 1, 1)
        return next((pane for pane in self.panes if pane.rect.contains(pixel)), None)

    def position_in_pane(self, x: float, y: float) -> Point:
        """Return a point's offset from the corner of its pane, or if it is in none, of `canvas`."""
        pane = self.pane_at(x, y)
        rect = pane.rect if pane else self.canvas
        return x - rect.x, y - rect.y

    def set_minimap(self, rect: Rect | None) -> None:
        """Record where the minimap is, or with None that it is hidden."""
        self.minimap = rect

    def record_window(self, rect: Rect) -> None:
        """Record where an imgui window is, so that clicks miss the cells and a fit avoids it."""
        self._window_rects.append(rect)

    def record_veil(self, rect: Rect) -> None:
        """Record a dimmed part of the canvas, which a fit avoids but clicks still reach."""
        self._veil_rects.append(rect)

    def covers_of_panes(self) -> list[Rect]:
        """Return the parts of the panes that this frame's windows and veils hide so far.

        Each is in pixels from the corner of its own pane.
        """
        return [
            hidden.moved(-pane.rect.x, -pane.rect.y)
            for pane in self.panes
            for cover in (*self._window_rects, *self._veil_rects)
            if (hidden := cover.intersection(pane.rect))
        ]

    def record_bottom_card(self, top: int) -> None:
        """Record the top of a card at the bottom of the canvas, so that messages stay above it."""
        self.bottom_cards_top = min(self.bottom_cards_top, top)

    def record_top_card(self, bottom: int) -> None:
        """Record the bottom of a card at the top of the canvas, so that another can go below it."""
        self.top_cards_bottom = max(self.top_cards_bottom, bottom)

    def record_handle(self, rect: Rect) -> None:
        """Record something on the canvas, such as a label, that the left button drags."""
        self._handle_rects.append(rect)

    def is_on_handle(self, x: float, y: float) -> bool:
        """Return whether a point is on something that `record_handle` has recorded."""
        pixel = Rect(int(x), int(y), 1, 1)
        return any(rect.contains(pixel) for rect in self._handle_rects)

    def px(self, logical_pixels: float) -> int:
        """Convert a length from logical pixels to framebuffer pixels."""
        return round(logical_pixels * self.scale)

    def cell_to_window(self, x: float, y: float) -> Point:
        """Convert a point from cell coordinates to window pixels."""
        dx, dy = self.editor.tab.viewport.camera.pixel_at(x, y, self.canvas[2:])
        return (
            self.canvas.x + clamp(dx, -_MAX_PIXEL_OFFSET, _MAX_PIXEL_OFFSET),
            self.canvas.y + clamp(dy, -_MAX_PIXEL_OFFSET, _MAX_PIXEL_OFFSET),
        )

    def corners_in_window(self, rect: Rect) -> tuple[Point, Point, Point, Point]:
        """Return the corners of a rectangle of cells in pixels, clockwise from the top left.

        In a hexagonal view they make a parallelogram.
        """
        return (
            self.cell_to_window(rect.x, rect.y),
            self.cell_to_window(rect.right, rect.y),
            self.cell_to_window(rect.right, rect.bottom),
            self.cell_to_window(rect.x, rect.bottom),
        )

    @property
    def shows_hexagons(self) -> bool:
        """Whether the view is hexagonal, and near enough for the cells to have that shape."""
        camera = self.editor.tab.viewport.camera
        return camera.hexagonal and camera.zoom >= MIN_HEXAGON_ZOOM

    def draw_over_cells(
        self, draw_list: imgui.ImDrawList, texture: int, rect: Rect, colour: int
    ) -> None:
        """Draw a mask's texture, tinted with `colour`, over a rectangle of cells."""
        # A hexagon's corners stick out of its cell's square.
        margin = int(self.imgui_renderer.is_hexagon_mask(texture))
        left = -margin / rect.width
        top = -margin / rect.height
        in_texture = (left, top), (1 - left, top), (1 - left, 1 - top), (left, 1 - top)
        corners = self.corners_in_window(rect.grown(margin))
        draw_list.add_image_quad(imgui.ImTextureRef(texture), *corners, *in_texture, colour)

    def iter_clipped_draw_lists(self) -> Iterator[imgui.ImDrawList]:
        """Yield imgui's background draw list for each part of the canvas outside the minimap.

        The list is clipped to the part above the minimap, and then to the part at its left. A
        caller draws the same things each time.
        """
        canvas = self.canvas
        draw_list = imgui.get_background_draw_list()
        minimap_x, minimap_y = self.minimap[:2] if self.minimap else (canvas.right, canvas.bottom)
        above = canvas.y, canvas.right, minimap_y
        beside = minimap_y, minimap_x, canvas.bottom
        for top, right, bottom in (above, beside):
            if top < bottom:
                draw_list.push_clip_rect((canvas.x, top), (right, bottom))
                yield draw_list
                draw_list.pop_clip_rect()

    def is_on_canvas(self, x: float, y: float) -> bool:
        """Return whether a point is in a pane, with no card, menu or dialog in the way."""
        if self.is_popup_open or self.editor.dialogs.current:
            return False
        pixel = Rect(int(x), int(y), 1, 1)
        is_covered = any(rect.contains(pixel) for rect in self._window_rects)
        return self.pane_at(x, y) is not None and not is_covered

    # Actions.

    @property
    def keys(self) -> KeyTable:
        """The key table, which can change when another web page takes the editor over."""
        return key_table_for(self.editor.browser)

    @property
    def job_just_started(self) -> bool:
        """Whether a job is running that began too recently for the panels to show it."""
        job = self.editor.active_screen.jobs.current
        return job is not None and time.monotonic() - job.started < _PROGRESS_DELAY_SECONDS

    def looks_enabled(self, action: str) -> bool:
        """Return whether to draw an action as enabled.

        A job disables most actions. One that has only just begun is ignored here, since otherwise
        each short job would make the buttons blink.
        """
        if self.job_just_started:
            is_applicable = bool(self.actions.table[action].is_applicable())
            return is_applicable and not self.actions.is_blocked_by_duel_or_host_only(action)
        return self.actions.enabled(action)

    def defer_action(self, action: str) -> None:
        """Have an action performed once the frame has been built."""
        self.scheduler.defer(lambda: self.actions.perform(action))
