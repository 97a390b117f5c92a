"""A reader returns what it lost or guessed, whoever is listening to the log."""

import io
import os

import pytest
from PIL import Image

from glife.core.limits import accept_any_footprint
from glife.formats import ReadOptions, read_pattern
from glife.sources import LoadOptions, read_source
from tests.formats.samples import fixture
from tests.support import zipped


def greys():
    Image.linear_gradient("L").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "losses"),
    [
        (fixture("glider.rle"), []),
        (fixture("glider.png"), []),
        (b"x = 3, y = 1, rule = LifeHistory\nABC!", []),
        (b"x = 9, y = 1, rule = B3/S23:P4,4\n9o!", ["dropped 5 of 9"]),
        (b"x = 1, y = 1\no!\nx = 2, y = 1\n2o!", ["another pattern"]),
        (zipped({"a.rle": "x = 3, y = 9\nbo$2bo$o"}), ["zip file", "cut short"]),
        (greys(), ["several shades"]),
    ],
)
def test_the_notes_come_back_with_the_pattern(data, losses, caplog):
    heard = []
    notes = read_pattern(data, "the file", ReadOptions(warn=heard.append, force=True)).notes
    assert len(notes) == len(losses)
    assert all(loss in note for loss, note in zip(losses, notes, strict=True))
    assert (tuple(heard), caplog.text) == (notes, "")


def test_a_search_of_the_users_folders_adds_its_own(scratch, monkeypatch):
    (scratch / "zebra.rle").write_bytes(fixture("glider.rle"))
    monkeypatch.setenv("GLIFE_PATTERNS", f"gone{os.pathsep}.")
    (note,) = read_source("zebra", LoadOptions(), accept_any_footprint).notes
    assert "'gone', which is not a folder" in note


def test_a_source_adds_what_its_overrides_lost_and_each_is_logged_once(scratch, caplog):
    (scratch / "a.rle").write_text("x = 9, y = 1, rule = LifeHistory\n9C!")
    marks, cells = read_source(
        "a.rle", LoadOptions(rule="Life", size="4x4", force=True), accept_any_footprint
    ).notes
    assert ("only the live cells" in marks, "dropped 5 of 9" in cells) == (True, True)
    assert caplog.messages == [marks, cells]
