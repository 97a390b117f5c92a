"""What Identify found, beside the canvas so that its subject stays in view."""

from imgui_bundle import imgui

from glife.core import Rect
from glife.editor.tab import IdentifyResult
from glife.ui.widgets import Kit, plain


def identity_height(kit: Kit, identity: IdentifyResult, width: int) -> int:
    texts = _subject(kit, identity), identity.finding
    sizes = (imgui.calc_text_size(plain(text), wrap_width=width - kit.px(20)) for text in texts)
    return round(sum(size.y for size in sizes) + 2 * imgui.get_frame_height() + kit.px(48))


def draw_identity(kit: Kit, identity: IdentifyResult, rect: Rect) -> None:
    with kit.panel("identity panel", rect, (10, 8)):
        kit.heading("Identify", "close-identity")
        imgui.begin_child("finding", (0, -imgui.get_frame_height_with_spacing()))
        kit.note(_subject(kit, identity))
        kit.note(identity.finding, kit.colours.text)
        imgui.end_child()
        if imgui.button("Copy##identity", (-1, 0)):
            kit.later(lambda: kit.editor.clipboard.put_text(identity.finding))


def _subject(kit: Kit, identity: IdentifyResult) -> str:
    edited = identity.change is not kit.editor.tab.document.timeline.applied
    return identity.subject + ", which has been changed since" * edited
