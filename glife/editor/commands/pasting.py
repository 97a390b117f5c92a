"""Cutting, copying and pasting.

A pasted pattern *floats*: it follows the pointer until a click places it. To *stamp* is to paste
a pattern of the gallery. A *tab* holds one open document.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from glife import formats
from glife.core import Rule, Snapshot, family_of
from glife.core.placement import alters_states
from glife.core.rule import MissingRuleError, rule_file_source, rule_from_file, shorten_rule
from glife.core.rules.multistate import HistoryOrSuper
from glife.core.rules.rule_file import RULE_EXTENSIONS, RuleFileText, in_memory_resolver
from glife.editor import guest_limits
from glife.editor.commands import added_rules, rules
from glife.editor.dialogs import OpenFile, loss_question, zip_choice
from glife.editor.editor import Editor
from glife.editor.floating import FloatingPattern
from glife.editor.jobs import Job, iter_in_background
from glife.editor.tab import Tab
from glife.sharing.host_board import HOST_ONLY_REFUSAL
from glife.sources import LoadOptions
from glife.sources.gallery import shipped_entries
from glife.system import InputError, LossError, Work, user_path

PASTED_EXTENSIONS = *formats.READ_EXTENSIONS, *RULE_EXTENSIONS


def copy(editor: Editor) -> None:
    """Copy the selection to the clipboard."""
    pattern = editor.tab.selection.pattern_to_copy()
    if pattern.bounds is None:
        raise InputError("the selection has no cells to copy")
    editor.clipboard.put_pattern(pattern)


def cut(editor: Editor) -> None:
    """Copy the selection to the clipboard, and then empty the selected cells."""
    copy(editor)
    editor.tab.selection.clear_inside("Cut")


def paste(editor: Editor) -> None:
    """Float the clipboard's pattern under the pointer, or change to the rule in its rule file."""
    try:
        use_clipboard_pattern(
            editor, "Paste Anyway", lambda pattern: _start_floating(editor.tab, pattern, "Paste")
        )
    except formats.RuleFileError as error:
        _require_own_rule(editor, editor.tab)
        _paste_rule(editor.tab, rule_from_file(error.rule_file))


def place_paste(tab: Tab) -> None:
    """Place the floating paste where it is shown, if there is one."""
    if tab.selection.floating:
        tab.controller.place_paste(tab.selection)


def _require_own_rule(editor: Editor, tab: Tab) -> None:
    """Raise an InputError if the user is a guest, before any time is spent on compiling a rule."""
    if tab.session.is_guest or editor.is_browser_guest:
        raise InputError(HOST_ONLY_REFUSAL)


def _paste_rule(tab: Tab, rule: Rule) -> None:
    """Change the document's rule to that of a rule file which was pasted."""
    _change_rule(tab, "Paste Rule", rule)


def use_clipboard_pattern(
    editor: Editor, accept_label: str, use: Callable[[Snapshot], None]
) -> None:
    """Call `use` with the clipboard's pattern, asking first if only part of it can be read.

    `accept_label` is on the button with which the user accepts the partial pattern.
    """

    def accept() -> None:
        with editor.messages.report_errors():
            use(read_clipboard(editor, force=True))

    try:
        pattern = read_clipboard(editor)
    except LossError as error:
        editor.dialogs.ask(loss_question(error.loss, accept_label, accept))
    except MissingRuleError as error:
        try_again = partial(use_clipboard_pattern, editor, accept_label, use)
        added_rules.offer_to_find(editor, error.rule_name, try_again)
    else:
        use(pattern)


def read_clipboard(editor: Editor, *, force: bool = False) -> Snapshot:
    """Return the clipboard's pattern.

    If only part of it can be read, raise a LossError, or with `force`, return that part.
    """
    return editor.clipboard.get_pattern(_read_options(editor, force=force))


def _read_options(editor: Editor, *, force: bool) -> formats.ReadOptions:
    """Return the options for reading a pattern that has no folder of its own."""
    check_capacity = editor.tab.engine.info.check_capacity
    options = formats.ReadOptions(memory=editor.memory, capacity_check=check_capacity, force=force)
    if editor.is_browser_guest:  # The name of a rule must not lead to the host's files.
        options = replace(options, resolvers=(), max_unpacked_bytes=guest_limits.MAX_UNPACKED_BYTES)
    # Golly's clipboard has only the name of a rule file, which any open document may be using.
    for tab in sorted(editor.tabs, key=lambda tab: tab is editor.tab):
        rule = tab.document.timeline.last_applied.rule
        if source := rule_file_source(rule):
            text = RuleFileText(source, f"{rule}.rule")
            options = options.with_resolver(in_memory_resolver(str(rule), text))
    return options


def adoptable_rule(tab: Tab) -> Rule | None:
    """Return the floating paste's rule, if the paste would act differently under the tab's rule."""
    floating = tab.selection.floating
    if floating is None:
        return None
    rule = tab.engine.rule
    paste_rule = floating.pattern.rule
    loses_states = alters_states(floating.pattern.cells.max_state, paste_rule, rule)
    if loses_states or _without_history(paste_rule) != _without_history(rule):
        return paste_rule
    return None


def _without_history(rule: Rule) -> Rule:
    """Return the rule that a History or Super rule's live cells follow, or any other unchanged."""
    family = family_of(rule)
    return Rule(family.base) if isinstance(family, HistoryOrSuper) else rule


def adopt_rule(editor: Editor) -> None:
    """Change the document's rule to that of the floating paste."""
    if rule := adoptable_rule(editor.tab):
        _change_rule(editor.tab, "Adopt the Rule", rule)
        _bring_into_phase(editor.tab)


def _change_rule(tab: Tab, undo_name: str, rule: Rule) -> None:
    """Change the document's rule as an undo step called `undo_name`, and say so."""
    rules.change_rule_or_board(tab, undo_name, rule, tab.engine.topology)
    if tab.engine.rule == rule:
        tab.messages.show(f"the rule is now {shorten_rule(rule)}", topic="rule")


def ask_to_paste_file(editor: Editor) -> None:
    """Show the file browser, and paste the file that is chosen."""
    on_chosen = partial(_paste_file, editor, editor.tab, "Paste")
    editor.dialogs.ask(OpenFile(PASTED_EXTENSIONS, on_chosen, "Paste from a file"))


def paste_file(editor: Editor, path: Path) -> None:
    """Paste the pattern in a file, once any file that is being written is finished."""
    tab = editor.tab
    if tab.jobs.is_writing_file:  # A new job would cancel that one.
        tab.jobs.call_on_success(lambda: editor.call_when_free(paste_file, editor, path))
    else:
        _paste_file(editor, tab, "Paste", path)


def stamp(editor: Editor, path: Path) -> None:
    """Paste the gallery's pattern in the file `path`."""
    _paste_file(editor, editor.tab, "Stamp", path)


def _paste_file(editor: Editor, tab: Tab, verb: str, path: Path, *, force: bool = False) -> None:
    """Read a file on a thread, and float its pattern in a tab or change the tab to its rule.

    `verb` names the undo step and the buttons of any question. `force` accepts a file of which
    only part can be read. Without it, the user is asked.
    """
    paste_again = partial(_paste_file, editor, tab, verb)
    read = _reader_for(editor, tab, path, force=force)

    def iter_read() -> Work[None]:
        try:
            read_result = yield from iter_in_background(lambda _: read())
        except formats.RuleFileError as error:
            _require_own_rule(editor, tab)
            compile_rule = partial(rule_from_file, error.rule_file)
            rule = yield from iter_in_background(lambda _: compile_rule())
            _paste_rule(tab, rule)
        except LossError as error:
            accept = partial(paste_again, path, force=True)
            editor.dialogs.ask(loss_question(error.loss, f"{verb} Anyway", accept))
        except MissingRuleError as error:
            try_again = partial(paste_again, path, force=force)
            added_rules.offer_to_find(editor, error.rule_name, try_again)
        except formats.SeveralPatternsError as error:
            editor.dialogs.ask(zip_choice(path, error.member_names, verb, paste_again))
        except formats.ZipOfRulesError:
            added_rules.offer_to_add(editor, user_path(path))
        else:
            _start_floating(tab, read_result.pattern, verb)

    tab.start_job(Job("Reading the pattern", iter_read()), resume_after=True)


def _reader_for(
    editor: Editor, tab: Tab, path: Path, *, force: bool
) -> Callable[[], formats.ReadResult]:
    """Return a function that reads a file to paste. Refuse a file that is not the user's."""
    if not editor.is_browser_guest or any(entry.path == path for entry in shipped_entries()):
        return partial(tab.read_source, path, LoadOptions(force=force))
    if not editor.transfers.is_temporary(path):
        raise InputError("a guest can paste only an uploaded file, or a pattern of the gallery")
    return partial(formats.read_file, path, _read_options(editor, force=force))


def _bring_into_phase(tab: Tab) -> None:
    """Advance the floating paste if it is from a generation of the other parity, and say so."""
    if tab.selection.bring_paste_into_phase():
        tab.messages.show(
            "the paste was advanced by a generation, since even and odd ones differ under this rule"
        )


def _start_floating(tab: Tab, pattern: Snapshot, undo_name: str) -> None:
    """Float a pattern under the pointer, and mention it if it was made for another rule.

    Placing it will make an undo step called `undo_name`.
    """
    tab.selection.set_floating(FloatingPattern.centred_on_pointer(pattern, undo_name))
    _bring_into_phase(tab)
    if adoptable_rule(tab):
        tab.messages.show(
            f"this pattern was made for {shorten_rule(pattern.rule)}, "
            f"and the rule here is {shorten_rule(tab.engine.rule)}",
            topic="rule",
        )
