"""The shaders that can step the pool, as candidates for a device."""

from dataclasses import dataclass, field
from typing import Literal

KernelName = Literal["fragment", "compute"]


@dataclass(frozen=True)
class Kernel:
    """For compute, `rows` is how many a lane keeps, and `by_threes` picks Life's circuit."""

    name: KernelName
    rows: int = 0
    by_threes: bool = False
    extra: tuple = ()
    rate: float = field(default=1e9, compare=False)  # Cell updates a second, on soup.

    def __str__(self) -> str:
        if self.name == "fragment":
            return self.name
        return f"compute, {self.rows} rows a lane, {8 if self.by_threes else 19} gates{self.extra or ''}"


FRAGMENT = Kernel("fragment")
COMPUTE_SHAPES = (
    Kernel("compute", 3, by_threes=False),
    Kernel("compute", 3, by_threes=True),
    Kernel("compute", 9, by_threes=True),
)
