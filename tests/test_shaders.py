"""Every variant of every shader is valid core GLSL by Khronos's own compiler."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

from glife import Rule, Topology
from glife.core import family_of, parse_rule
from glife.core.rule import narrow_rule
from glife.engine.batches.gpu import step_defines
from glife.engine.gpu.codegen import compile_rule
from glife.engine.gpu.counting import FRAGMENT_COUNTING_DEFINES
from glife.engine.gpu.kernels import COMPUTE_SHAPES, multi_state_defines, two_state_defines
from glife.engine.gpu.long_range_dispatch import shader_defines
from glife.engine.gpu.long_range_program import compile_long_range
from glife.gl.shader import load_sources
from tests.states.samples import FAMILIES as MANY_STATES
from tests.states.samples import named
from tests.states.test_engines import alternation
from tests.support import ROOT
from tests.test_engine import FAMILIES, random_rule

CIRCUITS = [compile_rule(Rule.parse(random_rule(family, 1))).bodies[-1] for family in FAMILIES]
MULTI_STATE_PROGRAMS = [compile_rule(named(rule)[0]) for rule in MANY_STATES]
MULTI_STATE_PROGRAMS += [
    compile_rule(narrow_rule(Rule.parse("LifeHistory"), highest)) for highest in (2, 5)
]
MULTI_STATE_PROGRAMS += [compile_rule(alternation(form)) for form in ("TREE_GATES", "TREE_WALK")]
LONG_RANGE_RULES = [
    "R5,C0,M1,S34..58,B34..45,NM",
    "R20,C256,S1,3,5,7,9,B1,NC:T99,99",
    "R20,C3,S1,3,5,7,9,11,13,15,17,B1,NG",
    "R3/T5/C8/NM",
]


def long_range_choices(rule, topology):
    """Return the values of each long-range shader's #defines that this rule can need."""
    shaders = shader_defines(compile_long_range(family_of(rule)), topology)
    choices = {
        shader: {name: [value] for name, value in defines.items()}
        for shader, defines in shaders.items()
    }
    choices["terms"]["ACCUMULATES"] = choices["column_sums"]["TOTALS"] = [0, 1]
    return choices


PROGRAMS = [
    ("step.vert", "step.frag", {"GENERATIONS": [1, 2, 4, 8], "EDGES": [0, 1, 2]}),
    ("step.vert", "step.frag", {"GENERATIONS": [2], "ODD_RULE": CIRCUITS}),
    *(
        ("fill.vert", "batches/step.frag", {name: [value] for name, value in defines.items()})
        for rule in ("B3/S23", "LifeSuper", "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15")
        for defines in [step_defines(family_of(Rule.parse(rule)), 0)]
    ),
    ("fill.vert", "batches/sums.frag", {"LIVE_PLANES": [1, 8]}),
    ("fill.vert", "batches/populations.frag", {}),
    ("fill.vert", "batches/layer.frag", {}),
    ("patch.vert", "densities.frag", {"LEVEL": range(7)}),
    (
        "patch.vert",
        "present.frag",
        {"TAPS": [0, 1, 2, 3, 6], "HISTORY": range(3), "INDEXED": [0, 1]},
    ),
    ("patch.vert", "present.frag", {"STATES": [1], "INDEXED": [0, 1]}),
    ("patch.vert", "present.frag", {"SHAPE": [1, 2], "TAPS": [0, 2, 6], "HISTORY": [0, 1]}),
    ("patch.vert", "colour_sums.frag", {"LEVEL": range(8), "PLANES": [3]}),
    ("patch.vert", "history.frag", {}),
    ("fill.vert", "ghosts.frag", {"TRANSPOSES": [0, 1]}),
    ("fill.vert", "download.frag", {}),
    ("fill.vert", "tile_stats.frag", {"PLANES": [1, 8]}),
    ("fill.vert", "meter.frag", {"TAPS": [1, 2, 3], "SHAPE": [0, 1]}),
    ("fill.vert", "sums.frag", {}),
    ("tile.vert", "copy.frag", {}),
    ("tile.vert", "counts.frag", {}),
    ("tile.vert", "upload.frag", {}),
    ("panel.vert", "panel.frag", {}),
    *(
        ("tile.vert" if name == "step" else "fill.vert", f"long_range/{name}.frag", choices)
        for rule in LONG_RANGE_RULES
        for name, choices in long_range_choices(*parse_rule(rule)).items()
    ),
    ("panel.vert", "panel_hexagons.frag", {}),
    *(
        ("step.vert", "states/step.frag", {name: [value] for name, value in defines.items()})
        for program in MULTI_STATE_PROGRAMS
        for defines in (
            program.defines(1, Topology()),
            program.defines(program.pass_length, Topology(width=9), unroll=True) | {"EDGES": 1},
        )
    ),
]
FIRST_CHOICES = {(vertex, fragment): choices for vertex, fragment, choices in reversed(PROGRAMS)}
COMPUTE = {
    **{name: [{}] for name in ("group", "number", "link", "wake", "plan", "report")},
    **{name: [{}] for name in ("counts", "sums", "upload", "download", "copy")},
    **{name: [{"PLANES": 1}, {"PLANES": 8}] for name in ("batch_stats", "tile_stats")},
    "joins": [{"TRANSPOSES": 0}, {"TRANSPOSES": 1, "PLANES": 3}],
    "states": [
        multi_state_defines(shape, program, Topology(width=width))
        for program in MULTI_STATE_PROGRAMS
        for shape, width in itertools.product((COMPUTE_SHAPES[0], COMPUTE_SHAPES[-1]), (0, 9))
    ],
    "step": [
        two_state_defines(shape, compile_rule(Rule.parse(rule)), Topology(width=width))
        for shape in COMPUTE_SHAPES
        for rule in ("B3/S23", *(random_rule(family, 1) for family in FAMILIES))
        for width in (0, 9)
    ],
}
COMPUTE["states"] += [defines | {"COUNTING": 1} for defines in COMPUTE["states"][::4]]
COMPUTE["step"] += [
    two_state_defines(shape, compile_rule(Rule.parse("B3/S23")), Topology()) | {"COUNTING": 1}
    for shape in COMPUTE_SHAPES
]


def validate(folder, names, defines, version, *options):
    """Compile and link one variant with glslangValidator, and return what that prints."""
    files = [folder / Path(name).name for name in names]
    for file, source in zip(files, load_sources(names, defines), strict=True):
        assert source.startswith(f"#version {version} core\n")
        file.write_text(source)
    command = ["glslangValidator", "-l", *options, *files]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "WARNING" in result.stdout) == (0, False), result.stdout
    return result.stdout


def validate_compute(folder, name, defines):
    """Validate one variant of a compute shader, and check it against OpenGL's minimum limits."""
    tree = validate(folder, [f"compute/{name}.comp"], defines, 430, "-i")
    objects = set(tree.rpartition("Linker Objects")[2].splitlines())
    shared = [
        re.search(r"(\d+)-element|$", line)[1] or 1 for line in objects if "( shared " in line
    ]
    assert 4 * sum(map(int, shared)) <= 32768
    blocks = sum(") buffer block" in line for line in objects)
    assert blocks in ((0,) if name in ("upload", "download", "copy", "tile_stats") else (7, 8))
    assert int(re.search(r"local_size = \((\d+), 1, 1\)", tree)[1]) <= 1024


@pytest.mark.parametrize(("vertex", "fragment"), FIRST_CHOICES)
def test_a_drawing_shader_is_valid(tmp_path, vertex, fragment):
    defines = {name: values[0] for name, values in FIRST_CHOICES[vertex, fragment].items()}
    validate(tmp_path, (vertex, fragment), defines, 330)


@pytest.mark.slow
@pytest.mark.parametrize(("vertex", "fragment", "choices"), PROGRAMS)
def test_every_variant_of_a_drawing_shader_is_valid(tmp_path, vertex, fragment, choices):
    for values in itertools.product(*choices.values()):
        validate(tmp_path, (vertex, fragment), dict(zip(choices, values, strict=True)), 330)


@pytest.mark.slow
def test_the_fragment_kernel_is_valid_when_it_counts(tmp_path):
    variants = [
        ("step.frag", {"GENERATIONS": generations, "EDGES": edges})
        for generations, edges in itertools.product((1, 8), range(3))
    ]
    variants += [
        ("states/step.frag", program.defines(program.pass_length, Topology()))
        for program in MULTI_STATE_PROGRAMS
    ]
    for fragment, defines in variants:
        validate(tmp_path, ("step.vert", fragment), defines | FRAGMENT_COUNTING_DEFINES, 430)


@pytest.mark.parametrize("name", COMPUTE)
def test_a_compute_shader_is_valid_and_within_what_opengl_promises(tmp_path, name):
    validate_compute(tmp_path, name, COMPUTE[name][0])


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in COMPUTE if len(COMPUTE[name]) > 1])
def test_every_other_variant_of_a_compute_shader_is_too(tmp_path, name):
    for defines in COMPUTE[name][1:]:
        validate_compute(tmp_path, name, defines)


def test_no_shader_is_left_out():
    files = (ROOT / "shaders").rglob("*.*")
    stages = {
        path.relative_to(ROOT / "shaders").as_posix() for path in files if path.suffix != ".glsl"
    }
    drawn = {name for program in PROGRAMS for name in program[:2]}
    assert stages == drawn | {f"compute/{name}.comp" for name in COMPUTE}
