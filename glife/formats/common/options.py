"""What the caller may ask of a reader."""

from dataclasses import dataclass, replace
from numbers import Real

from glife.core import RoomCheck, Rule
from glife.core.limits import any_room
from glife.core.rulefiles import RuleText, Shelf, users_rules
from glife.system import InputError, Tell, notice


@dataclass(frozen=True)
class ReadOptions:
    """`rule` replaces the file's own, as if the file had said it. `memory` is the cells' budget,
    and `room` is asked before they are made. `tell` hears each note as it comes. `force` accepts
    a file that is cut short. Rule files are looked for on the `shelves`. `stated_rule` is a rule
    that the file names in words, with the place of that line, for a file that has no other.

    The rest are for pictures. `threshold` is the brightness that parts ink from ground, `invert`
    swaps the two, and a picture larger than `size` is refused unless `scale` lets it shrink.
    """

    rule: Rule | str | None = None
    size: tuple[int, int] | None = None
    threshold: float | None = None
    invert: bool = False
    scale: bool = False
    memory: int | None = None
    room: RoomCheck = any_room
    tell: Tell = notice
    force: bool = False
    shelves: tuple[Shelf, ...] = (users_rules,)
    stated_rule: tuple[str, str] = ("", "")

    def __post_init__(self) -> None:
        level: object = self.threshold
        if level is not None and not (isinstance(level, Real) and 0 <= float(level) <= 1):
            raise InputError(f"a threshold is a brightness from 0 to 1, not {level!r}")

    def looking_first(self, shelf: Shelf) -> "ReadOptions":
        return replace(self, shelves=(shelf, *self.shelves))

    def ignoring_rule_file(self, name: str) -> "ReadOptions":
        """The options under which no rule file is found for the rule of this name."""

        def others(file_name: str) -> RuleText | None:
            if file_name.rpartition(".")[0] == name:
                return None
            return next(filter(None, (shelf(file_name) for shelf in self.shelves)), None)

        return replace(self, shelves=(others,))


DEFAULTS = ReadOptions()
