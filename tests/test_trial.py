"""Choosing a kernel, on a device that passes for a GPU and whose driver has faults put into it."""

import json

import pytest

import glife
from glife.api import engine_of
from glife.cli import main
from glife.engine.gpu import GpuEngine, trial
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT
from glife.gl import Device, source
from tests.support import GLIDER

KERNELS = [FRAGMENT, *COMPUTE_SHAPES[:2]]


@pytest.fixture
def card(compute, device, tmp_path, monkeypatch):
    """Gives the kernels that get timed. The later a kernel is in KERNELS, the faster it seems."""
    timed = []

    def rates(engine):
        timed.append(engine.kernel)
        return [1e9 * (1 + KERNELS.index(engine.kernel))]

    monkeypatch.setenv("GLIFE_HOME", str(tmp_path))
    monkeypatch.delenv("GLIFE_KERNEL", raising=False)
    monkeypatch.setattr(trial, "_verdicts", {})
    monkeypatch.setattr(trial, "_rates", rates)
    monkeypatch.setattr(trial, "COMPUTE_SHAPES", KERNELS[1:])
    monkeypatch.setattr("glife.gl.device.is_software", lambda _: False)
    return timed


@pytest.fixture
def choose(card, device):
    """As a new process would, on a device that has compiled nothing."""

    def chosen(**facts):
        trial._verdicts.clear()
        with device:
            fresh = Device.open(device.context)
            vars(fresh).update(facts)
            try:
                return trial.chosen_kernel(fresh, GpuEngine.on_trial)
            finally:
                fresh.close()

    return chosen


def miscompile(monkeypatch, file, old, new):
    def read(name, read=source._read):
        assert name != file or old in read(name)
        return read(name).replace(old, new) if name == file else read(name)

    monkeypatch.setattr(source, "_read", read)


def test_the_fastest_is_chosen_and_remembered_for_that_driver(card, choose):
    assert choose() == choose() == KERNELS[-1]
    assert card == KERNELS
    assert choose().rate == 3e9
    choose(version="4.6, a newer driver")
    choose()
    assert card == 2 * KERNELS


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("compute/step.comp", "after << 31", "after << 30", "gave wrong cells"),
        ("compute/joins.comp", "upper.xz", "upper.zx", "gave wrong cells"),
        (
            "compute/survey.comp",
            "(population, summary.population)",
            "(population, 1u)",
            "gave wrong cells",
        ),
        ("compute/report.comp", "&& atFrontier(entry)", "&& false", "gave wrong cells"),
        ("compute/wake.comp", "if (job == MISSING)", "if (true)", "gave wrong cells"),
        ("compute/counts.comp", "strip < 16", "strip < 15", "gave wrong cells"),
        ("compute/sums.comp", "void main", "voids main", "did not compile"),
        ("compute/wake.comp", "void main", "voids main", "did not compile"),
    ],
)
def test_a_faulty_kernel_is_set_aside_with_a_notice(
    choose, monkeypatch, caplog, file, old, new, fault
):
    miscompile(monkeypatch, file, old, new)
    assert choose() == FRAGMENT
    assert [fault in message and "set aside" in message for message in caplog.messages] == [
        True
    ] * 2
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    with pytest.raises(glife.ResourceError, match=f"compute kernel {fault}.*unset GLIFE_KERNEL"):
        choose()


def test_a_software_renderer_turns_to_compute_only_if_it_must(card, choose, monkeypatch):
    assert (choose(software=True), card) == (FRAGMENT, [FRAGMENT])
    miscompile(monkeypatch, "step.frag", "first << 8", "first << 7")
    assert choose(software=True, version="faulty") == KERNELS[1]


def test_with_no_right_kernel_nothing_runs(choose, monkeypatch):
    miscompile(monkeypatch, "step.frag", "first << 8", "first << 7")
    with pytest.raises(glife.ResourceError, match=r"gave wrong cells.*--engine numpy"):
        choose(can_compute=False)


def test_the_variable_overrides(card, choose, monkeypatch):
    monkeypatch.setenv("GLIFE_KERNEL", " Fragment")
    assert (choose(), card) == (FRAGMENT, [FRAGMENT])
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    with pytest.raises(glife.ResourceError, match=r"needs OpenGL 4\.3"):
        choose(can_compute=False)
    with glife.Universe(GLIDER) as universe:
        assert engine_of(universe).working.kernel.name == "compute"
    monkeypatch.setenv("GLIFE_KERNEL", "cuda")
    with pytest.raises(glife.InputError, match="fragment or compute, not 'cuda'"):
        glife.Universe(GLIDER)


@pytest.mark.parametrize(
    "text", ["", "[]", "\0\xff", '{"version": 2}', '{"version": 1, "devices": 3}']
)
def test_a_damaged_memory_costs_only_a_trial(card, choose, tmp_path, text):
    (tmp_path / "kernels.json").write_text(text, encoding="latin-1")
    assert choose(can_compute=False) == choose(can_compute=False) == FRAGMENT
    assert card == [FRAGMENT]


def test_a_home_that_cannot_be_written_is_no_error(choose, monkeypatch):
    monkeypatch.setenv("GLIFE_HOME", "/dev/null/home")
    assert choose(can_compute=False) == FRAGMENT


def test_the_doctor_tries_them_again_and_reports(card, capsys, monkeypatch):
    monkeypatch.setenv("GLIFE_KERNEL", "compute")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(SystemExit):
        main(["doctor", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["ok"], report["kernel"], card) == (True, "compute", KERNELS)
    assert report["kernels"][1] == {"name": str(KERNELS[1]), "rate": 2e9, "fault": None}
