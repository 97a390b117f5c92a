"""Compiling HashLife in the background. Importing this module loads no compiler."""

from collections.abc import Iterator

from glife.engine.background_compiler import BackgroundCompiler


def _iter_compile() -> Iterator[None]:
    """Import numba, and compile each function."""
    from glife.engine.hashlife.jump import iter_compile

    return iter_compile()


_COMPILER = BackgroundCompiler("HashLife", _iter_compile)
is_loaded = _COMPILER.is_loaded
load = _COMPILER.load
