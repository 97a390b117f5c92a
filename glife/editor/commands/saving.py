"""Saving, and the questions that come before anything unsaved is lost."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from glife import formats
from glife.core import Rect, Snapshot
from glife.editor.dialogs import Callback, Question, SaveFile, do_nothing, loss_question
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.editor.tab import Tab
from glife.editor.timeline import Change, Position
from glife.recording.script_file import script_text
from glife.system import LossError, Work, replacing, same_file
from glife.system.tasks import Progress

Then = Callable[[], None] | None  # What follows a save that has succeeded.

_MOST_FOR_RLE = 10**6  # Cells in a tree.


def after_asking(editor: Editor, proceed: Callable[[], None]) -> None:
    """Do something that replaces the document, first offering to save its edits and keyframes."""
    document = editor.tab.document
    remark = "You will leave the shared board." if editor.tab.session.is_guest else ""

    def ask(
        title: str, what: str, saving: Callable[[Editor, Then], None], then: Callable[[], None]
    ) -> None:
        answers = {"Save": lambda: saving(editor, then), "Discard": then, "Cancel": do_nothing}
        editor.dialogs.ask(Question(title, f"Save {what} first?", answers, remark))

    def about_keyframes() -> None:
        if document.shot.unsaved:
            what = "keyframes" if document.shot.keyframes else "labels"
            ask(f"Unsaved {what}", f"the {what} as a script", ask_to_save_script, proceed)
        else:
            proceed()

    document.save_points.forget_changed_files()
    if document.unsaved:
        ask("Unsaved edits", f"the edits to {document.title}", save, about_keyframes)
    elif remark and not document.shot.unsaved:
        answers = {"Yes": proceed, "Cancel": do_nothing}
        editor.dialogs.ask(
            Question("Leave the shared board?", "The others go on without you.", answers)
        )
    else:
        about_keyframes()


def save(editor: Editor, then: Then = None) -> None:
    if editor.tab.document.path:
        _save_in_place(editor, editor.tab.document.path, then)
    else:
        ask_to_save(editor, then)


def ask_to_save(editor: Editor, then: Then = None, ending: str = "") -> None:
    own = editor.tab.document.path

    def named(path: Path) -> None:
        if (own and same_file(path, own)) or editor.tab.document.save_points.recorded_path(path):
            _save_in_place(editor, path, then)
        else:
            _save_anew(editor.tab, path, then)

    ask_for_name(
        editor, "Save as", ending + _usual_format(editor.tab), formats.WRITE_EXTENSIONS, named, own
    )


def ask_to_save_selection(editor: Editor) -> None:
    tab = editor.tab

    def saving(path: Path) -> Work[None]:
        pattern = yield from tab.selection.snapshot()
        yield from _writing(tab, pattern, path, lambda _: None)

    ask_for_name(
        editor,
        "Save the selection",
        "-selection" + _usual_format(tab, tab.selection.rect),
        formats.WRITE_EXTENSIONS,
        lambda path: tab.start_job(Job("Saving", saving(path), writes=True), resume=True),
    )


def ask_to_save_script(editor: Editor, then: Then = None) -> None:
    def write(path: Path) -> None:
        shot, look = editor.tab.document.shot, editor.appearance
        script = shot.script(look.theme.name, look.exposure)
        with replacing(path) as temporary:
            temporary.write_text(script_text(script), encoding="utf-8")
        shot.note_saved()
        editor.messages.show(
            f"saved {path}; film it with glife record PATTERN --script {path.name}"
        )
        if then:
            then()

    ask_for_name(editor, "Save the camera script", ".toml", (".toml",), write)


def ask_for_name(
    editor: Editor,
    title: str,
    ending: str,
    extensions: tuple[str, ...],
    then: Callable[[Path], None],
    own_file: Path | None = None,
    subject: str = "",
) -> None:
    """The name on offer is the document's, unless the file has a `subject` of its own."""
    document = editor.tab.document
    if document.path and not subject:
        stem = Path(document.path.name.removesuffix(".gz")).stem
    else:
        stem = re.sub(r"\W+", "-", (subject or document.title).lower())
    name = (stem.strip("-")[:60] or "pattern") + ending
    editor.dialogs.ask(SaveFile(title, name, extensions, then, own_file))


def _usual_format(tab: Tab, region: Rect | None = None) -> str:
    """A tree's RLE could be millions of times the size of its macrocell."""
    engine = tab.engine
    is_giant = engine.info.saves_instantly and engine.save(region).cells.population > _MOST_FOR_RLE
    return ".mc" if is_giant else ".rle"


def _save_in_place(editor: Editor, path: Path, then: Then) -> None:
    """Life runs only forwards, so a file's generation is never replaced by another unasked."""
    save_points, now = editor.tab.document.save_points, editor.tab.engine.generation
    save_points.forget_changed_files()
    held = save_points.position_in(save_points.recorded_path(path) or path)
    if (held and held.generation == now) or not path.exists():
        _save_anew(editor.tab, path, then)
        return
    answers = {
        "Save This As...": lambda: ask_to_save(editor, then, f"-{now}"),
        "Save the Start": lambda: _save_to(editor.tab, path, then, start=True),
    }
    if now != editor.tab.document.timeline.start:
        answers["Replace with This"] = lambda: _save_to(editor.tab, path, then)
    holds = f"holds generation {held.generation:,}" if held else "may have been changed"
    _ask_which(editor.tab, f"{path.name} {holds}, and this is generation {now:,}.", answers)


def _save_anew(tab: Tab, path: Path, then: Then) -> None:
    """The document goes when `then` is called, so this is the last chance to keep its start."""
    document, start = tab.document, tab.document.timeline.start
    now, held = tab.engine.generation, document.save_points.recorded_path(path)
    if (
        not then
        or held
        or now == start
        or document.save_points.is_saved(document.start_change, start)
    ):
        _save_to(tab, path, then)
        return
    answers = {
        "Save This One": lambda: _save_to(tab, path, then),
        "Save the Start": lambda: _save_to(tab, path, then, start=True),
    }
    _ask_which(tab, f"This is generation {now:,}, and no file holds the start.", answers)


def _ask_which(tab: Tab, why: str, answers: Mapping[str, Callback]) -> None:
    start = tab.document.timeline.start
    text = f"{why}\nSave the Start writes generation {start:,}, with its edits."
    tab.dialogs.ask(Question("Which generation?", text, {**answers, "Cancel": do_nothing}))


def _save_to(tab: Tab, path: Path, then: Then, *, start: bool = False) -> None:
    def saving() -> Work[None]:
        document, timeline = tab.document, tab.document.timeline
        if start:
            state, pattern = document.start()
        else:
            state = Position(timeline.last_applied, document.engine.generation)
            pattern = yield from document.snapshot()
        pattern = replace(pattern, extent=document.extent)
        last = timeline.line[-1]  # On a shared board, more may come while it is written.
        yield from _writing(tab, pattern, path, partial(saved, state, pattern, last))

    def saved(state: Position, pattern: Snapshot, last: Change, is_whole: bool) -> None:
        document = tab.document
        if is_whole:
            document.note_saved(path, state, pattern.label)
            tab.bookmarks.follow(path.absolute())
        tab.settings.note_recent(path)
        if state.tip is not last and not document.save_points.has_change(last):
            tab.messages.show_error(
                f"the file lacks the edits after generation {state.generation:,}; "
                "go to the end of the timeline and save under another name to keep them"
            )
        elif then:
            then()

    tab.start_job(Job("Saving", saving(), writes=True), resume=True)


def _writing(
    tab: Tab,
    pattern: Snapshot,
    path: Path,
    saved: Callable[[bool], None],
    *,
    force: bool = False,
) -> Work[None]:
    """Write the file, asking first about any loss. `saved` is told if the file holds everything."""

    def save_anyway() -> None:
        work = _writing(tab, pattern, path, saved, force=True)
        tab.start_job(Job("Saving", work, writes=True), resume=True)

    try:
        yield from in_background(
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
    saved(not force and formats.keeps_everything(path))
