"""Every menu shows all its items in a window of 800 x 600."""

from imgui_bundle import imgui

from glife.ui.menu_table import MENU_BAR


def test_no_menu_scrolls(ui):
    for title in MENU_BAR:
        ui.click(title)
        (popup,) = imgui.get_current_context().open_popup_stack
        assert popup.window.scroll_max.y == 0, title
        ui.keys("Esc")
