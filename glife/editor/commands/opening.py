"""The commands that open patterns and recover unsaved work, each in a tab of its own.

A *tab* holds one open document. An *orphan* is an autosave file that a crashed editor has left. The
*gallery* is the collection of built-in patterns, and a *preview* is a tab with one of those, which
the next one replaces.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from glife.analysis.search import is_haul_file
from glife.core import Snapshot
from glife.core.rule import MissingRuleError
from glife.core.rules.rule_search import rule_names_in
from glife.editor.commands import added_rules, pasting, scripts, searching
from glife.editor.commands.destination import (
    choose_tab_to_replace,
    find_tab_with_file,
    start_in_tab,
)
from glife.editor.commands.loading import iter_open_document, iter_recover
from glife.editor.dialogs import (
    Callback,
    OpenFile,
    Question,
    loss_question,
    zip_choice,
)
from glife.editor.editor import Editor
from glife.editor.jobs import iter_in_background
from glife.editor.recovery import Orphan
from glife.editor.tab import Tab
from glife.formats import ReadResult, RuleFileError, SeveralPatternsError, ZipOfRulesError
from glife.recording.script_file import SCRIPT_EXTENSION, is_script
from glife.sources import LoadOptions, empty_board
from glife.system import LossError, Work, same_file, user_path

_MAX_LISTED_ORPHANS = 8  # The most that the offer of recovery names.
_OPENED_EXTENSIONS = *pasting.PASTED_EXTENSIONS, SCRIPT_EXTENSION, searching.HAUL_EXTENSION


def open_from_reader(
    editor: Editor,
    read: Callable[[], ReadResult],
    source: str | None = None,
    on_opened: Callable[[Tab], None] | None = None,
) -> None:
    """Call `read` on a thread, and open the pattern that it returns.

    `source` is the file name, gallery name or apgcode that `read` reads, if it reads one.
    `on_opened` is called with the tab once it holds the pattern.
    """

    def iter_open(tab: Tab) -> Work[None]:
        read_result = yield from iter_in_background(lambda _: read())
        yield from iter_open_document(tab, read_result, source)
        if on_opened:
            on_opened(tab)

    choose_tab_to_replace(editor, partial(start_in_tab, editor, "Opening", iter_open))


def open_by_name(
    editor: Editor, source: str | Path, *, is_preview: bool = False, in_own_tab: bool = False
) -> None:
    """Open a file, a gallery name or an apgcode, or switch to the tab that has the file already.

    For a folder of rules, offer to add it, and for a search's file, show its finds. With
    `is_preview`, the pattern replaces a preview and becomes one. With `in_own_tab` it replaces
    nothing, not even the board that a host is sharing.
    """
    editor.require_own_tabs()
    path = user_path(source)
    start = partial(start_opening, editor, source, LoadOptions(), is_preview=is_preview)
    holder = find_tab_with_file(editor, path)
    if os.path.isdir(path) and rule_names_in(path):  # noqa: PTH112 - never raises
        added_rules.offer_to_add(editor, path)
    elif is_haul_file(path):
        searching.open_haul(editor, path)
    elif is_script(path):
        scripts.open_script(editor, path, partial(open_from_reader, editor))
    elif holder and (in_own_tab or not editor.tab.session.is_host):
        editor.switch_tab(holder)
        editor.messages.show(f"{path.name} is already open")
    elif in_own_tab:
        start()
    else:
        choose_tab_to_replace(editor, start, is_preview=is_preview)


def open_several(editor: Editor, sources: Sequence[str | Path]) -> None:
    """Open some files, such as dropped ones, one after another. Each of several gets a tab."""
    if len(sources) == 1:
        open_by_name(editor, sources[0])
        return
    for source in sources:
        editor.call_when_free(open_by_name, editor, source, in_own_tab=True)


def receive_files(editor: Editor, names: Sequence[str]) -> None:
    """Open the files that the user has dropped or uploaded.

    In a browser, they answer any dialog that is asking for a file. A guest there pastes the first.
    """
    first, *others = map(Path, names)
    dialog = editor.dialogs.current
    if editor.browser and isinstance(dialog, OpenFile):
        editor.dialogs.choose_file(first)
        for path in others:
            editor.call_when_free(dialog.on_chosen, path)
    elif dialog or editor.duel:
        editor.messages.show(f"finish the open dialog or duel first, then drop {first} again")
    elif editor.is_browser_guest:
        pasting.paste_file(editor, first)
    else:
        open_several(editor, names)


def ask_to_upload(editor: Editor) -> None:
    """Show the browser's file picker. The chosen files come to `receive_files`."""
    assert editor.browser is not None
    extensions = pasting.PASTED_EXTENSIONS if editor.is_browser_guest else _OPENED_EXTENSIONS
    editor.browser.ask_to_upload(extensions)


def start_opening(
    editor: Editor,
    source: str | Path,
    options: LoadOptions,
    replaced_tab: Tab | None = None,
    *,
    is_preview: bool = False,
) -> None:
    """Start the job that opens a source, in a tab of its own or else in `replaced_tab`.

    If the user can help, it asks: to accept a loss, to choose among a zip's patterns, or to find
    a rule. A rule file opens as an empty board. `is_preview` makes the tab a preview.
    """

    def start_again(source: str | Path = source, options: LoadOptions = options) -> None:
        start_opening(editor, source, options, replaced_tab, is_preview=is_preview)

    def iter_open(tab: Tab) -> Work[None]:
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
            if is_preview:
                tab.mark_as_preview()

    start_in_tab(editor, "Opening", iter_open, replaced_tab)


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
    editor.dialogs.ask(OpenFile(_OPENED_EXTENSIONS, lambda path: open_by_name(editor, path)))


def offer_recovery(editor: Editor, orphans: list[Orphan]) -> None:
    """Offer to recover the orphans, each into a tab of its own: all together, or one by one.

    The dialog that was open before the offer is shown again afterwards.
    """
    if not orphans:
        return
    interrupted_dialog = editor.dialogs.current
    chosen: list[Orphan] = []

    def finish() -> None:
        _recover_in_order(editor, chosen)
        if interrupted_dialog and chosen:
            editor.call_when_free(editor.dialogs.ask, interrupted_dialog)
        elif interrupted_dialog:
            editor.dialogs.ask(interrupted_dialog)

    def recover_all() -> None:
        chosen.extend(orphans)
        finish()

    def leave_all() -> None:
        for orphan in orphans:
            orphan.release(discard=False)
        finish()

    def offer_each(remaining: list[Orphan]) -> None:
        if not remaining:
            finish()
            return
        orphan, *others = remaining

        def recover() -> None:
            chosen.append(orphan)
            offer_each(others)

        def skip(*, discard: bool) -> None:
            orphan.release(discard=discard)
            offer_each(others)

        answers = {
            "Recover": recover,
            "Discard": lambda: skip(discard=True),
            "Later": lambda: skip(discard=False),
        }
        _ask_about_orphans(editor, [orphan], answers)

    if len(orphans) == 1:
        offer_each(orphans)
    else:
        answers = {
            "Recover All": recover_all,
            "Choose or Discard...": lambda: offer_each(orphans),
            "Later": leave_all,
        }
        _ask_about_orphans(editor, orphans, answers)


def _ask_about_orphans(
    editor: Editor, orphans: list[Orphan], answers: Mapping[str, Callback]
) -> None:
    """List some orphans, with the time of each, above the buttons for `answers`."""
    lines = []
    for orphan in orphans[:_MAX_LISTED_ORPHANS]:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(orphan.modified))
        lines.append(f"{orphan.title}, from {when}")
    if len(orphans) > len(lines):
        lines.append(f"and {len(orphans) - len(lines)} more")
    detail = "glife was closed before these edits were saved."
    editor.dialogs.ask(Question("Recover unsaved work", "\n".join(lines), answers, detail))


def _recover_in_order(editor: Editor, orphans: list[Orphan]) -> None:
    """Recover some orphans in the order in which their tabs were opened, and show the newest work.

    Each gets a new tab, or replaces a preview.
    """
    recovered: dict[Tab, float] = {}  # When the work in each tab was autosaved.

    def iter_open(orphan: Orphan, tab: Tab) -> Work[None]:
        yield from iter_recover(tab, orphan)
        recovered[tab] = orphan.modified

    def start(orphan: Orphan) -> None:
        preview = editor.tab if editor.tab.is_preview else None
        start_in_tab(editor, "Recovering", partial(iter_open, orphan), preview)

    def finish() -> None:
        for tab in recovered:
            _close_unedited_tabs_on_same_file(editor, tab)
        if recovered:
            editor.switch_tab(max(recovered, key=recovered.__getitem__))

    for orphan in sorted(orphans, key=lambda orphan: orphan.file.name):
        editor.call_when_free(start, orphan)
    if orphans:
        editor.call_when_free(finish)


def _close_unedited_tabs_on_same_file(editor: Editor, recovered: Tab) -> None:
    """Close any tab that only shows the file of a recovered one, as after `glife view FILE`."""
    file = recovered.document.path
    for tab in list(editor.tabs):
        path = tab.document.path
        if tab is not recovered and file and path and same_file(path, file) and tab.is_unedited:
            editor.close_tab(tab)
