"""The object that `glife.widget` returns, and the rules for when an old one is closed.

A *view* is one place where a widget is displayed. A *still* is a picture of its cells.
"""

import atexit
import contextlib
import functools
import importlib.resources
import os
import threading
from concurrent.futures import Future
from typing import Any, NamedTuple

import anywidget
import traitlets

from glife.api import LoadOptions, Source, Universe
from glife.api.universe import Overrides, link_universe, with_engine_options_of
from glife.core import Snapshot
from glife.core.limits import as_whole_number
from glife.engine import EngineName
from glife.formats import preview_png
from glife.system import LOG, InputError
from glife.ui.launch import EditorFactory, ShownEditor, view_source
from glife.ui.notebook import kernel
from glife.ui.notebook.channel import Channel
from glife.ui.notebook.editor_thread import EditorThread
from glife.ui.notebook.still import Outputs
from glife.ui.notebook.tab_engine import TabEngine
from glife.web import editor_module, messages

MIN_HEIGHT = 240  # In CSS pixels.
MAX_HEIGHT = 4096
# Making a widget closes all but this many of those that have been removed from the page.
MAX_UNSEEN_WIDGETS = 2
_GUESSED_WIDTH = 960  # In pixels, for the frames that are sent before a view has given its size.

_open_widgets: list["Widget"] = []  # The oldest comes first.


class WidgetOptions(NamedTuple):
    """The options of `glife.widget` that decide what its editor opens with."""

    load: LoadOptions
    script: str | os.PathLike[str] | None
    theme: str | os.PathLike[str] | None
    exposure: float | str | None
    hexagons: bool | None


def _read_asset(name: str) -> str:
    return importlib.resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


class Widget(anywidget.AnyWidget):
    """The live editor in a notebook. Make one with `glife.widget`.

    `universe` has the cells of the tab that the editor is showing. `height` is in CSS pixels, and
    can be changed.
    """

    _esm = editor_module() + "\n" + _read_asset("view.js")
    _css = _read_asset("view.css")
    height = traitlets.Any().tag(sync=True)
    _max_width = traitlets.Any(None, allow_none=True).tag(sync=True)
    _still = traitlets.Bytes().tag(sync=True)  # A PNG, which a view shows until it has a frame.

    def __init__(
        self,
        thread: EditorThread,
        universe: Universe,
        engine: TabEngine,
        options: WidgetOptions,
        height: int,
    ) -> None:
        self._editor_thread: EditorThread | None = thread
        self._has_ended = threading.Event()
        super().__init__(height=height)
        self._universe = universe
        self._engine = engine
        self._options = options
        self._cell_run = kernel.current_cell_run()
        self._outputs = Outputs()
        editor = thread.browser_editor
        size = messages.Resize(_GUESSED_WIDTH, height, 1.0)
        self._channel = Channel(editor, self.send, size, engine.pause_unless_shared)
        self.on_msg(lambda _, content, buffers: self._channel.receive(content, buffers))
        self._resources = contextlib.ExitStack()
        self._resources.enter_context(
            kernel.watch_cells(self._channel.on_cell_start, self._channel.on_cell_end)
        )
        self._resources.callback(self._channel.close)
        atexit.register(self.close)
        self._resources.callback(atexit.unregister, self.close)
        _open_widgets.append(self)
        self._resources.callback(_open_widgets.remove, self)
        thread.ended.add_done_callback(self._on_editor_ended)

    @property
    def universe(self) -> Universe:
        """The cells of the tab that the editor is showing, or that it showed when it closed."""
        return self._universe

    def close(self) -> None:
        """End the editor, and leave a picture in its place. Closing twice is harmless.

        Unsaved painting is kept for recovery, and `universe` keeps the last cells.
        """
        thread = self._editor_thread
        if thread:
            thread.close()
            if not thread.is_current:
                self._has_ended.wait()

    def __enter__(self) -> "Widget":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<glife.widget>" if self._editor_thread else "<glife.widget: closed>"

    def _repr_mimebundle_(self, **keywords: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return a still, and until the widget closes the live view, which front ends prefer."""
        data: dict[str, Any] = {"text/plain": repr(self)}
        metadata: dict[str, Any] = {}
        if self._editor_thread:
            self._still = preview_png(self._engine.save())
            self._channel.expect_view()
            data, metadata = super()._repr_mimebundle_(**keywords) or (data, metadata)
        if self._still:
            data["image/png"] = self._still
        return data, metadata

    def _ipython_display_(self) -> None:
        data, metadata = self._repr_mimebundle_()
        self._outputs.display(data, metadata, is_live=self._editor_thread is not None)

    @traitlets.validate("height")
    def _check_height(self, proposal: Any) -> int:
        return _as_height(proposal["value"])

    def _on_editor_ended(self, ended: Future[None]) -> None:
        """Free what the widget holds, and replace its views with a still."""
        try:
            self._editor_thread = None
            self._resources.close()
            if error := ended.exception():
                LOG.error("the widget has closed after an error", exc_info=error)
            if last_cells := self._engine.final_snapshot:
                self._still = preview_png(last_cells)
            self._outputs.replace(self._repr_mimebundle_()[0])
            super().close()
        finally:
            self._has_ended.set()


def open_widget(
    source: Source | Universe | None,
    options: WidgetOptions,
    max_width: int | None,
    height: int,
    *,
    run: bool,
) -> Widget:
    """Return a widget on `source`, as `glife.widget` does.

    A Universe that is linked already keeps its widget, and so its history, if the options are the
    same.
    """
    height = _as_height(height)
    widget = next((each for each in _open_widgets if each.universe is source), None)
    if widget and widget._options == options:
        widget._cell_run = kernel.current_cell_run()
        widget.height = height
        if run:
            widget._engine.run()
    else:
        widget = _new_widget(source, options, height, run=run)
    widget._max_width = max_width
    return widget


def _new_widget(
    source: Source | Universe | None, options: WidgetOptions, height: int, *, run: bool
) -> Widget:
    """Start an editor, link a universe to it, and return its widget."""
    outdated = _outdated_widgets(source)
    load_options = options.load
    if isinstance(source, Universe):
        universe = source
        load_options = with_engine_options_of(universe, load_options)
        source = universe.pattern()
    else:
        universe = Universe(engine="numpy")
    thread = EditorThread(
        functools.partial(_launch, source, options._replace(load=load_options), outdated, run)
    )
    try:
        engine = TabEngine(thread, kernel.current_cell_run)
        start = Snapshot(rule=engine.rule, topology=engine.topology)
        link_universe(universe, engine, load_options, Overrides.from_options(start, load_options))
        return Widget(thread, universe, engine, options, height)
    except BaseException:
        thread.close()
        raise


def _launch(
    source: Source | None,
    options: WidgetOptions,
    outdated: list[Widget],
    run: bool,
    make_editor: EditorFactory,
) -> None:
    """Read the source, close the `outdated` widgets, and run the editor from `make_editor`."""

    # By now the source has been read, so a mistake in it closes nothing. The new editor finds the
    # old ones' memory free, and their unsaved work ready to be recovered.
    def replace_outdated(
        theme: str | None, memory: int | None, engine: EngineName | None, threads: int | None
    ) -> ShownEditor:
        while outdated:
            outdated.pop().close()
        return make_editor(theme, memory, engine, threads)

    view_source(
        source,
        options.load,
        run=run,
        window=None,
        theme=options.theme,
        exposure=options.exposure,
        hexagons=options.hexagons,
        script=options.script,
        make_editor=replace_outdated,
    )


def _outdated_widgets(source: object) -> list[Widget]:
    """Return the widgets that a new one on `source` replaces, or that would otherwise pile up."""
    cell_run = kernel.current_cell_run()
    replaced = [
        widget
        for widget in _open_widgets
        if widget.universe is source or (cell_run and cell_run.is_rerun_of(widget._cell_run))
    ]
    unseen = [each for each in _open_widgets if each._channel.is_unseen and each not in replaced]
    return replaced + unseen[:-MAX_UNSEEN_WIDGETS]


def _as_height(value: object) -> int:
    """Return `value` as a widget's height, or raise an InputError."""
    height = as_whole_number(value, "a widget's height", minimum=MIN_HEIGHT)
    if height > MAX_HEIGHT:
        raise InputError(f"a widget's height must be at most {MAX_HEIGHT}, not {height}")
    return height
