"""Every command of the editor, by name. Keys, menus, buttons and the help all come from here."""

import functools
from collections.abc import Callable

from glife.core import Snapshot
from glife.core.rule import has_history
from glife.editor import dialogs
from glife.editor.commands import (
    analysis,
    opening,
    pasting,
    rules,
    saving,
    selection,
    sharing,
    view,
)
from glife.editor.commands.action import Action, dialog_action, setting_toggle
from glife.editor.commands.recording import Capture, Storyboard
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.settings import PasteMode
from glife.editor.tools import TOOLS
from glife.engine import AUTO, ENGINES, EngineName, iter_select_engine, selection_of
from glife.engine.speed import FASTEST
from glife.sharing.host_board import HOSTS_RIGHT

ENGINE_TITLES: dict[EngineName, str] = {
    AUTO: "Whichever Is Fastest",
    **{name: entry.title for name, entry in ENGINES.items() if entry.automatic},
}
_ZOOM_STEP = 2**0.5
_MAX_LABEL_LENGTH = 50


class Actions:
    """The table of all actions by name, which decides when each may run."""

    def __init__(self, editor: Editor, capture: Capture, storyboard: Storyboard) -> None:
        self._editor = editor
        self.table = {
            **_file_actions(editor),
            **_edit_actions(editor),
            **_time_actions(editor),
            **_view_actions(editor),
            **_record_actions(editor, capture, storyboard),
            **view.actions(editor),
            **selection.actions(editor),
            **analysis.actions(editor),
            **sharing.actions(editor),
        }

    def label(self, name: str) -> str:
        """Return what a menu shows for an action just now, such as "Undo Paste" or "Pause"."""
        action = self.table[name]
        return action.current_label() or action.label

    def enabled(self, name: str) -> bool:
        """Return whether an action can be performed now."""
        action = self.table[name]
        if self.is_forbidden(name) or not action.is_applicable():
            return False
        jobs = self._editor.screen.jobs
        if action.any_time or not jobs.current:
            return True
        return action.accumulates and jobs.destination is not None

    def is_forbidden(self, name: str) -> bool:
        """Return whether an action has no place in the duel, or is not allowed to a guest."""
        action = self.table[name]
        if self._editor.duel:
            return not action.in_duel
        return action.host_only and self._editor.tab.session.is_guest

    def perform(self, name: str) -> None:
        """Run an action on the current tab if it is enabled, showing any failure as a message."""
        editor = self._editor
        action = self.table[name]
        if action.host_only and editor.tab.session.is_guest:
            editor.messages.show(HOSTS_RIGHT)
        if not self.enabled(name):
            return
        if not (action.any_time or action.during_drag):
            editor.tab.controller.release()
        with editor.messages.report_errors():
            action.run()


def _file_actions(editor: Editor) -> dict[str, Action]:
    return {
        "new": dialog_action(editor, "New...", dialogs.NewUniverse()),
        "open": Action("Open...", lambda: opening.ask_to_open(editor)),
        "open-clipboard": Action("Open Clipboard", lambda: opening.open_clipboard(editor)),
        "save": Action("Save", lambda: saving.save(editor)),
        "save-as": Action("Save As...", lambda: saving.ask_to_save(editor)),
        "about-pattern": dialog_action(editor, "About This Pattern...", dialogs.AboutPattern()),
        "help": dialog_action(editor, "Rules, Keys and Mouse...", dialogs.Help()),
        "quit": Action("Quit", lambda: opening.close(editor), any_time=True, in_duel=True),
    }


def _edit_actions(editor: Editor) -> dict[str, Action]:
    def on_selection(label: str, run: Callable[[], object]) -> Action:
        return Action(
            label, run, lambda: editor.tab.selection.rect and not editor.tab.selection.floating
        )

    def transform(label: str, change: Callable[[Snapshot], Snapshot]) -> Action:
        def run() -> None:
            if not editor.tab.selection.floating:
                editor.tab.controller.release()
            editor.tab.selection.transform(label, change)

        return Action(
            label,
            run,
            lambda: editor.tab.selection.rect or editor.tab.selection.floating,
            during_drag=True,
        )

    def drawing_state() -> int:
        return editor.tools.state_for(editor.tab.engine.rule)

    def stepping_state(label: str, by: int) -> Action:
        return Action(
            label,
            lambda: editor.tools.choose_state(
                (drawing_state() + by) % editor.tab.engine.rule.states
            ),
            lambda: editor.tab.engine.rule.states > 2,
            any_time=True,
        )

    def select_all() -> None:
        editor.tab.selection.select(None)  # So that it stops floating, even in the same rectangle.
        editor.tab.selection.select(editor.tab.engine.bounds)

    def cancel() -> None:
        tab = editor.tab
        if editor.screen.jobs.current:
            editor.screen.jobs.cancel()
        elif editor.duel:
            editor.duel.contest.start_over()
        elif tab.controller.gesture:
            tab.controller.release(cancel=True)
        elif tab.selection.floating:
            tab.selection.set_floating(None)
        elif editor.appearance.presenting and not tab.session.running:
            editor.appearance.toggle_presenting()
        else:
            tab.session.set_running(False)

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
        rule = pasting.rule_on_offer(editor.tab)
        return f"Change the Rule to {rule}"[:_MAX_LABEL_LENGTH] if rule else None

    def paste_mode_action(label: str, mode: PasteMode) -> Action:
        def choose() -> None:
            editor.settings.paste_mode = mode

        return Action(
            label, choose, checked=lambda: editor.settings.paste_mode == mode, any_time=True
        )

    def tool_action(tool: str) -> Action:
        return Action(
            tool.capitalize(),
            lambda: editor.tools.choose_tool(tool),
            checked=lambda: editor.tools.tool == tool,
            any_time=True,
        )

    return {
        "undo": undo_action("Undo", redo=False),
        "redo": undo_action("Redo", redo=True),
        "cut": on_selection("Cut", lambda: pasting.cut(editor)),
        "copy": on_selection("Copy", lambda: pasting.copy(editor)),
        "paste": Action("Paste", lambda: pasting.paste(editor)),
        "adopt-rule": Action(
            "Adopt the Paste's Rule",
            lambda: pasting.adopt_rule(editor),
            lambda: pasting.rule_on_offer(editor.tab),
            current_label=adopt_rule_label,
            host_only=True,
        ),
        "paste-or": paste_mode_action("Or: Add Its Live Cells", "or"),
        "paste-copy": paste_mode_action("Copy: Replace What Is Under It", "copy"),
        "paste-xor": paste_mode_action("Xor: Toggle Under Its Live Cells", "xor"),
        "select-all": Action("Select All", select_all),
        "deselect": on_selection("Deselect", lambda: editor.tab.selection.select(None)),
        "shrink": on_selection("Shrink to Fit", lambda: editor.tab.selection.shrink()),
        "clear": on_selection("Clear Inside", lambda: editor.tab.selection.clear_inside()),
        "clear-outside": on_selection(
            "Clear Outside", lambda: editor.tab.selection.clear_outside()
        ),
        "invert": on_selection("Invert", lambda: editor.tab.selection.invert(drawing_state() or 1)),
        "fill": on_selection(
            "Fill at Random", lambda: editor.tab.selection.fill(editor.settings.density)
        ),
        "save-selection": on_selection(
            "Save Selection...", lambda: saving.ask_to_save_selection(editor)
        ),
        "turn-right": transform("Turn Clockwise", lambda cells: cells.turned(1)),
        "turn-left": transform("Turn Anticlockwise", lambda cells: cells.turned(-1)),
        "flip-x": transform("Flip Left to Right", lambda cells: cells.flipped("x")),
        "flip-y": transform("Flip Top to Bottom", lambda cells: cells.flipped("y")),
        "rule": dialog_action(editor, "Rule...", dialogs.ChangeRule(), host_only=True),
        "board": dialog_action(editor, "Board and Edges...", dialogs.ChangeBoard(), host_only=True),
        "envelope": Action(
            "Envelope",
            lambda: rules.switch_envelope(editor),
            lambda: rules.with_envelope_switched(editor.tab.engine.rule),
            checked=lambda: has_history(editor.tab.engine.rule),
            host_only=True,
        ),
        "next-state": stepping_state("Draw with the Next State", 1),
        "previous-state": stepping_state("Draw with the Previous State", -1),
        "cancel": Action("Cancel, or Pause", cancel, any_time=True, in_duel=True),
        **{tool: tool_action(tool) for tool in TOOLS},
    }


def _time_actions(editor: Editor) -> dict[str, Action]:
    def aim() -> int:
        return (
            editor.tab.engine.generation
            if editor.tab.jobs.destination is None
            else editor.tab.jobs.destination
        )

    def by(generations: int, name: str) -> None:
        begins = editor.tab.jobs.destination is None
        editor.tab.session.go_to(aim() + generations, name if begins else None, relative=True)

    def past_the_start() -> bool:
        return aim() > editor.tab.document.timeline.start

    def drop_later_edits() -> None:
        editor.tab.start_job(
            Job("Forgetting", editor.tab.document.forget_later_edits()), resume=True
        )

    def bring_back_edits() -> None:
        editor.tab.session.set_running(False)
        editor.tab.start_job(
            Job("Bringing them back", editor.tab.document.bring_back_dropped_edits())
        )

    def choosing(name: EngineName) -> Action:
        return Action(
            ENGINE_TITLES[name],
            lambda: editor.tab.start_job(
                Job(
                    "Moving the cells",
                    editor.tab.document.iter_locked(iter_select_engine(editor.tab.engine, name)),
                ),
                resume=True,
            ),
            lambda: (
                name == AUTO
                or ENGINES[name].supports(editor.tab.engine.rule, editor.tab.engine.topology)
            ),
            checked=lambda: selection_of(editor.tab.engine) == name,
        )

    return {
        "run": Action(
            "Run",
            lambda: editor.tab.session.set_running(not editor.tab.session.running),
            current_label=lambda: "Pause" if editor.tab.session.running else None,
            during_drag=True,
        ),
        "step": Action("One Generation", lambda: by(1, "Step"), accumulates=True),
        "big-step": Action(
            "One Step at This Speed",
            lambda: by(editor.tab.pace.step_size, "Step"),
            accumulates=True,
        ),
        "back": Action(
            "One Generation Back",
            lambda: by(-1, "Step Back"),
            past_the_start,
            accumulates=True,
            host_only=True,
        ),
        "reset": Action(
            "Back to the Start",
            lambda: editor.tab.session.go_to(editor.tab.document.timeline.start, "Reset"),
            past_the_start,
            host_only=True,
        ),
        "go-to-generation": dialog_action(editor, "Go to Generation...", dialogs.GoToGeneration()),
        "forget-later-edits": Action(
            "Forget Later Edits",
            drop_later_edits,
            lambda: (
                editor.tab.document.timeline.last_applied
                is not editor.tab.document.timeline.line[-1]
            ),
            host_only=True,
        ),
        "bring-back-edits": Action(
            "Bring Back Dropped Edits",
            bring_back_edits,
            lambda: editor.tab.document.has_dropped_edits,
            host_only=True,
        ),
        "faster": Action("Faster", lambda: editor.tab.pace.change(1), any_time=True),
        "slower": Action("Slower", lambda: editor.tab.pace.change(-1), any_time=True),
        "fastest": Action(
            "Keep Accelerating",
            lambda: editor.tab.pace.toggle_fastest(),
            checked=lambda: editor.tab.pace.level == FASTEST,
            any_time=True,
        ),
        **{f"engine-{name}": choosing(name) for name in ENGINE_TITLES},
    }


def _view_actions(editor: Editor) -> dict[str, Action]:
    settings = editor.settings
    appearance = editor.appearance

    def looking(
        label: str, run: Callable[[], object], possible: Callable[[], object] = lambda: True
    ) -> Action:
        return Action(label, run, possible, any_time=True)

    def zoom_by(factor: float) -> None:
        zoom_to(editor.tab.viewport.target.zoom * factor)

    def zoom_to(zoom: float) -> None:
        editor.tab.viewport.zoom_to(zoom, editor.tab.controller.pointer)

    def fit_selection() -> None:
        editor.tab.viewport.fit_once(editor.tab.selection.rect)

    def pan(dx: int, dy: int) -> None:
        editor.tab.viewport.nudge(dx, dy)

    def toggle_keep_fitting() -> None:
        viewport = editor.tab.viewport
        viewport.set_keep_fitting(not viewport.keep_fitting)

    return {
        "zoom-in": looking("Zoom In", lambda: zoom_by(_ZOOM_STEP)),
        "zoom-out": looking("Zoom Out", lambda: zoom_by(1 / _ZOOM_STEP)),
        **{
            f"zoom-{n}": looking(f"{n} Pixel{'s' * (n > 1)} a Cell", functools.partial(zoom_to, n))
            for n in (1, 2, 4, 8, 16, 32)
        },
        **{
            f"pan-{way}": looking(f"Pan {way.capitalize()}", functools.partial(pan, *by))
            for way, by in selection.DIRECTIONS.items()
        },
        "fit": looking("Fit the Pattern", lambda: editor.tab.viewport.fit(editor.tab.scene_bounds)),
        "fit-selection": looking(
            "Fit the Selection", fit_selection, lambda: editor.tab.selection.rect
        ),
        "keep-fitting": Action(
            "Keep Fitting",
            toggle_keep_fitting,
            checked=lambda: editor.tab.viewport.keep_fitting,
            any_time=True,
        ),
        "go-to-cell": dialog_action(editor, "Go to Coordinates...", dialogs.GoToCell()),
        "add-bookmark": dialog_action(editor, "Bookmark This View...", dialogs.NameBookmark()),
        "grid": setting_toggle("Grid Lines", settings, "grid"),
        "gallery": setting_toggle("Gallery", settings, "gallery"),
        "timeline": setting_toggle("Timeline", settings, "timeline"),
        "minimap": setting_toggle("Minimap", settings, "minimap"),
        "log-scale": setting_toggle("Population on a Log Scale", settings, "log_scale"),
        "full-screen": Action(
            "Full Screen",
            appearance.toggle_full_screen,
            checked=lambda: appearance.full_screen,
            any_time=True,
            in_duel=True,
        ),
    }


def _record_actions(editor: Editor, capture: Capture, storyboard: Storyboard) -> dict[str, Action]:
    def on_shot(label: str, run: Callable[[], object]) -> Action:
        return Action(label, run, lambda: len(storyboard.keyframes) > 1, host_only=True)

    return {
        "record": Action(
            "Record the View...",
            capture.toggle_recording,
            checked=lambda: bool(capture.live_recording),
            current_label=lambda: "Stop Recording" if capture.live_recording else None,
        ),
        "screenshot": Action("Screenshot...", capture.ask_to_screenshot),
        "export-loop": Action("Export a Loop...", capture.ask_to_export_loop),
        "keyframes": Action(
            "Keyframes",
            storyboard.toggle_panel,
            checked=lambda: storyboard.panel_open,
            any_time=True,
        ),
        "add-keyframe": Action("Add a Keyframe Here", storyboard.add_keyframe),
        "preview-shot": on_shot("Preview the Shot", storyboard.preview),
        "add-label": Action("Label a Cell...", storyboard.ask_for_a_label),
        "save-script": Action(
            "Save the Script...",
            lambda: saving.ask_to_save_script(editor),
            lambda: len(storyboard.keyframes) > 1 or storyboard.labels,
        ),
        "film-shot": on_shot("Film the Shot...", storyboard.ask_to_film),
    }
