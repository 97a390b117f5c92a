"""glife works on other systems. Each test imitates another system, driver or library."""

import ctypes
import errno
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import moderngl
import pyglet
import pytest

import glife
from glife.cli import main
from glife.gl import Device, headless
from glife.gl.calls import function_loader
from glife.ui.keys import key_table_for
from glife.ui.pyglet_backend import macos
from tests.support import GLIDER, ROOT, Twins, evolved
from tests.window.driver import virtual_screen

pytestmark = pytest.mark.usefixtures("scratch")
GIB = 2**30


def exit_status_of(line):
    """Run a glife command in this process, and return its exit status."""
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


def run_with_display(program):
    """Run a Python program with a virtual display, and return its output. `ui` is imported."""
    start = "import sys, glife.ui as ui\nui.require_display()\n"
    with virtual_screen() as display:
        environment = os.environ | {"DISPLAY": display}
        return subprocess.check_output(
            [sys.executable, "-c", start + program], env=environment, text=True
        )


def test_a_compatibility_context_draws_nothing_without_attribute_0(gpu, monkeypatch):
    load = function_loader(gpu.device.context)
    bind = load("BindVertexArray", ctypes.c_uint)
    ask = load("GetVertexAttribiv", ctypes.c_uint, ctypes.c_uint, ctypes.c_void_p)

    def render(array, *arguments, render=moderngl.VertexArray.render):
        bind(array.glo)
        ask(0, 0x8622, ctypes.byref(enabled := ctypes.c_int()))
        if enabled:
            render(array, *arguments)

    monkeypatch.setattr(moderngl.VertexArray, "render", render)
    for rule in ("B3/S23:T20,20", "B/S"):
        Twins(gpu, GLIDER, rule).step(48)
    for path in (ROOT / "shaders").glob("*.vert"):
        assert "layout(location = 0) in " in path.read_text()


@pytest.fixture
def egl(monkeypatch):
    """Return a function that fakes EGL devices from each one's renderer, or None if it fails.

    That function returns a list, which collects each context that is then asked for.
    """

    def install(*renderers, newest=460):
        made = []

        def create(standalone, require, device_index=None, **_):
            context = mock.Mock(index=device_index, version_code=require, live=False)
            made.append(context)
            if (
                device_index is None
                or require > newest
                or not [*renderers, *[None] * 9][device_index]
            ):
                raise Exception("eglInitialize failed")
            context.info = {"GL_RENDERER": renderers[device_index]}
            context.live = True
            return context

        monkeypatch.setattr(moderngl, "create_context", create)
        monkeypatch.delenv("GLCONTEXT_DEVICE_INDEX", raising=False)
        return made

    return install


@pytest.mark.parametrize(
    ("renderers", "index"),
    [
        ([None, "NVIDIA"], 1),
        (["llvmpipe", None, "AMD Radeon"], 2),
        ([None, "llvmpipe", "softpipe"], 1),
    ],
)
def test_each_egl_device_is_tried_and_hardware_preferred(egl, renderers, index):
    made = egl(*renderers)
    context = headless.create_headless_context()
    assert context.index == index
    assert [other for other in made if other.live and not other.release.called] == [context]


@pytest.mark.parametrize(("newest", "given"), [(460, 430), (410, 330)])
def test_a_driver_that_gives_only_the_version_asked_for(egl, newest, given):
    egl("NVIDIA", newest=newest)
    assert headless.create_headless_context().version_code == given


def test_with_no_display_none_is_guessed_at(egl, monkeypatch):
    made = egl()
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(glife.NoGLError):
        headless.create_headless_context()
    assert None not in [context.index for context in made]


@pytest.mark.slow
def test_the_doctor_checks_the_windows_own_device():
    output = run_with_display("""
from glife.cli import main
from glife.gl import shader
from glife.ui.pyglet_backend import window

def other_gpu(shown, device_of=window.device_of, read=shader._read):
    device = device_of(shown)
    device.name, device.can_compute = "The other GPU", False
    shader._read = lambda name: read(name).replace("first << 8", "first << 7")
    return device

window.device_of = other_gpu
try:
    main(["doctor", "--json"])
except SystemExit as stop:
    assert stop.code == 1
""")
    report = json.loads(output)
    assert (report["self_check"], report["window"]["self_check"]) == (True, False)
    assert "on The other GPU, the fragment kernel gave wrong cells" in report["problems"][0]


@pytest.mark.parametrize(
    ("extension", "answers", "budget"),
    [
        ("GL_NVX_gpu_memory_info", {0x9047: [GIB // 2], 0x9048: [16 * GIB]}, 4 * GIB),
        ("GL_NVX_gpu_memory_info", {0x9047: [GIB // 2], 0x9048: [4 * GIB]}, 2 * GIB),
        ("GL_NVX_gpu_memory_info", {0x9047: [24 * GIB], 0x9048: [40 * GIB]}, 12 * GIB),
        ("GL_NVX_gpu_memory_info", {0x9047: [2 * GIB], 0x9048: [2 * GIB]}, GIB),
        ("GL_ATI_meminfo", {0x87FC: [GIB // 2, 0, 11 * GIB // 2, 0]}, 3 * GIB),
        ("neither", {}, 4 * GIB),
    ],
)
def test_an_integrated_gpu_may_use_the_memory_that_it_borrows(
    device, monkeypatch, extension, answers, budget
):
    monkeypatch.setattr("glife.gl.device.is_software", lambda _: False)
    monkeypatch.setattr(moderngl.Context, "extensions", {extension})
    monkeypatch.setattr(
        "glife.gl.calls.GlCalls.get_integers",
        lambda _, name: [size // 1024 for size in answers[name]],
    )
    with device:
        assert Device.open(device.context).default_budget == budget


@pytest.mark.parametrize("locked", [["s.csv"], ["a.rle"], ["s.csv", "a.rle"]])
def test_a_file_that_windows_will_not_replace_costs_no_result(scratch, monkeypatch, capsys, locked):
    def replace(path, target, replace=Path.replace):
        if target.name in locked:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    for name in locked:
        (scratch / name).write_text("old")
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("glife.system.files.sys", SimpleNamespace(platform="win32"))
    assert (
        exit_status_of("run glider -g 4 --step 4 --engine numpy -o a.rle --stats s.csv --force")
        == 1
    )
    table, pattern = (
        name.replace(".", ".new.") if name in locked else name for name in ("s.csv", "a.rle")
    )
    assert (scratch / table).read_text() == "generation,population\n0,5\n4,5\n"
    assert glife.load(pattern) == evolved(glife.load("glider"), 4)
    output = capsys.readouterr().err
    for name in locked:
        assert f"{name}: it is open in another program" in output
        assert f"is in {name.replace('.', '.new.')}" in output
        assert (scratch / name).read_text() == "old"


@pytest.mark.parametrize(
    ("options", "output"),
    [("", ""), ("--stats s.csv", "glife: kept the rows so far in s.partial.csv\n")],
)
@pytest.mark.usefixtures("scratch")
def test_a_closed_pipe_on_windows_is_no_error(monkeypatch, capsys, options, output):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("glife.system.files.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(sys, "stdout", Closed())
    assert exit_status_of(f"run glider --engine numpy --print-every 1 {options}") == 1
    assert capsys.readouterr().err == output


@pytest.mark.parametrize(
    ("platform", "advice"), [("win32", "Visual C++"), ("darwin", "macOS 14"), ("linux", "apt")]
)
def test_a_missing_library_gets_advice_for_that_system(monkeypatch, platform, advice):
    monkeypatch.setattr("glife.ui.launch.sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr("glife.ui.launch.require_display", lambda: None)
    monkeypatch.setitem(sys.modules, "glife.ui.pyglet_backend.editor_window", None)
    with pytest.raises(glife.ResourceError) as raised:
        glife.view("glider")
    assert advice in str(raised.value)
    assert ("apt" in str(raised.value)) == (platform == "linux")


@pytest.fixture
def mac(monkeypatch):
    """Pretend to be on macOS, and return a mock of pyglet.app."""
    app = mock.Mock()
    monkeypatch.setattr(macos, "pyglet", SimpleNamespace(app=app))
    for module in ("pyglet_backend.macos", "keys", "launch"):
        monkeypatch.setattr(f"glife.ui.{module}.sys", SimpleNamespace(platform="darwin"))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield app
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_pyglet_on_a_mac_does_not_keep_the_signals(mac, monkeypatch):
    def import_module(name):
        assert name == "pyglet.app"
        taken.extend(signal.signal(number, print) for number in (signal.SIGINT, signal.SIGTERM))

    taken = []
    monkeypatch.setattr(macos, "importlib", SimpleNamespace(import_module=import_module))
    glife.ui.require_display()
    assert [signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)] == taken


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_on_a_mac_waits_for_the_editor_to_close(mac, number):
    order = []
    signal.signal(number, lambda *_: order.append("signal"))
    with macos.end_loop_on_signal():
        signal.raise_signal(number)
        assert mac.exit.called
        order.append("closed")
    assert order == ["closed", "signal"]


def test_quit_in_the_dock_asks_the_window(mac, monkeypatch):
    cocoa, methods = mock.Mock(), {}
    add_method = cocoa._AppDelegate_Implementation._AppDelegate.method
    add_method.return_value = lambda function: methods.update({function.__name__: function})
    monkeypatch.setitem(sys.modules, "pyglet.app.cocoa", cocoa)
    macos.make_quit_ask_first.__wrapped__()
    mac.windows = [window := mock.Mock()]
    assert methods["applicationShouldTerminate_"](None, None) == 0
    window.dispatch_event.assert_called_once_with("on_close")
    mac.windows = []
    assert methods["applicationShouldTerminate_"](None, None) == 1
    # The names that the patch relies on are still pyglet's.
    theirs = (Path(pyglet.__file__).parent / "app/cocoa.py").read_text()
    assert "class _AppDelegate_Implementation:\n    _AppDelegate = ObjCSubclass(" in theirs
    assert "class CocoaAlternateEventLoop(" in theirs


def test_an_m1_gets_a_real_interval(mac):
    assert macos.loop_interval(0.01) == 0.25
    mac.event_loop = type("CocoaAlternateEventLoop", (), {})()
    assert macos.loop_interval(0.01) == 0.01


def test_a_macbooks_delete_key_clears_a_selection(request):
    assert key_table_for(None).action_for("Backspace", has_selection=True) == "step-back"
    request.getfixturevalue("mac")
    keys = key_table_for(None)
    assert keys.action_for("Backspace", has_selection=False) == "step-back"
    assert keys.action_for("Backspace", has_selection=True) == "clear"
    assert keys.action_for("Shift+Backspace", has_selection=True) == "clear-outside"


def test_the_top_row_of_pixels_is_row_0_on_every_system():
    output = run_with_display("""
from unittest import mock
from glife.ui.pyglet_backend.input import InputHandler

window = mock.Mock(get_framebuffer_size=lambda: (640, 480))
handler = InputHandler(window, lambda: None, lambda: False)
for sys.platform, top in ("win32", 480), ("linux", 479):
    handler.on_mouse_motion(5, top)
    print(handler.take_events()[0].position)
""")
    assert output == "(5, 0)\n(5, 0)\n"
