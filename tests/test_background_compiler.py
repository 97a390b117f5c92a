"""A compilation in the background neither hangs a fork nor delays or breaks an exit."""

import os
import subprocess
import sys

import pytest

from glife.engine.background_compiler import CacheProbe
from glife.system.compiling import has_cached_code, jit_cached

PRELUDE = """
import atexit, os, sys, threading, time
atexit.register(lambda: at_exit())  # It runs after glife's own handler.
at_exit = lambda: None
from glife.engine.background_compiler import BackgroundCompiler
pieces = []
def iter_compile(seconds=0.1):
    pieces.clear()
    for piece in range(3):
        time.sleep(seconds)
        pieces.append(piece)
        yield
compiler = BackgroundCompiler("a test", iter_compile)
"""


def run(program):
    command = [sys.executable, "-c", PRELUDE + program]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, check=False)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_process_that_is_forked_during_a_compilation_has_the_code():
    program = (
        "compiler.load(0)\n"
        "if os.fork(): os.wait()\n"
        "else: print(compiler.load(5), pieces, flush=True); os._exit(0)"
    )
    assert run(program).stdout == "True [0, 1, 2]\n"


@pytest.mark.parametrize("caller", ["threading.Thread(target=use).start()", "at_exit = use"])
def test_code_that_runs_after_the_main_thread_has_ended_can_compile(caller):
    program = f"compiler.load(0)\nuse = lambda: print(compiler.load(None), pieces)\n{caller}"
    assert run(program).stdout == "True [0, 1, 2]\n"


def test_the_command_exits_with_its_status_and_output_while_a_function_is_compiling():
    program = (
        "BackgroundCompiler('a test', lambda: iter_compile(10**6)).load(0)\n"
        "print('kept')\n"
        "sys.argv[1:] = ['convert', '--no-such-option']\n"
        "from glife.cli import main\n"
        "main()"
    )
    result = run(program)
    assert (result.returncode, result.stdout) == (2, "kept\n")


def test_a_probe_tells_cached_code_from_code_that_was_never_compiled(tmp_path, monkeypatch):
    (tmp_path / "probed.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = __import__("probed")
    monkeypatch.setattr(module, "double", jit_cached(module.double))
    probe = CacheProbe("a test", "probed:double")
    assert (probe.is_cached(60), has_cached_code(module.double)) == (False, False)
    assert module.double(2) == 4
    assert (probe.is_cached(0), has_cached_code(module.double)) == (True, True)
