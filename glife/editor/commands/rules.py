"""Changing the rule or the board. States are never dropped unasked."""

from glife.core import Rule, Topology, family_of
from glife.core.families import History, TwoState
from glife.editor.dialogs import Question, nothing
from glife.editor.editor import Editor


def change(editor: Editor, name: str, rule: Rule, topology: Topology) -> None:
    """`name` is that of the undo step."""

    def proceed() -> None:
        new_board = topology != editor.engine.topology
        with editor.document.step(name):
            editor.document.reconfigure(rule, topology)
        if new_board:
            editor.selection.select(editor.selection.rect)
            editor.viewport.fit(editor.scene)

    if not editor.document.loses_states(rule):
        proceed()
        return
    text = (
        f"Some cells have states that {rule} lacks. Those that are alive will get state 1, and "
        "the rest will be emptied."
    )
    answers = {"Change": proceed, "Cancel": nothing}
    editor.dialogs.ask(Question("Fewer states", text, answers, "Undo brings them back."))


def with_envelope_switched(rule: Rule) -> Rule | None:
    """None if its family has no envelope."""
    family = family_of(rule)
    if isinstance(family, History):
        return Rule(family.base)
    return Rule(History(family)) if isinstance(family, TwoState) else None


def switch_envelope(editor: Editor) -> None:
    if rule := with_envelope_switched(editor.engine.rule):
        change(editor, "Envelope", rule, editor.engine.topology)
