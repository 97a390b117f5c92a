"""The soup counter runs soups until they settle, and counts their objects."""

import numpy as np
from numpy.typing import NDArray

from glife.analysis.live_cells import base_rule
from glife.analysis.objects import require_countable
from glife.analysis.objects.counter import ObjectCounter
from glife.analysis.objects.settling import run_until_settled
from glife.analysis.search.ash.results import AshObject, SoupCounts
from glife.api import Universe, engine_of, pattern_of
from glife.core import Blocks, Rule, Snapshot
from glife.system.tasks import ignore_progress


class SoupCounter:
    """A counter of the objects that soups leave under one rule. It is for one thread at a time."""

    def __init__(self, rule: Rule) -> None:
        require_countable(rule)
        self._rule = base_rule(rule)

    def count(self, soups: NDArray[np.uint8]) -> SoupCounts:
        """Run each of `soups`, an array [soup, y, x] of 0 and 1, and count what it leaves."""
        indices: dict[AshObject, int] = {}
        rows = []
        unsettled = np.zeros(len(soups), bool)
        counter = ObjectCounter(self._rule)
        for number, soup in enumerate(soups):
            ys, xs = np.nonzero(soup)
            start = pattern_of(Snapshot(Blocks.from_cells(xs, ys), self._rule))
            with Universe(start, engine="cpu", threads=1) as universe:
                counted = run_until_settled(engine_of(universe), counter, ignore_progress)
            if not counted.settled:
                unsettled[number] = True
                continue
            for species, instances in counted.separation.objects.items():
                found = AshObject(species.apgcode, species.kind, species.period)
                index = indices.setdefault(found, len(indices))
                rows.append((number, index, len(instances.shape_ids)))
        soup_indices, object_indices, counts = np.array(rows, np.int64).reshape(-1, 3).T
        return SoupCounts(list(indices), soup_indices, object_indices, counts, unsettled)
