"""Opening the editor in a desktop window or a browser, with a helpful error if that fails.

A *source* is anything that names a pattern, such as a file's path or the name of a pattern that
ships with glife. A *device* is an OpenGL context that glife computes and draws with.
"""

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, Unpack

from glife.api import LoadOptions, SoupAndPictureOptions, Source, Universe, load_source
from glife.core import Rule, Snapshot
from glife.core.limits import parse_memory
from glife.core.placement import Edges
from glife.core.rect import as_size
from glife.engine import EngineName
from glife.formats import ReadResult, RuleFileError, SeveralPatternsError
from glife.render import as_exposure, find_theme
from glife.sources import empty_board
from glife.system import InputError, ResourceError, defer_interrupts, user_path

if TYPE_CHECKING:
    from pathlib import Path

    from glife.editor import Editor
    from glife.gl import Device
    from glife.recording.script import Script
    from glife.ui.app import EditorApp

DEFAULT_SOURCE = "gosper-glider-gun"  # The pattern that opens when no source is given.

# The end of an error message when no window can open.
_NO_WINDOW_ADVICE = "`glife view --browser`, `glife run` and `glife record` need no window"
# What an error message suggests if the window's libraries fail to load, by `sys.platform`.
_MISSING_LIBRARY_ADVICE = {
    "linux": "on Debian and Ubuntu: sudo apt install libgl1 libx11-6 libxext6 libxrender1",
    "win32": "install Microsoft's Visual C++ Redistributable, which has MSVCP140.dll",
    "darwin": "the editor needs macOS 14 or later, or imgui-bundle built from source",
}


class ShownEditor(Protocol):
    """An editor with whatever shows it, such as a window."""

    app: "EditorApp"

    def open(
        self,
        read_result: ReadResult,
        source: str | None = None,
        *,
        run: bool,
        on_open: "Callable[[Editor], object] | None" = None,
    ) -> None:
        """Open the first pattern, as `EditorApp.open` does."""

    def run(self) -> None:
        """Handle input and make frames until the editor closes."""


# A function that makes an editor with no window, from its theme's name, its memory budget, its
# engine's name and its most threads.
EditorFactory = Callable[[str | None, int | None, EngineName | None, int | None], ShownEditor]


def view(
    source: Source | Universe | None = None,
    *,
    script: str | os.PathLike[str] | None = None,
    run: bool = False,
    window: Sequence[int] | str | None = None,
    theme: str | os.PathLike[str] | None = None,
    exposure: float | str | None = None,
    hexagons: bool | None = None,
    rule: Rule | str | None = None,
    edges: Edges | None = None,
    size: Sequence[int] | str | None = None,
    engine: EngineName | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    force: bool = False,
    **source_options: Unpack[SoupAndPictureOptions],
) -> None:
    """Open the editor on `source`, and return when its window closes.

    `script` is a camera script to open on the pattern. `source` may be a script too, which then
    opens with the pattern that it names.

    `run` starts the pattern running, and `window` is the window's width and height in logical
    pixels. `theme` names a colour scheme, and `exposure` sets the brightness when zoomed out.
    `hexagons` says whether a hexagonal rule's cells are drawn as hexagons, or as squares.
    `rule` replaces the pattern's rule. `size`, in cells, puts it on a finite board, and `edges`
    says what lies beyond that board's edges. `engine` names the algorithm, `memory` is its
    budget, in bytes if it is a number, and `threads` is the most threads that it steps with.
    `force` accepts a truncated file, or cells that fall off the board. `source_options` control a
    random soup, or the conversion of an image to cells.

    A Universe is shown from its present state and left unchanged. Call this from the main thread.
    """
    options = LoadOptions(
        rule=rule,
        edges=edges,
        size=size,
        engine=engine,
        memory=parse_memory(memory),
        threads=threads,
        force=force,
        **source_options,
    )
    view_source(
        source,
        options,
        script=script,
        run=run,
        window=window,
        theme=theme,
        exposure=exposure,
        hexagons=hexagons,
    )


def view_source(
    source: Source | Universe | None,
    options: LoadOptions,
    *,
    run: bool,
    window: Sequence[int] | str | None,
    theme: str | os.PathLike[str] | None,
    exposure: float | str | None,
    hexagons: bool | None = None,
    script: str | os.PathLike[str] | None = None,
    make_editor: EditorFactory | None = None,
) -> None:
    """Open the editor on a source, as `view` does, under these options for loading it.

    A rule file opens as an empty board, a zip of several patterns as the list of them, and a
    search's file as the gallery of its finds. With `make_editor`, the editor is whatever that
    function makes, in place of a window.
    """
    from glife.analysis.search import is_haul_file, read_haul
    from glife.recording.script_file import is_script, read_script, script_source

    if isinstance(source, str | os.PathLike) and is_script(source):
        if script is not None:
            raise InputError(f"{os.fspath(source)} is a script too; give a pattern and one script")
        script = source
        source = None
    opened_script = None
    if script is not None:
        opened_script = read_script(script), user_path(script)
        if source is None:
            source = script_source(*opened_script) or DEFAULT_SOURCE
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    open_window = functools.partial(
        open_editor,
        window=window,
        theme=theme,
        exposure=exposure,
        hexagons=hexagons,
        engine=options.engine,
        memory=options.memory,
        threads=options.threads,
        script=opened_script,
        make_editor=make_editor,
    )
    if name and not opened_script and is_haul_file(name):
        from glife.editor.commands.searching import open_haul

        read_haul(name)  # Before the window, so that a damaged file is a plain error.
        show_finds = functools.partial(open_haul, path=user_path(name))
        open_window(lambda: ReadResult(Snapshot()), on_open=show_finds)
        return
    first_source = DEFAULT_SOURCE if source is None else source
    try:
        read = functools.partial(load_source, first_source, options)
        open_window(read, source=name, run=run or source is None)
        return
    except RuleFileError as error:
        empty = empty_board(error.rule_file, options)
        list_patterns = None
    except SeveralPatternsError:
        # Standard input cannot be read again, and a script needs one pattern to go on.
        if name is None or name == "-" or opened_script:
            raise
        from glife.editor.commands.opening import start_opening

        empty = ReadResult(Snapshot())
        list_patterns = functools.partial(start_opening, source=name, options=options)
    open_window(lambda: empty, on_open=list_patterns)


def open_editor(
    read: Callable[[], ReadResult],
    *,
    source: str | None = None,
    run: bool = False,
    window: Sequence[int] | str | None,
    theme: str | os.PathLike[str] | None,
    exposure: float | str | None = None,
    hexagons: bool | None = None,
    engine: EngineName | None = None,
    memory: int | None = None,
    threads: int | None = None,
    script: "tuple[Script, Path] | None" = None,
    on_open: "Callable[[Editor], object] | None" = None,
    make_editor: EditorFactory | None = None,
) -> None:
    """Open the editor on the pattern that `read` returns, and return when its window closes.

    `source` is the file or pattern name that the user gave, if any. `script` is a camera script
    to put on the pattern, with its file. `on_open` is called with the editor once the pattern is
    open, to start network sharing or a two-player game. The other arguments are those of
    `view_source`.
    """
    size = None if window is None else as_size(window, "a window's size")
    theme_name = None if theme is None else find_theme(theme).name
    fixed_exposure = as_exposure(exposure)
    if not make_editor:
        require_display()
    read_result = read()  # Before the window, so that a bad source is a plain error.
    editor_window: ShownEditor | None
    if make_editor:
        editor_window = make_editor(theme_name, memory, engine, threads)
    else:
        editor_window = _make_window(size, theme_name, memory, engine, threads)
    if not editor_window:
        return
    editor = editor_window.app.editor
    if hexagons is not None:  # The first fit depends on it.
        editor.appearance.set_hexagons(shown=bool(hexagons))
    editor_window.open(read_result, source, run=run, on_open=on_open)
    if script:
        from glife.editor.commands.scripts import apply_script

        with editor.messages.report_errors():
            apply_script(editor.tab, *script)
    # The user's options outrank those of a script, and of a shot in the pattern's file.
    if theme_name is not None and theme_name != editor.appearance.theme.name:
        editor.appearance.choose_theme(theme_name)
        editor.messages.show(f"switched back to the theme {theme_name}, which you asked for")
    if exposure is not None:
        editor.appearance.set_exposure(fixed_exposure)
    if hexagons is not None:
        editor.appearance.set_hexagons(shown=bool(hexagons))
    del read_result  # The pattern may be large, and the engine has its own copy.
    editor_window.run()


def _make_window(
    size: tuple[int, int] | None,
    theme: str | None,
    memory: int | None,
    engine: EngineName | None,
    threads: int | None,
) -> ShownEditor | None:
    """Return the editor in a new window, or None if the user closed that at once."""
    with explain_import_errors():
        from glife.ui.pyglet_backend.editor_window import EditorWindow, WindowClosedError
    try:
        return EditorWindow(size, theme, memory, engine, threads)
    except WindowClosedError:
        return None


@contextlib.contextmanager
def open_window_device() -> Iterator["Device"]:
    """Open the device that the editor would use, through a window that is never shown."""
    require_display()
    with explain_import_errors():
        importlib.import_module("glife.ui.pyglet_backend.editor_window")
        from glife.ui.pyglet_backend.window import device_of, open_window
    with (
        contextlib.closing(open_window((0, 0), visible=False)) as window,
        contextlib.closing(device_of(window)) as device,
    ):
        yield device


@contextlib.contextmanager
def explain_import_errors() -> Iterator[None]:
    """Turn a failure to import the window's libraries into an error that says what to install."""
    try:
        # Inside a compiled module's import, an interrupt would look like a failed import.
        with defer_interrupts():
            yield
    except (ImportError, OSError) as error:
        advice = _MISSING_LIBRARY_ADVICE.get(sys.platform, _MISSING_LIBRARY_ADVICE["linux"])
        raise ResourceError(f"cannot load the window's libraries ({error}); {advice}") from error


def require_display() -> None:
    """Raise a ResourceError unless there is a display to open a window on.

    This also sets pyglet's options, so it must be called before `pyglet.window` is imported.
    """
    import pyglet

    pyglet.options.shadow_window = False
    pyglet.options.debug_gl = False
    pyglet.options.dpi_scaling = "scaled"
    if sys.platform == "darwin":
        from glife.ui.pyglet_backend.macos import import_event_loop

        import_event_loop()
    if sys.platform != "linux":
        return
    if not os.environ.get("DISPLAY"):
        raise ResourceError(f"there is no display (DISPLAY is not set); {_NO_WINDOW_ADVICE}")
    try:
        pyglet.display.get_display()
    except Exception as error:  # pyglet's errors have no common base class.
        raise ResourceError(
            f"cannot open the display ({error}); check DISPLAY. {_NO_WINDOW_ADVICE}"
        ) from error
