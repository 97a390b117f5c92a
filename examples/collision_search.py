"""Collide two gliders at right angles, with many timings and offsets, and list what they build."""

import itertools

import glife

glider = glife.Pattern.parse("bo$2bo$3o!")  # It moves down and to the right.
built = {}

with glife.Universe() as universe:
    for delay, offset in itertools.product(range(4), range(-6, 7)):
        universe.reset(glider)
        universe.step(delay)
        scene = universe.pattern() | glider.flipped("x").moved(14, offset)
        universe.reset(scene)
        universe.step(200)
        if 0 < universe.population <= 12:
            found = glife.identify(universe, generations=8)
            if found.name:
                built.setdefault(found.name, scene)

for name, scene in sorted(built.items()):
    print(f"{name:16} {scene.to_text().splitlines()[-1]}")
