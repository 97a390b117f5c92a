"""Changing the rule or the board. Cells and states are never dropped unasked."""

from glife.core import Rule, Topology, family_of, parse_rule
from glife.core.placement import put_on_board
from glife.core.rule import Spelled, source_of
from glife.core.rules.multistate import History, HistoryLike
from glife.core.rules.rule_file import RuleText, Shelf, folder_shelf, holding, users_rules
from glife.core.rules.two_state import TwoState
from glife.editor.dialogs import Question, do_nothing, loss_question
from glife.editor.editor import Editor
from glife.system import InputError, LossError

_UNDO_REMARK = "Undo brings them back."


class RuleParser:
    """Reads what is typed in a dialog, once for each text, since a rule file may take seconds.

    It knows the rules that the document has had, and those beside its file.
    """

    def __init__(self, editor: Editor) -> None:
        document = editor.tab.document
        had = {change.rule for change in document.timeline.line} - {document.engine.rule}
        self._shelves: list[Shelf] = [
            holding(str(rule), RuleText(source, f"{rule}.rule"))
            for rule in (document.engine.rule, *had)
            if (source := source_of(rule))
        ]
        self._shelves += [folder_shelf(document.path.parent)] if document.path else []
        self._last: tuple[str, Spelled | InputError] | None = None

    def parse(self, text: str) -> Spelled:
        if not self._last or self._last[0] != text:
            try:
                self._last = text, parse_rule(text, [*self._shelves, users_rules])
            except InputError as error:
                self._last = text, error
        if isinstance(found := self._last[1], InputError):
            raise found.with_traceback(None)
        return found


def change_rule_or_board(editor: Editor, name: str, rule: Rule, topology: Topology) -> None:
    """`name` is that of the undo step."""
    tab = editor.tab

    def proceed() -> None:
        new_board = topology != tab.engine.topology
        with tab.document.step(name):
            tab.document.reconfigure(rule, topology)
        if new_board:
            tab.selection.select(tab.selection.rect)
            tab.viewport.fit(tab.scene_bounds)

    def ask_about_states() -> None:
        if not tab.document.loses_states(rule):
            proceed()
            return
        text = (
            f"Some cells have states that {rule} lacks. Those that are alive will get state 1, and "
            "the rest will be emptied."
        )
        answers = {"Change": proceed, "Cancel": do_nothing}
        editor.dialogs.ask(Question("Fewer states", text, answers, _UNDO_REMARK))

    try:
        if (bounds := tab.engine.bounds) and not topology.rect.contains(bounds):
            put_on_board(tab.engine.save(), topology, tell=lambda _: None)
    except LossError as error:
        editor.dialogs.ask(loss_question(error.loss, "Change", ask_about_states, _UNDO_REMARK))
    else:
        ask_about_states()


def with_envelope_switched(rule: Rule) -> Rule | None:
    """None if its family has no envelope."""
    family = family_of(rule)
    if isinstance(family, HistoryLike):
        return Rule(family.base)
    return Rule(History(family)) if isinstance(family, TwoState) else None


def switch_envelope(editor: Editor) -> None:
    if rule := with_envelope_switched(editor.tab.engine.rule):
        change_rule_or_board(editor, "Envelope", rule, editor.tab.engine.topology)
