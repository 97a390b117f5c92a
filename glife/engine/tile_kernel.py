"""The CPU engine's kernel, for compiled code that keeps a few tiles of its own.

The soup search uses it, since a whole engine costs more to start than a soup does to run.
`cpu.layout` explains tiles and flags, and `cpu.codegen` has the kernel's arguments.
"""

from glife.core.rules.two_state import TwoState
from glife.engine.cpu.codegen import compile_kernels
from glife.engine.cpu.layout import CHANGED, DIRECTIONS, HALO, SIDE
from glife.engine.machine_code import Kernel, host_processor

__all__ = ["CHANGED", "DIRECTIONS", "HALO", "SIDE", "compile_tile_kernel"]


def compile_tile_kernel(family: TwoState) -> Kernel:
    """Return the kernel that steps one tile of the infinite plane under this rule."""
    return compile_kernels(family, "none", host_processor()).inner
