"""What `identify` answers, and how it reads in words."""

import math
from dataclasses import dataclass, field
from typing import Literal

from glife.analysis.objects import Tally, in_words

Kind = Literal["empty", "still life", "oscillator", "spaceship", "settles", "grows", "unknown"]


@dataclass(frozen=True)
class Identification:
    """What a pattern is. `str()` says it in words; a field that does not apply is None.

    `period` is that of a still life (1), oscillator or spaceship, of what is left when a pattern
    settles, or of its growth. `displacement` is the (dx, dy) in one period of a spaceship, or of
    what is left if it all flies one way, and `speed` reads like "c/4 diagonal".
    `name` and `title` are those of the same pattern in the gallery, or what the census calls it.
    `lifespan` counts the generations until the population is periodic, or with more than two
    states the cells, and `dies_out` says that none is left.
    `by_population` marks an answer drawn from the population curve: strong
    evidence, but no proof. `generations` is how many were watched.
    `objects` is the census of what is left when a pattern settles, or else of one that repeats, and
    `unsettled` counts any cells that belong to none of them.
    `heat` is the mean number of cells that change a generation, in an oscillator or spaceship, and
    `volatility` the share of an oscillator's cells that ever change.
    """

    kind: Kind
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
    # These follow from the pattern, and an answer that was made without them is the same answer.
    objects: tuple[Tally, ...] | None = field(default=None, compare=False)
    unsettled: int | None = field(default=None, compare=False)
    heat: float | None = field(default=None, compare=False)
    volatility: float | None = field(default=None, compare=False)

    def __str__(self) -> str:
        finding = self._finding()
        text = f"{self.title}: {finding}." if self.title else f"{finding[0].upper()}{finding[1:]}."
        if self.apgcode:
            text += f" Its apgcode is {self.apgcode}."
        if self.by_population:
            text += " This is judged from the population alone."
        if self.objects and self.kind == "settles":
            text += f" It leaves {in_words(self.objects, self.unsettled or 0)}."
        elif self.objects and (self.unsettled or sum(one.count for one in self.objects) > 1):
            text += f" It is made of {in_words(self.objects, self.unsettled or 0)}."
        if self.heat is not None:
            share = "" if self.volatility is None else f" and its volatility {self.volatility:.2f}"
            text += f" Its heat is {round(self.heat, 1):,.12g}{share}."
        return text

    def _finding(self) -> str:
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
                return f"dies out after {_generations(self.lifespan or 0)}"
            case "settles":
                when = f"after {_generations(self.lifespan)}" if self.lifespan else "at once"
                left = "still lifes" if self.period == 1 else f"objects with {period}"
                if self.speed:
                    left = f"spaceships with {period}, moving at {self.speed}"
                return f"settles {when}" + (f", into {left}" if period else "")
            case "grows":
                how = "quadratically" if self.growth == "quadratic" else "steadily"
                return f"grows {how}, with {period}"
            case "unknown":
                return f"unknown: no repeat or lasting growth in {_generations(self.generations)}"


def speed_of(displacement: tuple[int, int], period: int) -> str:
    """As enthusiasts write it: "2c/5 orthogonal", "c/4 diagonal" or "(2,1)c/6 oblique"."""
    shared = math.gcd(*displacement, period)
    short, long = sorted(abs(distance) // shared for distance in displacement)
    per = f"c/{period // shared}" if period > shared else "c"
    if short not in (0, long):
        return f"({long},{short}){per} oblique"
    return f"{long if long > 1 else ''}{per} {'diagonal' if short else 'orthogonal'}"


def _generations(count: int) -> str:
    return f"{count:,} generation{'s' * (count != 1)}"
