"""Every command of the editor, by name. Keys, menus, buttons and the help all come from here.

An *action* is a command with its label and the conditions for running it. The current *tab* holds
the open document, whose *timeline* is its history. A *duel* is a two-player game of Life, and a
*guest* is someone who has joined a board that another user shares over the network. A *shot* is a
video whose camera and generation move through a list of keyframes. An *engine* is one of the
algorithms that compute generations, such as HashLife.
"""

import functools
from collections.abc import Callable
from dataclasses import replace

from glife.core import Rule, family_of
from glife.editor import dialogs
from glife.editor.commands import (
    added_rules,
    analysis,
    closing,
    comparing,
    finds,
    labels,
    opening,
    pasting,
    population,
    saving,
    searching,
    selection,
    sharing,
    tabs,
    view,
)
from glife.editor.commands.action import Action, dialog_action, setting_toggle
from glife.editor.commands.guest_actions import GUEST_ACTIONS
from glife.editor.commands.help import actions as help_actions
from glife.editor.commands.recording import Capture
from glife.editor.commands.storyboard import Storyboard
from glife.editor.commands.storyboard import actions as storyboard_actions
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.settings import PasteMode
from glife.editor.tab import Tab
from glife.editor.tools import TOOLS
from glife.editor.transforms import Transform, flip, turn
from glife.engine import AUTO, ENGINES, EngineName, iter_select_engine, selection_of
from glife.engine.speed import FASTEST_LEVEL
from glife.sharing.host_board import HOST_ONLY_REFUSAL

# The menu's label for each engine that the user can choose.
ENGINE_TITLES: dict[EngineName, str] = {
    AUTO: "Whichever Is Fastest",
    **{name: entry.title for name, entry in ENGINES.items() if entry.automatic},
}
_ZOOM_STEP = 2**0.5  # The factor by which one Zoom In multiplies the zoom.
_PRESET_ZOOMS = (1, 2, 4, 8, 16, 32)  # The zooms that have menu items, in pixels per cell.
_MAX_LABEL_LENGTH = 50  # The most characters in the label of a menu item that names a rule.


class Actions:
    """The table of all actions by name, which decides when each may run.

    Some actions call the methods of `capture`, which saves the view as a screenshot or a video, or
    of `storyboard`, which edits, previews and records the shot.
    """

    def __init__(self, editor: Editor, capture: Capture, storyboard: Storyboard) -> None:
        self._editor = editor
        self.table = {
            **_file_actions(editor),
            **_edit_actions(editor, storyboard),
            **_time_actions(editor),
            **_view_actions(editor),
            **_record_actions(capture),
            **storyboard_actions(editor, storyboard),
            **labels.actions(editor),
            **tabs.actions(editor),
            **comparing.actions(editor),
            **population.actions(editor),
            **help_actions(editor),
            **view.actions(editor),
            **selection.actions(editor),
            **analysis.actions(editor),
            **searching.actions(editor),
            **finds.actions(editor, storyboard),
            **sharing.actions(editor),
        }
        if editor.is_browser_guest:  # With no board or duel, such a guest would have nothing.
            self.table["leave"] = replace(self.table["quit"], label="Leave")

    def is_offered(self, name: str) -> bool:
        """Return whether this editor has an action at all. If not, nothing should show it."""
        editor = self._editor
        if editor.is_browser_guest:
            return name in GUEST_ACTIONS
        return editor.browser is not None or not self.table[name].browser_only

    def label(self, name: str) -> str:
        """Return what a menu shows for an action just now, such as "Undo Paste" or "Pause"."""
        action = self.table[name]
        return action.current_label() or action.label

    def enabled(self, name: str) -> bool:
        """Return whether an action can be performed now."""
        action = self.table[name]
        if self.is_blocked_by_duel_or_host_only(name) or not action.is_applicable():
            return False
        jobs = self._editor.active_screen.jobs
        if action.works_during_job or not jobs.current:
            return True
        return action.extends_job and jobs.target_generation is not None

    def is_blocked_by_duel_or_host_only(self, name: str) -> bool:
        """Return whether an action is unavailable because of a duel, or to this user as a guest."""
        action = self.table[name]
        if not self.is_offered(name):
            return True
        if self._editor.duel:
            return not action.works_in_duel
        return action.host_only and self._editor.tab.session.is_guest

    def perform(self, name: str) -> None:
        """Run an action on the current tab if it is enabled, showing any failure as a message."""
        editor = self._editor
        action = self.table[name]
        if action.host_only and editor.tab.session.is_guest:
            editor.messages.show(HOST_ONLY_REFUSAL)
        if not self.enabled(name):
            return
        if action.reads_clipboard and editor.browser:
            editor.browser.refresh_clipboard(functools.partial(self._run_late, name, editor.tab))
        else:
            self._run(action)

    def _run_late(self, name: str, tab: Tab) -> None:
        """Run an action that was asked for in `tab`, unless the user has moved on meanwhile."""
        editor = self._editor
        if editor.tab is tab and not editor.dialogs.current and self.enabled(name):
            self._run(self.table[name])

    def _run(self, action: Action) -> None:
        """Run an action that is enabled, first ending any drag that it would disturb."""
        editor = self._editor
        if not (action.works_during_job or action.keeps_drag):
            editor.tab.controller.release()
        with editor.messages.report_errors():
            action.run()


def _file_actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for opening, saving and quitting."""
    return {
        "new": replace(
            dialog_action(editor, "New...", dialogs.NewUniverse()), works_during_job=True
        ),
        "open": Action("Open...", lambda: opening.ask_to_open(editor), works_during_job=True),
        "open-clipboard": Action(
            "Open Clipboard",
            lambda: opening.open_clipboard(editor),
            works_during_job=True,
            reads_clipboard=True,
        ),
        "upload": Action(
            "Upload and Paste..." if editor.is_browser_guest else "Upload...",
            lambda: opening.ask_to_upload(editor),
            works_during_job=True,
            browser_only=True,
        ),
        "add-rules": Action("Add Rules...", lambda: added_rules.ask_to_add(editor)),
        "remove-rules": Action("Remove Added Rules...", lambda: added_rules.ask_to_remove(editor)),
        "save": Action("Save", lambda: saving.save(editor)),
        "save-as": Action("Save As...", lambda: saving.ask_to_save(editor)),
        "download": Action(
            "Download...", lambda: saving.ask_to_download(editor), browser_only=True
        ),
        "about-pattern": dialog_action(editor, "About This Pattern...", dialogs.AboutPattern()),
        "quit": Action(
            "Quit", lambda: closing.request_quit(editor), works_during_job=True, works_in_duel=True
        ),
    }


def _edit_actions(editor: Editor, storyboard: Storyboard) -> dict[str, Action]:
    """Return the actions for undo, the clipboard, the selection, the rule and the tools."""

    def selection_action(label: str, run: Callable[[], object]) -> Action:
        return Action(
            label, run, lambda: editor.tab.selection.rect and not editor.tab.selection.floating
        )

    def transform_action(label: str, transform_for: Callable[[Rule], Transform]) -> Action:
        def run() -> None:
            if not editor.tab.selection.floating:
                editor.tab.controller.release()
            editor.tab.selection.transform(label, transform_for(editor.tab.engine.rule))

        return Action(
            label,
            run,
            lambda: editor.tab.selection.rect or editor.tab.selection.floating,
            keeps_drag=True,
        )

    def drawing_state() -> int:
        return editor.tools.state_for(editor.tab.engine.rule)

    def cycle_state_action(label: str, offset: int) -> Action:
        return Action(
            label,
            lambda: editor.tools.choose_state(
                (drawing_state() + offset) % editor.tab.engine.rule.states
            ),
            lambda: editor.tab.engine.rule.states > 2,
            works_during_job=True,
        )

    def select_all() -> None:
        editor.tab.selection.select(None)  # So that it stops floating, even in the same rectangle.
        editor.tab.selection.select(editor.tab.engine.bounds)

    def cancel() -> None:
        """Cancel the innermost thing in progress, or else pause the run, or else deselect."""
        tab = editor.tab
        if editor.active_screen.jobs.current:
            editor.active_screen.jobs.cancel()
        elif editor.duel:
            editor.duel.contest.clear_partial_move()
        elif tab.controller.gesture:
            tab.controller.release(cancel=True)
        elif tab.selection.floating:
            tab.selection.set_floating(None)
        elif storyboard.unplaced_label:
            storyboard.unplaced_label = None
        elif tab.shot_preview.seconds is not None:
            tab.shot_preview.end()
        elif editor.appearance.presenting and not tab.session.running:
            editor.appearance.toggle_presenting()
        elif tab.session.running:
            tab.session.set_running(False)
        else:
            tab.session.set_running(False)  # A shared board may be on its way to a generation.
            tab.selection.select(None)

    def undo_action(label: str, *, redo: bool) -> Action:
        def step_name() -> str | None:
            return editor.tab.session.undo_name(redo=redo)

        def current_label() -> str | None:
            name = step_name()
            return name and f"{label} {name}"

        return Action(
            label,
            lambda: editor.tab.session.undo(redo=redo),
            step_name,
            current_label=current_label,
        )

    def adopt_rule_label() -> str | None:
        rule = pasting.adoptable_rule(editor.tab)
        return f"Change the Rule to {rule}"[:_MAX_LABEL_LENGTH] if rule else None

    def paste_mode_action(label: str, mode: PasteMode) -> Action:
        def choose() -> None:
            editor.settings.paste_mode = mode

        return Action(
            label, choose, checked=lambda: editor.settings.paste_mode == mode, works_during_job=True
        )

    def tool_action(tool: str) -> Action:
        return Action(
            tool.capitalize(),
            lambda: editor.tools.choose_tool(tool),
            checked=lambda: editor.tools.tool == tool,
            works_during_job=True,
        )

    return {
        "undo": undo_action("Undo", redo=False),
        "redo": undo_action("Redo", redo=True),
        "cut": selection_action("Cut", lambda: pasting.cut(editor)),
        "copy": selection_action("Copy", lambda: pasting.copy(editor)),
        "paste": Action("Paste", lambda: pasting.paste(editor), reads_clipboard=True),
        "paste-file": Action("Paste from a File...", lambda: pasting.ask_to_paste_file(editor)),
        "place-paste": Action(
            "Place the Paste",
            lambda: pasting.place_paste(editor.tab),
            lambda: editor.tab.selection.floating,
        ),
        "adopt-rule": Action(
            "Adopt the Paste's Rule",
            lambda: pasting.adopt_rule(editor),
            lambda: pasting.adoptable_rule(editor.tab),
            current_label=adopt_rule_label,
            host_only=True,
        ),
        "paste-or": paste_mode_action("Or: Add Its Live Cells", "or"),
        "paste-copy": paste_mode_action("Copy: Replace What Is Under It", "copy"),
        "paste-xor": paste_mode_action("Xor: Toggle Under Its Live Cells", "xor"),
        "select-all": Action("Select All", select_all),
        "deselect": selection_action("Deselect", lambda: editor.tab.selection.select(None)),
        "shrink-selection": selection_action(
            "Shrink to Fit", lambda: editor.tab.selection.shrink()
        ),
        "clear": selection_action("Clear Inside", lambda: editor.tab.selection.clear_inside()),
        "clear-outside": selection_action(
            "Clear Outside", lambda: editor.tab.selection.clear_outside()
        ),
        "invert": selection_action(
            "Invert", lambda: editor.tab.selection.invert(drawing_state() or 1)
        ),
        "random-fill": selection_action(
            "Fill at Random", lambda: editor.tab.selection.fill_randomly(editor.settings.density)
        ),
        "save-selection": selection_action(
            "Save Selection...", lambda: saving.ask_to_save_selection(editor)
        ),
        "turn-right": transform_action("Rotate Clockwise", lambda rule: turn(rule, 1)),
        "turn-left": transform_action("Rotate Anticlockwise", lambda rule: turn(rule, -1)),
        "flip-x": transform_action("Flip Left to Right", lambda rule: flip(rule, "x")),
        "flip-y": transform_action("Flip Top to Bottom", lambda rule: flip(rule, "y")),
        "rule": dialog_action(editor, "Rule...", dialogs.ChangeRule(), host_only=True),
        "board": dialog_action(editor, "Board and Edges...", dialogs.ChangeBoard(), host_only=True),
        "next-state": cycle_state_action("Draw with the Next State", 1),
        "previous-state": cycle_state_action("Draw with the Previous State", -1),
        "cancel": Action("Cancel, or Pause", cancel, works_during_job=True, works_in_duel=True),
        **{tool: tool_action(tool) for tool in TOOLS},
    }


def _time_actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for running, stepping, the timeline, the speed and the engine."""

    def target_generation() -> int:
        """Return the generation that a job is going to, or else the present one."""
        target = editor.tab.jobs.target_generation
        return editor.tab.engine.generation if target is None else target

    def step_by(generations: int, step_name: str) -> None:
        # Steps that are added to a job in progress join its undo step.
        is_new_step = editor.tab.jobs.target_generation is None
        target = target_generation() + generations
        editor.tab.session.go_to(target, step_name if is_new_step else None, relative=True)

    def is_after_start() -> bool:
        return target_generation() > editor.tab.document.timeline.start_generation

    def forget_later_edits() -> None:
        editor.tab.start_job(
            Job("Forgetting later edits", editor.tab.document.iter_forget_later_edits()),
            resume_after=True,
        )

    def bring_back_edits() -> None:
        editor.tab.session.set_running(False)
        editor.tab.start_job(
            Job("Bringing back dropped edits", editor.tab.document.iter_bring_back_dropped_edits())
        )

    def engine_action(name: EngineName) -> Action:
        def switch_engine() -> None:
            tab = editor.tab
            work = tab.document.iter_locked(iter_select_engine(tab.engine, name))
            tab.start_job(Job("Switching engine", work), resume_after=True)

        def is_supported() -> bool:
            engine = editor.tab.engine
            return name == AUTO or ENGINES[name].supports(engine.rule, engine.topology)

        return Action(
            ENGINE_TITLES[name],
            switch_engine,
            is_supported,
            checked=lambda: selection_of(editor.tab.engine) == name,
        )

    return {
        "run": Action(
            "Run",
            lambda: editor.tab.session.set_running(not editor.tab.session.running),
            current_label=lambda: "Pause" if editor.tab.session.running else None,
            keeps_drag=True,
        ),
        "step": Action("One Generation", lambda: step_by(1, "Step"), extends_job=True),
        "step-at-speed": Action(
            "One Step at This Speed",
            lambda: step_by(editor.tab.pace.step_size, "Step"),
            extends_job=True,
        ),
        "step-back": Action(
            "One Generation Back",
            lambda: step_by(-1, "Step Back"),
            is_after_start,
            extends_job=True,
            host_only=True,
        ),
        "reset": Action(
            "Back to the Start",
            lambda: editor.tab.session.go_to(
                editor.tab.document.timeline.start_generation, "Reset"
            ),
            is_after_start,
            host_only=True,
        ),
        "go-to-generation": dialog_action(editor, "Go to Generation...", dialogs.GoToGeneration()),
        "forget-later-edits": Action(
            "Forget Later Edits",
            forget_later_edits,
            lambda: (
                editor.tab.document.timeline.last_applied
                is not editor.tab.document.timeline.branch[-1]
            ),
            host_only=True,
        ),
        "bring-back-edits": Action(
            "Bring Back Dropped Edits",
            bring_back_edits,
            lambda: editor.tab.document.has_dropped_edits,
            host_only=True,
        ),
        "faster": Action("Faster", lambda: editor.tab.pace.change_level(1), works_during_job=True),
        "slower": Action("Slower", lambda: editor.tab.pace.change_level(-1), works_during_job=True),
        "keep-accelerating": Action(
            "Keep Accelerating",
            lambda: editor.tab.pace.toggle_fastest(),
            checked=lambda: editor.tab.pace.level == FASTEST_LEVEL,
            works_during_job=True,
        ),
        **{f"engine-{name}": engine_action(name) for name in ENGINE_TITLES},
    }


def _view_actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for zooming, panning, and showing or hiding parts of the window."""
    settings = editor.settings
    appearance = editor.appearance

    def camera_action(
        label: str, run: Callable[[], object], is_applicable: Callable[[], object] = lambda: True
    ) -> Action:
        return Action(label, run, is_applicable, works_during_job=True)

    def zoom_by(factor: float) -> None:
        zoom_to(editor.tab.viewport.target.zoom * factor)

    def zoom_to(zoom: float) -> None:
        editor.tab.viewport.zoom_to(zoom, editor.tab.controller.pointer)

    def preset_zoom_action(zoom: int) -> Action:
        unit = "Pixel" if zoom == 1 else "Pixels"
        return camera_action(f"{zoom} {unit} a Cell", functools.partial(zoom_to, zoom))

    def fit_selection() -> None:
        editor.tab.viewport.fit_and_stop_auto_fit(editor.tab.selection.rect)

    def pan(dx: int, dy: int) -> None:
        editor.tab.viewport.pan(dx, dy)

    def toggle_auto_fit() -> None:
        viewport = editor.tab.viewport
        viewport.set_auto_fit(not viewport.auto_fit)

    return {
        "zoom-in": camera_action("Zoom In", lambda: zoom_by(_ZOOM_STEP)),
        "zoom-out": camera_action("Zoom Out", lambda: zoom_by(1 / _ZOOM_STEP)),
        **{f"zoom-{zoom}": preset_zoom_action(zoom) for zoom in _PRESET_ZOOMS},
        **{
            f"pan-{direction}": camera_action(
                f"Pan {direction.capitalize()}", functools.partial(pan, *offset)
            )
            for direction, offset in selection.DIRECTIONS.items()
        },
        "fit": camera_action(
            "Fit the Pattern", lambda: editor.tab.viewport.fit(editor.tab.scene_bounds)
        ),
        "fit-selection": camera_action(
            "Fit the Selection", fit_selection, lambda: editor.tab.selection.rect
        ),
        "auto-fit": Action(
            "Keep Fitting",
            toggle_auto_fit,
            checked=lambda: editor.tab.viewport.auto_fit,
            works_during_job=True,
        ),
        "go-to-cell": dialog_action(editor, "Go to Coordinates...", dialogs.GoToCell()),
        "add-bookmark": dialog_action(editor, "Bookmark This View...", dialogs.NameBookmark()),
        "grid": setting_toggle("Grid Lines", settings, "grid"),
        "hexagons": Action(
            "Hexagons",
            lambda: appearance.set_hexagons(shown=not appearance.hexagons),
            lambda: family_of(editor.tab.engine.rule).is_hexagonal,
            checked=lambda: appearance.hexagons,
            works_during_job=True,
        ),
        "gallery": setting_toggle("Gallery", settings, "gallery"),
        "timeline": setting_toggle("Timeline", settings, "timeline"),
        "minimap": setting_toggle("Minimap", settings, "minimap"),
        "full-screen": Action(
            "Full Screen",
            appearance.toggle_full_screen,
            checked=lambda: appearance.full_screen,
            works_during_job=True,
            works_in_duel=True,
        ),
    }


def _record_actions(capture: Capture) -> dict[str, Action]:
    """Return the actions for screenshots, videos of the view and looping animations."""

    return {
        "record-gif": Action(
            "Record a GIF...",
            capture.ask_to_record_gif,
            lambda: not capture.live_recording,
        ),
        "record": Action(
            "Record the View...",
            capture.toggle_recording,
            checked=lambda: bool(capture.live_recording),
            current_label=lambda: "Stop Recording" if capture.live_recording else None,
        ),
        "screenshot": Action("Screenshot...", capture.ask_to_screenshot),
        "export-loop": Action("Export a Loop...", capture.ask_to_export_loop),
    }
