"""No dialog scrolls or is clipped in a window of 800 x 600."""

from imgui_bundle import imgui

from glife.editor import dialogs

ACTIONS = (
    *("help", "find-action", "new", "open", "save-as", "rule", "board", "record", "record-gif"),
    *("about-pattern", "go-to-generation", "go-to-cell", "edit-theme", "add-label", "add-bookmark"),
    *("share", "join", "duel-network"),
)


def assert_fits(ui):
    ui.send()
    ui.send()
    box = imgui.internal.find_window_by_name("dialog")
    assert box.active
    assert tuple(box.scroll_max) == (0, 0), ui.dialog_title
    assert min(box.pos) >= 0
    assert box.pos.x + box.size.x <= ui.size[0]
    assert box.pos.y + box.size.y <= ui.size[1]
    ui.keys("Esc")


def test_dialogs_fit(open_editor, scale):
    ui = open_editor("glider", scale=scale, engine="numpy")
    for action in ACTIONS:
        ui.app.actions.perform(action)
        assert_fits(ui)
    names = tuple(f"pattern-{number}.rle" for number in range(100))
    ui.editor.dialogs.ask(dialogs.zip_choice("all.zip", names, "Open", print))
    assert_fits(ui)
