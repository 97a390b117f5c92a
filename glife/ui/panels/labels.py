"""Labels and captions on the canvas, laid out as a film will have them."""

from imgui_bundle import imgui

from glife.recording.shot import CAPTION_PLACES
from glife.ui.widgets import Kit, faded, plain


def draw_labels(kit: Kit) -> None:
    for _ in kit.over_the_cells():
        _labels_and_caption(kit)


def _labels_and_caption(kit: Kit) -> None:
    canvas, ink = kit.canvas, imgui.get_background_draw_list()
    for text, x, y, size, (dx, dy), strength in kit.editor.tab.place_labels(
        canvas[2:], kit.editor.tab.shot_preview.seconds
    ):
        x, y, gap = canvas.x + x, canvas.y + y, size / 4
        if dx or dy:
            ends = ((x + dx * reach, y + dy * reach) for reach in (gap, gap + size))
            ink.add_line(next(ends), next(ends), faded(kit.colours.ink, strength), size / 14)
        place = x + dx * (gap + size), y + dy * (gap + size)
        _plate(
            kit,
            text,
            size,
            place,
            ((1 - dx) / 2, (1 - dy) / 2),
            strength,
            0.85 if dx or dy else 0.4,
        )
    text, height, where = kit.editor.tab.shot_preview.caption
    if text := text or kit.editor.tab.playback.script.caption:
        inner, (across, down) = canvas.grown(-min(canvas[2:]) // 20), CAPTION_PLACES[where]
        place = inner.x + across * inner.width, inner.y + down * inner.height
        size = height or max(11, min(canvas.height // 22, canvas.width // 30))
        _plate(kit, text, size, place, (across, down), 1.0, 0.85)


def _plate(
    kit: Kit,
    text: str,
    size: float,
    place: tuple[float, float],
    pivot: tuple[float, float],
    strength: float,
    opacity: float,
) -> None:
    # imgui's size is a line's height, and a film's is the letters'. Each size takes room to keep.
    font, pitch = imgui.get_font(), float(round(min(size * 1.17, 160)))
    lines, ink = plain(text, 600).splitlines()[:20], imgui.get_background_draw_list()
    widths = [kit.text_width(line, pitch) for line in lines]
    width, height = max(widths, default=0) + size, pitch * 1.1 * len(lines) + size / 2
    left, top = round(place[0] - pivot[0] * width), round(place[1] - pivot[1] * height)
    ground = faded(kit.colours.canvas, opacity * strength)
    ink.add_rect_filled((left, top), (left + width, top + height), ground, size / 4)
    for number, (line, wide) in enumerate(zip(lines, widths, strict=True)):
        corner = (
            round(left + (width - wide) / 2),
            round(top + size / 4 + pitch * (0.05 + 1.1 * number)),
        )
        ink.add_text(font, pitch, corner, faded(kit.colours.ink, strength), line)
