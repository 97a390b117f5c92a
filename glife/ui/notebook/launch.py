"""The public `widget`, which checks its options and opens the editor in a notebook's cell."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from glife.api import LoadOptions, SoupAndPictureOptions, Source, Universe
from glife.core import Rule
from glife.core.limits import parse_memory
from glife.core.placement import Edges
from glife.core.rect import as_size
from glife.engine import EngineName
from glife.system import ResourceError
from glife.ui.launch import explain_import_errors

if TYPE_CHECKING:
    from glife.ui.notebook.editor_widget import Widget

DEFAULT_HEIGHT = 560  # In CSS pixels.


def widget(
    source: Source | Universe | None = None,
    *,
    height: int | None = None,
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
) -> "Widget":
    """Return the live editor on `source`, for a notebook to display.

    The result's `universe` is a Universe with the cells of the tab that the editor is showing. What
    is painted in the editor shows in it, and what Python does to it shows in the editor. If
    `source` is a Universe, that same object is linked in this way. `close` ends the editor, and
    the universe keeps the last cells.

    `height` is in CSS pixels, and the editor is as wide as the cell. `window` gives a greatest
    width as well as a height. The other arguments are those of `glife.view`.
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
    width = None
    if window is not None:
        width, window_height = as_size(window, "a window's size")
        height = window_height if height is None else height
    _require_anywidget()
    with explain_import_errors():
        from glife.ui.notebook.editor_widget import WidgetOptions, open_widget

    height = DEFAULT_HEIGHT if height is None else height
    widget_options = WidgetOptions(options, script, theme, exposure, hexagons)
    return open_widget(source, widget_options, width, height, run=run)


def _require_anywidget() -> None:
    """Raise a ResourceError that says what to install, unless the notebook extra is installed."""
    try:
        import anywidget  # noqa: F401
    except ImportError as error:
        raise ResourceError(
            f"glife.widget needs the notebook extra ({error}); in glife's folder, run "
            '`pip install ".[notebook]"` in the kernel\'s environment, and then restart Jupyter'
        ) from error
