"""Tabs in pyglet's real window: their keys, and their recovery after a kill."""

from tests.window.driver import WindowDriver, virtual_screen


def test_the_keys_switch_three_edited_tabs_which_all_survive_a_kill(tmp_path):
    (tmp_path / "empty.rle").write_text("x = 0, y = 0\n!")
    arguments = tmp_path, "empty.rle", "--window", "640x480"

    def populations_after(desk, key):
        populations = []
        for _ in range(3):
            desk.keys(key)
            populations.append(desk.wait_until(lambda state: state["recoverable"])["population"])
        return populations

    with virtual_screen() as display:
        with WindowDriver(display, *arguments) as desk:
            for population in (1, 2, 3):
                if population > 1:
                    desk.keys("ctrl+t")
                for x in range(population):
                    desk.click_cell(x, 0)
            assert populations_after(desk, "ctrl+Tab") == [1, 2, 3]
            assert populations_after(desk, "ctrl+shift+Tab") == [2, 1, 3]
        with WindowDriver(display, *arguments) as desk:
            desk.click("Recover All")
            recovered = ["empty.rle *", "Untitled *", "Untitled *"]
            desk.wait_until(lambda state: state["tabs"] == recovered)
            assert sorted(populations_after(desk, "ctrl+Tab")) == [1, 2, 3]
