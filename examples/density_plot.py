"""Plot the density that random soups end with against the one they start with. It needs matplotlib.

Every soup of one rule runs in a single call, as a batch of boards.
"""

import numpy as np
from matplotlib.figure import Figure

import glife

RULES = {"Life": "B3/S23", "HighLife": "B36/S23"}
SIDE = 64
GENERATIONS = 5000
SOUPS_PER_DENSITY = 200

densities = np.linspace(0, 1, 51)
random = np.random.default_rng(1)
soups = np.concatenate([random.random((SOUPS_PER_DENSITY, SIDE, SIDE)) < d for d in densities])

figure = Figure(figsize=(8, 4.5), layout="tight")
axes = figure.subplots()
for name, rule in RULES.items():
    ash = glife.evolve(soups, GENERATIONS, rule=rule, edges="wrap")
    final = ash.mean(axis=(1, 2)).reshape(len(densities), SOUPS_PER_DENSITY)
    axes.plot(densities, final.mean(axis=1), label=f"{name}, {rule}")
    axes.fill_between(densities, *np.percentile(final, [25, 75], axis=1), alpha=0.2)
    print(f"{name} takes a density of 50% to {final[len(densities) // 2].mean():.1%}.")

axes.set(
    title=f"Soups on a {SIDE} x {SIDE} torus: the mean and the middle half of {SOUPS_PER_DENSITY}",
    xlabel="starting density",
    ylabel=f"density after {GENERATIONS:,} generations",
    xlim=(0, 1),
    ylim=0,
)
axes.legend()
figure.savefig("density.png")
