"""Choosing a kernel, on a device that passes for a GPU and whose driver has faults put into it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

import glife
from glife import Rect, Rule, Topology
from glife.api import engine_of
from glife.cli import main
from glife.core import LIFE
from glife.engine.gpu import GpuEngine, kernel_cache, kernel_checks, kernel_choice
from glife.engine.gpu.kernel_checks import SOUP_SIDES
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT, LONG_RANGE
from glife.engine.protocol import out_of_range_error
from glife.gl import Device, Surface, shader
from tests.states.samples import board
from tests.states.test_engines import holds_to_the_reference
from tests.support import GLIDER, ROOT, Twins, noise, slow_except

KERNELS = [FRAGMENT, COMPUTE_SHAPES[0], replace(COMPUTE_SHAPES[0], uses_lut3=True)]
MAIN = "void main() {"
SKIP_LATE_GROUPS = MAIN + " if (gl_WorkGroupID.x >= 8u) return;"


@pytest.fixture
def timed_kernels(compute, device, tmp_path, monkeypatch):
    """Pass the device off as a GPU, and list the kernels timed. Later KERNELS seem faster."""
    timed = []

    def rate(engine, side):
        if side == SOUP_SIDES[0]:
            timed.append(engine.kernel)
        scheduling = 0.6 if engine.kernel.dense_fraction > 1 else 1
        return round(scheduling * (side + 10**9 * (1 + KERNELS.index(engine.kernel))))

    monkeypatch.setenv("GLIFE_HOME", str(tmp_path))
    monkeypatch.delenv("GLIFE_KERNEL", raising=False)
    monkeypatch.setattr(kernel_checks, "_measure_rate", rate)
    monkeypatch.setattr(kernel_choice, "COMPUTE_SHAPES", KERNELS[1:])
    monkeypatch.setattr("glife.gl.device.is_software", lambda _: False)
    clear_caches()
    yield timed
    clear_caches()


@pytest.fixture
def one_shape(timed_kernels, monkeypatch):
    monkeypatch.setattr(kernel_choice, "COMPUTE_SHAPES", KERNELS[1:2])


@pytest.fixture
def small_soups_only(monkeypatch):
    """Skip the checks on large soups, in a test that is about what is done with the results."""
    for check in ("_check_large_soup", "_check_densities"):
        monkeypatch.setattr(kernel_checks, check, lambda *_: None)


@pytest.fixture
def new_device(timed_kernels, device):
    """Opens a device as a new process would: with no shader compiled, and no result in memory."""

    @contextlib.contextmanager
    def opened(**facts):
        clear_caches()
        with device, contextlib.closing(Device.open(device.context)) as fresh:
            assert facts.keys() <= vars(fresh).keys()
            vars(fresh).update(facts)
            yield fresh

    return opened


@pytest.fixture
def choose(new_device):
    def chosen(rule=LIFE, topology=None, **facts):
        with new_device(**facts) as fresh:
            return GpuEngine.kernel_chooser(fresh).choose(rule, topology)

    return chosen


@pytest.fixture
def users_engine(one_shape, new_device):
    """Makes an engine that chooses its own kernels, with the faults that the shaders then have."""
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(
            contextlib.closing(GpuEngine(stack.enter_context(new_device()), shared=True))
        )


def clear_caches():
    kernel_cache._cache_for_key.cache_clear()
    kernel_choice._warn_once.cache_clear()


def notices(caplog):
    """Return the notices, except the one with which every device's autotuning begins."""
    first, *others = caplog.messages
    assert first.startswith("checking and timing")
    return others


def miscompile(monkeypatch, file, old, new):
    """Make one shader compile with `old` replaced by `new`, as a faulty driver might."""

    def read(name, read=shader._read):
        assert name != file or old in read(name)
        return read(name).replace(old, new) if name == file else read(name)

    monkeypatch.setattr(shader, "_read", read)


@pytest.mark.usefixtures("small_soups_only")
def test_the_fastest_is_chosen_and_remembered_for_that_driver(timed_kernels, choose):
    assert choose() == choose() == KERNELS[-1]
    assert timed_kernels == KERNELS
    assert choose().rate == 3e9 + SOUP_SIDES[1]
    assert choose().dense_fraction == pytest.approx(0.6)
    choose(version="4.6, a newer driver", can_compute=False)
    choose()
    assert timed_kernels == [*KERNELS, FRAGMENT]


MANY_GROUP_SHADERS = (
    "step joins group link wake batch_stats report counts sums upload download copy tile_stats"
)
FAULTS = [
    *((name, MAIN, SKIP_LATE_GROUPS) for name in MANY_GROUP_SHADERS.split()),
    ("number", "flagList[index++]", "if (gl_LocalInvocationIndex < 8u) flagList[index++]"),
    ("plan", "flagList[index++]", "if (gl_LocalInvocationIndex < 8u) flagList[index++]"),
    ("plan", "groupsDeep = 1u;", "groupsDeep = passes > 1 ? 0u : 1u;"),
    ("step", "after << 31", "after << 30"),
    ("step", "return everyJob ? index + 1", "return everyJob ? max(index, 1)"),
    ("step", "done < generations", "done < max(generations, 8)"),
    ("step", "slice.x + groupJobs", "groupJobs"),
    ("joins", "upper.xz", "upper.zx"),
    ("batch_stats", "(population, tileStats.counts & 0xffffu)", "(population, 1u)"),
    ("report", "&& atFrontier(entry)", "&& false"),
    ("wake", "job == MISSING && facing", "facing"),
    ("counts", "strip < 16", "strip < 15"),
    ("sums", "void main", "voids main"),
    ("wake", "void main", "voids main"),
]


def test_every_compute_shader_has_a_fault_put_into_it():
    shaders = {path.stem for path in (ROOT / "shaders" / "compute").glob("*.comp")}
    assert {name for name, *_ in FAULTS} | {"states"} == shaders
    assert [old for name, old, _ in FAULTS if old not in shader._read(f"compute/{name}.comp")] == []


@pytest.mark.parametrize(("name", "old", "new"), slow_except(FAULTS, FAULTS[3]))
def test_a_faulty_kernel_is_disabled_with_a_notice(
    users_engine, monkeypatch, caplog, name, old, new
):
    miscompile(monkeypatch, f"compute/{name}.comp", old, new)
    engine, fault = users_engine(), "did not compile" if "voids" in new else "gave wrong cells"
    assert engine.kernel == FRAGMENT
    assert [fault in message and "is disabled" in message for message in notices(caplog)] == [True]
    Twins(engine, noise(Rect(-500, -500, 1000, 1000), 1)).step(32)
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    with pytest.raises(glife.ResourceError, match=f"compute kernel {fault}.*unset GLIFE_KERNEL"):
        users_engine()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "rule"),
    [
        ("states", MAIN, SKIP_LATE_GROUPS, "345/2/4"),
        ("states", "EACH_RESULT(STORE)", "if (!dense) { EACH_RESULT(STORE) }", "/2/3"),
        ("batch_stats", "atomicAdd(occupied, 1u);", "atomicAdd(population, PLANES - 1u);", "/2/3"),
        ("joins", "plane < PLANES", "plane < 1", "/2/3:T70,50"),
        ("joins", "line = reverseLine(line);", "", "Life:K70*,50"),
        ("joins", "line = blockColumn(", "line = ~blockColumn(", "Life:S70"),
        ("step", "DEAD_EDGES != 0 && atEdge", "false", "Life:P70,50"),
        ("step", "Count(odd ^ row.sides1,", "Count(odd,", "B36/S23"),
    ],
)
def test_a_shader_that_is_wrong_only_for_some_rules_or_boards_never_runs_them(
    users_engine, monkeypatch, caplog, name, old, new, rule
):
    miscompile(monkeypatch, f"compute/{name}.comp", old, new)
    engine = users_engine()
    assert (engine.kernel.name, notices(caplog)) == ("compute", [])
    holds_to_the_reference(engine, board(rule), [40, 3])
    assert engine.kernel == FRAGMENT
    assert ["gave wrong cells under" in message for message in notices(caplog)] == [True]
    Twins(engine, GLIDER).step(20)
    assert engine.kernel.name == "compute"


@pytest.mark.slow
def test_a_change_of_rule_takes_the_cells_and_the_picture_to_the_other_kernel(
    users_engine, monkeypatch
):
    miscompile(monkeypatch, "compute/step.comp", "Count(odd ^ row.sides1,", "Count(odd,")
    engine, soup = users_engine(), noise(Rect(0, 0, 100, 100), 1)
    twins, revisions = Twins(engine, soup), set()
    with contextlib.ExitStack() as stack:
        densities, counts = engine.densities(), Surface(engine.device, 1, "f4")
        stack.callback(densities.release)
        stack.callback(counts.release)
        for rule, name in (("B36/S23", "fragment"), ("B3/S23", "compute")):
            for each in (engine, twins.reference):
                each.configure(Rule.parse(rule), Topology())
            twins.step(20)
            densities.count(counts, 6, Rect(-4, -4, 8, 8), None, None)
            revisions.add(densities.revision)
            assert (engine.kernel.name, counts.read(8, 8).sum()) == (name, engine.population)
    assert len(revisions) == 2


@pytest.mark.usefixtures("small_soups_only")
def test_a_rule_has_one_self_check_whatever_the_size_of_its_board(one_shape, choose, monkeypatch):
    tried, check_kernel_for_rule = [], kernel_choice.check_kernel_for_rule
    monkeypatch.setattr(
        kernel_choice,
        "check_kernel_for_rule",
        lambda *how: tried.append(how[-1]) or check_kernel_for_rule(*how),
    )
    for suffix in ("P70,50", "P900,0", "T70,50", "T9,9+2"):
        assert choose(LIFE, Topology.parse(suffix)).name == "compute"
    assert tried == [Topology.parse("P70,50"), Topology.parse("T70,50")]


@pytest.mark.slow
def test_a_software_renderer_turns_to_compute_only_if_it_must(timed_kernels, choose, monkeypatch):
    assert (choose(is_software=True), timed_kernels) == (FRAGMENT, [FRAGMENT])
    miscompile(monkeypatch, "step.frag", "first << 8", "first << 7")
    assert choose(is_software=True, version="faulty") == KERNELS[1]


def test_with_no_right_kernel_nothing_runs(choose, monkeypatch):
    miscompile(monkeypatch, "step.frag", "first << 8", "first << 7")
    with pytest.raises(glife.ResourceError, match=r"gave wrong cells.*--engine cpu"):
        choose(can_compute=False)


@pytest.mark.usefixtures("small_soups_only")
def test_the_variable_overrides(timed_kernels, choose, monkeypatch):
    monkeypatch.setenv("GLIFE_KERNEL", " Fragment")
    assert (choose(), timed_kernels) == (FRAGMENT, [FRAGMENT])
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    with pytest.raises(glife.ResourceError, match=r"needs OpenGL 4\.3"):
        choose(can_compute=False)
    with glife.Universe(GLIDER) as universe:
        assert engine_of(universe).active.kernel.name == "compute"
    monkeypatch.setenv("GLIFE_KERNEL", "cuda")
    with pytest.raises(glife.InputError, match="fragment or compute, not 'cuda'"):
        glife.Universe(GLIDER)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "\0\xff", '{"version": 1, "devices": {}}', '{"version": 2, "devices": 3}'],
)
@pytest.mark.usefixtures("small_soups_only")
def test_a_damaged_cache_costs_only_a_check(timed_kernels, choose, tmp_path, text):
    (tmp_path / "kernels.json").write_text(text, encoding="latin-1")
    assert choose(can_compute=False) == choose(can_compute=False) == FRAGMENT
    assert timed_kernels == [FRAGMENT]


@pytest.mark.parametrize("results", [3, {"main": []}, {"main": {"fragment": [None, -1, 0.5]}}])
@pytest.mark.usefixtures("small_soups_only")
def test_a_damaged_result_costs_only_a_check(timed_kernels, choose, tmp_path, results):
    choose(can_compute=False)
    stored = json.loads((tmp_path / "kernels.json").read_text())
    stored["devices"] = dict.fromkeys(stored["devices"], results)
    (tmp_path / "kernels.json").write_text(json.dumps(stored))
    assert choose(can_compute=False) == choose(can_compute=False) == FRAGMENT
    assert timed_kernels == [FRAGMENT] * 2


@pytest.mark.usefixtures("small_soups_only")
def test_a_home_that_cannot_be_written_is_no_error(timed_kernels, new_device, monkeypatch):
    monkeypatch.setenv("GLIFE_HOME", "/dev/null/home")
    with new_device(can_compute=False) as fresh:
        for topology in (Topology(), Topology(width=9), Topology()):
            assert GpuEngine.kernel_chooser(fresh).choose(LIFE, topology) == FRAGMENT
    assert timed_kernels == [FRAGMENT]


@pytest.mark.slow
def test_ctrl_c_in_a_check_is_not_held_against_the_kernel(one_shape, choose, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    choose(can_compute=False)
    with monkeypatch.context() as patch:
        patch.setattr(kernel_checks, "_check_densities", interrupted)
        with pytest.raises(KeyboardInterrupt):
            choose()
    assert choose() == KERNELS[1]


@pytest.mark.usefixtures("small_soups_only")
def test_a_shape_whose_check_was_unfinished_is_not_passed_over_in_silence(choose, tmp_path, caplog):
    choose()
    stored = json.loads((tmp_path / "kernels.json").read_text())
    [results] = stored["devices"].values()
    results["main"][str(KERNELS[2])] = kernel_cache.KernelResult(kernel_cache.UNFINISHED)
    (tmp_path / "kernels.json").write_text(json.dumps(stored))
    assert choose() == KERNELS[1]
    [said] = notices(caplog)
    assert "a shape of the compute kernel did not finish its trial, so another runs" in said


@pytest.mark.slow
def test_no_kernel_passes_without_a_large_soup(one_shape, choose, monkeypatch):
    def check(engine, rule, topology, side, check=kernel_checks._check_large_soup):
        if engine.kernel.name == "compute" and side == SOUP_SIDES[1]:
            raise errors.pop()
        check(engine, rule, topology, side)

    errors = [out_of_range_error(), glife.CapacityError("no memory")]
    monkeypatch.setattr(kernel_checks, "_check_large_soup", check)
    with pytest.raises(glife.CapacityError, match="no memory"):
        choose()
    assert choose() == FRAGMENT


@pytest.mark.slow
def test_the_doctor_tries_them_again_and_reports(timed_kernels, capsys, monkeypatch):
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(SystemExit):
        main(["doctor", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["ok"], report["kernel"], timed_kernels) == (True, "compute", KERNELS)
    assert report["kernels"][1] == {
        "name": str(KERNELS[1]),
        "rate": 2e9 + SOUP_SIDES[1],
        "fault": None,
    }


# The command on a device that passes for a GPU. Its driver stops in linking the shader in argv[1].
DYING_DRIVER = """
import os, signal, sys
from glife.cli import main
from glife.engine.gpu import kernel_choice, kernel_cache
from glife.gl import device, shader

def link(program, context, files, defines, link=shader.ShaderProgram.__init__):
    if files[-1] == sys.argv[1]:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # A driver does not return.
        print("linking", flush=True)
        sys.stdin.read()
    link(program, context, files, defines)

device.is_software, shader.ShaderProgram.__init__ = lambda _: False, link
kernel_choice.COMPUTE_SHAPES = kernel_choice.COMPUTE_SHAPES[:2]
kernel_cache._HUNG_AFTER_SECONDS = float(os.environ.get("HUNG_AFTER", "inf"))
signal.signal(signal.SIGINT, signal.default_int_handler)
main(sys.argv[2:])
"""
RUN = "run acorn --engine gpu --generations 100 --json"


@pytest.fixture
def launch(tmp_path):
    """Starts glife with a driver that hangs in linking the given shader, until stdin closes."""

    def launched(stops_at, line=RUN, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
        environment |= {"GLIFE_HOME": str(tmp_path), "GLIFE_KERNEL": "", **variables}
        command = [sys.executable, "-c", DYING_DRIVER, stops_at, *line.split()]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(command, env=environment, text=True, **pipes)
        started.append(process)
        return process

    started = []
    yield launched
    for process in started:
        process.kill()
        process.communicate()


def is_killed_in_a_check(process):
    assert process.stdout.readline() == "linking\n"
    process.kill()
    return process.wait() == -signal.SIGKILL


def stderr_of_correct_run(process):
    out, said = process.communicate(timeout=120)
    assert process.returncode == 0, said
    assert json.loads(out.removeprefix("linking\n"))["population"] == 76
    return said


@pytest.mark.slow
def test_the_start_after_a_driver_died_works_and_the_doctor_tries_again(compute, launch):
    assert is_killed_in_a_check(launch("compute/step.comp"))
    said = stderr_of_correct_run(launch("compute/step.comp"))
    assert "compute kernel did not finish its trial, so the fragment kernel runs" in said
    report = json.loads(launch("none", "doctor --json").communicate()[0])
    assert [kernel["fault"] for kernel in report["kernels"]] == [None] * 3
    assert stderr_of_correct_run(launch("none")) == ""


@pytest.mark.slow
def test_the_only_kernel_gets_a_second_check_and_then_an_error_in_place_of_a_crash(
    launch, tmp_path
):
    assert is_killed_in_a_check(launch("step.frag", GLIFE_KERNEL="fragment"))
    after_one = (tmp_path / "kernels.json").read_bytes()
    assert stderr_of_correct_run(launch("none", GLIFE_KERNEL="fragment")) == ""
    (tmp_path / "kernels.json").write_bytes(after_one)
    assert is_killed_in_a_check(launch("step.frag", GLIFE_KERNEL="fragment"))
    _, said = launch("step.frag", GLIFE_KERNEL="fragment").communicate()
    assert "the fragment kernel did not finish its trial" in said


@pytest.mark.slow
@pytest.mark.parametrize("hung_after", ["inf", "0"])
def test_ctrl_c_inside_the_driver_counts_only_against_a_check_that_has_hung(
    launch, tmp_path, hung_after
):
    process = launch("step.frag", GLIFE_KERNEL="fragment", HUNG_AFTER=hung_after)
    assert process.stdout.readline() == "linking\n"
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    on_record = kernel_cache.UNFINISHED in (tmp_path / "kernels.json").read_text()
    assert on_record == (hung_after == "0")


@pytest.mark.slow
def test_the_wait_for_another_process_lasts_while_its_checks_go_on(tmp_path, monkeypatch):
    monkeypatch.setenv("GLIFE_HOME", str(tmp_path))
    monkeypatch.setattr(kernel_cache, "_LOCK_WAIT_SECONDS", 2.0)
    first, second = (
        kernel_cache.KernelCache("device"),
        kernel_cache.KernelCache("device"),
    )
    holding = threading.Event()

    def run_checks():
        with first.locked():
            holding.set()
            for number in range(25):
                first.run_check(
                    "main", str(number), lambda: time.sleep(0.1) or kernel_cache.KernelResult()
                )

    thread = threading.Thread(target=run_checks)
    thread.start()
    holding.wait()
    with second.locked():
        assert list(second.results("main").values()) == [kernel_cache.KernelResult()] * 25
    thread.join()


def test_an_exit_while_a_thread_runs_a_check_is_not_taken_for_a_crash(tmp_path):
    script = """
import glife, threading
from glife.engine.gpu import kernel_checks, kernel_cache
begun = threading.Event()
kernel_cache._HUNG_AFTER_SECONDS = float("inf")
kernel_checks._check_densities = lambda *_: (begun.set(), threading.Event().wait())
threading.Thread(target=lambda: glife.Universe("acorn", engine="gpu"), daemon=True).start()
begun.wait()
"""
    environment = os.environ | {"GLIFE_HOME": str(tmp_path), "GLIFE_KERNEL": "fragment"}
    subprocess.run([sys.executable, "-c", script], env=environment, timeout=120, check=False)
    [results] = json.loads((tmp_path / "kernels.json").read_text())["devices"].values()
    assert results == {"main": {}}


@pytest.mark.slow
def test_a_check_in_another_process_is_not_taken_for_a_crash(launch, tmp_path):
    first = launch("step.frag", GLIFE_KERNEL="fragment")
    assert first.stdout.readline() == "linking\n"
    second = launch("none", GLIFE_KERNEL="fragment")
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(4)
    first.communicate()
    assert "did not finish" not in stderr_of_correct_run(second)


BOSCO = Rule.parse("R5,C0,M1,S34..58,B34..45,NM")
LONG_RANGE_FAULTS = [
    ("gather", "? boardStart.x : end", "? boardStart.x + 1 : end"),
    ("terms", "running * (ONES - 1u)", "running * (ONES - 257u)"),
    ("column_sums", "uint(group > 0)", "uint(group > 1)"),
    ("conditions", "limits[i].y", "limits[i].x"),
    ("step", "return next & cellsOnBoard", "return next | 0u * cellsOnBoard"),
    ("step", "void main", "voids main"),
]


@pytest.mark.usefixtures("small_soups_only")
@pytest.mark.parametrize(
    ("file", "old", "new"), slow_except(LONG_RANGE_FAULTS, LONG_RANGE_FAULTS[1])
)
def test_a_faulty_long_range_kernel_is_refused(users_engine, monkeypatch, file, old, new):
    miscompile(monkeypatch, f"long_range/{file}.frag", old, new)
    twins = Twins(users_engine(), GLIDER)
    with pytest.raises(glife.ResourceError, match=r"long-range kernel .* use --engine cpu"):
        twins.engine.configure(BOSCO, Topology.parse("T99,99"))
    twins.step(4)


@pytest.mark.usefixtures("small_soups_only", "one_shape")
def test_a_long_range_rule_is_checked_once_for_each_kind_of_board(choose, monkeypatch):
    checked = []

    def check(make_engine, rule, topology, check=kernel_choice.check_long_range_kernel):
        checked.append(topology.kind)
        return check(make_engine, rule, topology)

    monkeypatch.setattr(kernel_choice, "check_long_range_kernel", check)
    for topology in (None, None, Topology.parse("T99,99"), Topology.parse("T50,70")):
        assert choose(BOSCO, topology) == LONG_RANGE
    assert checked == ["plane", "torus"]


@pytest.mark.usefixtures("small_soups_only")
def test_a_margolus_rule_is_checked_on_a_board_whose_corner_has_the_same_parity(
    timed_kernels, choose, monkeypatch
):
    boards = []
    monkeypatch.setattr(
        kernel_checks, "_require_evolves_into", lambda _, start, __: boards.append(start.topology)
    )
    critters = Rule.parse("M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0")
    for suffix in ("T40,42", "T80,82", "T42,40"):
        assert choose(critters, Topology.parse(suffix), can_compute=False) == FRAGMENT
    assert [(each.width % 4, each.height % 4) for each in boards[1:]] == [(0, 2), (2, 0)]
