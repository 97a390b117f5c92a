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
from glife.engine.gpu.kernels import COMPUTE_SHAPES, JOB_ROWS, KernelConfig, two_state_defines
from glife.gl.shader import load_sources

JOB_WORDS = 256 * 256 // 32  # The words that a job keeps.
CASES = {
    "Life": ("B3/S23", Topology()),
    "dead edges": ("B3/S23", Topology(width=65536, height=65536)),
    "B36/S23": ("B36/S23", Topology()),
}


def translate_to_cuda(glsl: str) -> str:
    """Translate a shader to CUDA, as a struct of its functions and variables for each thread."""
    command = ["glslangValidator", "-E", "--stdin", "-S", "comp"]
    code = subprocess.run(command, input=glsl, capture_output=True, text=True, check=True).stdout
    code = re.sub(r"\s*\.\s*([a-zA-Z])", r".\1", re.sub(r"^#.*", "", code, flags=re.MULTILINE))
    code = re.sub(r"\.([xyzw]{2})\b", r".\1()", code)
    code = re.sub(r"\binout (\w+)", r"\1&", code)
    lanes = re.search(r"local_size_x\s*=\s*(\d+)", code)[1]
    code = re.sub(r"layout\s*\(.*?\)\s*(in;)?|\bwriteonly\b", "", code)
    code = re.sub(r"^vec4 tilePosition.*?^\}", "", code, flags=re.MULTILINE | re.DOTALL)
    outside = []

    def move_outside(pattern: str, declarations) -> None:
        """Take each match out of the struct, and declare it outside as `declarations` says."""
        nonlocal code
        outside.extend(declarations(found) for found in re.findall(pattern, code, re.DOTALL))
        code = re.sub(pattern, "", code, flags=re.DOTALL)

    def in_buffer(members: str) -> str:
        members = re.sub(r"(\w+)\s*\[\s*\]", r"\1[1 << 16]", members)
        return "".join(f"__device__ {member};" for member in members.split(";")[:-1])

    move_outside(r"\bstruct \w+\s*\{.*?\};", str)
    move_outside(r"\bconst \w+ [A-Z].*?;", lambda text: text.replace("const", "constexpr"))
    move_outside(r"\bbuffer \w+\s*\{(.*?)\};", in_buffer)
    move_outside(r"\buniform (.*?;)", lambda text: f"__constant__ {text}")
    move_outside(r"\bshared (.*?;)", lambda text: f"__shared__ {text}")
    code = re.sub(r"^(\w+ \w+\s*\()", r"__forceinline__ __device__ \1", code, flags=re.MULTILINE)
    prelude = Path(__file__).with_name("glsl.cuh").read_text()
    kernel = (
        f"__global__ void __launch_bounds__({lanes}) step() {{ Thread thread; thread.main(); }}"
    )
    return "\n".join([prelude, *outside, "struct Thread {", code, "};", kernel])


def compile_to_assembly(cuda: str, architecture: str) -> str:
    """Compile CUDA source with nvcc, and return its disassembly."""
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "step.cu"), Path(folder, "step.cubin")
        source.write_text(cuda)
        options = ["-std=c++20", "-w", "-cubin", f"-arch={architecture}"]
        subprocess.run(["nvcc", *options, "-o", binary, source], check=True)
        return subprocess.check_output(["nvdisasm", "-c", binary], text=True)


def generation_loop(assembly: str) -> list[str]:
    """Return the instructions of the loop with the most gates, without any that a branch skips."""
    lines = re.findall(r"^(\.L_x_\d+):|^\s+/\*\w+\*/\s+(.*?)\s*;", assembly, re.MULTILINE)
    labels = {label: index for index, (label, _) in enumerate(lines) if label}
    branches = [
        (index, labels[found[1]])
        for index, (_, text) in enumerate(lines)
        if (found := re.search(r"BRA.*(\.L_x_\d+)", text))
    ]
    loops = [range(target, index + 1) for index, target in branches if target < index]
    loop = max(loops, key=lambda indices: sum("LOP3" in lines[index][1] for index in indices))
    forward = [
        range(index + 1, target) for index, target in branches if index in loop and target in loop
    ]
    skipped = {index for indices in forward for index in indices}
    return [lines[index][1] for index in loop if index not in skipped and lines[index][1]]


def instructions_per_word(
    shape: KernelConfig, rule: str, topology: Topology, architecture: str
) -> float:
    """Return the instructions that one generation takes for each word that a job keeps."""
    defines = two_state_defines(shape, compile_rule(Rule.parse(rule)), topology)
    [glsl] = load_sources(["compute/step.comp"], defines)
    loop = generation_loop(compile_to_assembly(translate_to_cuda(glsl), architecture))
    return len(loop) * (JOB_ROWS // shape.rows_per_lane) / JOB_WORDS


def main() -> None:
    """Print a table of the counts, for each shape that is meant for NVIDIA's GPUs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--architecture", default="sm_90")
    architecture = parser.parse_args().architecture
    for program in ("nvcc", "nvdisasm", "glslangValidator"):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed")
    print("".join(f"{name:>12}" for name in CASES))
    for shape in COMPUTE_SHAPES:
        if shape.uses_lut3:
            counts = (instructions_per_word(shape, *case, architecture) for case in CASES.values())
            print("".join(f"{each:12.1f}" for each in counts), f"  {shape}", flush=True)


if __name__ == "__main__":
    main()
