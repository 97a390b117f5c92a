"""The card that shows the guide to a first five minutes, and the words of each of its steps.

A *card* is a small box that floats over the *canvas*, the area that shows the cells. This one never
takes the keyboard. An *action* is one of the editor's commands, known by a name such as "run".
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from imgui_bundle import imgui

from glife.editor import Editor
from glife.editor.commands import guide as commands
from glife.editor.guide import MIN_DRAWN_CELLS, Step
from glife.ui import widgets
from glife.ui.context import UiContext
from glife.ui.menu_table import MENU_PATHS
from glife.ui.style import ICONS

# Sizes are in logical pixels.
_MAX_WIDTH = 330
_MIN_WIDTH = 220
_MAX_COMPACT_WIDTH = 480  # A phone has more width than height to spare.
_PADDING = 12, 8
_MEASURING_FLAGS = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_inputs
    | imgui.WindowFlags_.no_focus_on_appearing
)

_ACTIONS_WITH_COMPACT_BUTTONS = "pencil", "undo", "run", "reset", "fit", "gallery"

_TITLES = {
    Step.OFFER: "New to glife?",
    Step.DRAW: "Draw a pattern",
    Step.RUN: "Run it",
    Step.ZOOM: "Zoom into a giant soup",
    Step.RECORD: "Record a GIF",
    Step.END: "All done",
}


class _Button(NamedTuple):
    """One of the card's buttons."""

    label: str
    press: Callable[[Editor], object]
    highlighted: bool = True


class _Page(NamedTuple):
    """What the card shows under its title."""

    text: str
    actions: tuple[str, ...] = ()  # Each gets a line with its key and its menu.
    buttons: tuple[_Button, ...] = ()


def _close(editor: Editor) -> None:
    editor.guide.close()


_SKIP = _Button("Skip", commands.go_to_next_step, highlighted=False)
_NEXT = _Button("Next", commands.go_to_next_step)


class GuideCard:
    """The card over the canvas that offers the guide, and then shows its present step."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._measured_layout: object = None  # All that `_height` depends on.
        self._height = 0.0
        # The last step's buttons are made once, so that equal pages compare as equal.
        self._record = _Button("Record a GIF...", lambda _: ui.actions.perform("record-gif"))
        self._stop = _Button("Stop Now", lambda _: ui.actions.perform("record"))

    def draw(self) -> None:
        """Draw the card, if the guide is on offer or under way. Dialogs and sharing hide it."""
        ui = self._ui
        editor = ui.editor
        guide = editor.guide
        guide.observe(editor.tab, editor.tabs)
        step = guide.step
        if step is None or editor.participants or editor.dialogs.current:
            return
        page = self._choose_page(step)
        width = self._width
        layout = step, page, width, ui.scale, ui.is_compact, ui.keys
        if layout != self._measured_layout:
            self._measured_layout = layout
            self._height = self._measure_height(step, page, width)
        imgui.set_next_window_size((width, self._height))
        with widgets.card(ui, "guide", align_x=0, at_bottom=True, padding=_PADDING):
            self._draw_contents(step, page)

    def _measure_height(self, step: Step, page: _Page, width: int) -> float:
        """Return the card's height for a page, by laying that out beyond the window's edge.

        imgui would fit the card to its contents only a frame later.
        """
        padding = imgui.ImVec2(*map(self._ui.px, _PADDING))
        imgui.set_next_window_pos((-2 * width, 0))
        imgui.set_next_window_size((width, imgui.get_io().display_size.y))
        imgui.push_style_var(imgui.StyleVar_.window_padding, padding)
        imgui.begin("guide's measure", None, _MEASURING_FLAGS)
        imgui.pop_style_var()
        self._draw_contents(step, page)
        height = imgui.get_cursor_pos_y() - imgui.get_style().item_spacing.y + padding.y
        imgui.end()
        return height

    @property
    def _width(self) -> int:
        """The card's width in framebuffer pixels, which leaves room for the minimap."""
        ui = self._ui
        if ui.is_compact:
            available = ui.card_area.width - 2 * ui.px(widgets.CANVAS_MARGIN)
            return max(min(available, ui.px(_MAX_COMPACT_WIDTH)), 1)
        right = ui.minimap.x if ui.minimap else ui.card_area.right
        available = right - ui.card_area.x - 2 * ui.px(widgets.CANVAS_MARGIN)
        return max(min(available, ui.px(_MAX_WIDTH)), ui.px(_MIN_WIDTH))

    # The words.

    def _choose_page(self, step: Step) -> _Page:
        """Return what to say at `step`, given what the user has done so far."""
        editor = self._ui.editor
        match step:
            case Step.OFFER:
                text = (
                    "In five minutes you can draw a pattern, run it, zoom into a giant soup and "
                    "make a GIF. The Help menu has this guide too."
                )
                decline = _Button("No Thanks", _close, highlighted=False)
                return _Page(text, buttons=(_Button("Start the Guide", commands.start), decline))
            case Step.RECORD:
                return self._record_page()
            case Step.END:
                return self._end_page()
            case _ if editor.tab is not editor.guide.step_tab:
                return self._elsewhere_page()
            case Step.DRAW:
                return self._drawing_page()
            case Step.RUN:
                return self._run_page()
            case Step.ZOOM:
                return self._zoom_page()

    def _elsewhere_page(self) -> _Page:
        """Return the page for a user who has left the step's tab, or has closed it."""
        guide = self._ui.editor.guide
        onwards = _NEXT if guide.is_step_done else _SKIP
        is_open = guide.step_tab is not None
        text = "This step is in another tab." if is_open else "This step's tab has been closed."
        label = "Go There" if is_open else "Open a New One"
        back = _Button(label, commands.return_to_step, highlighted=not guide.is_step_done)
        return _Page(text, buttons=(back, onwards))

    def _drawing_page(self) -> _Page:
        editor = self._ui.editor
        if editor.tab.session.running:
            return _Page("Pause first, or lone cells die as you draw them.", ("run",), (_SKIP,))
        click = "tap" if self._ui.is_compact else "click"
        text = (
            f"{click.capitalize()} or drag on the grid to draw {MIN_DRAWN_CELLS} or more cells, "
            f"close together. A second {click} erases a cell."
        )
        return _Page(text, ("pencil", "undo"), (_SKIP,))

    def _run_page(self) -> _Page:
        editor = self._ui.editor
        if not editor.guide.is_step_done:
            text = "Draw more if you like. Then run the pattern, and watch the cells live and die."
            return _Page(text, ("run",), (_SKIP,))
        if not editor.tab.engine.population:
            text = "It has died out, as many do. Go back and add some cells, or move on."
            return _Page(text, ("reset",), (_NEXT,))
        return _Page("Try it faster, or go back and change it.", ("faster", "reset"), (_NEXT,))

    def _zoom_page(self) -> _Page:
        editor = self._ui.editor
        if editor.tab.jobs.current and not editor.guide.is_step_done:
            return _Page("One moment...", buttons=(_SKIP,))
        if not editor.tab.engine.population:
            reopen = _Button("Open the Soup", commands.return_to_step)
            return _Page("The soup is not open.", buttons=(reopen, _SKIP))
        if editor.guide.is_step_done:
            pointer = (
                "two fingers, or the right button," if self._ui.is_compact else "the right button"
            )
            text = f"Those are the same rules at work. Drag with {pointer} to look round."
            return _Page(text, ("fit",), (_NEXT,))
        how = "Point at it, and turn the mouse wheel"
        if self._ui.is_compact:
            how = "Spread two fingers on it, or turn the wheel,"
        text = (
            f"This board has {commands.SOUP_SIDE**2 // 10**6} million cells, filled at random. "
            f"{how} until you can see single cells."
        )
        return _Page(text, ("zoom-in",), (_SKIP,))

    def _record_page(self) -> _Page:
        editor = self._ui.editor
        recording = self._ui.capture.live_recording
        if recording:
            text = "Everything in the view is being recorded, but not this card."
            if recording.max_seconds:
                text += f" It stops by itself after {recording.max_seconds} seconds."
            return _Page(text, buttons=(self._stop,))
        job = editor.tab.jobs.current
        if job and job.writes_file:
            return _Page("Saving...", buttons=(_SKIP,))
        if editor.tab is editor.guide.pattern_tab:
            text = "Here is your own pattern again. Name a file, and glife runs it and records it."
            if editor.guide.soup_tab:
                text += " To record the soup instead, click its tab."
        else:
            text = "Name a file, and glife runs the pattern in this tab and records it."
        return _Page(text, ("record-gif",), (self._record, _SKIP))

    def _end_page(self) -> _Page:
        path = self._ui.editor.guide.recording
        text = "You can find any other action by its name, and famous patterns in the gallery."
        if path:
            kind = "GIF" if path.suffix.lower() == ".gif" else "video"
            text = f"Your {kind} is saved as\n{path}\n\n{text}"
        return _Page(text, ("find-action", "gallery"), (_Button("Done", _close),))

    # The drawing.

    def _draw_contents(self, step: Step, page: _Page) -> None:
        """Draw the title, the text, the actions and the buttons."""
        self._draw_title(step)
        imgui.push_text_wrap_pos(0)  # At this card's own edge, and not at the canvas's.
        widgets.paragraph(self._ui, page.text, self._ui.colours.text)
        if self._ui.is_compact:
            self._draw_compact_actions(page.actions)
        else:
            for action in page.actions:
                self._draw_key_and_menu(action)
        imgui.pop_text_wrap_pos()
        self._draw_buttons(step, page.buttons)

    def _draw_title(self, step: Step) -> None:
        """Draw the step's title, a tick if the step is done, and the button that closes."""
        ui = self._ui
        imgui.align_text_to_frame_padding()
        with widgets.bold_font(ui):
            imgui.text(_TITLES[step])
        if ui.editor.guide.is_step_done:
            imgui.same_line()
            widgets.coloured_text(ICONS["tick"], ui.colours.accent)
        side = imgui.get_frame_height()
        imgui.same_line(imgui.get_window_width() - side - ui.px(_PADDING[1]))
        if widgets.icon_button(ui, "leave guide", "close", "Close the guide", side=side):
            ui.scheduler.defer(ui.editor.guide.close)

    def _draw_key_and_menu(self, action: str) -> None:
        """Draw a line with an action's key, and its place in the menus."""
        ui = self._ui
        title = widgets.action_title(ui, action)
        shortcut = ui.keys.format_shortcut(action)
        if shortcut:
            widgets.key_cap(ui, shortcut)
            imgui.same_line()
        menu = MENU_PATHS.get(action)
        widgets.paragraph(ui, f"{menu} > {title}" if menu else f"{title}, at the left")

    def _draw_compact_actions(self, actions: tuple[str, ...]) -> None:
        """Draw one line that says where the actions are: by a button's icon, or else in a menu."""
        places = []
        for action in actions:
            title = widgets.action_title(self._ui, action)
            if action in _ACTIONS_WITH_COMPACT_BUTTONS:
                icon = (
                    "pause" if action == "run" and self._ui.editor.tab.session.running else action
                )
                places.append(f"{ICONS[icon]}  {title}")
            else:
                places.append(f"Menu > {MENU_PATHS[action]} > {title}")
        if places:
            imgui.text_disabled("      ".join(places))

    def _draw_buttons(self, step: Step, buttons: tuple[_Button, ...]) -> None:
        """Draw the buttons in a row, with the step's number at the right."""
        ui = self._ui
        imgui.spacing()
        for button in buttons:
            if widgets.button(ui, f"{button.label}##guide", (0, 0), highlighted=button.highlighted):
                ui.scheduler.defer(functools.partial(button.press, ui.editor))
            imgui.same_line()
        number = f"{step.value} of {Step.RECORD.value}" if Step.OFFER < step < Step.END else ""
        spare_width = imgui.get_content_region_avail().x - imgui.calc_text_size(number).x
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare_width, 0))
        imgui.text_disabled(number if spare_width >= 0 else "")
