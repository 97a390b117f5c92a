"""Compiling the code for long-range rules in the background, once, and planning each rule.

Importing this module loads no compiler.
"""

import functools
from collections.abc import Iterator

from glife.core.rules.long_range import LongRangeFamily
from glife.engine.background_compiler import BackgroundCompiler
from glife.engine.cpu.loading import STORE_COMPILER
from glife.engine.cpu.long_range.plan import Plan, make_plan

_TITLE = "the CPU engine"


def _iter_compile() -> Iterator[None]:
    """Compile the code that serves every long-range rule."""
    from glife.engine.cpu.long_range.warm_up import iter_compile

    return iter_compile()


_COMPILER = BackgroundCompiler(_TITLE, _iter_compile)


class _Planner(BackgroundCompiler):
    """The planning of one rule, which for a long range would hold up the window."""

    plan: Plan  # It is set once it is loaded.

    def __init__(self, family: LongRangeFamily) -> None:
        super().__init__(_TITLE, functools.partial(self._iter_plan, family))

    def _iter_plan(self, family: LongRangeFamily) -> Iterator[None]:
        """Make the plan."""
        self.plan = make_plan(family)
        yield from ()


_planner = functools.lru_cache(maxsize=8)(_Planner)


def load_plan(family: LongRangeFamily, seconds: float | None) -> Plan | None:
    """Start compiling all that a long-range rule needs, and return its plan if that is done.

    This waits for up to about `seconds`, or if that is None, for as long as it takes.
    """
    if not (STORE_COMPILER.load(seconds) and _COMPILER.load(seconds)):
        return None
    planner = _planner(family)
    return planner.plan if planner.load(seconds) else None
