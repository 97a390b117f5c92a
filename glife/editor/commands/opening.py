"""The commands that open, recover and close documents, asking before unsaved work is lost.

A *tab* holds one open document. An *orphan* is an autosave file that a crashed editor has left. The
*gallery* is the collection of built-in patterns.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from glife import formats
from glife.core import Snapshot
from glife.core.rule import MissingRuleError
from glife.core.rules.rule_file import RULE_EXTENSIONS
from glife.core.rules.rule_search import rule_names_in
from glife.editor.commands import added_rules, pasting, scripts
from glife.editor.commands.loading import iter_open_document, iter_recover
from glife.editor.commands.saving import confirm_unsaved_work
from glife.editor.commands.sharing import confirm_leaving
from glife.editor.dialogs import OpenFile, Question, loss_question, zip_choice
from glife.editor.editor import Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.recovery import Orphan
from glife.editor.tab import Tab
from glife.formats import ReadResult, RuleFileError, SeveralPatternsError, ZipOfRulesError
from glife.sources import LoadOptions, empty_board
from glife.system import LossError, Work, user_path


def open_from_reader(
    editor: Editor,
    read: Callable[[], ReadResult],
    source: str | None = None,
    on_opened: Callable[[Tab], None] | None = None,
) -> None:
    """Ask about unsaved work, then call `read` on a thread and open the pattern it returns.

    `source` is the file name, gallery name or apgcode that `read` reads, if it reads one.
    `on_opened` is called with the tab once it holds the pattern.
    """
    tab = editor.tab

    def iter_open() -> Work[None]:
        read_result = yield from iter_in_background(lambda _: read())
        yield from iter_open_document(tab, read_result, source)
        if on_opened:
            on_opened(tab)

    confirm_unsaved_work(editor, lambda: tab.start_job(Job("Opening", iter_open())))


def open_by_name(editor: Editor, source: str | Path) -> None:
    """Open a file, a gallery name or an apgcode, after asking about unsaved work.

    For a folder of rules, offer to add it.
    """
    path = user_path(source)
    if os.path.isdir(path) and rule_names_in(path):  # noqa: PTH112 - never raises
        added_rules.offer_to_add(editor, path)
    elif scripts.is_script(path):
        scripts.open_script(editor, path, partial(open_from_reader, editor))
    else:
        confirm_unsaved_work(editor, lambda: start_opening(editor, source, LoadOptions()))


def start_opening(editor: Editor, source: str | Path, options: LoadOptions) -> None:
    """Start the job that opens a source in place of the document, whether or not that is saved.

    If the user can help, it asks: to accept a loss, to choose among a zip's patterns, or to find
    a rule. A rule file opens as an empty board.
    """
    tab = editor.tab

    def start_again(source: str | Path = source, options: LoadOptions = options) -> None:
        start_opening(editor, source, options)

    def iter_open() -> Work[None]:
        try:
            read_result = yield from iter_in_background(lambda _: tab.read_source(source, options))
        except RuleFileError as error:
            read_rule = partial(empty_board, error.rule_file, options)
            empty = yield from iter_in_background(lambda _: read_rule())
            yield from iter_open_document(tab, empty)
        except LossError as error:
            accept = partial(start_again, options=replace(options, force=True))
            editor.dialogs.ask(loss_question(error.loss, "Open Anyway", accept))
        except SeveralPatternsError as error:
            editor.dialogs.ask(zip_choice(source, error.member_names, "Open", start_again))
        except ZipOfRulesError:
            added_rules.offer_to_add(editor, user_path(source))
        except MissingRuleError as error:
            added_rules.offer_to_find(editor, error.rule_name, start_again)
        else:
            yield from iter_open_document(tab, read_result, str(source))

    tab.start_job(Job("Opening", iter_open()))


def open_clipboard(editor: Editor) -> None:
    """Open the pattern on the clipboard as a new document, or a rule there as an empty board."""

    def open_pattern(pattern: Snapshot) -> None:
        open_from_reader(editor, lambda: ReadResult(pattern))

    try:
        pasting.use_clipboard_pattern(editor, "Open Anyway", open_pattern)
    except RuleFileError as error:
        open_from_reader(editor, partial(empty_board, error.rule_file, LoadOptions()))


def ask_to_open(editor: Editor) -> None:
    """Show the file browser, and open the pattern that is chosen."""
    extensions = *formats.READ_EXTENSIONS, *RULE_EXTENSIONS, scripts.EXTENSION
    editor.dialogs.ask(OpenFile(extensions, lambda path: open_by_name(editor, path)))


def request_quit(editor: Editor) -> None:
    """Quit, after waiting for any file being written and asking about what would be lost."""
    jobs = editor.active_screen.jobs
    if jobs.current and jobs.current.writes_file:
        jobs.call_on_success(lambda: request_quit(editor))
        editor.messages.show("glife will close once the file is written")
        return
    jobs.cancel()
    confirm_leaving(editor, lambda: confirm_unsaved_work(editor, editor.request_close))


def offer_recovery(editor: Editor, orphans: list[Orphan]) -> None:
    """Offer each orphan in turn, until the user recovers one.

    The remaining orphans are left for the next start. If none is recovered, the dialog that was
    open before the offers is shown again.
    """
    if not orphans:
        return
    interrupted_dialog = editor.dialogs.current
    orphan, *others = orphans

    def recover() -> None:
        for other in others:
            other.release(discard=False)
        editor.tab.start_job(Job("Recovering", iter_recover(editor.tab, orphan)))

    def skip(*, discard: bool) -> None:
        orphan.release(discard=discard)
        if interrupted_dialog:
            editor.dialogs.ask(interrupted_dialog)
        offer_recovery(editor, others)

    answers = {
        "Recover": recover,
        "Discard": lambda: skip(discard=True),
        "Later": lambda: skip(discard=False),
    }
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
    detail = "glife was closed before these edits were saved."
    editor.dialogs.ask(
        Question("Recover unsaved work", f"{orphan.title}, from {when}", answers, detail)
    )
