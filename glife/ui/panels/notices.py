"""What the editor has to say over the canvas: messages and progress."""

import time

from imgui_bundle import imgui

from glife.ui.widgets import PATIENCE, Kit, faded, plain

_MOST_MESSAGES = 3


def draw_notices(kit: Kit) -> None:
    _progress(kit)
    bottom, now = min(kit.canvas.bottom, kit.floor) - kit.px(10), time.monotonic()
    problem = kit.editor.tab.session.connection_problem
    if problem:
        bottom = _plate(kit, problem, bottom, kit.colours.error)
    for message in list(kit.editor.messages.recent)[: -_MOST_MESSAGES - 1 : -1]:
        left = message.time + (8 if message.error else 3) + len(message.text) / 40 - now
        if left > 0:
            kit.redraw_in(left)
            edge = kit.colours.error if message.error else kit.colours.accent
            bottom = _plate(kit, message.text, bottom, edge)


def _progress(kit: Kit) -> None:
    job, take = kit.editor.screen.jobs.current, kit.capture.take
    if job and time.monotonic() - job.started >= PATIENCE:
        with kit.card("progress", 0.5 if kit.editor.participants else 1):
            imgui.align_text_to_frame_padding()
            imgui.text(job.name)
            imgui.same_line()
            kit.progress_bar(job.share, kit.px(110))
            imgui.same_line()
            kit.text_button("cancel", "Cancel##job")
    elif take:
        with kit.card("recording", 0.5 if kit.editor.participants else 0.7):
            imgui.align_text_to_frame_padding()
            colour = imgui.color_convert_u32_to_float4(kit.colours.error)
            imgui.text_colored(
                colour, f"Recording {take.seconds // 60:.0f}:{int(take.seconds % 60):02}"
            )
            imgui.same_line()
            kit.text_button("record", "Stop")


def _plate(kit: Kit, text: str, bottom: int, edge: int) -> int:
    """Returns the bottom of the next one up."""
    canvas, pad, text = kit.canvas, kit.px(10), plain(text, 600)
    widest = min(kit.px(560), max(canvas.width - kit.px(230), canvas.width * 0.6))
    width, height = imgui.calc_text_size(text, wrap_width=widest)
    left = canvas.x + pad
    top = round(bottom - height - 1.5 * pad)
    ink, corners = imgui.get_foreground_draw_list(), ((left, top), (left + width + 2 * pad, bottom))
    ink.add_rect_filled(*corners, kit.colours.raised, kit.px(6))
    ink.add_rect(*corners, faded(edge, 0.8), kit.px(6), thickness=kit.px(1))
    place = left + pad, round(top + 0.75 * pad)
    font, size = imgui.get_font(), imgui.get_font_size()
    ink.add_text(font, size, place, kit.colours.text, text, wrap_width=widest)
    return top - kit.px(6)
