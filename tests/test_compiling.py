"""Compiled code works whatever state numba's cache is in, and `doctor` reports on it."""

import errno
import importlib.util
import json
import sys

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from glife.system import compiling

SOURCE = """
from numba import int64
from glife.system.compiling import jit_cached, jit_callback

@jit_cached
def doubled(number):
    return 2 * number

@jit_callback(int64(int64))
def tripled(number):
    return 3 * number
"""


@pytest.fixture
def status(monkeypatch):
    fresh = compiling.CacheStatus()
    monkeypatch.setattr(compiling, "cache_status", fresh)
    return fresh


@pytest.fixture
def start(tmp_path, monkeypatch, status):
    """Import and call two tiny functions as a new process would, and count the cache's hits."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "tiny.py").write_text(SOURCE)

    def run(number=21):
        spec = importlib.util.spec_from_file_location("tiny", tmp_path / "tiny.py")
        tiny = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "tiny", tiny)
        spec.loader.exec_module(tiny)
        assert (tiny.doubled(number), tiny.tripled.ctypes(5)) == (2 * number, 15)
        return tiny.doubled.stats.cache_hits.total() + tiny.tripled.cache_hits

    return run


def disk_is_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[: len(data) // 3] + bytes(64) + data[len(data) // 3 + 64 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_once(start, status, tmp_path, suffix, damage):
    assert start() == 0
    for path in tmp_path.rglob(f"*.{suffix}"):
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert (start(), start()) == (0, 2)
    assert status.write_error is None


def test_a_full_disk_only_loses_the_cache(start, status, monkeypatch):
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", disk_is_full)
    assert (start(), start()) == (0, 0)
    assert status.write_error == "No space left on device"


def test_a_damaged_cache_that_cannot_be_replaced_is_passed_over(start, status, tmp_path):
    start()
    for path in list(tmp_path.rglob("*.nbi")):
        path.unlink()
        path.mkdir()
    assert start() == 0
    assert status.write_error


def test_a_save_that_failed_half_way_does_not_give_another_signatures_code(
    start, tmp_path, monkeypatch
):
    start()
    for path in list(tmp_path.rglob("*.nbi")):
        path.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", disk_is_full)
        start(0.25)
    start(0.25)


LINKED_SOURCES = {
    "constants/sizes.py": "SIDE = 1\n",
    "constants/names.py": "from linked.constants.sizes import SIDE\n",
    "loops/inner.py": """
from glife.system.compiling import jit_shared

@jit_shared
def inner():
    return 10
""",
    "search/ash/middle.py": """
from glife.system.compiling import jit_shared
from linked.constants.names import SIDE
from linked.loops import inner

@jit_shared
def middle():
    return inner.inner() + SIDE
""",
    "search/ash/outer.py": """
from glife.system.compiling import jit_cached
from linked.search.ash.middle import middle

@jit_cached
def outer():
    return middle()
""",
}


def test_an_edit_to_code_or_a_constant_in_a_far_folder_is_compiled(tmp_path, monkeypatch, status):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    folder = tmp_path / "linked"
    for name, source in LINKED_SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)

    def run():
        """Return the result and the cache's hits, as a new process would have them."""
        try:
            outer = importlib.import_module("linked.search.ash.outer").outer
            return outer(), outer.stats.cache_hits.total()
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "linked"]:
                del sys.modules[name]

    assert [run(), run()] == [(11, 0), (11, 1)]
    (folder / "loops/inner.py").write_text(LINKED_SOURCES["loops/inner.py"].replace("10", "20"))
    assert run() == (21, 0)
    (folder / "constants/sizes.py").write_text("SIDE = 2\n")
    assert [run(), run()] == [(22, 0), (22, 1)]


@pytest.fixture
def no_trials(monkeypatch):
    """The doctor's trials of the GPU are slow, and tested elsewhere."""
    monkeypatch.setattr("glife.cli.diagnose._check_device", lambda *_, **__: {})


def test_the_doctor_runs_hashlife_and_reports_its_cache(command, status, no_trials):
    status.write_error = "No space left on device"
    assert "(No space left on device), so the code is compiled at" in command("doctor").out


@pytest.mark.parametrize(
    ("name", "title", "engine"),
    [("hashlife", "HashLife", "HashLifeEngine"), ("cpu", "the CPU engine", "CpuEngine")],
)
def test_the_doctor_says_when_an_engine_cannot_be_compiled(
    command, monkeypatch, no_trials, name, title, engine
):
    def broken(*_):
        raise RuntimeError("no such target")

    monkeypatch.setattr(f"glife.engine.{name}.{engine}.advance", broken)
    report = json.loads(command("doctor --json", 1).out)
    assert (report["ok"], report[name]["self_check"]) == (False, False)
    assert f"cannot compile {title} (RuntimeError: no such target)" in report["problems"][0]
