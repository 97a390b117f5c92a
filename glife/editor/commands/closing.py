"""Closing a tab or the whole editor, after asking about whatever would be lost.

A *tab* holds one open document. A *job* is a long operation that is done a little in each frame. A
*duel* is a two-player game of Life, and a *shared board* is a document that several people edit.
"""

import functools
from collections.abc import Callable

from glife.editor.commands.saving import confirm_unsaved_work, version_of_work
from glife.editor.commands.sharing import confirm_leaving
from glife.editor.dialogs import Callback, do_nothing, loss_question
from glife.editor.editor import Editor
from glife.editor.tab import Tab


def request_close_tab(editor: Editor, tab: Tab, after_closing: Callback = do_nothing) -> None:
    """Close a tab, after waiting for any file being written and asking about what would be lost."""
    if editor.is_browser_guest:  # There can be no other tab.
        request_quit(editor)
        return
    previous = editor.tab

    def close() -> None:
        if editor.tab is tab:
            editor.switch_tab(previous)  # The question may have shown a tab that was hidden.
        editor.close_tab(tab)
        after_closing()

    def close_unless_changed(confirmed_version: object) -> None:
        if confirmed_version == version_of_work(tab):
            close()
        else:
            request_close_tab(editor, tab, after_closing)

    if tab not in editor.tabs:
        return
    tab.controller.release()  # A shape that is being dragged out is unsaved work too.
    if tab.jobs.is_writing_file:
        tab.jobs.call_on_success(
            lambda: editor.call_when_free(request_close_tab, editor, tab, after_closing)
        )
        editor.messages.show("the tab will close once the file is written")
    elif _has_something_to_lose(tab):
        _confirm_closing(editor, tab, close_unless_changed)
    else:
        close()


def request_close_others(editor: Editor, kept: Tab) -> None:
    """Close every tab but one, as `request_close_tab` does, until the user cancels."""
    editor.switch_tab(kept)

    def close_each(others: list[Tab]) -> None:
        others = [tab for tab in others if tab in editor.tabs]
        if others:
            close_rest = functools.partial(editor.call_when_free, close_each, others)
            request_close_tab(editor, others[0], close_rest)

    close_each([tab for tab in editor.tabs if tab is not kept])


def request_quit(editor: Editor) -> None:
    """Quit, after waiting for any file being written and asking about each tab in turn.

    Nothing is closed or discarded until the last question is answered.
    """
    answered: dict[Tab, object] = {}  # The version of each tab's work that the user may discard.

    def ask_next() -> None:
        writer = next((tab for tab in editor.tabs if tab.jobs.is_writing_file), None)
        if writer:
            editor.switch_tab(writer)  # Only there can its progress be seen, and be cancelled.
            writer.jobs.call_on_success(lambda: editor.call_when_free(ask_next))
            editor.messages.show("glife will close once the file is written")
            return
        # The user can go on working during a save, so an earlier answer may be out of date.
        for tab in (editor.tab, *editor.tabs):
            if _has_something_to_lose(tab) and answered.get(tab) != version_of_work(tab):
                ask_about(tab)
                return
        if names := editor.transfers.unfinished_names:
            loss = f"The download of {names[0]} is not finished, and would be lost"
            editor.dialogs.ask(loss_question(loss, "Quit Anyway", editor.request_close))
        else:
            editor.request_close()

    def ask_about(tab: Tab) -> None:
        def on_confirmed(version: object) -> None:
            answered[tab] = version
            ask_next()

        _confirm_closing(editor, tab, on_confirmed)

    editor.tab.controller.release()  # A shape that is being dragged out is unsaved work too.
    if editor.duel:
        confirm_leaving(editor, editor.duel, ask_next)
    else:
        ask_next()


def _confirm_closing(editor: Editor, tab: Tab, proceed: Callable[[object], None]) -> None:
    """Show a tab, ask about its guests and its unsaved work, and then call `proceed`.

    It is given the version of the work that the user agreed to, since it may be called later.
    """

    def on_confirmed() -> None:
        version = version_of_work(tab)
        if tab.jobs.is_working:  # A save is ending, and still uses the tab.
            editor.call_when_free(proceed, version)
        else:
            proceed(version)

    editor.switch_tab(tab)
    tab.cancel_job_and_finish_drag()
    confirm_leaving(editor, tab, lambda: confirm_unsaved_work(editor, on_confirmed))


def _has_something_to_lose(tab: Tab) -> bool:
    """Return whether closing a tab would lose unsaved work, or leave a shared board."""
    tab.document.save_points.forget_changed_files()
    return tab.has_unsaved_work or tab.session.is_shared
