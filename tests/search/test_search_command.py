"""`glife search` as a command, and searches on real processes and a real Dask cluster."""

import contextlib
import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import glife
from glife.analysis.search import SearchStatus, dask_cluster
from glife.analysis.search.haul import haul_as_json
from glife.cli.search import _as_progress
from tests.search.fakes import fake_counter  # noqa: F401 - a fixture
from tests.support import glife_command

pytestmark = pytest.mark.usefixtures("scratch")
faked = pytest.mark.usefixtures("fake_counter")

WAIT_SECONDS = 240  # The workers may have to compile.
FILE = Path("a.json")


def wait_until(condition):
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextlib.contextmanager
def endless_search(*arguments):
    """Start a search that cannot finish, and yield its process once its file has some soups."""
    line = glife_command("search", "--soups", "1e12", "--threads", 2, "-o", FILE, *arguments)
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: FILE.exists() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()


@faked
def test_the_command_prints_a_table_or_json_and_saves_the_same(command):
    haul = glife.search(100, seed="k_a", symmetry="D2_+1", rule="HighLife")
    line = "search --soups 1e2 --seed k_a --symmetry D2_+1 --rule HighLife"
    assert command(line) == (f"{haul}\n", "")
    printed = json.loads(command(f"{line} --json -o a.json").out)
    assert printed | {"seconds": 0} == json.loads(json.dumps(haul_as_json(haul))) | {"seconds": 0}
    assert printed.items() <= json.loads(FILE.read_text()).items()
    again = command(f"{line} -o a.json")
    assert again.out == f"{haul}\n"
    assert "a.json has all these soups already" in again.err
    assert "cannot be added" in command("search -o a.json", status=2).err


@faked
def test_an_interrupt_with_no_file_prints_what_was_counted(command, monkeypatch):
    def interrupt(status):
        if status.done:
            raise KeyboardInterrupt
        return _as_progress(status)

    monkeypatch.setattr("glife.cli.search._as_progress", interrupt)
    said = command("search --soups 1e12 --json", status=130)
    assert f"stopped after {json.loads(said.out)['soups']:,} of " in said.err


@faked
def test_the_bar_shows_the_rate_the_rarest_find_and_the_time_left():
    status = SearchStatus(glife.search(500, seed="k_a"), "k_a", 500, 3000, 1250.0)
    assert _as_progress(status) == ("500 done, 1,250 soups/s, rarest: xp5_1234", 500, 3000, 2.0)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "Ctrl+C"])
def test_a_command_that_is_stopped_goes_on_to_the_same_result(command, stop):
    with endless_search() as process:
        assert "another search is adding to a.json" in command("search -o a.json", status=2).err
        process.send_signal(stop)
        status = process.wait(WAIT_SECONDS)
        said = process.stderr.read()
    saved = glife.read_haul(FILE)
    if stop == signal.SIGINT:
        assert status == 130
        assert f"a.json has {saved.soups:,} of 1,000,000,000,000 soups; the same command" in said
    last = list(saved.searched.ranges())[-1]
    assert f"seeds are {last.stem}0 to" in said
    soups = last.stop + 20
    assert f"has {saved.soups:,} of these" in command(f"search --soups {soups} -o a.json").err
    assert glife.read_haul(FILE) == glife.search(soups, seed=last.stem)


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text("import glife\nprint(glife.search(6, seed='k_a', threads=2))\n")
    printed = subprocess.check_output([sys.executable, "script.py"], text=True)
    assert printed == f"{glife.search(6, seed='k_a')}\n"


@pytest.mark.slow
def test_a_process_pool_with_a_killed_worker_gives_the_same_result(monkeypatch, caplog):
    monkeypatch.setattr("glife.analysis.search.running._REPORT_SECONDS", 0)
    monkeypatch.setattr("glife.analysis.search.running._MAX_INTERVAL_SECONDS", 0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        victims = [executor.submit(os.getpid).result()]

        def kill_the_worker(stage, done, total):
            if done and victims:
                os.kill(victims.pop(), signal.SIGKILL)
                wait_until(lambda: executor._broken)

        haul = glife.search(200, seed="k_a", executor=executor, progress=kill_the_worker)
    assert "the executor broke" in caplog.text
    assert haul == glife.search(200, seed="k_a")


def local_cluster(**options):
    """Start a Dask cluster that listens on loopback only, and has no dashboard."""
    import distributed

    return distributed.LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        # Dask then gives a killed worker's chunks up, and it falls to glife to submit them again.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
        threads_per_worker=1,
        memory_limit=0,
        local_directory="dask",
        **options,
    )


def test_a_dask_cluster_with_a_killed_worker_gives_the_same_result(command, monkeypatch):
    import distributed

    monkeypatch.setattr("glife.analysis.search.running._REPORT_SECONDS", 0)
    monkeypatch.setattr("glife.analysis.search.running._MAX_INTERVAL_SECONDS", 0)
    expected = glife.search(2000, seed="k_a")
    with local_cluster(n_workers=2) as cluster, distributed.Client(cluster) as client:
        victims = [next(iter(client.run(os.getpid).values()))]
        done_when_killed = []

        def kill_a_worker(stage, done, total):
            if done >= 10 and victims:
                os.kill(victims.pop(), signal.SIGKILL)
                done_when_killed.append(done)

        executor = client.get_executor()
        haul = glife.search(2000, seed="k_a", executor=executor, progress=kill_a_worker)
        assert done_when_killed[0] < 2000
        assert haul == expected
        assert glife.search(5, seed="k_a", executor=client) == glife.search(5, seed="k_a")
        command(f"search --soups 2e3 --seed k_a -o a.json --scheduler {cluster.scheduler_address}")
        assert glife.read_haul(FILE) == expected


def test_a_cluster_with_another_glife_or_none_is_refused(command, monkeypatch):
    with local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster:
        line = f"search --scheduler {cluster.scheduler_address}"
        monkeypatch.setattr(dask_cluster, "__version__", "9.9")
        said = command(line, status=2).err
        assert f"has glife {glife.__version__}, and the search was started with glife 9.9" in said
        monkeypatch.setattr(dask_cluster, "_VERSION_NAME", "not_glife:__version__")
        assert "the scheduler cannot import glife" in command(line, status=2).err


def test_a_scheduler_that_does_not_answer_is_explained(command, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:  # It holds a port, and does not listen.
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        said = command(f"search -o a.json --scheduler {address}", status=1).err
    assert f"no Dask scheduler answered at '{address}'" in said
    assert not FILE.exists()
    assert "is empty" in command("search --scheduler=", status=2).err
    for address in "tcp://127.0.0.1:port", "nonsense://127.0.0.1":
        assert "is not the address of a" in command(f"search --scheduler {address}", status=2).err


def test_a_missing_dask_is_explained(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    said = command("search --scheduler tcp://127.0.0.1:8786", status=1).err
    assert 'pipx install --force ".[dask]"' in said


def test_standard_output_is_not_taken_for_a_files_name(command, scratch):
    assert "--json prints" in command("search --soups 1 -o -", 2).err
    assert not (scratch / "-").exists()
