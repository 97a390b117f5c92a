"""Changing the rule or the board, after asking about any cells or states that would be lost."""

from glife.core import Rule, Topology, family_of
from glife.core.alignment import has_alignment
from glife.core.placement import put_on_board
from glife.core.rule import ParsedRule, parse_user_rule, rule_file_source, shorten_rule
from glife.core.rules.rule_file import RuleFileText, RuleResolver, in_memory_resolver
from glife.core.rules.rule_search import DEFAULT_RESOLVERS, resolvers_for_folder
from glife.editor.dialogs import Question, do_nothing, loss_question
from glife.editor.editor import Editor
from glife.editor.tab import Tab
from glife.system import InputError, LossError

# The remark below a question that asks whether to lose cells or states.
_UNDO_HINT = "Undo brings them back."


class RuleParser:
    """A parser for a rule that is typed in a dialog.

    It caches its last result, since a Golly .rule file may take seconds to compile. It looks for a
    rule file among those that the document has used, and then where it would for the document's
    file.
    """

    def __init__(self, editor: Editor) -> None:
        document = editor.tab.document
        other_rules = {change.rule for change in document.timeline.branch} - {document.engine.rule}
        self._resolvers: list[RuleResolver] = []
        for rule in (document.engine.rule, *other_rules):
            if source := rule_file_source(rule):
                self._resolvers.append(
                    in_memory_resolver(str(rule), RuleFileText(source, f"{rule}.rule"))
                )
        path = document.path
        self._resolvers += resolvers_for_folder(path.parent) if path else DEFAULT_RESOLVERS
        self._cache: tuple[str, ParsedRule | InputError] | None = None  # A text, and its result.

    def parse(self, text: str) -> ParsedRule:
        """Return the rule and board that `text` names, or raise an InputError."""
        if not self._cache or self._cache[0] != text:
            try:
                self._cache = text, parse_user_rule(text, self._resolvers)
            except InputError as error:
                self._cache = text, error
        _, result = self._cache
        if isinstance(result, InputError):
            raise result.with_traceback(None)
        return result


def change_rule_or_board(tab: Tab, name: str, rule: Rule, topology: Topology) -> None:
    """Change a tab's rule and board as an undo step called `name`, asking before any loss.

    Raise an InputError, and change nothing, if the rule cannot run on the board.
    """
    family_of(rule).require_board(topology)  # Before any question about a loss.

    def proceed() -> None:
        board_changes = topology != tab.engine.topology
        with tab.document.undo_step(name):
            tab.document.reconfigure(rule, topology)
        if board_changes:
            tab.selection.select(tab.selection.rect)
            tab.viewport.fit(tab.scene_bounds)

    def ask_about_states() -> None:
        if not tab.document.has_states_lost_under(rule):
            proceed()
            return
        text = (
            f"Some cells have states that {shorten_rule(rule)} lacks. Those that are alive will "
            "get state 1, and the rest will be emptied."
        )
        answers = {"Change": proceed, "Cancel": do_nothing}
        tab.dialogs.ask(Question("Fewer states", text, answers, _UNDO_HINT))

    try:
        bounds = tab.engine.bounds
        # To stay aligned, the cells may have to move by one.
        if bounds and not topology.rect.contains(bounds.grown(int(has_alignment(rule)))):
            # A dry run, for its LossError.
            put_on_board(tab.engine.save(), topology, warn=lambda _: None)
    except LossError as error:
        tab.dialogs.ask(loss_question(error.loss, "Change", ask_about_states, _UNDO_HINT))
    else:
        ask_about_states()
