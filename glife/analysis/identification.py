"""`Identification`, the result of `identify`, and its description in words."""

import math
from dataclasses import dataclass, field
from typing import Final, Literal

from glife.analysis.objects import Tally, format_tallies
from glife.analysis.symmetries import has_triangles
from glife.core.rules.family import Family

PatternKind = Literal[
    "empty", "still life", "oscillator", "spaceship", "settles", "grows", "unknown"
]
# The kinds whose starting cells come back.
CYCLIC_KINDS: Final = "still life", "oscillator", "spaceship"


@dataclass(frozen=True)
class Identification:
    """What a pattern is. `str()` says it in words; a field that does not apply is None.

    `period` is that of a still life (1), oscillator or spaceship, of the ash of a pattern that
    settles, or of a growing pattern's growth. `displacement` is the (dx, dy) in one period of a
    spaceship, or of ash that all flies one way, and `speed` reads like "c/4 diagonal".
    `name` is what the same pattern is called in glife's gallery of patterns, or else by the census,
    and `title` is that name in the form for display.
    `lifespan` counts the generations until the population is periodic, or under a Margolus rule or
    one with more than two states until the cells are. `dies_out` says that no cell is left.
    `by_population` marks an answer drawn from the population curve: strong evidence, but no proof.
    `generations` is how many generations were examined.
    `objects` is the census of the ash, or of the pattern itself if it repeats, and `unsettled`
    counts the cells that belong to no object.
    `heat` is the mean number of cells that change a generation, in an oscillator or spaceship, and
    `volatility` the fraction of an oscillator's cells that ever change.
    """

    kind: PatternKind
    period: int | None = None
    displacement: tuple[int, int] | None = None
    speed: str | None = None
    apgcode: str | None = None
    name: str | None = None
    lifespan: int | None = None
    by_population: bool = False
    title: str | None = None
    growth: Literal["linear", "quadratic"] | None = None
    dies_out: bool = False
    generations: int = 0
    # The remaining fields are optional details, which `==` ignores.
    objects: tuple[Tally, ...] | None = field(default=None, compare=False)
    unsettled: int | None = field(default=None, compare=False)
    heat: float | None = field(default=None, compare=False)
    volatility: float | None = field(default=None, compare=False)

    def __str__(self) -> str:
        phrase = self._describe_kind()
        if self.title:
            sentences = [f"{self.title}: {phrase}."]
        else:
            sentences = [f"{phrase[0].upper()}{phrase[1:]}."]
        if self.apgcode:
            sentences.append(f"Its apgcode is {self.apgcode}.")
        if self.by_population:
            sentences.append("This is judged from the population alone.")
        if self.objects:
            parts = format_tallies(self.objects, self.unsettled or 0)
            if self.kind == "settles":
                sentences.append(f"It leaves {parts}.")
            elif self.unsettled or sum(tally.count for tally in self.objects) > 1:
                sentences.append(f"It is made of {parts}.")
        if self.heat is not None:
            sentence = f"Its heat is {round(self.heat, 1):,.12g}"
            if self.volatility is not None:
                sentence += f" and its volatility {self.volatility:.2f}"
            sentences.append(f"{sentence}.")
        return " ".join(sentences)

    def _describe_kind(self) -> str:
        """Return a phrase such as "an oscillator with period 2"."""
        period = f"period {self.period:,}" if self.period else ""
        match self.kind:
            case "empty":
                return "empty: no cell is alive"
            case "still life":
                return "a still life"
            case "oscillator":
                return f"an oscillator with {period}"
            case "spaceship":
                return f"a spaceship with {period}, moving {self.displacement} at {self.speed}"
            case "settles" if self.dies_out:
                return f"dies out after {_format_generations(self.lifespan or 0)}"
            case "settles":
                when = f"after {_format_generations(self.lifespan)}" if self.lifespan else "at once"
                is_still = self.period == 1 and not self.by_population
                ash = "still lifes" if is_still else f"objects with {period}"
                if self.speed:
                    ash = f"spaceships with {period}, moving at {self.speed}"
                return f"settles {when}, into {ash}" if period else f"settles {when}"
            case "grows":
                how = "quadratically" if self.growth == "quadratic" else "steadily"
                return f"grows {how}, with {period}"
            case "unknown":
                watched = _format_generations(self.generations)
                return f"unknown: no repeat or lasting growth in {watched}"


Identification.__module__ = "glife"  # Pickles name the class by its public address.


def format_speed(displacement: tuple[int, int], period: int, family: Family) -> str:
    """Return a speed in the usual notation: "2c/5 orthogonal" or "(2,1)c/6 oblique".

    On hexagons, "orthogonal" is towards a neighbour, and "diagonal" is midway between two. The
    corners of triangles lie as the centres of hexagons do, so their c is one side a generation.
    """
    dx, dy = displacement
    if has_triangles(family):
        dx = (dx + dy) // 2
    if has_triangles(family) or family.is_hexagonal:
        short, middle, long = sorted(map(abs, (dx, dy, dx - dy)))
        is_diagonal = short == middle
    else:
        short, long = sorted(map(abs, (dx, dy)))
        is_diagonal = short == long
    is_oblique = short and not is_diagonal
    divisor = math.gcd(long, short if is_oblique else 0, period)
    unit = f"c/{period // divisor}" if period > divisor else "c"
    if is_oblique:
        return f"({long // divisor},{short // divisor}){unit} oblique"
    multiple = str(long // divisor) if long > divisor else ""
    direction = "diagonal" if is_diagonal else "orthogonal"
    return f"{multiple}{unit} {direction}"


def _format_generations(count: int) -> str:
    return "1 generation" if count == 1 else f"{count:,} generations"
