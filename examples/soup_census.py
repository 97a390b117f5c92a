"""Run a soup until it has settled, and count the objects that it leaves."""

from collections import Counter

import glife


def islands(pattern):
    """Groups of cells with no more than one dead cell between neighbours."""
    left = set(map(tuple, pattern.cells().tolist()))
    while left:
        island = [left.pop()]
        for x, y in island:
            near = left & {(x + dx, y + dy) for dx in range(-2, 3) for dy in range(-2, 3)}
            left -= near
            island += near
        yield glife.Pattern.from_cells(island).normalised()


with glife.Universe(glife.soup(160, 160, seed=1)) as universe:
    universe.step(10_000)
    shapes = Counter(islands(universe.pattern()))

census = Counter()
for shape, count in shapes.items():
    # For a few cells, numpy is the faster engine.
    found = glife.identify(shape, engine="numpy", generations=100)
    census[found.name or found.apgcode or "part of something larger"] += count

for name, count in census.most_common(12):
    print(f"{count:5} {name}")
