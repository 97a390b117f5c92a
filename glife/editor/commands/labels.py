"""The commands for labels, which are text that is pinned to cells. A *tab* holds a document."""

import math
from dataclasses import replace
from typing import Any

from glife.editor.commands.action import Action
from glife.editor.dialogs import AddLabel
from glife.editor.editor import Editor
from glife.editor.tab import Tab
from glife.recording.labels import CellLabel, PlacedLabel, iter_placed_labels
from glife.recording.overlay import warn_of_missing_glyphs
from glife.render import Size
from glife.render.camera import Coordinate

_MIN_LABEL_SECONDS = 0.1  # The shortest time for which a label may show.


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for labels, by name."""
    return {"add-label": Action("Label a Cell...", lambda: ask_for_label(editor.tab))}


def ask_for_label(tab: Tab) -> None:
    """Ask for a label on the right-clicked cell, or the middle of the selection or view."""
    point: tuple[Coordinate, Coordinate]
    if tab.controller.menu_cell:
        point = tab.controller.menu_cell
    elif tab.selection.rect:
        point = tab.selection.rect.centre
    else:
        point = tab.viewport.target.x, tab.viewport.target.y
    tab.dialogs.ask(AddLabel((math.floor(point[0]), math.floor(point[1]))))


def add_label(tab: Tab, text: str, cell: tuple[int, int]) -> None:
    """Add a label on a cell."""
    _set_labels(tab, "Add a Label", [*tab.document.shot.labels, CellLabel(text, cell)])
    warn_of_missing_characters(tab)


def change_label(tab: Tab, index: int, **changes: Any) -> None:
    """Change some fields of a label, keeping its end after its start."""
    labels = list(tab.document.shot.labels)
    label = replace(labels[index], **changes)
    if label.end is not None:
        earliest_end = round((label.start or 0) + _MIN_LABEL_SECONDS, 2)
        label = replace(label, end=max(label.end, earliest_end))
    labels[index] = label
    _set_labels(tab, "Change a Label", labels, ("label", index, *changes))


def remove_label(tab: Tab, index: int) -> None:
    """Remove a label."""
    labels = list(tab.document.shot.labels)
    del labels[index]
    _set_labels(tab, "Delete a Label", labels)


def warn_of_missing_characters(tab: Tab) -> None:
    """Warn if the shot's font lacks a character of any caption or label."""
    script = tab.document.shot.script()
    captions = [keyframe.caption for keyframe in script.keyframes]
    warn_of_missing_glyphs(captions + [label.text for label in script.labels], script.font)


def place_labels(tab: Tab, size: Size, seconds: float | None = None) -> list[PlacedLabel]:
    """Lay out the text labels for a frame of `size` pixels.

    They are those of the pattern's LifeViewer script, and those of the shot at `seconds` from
    its start. With None, the shot's labels are shown whatever their times.
    """
    shot = tab.document.shot
    view = tab.viewport.camera, size, tab.engine.generation
    shot_labels = iter_placed_labels(shot.labels, *view, seconds, shot.script().scale_for(size))
    return [*iter_placed_labels(tab.script_player.script.labels, *view), *shot_labels]


def _set_labels(tab: Tab, name: str, labels: list[CellLabel], merge_key: object = None) -> None:
    """Replace the labels, as an undo step that `Document.change_shot` makes."""
    tab.document.change_shot(name, replace(tab.document.shot, labels=tuple(labels)), merge_key)
