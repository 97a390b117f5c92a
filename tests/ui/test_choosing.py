"""A zip's pattern and a folder of rules are chosen with the mouse and the keys."""

from glife.core.rules.added_rules import added_paths
from glife.ui.backend import FileDrop
from tests.states.samples import SPARK
from tests.support import write_files, zipped


def test_a_zips_pattern_is_searched_for_and_opened(open_editor, scratch):
    rows = {f"row of {count}.rle": f"x = {count}, y = 1\n{count}o!" for count in range(1, 60)}
    write_files(scratch, {"pack.zip": zipped(rows)})
    ui = open_editor("glider")
    ui.send(FileDrop("pack.zip"))
    ui.type("ROW 4")
    ui.keys("Down", "Down", "Up", "Enter")
    assert (ui.population, ui.dialog_title) == (24, None)
    ui.send(FileDrop("pack.zip"))
    ui.click("row of 11.rle", "Open")
    assert ui.population == 11


def test_a_folder_of_rules_is_added_from_the_menu(open_editor, scratch, own_home):
    write_files(scratch, {"lib/Spark.rule": SPARK})
    ui = open_editor("glider")
    ui.click("File", "Add Rules...", "lib", "Use This Folder")
    assert added_paths() == [scratch / "lib"]
    ui.click("File", "Remove Added Rules...", "Remove")
    assert added_paths() == []
