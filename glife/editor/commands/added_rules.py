"""The commands that add and remove the folders, zips and files in which glife looks for rules."""

from pathlib import Path

from glife.core.rules.added_rules import added_paths, remove_path
from glife.core.rules.rule_file import RULE_EXTENSIONS
from glife.core.rules.rule_search import add_rules, format_rule_count
from glife.editor.dialogs import Callback, Choice, OpenFile, Question, do_nothing
from glife.editor.editor import Editor


def ask_to_add(editor: Editor, after_adding: Callback = do_nothing) -> None:
    """Show the file browser, add the rules that are chosen, and then call `after_adding`."""

    def on_chosen(path: Path) -> None:
        add(editor, path)
        after_adding()

    title = "Add a rule file, or a folder or a zip of them"
    editor.dialogs.ask(OpenFile((*RULE_EXTENSIONS, ".zip"), on_chosen, title, accepts_folder=True))


def add(editor: Editor, path: Path) -> None:
    """Add a folder, a zip or a rule file, and say how many rules it has."""
    editor.messages.show(f"added {format_rule_count(add_rules(path))} from {path}")


def offer_to_add(editor: Editor, path: Path) -> None:
    """Ask whether to add a zip or a folder of rules, which the user tried to open as a pattern."""
    text = f"{path.name} holds rules. Let every pattern use them from now on?"
    answers = {"Add": lambda: add(editor, path), "Cancel": do_nothing}
    editor.dialogs.ask(Question("Add these rules?", text, answers))


def offer_to_find(editor: Editor, rule_name: str, try_again: Callback) -> None:
    """Say that a pattern's rule is missing, and offer to add its file and call `try_again`."""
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
