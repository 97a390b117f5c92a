"""Every variant of every shader is valid GLSL 330 core by Khronos's own compiler."""

import itertools
import subprocess

import pytest

from glife import Rule
from glife.engine.gpu.circuit import compile_rule
from glife.gl.source import shader_sources
from tests.support import ROOT
from tests.test_engine import FAMILIES, random_rule

CIRCUITS = [compile_rule(Rule.parse(random_rule(family, 1))).bodies[-1] for family in FAMILIES]
PROGRAMS = [
    ("step.vert", "step.frag", {"GENERATIONS": [1, 2, 4, 8], "EDGES": [0, 1, 2]}),
    ("step.vert", "step.frag", {"GENERATIONS": [2], "ODD_RULE": CIRCUITS}),
    ("patch.vert", "census.frag", {"LEVEL": range(7)}),
    ("patch.vert", "present.frag", {"TAPS": [0, 2, 3], "HISTORY": [0, 1], "INDEXED": [0, 1]}),
    ("patch.vert", "history.frag", {}),
    ("fill.vert", "ghost.frag", {"TURNS": [0, 1]}),
    ("fill.vert", "download.frag", {}),
    ("fill.vert", "survey.frag", {}),
    ("tile.vert", "copy.frag", {}),
    ("tile.vert", "counts.frag", {}),
    ("tile.vert", "upload.frag", {}),
    ("panel.vert", "panel.frag", {}),
]


@pytest.mark.parametrize(("vertex", "fragment", "choices"), PROGRAMS)
def test_it_is_valid(tmp_path, vertex, fragment, choices):
    files = tmp_path / vertex, tmp_path / fragment
    for values in itertools.product(*choices.values()):
        sources = shader_sources(vertex, fragment, dict(zip(choices, values, strict=True)))
        for file, source in zip(files, sources, strict=True):
            assert source.startswith("#version 330 core\n")
            file.write_text(source)
        result = subprocess.run(["glslangValidator", "-l", *files], capture_output=True, text=True)
        assert (result.returncode, "WARNING" in result.stdout) == (0, False), result.stdout


def test_no_shader_is_left_out():
    stages = {path.name for path in (ROOT / "shaders").iterdir() if path.suffix != ".glsl"}
    assert stages == {name for program in PROGRAMS for name in program[:2]}
