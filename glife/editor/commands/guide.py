"""The commands behind the guide's buttons, which set up each of its steps.

A *tab* holds one open document. A *job* is a long operation that is done a little in each frame,
and can be cancelled.
"""

from dataclasses import replace

from glife.api import LoadOptions, Pattern, snapshot_of
from glife.editor.commands.loading import iter_open_document
from glife.editor.editor import Editor
from glife.editor.guide import Step
from glife.editor.jobs import Job, iter_in_background
from glife.system import Work

SOUP_SIDE = 2048  # Cells. A soup of this size runs smoothly even with no GPU.
_SOUP_OPTIONS = LoadOptions(edges="wrap", seed=1)
# Generations a second. A new tab would otherwise have the speed of the last one.
_PATTERN_SPEED = 8
_SOUP_SPEED = 16
_R_PENTOMINO = "b2o$2o$bo!"  # It is drawn for a user who skips the drawing.


def start(editor: Editor) -> None:
    """Start the guide from its first task, with the pencil in a new tab."""
    editor.guide.start(editor.open_tab())
    editor.tab.pace.set_speed(_PATTERN_SPEED)
    editor.tools.choose_tool("pencil")


def go_to_next_step(editor: Editor) -> None:
    """Set up the step after the present one, whether or not the user has done that."""
    guide = editor.guide
    match guide.step:
        case Step.OFFER:
            start(editor)
        case Step.DRAW:
            _draw_if_empty(editor)
            guide.go_to(Step.RUN)
        case Step.RUN:
            _show_soup(editor)
            guide.go_to(Step.ZOOM)
        case Step.ZOOM:
            _show_pattern_as_drawn(editor)
            guide.go_to(Step.RECORD)
        case Step.RECORD:
            guide.go_to(Step.END)
        case Step.END:
            guide.close()


def return_to_step(editor: Editor) -> None:
    """Show the tab that the present step is about, opening a new one if it has been closed."""
    guide = editor.guide
    if guide.step is Step.ZOOM:
        _show_soup(editor)
    elif guide.pattern_tab:
        editor.switch_tab(guide.pattern_tab)
    else:
        start(editor)


def _draw_if_empty(editor: Editor) -> None:
    """Show the tab to draw in, paused, and draw a pattern there if it has no cells."""
    return_to_step(editor)
    tab = editor.tab
    tab.session.set_running(False)
    if not (tab.engine.population or tab.jobs.current):
        with tab.document.undo_step("Draw"):
            tab.document.paint(snapshot_of(Pattern.parse(_R_PENTOMINO)).cells, "or")


def _show_soup(editor: Editor) -> None:
    """Show the guide's soup, running and whole. Open it first if it is not open."""
    guide = editor.guide
    if guide.soup_tab:
        editor.switch_tab(guide.soup_tab)
    tab = editor.tab
    # An opening that was cancelled has left an empty tab, which is used again unless it is edited.
    if not guide.soup_tab or (not tab.engine.population and tab.document.unsaved):
        tab = editor.open_tab()
        guide.soup_tab = tab

    def iter_show() -> Work[None]:
        if not tab.engine.population:
            source = f"soup:{SOUP_SIDE}x{SOUP_SIDE}"
            soup = yield from iter_in_background(lambda _: tab.read_source(source, _SOUP_OPTIONS))
            named = replace(
                soup.pattern, metadata=soup.pattern.metadata._replace(name="Giant soup")
            )
            yield from iter_open_document(tab, soup._replace(pattern=named))
        tab.viewport.fit(tab.scene_bounds)
        tab.viewport.jump_to_target()
        tab.pace.set_speed(_SOUP_SPEED)
        tab.session.set_running(True)

    if not tab.jobs.current:  # The soup may be on its way already, or being saved.
        tab.start_job(Job("Making a soup", iter_show()))


def _show_pattern_as_drawn(editor: Editor) -> None:
    """Go back to the user's pattern, paused at its last edit, unless its tab has been closed."""
    tab = editor.guide.pattern_tab
    if not tab:
        return
    editor.switch_tab(tab)
    if not tab.jobs.current:
        tab.session.go_to(tab.document.timeline.last_applied.generation)
    tab.viewport.set_auto_fit(True)  # So that a pattern which grows stays in the picture.
