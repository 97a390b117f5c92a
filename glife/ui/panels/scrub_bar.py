"""The bar in the keyframes panel that plays a shot, and *scrubs* it: shows the time dragged to."""

import functools

from imgui_bundle import imgui

from glife.ui import widgets
from glife.ui.context import UiContext, clamp
from glife.ui.style import with_opacity

# Sizes are in logical pixels.
_TRACK_HEIGHT = 4
_MARK_RADIUS = 5  # Half the width of the diamond that marks a keyframe.
_SNAP_DISTANCE = 4  # A pointer that is this near a mark chooses the keyframe's own time.
_PLAYHEAD_MARGIN = 2  # The gap above and below the line that marks the previewed time.
_INACTIVE_OPACITY = 0.4  # That of the playhead, once the preview has ended.


def draw_scrub_bar(ui: UiContext) -> None:
    """Draw the button that plays or pauses, the bar with its keyframes, and the time."""
    film = ui.storyboard.film
    preview = ui.editor.tab.shot_preview
    height = imgui.get_frame_height()
    is_enabled = ui.actions.enabled("preview-shot")
    icon = "pause" if preview.is_playing else "run"
    title = widgets.action_title(ui, "preview-shot")
    if widgets.icon_button(ui, "preview-shot", icon, title, enabled=is_enabled, side=height):
        ui.defer_action("preview-shot")

    length = f"{film.seconds:.1f} s"
    text_width = imgui.calc_text_size(f"{film.seconds:.1f} / {length}").x
    gap = imgui.get_style().item_inner_spacing.x
    imgui.same_line(0, gap)
    width = max(imgui.get_content_region_avail().x - text_width - gap, 4 * ui.px(_MARK_RADIUS))
    _draw_track(ui, width, height, is_enabled=is_enabled and film.is_playable)
    imgui.same_line(0, gap)
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(f"{min(preview.playhead or 0, film.seconds):.1f} / {length}")


def _draw_track(ui: UiContext, width: float, height: float, *, is_enabled: bool) -> None:
    """Draw the track with a mark for each keyframe and the playhead, and follow any drag."""
    storyboard = ui.storyboard
    film = storyboard.film
    preview = ui.editor.tab.shot_preview
    colours = ui.colours
    x, top = imgui.get_cursor_screen_pos()
    middle = top + height / 2
    radius = ui.px(_MARK_RADIUS)
    left = x + radius
    right = x + width - radius
    pixels_per_second = (right - left) / (film.seconds or 1)
    imgui.invisible_button("scrub the shot", (width, height))
    if is_enabled:
        _follow_pointer(ui, (imgui.get_mouse_pos().x - left) / pixels_per_second, pixels_per_second)

    draw_list = imgui.get_window_draw_list()
    half_height = ui.px(_TRACK_HEIGHT) / 2
    track = (left, middle - half_height), (right, middle + half_height)
    draw_list.add_rect_filled(*track, colours.border, half_height)
    for index, keyframe in enumerate(storyboard.keyframes):
        centre = round(left + keyframe.time * pixels_per_second), middle
        colour = colours.accent if index == storyboard.selected else colours.dim_text
        draw_list.add_ngon_filled(centre, radius, colour, 4)
    if preview.playhead is not None:
        line_x = round(left + min(preview.playhead, film.seconds) * pixels_per_second)
        margin = ui.px(_PLAYHEAD_MARGIN)
        line = (line_x - ui.px(1), top + margin), (line_x + ui.px(1), top + height - margin)
        opacity = _INACTIVE_OPACITY if preview.seconds is None else 1
        draw_list.add_rect_filled(*line, with_opacity(colours.text, opacity))


def _follow_pointer(ui: UiContext, pointer_seconds: float, pixels_per_second: float) -> None:
    """Scrub to the time under the pointer if the track is being dragged, or else say what it is."""
    storyboard = ui.storyboard
    film = storyboard.film
    pointer_seconds = clamp(pointer_seconds, 0.0, film.seconds)
    times = (keyframe.time for keyframe in storyboard.keyframes)
    seconds = min(times, key=lambda time: abs(time - pointer_seconds))
    if abs(seconds - pointer_seconds) * pixels_per_second > ui.px(_SNAP_DISTANCE):
        seconds = film.nearest_frame_time(pointer_seconds)
    is_new_drag = imgui.is_item_activated()
    if not imgui.is_item_active():
        widgets.tooltip(ui, f"{seconds:.2f} s, generation {film.plan_at(seconds).generation:,}")
    elif is_new_drag or seconds != ui.editor.tab.shot_preview.playhead:
        ui.scheduler.defer(functools.partial(storyboard.scrub, seconds, is_new_drag=is_new_drag))
