"""The keyframes panel: building a camera script from views."""

import functools

from imgui_bundle import imgui

from glife.core import Rect
from glife.recording.script import EASINGS, Keyframe
from glife.ui.widgets import Kit

_LONGEST = 3600.0  # Seconds.


def draw_keyframes(kit: Kit, rect: Rect) -> None:
    with kit.panel("keyframes panel", rect, (10, 8)):
        kit.heading("Keyframes", "keyframes")
        kit.text_button("add-keyframe", "Add a Keyframe Here", -1)
        imgui.begin_child("list", (0, -imgui.get_frame_height_with_spacing()))
        if len(kit.storyboard.keyframes) < 2:
            kit.note("A keyframe is a view and a generation. Add two or more to make a shot.")
        for index, key in enumerate(kit.storyboard.keyframes):
            imgui.push_id(index)
            _keyframe(kit, index, key)
            imgui.pop_id()
        imgui.end_child()
        third = (imgui.get_content_region_avail().x - kit.px(16)) / 3
        buttons = {"preview-shot": "Preview", "save-script": "Script...", "film-shot": "Film..."}
        for name, label in buttons.items():
            kit.text_button(name, label, third)
            kit.tip(kit.actions.label(name).rstrip("."))
            imgui.same_line()


def _keyframe(kit: Kit, index: int, key: Keyframe) -> None:
    storyboard = kit.storyboard
    change = functools.partial(storyboard.change, index)
    imgui.separator()
    side = imgui.get_frame_height()
    if imgui.button(f"{index + 1}.  Generation {key.generation:,}", (-side - kit.px(8), 0)):
        kit.later(lambda: storyboard.show(index))
    kit.tip("Go to this view")
    imgui.same_line()
    if kit.icon_button("remove", "close", "Remove it", side=side):
        kit.later(lambda: storyboard.remove(index))
    third = (imgui.get_content_region_avail().x - kit.px(16)) / 3
    for name, shown in (("time", "at %.1f s"), ("hold", "hold %.1f s")):
        imgui.set_next_item_width(third)
        flags = imgui.SliderFlags_.always_clamp
        changed, seconds = imgui.drag_float(
            f"##{name}", getattr(key, name), 0.05, 0, _LONGEST, shown, flags
        )
        kit.tip("Drag, or double-click to type")
        if changed:
            kit.later(functools.partial(change, **{name: round(seconds, 2)}))
        imgui.same_line()
    imgui.set_next_item_width(third)
    easings = list(EASINGS)
    changed, chosen = imgui.combo("##easing", easings.index(key.easing), easings)
    kit.tip("How the camera eases on its way here")
    if changed:
        kit.later(lambda: change(easing=easings[chosen]))
    imgui.set_next_item_width(-1)
    changed, caption = imgui.input_text_with_hint("##caption", "Caption", key.caption)
    if changed:
        kit.later(lambda: change(caption=caption))
