"""The bookmark form and menu."""


def test_a_bookmark_with_a_generation_goes_back_to_it(open_editor):
    ui = open_editor("glider", engine="numpy")
    ui.keys("Space", "Space")
    ui.wait_until(lambda: ui.tab.engine.generation == 2)
    ui.click("View", "Bookmarks", "add-bookmark")
    ui.type("Then")
    ui.click("Also go to generation 2")
    ui.click("Add")
    ui.keys("Space")
    ui.wait_until(lambda: ui.tab.engine.generation == 3)
    ui.click("View", "Bookmarks", "Then")
    ui.wait_until(lambda: ui.tab.engine.generation == 2)
    assert [bookmark.generation for bookmark in ui.tab.bookmarks.all] == [2]
