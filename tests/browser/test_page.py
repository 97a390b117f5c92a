"""The editor of `glife view --browser`, in a real browser."""

import contextlib
import io
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import glife
from tests.browser.driver import pixels_of, running, wait_for_frame, wait_until
from tests.sharing.network import Relay
from tests.window.driver import WindowDriver, virtual_screen

pytestmark = pytest.mark.slow

ROW = [(x, 0) for x in range(-5, 5)]


@pytest.fixture
def page(served, new_page):
    return wait_for_frame(new_page(served.link))


def draw_row(served, page):
    page.mouse.move(*served.position_of_cell(*ROW[0]))
    page.mouse.down()
    page.mouse.move(*served.position_of_cell(*ROW[-1]), steps=3)
    page.mouse.up()
    wait_until(lambda: served.pattern == ROW)


def cells_in(path):
    return sorted(map(tuple, glife.load(path).cells().tolist()))


def test_paint_run_zoom_download_and_reload(served, page, tmp_path):
    draw_row(served, page)
    page.keyboard.press("Enter")
    served.wait_until(lambda editor: editor.tab.engine.generation >= 2)
    page.keyboard.press("Enter")
    served.wait_until(lambda editor: not editor.tab.session.running)
    zoom = served.camera.zoom
    page.mouse.wheel(0, 300)
    wait_until(lambda: served.camera.zoom == pytest.approx(zoom / 2))

    served.click(page, "File", "Download...")
    with page.expect_download() as download:
        served.position_of_widget("Download")
        page.keyboard.type("my row")
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "my row.rle"
    download.value.save_as(tmp_path / "got.rle")
    assert cells_in(tmp_path / "got.rle") == served.pattern != ROW
    served.wait_until(lambda editor: not editor.tab.has_unsaved_work, page)

    camera, cells = served.camera, served.pattern
    page.reload()
    wait_for_frame(page)
    assert (served.camera, served.pattern) == (camera, cells)
    x, y = map(int, served.position_of_cell(*cells[0]))
    wait_until(lambda: pixels_of(page)[y, x].min() > 100)
    page.keyboard.press("Control+z")
    wait_until(lambda: served.pattern == ROW)


@pytest.mark.parametrize(("chord", "frames"), [("Alt+s", 1), ("Alt+g", 2)], ids=["PNG", "GIF"])
def test_pictures_and_films_download(served, page, chord, frames, tmp_path):
    draw_row(served, page)
    page.keyboard.press(chord)
    with page.expect_download() as download:
        served.click(page, "Download")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    with Image.open(path) as picture:
        assert min(getattr(picture, "n_frames", 1), 2) == frames


def test_a_picked_or_dropped_file_opens(served, page, tmp_path):
    soup = glife.soup(1024, 1024, seed=1)  # It takes many parts.
    soup.save(tmp_path / "soup.rle")
    with page.expect_file_chooser() as chooser:
        served.click(page, "File", "Upload...")
    chooser.value.set_files(tmp_path / "soup.rle")
    served.wait_until(lambda editor: editor.tab.engine.population == soup.population, page)

    name = "<img src=x onerror=alert(1)>.rle"
    drop = """(name) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["x = 3, y = 1\\n3o!"], name));
        const event = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
        document.querySelector("canvas").dispatchEvent(event);
    }"""
    page.evaluate(drop, name)
    served.wait_until(lambda editor: editor.tab.engine.population == 3)
    wait_until(lambda: "img src=x onerror=alert(1)" in page.title())
    assert page.locator("img").count() == 0


def test_a_file_past_the_limit_is_refused_unsent_and_its_name_stays_text(served, new_page):
    served.browser.uploads.max_bytes = 2**20
    page = wait_for_frame(new_page(served.link))
    with page.expect_file_chooser() as chooser:
        served.click(page, "File", "Upload...")
    chooser.value.set_files({"name": "<b>x.rle", "mimeType": "text/plain", "buffer": bytes(2**21)})
    page.get_by_text("<b>x.rle was not uploaded: it has 2 MiB, and the limit is 1 MiB.").wait_for()
    assert page.locator("b").count() == 0
    assert not list(served.browser.folder.rglob("*.rle"))


def test_an_upload_that_a_lost_connection_cut_short_is_reported(served, new_page, stack):
    relay = stack.enter_context(contextlib.closing(Relay(served.link)))
    page = wait_for_frame(new_page(relay.invitation))
    add_part = served.browser.uploads.add_part
    served.browser.uploads.add_part = lambda *_: relay.cut()
    file = {"name": "a.rle", "mimeType": "text/plain", "buffer": b"x = 3, y = 1\n3o!"}
    with page.expect_websocket():
        page.locator("input[type=file]").set_input_files(file)
    page.get_by_text("a.rle was not uploaded: the connection was lost.").wait_for()

    served.browser.uploads.add_part = add_part
    page.locator("input[type=file]").set_input_files(file)
    wait_until(lambda: len(served.pattern) == 3)
    wait_for_frame(page)


def test_safaris_enter_that_ends_a_composition_is_no_command(served, page):
    page.locator("textarea").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    page.keyboard.press("Alt+t")
    served.wait_until(lambda editor: len(editor.tabs) == 2)
    assert not served.read(lambda editor: editor.tabs[0].session.running)


def test_a_finger_whose_lifting_was_missed_does_not_make_a_pinch(served, page):
    x, y = served.position_of_cell(0, 0)
    finger = {"pointerType": "touch", "isPrimary": True, "clientX": x, "clientY": y}
    touch = """(finger) => {
        for (const [type, pointerId] of [["down", 7], ["down", 8], ["up", 8]]) {
            const event = new PointerEvent(`pointer${type}`, {...finger, pointerId});
            document.querySelector("canvas").dispatchEvent(event);
        }
    }"""
    page.evaluate(touch, finger)
    wait_until(lambda: served.pattern == [(0, 0)])


def test_the_clipboard_works_both_ways(served, new_page):
    page = wait_for_frame(new_page(served.link, permissions=["clipboard-read", "clipboard-write"]))
    draw_row(served, page)
    page.keyboard.press("Control+a")
    page.keyboard.press("Control+c")
    wait_until(lambda: "10o!" in page.evaluate("navigator.clipboard.readText()"))

    page.evaluate("navigator.clipboard.writeText('bo$2bo$3o!')")
    page.keyboard.press("Control+v")
    served.wait_until(lambda editor: editor.tab.selection.floating)
    page.mouse.click(*served.position_of_cell(0, 6))
    wait_until(lambda: len(served.pattern) == 15)

    page.evaluate("navigator.clipboard.writeText('2o$2o!')")
    served.click(page, "File", "Open Clipboard")
    wait_until(lambda: len(served.pattern) == 4)


def test_typed_and_composed_text_reaches_a_field_and_browser_keys_have_others(served, page):
    page.keyboard.press("Alt+t")
    served.wait_until(lambda editor: len(editor.tabs) == 2)
    page.keyboard.press("i")
    served.wait_until(lambda _: served.browser.app.wants_text)
    page.keyboard.type("Zox")
    page.keyboard.press("Backspace")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "e", "selectionStart": 1, "selectionEnd": 1})
    devtools.send("Input.insertText", {"text": "ë"})
    page.keyboard.press("Enter")
    wait_until(lambda: page.title().startswith("Zoë"))


def test_fingers_draw_and_pinch_on_a_sharp_screen_that_turns(served, new_page):
    options = {"device_scale_factor": 2, "has_touch": True, "is_mobile": True}
    page = wait_for_frame(new_page(served.link, (390, 700), **options))
    assert pixels_of(page).shape == (1400, 780, 3)
    devtools = page.context.new_cdp_session(page)

    def touch(kind, *positions):
        points = [{"x": x / 2, "y": y / 2, "id": n} for n, (x, y) in enumerate(positions)]
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    # Each gesture would become a long press if this machine paused in the middle of it.
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    start, end = served.position_of_cell(*ROW[0]), served.position_of_cell(*ROW[-1])
    touch("Start", start)
    touch("Move", end)
    touch("End")
    wait_until(lambda: served.pattern == ROW)

    zoom = served.camera.zoom
    x, y = served.position_of_cell(0, 3)
    touch("Start", (x - 200, y))
    touch("Start", (x - 200, y), (x + 200, y))
    touch("Move", (x - 100, y + 60), (x + 100, y + 60))
    touch("End")
    wait_until(lambda: served.camera.zoom == pytest.approx(zoom / 2, rel=0.01))
    assert served.position_of_cell(0, 3) == pytest.approx((x, y + 60), abs=3)
    assert served.pattern == ROW

    touch("Start", (x, y))
    page.clock.run_for(600)
    touch("End")
    served.position_of_widget("##select-all")  # In the context menu.
    assert served.pattern == ROW

    page.clock.resume()
    page.set_viewport_size({"width": 700, "height": 390})
    wait_until(lambda: pixels_of(page).shape == (780, 1400, 3))


def test_a_lost_connection_comes_back_and_ends_the_stroke(served, new_page, stack):
    relay = stack.enter_context(contextlib.closing(Relay(served.link)))
    page = wait_for_frame(new_page(relay.invitation))
    page.mouse.move(*served.position_of_cell(0, 0))
    page.mouse.down()
    wait_until(lambda: served.pattern == [(0, 0)])
    with page.expect_websocket():
        relay.cut()
    served.wait_until(lambda editor: not editor.tab.controller.gesture)
    wait_for_frame(page)
    page.mouse.up()
    page.mouse.click(*served.position_of_cell(4, 0))
    wait_until(lambda: served.pattern == [(0, 0), (4, 0)])


def test_closing_the_tab_loses_nothing_and_a_new_page_takes_over(served, page, new_page):
    draw_row(served, page)
    page.close()
    first = wait_for_frame(new_page(served.link))
    wait_for_frame(new_page(served.link))
    first.get_by_text("The editor has been opened in another page.").wait_for()
    first.get_by_role("button", name="Reconnect").click()
    wait_for_frame(first)
    assert served.pattern == ROW
    first.keyboard.press("Control+z")
    wait_until(lambda: not served.pattern)


def test_the_page_fetches_nothing_else_and_sends_no_referer(served, new_page):
    page = new_page("about:blank")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("websocket", lambda websocket: requests.append(websocket.url))
    page.goto(served.link)
    wait_for_frame(page)
    assert requests == [served.link, served.link.replace("http", "ws")]
    elsewhere = served.link.rpartition("/")[0] + "/elsewhere"
    with page.expect_request(elsewhere) as request:
        page.evaluate("(url) => { location = url; }", elsewhere)
    assert "referer" not in request.value.all_headers()


def test_the_frame_at_rest_equals_the_windows(new_page, scratch):
    size = 800, 600
    glife.soup(300, 200, seed=3).save("soup.rle")
    with (
        virtual_screen() as display,
        WindowDriver(display, scratch, "soup.rle", "--window", "800x600") as desk,
    ):
        desk.send_and_wait(*desk.move_to(*(side - 3 for side in size)))
        desk.keys("2")
        desk.wait_until(lambda state: state["idle"])
        left, top, width, height = map(round, desk["canvas"])
        in_window = desk.pixels((0, 0, *size))
    with running("view", "--browser", "soup.rle", GLIFE_HOME=str(scratch / "home")) as (_, link):
        page = wait_for_frame(new_page(link, size))
        page.keyboard.press("2")

        def matches_window():
            shown = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
            differences = np.abs(shown - in_window.astype(int)).max(axis=2)
            # A window's rows run the other way, so a button's smoothed corner can round otherwise.
            is_close = differences.max() <= 1 and differences.sum() < 10
            return is_close and not differences[top : top + height, left : left + width].any()

        wait_until(matches_window)


def test_the_command_opens_a_desktops_browser_and_keeps_unsaved_work(new_page, scratch):
    opener = scratch / "opener"
    opener.write_text('#!/bin/sh\necho "$@" > arguments.new; mv arguments.new arguments\n')
    opener.chmod(0o700)
    home = scratch / "home"
    home.mkdir()
    (home / "settings.json").write_text(json.dumps({"guide_offered": True}))
    desktop = {"WAYLAND_DISPLAY": "none", "BROWSER": str(opener), "GLIFE_HOME": str(home)}
    with running("view", "--browser", "block", **desktop) as (process, link):
        secret = link.rpartition("/")[2]
        wait_until(Path("arguments").exists)
        opened = Path("arguments").read_text().strip()
        assert secret not in opened
        assert Path(opened.removeprefix("file://")).parent.stat().st_mode & 0o77 == 0
        page = wait_for_frame(new_page(opened))
        assert page.url == link
        page.mouse.click(200, 200)
        wait_until(lambda: "*" in page.title())
        process.send_signal(signal.SIGTERM)
        more_output, errors = process.communicate()
        page.get_by_text("The editor has closed.").wait_for()
    assert (process.returncode, more_output) == (130, "")
    assert secret not in errors
    assert len(list(home.glob("recovery/*.npz"))) == 1
    assert not Path(opened.removeprefix("file://")).exists()
