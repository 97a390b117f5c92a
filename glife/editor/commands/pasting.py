"""Copying, and making a paste or a stamp float under the pointer."""

from collections.abc import Callable
from pathlib import Path

from glife import formats
from glife.core import Rule, Snapshot
from glife.core.placement import alters_states
from glife.core.rule import source_of
from glife.core.rules.rule_file import RuleText, holding
from glife.editor.commands import rules
from glife.editor.dialogs import loss_question
from glife.editor.editor import Editor
from glife.editor.floating import Floating
from glife.editor.jobs import Job, in_background
from glife.editor.tab import Tab
from glife.system import InputError, LossError, Work


def copy(editor: Editor) -> None:
    pattern = editor.tab.selection.pattern()
    if pattern.bounds is None:
        raise InputError("the selection has no cells to copy")
    editor.clipboard.put(pattern)


def cut(editor: Editor) -> None:
    copy(editor)
    editor.tab.selection.clear_inside("Cut")


def paste(editor: Editor) -> None:
    with_clipboard(editor, "Paste Anyway", lambda pattern: _float(editor.tab, pattern, "Paste"))


def with_clipboard(editor: Editor, button: str, use: Callable[[Snapshot], None]) -> None:
    """Give the clipboard's pattern to `use`. If it is cut short, `button` first accepts that."""

    def accept() -> None:
        with editor.messages.report_errors():
            use(from_clipboard(editor, force=True))

    try:
        pattern = from_clipboard(editor)
    except LossError as error:
        editor.dialogs.ask(loss_question(error.loss, button, accept))
    else:
        use(pattern)


def from_clipboard(editor: Editor, *, force: bool = False) -> Snapshot:
    rule, room = editor.tab.engine.rule, editor.tab.engine.info.check_capacity
    options = formats.ReadOptions(memory=editor.memory, room=room, force=force)
    if source := source_of(rule):  # Golly's clipboard has only the rule's name.
        options = options.looking_first(holding(str(rule), RuleText(source, f"{rule}.rule")))
    return editor.clipboard.get(options)


def rule_on_offer(tab: Tab) -> Rule | None:
    """That of the floating paste, if it would behave otherwise here."""
    floating, rule = tab.selection.floating, tab.engine.rule
    if floating is None:
        return None
    own = floating.pattern.rule
    loses = alters_states(floating.pattern.cells.highest, own, rule)
    return own if loses or own not in (rule, rules.with_envelope_switched(rule)) else None


def adopt_rule(editor: Editor) -> None:
    tab = editor.tab
    if rule := rule_on_offer(tab):
        rules.change_rule_or_board(editor, "Adopt the Rule", rule, tab.engine.topology)
        if tab.engine.rule == rule:
            editor.messages.show(f"the rule is now {rule}", topic="rule")


def stamp(editor: Editor, path: Path) -> None:
    tab = editor.tab

    def work() -> Work[None]:
        pattern, _ = yield from in_background(lambda _: tab.read_source(path))
        _float(tab, pattern, "Stamp")

    tab.start_job(Job("Reading the pattern", work()), resume=True)


def _float(tab: Tab, pattern: Snapshot, name: str) -> None:
    tab.selection.set_floating(Floating.of(pattern, name))
    if rule_on_offer(tab):
        tab.messages.show(
            f"this pattern was made for {pattern.rule}, and the rule here is {tab.engine.rule}",
            topic="rule",
        )
