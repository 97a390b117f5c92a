"""Saving, and the questions that come before anything unsaved is lost.

A *tab* holds one open document. A document records each edit with the generation at which it was
made, but a pattern file holds one generation: the present one, or the *first generation* with the
edits made to it. The document's *shot* is the keyframes and labels of a planned video, which are
saved separately as a TOML *camera script*. A *job* is a long operation that is done a little in
each frame, and can be cancelled.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from glife import formats
from glife.core import Rect, Snapshot
from glife.editor.dialogs import Callback, Question, SaveFile, do_nothing, loss_question
from glife.editor.editor import Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.tab import Tab
from glife.editor.timeline import Change, Position
from glife.recording.script_file import script_to_toml
from glife.system import LossError, Work, atomic_write, same_file
from glife.system.tasks import Progress

# The command that is waiting for a save, such as Quit or Open, which will close the document. It is
# called once the save has succeeded. None means that the document stays open.
AfterSave = Callable[[], None] | None

_MAX_RLE_POPULATION = 10**6  # A quadtree with more live cells is saved as a macrocell by default.
_MAX_SUGGESTED_STEM_LENGTH = 60  # The most characters of a title that go in a suggested file name.


def confirm_unsaved_work(editor: Editor, proceed: Callable[[], None]) -> None:
    """Offer to save the document's edits and shot, and then call `proceed`, which closes it.

    A guest at a board that is shared over the network is also warned that they will leave the
    board.
    """
    document = editor.tab.document
    remark = "You will leave the shared board." if editor.tab.session.is_guest else ""

    def offer_to_save(
        title: str,
        what: str,
        save_command: Callable[[Editor, AfterSave], None],
        carry_on: Callable[[], None],
    ) -> None:
        answers = {
            "Save": lambda: save_command(editor, carry_on),
            "Discard": carry_on,
            "Cancel": do_nothing,
        }
        editor.dialogs.ask(Question(title, f"Save {what} first?", answers, remark))

    def ask_about_shot() -> None:
        if document.has_unsaved_shot:
            what = "keyframes" if document.shot.keyframes else "labels"
            offer_to_save(f"Unsaved {what}", f"the {what} as a script", ask_to_save_script, proceed)
        else:
            proceed()

    document.save_points.forget_changed_files()
    if document.unsaved:
        offer_to_save("Unsaved edits", f"the edits to {document.title}", save, ask_about_shot)
    elif remark and not document.has_unsaved_shot:
        answers = {"Yes": proceed, "Cancel": do_nothing}
        editor.dialogs.ask(
            Question("Leave the shared board?", "The others go on without you.", answers)
        )
    else:
        ask_about_shot()


def save(editor: Editor, after_save: AfterSave = None) -> None:
    """Save the document to its own file, or if it has none, ask for a name."""
    if editor.tab.document.path:
        _save_in_place(editor, editor.tab.document.path, after_save)
    else:
        ask_to_save(editor, after_save)


def ask_to_save(editor: Editor, after_save: AfterSave = None, stem_ending: str = "") -> None:
    """Ask for a file name, and save the document there.

    `stem_ending`, such as "-100", goes before the extension in the suggested name.
    """
    document_path = editor.tab.document.path

    def on_name_chosen(path: Path) -> None:
        is_document_path = document_path and same_file(path, document_path)
        if is_document_path or editor.tab.document.save_points.recorded_path(path):
            _save_in_place(editor, path, after_save)
        else:
            _save_or_offer_first_generation(editor.tab, path, after_save)

    ending = stem_ending + _default_extension(editor.tab)
    ask_for_file_name(
        editor, "Save as", ending, formats.WRITE_EXTENSIONS, on_name_chosen, document_path
    )


def ask_to_save_selection(editor: Editor) -> None:
    """Ask for a file name, and save the selected cells there."""
    tab = editor.tab

    def iter_save(path: Path) -> Work[None]:
        pattern = yield from tab.selection.iter_snapshot()
        yield from _iter_write(tab, pattern, path, lambda _: None)

    ask_for_file_name(
        editor,
        "Save the selection",
        "-selection" + _default_extension(tab, tab.selection.rect),
        formats.WRITE_EXTENSIONS,
        lambda path: tab.start_job(
            Job("Saving", iter_save(path), writes_file=True), resume_after=True
        ),
    )


def ask_to_save_script(editor: Editor, after_save: AfterSave = None) -> None:
    """Ask for a file name, and save the shot's keyframes and labels there as a camera script."""

    def write(path: Path) -> None:
        shot = editor.tab.document.shot
        appearance = editor.appearance
        script = shot.script(appearance.theme.name, appearance.exposure)
        script = replace(script, hexagons=editor.settings.hexagons)
        with atomic_write(path) as temporary:
            temporary.write_text(script_to_toml(script), encoding="utf-8")
        editor.tab.document.note_shot_saved(shot)
        editor.messages.show(
            f"saved {path}; record it with glife record PATTERN --script {path.name}"
        )
        if after_save:
            after_save()

    ask_for_file_name(editor, "Save the camera script", ".toml", (".toml",), write)


def ask_for_file_name(
    editor: Editor,
    dialog_title: str,
    ending: str,
    extensions: tuple[str, ...],
    on_chosen: Callable[[Path], None],
    document_path: Path | None = None,
    base_name: str = "",
) -> None:
    """Show the file browser for saving, and pass the chosen path to `on_chosen`.

    The suggested name is `base_name`, or by default the document's name, followed by `ending`, such
    as "-selection.rle". `extensions` are the file types on offer. `document_path` is the document's
    file, which may be chosen with no warning about overwriting it.
    """
    document = editor.tab.document
    if document.path and not base_name:
        stem = Path(document.path.name.removesuffix(".gz")).stem
    else:
        stem = re.sub(r"\W+", "-", (base_name or document.title).lower())
    stem = stem.strip("-")[:_MAX_SUGGESTED_STEM_LENGTH] or "pattern"
    editor.dialogs.ask(SaveFile(dialog_title, stem + ending, extensions, on_chosen, document_path))


def _default_extension(tab: Tab, region: Rect | None = None) -> str:
    """Return the extension to suggest for the cells in `region`, or with None for all the cells.

    It is ".rle", or ".mc" for a large quadtree, whose RLE could be millions of times bigger.
    """
    engine = tab.engine
    is_large_tree = (
        engine.info.saves_instantly and engine.save(region).cells.population > _MAX_RLE_POPULATION
    )
    return ".mc" if is_large_tree else ".rle"


def _save_in_place(editor: Editor, path: Path, after_save: AfterSave) -> None:
    """Overwrite a file that the document was opened from or saved to.

    Ask first if the file holds another generation. Life runs only forwards, so an earlier
    generation that is overwritten cannot be recomputed.
    """
    save_points = editor.tab.document.save_points
    now = editor.tab.engine.generation
    save_points.forget_changed_files()
    in_file = save_points.position_in(save_points.recorded_path(path) or path)
    if (in_file and in_file.generation == now) or not path.exists():
        _save_or_offer_first_generation(editor.tab, path, after_save)
        return
    answers = {
        "Save This As...": lambda: ask_to_save(editor, after_save, f"-{now}"),
        "Save the Start": lambda: _start_save_job(
            editor.tab, path, after_save, first_generation=True
        ),
    }
    if now != editor.tab.document.timeline.start_generation:
        answers["Replace with This"] = lambda: _start_save_job(editor.tab, path, after_save)
    file_state = f"holds generation {in_file.generation:,}" if in_file else "may have been changed"
    _ask_which_generation(
        editor.tab, f"{path.name} {file_state}, and this is generation {now:,}.", answers
    )


def _save_or_offer_first_generation(tab: Tab, path: Path, after_save: AfterSave) -> None:
    """Save the present generation, or offer to save the first instead if that would be lost.

    It would be lost if no file holds it and `after_save` is about to close the document.
    """
    document = tab.document
    start = document.timeline.start_generation
    now = tab.engine.generation
    if (
        not after_save
        or document.save_points.recorded_path(path)
        or now == start
        or document.save_points.is_saved(document.last_change_in_first_generation, start)
    ):
        _start_save_job(tab, path, after_save)
        return
    answers = {
        "Save This One": lambda: _start_save_job(tab, path, after_save),
        "Save the Start": lambda: _start_save_job(tab, path, after_save, first_generation=True),
    }
    reason = f"This is generation {now:,}, and the starting pattern has not been saved."
    _ask_which_generation(tab, reason, answers)


def _ask_which_generation(tab: Tab, reason: str, answers: Mapping[str, Callback]) -> None:
    """Ask whether to save the present generation or the first, giving `reason` for asking.

    `answers` holds the callback of each button but Cancel, by its label.
    """
    start = tab.document.timeline.start_generation
    text = f"{reason}\nSave the Start writes generation {start:,}, with its edits."
    tab.dialogs.ask(Question("Which generation?", text, {**answers, "Cancel": do_nothing}))


def _start_save_job(
    tab: Tab, path: Path, after_save: AfterSave, *, first_generation: bool = False
) -> None:
    """Start the job that saves the present generation, or with `first_generation` the first.

    If the document has unsaved edits that were made after the saved generation, show an error
    instead of calling `after_save`, which would lose them.
    """

    def iter_save() -> Work[None]:
        document = tab.document
        timeline = document.timeline
        if first_generation:
            position, pattern = document.starting_state()
        else:
            position = Position(timeline.last_applied, document.engine.generation)
            pattern = yield from document.iter_snapshot()
        pattern = replace(pattern, extent=document.extent)
        last = timeline.branch[-1]  # On a shared board, more may come while it is written.
        yield from _iter_write(tab, pattern, path, partial(on_saved, position, pattern, last))

    def on_saved(position: Position, pattern: Snapshot, last: Change, is_lossless: bool) -> None:
        document = tab.document
        if is_lossless:
            document.note_saved(path, position, pattern.metadata)
            tab.bookmarks.attach_to_file(path.absolute())
        tab.settings.note_recent(path)
        if position.tip is not last and not document.save_points.has_change(last):
            tab.messages.show_error(
                f"the file lacks the edits after generation {position.generation:,}; "
                "go to the end of the timeline and save under another name to keep them"
            )
        elif after_save:
            after_save()

    tab.start_job(Job("Saving", iter_save(), writes_file=True), resume_after=True)


def _iter_write(
    tab: Tab,
    pattern: Snapshot,
    path: Path,
    on_saved: Callable[[bool], None],
    *,
    force: bool = False,
) -> Work[None]:
    """Write a pattern on a thread. Without `force`, ask first if the format would lose data.

    Then call `on_saved` with whether the file is lossless.
    """

    def save_anyway() -> None:
        work = _iter_write(tab, pattern, path, on_saved, force=True)
        tab.start_job(Job("Saving", work, writes_file=True), resume_after=True)

    try:
        yield from iter_in_background(
            lambda on_progress: formats.save_pattern(
                pattern, path, lambda _: on_progress(Progress()), force=force
            )
        )
    except LossError as error:
        remark = "An .rle file keeps everything."
        tab.dialogs.ask(loss_question(error.loss, "Save Anyway", save_anyway, remark))
        return
    tab.document.save_points.forget(path)
    tab.messages.show(f"saved {path}")
    on_saved(not force and formats.keeps_everything(path))
