"""Gathering a tab's work for its pattern's file, and bringing it back from there.

A *tab* holds one open document. Its *work* is its view, its bookmarks and its *shot*, which is the
keyframes and labels of a planned film.
"""

import copy
from dataclasses import fields, replace

from glife.core import Snapshot, family_of
from glife.editor.description import Description, reads_as_published
from glife.editor.shot_plan import CellStyle, ShotPlan
from glife.editor.tab import Tab
from glife.editor.timeline import Position
from glife.recording.saved_work import Bookmark, SavedWork, View, view_of
from glife.recording.script import Script
from glife.render import Camera, find_theme
from glife.system import Work


def gather_work(tab: Tab, pattern: Snapshot, position: Position) -> SavedWork:
    """Return the work to save with `pattern`, which is the tab's document at `position`."""
    document = tab.document
    is_own = position.tip.depth > 0 or document.description.source is None
    return SavedWork(
        view=_view_to_save(tab, pattern),
        bookmarks=tab.bookmarks.all,
        script=None if document.shot == ShotPlan() else script_of(tab),
        has_own_description=is_own and reads_as_published(pattern.metadata),
        published_as=None if is_own else document.description.published_as,
        unread_lines=document.unread_work,
    )


def restore_work(tab: Tab, pattern: Snapshot, work: SavedWork, *, is_saved: bool) -> None:
    """Give a tab that has just opened `pattern` all of that pattern's work but its bookmarks.

    `is_saved` says that a file holds the work.
    """
    document = tab.document
    description = Description.of_opened(
        pattern.metadata, is_own=work.has_own_description, published_as=work.published_as
    )
    shot = shot_of(work.script) if work.script else ShotPlan()
    document.begin_with(description, shot, is_saved=is_saved)
    document.unread_work = work.unread_lines
    if work.view:
        show_view(tab, work.view)
    if work.script and not shot.is_empty:
        document.set_cell_style(cell_style_of(tab, work.script))
        announce_cell_style(tab)
        show_envelope_of(tab, work.script)
        warn_if_shot_begins_too_early(tab)


def copy_work(original: Tab, duplicate: Tab, *, is_saved: bool) -> None:
    """Give a tab that has just opened the present generation of `original` the rest of its work.

    Keyframes that begin before that generation are left out, with a notice. `is_saved` says that
    closing the copy would lose nothing.
    """
    document = original.document
    shot = document.shot
    first = first_shot_generation(original)
    if first is not None and first < duplicate.engine.generation:
        shot = replace(shot, keyframes=())
        duplicate.messages.show(
            f"the keyframes were not copied, as they begin at generation {first:,}"
        )
    source = None if document.timeline.last_applied.depth else document.description.source
    duplicate.document.begin_with(
        Description(duplicate.document.metadata, source), shot, is_saved=is_saved
    )
    duplicate.document.set_cell_style(document.cell_style)
    duplicate.bookmarks.attach(None, original.bookmarks.all)


def script_of(tab: Tab) -> Script:
    """Return the tab's shot as a script, with the theme and exposure that its film would have."""
    theme, exposure, hexagons = tab.appearance.style_of(tab.document)
    script = tab.document.shot.script(theme.name, exposure)
    has_envelope = tab.envelope.is_shown_under(tab.engine.rule)
    return replace(script, hexagons=hexagons, envelope=has_envelope)


def shot_of(script: Script) -> ShotPlan:
    """Return the plan that a script describes. This is the inverse of `ShotPlan.script`."""
    script_fields = {"size": "frame"}  # Every other field has the same name in both.
    values = {
        field.name: getattr(script, script_fields.get(field.name, field.name))
        for field in fields(ShotPlan)
    }
    return ShotPlan(**{name: value for name, value in values.items() if value is not None})


def cell_style_of(tab: Tab, script: Script) -> CellStyle:
    """Return how a script's film draws the cells. If it names no theme, the tab's is kept."""
    theme = tab.appearance.style_of(tab.document).theme
    if script.theme:
        theme = find_theme(script.theme)
    return CellStyle(theme, script.exposure, script.hexagons)


def keep_cell_style(tab: Tab) -> None:
    """Make the style in which a tab with a shot is drawn its own, since a file will hold that."""
    document = tab.document
    if not document.shot.is_empty:
        document.set_cell_style(tab.appearance.style_of(document))


def announce_cell_style(tab: Tab) -> None:
    """Give a notice if the tab is not drawn as the user has chosen."""
    style = tab.appearance.style_of(tab.document)
    chosen = tab.appearance.style_of(None)
    differences = []
    if style.theme.name != chosen.theme.name:
        differences.append(f"the theme {style.theme.name}")
    if style.exposure != chosen.exposure:
        differences.append(f"exposure {style.exposure:.3g}" if style.exposure else "auto exposure")
    if family_of(tab.engine.rule).is_hexagonal and style.hexagons != chosen.hexagons:
        differences.append("hexagons" if style.hexagons else "square cells")
    if differences:
        tab.messages.show(f"this tab has {' and '.join(differences)}, as in its shot")


def show_envelope_of(tab: Tab, script: Script) -> None:
    """Show the envelope if the script's film does, and otherwise hide it."""
    if script.envelope != tab.envelope.is_shown:
        tab.envelope.toggle()


def show_view(tab: Tab, view: View) -> None:
    """Put the camera at a view at once. A LifeViewer script's AUTOFIT stays on."""
    viewport = tab.viewport
    auto_fit = viewport.auto_fit
    viewport.ease_to(Camera(*view))
    viewport.jump_to_target()
    viewport.set_auto_fit(auto_fit)


def go_to_bookmark(tab: Tab, bookmark: Bookmark) -> None:
    """Move the view to a bookmark, and go to its generation if it has one, or say why not."""
    tab.viewport.ease_to(Camera(bookmark.x, bookmark.y, bookmark.zoom))
    generation = bookmark.generation
    if generation is None or generation == tab.engine.generation:
        return
    start = tab.document.timeline.start_generation
    if tab.session.is_guest and generation < tab.engine.generation:
        obstacle = "only the host can go back"
    elif generation < start:
        obstacle = f"this pattern starts at {start:,}"
    elif tab.jobs.current and tab.jobs.target_generation is None:
        obstacle = f"glife is still {tab.jobs.current.name.lower()}"
    else:
        tab.session.go_to(generation, "Go To Bookmark")
        return
    tab.messages.show(f"the bookmark is of generation {generation:,}, but {obstacle}")


def first_shot_generation(tab: Tab) -> int | None:
    """Return the generation at which the tab's shot begins, or None if it has no keyframes."""
    keyframes = tab.document.shot.keyframes
    if not keyframes:
        return None
    first = keyframes[0].generation
    return tab.document.timeline.start_generation if first is None else first


def warn_if_shot_begins_too_early(tab: Tab) -> None:
    """Give a notice if the shot begins at a generation that the document does not have."""
    first = first_shot_generation(tab)
    start = tab.document.timeline.start_generation
    if first is not None and first < start:
        tab.messages.show(
            f"the shot begins at generation {first:,}, but this pattern starts at {start:,}; "
            "change the first keyframes to film it"
        )


def iter_start_here(tab: Tab) -> Work[None]:
    """Make the present generation the tab's first, with a notice if its shot begins earlier."""
    yield from tab.document.iter_start_here()
    warn_if_shot_begins_too_early(tab)


def _view_to_save(tab: Tab, pattern: Snapshot) -> View | None:
    """Return the view to save with `pattern`, or None if fitting the pattern will do as well."""
    viewport = tab.viewport
    camera = viewport.target
    if pattern.generation != tab.engine.generation:
        in_view = camera.visible_cells(viewport.size)
        if pattern.bounds and not in_view.intersection(pattern.bounds):
            return None  # The view has followed the pattern to somewhere that it has yet to reach.
    is_plain = tab.document.shot.is_empty and not tab.bookmarks.all
    if is_plain and not tab.script_player.script.sets_the_view:
        fitted = copy.copy(viewport)
        fitted.fit(tab.scene_bounds)
        if fitted.target == camera:
            return None
    return view_of(camera)
