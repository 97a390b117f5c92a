"""The widget in a real JupyterLab, in a real browser."""

import contextlib
import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.jupyter import TIMEOUT_MS, Notebook, jupyterlab, wait_until

pytestmark = pytest.mark.slow

OPEN_EMPTY = "import glife\nw = glife.widget(glife.Pattern(), engine='numpy', height=420)\nw"
OPEN_GLIDER = OPEN_EMPTY.replace("glife.Pattern()", "'glider', size=(16, 16), edges='wrap'")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyter")
    with jupyterlab(folder) as (address, token):
        yield address, token, folder


@pytest.fixture
def notebook(server, chromium, request):
    address, token, folder = server
    shutil.rmtree(folder / "glife_home/recovery", ignore_errors=True)
    with contextlib.closing(chromium.new_page(viewport={"width": 1100, "height": 800})) as page:
        opened = Notebook(page, address, token, folder / f"{request.node.name}.ipynb")
        yield opened
        opened.on_panel("panel.sessionContext.shutdown()")
    assert "rate exceeded" not in (folder / "jupyter.log").read_text()


def picture_of(canvas):
    return canvas.evaluate("(canvas) => canvas.toDataURL()")


def paint(notebook, canvas):
    """Drag the pencil across the right of the editor, and wait until Python sees that."""
    before = notebook.evaluate("w.universe.population")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    mouse = notebook.page.mouse
    mouse.move(box["x"] + 0.55 * box["width"], box["y"] + 0.35 * box["height"])
    mouse.down()
    mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 0.35 * box["height"], steps=4)
    mouse.up()
    wait_until(lambda: notebook.evaluate("w.universe.population") != before)


def test_painting_shows_in_python_and_stepping_in_the_widget(notebook):
    page = notebook.page
    assert notebook.run(0, OPEN_EMPTY) == ""
    canvas = notebook.canvas(0)
    paint(notebook, canvas)
    assert notebook.evaluate("w.universe.bounds.height") == "1"

    notebook.run(1, "w.universe.reset('glider')")
    notebook.canvas(0)
    before = picture_of(canvas)
    assert notebook.run(1, "w.universe.step(2)") == ""
    wait_until(lambda: picture_of(canvas) != before)

    # In the notebook, B would add a cell and D D would delete one. Enter runs the editor.
    canvas.click(button="right")
    expect(page.locator(".lm-Menu")).to_have_count(0)
    for key in ("Escape", "b", "d", "d", "Enter"):
        page.keyboard.press(key)
    wait_until(lambda: int(notebook.evaluate("w.universe.generation")) > 2)
    assert notebook.on_panel("panel.content.widgets.length") == 4
    assert notebook.on_panel("panel.content.widgets[0].model.sharedModel.source") == OPEN_EMPTY


def test_the_wheel_scrolls_the_page_until_the_widget_has_the_focus(notebook):
    page = notebook.page
    notebook.run(1, "print('\\n' * 60)")
    notebook.run(0, OPEN_GLIDER)
    canvas = notebook.canvas(0)

    def top():
        return canvas.bounding_box()["y"]

    canvas.hover()
    before = top()
    page.mouse.wheel(0, 50)
    wait_until(lambda: top() <= before - 50)
    canvas.click(button="middle")
    was_taken = canvas.evaluate(
        "(canvas) => !canvas.dispatchEvent(new WheelEvent('wheel', {deltaY: 9, cancelable: true}))"
    )
    assert was_taken


def test_the_picture_moves_while_the_cell_that_made_it_runs(notebook):
    loop = "\ndisplay(w)\nwhile True:\n    w.universe.step()"
    notebook.start(0, OPEN_GLIDER + loop)
    canvas = notebook.cell(0).locator(".glife-broadcast canvas")
    pictures = set()
    wait_until(lambda: pictures.add(picture_of(canvas)) or len(pictures) > 12)
    notebook.command("notebook:interrupt-kernel")
    assert notebook.finish(0) == "KeyboardInterrupt"
    assert notebook.evaluate("w.universe.population") == "5"
    paint(notebook, notebook.canvas(0))


def test_a_second_view_a_reload_and_a_rerun(notebook):
    page = notebook.page
    notebook.run(0, OPEN_EMPTY)
    notebook.canvas(0)
    notebook.run(1, "w")
    notebook.canvas(1)
    notebook.cell(0).get_by_role("button", name="Show It Here").click()
    expect(notebook.cell(1).get_by_text("shown in another place")).to_be_visible(timeout=TIMEOUT_MS)
    notebook.run(1, "old = w")

    notebook.save()
    page.reload()
    notebook.wait_for_kernel()
    paint(notebook, notebook.canvas(0))

    notebook.run(0, OPEN_GLIDER)
    notebook.canvas(0)
    assert notebook.evaluate("old") == "<glife.widget: closed>"


def test_the_view_connects_again_after_one_of_its_messages_is_lost(notebook):
    notebook.run(0, OPEN_EMPTY)
    canvas = notebook.canvas(0)
    lose_one = (
        "first = w._channel._connection\n"
        "w._channel.receive = lambda *_: delattr(w._channel, 'receive')"
    )
    notebook.run(1, "import glife.ui.notebook.channel as c; c._BROADCAST_AFTER_SECONDS = 1000")
    notebook.canvas(0)
    assert notebook.run(1, lose_one) == ""
    canvas.click(button="middle")
    wait_until(lambda: notebook.evaluate("w._channel._connection in (first, None)") == "False")
    paint(notebook, notebook.canvas(0))


def test_a_saved_notebook_shows_a_still(notebook):
    notebook.run(0, OPEN_GLIDER)
    notebook.run(1, "other = glife.widget('block', engine='numpy')\nother")
    notebook.canvas(0)
    notebook.canvas(1)
    notebook.run(2, "other.close()")
    expect(notebook.cell(1).locator(".jp-RenderedImage img")).to_be_visible(timeout=TIMEOUT_MS)
    saved = notebook.save()
    assert len(json.dumps(saved)) < 20_000
    assert set(saved.cells[1].outputs[0].data) == {"image/png", "text/plain"}

    notebook.on_panel("panel.sessionContext.restartKernel()")
    notebook.page.reload()
    notebook.wait_for_kernel()
    error = notebook.cell(0).get_by_text("model not found")
    assert "data:image/png" in error.evaluate("(error) => getComputedStyle(error).content")
