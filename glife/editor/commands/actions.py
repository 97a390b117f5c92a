"""Every command of the editor, by name. Keys, menus, buttons and the help all come from here."""

import functools
from collections.abc import Callable

from glife.core import Snapshot
from glife.core.rule import has_history
from glife.editor import dialogs
from glife.editor.commands import (
    engineering,
    finding,
    looks,
    opening,
    pasting,
    rules,
    saving,
    together,
)
from glife.editor.commands.action import Action
from glife.editor.commands.capture import Capture
from glife.editor.commands.storyboard import Storyboard
from glife.editor.dialogs import Dialog
from glife.editor.drawing import TOOLS
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.engine import AUTO, ENGINES, EngineName, iter_select_engine, selection_of
from glife.engine.speed import FASTEST
from glife.sharing.host_board import HOSTS_RIGHT

ENGINE_TITLES: dict[EngineName, str] = {
    AUTO: "Whichever Is Fastest",
    **{name: entry.title for name, entry in ENGINES.items() if entry.automatic},
}
_ZOOM_STEP = 2**0.5


class Actions:
    def __init__(self, editor: Editor, capture: Capture, storyboard: Storyboard) -> None:
        self._editor, self._capture = editor, capture
        self.table = {
            **_file_actions(editor),
            **_edit_actions(editor),
            **_time_actions(editor),
            **_view_actions(editor),
            **_record_actions(editor, capture, storyboard),
            **looks.actions(editor),
            **engineering.actions(editor),
            **finding.actions(editor),
            **together.actions(editor),
        }

    def label(self, name: str) -> str:
        step = name in ("undo", "redo") and self._editor.step_name(redo=name == "redo")
        if name == "leave" and self._editor.seat and self._editor.seat.hosting:
            return "Stop Sharing"
        if name == "run" and self._editor.running:
            return "Pause"
        if name == "adopt-rule" and (rule := pasting.rule_on_offer(self._editor)):
            return f"Change the Rule to {rule}"[:50]
        if name == "record" and self._capture.take:
            return "Stop Recording"
        return f"{self.table[name].label} {step}" if step else self.table[name].label

    def enabled(self, name: str) -> bool:
        action = self.table[name]
        if self.barred(name):
            return False
        steering = name in _ON_THE_WAY and self._editor.jobs.destination is not None
        return bool(action.possible()) and (
            action.any_time or steering or not self._editor.jobs.current
        )

    def barred(self, name: str) -> bool:
        """Whether it has no place at this duel, or is not for a guest."""
        if self._editor.duel:
            return name not in _AT_A_DUEL
        return name in _FOR_THE_HOST and bool(self._editor.seat and not self._editor.seat.hosting)

    def perform(self, name: str) -> None:
        if self.barred(name) and self._editor.seat:
            self._editor.messages.say(HOSTS_RIGHT)
        if self.enabled(name):
            if not self.table[name].any_time and name not in _DURING_A_DRAG:
                self._editor.hand.let_go()
            with self._editor.messages.guarded():
                self.table[name].run()


_ON_THE_WAY = ("step", "big-step", "back")  # Pressed again before they arrive, they add up.
_DURING_A_DRAG = ("run", "turn-right", "turn-left", "flip-x", "flip-y")
_FOR_THE_HOST = (
    *("rule", "board", "envelope", "back", "reset", "forget-later-edits"),
    *("bring-back-edits", "adopt-rule", "preview-shot", "film-shot"),
)
_AT_A_DUEL = (
    "quit",
    "cancel",
    "full-screen",
    "next-theme",
    "leave",
    "copy-invitation",
    "save-game",
)


def _asking(editor: Editor, label: str, dialog: Dialog) -> Action:
    return Action(label, lambda: editor.dialogs.ask(dialog))


def _switch(label: str, owner: object, name: str) -> Action:
    return Action(
        label,
        lambda: setattr(owner, name, not getattr(owner, name)),
        checked=lambda: bool(getattr(owner, name)),
        any_time=True,
    )


def _choice(label: str, owner: object, name: str, value: str) -> Action:
    return Action(
        label,
        lambda: setattr(owner, name, value),
        checked=lambda: bool(getattr(owner, name) == value),
        any_time=True,
    )


def _file_actions(editor: Editor) -> dict[str, Action]:
    return {
        "new": _asking(editor, "New...", dialogs.NewUniverse()),
        "open": Action("Open...", lambda: opening.ask_to_open(editor)),
        "open-clipboard": Action("Open Clipboard", lambda: opening.open_clipboard(editor)),
        "save": Action("Save", lambda: saving.save(editor)),
        "save-as": Action("Save As...", lambda: saving.ask_to_save(editor)),
        "about-pattern": _asking(editor, "About This Pattern...", dialogs.AboutPattern()),
        "help": _asking(editor, "Rules, Keys and Mouse...", dialogs.Help()),
        "quit": Action("Quit", lambda: opening.close(editor), any_time=True),
    }


def _edit_actions(editor: Editor) -> dict[str, Action]:
    def on_selection(label: str, run: Callable[[], object]) -> Action:
        return Action(label, run, lambda: editor.selection.rect and not editor.selection.floating)

    def transform(label: str, change: Callable[[Snapshot], Snapshot]) -> Action:
        def run() -> None:
            if not editor.selection.floating:
                editor.hand.let_go()
            editor.selection.transform(label, change)

        return Action(label, run, lambda: editor.selection.rect or editor.selection.floating)

    def drawing_state() -> int:
        return editor.hand.state_for(editor.engine.rule)

    def stepping_state(label: str, by: int) -> Action:
        return Action(
            label,
            lambda: editor.hand.choose_state((drawing_state() + by) % editor.engine.rule.states),
            lambda: editor.engine.rule.states > 2,
            any_time=True,
        )

    def select_all() -> None:
        editor.selection.select(None)  # So that it stops floating, even in the same rectangle.
        editor.selection.select(editor.engine.bounds)

    def cancel() -> None:
        if editor.jobs.current:
            editor.jobs.cancel()
        elif editor.duel:
            editor.duel.start_over()
        elif editor.hand.gesture:
            editor.hand.let_go(cancel=True)
        elif editor.selection.floating:
            editor.selection.floating = None
        elif editor.viewport.presenting and not editor.running:
            editor.viewport.full_screen = False
        else:
            editor.set_running(False)

    return {
        "undo": Action("Undo", editor.take_back, editor.step_name),
        "redo": Action(
            "Redo", lambda: editor.take_back(redo=True), lambda: editor.step_name(redo=True)
        ),
        "cut": on_selection("Cut", lambda: pasting.cut(editor)),
        "copy": on_selection("Copy", lambda: pasting.copy(editor)),
        "paste": Action("Paste", lambda: pasting.paste(editor)),
        "adopt-rule": Action(
            "Adopt the Paste's Rule",
            lambda: pasting.adopt_rule(editor),
            lambda: pasting.rule_on_offer(editor),
        ),
        "paste-or": _choice("Or: Add Its Live Cells", editor.settings, "paste_mode", "or"),
        "paste-copy": _choice(
            "Copy: Replace What Is Under It", editor.settings, "paste_mode", "copy"
        ),
        "paste-xor": _choice(
            "Xor: Toggle Under Its Live Cells", editor.settings, "paste_mode", "xor"
        ),
        "select-all": Action("Select All", select_all),
        "deselect": on_selection("Deselect", lambda: editor.selection.select(None)),
        "shrink": on_selection("Shrink to Fit", lambda: editor.selection.shrink()),
        "clear": on_selection("Clear Inside", lambda: editor.selection.clear_inside()),
        "clear-outside": on_selection("Clear Outside", lambda: editor.selection.clear_outside()),
        "invert": on_selection("Invert", lambda: editor.selection.invert(drawing_state() or 1)),
        "fill": on_selection(
            "Fill at Random", lambda: editor.selection.fill(editor.settings.density)
        ),
        "save-selection": on_selection(
            "Save Selection...", lambda: saving.ask_to_save_selection(editor)
        ),
        "turn-right": transform("Turn Clockwise", lambda cells: cells.turned(1)),
        "turn-left": transform("Turn Anticlockwise", lambda cells: cells.turned(-1)),
        "flip-x": transform("Flip Left to Right", lambda cells: cells.flipped("x")),
        "flip-y": transform("Flip Top to Bottom", lambda cells: cells.flipped("y")),
        "rule": _asking(editor, "Rule...", dialogs.ChangeRule()),
        "board": _asking(editor, "Board and Edges...", dialogs.ChangeBoard()),
        "envelope": Action(
            "Envelope",
            lambda: rules.switch_envelope(editor),
            lambda: rules.with_envelope_switched(editor.engine.rule),
            checked=lambda: has_history(editor.engine.rule),
        ),
        "next-state": stepping_state("Draw with the Next State", 1),
        "previous-state": stepping_state("Draw with the Previous State", -1),
        "cancel": Action("Cancel, or Pause", cancel, any_time=True),
        **{tool: _choice(tool.capitalize(), editor.hand, "tool", tool) for tool in TOOLS},
    }


def _time_actions(editor: Editor) -> dict[str, Action]:
    def aim() -> int:
        return (
            editor.engine.generation if editor.jobs.destination is None else editor.jobs.destination
        )

    def by(generations: int, name: str) -> None:
        begins = editor.jobs.destination is None
        editor.go_to(aim() + generations, name if begins else None, adding=True)

    def past_the_start() -> bool:
        return aim() > editor.document.timeline.start

    def drop_later_edits() -> None:
        editor.start(Job("Forgetting", editor.document.forget_later_edits()), resume=True)

    def bring_back_edits() -> None:
        editor.set_running(False)
        editor.start(Job("Bringing them back", editor.document.bring_back_dropped_edits()))

    def choosing(name: EngineName) -> Action:
        return Action(
            ENGINE_TITLES[name],
            lambda: editor.start(
                Job(
                    "Moving the cells",
                    editor.document.holding(iter_select_engine(editor.engine, name)),
                ),
                resume=True,
            ),
            lambda: (
                name == AUTO or ENGINES[name].supports(editor.engine.rule, editor.engine.topology)
            ),
            checked=lambda: selection_of(editor.engine) == name,
        )

    return {
        "run": Action("Run", lambda: editor.set_running(not editor.running)),
        "step": Action("One Generation", lambda: by(1, "Step")),
        "big-step": Action("One Step at This Speed", lambda: by(editor.pace.step_size, "Step")),
        "back": Action("One Generation Back", lambda: by(-1, "Step Back"), past_the_start),
        "reset": Action(
            "Back to the Start",
            lambda: editor.go_to(editor.document.timeline.start, "Reset"),
            past_the_start,
        ),
        "go-to-generation": _asking(editor, "Go to Generation...", dialogs.GoToGeneration()),
        "forget-later-edits": Action(
            "Forget Later Edits",
            drop_later_edits,
            lambda: editor.document.timeline.applied is not editor.document.timeline.line[-1],
        ),
        "bring-back-edits": Action(
            "Bring Back Dropped Edits", bring_back_edits, lambda: editor.document.has_dropped_edits
        ),
        "faster": Action("Faster", lambda: editor.pace.change(1), any_time=True),
        "slower": Action("Slower", lambda: editor.pace.change(-1), any_time=True),
        "fastest": Action(
            "Keep Accelerating",
            editor.pace.toggle_fastest,
            checked=lambda: editor.pace.level == FASTEST,
            any_time=True,
        ),
        **{f"engine-{name}": choosing(name) for name in ENGINE_TITLES},
    }


def _view_actions(editor: Editor) -> dict[str, Action]:
    view, settings = editor.viewport, editor.settings

    def looking(
        label: str, run: Callable[[], object], possible: Callable[[], object] = lambda: True
    ) -> Action:
        return Action(label, run, possible, any_time=True)

    def zoom_by(factor: float) -> None:
        view.zoom_to(view.goal.zoom * factor, editor.hand.pointer)

    def zoom_to(zoom: int) -> None:
        view.zoom_to(zoom, editor.hand.pointer)

    def fit_selection() -> None:
        view.keep_fitting = False
        view.fit(editor.selection.rect)

    def full_screen() -> None:
        view.full_screen, view.without_panels = not view.full_screen, False

    return {
        "zoom-in": looking("Zoom In", lambda: zoom_by(_ZOOM_STEP)),
        "zoom-out": looking("Zoom Out", lambda: zoom_by(1 / _ZOOM_STEP)),
        **{
            f"zoom-{n}": looking(f"{n} Pixel{'s' * (n > 1)} a Cell", functools.partial(zoom_to, n))
            for n in (1, 2, 4, 8, 16, 32)
        },
        **{
            f"pan-{way}": looking(f"Pan {way.capitalize()}", functools.partial(view.nudge, *by))
            for way, by in engineering.WAYS.items()
        },
        "fit": looking("Fit the Pattern", lambda: view.fit(editor.scene)),
        "fit-selection": looking("Fit the Selection", fit_selection, lambda: editor.selection.rect),
        "keep-fitting": _switch("Keep Fitting", view, "keep_fitting"),
        "go-to-cell": _asking(editor, "Go to Coordinates...", dialogs.GoToCell()),
        "add-bookmark": _asking(editor, "Bookmark This View...", dialogs.NameBookmark()),
        "grid": _switch("Grid Lines", settings, "grid"),
        "gallery": _switch("Gallery", settings, "gallery"),
        "timeline": _switch("Timeline", settings, "timeline"),
        "minimap": _switch("Minimap", settings, "minimap"),
        "log-scale": _switch("Population on a Log Scale", settings, "log_scale"),
        "full-screen": Action(
            "Full Screen", full_screen, checked=lambda: view.full_screen, any_time=True
        ),
    }


def _record_actions(editor: Editor, capture: Capture, storyboard: Storyboard) -> dict[str, Action]:
    def on_shot(label: str, run: Callable[[], object]) -> Action:
        return Action(label, run, lambda: len(storyboard.keyframes) > 1)

    return {
        "record": Action(
            "Record the View...", capture.toggle_recording, checked=lambda: bool(capture.take)
        ),
        "screenshot": Action("Screenshot...", capture.ask_to_screenshot),
        "export-loop": Action("Export a Loop...", capture.ask_to_export_loop),
        "keyframes": _switch("Keyframes", storyboard, "panel_open"),
        "add-keyframe": Action("Add a Keyframe Here", storyboard.add),
        "preview-shot": on_shot("Preview the Shot", storyboard.preview),
        "add-label": Action("Label a Cell...", storyboard.ask_for_a_label),
        "save-script": Action(
            "Save the Script...",
            lambda: saving.ask_to_save_script(editor),
            lambda: len(storyboard.keyframes) > 1 or storyboard.labels,
        ),
        "film-shot": on_shot("Film the Shot...", storyboard.ask_to_film),
    }
