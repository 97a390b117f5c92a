"""Fixtures that open editors with no window."""

import pytest

from glife import Pattern
from glife.editor.commands import opening
from tests.ui.driver import Driver
from tests.ui.widget_rects import watch_widgets


@pytest.fixture
def new_driver(device, scratch, monkeypatch):
    """A factory of editors with empty documents, in the working folder or in one below it."""
    watch_widgets(monkeypatch.setattr)
    monkeypatch.setenv("HOME", str(scratch))
    drivers = []

    def make(folder=".", **options):
        drivers.append(Driver(device, scratch / folder, neighbours=drivers, **options))
        return drivers[-1]

    yield make
    for driver in drivers:
        driver.close()
    with device:
        assert device.context.error == "GL_NO_ERROR"


@pytest.fixture
def open_editor(new_driver):
    """A function that opens an editor on a source. A pattern is first saved as scene.rle."""

    def start(source, **options):
        if isinstance(source, Pattern):
            source.save("scene.rle")
            source = "scene.rle"
        ui = new_driver(**options)
        opening.open_by_name(ui.editor, source)
        ui.send()
        return ui

    return start


@pytest.fixture(params=[1, 2], ids=["scale 1", "scale 2"])
def scale(request):
    return request.param


@pytest.fixture
def ui(open_editor, scale, scratch):
    """An editor on the file empty.rle, at each scale."""
    (scratch / "empty.rle").write_text("x = 0, y = 0\n!")
    return open_editor("empty.rle", scale=scale)
