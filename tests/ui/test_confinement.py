"""The environment and the confinement of a guest's process, tried on decoys in a subprocess."""

import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import glife
from glife.sharing.guest_environment import guest_environment

CHECKOUT = Path(__file__).parents[2]


def run_as_guest(folder, program):
    """Run a program in a guest's environment, and return its output. It can import the tests."""
    environment = guest_environment(folder)
    program = f"import sys; sys.path.append({str(CHECKOUT)!r})\n{textwrap.dedent(program)}"
    result = subprocess.run(
        [sys.executable, "-c", program],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_guest_inherits_only_what_it_needs(tmp_path, own_home, monkeypatch):
    for name in ("GLIFE_PATTERNS", "GLIFE_RULES", "SOME_TOKEN", "PYTHONSTARTUP", "LP_NUM_THREADS"):
        monkeypatch.setenv(name, "2")
    monkeypatch.setenv("PYTHONPATH", ".")
    Path(os.environ["GLIFE_HOME"], "kernels.json").write_text("{}")
    Path(os.environ["GLIFE_HOME"], "settings.json").write_text("{}")
    environment = guest_environment(tmp_path)
    assert [name for name, value in environment.items() if value == "2"] == ["LP_NUM_THREADS"]
    assert environment["PYTHONPATH"] == str(Path.cwd())
    for name in ("HOME", "GLIFE_HOME", "TMPDIR"):
        assert Path(environment[name]).parent == tmp_path
    assert [file.name for file in Path(environment["GLIFE_HOME"]).iterdir()] == ["kernels.json"]


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_a_confined_process_reaches_only_its_own(tmp_path):
    folder = tmp_path / "guest"
    folder.mkdir()
    decoy = tmp_path / "guest-decoy.rle"
    decoy.write_text("o!")
    (folder / "link").symlink_to(decoy)
    with (
        socket.create_server(("127.0.0.1", 0)) as host,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        refused = [
            *("decoy.read_text()", "decoy.write_text('')", "open('../guest-decoy.rle')"),
            *("open('link')", "os.open(decoy, os.O_RDONLY)", "os.listdir('..')"),
            *("os.scandir('..')", "decoy.unlink()", "decoy.rename('mine')", "decoy.chmod(0)"),
            *("os.rename('own', '../planted')", "os.mkdir('../planted')", "os.truncate(decoy, 0)"),
            *("os.link(decoy, 'hard')", "os.symlink(decoy, 'soft')", "os.chdir('..')"),
            *("shutil.copy(decoy, 'copy')", "sqlite3.connect('../planted')"),
            *(f"open({str(CHECKOUT / 'pyproject.toml')!r})", "open(glife.__file__, 'a')"),
            *("subprocess.run([sys.executable, '-V'])", "os.system('true')"),
            f"socket.create_connection({other.getsockname()})",
            f"socket.socket().connect({other.getsockname()})",
            "socket.socket().bind(('127.0.0.1', 0))",
        ]
        allowed = [
            *("os.mkdir('sub')", "shutil.copy('own', 'sub')", "shutil.rmtree('sub')"),
            *("glife.load('pulsar').save('a.png')", "tempfile.mkstemp()", "__import__('wave')"),
            f"socket.create_connection({host.getsockname()})",
        ]
        output = run_as_guest(
            folder,
            f"""
            import glife, os, pathlib, shutil, socket, sqlite3, subprocess, tempfile
            from glife.editor.messages import Messages
            from glife.ui.browser_backend.confinement import confine
            decoy = pathlib.Path({str(decoy)!r})
            confine(pathlib.Path.cwd(), {host.getsockname()[1]})
            pathlib.Path("own").touch()
            for code in {refused + allowed!r}:
                messages = Messages()
                with messages.report_errors():
                    eval(code)
                print(*(message.text for message in messages.recent))
            """,
        )
    refusal = "A guest cannot use the host's files, programs or network"
    expected = dict.fromkeys(refused, refusal) | dict.fromkeys(allowed, "")
    assert dict(zip(expected, output.splitlines(), strict=True)) == expected
    assert decoy.read_text() == "o!"
    assert not (tmp_path / "planted").exists()


@pytest.mark.slow
def test_a_confined_editor_pastes_counts_and_downloads(tmp_path):
    with glife.host("glider") as host:
        output = run_as_guest(
            tmp_path,
            f"""
            from pathlib import Path
            from glife.editor.commands import opening, sharing
            from glife.gl import Device
            from glife.sharing.client import Client
            from glife.system import run_to_end
            from glife.ui.browser_backend.confinement import confine
            from tests.editor.fake_browser import GLIDER_RLE, FakeBrowser
            from tests.ui.driver import Driver

            browser = FakeBrowser(Path.cwd() / "transit", is_guest=True)
            guest = Driver(Device.open(), Path.cwd(), browser=browser)
            client = Client({host.invitation!r}, "Bob", None)
            run_to_end(sharing.iter_enter_session(guest.editor, client))
            confine(Path.cwd())
            guest.wait_until(lambda: guest.population)
            for action in ("step", "gallery", "identify", "census", "toggle-envelope"):
                guest.app.actions.perform(action)
                guest.send()
            guest.wait_until(lambda: guest.tab.census.result)
            for action, name in (("save", "a"), ("screenshot", "b"), ("export-loop", "c.mp4")):
                guest.app.actions.perform(action)
                guest.editor.dialogs.choose_download(name)
                guest.send()
            opening.receive_files(guest.editor, [str(browser.store_upload("a.rle", GLIDER_RLE))])
            guest.wait_until(lambda: guest.tab.selection.floating)
            print(*(download.name for download in browser.downloads))
            print([message.text for message in guest.editor.messages.recent if message.error])
            from glife.system.compiling import cache_status
            print(cache_status.write_error)
            guest.close()
            """,
        )
    assert output.splitlines() == ["a.rle b.png c.mp4", "[]", "None"]
