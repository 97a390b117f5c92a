"""What every panel draws with: the layout, the colours, and widgets bound to named actions."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor import Actions, Capture, Editor, Storyboard
from glife.render import Theme
from glife.ui import style
from glife.ui.imgui_renderer import ImguiRenderer
from glife.ui.keys import shortcut
from glife.ui.style import ICONS
from glife.ui.text import plain

_CHEAP, _REST = 0.004, 10  # Seconds; and how many times its cost a dearer one then waits.

PROGRESS_DELAY_SECONDS = 0.4  # Seconds that a job runs before the panels show it.
BUTTON = 30

_T = TypeVar("_T")
_Point = tuple[float, float]
_FLAGS = imgui.WindowFlags_
_FIXED = _FLAGS.no_decoration | _FLAGS.no_move | _FLAGS.no_focus_on_appearing | _FLAGS.no_nav
_FIXED |= _FLAGS.no_scroll_with_mouse


class ThrottledValue(Generic[_T]):
    def __init__(self) -> None:
        self._known: tuple[object, _T] | None = None
        self._next = 0.0
        self.refresh_in: float | None = None  # Seconds, if the last answer was out of date.

    def get(self, key: object, compute: Callable[[], _T]) -> _T:
        self.refresh_in, started = None, time.monotonic()
        if self._known and self._known[0] != key and started < self._next:
            self.refresh_in = self._next - started
        elif not self._known or self._known[0] != key:
            self._known = key, compute()
            cost = time.monotonic() - started
            self._next = started + cost * _REST * (cost > _CHEAP)
        return self._known[1]


class UiContext:
    """What every panel is given: the editor, its actions, this frame's layout, and the widgets."""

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
        self.canvas = Rect(0, 0, *editor.tab.viewport.size)  # Where the cells are, in the window.
        self.minimap: Rect | None = None
        self.scale = 0.0  # Framebuffer pixels to one pixel of the layout.
        self.modal = False  # A menu or a dialog has the mouse and the keys.
        self.input_hold_frames = 0  # Frames until a new dialog can take keys.
        self.redraw_timeout = 0.0  # Seconds until something on the panels changes by itself.
        self._context_menu_requested = False
        self._bold = style.add_fonts()
        self._tip = ""
        self._theme: Theme | None = None
        self._covers: list[Rect] = []
        self._deferred: list[Callable[[], object]] = []

    def set_canvas(self, rect: Rect) -> None:
        """Record the part of the window that the layout has given to the cells."""
        self.canvas = rect

    def set_minimap(self, rect: Rect | None) -> None:
        """Record where the minimap is, or with None that it is hidden."""
        self.minimap = rect

    def hold_input(self, frames: int) -> None:
        """Keep clicks and keys queued for so many frames, while a dialog opens or closes."""
        self.input_hold_frames = frames

    def request_context_menu(self) -> None:
        """Ask for the context menu to open in the next frame."""
        self._context_menu_requested = True

    def take_context_menu_request(self) -> bool:
        """Return whether the context menu should open now, and clear that request."""
        requested = self._context_menu_requested
        self._context_menu_requested = False
        return requested

    def restyle(self, scale: float) -> None:
        if (scale, self.editor.appearance.theme) != (self.scale, self._theme):
            self.scale, self._theme = scale, self.editor.appearance.theme
            self.colours = style.apply_style(self._theme, scale)

    def begin_frame(self) -> None:
        self.floor = 2**31  # The top of the cards at the bottom of the canvas.
        self._covers, self.redraw_timeout, self.input_hold_frames = (
            [],
            float("inf"),
            max(self.input_hold_frames - 1, 0),
        )

    def end_frame(self) -> None:
        self.modal = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)

    def defer(self, callback: Callable[[], object]) -> None:
        """What can fail waits until the frame is built: imgui cannot survive a missed end()."""
        self._deferred.append(callback)

    def run_deferred(self) -> bool:
        callbacks, self._deferred = self._deferred, []
        for callback in callbacks:
            with self.editor.messages.report_errors():
                callback()
        return bool(callbacks)

    def redraw_in(self, seconds: float) -> None:
        self.redraw_timeout = min(self.redraw_timeout, seconds)

    def throttled(self, value: ThrottledValue[_T], key: object, compute: Callable[[], _T]) -> _T:
        answer = value.get(key, compute)
        if value.refresh_in is not None:
            self.redraw_in(value.refresh_in)
        return answer

    def px(self, size: float) -> int:
        return round(size * self.scale)

    def pixel(self, x: float, y: float) -> _Point:
        """Where a point among the cells is in the window."""
        px, py = self.editor.tab.viewport.camera.pixel_at(x, y, self.canvas[2:])
        return self.canvas.x + min(max(px, -1e5), 1e5), self.canvas.y + min(max(py, -1e5), 1e5)

    def corners(self, rect: Rect) -> tuple[_Point, _Point]:
        return self.pixel(rect.x, rect.y), self.pixel(rect.right, rect.bottom)

    def over_the_cells(self) -> Iterator[imgui.ImDrawList]:
        """What to draw with, clipped in turn to each part of the canvas round the minimap."""
        canvas, ink = self.canvas, imgui.get_background_draw_list()
        left, top = self.minimap[:2] if self.minimap else (canvas.right, canvas.bottom)
        for y, right, bottom in ((canvas.y, canvas.right, top), (top, left, canvas.bottom)):
            if y < bottom:
                ink.push_clip_rect((canvas.x, y), (right, bottom))
                yield ink
                ink.pop_clip_rect()

    def is_canvas(self, x: float, y: float) -> bool:
        pixel = Rect(int(x), int(y), 1, 1)
        covered = (
            self.modal
            or self.editor.dialogs.current
            or any(c.contains(pixel) for c in self._covers)
        )
        return self.canvas.contains(pixel) and not covered

    @contextlib.contextmanager
    def panel(self, name: str, rect: Rect, padding: tuple[int, int]) -> Iterator[None]:
        """It has no background: the window is cleared to the panels' colour, which is faster."""
        imgui.set_next_window_pos(rect[:2])
        imgui.set_next_window_size(rect[2:])
        with self._window(name, _FLAGS.no_background, padding):
            yield

    @contextlib.contextmanager
    def card(self, name: str, across: float, down: float = 0) -> Iterator[None]:
        """One that floats over the canvas, from its top left (0, 0) to its bottom right (1, 1)."""
        canvas, gap = self.canvas, self.px(10)
        inner = canvas.grown(-gap)
        place = inner.x + across * inner.width, inner.y + down * inner.height
        imgui.set_next_window_pos(place, imgui.Cond_.always, (across, down))
        with self._window(name, _FLAGS.always_auto_resize, (8, 5)):
            if down:
                self.floor = min(self.floor, round(imgui.get_window_pos().y))
            yield

    @contextlib.contextmanager
    def bold(self, size: float = style.FONT_SIZE) -> Iterator[None]:
        imgui.push_font(self._bold, size)
        yield
        imgui.pop_font()

    def text_width(self, text: str, size: float) -> float:
        """With `size` in pixels, as draw lists take it."""
        imgui.push_font(None, size / self.scale)
        width = imgui.calc_text_size(text).x
        imgui.pop_font()
        return width

    def heading(self, text: str, closed_by: str) -> None:
        side = imgui.get_frame_height()
        imgui.align_text_to_frame_padding()
        with self.bold():
            imgui.text(text)
        imgui.same_line(imgui.get_window_width() - side - self.px(8))
        if self.icon_button(f"close {closed_by}", "close", "Close", side=side):
            self.perform(closed_by)

    def note(self, text: str, colour: int | None = None) -> None:
        """Wrapped, and dim unless given a colour."""
        imgui.push_style_color(imgui.Col_.text, colour or self.colours.dim)
        imgui.text_wrapped(plain(text))
        imgui.pop_style_color()

    def enabled(self, name: str) -> bool:
        """A short job does not make every button blink."""
        job = self.editor.screen.jobs.current
        if job and time.monotonic() - job.started < PROGRESS_DELAY_SECONDS:
            return bool(self.actions.table[name].is_applicable()) and not self.actions.is_forbidden(
                name
            )
        return self.actions.enabled(name)

    def perform(self, name: str) -> None:
        self.defer(lambda: self.actions.perform(name))

    def menu_item(self, name: str) -> None:
        checked, label = self.actions.table[name].checked, f"{self.actions.label(name)}##{name}"
        ticked = bool(checked and checked())
        if imgui.menu_item(label, shortcut(name), ticked, self.enabled(name))[0]:
            self.perform(name)

    def text_button(self, name: str, label: str, width: float = 0) -> None:
        imgui.begin_disabled(not self.enabled(name))
        if imgui.button(label, (width, 0)):
            self.perform(name)
        imgui.end_disabled()

    def action_button(self, name: str, icon: str | None = None, colour: int | None = None) -> None:
        checked, key = self.actions.table[name].checked, shortcut(name)
        tip = self.actions.label(name).rstrip(".") + (f"   {key}" if key else "")
        on = bool(checked and checked())
        if self.icon_button(
            name, icon or name, tip, on=on, enabled=self.enabled(name), colour=colour
        ):
            self.perform(name)

    def icon_button(
        self,
        name: str,
        icon: str,
        tip: str,
        *,
        on: bool = False,
        enabled: bool = True,
        colour: int | None = None,
        side: float = 0,
    ) -> bool:
        side, colours, ink = side or self.px(BUTTON), self.colours, imgui.get_window_draw_list()
        x, y = imgui.get_cursor_screen_pos()
        clicked = imgui.invisible_button(name, (side, side)) and enabled
        if on or (enabled and imgui.is_item_hovered()):
            ground = colours.chosen if on or imgui.is_item_active() else colours.hover
            ink.add_rect_filled((x, y), (x + side, y + side), ground, self.px(6))
        self.tip(tip)
        colour = colour or (colours.accent if on else style.faded(colours.text, 0.88))
        width, height = imgui.calc_text_size(ICONS[icon])
        place = round(x + (side - width) / 2), round(y + (side - height) / 2)
        ink.add_text(place, colour if enabled else style.faded(colours.text, 0.25), ICONS[icon])
        return clicked

    def progress_bar(self, share: float | None, width: int) -> None:
        # A negative share is imgui's way to ask for a bar that just moves.
        imgui.progress_bar(share or -imgui.get_time(), (width, 0), "")

    def density_slider(self) -> None:
        settings, flags = self.editor.settings, imgui.SliderFlags_.always_clamp
        changed, share = imgui.slider_int(
            "##density", round(100 * settings.density), 1, 100, "%d%%", flags
        )
        if changed:
            settings.density = share / 100

    def tip(self, text: str) -> None:
        if imgui.is_item_hovered(imgui.HoveredFlags_.for_tooltip):
            imgui.set_tooltip(plain(text))
            if text != self._tip:
                self.redraw_in(0)  # Its first frame only measures it.
            self._tip = text
        elif imgui.is_item_hovered():
            self._tip = ""
            self.redraw_in(0.1)

    def row(self, *names: str) -> None:
        """Action buttons side by side. An empty name is a divider."""
        for name in names:
            if name:
                self.action_button(name)
            else:
                x, y = imgui.get_cursor_screen_pos()
                top, bottom = (x + self.px(5), y + self.px(7)), y + self.px(BUTTON - 7)
                ink = imgui.get_window_draw_list()
                ink.add_rect_filled(top, (top[0] + self.px(1), bottom), self.colours.line)
                imgui.dummy((self.px(11), self.px(BUTTON)))
            imgui.same_line(0, self.px(2))

    @contextlib.contextmanager
    def in_row(self) -> Iterator[None]:
        """Ordinary widgets, centred on the height of a row of icons."""
        imgui.begin_group()
        drop = (self.px(BUTTON) - imgui.get_frame_height()) // 2
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + drop)
        imgui.align_text_to_frame_padding()
        yield
        imgui.end_group()
        imgui.same_line(0, self.px(4))

    @contextlib.contextmanager
    def _window(self, name: str, flags: int, padding: tuple[int, int]) -> Iterator[None]:
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(*map(self.px, padding)))
        imgui.begin(name, None, _FIXED | flags)
        imgui.pop_style_var()
        self._covers.append(Rect(*map(int, (*imgui.get_window_pos(), *imgui.get_window_size()))))
        yield
        imgui.end()
