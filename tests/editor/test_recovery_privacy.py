"""Only their owner can read recovery files."""

import os
import shutil
import stat

import numpy as np
import pytest

from tests.editor.driver import EditorDriver
from tests.support import ROOT


@pytest.fixture(autouse=True)
def _open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes_in(folder):
    """The modes of the folder and of its files, by their endings."""
    return {path.suffix: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}


def test_the_folder_the_lock_the_file_and_its_temporary_copy_are_private(tmp_path, monkeypatch):
    while_writing, savez = {}, np.savez

    def looking(*arguments, **arrays):
        while_writing.update(modes_in(tmp_path / "recovery"))
        savez(*arguments, **arrays)

    monkeypatch.setattr(np, "savez", looking)
    with EditorDriver(tmp_path) as driver:
        driver.click(4, 4)
        assert driver.editor.tab.autosave(now=True)
        assert while_writing == {"": 0o700, ".lock": 0o600, ".tmp": 0o600}
        assert modes_in(tmp_path / "recovery") == {"": 0o700, ".lock": 0o600, ".npz": 0o600}


def test_what_an_older_release_left_is_made_private_at_the_next_start(tmp_path):
    (folder := tmp_path / "recovery").mkdir()
    shutil.copyfile(ROOT / "tests/editor/stored/recovery-2.npz", folder / "old.npz")
    for name in ("old.lock", ".glife-0.tmp"):
        (folder / name).touch()
    with EditorDriver(tmp_path):
        assert modes_in(folder) == {"": 0o700, ".lock": 0o600, ".npz": 0o600, ".tmp": 0o600}
