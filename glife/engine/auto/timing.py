"""Measuring speed, and rationing the time that goes to finding out which engine is faster."""

_SHORTEST_MEASURE = 0.02  # Seconds.
_MOST_GENERATIONS = 10**300  # That a float holds.
_SHARE = 1 / 8
_LOAN_SHARE, _MOST_LOAN, _MOST_SAVED = 1 / 16, 0.5, 4.0
_IDLE_WEIGHT = 0.25  # So a caller that steps for under a fifth of its time builds up no work.


class Meter:
    """Generations a second, lately. An unfinished leap leaves it as it was."""

    def __init__(self) -> None:
        self.speed: float | None = None
        self._done = self._seconds = self._older_done = self._older_seconds = 0.0

    def note(self, done: int, seconds: float) -> None:
        self._done += min(done, _MOST_GENERATIONS)
        self._seconds += seconds
        if done and self._seconds >= _SHORTEST_MEASURE:
            self._older_done = self._done + self._older_done / 2
            self._older_seconds = self._seconds + self._older_seconds / 2
            self.speed = self._older_done / self._older_seconds
            self._done = self._seconds = 0.0

    def seconds_for(self, generations: int) -> float:
        return min(generations, _MOST_GENERATIONS) / self.speed if self.speed else 0.0


class Allowance:
    """The rival earns a share of the leader's time, and may borrow against what is still to do."""

    def __init__(self) -> None:
        self.worked = 0.0  # Seconds, less some for those in between.
        self._balance = 0.0

    def note_work(self, seconds: float) -> None:
        self.worked += seconds
        self._balance = min(self._balance + _SHARE * seconds, _MOST_SAVED)

    def note_rest(self, seconds: float) -> None:
        self.worked = max(0.0, self.worked - _IDLE_WEIGHT * seconds)

    def spend(self, seconds: float) -> None:
        self._balance -= seconds

    def available(self, foreseen: float) -> float:
        return self._balance + min(_LOAN_SHARE * foreseen, _MOST_LOAN)
