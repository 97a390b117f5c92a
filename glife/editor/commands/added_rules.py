"""The commands that add and remove the folders, zips and files in which glife looks for rules."""

import filecmp
import shutil
from functools import partial
from pathlib import Path

from glife.core.rules.added_rules import added_paths, remove_path
from glife.core.rules.rule_file import RULE_EXTENSIONS
from glife.core.rules.rule_search import add_rules, format_rule_count, rule_names_in
from glife.editor.dialogs import Callback, Choice, OpenFile, Question, do_nothing, loss_question
from glife.editor.editor import Editor
from glife.system import InputError, atomic_write, quote
from glife.system.files import home_folder, write_error
from glife.system.zips import split_member_path


def ask_to_add(editor: Editor, after_adding: Callback = do_nothing) -> None:
    """Show the file browser, add the rules that are chosen, and then call `after_adding`."""
    on_chosen = partial(add, editor, after_adding=after_adding)
    title = "Add a rule file, or a folder or a zip of them"
    editor.dialogs.ask(OpenFile((*RULE_EXTENSIONS, ".zip"), on_chosen, title, accepts_folder=True))


def add(editor: Editor, path: Path, after_adding: Callback = do_nothing) -> None:
    """Add a folder, a zip or a rule file, say how many rules it has, and call `after_adding`."""
    if editor.transfers.is_temporary(path):
        _add_upload(editor, split_member_path(path)[0], after_adding)
        return
    editor.messages.show(f"added {format_rule_count(add_rules(path))} from {path}")
    after_adding()


def _add_upload(editor: Editor, upload: Path, after_adding: Callback) -> None:
    """Add a copy of an upload that is kept in glife's data folder, asking before replacing one."""
    if not rule_names_in(upload):
        raise InputError(f"{upload.name} holds no rule file; give a .rule file, or a zip of them")
    copy = home_folder() / "uploaded-rules" / upload.name

    def copy_and_add() -> None:
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(copy, error) from error
        with atomic_write(copy) as temporary:
            shutil.copyfile(upload, temporary)
        add(editor, copy, after_adding)

    if copy.is_file() and not filecmp.cmp(upload, copy, shallow=False):
        loss = f"The {upload.name} that you uploaded before would be replaced"
        editor.dialogs.ask(loss_question(loss, "Replace", copy_and_add))
    else:
        copy_and_add()


def offer_to_add(editor: Editor, path: Path) -> None:
    """Ask whether to add a zip or a folder of rules, which the user tried to open as a pattern."""
    if editor.is_browser_guest:
        raise InputError(f"{path.name} holds rules, and only the host can change the rule")
    text = f"{path.name} holds rules. Let every pattern use them from now on?"
    answers = {"Add": lambda: add(editor, path), "Cancel": do_nothing}
    editor.dialogs.ask(Question("Add these rules?", text, answers))


def offer_to_find(editor: Editor, rule_name: str, try_again: Callback) -> None:
    """Say that a pattern's rule is missing, and offer to add its file and call `try_again`."""
    if editor.is_browser_guest:
        raise InputError(
            f"this pattern's rule, {quote(rule_name)}, is neither built in nor the board's; "
            "upload a zip that has its .rule file too"
        )
    text = f"This pattern's rule, {rule_name}, is not built in, and its .rule file was not found."
    detail = "If you have that file, add it, or its folder or its zip. glife will remember it."
    answers = {"Add Rules...": lambda: ask_to_add(editor, try_again), "Cancel": do_nothing}
    editor.dialogs.ask(Question("Missing rule", text, answers, detail))


def ask_to_remove(editor: Editor) -> None:
    """List what has been added, and stop looking for rules in the one that is chosen."""

    def remove(path: str) -> None:
        remove_path(path)
        editor.messages.show(f"glife no longer looks for rules in {path}")

    paths = tuple(str(path) for path in added_paths())
    text = "glife looks for rules in these places. Removing one deletes no file."
    if not paths:
        text = "No rules have been added. File > Add Rules adds a folder or a zip of them."
    editor.dialogs.ask(Choice("Added rules", text, paths, "Remove", remove))
