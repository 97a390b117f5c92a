"""Choosing the tab in which a pattern opens, and starting the job that opens it there.

A *tab* holds one open document. A *preview* is a tab that shows a pattern from the gallery, and
that the user has neither changed nor left. A *host* shares a document with guests over the network.
"""

import os
from collections.abc import Callable
from pathlib import Path

from glife.editor.commands.saving import confirm_unsaved_work
from glife.editor.editor import Editor
from glife.editor.jobs import Job
from glife.editor.tab import Tab
from glife.system import Work, same_file


def choose_tab_to_replace(
    editor: Editor, proceed: Callable[[Tab | None], None], *, is_preview: bool = False
) -> None:
    """Call `proceed` with the tab whose pattern the next one is to replace, or with None.

    A host's pattern is replaced, so that the guests see the new one, after a question about
    unsaved work. A preview is replaced if the next pattern `is_preview` too.
    """
    tab = editor.tab
    if tab.session.is_host and not tab.jobs.is_writing_file:
        confirm_unsaved_work(editor, lambda: proceed(tab))
    elif is_preview and tab.is_preview and tab not in (editor.comparison.pair or ()):
        proceed(tab)
    else:
        proceed(None)


def start_in_tab(
    editor: Editor,
    job_name: str,
    iter_open: Callable[[Tab], Work[None]],
    replaced_tab: Tab | None = None,
) -> None:
    """Start a job that gives a tab its document. `iter_open` returns the work for that tab.

    The tab is `replaced_tab`, or else the current one if it is blank, or else a new one, which
    closes again if the job fails or is cancelled.
    """
    editor.require_own_tabs()
    if replaced_tab:
        tab = replaced_tab
    elif editor.tab.is_blank:
        tab = editor.tab
    else:
        tab = editor.open_provisional_tab()
    tab.start_job(Job(job_name, iter_open(tab), opens_document=True), resume_after=True)
    editor.close_unused_tabs()


def find_tab_with_file(editor: Editor, file: Path) -> Tab | None:
    """Return the tab that holds a file, unless the file has changed since that tab read it."""
    if not os.path.isfile(file):  # noqa: PTH113 - never raises
        return None
    for tab in editor.tabs:
        document = tab.document
        if document.path and not same_file(document.path, file):
            continue  # It has since been saved under another name.
        if document.save_points.recorded_path(file):
            document.save_points.forget_changed_files()
        if document.save_points.recorded_path(file):
            return tab
    return None
