"""Temporary folders that do not outlast a killed process for long."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from glife.system.private_folders import private_folder

KILLED_PROGRAM = """
import os
from glife.system.private_folders import private_folder
with private_folder() as folder:
    (folder / "upload.rle").touch()
    print(folder, flush=True)
    os._exit(0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a folder cannot be locked")
def test_only_an_abandoned_folder_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    printed = subprocess.check_output([sys.executable, "-c", KILLED_PROGRAM], text=True)
    abandoned = Path(printed.strip())
    other = tmp_path / "glife-other"
    other.mkdir()
    link = Path(f"{abandoned}-link")
    link.symlink_to(other)
    with private_folder() as in_use:
        assert in_use.stat().st_mode & 0o77 == 0
        for each in (abandoned, other, link, in_use):
            os.utime(each, (0, 0), follow_symlinks=False)
        with private_folder() as newest:
            assert set(tmp_path.iterdir()) == {other, link, in_use, newest}
    assert set(tmp_path.iterdir()) == {other, link}
