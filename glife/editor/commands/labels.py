"""The commands for labels, which are text that is pinned to cells. A *tab* holds a document.

A label's `index` is its place in the shot's list, and its *offset* is in cells. Changes that have
the same `merge_key`, such as those of one drag, make one undo step.
"""

import math
from dataclasses import replace
from typing import Any

from glife.analysis.nearby import NearbyObject, find_object_at, find_object_in
from glife.core import Rect
from glife.editor.commands.action import Action
from glife.editor.dialogs import AddLabel
from glife.editor.editor import Editor
from glife.editor.label_placement import with_free_place
from glife.editor.tab import Tab
from glife.editor.text_view import TextView
from glife.recording.labels import CellLabel, PlacedLabel, Point
from glife.recording.overlay import warn_of_missing_glyphs
from glife.recording.text_blocks import font_or_default
from glife.render import Size
from glife.system import InputError

Cell = tuple[int, int]

_MIN_LABEL_SECONDS = 0.1  # The shortest time for which a label may show.
# A click finds an object that is within this many pixels, but never fewer or more cells than these.
_REACH_PIXELS = 8
_REACH_CELLS_RANGE = 3, 16


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for labels, by name."""
    return {"add-label": Action("Label a Cell...", lambda: ask_for_label(editor.tab))}


def ask_for_label(tab: Tab) -> None:
    """Ask for a label on the right-clicked cell, or else the selection, or else a cell to click."""
    cell = tab.controller.menu_cell
    if not cell and tab.selection.rect:
        x, y = tab.selection.rect.centre
        cell = math.floor(x), math.floor(y)
    tab.dialogs.ask(AddLabel(cell))


def find_object(tab: Tab, cell: Cell) -> NearbyObject:
    """Return what a new label on `cell` names: the selection if it is there, or else an object."""
    selected = tab.selection.rect
    if selected and selected.contains(Rect(*cell, 1, 1)):
        return find_object_in(tab.engine, selected)
    return _find_object_near(tab, cell)


def add_label(
    tab: Tab, text: str, cell: Cell, found: NearbyObject | None = None, *, follows: bool = True
) -> None:
    """Add a label on a cell, with its text in free space beside the object there.

    `found` is that object, if `find_object` has been called already. If it is a spaceship and
    `follows` is true, the label moves with it.
    """
    found = found or find_object(tab, cell)
    label = _naming(CellLabel(text, cell), found)
    if follows and found.velocity:
        label = replace(label, velocity=found.velocity, since=found.generation)
    view = TextView.of_cells(tab, tab.viewport.size)
    label = with_free_place(view, label, found, font_or_default(tab.document.shot.font))
    _set_labels(tab, "Add a Label", [*tab.document.shot.labels, label])
    warn_of_missing_characters(tab)


def change_label(tab: Tab, index: int, merge_key: object = None, **changes: Any) -> None:
    """Change some fields of a label, keeping its end after its start."""
    label = replace(tab.document.shot.labels[index], **changes)
    if label.end is not None:
        earliest_end = round((label.start or 0) + _MIN_LABEL_SECONDS, 2)
        label = replace(label, end=max(label.end, earliest_end))
    _replace_label(tab, "Change a Label", index, label, merge_key or ("label", index, *changes))


def put_on_side(tab: Tab, index: int, side: str) -> None:
    """Put a label's text on one side of its object, in place of any offset."""
    label = replace(tab.document.shot.labels[index], side=side, offset=None)
    _replace_label(tab, "Move a Label", index, label)


def move_text(tab: Tab, index: int, offset: Point, merge_key: object) -> None:
    """Move a label's text, so that its near edge is at this offset from the label's cell."""
    label = replace(tab.document.shot.labels[index], offset=offset)
    _replace_label(tab, "Move a Label", index, label, merge_key)


def point_at(tab: Tab, index: int, cell: Cell, offset: Point, merge_key: object) -> None:
    """Make a label point at just this cell, with its text at `offset` from there.

    A label that moves is on the cell at the present generation, and goes on from there.
    """
    label = replace(_label_now(tab, index), at=cell, offset=offset, extent=None)
    _replace_label(tab, "Move a Label's Line", index, label, merge_key)


def set_following(tab: Tab, index: int, *, follows: bool) -> None:
    """Make a label move with the spaceship that it points at, or stop it where it is now."""
    label = _label_now(tab, index)
    cell = _cell_of(label)
    if not follows:
        label = replace(label, at=cell, velocity=CellLabel.velocity, since=CellLabel.since)
        _replace_label(tab, "Stop Following", index, label)
        return
    found = _find_object_near(tab, cell)
    if not found.velocity and label.extent:  # It may name a selection of several parts.
        found = find_object_in(tab.engine, label.extent.moved(*cell))
    if not found.velocity:
        raise InputError(
            f"no spaceship was found at {cell[0]:,}, {cell[1]:,} in this generation; "
            "drag the end of the label's line onto one"
        )
    label = replace(label, at=cell, velocity=found.velocity, since=found.generation)
    _replace_label(tab, "Follow a Ship", index, _naming(label, found))
    tab.messages.show(f"the label follows the spaceship, at {found.speed}")


def go_to_label(tab: Tab, index: int) -> None:
    """Move the view to where a label is now. If it scales with the cells, also take its zoom."""
    label = _label_now(tab, index)
    x, y = label.at
    target = tab.viewport.target
    camera = replace(target, x=x + 0.5, y=y + 0.5, zoom=label.zoom or target.zoom)
    tab.viewport.ease_to(camera.moved(0, 0))  # That keeps it within the range of coordinates.
    first, last = label.generations or (tab.engine.generation,) * 2
    if not first <= tab.engine.generation <= last:
        tab.messages.show(f"this label shows only from generation {first:,} to {last:,}")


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


def place_labels(tab: Tab, size: Size) -> list[PlacedLabel]:
    """Return the labels of the shot and of the LifeViewer script, for a picture of the view."""
    view = TextView.of_cells(tab, size)
    return view.place_script_labels() + view.place(tab.document.shot.labels)


def _find_object_near(tab: Tab, cell: Cell) -> NearbyObject:
    """Return the object at a cell, or so near it that a click at this zoom may have meant it."""
    least, most = _REACH_CELLS_RANGE
    radius = min(max(round(_REACH_PIXELS / tab.viewport.camera.zoom), least), most)
    return find_object_at(tab.engine, cell, radius)


def _naming(label: CellLabel, found: NearbyObject) -> CellLabel:
    """Return the label with the extent of an object. If it missed that, it is moved onto it."""
    if not found.extent:
        return label
    extent = found.extent
    x, y = _cell_of(label)
    x = min(max(x, extent.x), extent.right - 1)
    y = min(max(y, extent.y), extent.bottom - 1)
    return replace(label, at=(x, y), extent=extent.moved(-x, -y))


def _label_now(tab: Tab, index: int) -> CellLabel:
    """Return a label with `at` where it is in the present generation."""
    return tab.document.shot.labels[index].at_generation(tab.engine.generation, tab.engine.topology)


def _cell_of(label: CellLabel) -> Cell:
    """Return the cell that is nearest to a label's `at`."""
    return round(label.at[0]), round(label.at[1])


def _replace_label(
    tab: Tab, name: str, index: int, label: CellLabel, merge_key: object = None
) -> None:
    """Replace one label, as an undo step called `name`."""
    labels = list(tab.document.shot.labels)
    labels[index] = label
    _set_labels(tab, name, labels, merge_key)


def _set_labels(tab: Tab, name: str, labels: list[CellLabel], merge_key: object = None) -> None:
    """Replace the labels, as an undo step that `Document.change_shot` makes."""
    tab.document.change_shot(name, replace(tab.document.shot, labels=tuple(labels)), merge_key)
