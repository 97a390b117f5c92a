"""Compiling the CPU engine in the background: its own code once, and the kernels for each rule.

A *kernel* is the function that steps one tile. Importing this module loads no compiler.
"""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from glife.core import Topology
from glife.core.rules.family import Family
from glife.engine.background_compiler import BackgroundCompiler
from glife.engine.margolus import Parity, origin_parity

if TYPE_CHECKING:
    from glife.engine.cpu.codegen import Edges, Kernels

_TITLE = "the CPU engine"


def _iter_compile_store() -> Iterator[None]:
    """Import numba, and compile the code that does not depend on the rule."""
    from glife.engine.cpu.warm_up import iter_compile

    return iter_compile()


STORE_COMPILER = BackgroundCompiler(_TITLE, _iter_compile_store)


class _KernelCompiler(BackgroundCompiler):
    """The compilation of the kernels for one rule, on a board with such edges and this origin.

    With `is_counting`, they count each generation's population too.
    """

    kernels: "Kernels"  # It is set once they are loaded.

    def __init__(self, family: Family, edges: "Edges", origin: Parity, is_counting: bool) -> None:
        self._is_counting = is_counting
        iter_compile = functools.partial(self._iter_compile_kernels, family, edges, origin)
        super().__init__(_TITLE, iter_compile)

    def _iter_compile_kernels(
        self, family: Family, edges: "Edges", origin: Parity
    ) -> Iterator[None]:
        """Compile the kernels."""
        from glife.engine.cpu.codegen import compile_kernels
        from glife.engine.machine_code import host_processor

        yield
        self.kernels = compile_kernels(family, edges, host_processor(), origin, self._is_counting)


_kernel_compiler = functools.lru_cache(maxsize=32)(_KernelCompiler)


def load_kernels(
    family: Family, topology: Topology, seconds: float | None, *, is_counting: bool = False
) -> "Kernels | None":
    """Start compiling all that a rule and a board need, and return their kernels if that is done.

    This waits for up to about `seconds`, or if that is None, for as long as it takes.
    """
    if not STORE_COMPILER.load(seconds):
        return None
    edges: Edges = "none"
    if topology.bounded:
        edges = "dead" if topology.kind == "plane" else "joined"
    compiler = _kernel_compiler(family, edges, origin_parity(family, topology), is_counting)
    return compiler.kernels if compiler.load(seconds) else None
