"""Saving, and the questions that come before anything unsaved is lost.

A *tab* holds one open document. A document records each edit with the generation at which it was
made, but a pattern file holds one generation: the present one, or the *first generation* with the
edits made to it. The file's comments hold the tab's *work*: its view, its bookmarks and its *shot*,
which is the keyframes and labels of a planned film. The shot can also be saved by itself, as a TOML
*camera script*. A *job* is a long operation that is done a little in each frame, and can be
cancelled.

Everything here holds the tab that it began with, since the user may switch tabs during a save.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from glife import formats
from glife.core import Rect, Snapshot
from glife.core.limits import format_bytes
from glife.editor import guest_limits
from glife.editor.commands.work import (
    first_shot_generation,
    gather_work,
    keep_cell_style,
    script_of,
)
from glife.editor.dialogs import Callback, Question, SaveFile, do_nothing, loss_question
from glife.editor.document import Document
from glife.editor.editor import Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.shot_plan import ShotPlan
from glife.editor.tab import Tab
from glife.editor.timeline import Position
from glife.recording.named_files import with_names_from
from glife.recording.saved_work import SavedWork, work_to_comments
from glife.recording.script_file import SCRIPT_EXTENSION, require_fit_for_toml, script_to_toml
from glife.system import InputError, LossError, Work, atomic_write, same_file
from glife.system.errors import as_argument
from glife.system.tasks import OnProgress, Progress

# The command that is waiting for a save, such as Quit or Open, which will close the document. It is
# called once the save has succeeded. None means that the document stays open.
AfterSave = Callable[[], None] | None

_MAX_RLE_POPULATION = 10**6  # A quadtree with more live cells is saved as a macrocell by default.
_LOSSLESS_FORMAT_REMARK = "An .rle file keeps everything."
_MAX_SUGGESTED_STEM_LENGTH = 60  # The most characters of a title that go in a suggested file name.


def confirm_unsaved_work(editor: Editor, proceed: Callable[[], None]) -> None:
    """Offer to save the current tab's edits and work, and then call `proceed`, which closes it.

    A guest at a board that is shared over the network is also warned that they will leave the
    board.
    """
    tab = editor.tab
    document = tab.document
    document.save_points.forget_changed_files()
    unsaved = ["edits"] if document.has_unsaved_edits else []
    if document.has_unsaved_shot:
        unsaved += _parts_of_shot(document.shot, document.saved_shot)
    if tab.bookmarks.is_unsaved:
        unsaved.append("bookmarks")
    if unsaved:
        answers = {"Save": lambda: _save(tab, proceed), "Discard": proceed, "Cancel": do_nothing}
        preposition = "to" if unsaved == ["edits"] else "of"
        text = f"Save the {_listed(unsaved)} {preposition} {document.title} first?"
        remark = "You will leave the shared board." if tab.session.is_guest else ""
        tab.dialogs.ask(Question(f"Unsaved {unsaved[0]}", text, answers, remark))
    elif tab.session.is_guest:
        answers = {"Yes": proceed, "Cancel": do_nothing}
        tab.dialogs.ask(
            Question("Leave the shared board?", "The others go on without you.", answers)
        )
    else:
        proceed()


def version_of_work(tab: Tab) -> object:
    """Return a value that changes when the user edits a tab."""
    document = tab.document
    # Other people's edits would bring the question back for as long as they went on drawing.
    last_edit = None if tab.session.is_shared else document.timeline.position.tip
    return document, last_edit, document.shot, document.metadata, tab.bookmarks.all


def save(editor: Editor) -> None:
    """Save the current tab's document to its own file, or if it has none, ask for a name."""
    _save(editor.tab, after_save=None)


def ask_to_save(editor: Editor) -> None:
    """Ask for a file name, and save the current tab's document there."""
    _ask_to_save(editor.tab, after_save=None)


def ask_to_download(editor: Editor) -> None:
    """Ask for a file name, and send the current tab's document to the browser under it."""
    _ask_to_save(editor.tab, after_save=None, only_downloads=True)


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


def ask_to_save_script(editor: Editor) -> None:
    """Ask for a file name, and save the shot there as a camera script.

    The script names the pattern, if a file or the gallery has that.
    """
    tab = editor.tab
    document = tab.document
    require_fit_for_toml(script_of(tab))

    def write(path: Path) -> None:
        pattern = str(document.path) if document.path else document.unedited_source
        if editor.transfers.is_temporary(path):  # This computer's folders mean nothing there.
            pattern = Path(pattern).name if pattern else document.download_name or None
        script = with_names_from(replace(script_of(tab), pattern=pattern), path.parent)
        with atomic_write(path) as temporary:
            temporary.write_text(script_to_toml(script), encoding="utf-8")
        editor.transfers.call_when_saved(path, partial(document.note_shot_saved, document.shot))
        source = as_argument(script.pattern) if script.pattern else "PATTERN"
        tab.messages.show(
            f"saved {path}; record it with glife record {source} --script {as_argument(path.name)}"
        )

    ask_for_file_name(
        editor, "Save the camera script", SCRIPT_EXTENSION, (SCRIPT_EXTENSION,), write
    )


def ask_for_file_name(
    editor: Editor,
    dialog_title: str,
    ending: str,
    extensions: tuple[str, ...],
    on_chosen: Callable[[Path], None],
    base_name: str = "",
) -> None:
    """Show the file browser for saving, and pass the chosen path to `on_chosen`.

    The suggested name is `base_name`, or by default the document's name, followed by `ending`, such
    as "-selection.rle". `extensions` are the file types on offer.
    """
    name = _suggested_stem(editor.tab, base_name) + ending
    editor.dialogs.ask(SaveFile(dialog_title, name, extensions, on_chosen))


def _suggested_stem(tab: Tab, base_name: str = "") -> str:
    """Return the start of a file's name, from `base_name` or else from the document's name."""
    document = tab.document
    file_name = document.path.name if document.path else document.download_name
    if file_name and not base_name:
        stem = Path(file_name.removesuffix(".gz")).stem
    else:
        stem = re.sub(r"\W+", "-", (base_name or document.metadata.name or "untitled").lower())
    return stem.strip("-")[:_MAX_SUGGESTED_STEM_LENGTH] or "pattern"


def _save(tab: Tab, after_save: AfterSave) -> None:
    """Save a tab's document to its own file, or download it again, or else ask for a name."""
    document = tab.document
    if document.path:
        _save_in_place(tab, document.path, after_save)
    elif document.download_name:  # A browser replaces no file, so no generation can be lost.
        path = tab.dialogs.transfers.new_download(document.download_name)
        _save_or_offer_earlier_generation(tab, path, after_save)
    else:
        _ask_to_save(tab, after_save)


def _ask_to_save(
    tab: Tab, after_save: AfterSave, *, chose_present: bool = False, only_downloads: bool = False
) -> None:
    """Ask for a file name, and save a tab's document there.

    `chose_present` says that the user has just chosen to save the present generation.
    `only_downloads` offers no folder to save it in.
    """
    document = tab.document

    def on_name_chosen(path: Path) -> None:
        is_document_path = document.path and same_file(path, document.path)
        if is_document_path or document.save_points.recorded_path(path):
            _save_in_place(tab, path, after_save)
        else:
            _save_or_offer_earlier_generation(tab, path, after_save, knows_of_shot=chose_present)

    generation = f"-{tab.engine.generation}" if chose_present else ""
    name = _suggested_stem(tab) + generation + _default_extension(tab)
    extensions = formats.WRITE_EXTENSIONS
    title = "Download the pattern" if only_downloads else "Save as"
    dialog = SaveFile(title, name, extensions, on_name_chosen, document.path, only_downloads)
    tab.dialogs.ask(dialog)


def _default_extension(tab: Tab, region: Rect | None = None) -> str:
    """Return the extension to suggest for the cells in `region`, or with None for all the cells.

    It is ".rle", or ".mc" for a large quadtree, whose RLE could be millions of times bigger.
    """
    engine = tab.engine
    is_large_tree = (
        engine.info.saves_instantly and engine.save(region).cells.population > _MAX_RLE_POPULATION
    )
    return ".mc" if is_large_tree else ".rle"


def _save_in_place(tab: Tab, path: Path, after_save: AfterSave) -> None:
    """Overwrite a file that the document was opened from or saved to.

    Ask first if the file holds another generation. Life runs only forwards, so an earlier
    generation that is overwritten cannot be recomputed.
    """
    save_points = tab.document.save_points
    start = tab.document.timeline.start_generation
    now = tab.engine.generation
    save_points.forget_changed_files()
    in_file = save_points.position_in(save_points.recorded_path(path) or path)
    if (in_file and in_file.generation == now) or not path.exists():
        _save_or_offer_earlier_generation(tab, path, after_save)
        return
    for_shot = _generation_for_shot(tab)
    earlier = start if for_shot is None else for_shot
    save_as = {"Save This As...": partial(_ask_to_save, tab, after_save, chose_present=True)}
    save_earlier = {
        _button_for(tab, earlier): partial(_start_save_job, tab, path, after_save, earlier)
    }
    # Enter presses the first button, which must lose neither the shot nor what the file holds.
    is_earlier_best = in_file and in_file.generation == for_shot
    answers = save_earlier | save_as if is_earlier_best else save_as | save_earlier
    if now != start:
        answers["Replace with This"] = partial(_start_save_job, tab, path, after_save)
    file_state = f"holds generation {in_file.generation:,}" if in_file else "may have been changed"
    reason = f"{path.name} {file_state}, and this is generation {now:,}."
    _ask_which_generation(tab, reason, earlier, answers)


def _save_or_offer_earlier_generation(
    tab: Tab, path: Path, after_save: AfterSave, *, knows_of_shot: bool = False
) -> None:
    """Save the present generation, or offer to save an earlier one if that would be missed.

    The shot would miss the generation that it is filmed from, which the user has been told already
    if `knows_of_shot`. The first generation would be lost if no file holds it and `after_save` is
    about to close the document.
    """
    document = tab.document
    start = document.timeline.start_generation
    now = tab.engine.generation
    for_shot = _generation_for_shot(tab) if formats.keeps_comments(path) else None
    loses_start = (
        after_save
        and not document.save_points.recorded_path(path)
        and now != start
        and not document.save_points.is_saved(document.last_change_in_first_generation, start)
    )
    if not loses_start and (for_shot is None or knows_of_shot):
        _start_save_job(tab, path, after_save)
        return
    earlier = start if for_shot is None else for_shot
    save_this = {"Save This One": partial(_start_save_job, tab, path, after_save)}
    save_earlier = {
        _button_for(tab, earlier): partial(_start_save_job, tab, path, after_save, earlier)
    }
    answers = save_this | save_earlier if for_shot is None else save_earlier | save_this
    reason = f"This is generation {now:,}"
    reason += ", and the starting pattern has not been saved." if loses_start else "."
    _ask_which_generation(tab, reason, earlier, answers)


def _generation_for_shot(tab: Tab) -> int | None:
    """Return the earliest generation from which the shot can be filmed, if the present is too late.

    That is the generation of the last edit before the shot begins.
    """
    timeline = tab.document.timeline
    first = first_shot_generation(tab)
    if first is None or not timeline.start_generation <= first < tab.engine.generation:
        return None
    if tab.session.is_shared:  # Only the first generation can be read without going back to it.
        return timeline.start_generation
    return max(change.generation for change in timeline.branch if change.generation <= first)


def _button_for(tab: Tab, generation: int) -> str:
    """Return the label of the button that saves an earlier generation."""
    is_start = generation == tab.document.timeline.start_generation
    return "Save the Start" if is_start else "Save for the Shot"


def _ask_which_generation(
    tab: Tab, reason: str, earlier: int, answers: Mapping[str, Callback]
) -> None:
    """Ask whether to save the present generation or an `earlier` one, giving `reason` for asking.

    `answers` holds the callback of each button but Cancel, by its label.
    """
    text = f"{reason}\n{_button_for(tab, earlier)} writes generation {earlier:,}, with its edits."
    detail = ""
    if _generation_for_shot(tab) is not None:
        detail = (
            f"The shot begins at generation {first_shot_generation(tab):,}, and a pattern cannot "
            f"run backwards. To film it later, choose {_button_for(tab, earlier)}."
        )
    answers = {**answers, "Cancel": do_nothing}
    tab.dialogs.ask(Question("Which generation?", text, answers, detail))


def _start_save_job(
    tab: Tab, path: Path, after_save: AfterSave, generation: int | None = None
) -> None:
    """Start the job that saves a generation, by default the present one, with the tab's work.

    Ask first if the format cannot hold the keyframes, labels or bookmarks.
    """

    def start() -> None:
        work = _iter_save(tab, path, after_save, generation)
        tab.start_job(Job("Saving", work, writes_file=True), resume_after=True)

    lost = _parts_of_work(tab)
    if lost and not formats.keeps_comments(path):
        loss = f"{path.name} would lose the {_listed(lost)}"
        tab.dialogs.ask(loss_question(loss, "Save Anyway", start, _LOSSLESS_FORMAT_REMARK))
    else:
        start()


def _iter_save(tab: Tab, path: Path, after_save: AfterSave, generation: int | None) -> Work[None]:
    """Save a generation, or with None the present one, with the tab's work.

    If the document has unsaved edits that were made after the saved generation, show an error
    instead of calling `after_save`, which would lose them.

    A download is saved only once it has arrived. If the document has a file on this computer, the
    download is just a copy.
    """
    document = tab.document
    position, pattern = yield from _iter_read_generation(document, generation)
    # These may change while the file is written.
    last = document.timeline.branch[-1]
    description = document.description
    shot = document.shot
    parts = _parts_of_work(tab)
    keep_cell_style(tab)
    work = gather_work(tab, pattern, position)
    if not formats.keeps_everything(path) and shot.is_empty and not work.bookmarks:
        work = SavedWork(unread_lines=work.unread_lines)  # An export has no use for the view.
    lines = yield from iter_in_background(lambda _: work_to_comments(work, pattern, path.parent))
    metadata = pattern.metadata._replace(comments=(*pattern.metadata.comments, *lines))

    is_download = tab.dialogs.transfers.is_temporary(path)
    version = version_of_work(tab), tab.session  # A tab that closes gets another session.

    def on_saved(is_lossless: bool) -> None:
        # The user can go on working while a download is on its way.
        has_moved_on = is_download and version != (version_of_work(tab), tab.session)
        if not is_download:
            tab.settings.note_recent(path)
        if is_lossless and not is_download:
            document.note_saved(path, position, description, shot)
            tab.bookmarks.note_saved(path.absolute(), work.bookmarks)
        elif is_lossless and not document.path and tab.document is document:
            document.note_saved(None, position, description, shot)
            document.download_name = path.name
            tab.bookmarks.note_downloaded(work.bookmarks)
        if position.tip is not last and not document.save_points.has_change(last):
            tab.messages.show_error(
                f"the file lacks the edits after generation {position.generation:,}; "
                "go to the end of the timeline and save under another name to keep them"
            )
        elif after_save and not has_moved_on:
            after_save()

    with_work = replace(pattern, extent=document.extent, metadata=metadata)
    remark = f", with its {_listed(parts)}" if parts and formats.keeps_comments(path) else ""
    yield from _iter_write(tab, with_work, path, on_saved, remark)


def _iter_read_generation(
    document: Document, generation: int | None
) -> Work[tuple[Position, Snapshot]]:
    """Return a generation, or with None the present one, as a position and as a pattern."""
    timeline = document.timeline
    now = document.engine.generation
    if generation == timeline.start_generation:
        return document.starting_state()
    if generation is None:
        position = timeline.applied_position
        return position, (yield from document.iter_snapshot())
    document.begin_step("Go To Generation")  # It is a step only if the job is cancelled.
    yield from document.iter_go_to_generation(generation)
    state = yield from _iter_read_generation(document, None)
    yield from document.iter_go_to_generation(now)
    return state


def _parts_of_shot(*shots: ShotPlan) -> list[str]:
    """Return those of the words "keyframes" and "labels" that some of these shots have."""
    return [part for part in ("keyframes", "labels") if any(getattr(shot, part) for shot in shots)]


def _parts_of_work(tab: Tab) -> list[str]:
    """Return those of the words "keyframes", "labels" and "bookmarks" that the tab has."""
    return _parts_of_shot(tab.document.shot) + (["bookmarks"] if tab.bookmarks.all else [])


def _listed(words: list[str]) -> str:
    """Return some words as a list in a sentence, such as "edits, keyframes and labels"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _iter_write(
    tab: Tab,
    pattern: Snapshot,
    path: Path,
    on_saved: Callable[[bool], None],
    remark: str = "",
    *,
    force: bool = False,
) -> Work[None]:
    """Write a pattern on a thread. Without `force`, ask first if the format would lose data.

    Then give a notice that ends with `remark`, and once the user has the file, call `on_saved`
    with whether it is lossless.
    """
    transfers = tab.dialogs.transfers
    limit = guest_limits.MAX_DOWNLOAD_BYTES

    def write(on_progress: OnProgress) -> None:
        def check_size(written: Progress) -> None:
            on_progress(Progress())
            if transfers.is_for_guest and written.done > limit:
                raise InputError(
                    f"a guest's download can be at most {format_bytes(limit)}; "
                    "choose .mc, or save a selection"
                )

        formats.save_pattern(pattern, path, check_size, force=force)

    def save_anyway() -> None:
        work = _iter_write(tab, pattern, path, on_saved, remark, force=True)
        tab.start_job(Job("Saving", work, writes_file=True), resume_after=True)

    try:
        yield from iter_in_background(write)
    except LossError as error:
        question = loss_question(error.loss, "Save Anyway", save_anyway, _LOSSLESS_FORMAT_REMARK)
        tab.dialogs.ask(question)
        return
    tab.document.save_points.forget(path)
    tab.messages.show(f"saved {path}{remark}")
    is_lossless = not force and formats.keeps_everything(path)
    transfers.call_when_saved(path, partial(on_saved, is_lossless))
