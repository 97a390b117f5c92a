import pytest
from hypothesis import HealthCheck, settings

from glife.engine.gpu import GpuEngine
from glife.gl.device import Device

pytest.register_assert_rewrite("tests.support")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def device():
    """One context for all tests, so that each shader compiles once. No GL is a failure."""
    opened = Device.open()
    yield opened
    opened.close()


@pytest.fixture
def gpu(device):
    engine = GpuEngine(device, shared=True)
    yield engine
    with device:
        assert device.context.error == "GL_NO_ERROR"
    engine.close()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
