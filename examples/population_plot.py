"""Plot the R-pentomino's population until it settles. This needs matplotlib."""

from matplotlib.figure import Figure

import glife

lifespan = glife.identify("r-pentomino").lifespan
with glife.Universe("r-pentomino") as universe:
    populations = universe.populations(lifespan + 200)

figure = Figure(figsize=(8, 4), layout="tight")
axes = figure.subplots()
axes.plot(populations)
axes.axvline(lifespan, color="grey", linestyle=":")
axes.set(title="The R-pentomino", xlabel="generation", ylabel="population")
figure.savefig("population.png")
print(f"It peaks at {populations.max()} cells and settles at generation {lifespan}.")
