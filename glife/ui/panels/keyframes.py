"""The keyframes panel: building a camera script from views, captions and labels."""

import functools
from collections.abc import Callable, Collection

from imgui_bundle import imgui

from glife.core import Rect
from glife.core.limits import parse_whole
from glife.recording.script import (
    DEFAULT_SPEED,
    EASINGS,
    SIDES,
    TEXT_SIZES,
    CellLabel,
    Keyframe,
    KeyframeError,
)
from glife.recording.shot import CAPTION_PLACES
from glife.system import InputError
from glife.ui.context import UiContext

_LONGEST = 3600.0  # Seconds.
_FASTEST, _LATEST = 1e15, 2**62
_USUAL_CAPTION, _USUAL_LABEL = 32.0, 25.0  # Pixels, in the shot's frame.

_Change = Callable[..., None]


def draw_keyframes(ui: UiContext, rect: Rect) -> None:
    storyboard = ui.storyboard
    with ui.panel("keyframes panel", rect, (10, 8)):
        ui.heading("Keyframes", "keyframes")
        ui.text_button("add-keyframe", "Add a Keyframe Here", 2 * _third(ui) + ui.px(8))
        imgui.same_line()
        ui.text_button("add-label", "Label...", -1)
        imgui.begin_child("list", (0, -imgui.get_frame_height_with_spacing()))
        if len(storyboard.keyframes) < 2:
            ui.note("A keyframe is a view and a generation. Add two or more to make a shot.")
        _keyframes(ui)
        for index, label in enumerate(storyboard.labels):
            imgui.push_id(f"label {index}")
            _label(ui, index, label)
            imgui.pop_id()
        if storyboard.labels or any(key.caption for key in storyboard.keyframes):
            imgui.separator()
            shot = ui.editor.tab.document.shot
            _text(
                ui,
                "font",
                "The film's font, as a .ttf file",
                shot.font,
                shot.set_font,
            )
        imgui.end_child()
        third = _third(ui)
        buttons = {"preview-shot": "Preview", "save-script": "Script...", "film-shot": "Film..."}
        for name, text in buttons.items():
            ui.text_button(name, text, third)
            ui.tip(ui.actions.label(name).rstrip("."))
            imgui.same_line()


def _keyframes(ui: UiContext) -> None:
    try:
        generations, fault = ui.storyboard.generations, None
    except KeyframeError as error:
        generations, fault = [], error
    size, place = _USUAL_CAPTION, "bottom"
    for index, key in enumerate(ui.storyboard.keyframes):
        imgui.push_id(index)
        _keyframe(ui, index, key, generations[index] if generations else key.generation)
        size, place = key.caption_size or size, key.caption_place or place
        change = functools.partial(ui.storyboard.change_keyframe, index)
        _text(ui, "caption", "Caption", key.caption, change)
        if key.caption:
            third = _third(ui)
            _dragged(ui, "caption_size", size, "%.0f px", TEXT_SIZES, third, change)
            imgui.same_line()
            _choice(ui, "caption_place", place, CAPTION_PLACES, "Where the caption goes", change)
        if fault and fault.number == index + 1:
            ui.note(str(fault).capitalize(), ui.colours.error)
        imgui.pop_id()


def _keyframe(ui: UiContext, index: int, key: Keyframe, generation: int | None) -> None:
    storyboard = ui.storyboard
    change = functools.partial(storyboard.change_keyframe, index)
    imgui.separator()
    title = f"{index + 1}." + ("" if generation is None else f"  Generation {generation:,}")
    if imgui.button(title, (-imgui.get_frame_height() - ui.px(8), 0)):
        ui.defer(lambda: storyboard.go_to_keyframe(index))
    ui.tip("Go to this view")
    _remover(ui, lambda: storyboard.remove_keyframe(index))
    third = _third(ui)
    for name, shown in (("time", "at %.1f s"), ("hold", "hold %.1f s")):
        _dragged(ui, name, getattr(key, name), shown, (0, _LONGEST), third, change)
        imgui.same_line()
    _choice(ui, "easing", key.easing, EASINGS, "How the camera eases on its way here", change)

    imgui.set_next_item_width(third * 1.4)
    if index:
        changed, by_speed = imgui.combo("##timing", key.generation is None, ["Generation", "Speed"])
        ui.tip("Be at a generation by this keyframe, or have reached a speed")
        if changed and bool(by_speed) != (key.generation is None):
            ui.defer(lambda: storyboard.set_timing(index, speed=bool(by_speed)))
    else:
        imgui.align_text_to_frame_padding()
        imgui.text_disabled("From generation")
    imgui.same_line(third * 1.4 + ui.px(8))
    if key.generation is not None:
        imgui.set_next_item_width(-1)
        _, typed = imgui.input_text("##generation", str(key.generation))
        ui.tip("Its generation")
        if imgui.is_item_deactivated_after_edit():
            ui.defer(lambda: change(generation=_generation(ui, typed)))
    later = storyboard.keyframes[1:2]
    if key.generation is None or (not index and later and later[0].generation is None):
        speed = DEFAULT_SPEED if key.speed is None else key.speed
        _dragged(ui, "speed", speed, "%.4g gen/s", (0, _FASTEST), -1, change, max(speed / 100, 0.1))


def _label(ui: UiContext, index: int, label: CellLabel) -> None:
    storyboard = ui.storyboard
    change = functools.partial(storyboard.change_label, index)
    imgui.separator()
    _text(ui, "text", "Label", label.text, change, -imgui.get_frame_height() - ui.px(8))
    ui.tip(f"Pinned to the cell {label.at[0]:.0f}, {label.at[1]:.0f}")
    _remover(ui, lambda: storyboard.labels.pop(index))
    half, times = 1.5 * _third(ui) + ui.px(4), (0, _LONGEST)
    _dragged(ui, "size", label.size or _USUAL_LABEL, "%.0f px", TEXT_SIZES, half, change)
    imgui.same_line()
    _choice(ui, "side", label.side, SIDES, "Which side of its cell it is on", change)
    _dragged(ui, "start", label.start or 0, "from %.1f s", times, half, change)
    imgui.same_line()
    last = storyboard.keyframes[-1] if storyboard.keyframes else Keyframe(0)
    end, shown = (label.end, "until %.1f s") if label.end else (last.time + last.hold, "to the end")
    _dragged(ui, "end", end, shown, times, -1, change)


def _generation(ui: UiContext, typed: str) -> int:
    generation, start = parse_whole(typed), ui.editor.tab.document.timeline.start
    if not start <= generation <= _LATEST:
        raise InputError(f"a keyframe's generation is from {start:,} to 2^62")
    return generation


def _third(ui: UiContext) -> float:
    return (imgui.get_content_region_avail().x - ui.px(16)) / 3


def _remover(ui: UiContext, remove: Callable[[], object]) -> None:
    imgui.same_line()
    if ui.icon_button("remove", "close", "Remove it", side=imgui.get_frame_height()):
        ui.defer(remove)


def _text(
    ui: UiContext, name: str, hint: str, text: str, change: _Change, width: float = -1
) -> None:
    imgui.set_next_item_width(width)
    changed, typed = imgui.input_text_with_hint(f"##{name}", hint, text)
    if changed:
        ui.defer(functools.partial(change, **{name: typed}))
    if imgui.is_item_deactivated_after_edit():
        ui.defer(ui.storyboard.warn_of_missing_glyphs)


def _dragged(
    ui: UiContext,
    name: str,
    value: float,
    shown: str,
    limits: tuple[float, float],
    width: float,
    change: _Change,
    pace: float | None = None,
) -> None:
    imgui.set_next_item_width(width)
    pace = pace or (0.2 if "px" in shown else 0.05)
    flags = imgui.SliderFlags_.always_clamp
    changed, number = imgui.drag_float(f"##{name}", value, pace, *limits, shown, flags)
    ui.tip("Drag, or double-click to type")
    if changed:
        ui.defer(functools.partial(change, **{name: round(min(number, limits[1]), 2)}))


def _choice(
    ui: UiContext, name: str, value: str, choices: Collection[str], tip: str, change: _Change
) -> None:
    imgui.set_next_item_width(-1)
    names = list(choices)
    changed, chosen = imgui.combo(f"##{name}", names.index(value), names)
    ui.tip(tip)
    if changed:
        ui.defer(functools.partial(change, **{name: names[chosen]}))
