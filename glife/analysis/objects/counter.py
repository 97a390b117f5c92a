"""From cells to a census. Importing this loads numba, and compiles the loops."""

from dataclasses import replace

from glife.analysis.live_cells import Walled, base_rule, walls_of, without_walls
from glife.analysis.objects.names import names_of
from glife.analysis.objects.patches import Walls
from glife.analysis.objects.places import places_of
from glife.analysis.objects.results import Census, CensusObject
from glife.analysis.objects.separating import separate
from glife.analysis.objects.shapes import Shapes
from glife.analysis.objects.species import Separation
from glife.analysis.patience import Report, Tick
from glife.api import pattern_of
from glife.core import LIFE, Blocks, Rect, Rule, Snapshot, family_of, two_state


class Counter:
    """Counts universes that have no History marks, and remembers the shapes that it has met."""

    def __init__(self, rule: Rule) -> None:
        self._rule = base_rule(rule)
        self._shapes = Shapes(two_state(self._rule))

    def separate(
        self, universe: Snapshot, report: Report, longest: int | None = None
    ) -> Separation:
        family, walls = family_of(universe.rule), Walls()
        if isinstance(family, Walled):
            walls = Walls(walls_of(universe).blocks(), family.neighbours)
        live = without_walls(universe).cells.blocks()
        return separate(live, walls, universe.topology, self._shapes, report, longest)

    def answer(
        self, universe: Snapshot, separation: Separation, tick: Tick, *, settled: bool
    ) -> Census:
        empty = Snapshot(Blocks.empty(), self._rule, universe.topology, universe.generation)
        names, objects = names_of(separation.objects, self._rule, tick), []
        for species, (places, shapes) in separation.objects.items():
            places.flags.writeable = False
            facts = species.apgcode, names[species], species.kind, species.period, len(places)
            objects.append(CensusObject(*facts, places, shapes, separation.shapes, empty))
        # Of those that are as common here, the nameless and the large are rarer elsewhere.
        objects.sort(key=lambda one: (-one.count, not one.name, len(one.apgcode), one.apgcode))
        rest = pattern_of(replace(empty, cells=separation.rest))
        active = places_of(separation.active)
        return Census(universe.generation, rest.population, tuple(objects), active, rest, settled)


# Counting one block compiles every loop.
Counter(LIFE).separate(Snapshot(Blocks.filled(Rect(0, 0, 2, 2))), lambda _: None)
