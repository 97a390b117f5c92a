"""Making numba compile the code for long-range rules, or load it from its cache."""

from collections.abc import Iterator

from glife.core import LIFE, Topology
from glife.core.rules.long_range import Cyclic
from glife.core.rules.neighbourhoods import Neighbourhood
from glife.engine.cpu.long_range import passes
from glife.engine.cpu.long_range.plan import make_plan
from glife.engine.cpu.long_range.waking import mark_all_edited, wake_after_edits
from glife.engine.cpu.long_range.workspace import Groups, Scratch
from glife.engine.cpu.passes import Schedule
from glife.engine.cpu.store import TileStore

_BUDGET = 2**20  # In bytes.


def iter_compile() -> Iterator[None]:
    """Compile every function that Python calls, yielding between them."""
    table = TileStore(LIFE, Topology(), _BUDGET).table
    plan = make_plan(Cyclic(Neighbourhood(1), 2, 1))  # Every rule's plan has the same types.
    groups = Groups.allocate(plan, Topology(), len(table.tiles))
    arguments = table, Schedule.allocate(1, 1), groups, plan, Scratch.allocate(plan, 1)
    mark_all_edited(table, groups)
    wake_after_edits(table, groups, 0)
    yield
    passes.run_passes(*arguments, 0, 0, 0)
