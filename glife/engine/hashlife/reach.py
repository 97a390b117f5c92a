"""How long a leap to try. A longer one does more a second, but shows nothing until it ends."""

_FIRST_POWER = 6
_FIRST_IF_REGULAR = 10  # Any leap visits the whole tree, which is then most of a short one's cost.
_QUICK, _SLOW = 0.25, 1.0  # Seconds, for a leap that somebody is watching.
_HARDLY_LONGER = 1.4
_CROWDED = 4  # Collections in one leap.


class Reach:
    """It doubles all the way to one distant goal. Where goals keep changing, leaps stay short."""

    def __init__(self) -> None:
        self.power = _FIRST_POWER
        self._goal: int | None = None
        self._shorter_took = 0.0

    def start_again(self, *, regular: bool = False) -> None:
        self.power, self._shorter_took = _FIRST_IF_REGULAR if regular else _FIRST_POWER, 0.0

    def note(self, power: int, seconds: float, collections: int, goal: int) -> None:
        """A leap has ended, on the way to `goal`."""
        same_goal, self._goal = goal == self._goal, goal
        if power < self.power:
            return
        paid_off = seconds < _HARDLY_LONGER * self._shorter_took
        if collections < _CROWDED and (same_goal or seconds < _QUICK or paid_off):
            self.power, self._shorter_took = power + 1, seconds
        elif not same_goal and seconds > max(_SLOW, 2 * _HARDLY_LONGER * self._shorter_took):
            self.power, self._shorter_took = max(power - 1, _FIRST_POWER), 0.0
