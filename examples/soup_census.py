"""Run a soup until it has settled, count the objects that it leaves, and show the rarest."""

import glife

census = glife.census(glife.load("soup:512x512", seed=1, edges="wrap"))
print(census)

rarest = census.objects[-1]
x, y = rarest.places[0]
print(f"\nThe rarest is the {rarest.name or rarest.apgcode}, at ({x}, {y}):\n")
print(rarest.pattern(0).to_text("cells"))
