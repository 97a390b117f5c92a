import contextlib
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from glife.cli import main
from glife.engine import autotune
from glife.engine.cpu import CpuEngine, stepper
from glife.engine.cpu.loading import STORE_COMPILER
from glife.engine.gpu import GpuEngine
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT
from glife.engine.hashlife import loading
from glife.gl import Device

pytest.register_assert_rewrite("tests.support")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

# A shell's `&` and nohup ignore these, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def _shared_home(tmp_path_factory):
    """The trial of kernels writes there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLIFE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _engines_compiled():
    """Until they are, a step with a deadline gives no generations, and tests race the compiler."""
    loading.load(None)
    STORE_COMPILER.load(None)


@pytest.fixture(scope="session")
def device():
    """One context for all tests, so that each shader compiles once. No GL is a failure."""
    opened = Device.open()
    yield opened
    opened.close()


@pytest.fixture
def new_engine(device):
    """Makes engines of a given kernel, and closes them."""
    made = []

    def make(kernel, memory=None):
        if kernel.name == "compute" and os.environ.get("MESA_GL_VERSION_OVERRIDE", "4.3") < "4.3":
            pytest.skip("Mesa is held below OpenGL 4.3")
        made.append(GpuEngine(device, memory, shared=True, kernel=kernel))
        return made[-1]

    yield make
    with device:
        assert device.context.error == "GL_NO_ERROR"
    for engine in made:
        engine.close()


@pytest.fixture(params=[FRAGMENT, COMPUTE_SHAPES[0]], ids=["fragment", "compute"])
def kernel(request):
    return request.param


@pytest.fixture
def gpu(new_engine, kernel):
    return new_engine(kernel)


@pytest.fixture
def fragment(new_engine):
    return new_engine(FRAGMENT)


@pytest.fixture
def compute(new_engine):
    return new_engine(COMPUTE_SHAPES[0])


@pytest.fixture
def new_cpu(monkeypatch):
    """Makes engines that share out even the smallest pass, and closes them."""
    monkeypatch.setattr(stepper, "_MIN_SHARE_NANOSECONDS", 1)
    monkeypatch.setattr(stepper, "_MIN_WORKER_NANOSECONDS", 1)
    with contextlib.ExitStack() as stack:
        yield lambda *budget, threads=2: stack.enter_context(
            contextlib.closing(CpuEngine(*budget, threads=threads))
        )


@pytest.fixture
def eager(monkeypatch):
    """Trials begin at once, and come thick and fast."""
    for name in ("_MIN_WORK_SECONDS", "_MIN_TRIAL_SECONDS", "_MIN_TURN_SECONDS"):
        monkeypatch.setattr(autotune, name, 0.01)
    monkeypatch.setattr("glife.engine.autotune._TRIAL_TIME_FRACTION", 1)
    monkeypatch.setattr("glife.engine.autotune._IDLE_WEIGHT", 0)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    """An empty data folder, for a test that adds rules, and no GLIFE_RULES."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GLIFE_HOME", str(home))
    monkeypatch.delenv("GLIFE_RULES", raising=False)
    return home


@pytest.fixture
def command(capsys):
    """Runs a command line, checks its exit status, and gives what it said."""

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        said = capsys.readouterr()
        assert stop.value.code == status, said.err
        return said

    return run
