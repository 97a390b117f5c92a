#!/usr/bin/env python3
"""Count the instructions in step.comp's generation loop, as NVIDIA's CUDA compiler makes them.

It needs nvcc and nvdisasm, and no card. The shader is translated to CUDA, so the counts are a guide
to what the OpenGL driver makes of it. Each is for 32 cells that a job keeps, in one generation.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from glife import Rule, Topology
from glife.engine.gpu.codegen import compile_rule
from glife.engine.gpu.kernels import COMPUTE_SHAPES, Kernel, step_defines
from glife.gl.shader import shader_sources

JOB_WORDS = 256 * 256 // 32
JOB_ROWS = 288
CASES = {
    "Life": ("B3/S23", Topology()),
    "dead edges": ("B3/S23", Topology(width=65536, height=65536)),
    "B36/S23": ("B36/S23", Topology()),
}


def as_cuda(glsl: str) -> str:
    """The shader's functions and variables become the members of a struct, one for each thread."""
    command = ["glslangValidator", "-E", "--stdin", "-S", "comp"]
    code = subprocess.run(command, input=glsl, capture_output=True, text=True, check=True).stdout
    code = re.sub(r"\s*\.\s*([a-zA-Z])", r".\1", re.sub(r"^#.*", "", code, flags=re.MULTILINE))
    code = re.sub(r"\.([xyzw]{2})\b", r".\1()", code)
    code = re.sub(r"\binout (\w+)", r"\1&", code)
    lanes = re.search(r"local_size_x\s*=\s*(\d+)", code)[1]
    code = re.sub(r"layout\s*\(.*?\)\s*(in;)?|\bwriteonly\b", "", code)
    code = re.sub(r"^vec4 tilePosition.*?^\}", "", code, flags=re.MULTILINE | re.DOTALL)
    outside = []

    def moved(pattern: str, declarations) -> None:
        nonlocal code
        outside.extend(declarations(found) for found in re.findall(pattern, code, re.DOTALL))
        code = re.sub(pattern, "", code, flags=re.DOTALL)

    def in_buffer(members: str) -> str:
        members = re.sub(r"(\w+)\s*\[\s*\]", r"\1[1 << 16]", members)
        return "".join(f"__device__ {member};" for member in members.split(";")[:-1])

    moved(r"\bstruct \w+\s*\{.*?\};", str)
    moved(r"\bconst \w+ [A-Z].*?;", lambda text: text.replace("const", "constexpr"))
    moved(r"\bbuffer \w+\s*\{(.*?)\};", in_buffer)
    moved(r"\buniform (.*?;)", lambda text: f"__constant__ {text}")
    moved(r"\bshared (.*?;)", lambda text: f"__shared__ {text}")
    code = re.sub(r"^(\w+ \w+\s*\()", r"__forceinline__ __device__ \1", code, flags=re.MULTILINE)
    prelude = Path(__file__).with_name("glsl.cuh").read_text()
    kernel = (
        f"__global__ void __launch_bounds__({lanes}) step() {{ Thread thread; thread.main(); }}"
    )
    return "\n".join([prelude, *outside, "struct Thread {", code, "};", kernel])


def assembly_of(cuda: str, architecture: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "step.cu"), Path(folder, "step.cubin")
        source.write_text(cuda)
        options = ["-std=c++20", "-w", "-cubin", f"-arch={architecture}"]
        subprocess.run(["nvcc", *options, "-o", binary, source], check=True)
        return subprocess.check_output(["nvdisasm", "-c", binary], text=True)


def generation_loop(assembly: str) -> list[str]:
    """The instructions of the loop with the most gates, without any that a branch skips."""
    lines = re.findall(r"^(\.L_x_\d+):|^\s+/\*\w+\*/\s+(.*?)\s*;", assembly, re.MULTILINE)
    labels = {label: place for place, (label, _) in enumerate(lines) if label}
    branches = [
        (place, labels[found[1]])
        for place, (_, text) in enumerate(lines)
        if (found := re.search(r"BRA.*(\.L_x_\d+)", text))
    ]
    loops = [range(target, place + 1) for place, target in branches if target < place]
    loop = max(loops, key=lambda places: sum("LOP3" in lines[place][1] for place in places))
    forward = [
        range(place + 1, target) for place, target in branches if place in loop and target in loop
    ]
    skipped = {place for places in forward for place in places}
    return [lines[place][1] for place in loop if place not in skipped and lines[place][1]]


def count(shape: Kernel, rule: str, topology: Topology, architecture: str) -> float:
    defines = step_defines(shape, compile_rule(Rule.parse(rule)), topology)
    [glsl] = shader_sources(["compute/step.comp"], defines)
    loop = generation_loop(assembly_of(as_cuda(glsl), architecture))
    return len(loop) * (JOB_ROWS // shape.rows) / JOB_WORDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--architecture", default="sm_90")
    architecture = parser.parse_args().architecture
    for program in ("nvcc", "nvdisasm", "glslangValidator"):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed")
    print("".join(f"{name:>12}" for name in CASES))
    for shape in COMPUTE_SHAPES:
        if shape.by_threes:
            counts = (count(shape, *case, architecture) for case in CASES.values())
            print("".join(f"{each:12.1f}" for each in counts), f"  {shape}", flush=True)


if __name__ == "__main__":
    main()
