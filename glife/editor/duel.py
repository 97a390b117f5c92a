"""A duel in the editor, which is a screen of its own that hides the tab while it lasts."""

from glife.duel import Contest
from glife.editor.company import Company
from glife.editor.jobs import Jobs
from glife.editor.messages import Messages


class Duel:
    """A contest, with the people who are connected to it and the job that saves its video."""

    title = "Duel"

    def __init__(self, contest: Contest, messages: Messages, participants: Company | None) -> None:
        self.contest = contest
        self.participants = participants  # None unless it is being played over the network.
        self.jobs = Jobs(messages)

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        return 0.0 if self.jobs.current else self.contest.rest

    def tick(self, seconds: float, budget: float) -> None:
        """Work on any job for about `budget` seconds, and take in the other side's moves."""
        if self.jobs.current:
            self.jobs.work_for(budget)
        if self.participants:
            self.participants.announce()
        self.contest.tick()
        if self.contest.abandoned:
            self.participants = None

    def close(self) -> None:
        """Leave the contest."""
        self.jobs.cancel()
        self.contest.close()
