"""When the machine fails: no GL, a full disk, a closed pipe, a kill, a refused texture."""

import gc
import json
import multiprocessing
import os
import resource
import subprocess

import pytest

import glife
from benchmarks.leaks import gl_objects
from glife.gl.calls import TEXTURE_2D_ARRAY
from tests.editor.driver import EditorDriver
from tests.support import evolved, glife_command, slow_except, start
from tests.window.driver import virtual_screen

pytestmark = pytest.mark.usefixtures("scratch")


def finished(line, **options):
    result = subprocess.run(glife_command(*line.split()), capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr
    return result


@pytest.fixture
def no_gl():
    """An environment in which no GL context can be made."""
    return os.environ | {
        "__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent",
        "GLCONTEXT_LINUX_LIBX11": "/nonexistent",
    }


def test_with_no_gl_a_small_job_falls_back_to_numpy(no_gl):
    small = finished("run glider --json", env=no_gl)
    assert (json.loads(small.stdout)["device"], "no OpenGL" in small.stderr) == ("numpy", True)


@pytest.mark.slow
def test_with_no_gl_larger_jobs_use_the_processor_or_name_the_cure(no_gl):
    assert finished("convert glider a.mc", env=no_gl).returncode == 0
    for line, name in {
        "run soup:2100x2100 -g 1": "cpu",
        "run soup:4096x4096 --edges wrap": "cpu",
        "run acorn -g 1e9": "hashlife",
    }.items():
        assert json.loads(finished(f"{line} --json", env=no_gl).stdout)["engine"] == name
    assert "c/4" in finished("identify glider --engine hashlife", env=no_gl).stdout
    for line in ("run glider --engine gpu", "record glider -o a.gif", "doctor"):
        result = finished(line, env=no_gl)
        assert (result.returncode, "apt install libegl1" in result.stderr) == (1, True)


@pytest.mark.slow
def test_a_headless_context_works_without_egl_as_on_macos_and_windows():
    with virtual_screen() as display:
        no_egl = os.environ | {"GLCONTEXT_LINUX_LIBEGL": "/nonexistent", "DISPLAY": display}
        result = finished("run glider -g 40 --engine gpu --json", env=no_egl)
    assert (result.returncode, json.loads(result.stdout)["bounds"]) == (0, [10, 10, 3, 3])


@pytest.mark.parametrize(
    "line",
    slow_except(
        ["convert {} a.rle", "record {} -g 50 -o a.gif", "record {} -g 9 -o a.mp4"],
        "convert {} a.rle",
    ),
)
def test_a_write_that_fails_part_way_harms_nothing(scratch, line):
    (old := scratch / line.split()[-1]).write_text("old")
    result = finished(
        line.format("soup:500x500 --force"),
        env=os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (result.returncode, f"cannot write {old.name}" in result.stderr) == (1, True)
    assert "past the size allowed" in result.stderr
    assert [path.read_text() for path in scratch.iterdir()] == ["old"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_is_told_to_spawn_and_does_not_hang(device):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        answer = pool.apply_async(glife.identify, ["glider"])
        with pytest.raises(glife.ResourceError, match="spawn"):
            answer.get(60)


def test_full_or_closed_standard_output_is_no_traceback():
    command = glife_command("run", "pulsar", "--engine", "numpy", "-g", 9999, "--print-every", 1)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize("granted", [0, 1])
def test_a_refused_texture_stops_the_run_whole_and_it_can_go_on(gpu, monkeypatch, granted):
    # A blinker on a corner wakes, and so adds, three more tiles.
    blinkers = [(256 * x + dx, 256 * y) for x in range(20) for y in range(20) for dx in range(3)]
    start(gpu, before := glife.Pattern.from_cells(blinkers))
    size_layers, larger = gpu.device.calls.allocate_layers, []

    def stingy(target, width, height, layers):
        """A height that no driver has stands in for memory that it lacks."""
        if target == TEXTURE_2D_ARRAY and height > 4:
            larger.append(height)
            height = height if len(larger) % 2 == granted == 1 else gpu.device.max_texture_side + 4
        size_layers(target, width, height, layers)

    with monkeypatch.context() as patch:
        patch.setattr(gpu.device.calls, "allocate_layers", stingy)
        with pytest.raises(glife.CapacityError, match=r"stopped at generation 0.*not allocate"):
            gpu.step(17)
    assert glife.Pattern(gpu.read()) == before
    gpu.step(17)
    assert glife.Pattern(gpu.read()) == evolved(before, 17)


def test_opening_and_running_again_and_again_leaks_no_gl_objects(device, scratch):
    with EditorDriver(scratch, device) as hands:
        counts = []
        for _ in range(2):
            for _ in range(20):
                hands.open(glife.load("glider", size="40x40"))
                hands.do("step", "step")
            gc.collect()
            counts.append(gl_objects(device))
    assert counts[0] == counts[1]
    assert min(counts[0]) > 0
