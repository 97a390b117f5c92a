"""Keeping one tab, the *follower*, at the generation of another, the *leader*.

The two are *in step* when each is the same number of generations past its own first generation. A
*job* is a long operation that is done a little in each frame, and can be cancelled. The follower
moves by jobs of its own, which are no undo steps.
"""

import time

from glife.editor.jobs import Job
from glife.editor.tab import Tab
from glife.system import Work

# The leader's run takes longer steps while the follower repeats one within the first of these
# times, and shorter steps once that takes longer than the second.
_QUICK_SECONDS = 0.03
_SLOW_SECONDS = 0.1
_MAX_UNANNOUNCED_SECONDS = 0.5  # How long a run waits for the follower before it shows progress.
_SLICE_SECONDS = 0.01  # How long the follower works between two reports of its progress.


class Following:
    """The tie between two tabs' generations, while the user works in `leader`."""

    def __init__(self, leader: Tab, follower: Tab) -> None:
        self.leader = leader
        self.follower = follower
        self.has_given_up = False  # Whether neither tab could reach the other's generation.
        self._job: Job | None = None  # The follower's job, until its outcome has been dealt with.
        self._has_failed = False  # Whether the follower has failed since the two were in step.
        self._max_run_step = 1  # The most generations that the leader's run may get ahead.
        self._last_run_step = 0
        # The leader's generation after the last tick, if it was then in the middle of a jump.
        self._generation_in_jump: int | None = None

    @property
    def is_in_step(self) -> bool:
        """Whether the follower has arrived at the generation that the leader shows."""
        return not self._job and _age(self.follower) == _age(self.leader)

    @property
    def next_tick_in(self) -> float:
        """The seconds until `tick` has something to do."""
        if not self.is_in_step:
            return 0.0
        return min(self.leader.next_tick_in, self.follower.next_tick_in)

    def tick(self, seconds: float, budget: float) -> None:
        """Advance both tabs by one frame, as `Tab.tick` does, and move the follower."""
        leader = self.leader
        if not leader.jobs.current and leader.engine.generation == self._generation_in_jump:
            self._end_cancelled_jump()
        self._tick_leader(seconds, budget)
        self._start_job_if_needed()
        self.follower.tick(seconds, budget)
        self._finish_job_if_ended()
        self._show_progress_if_waiting()
        if self.is_in_step:
            self._has_failed = False
        is_in_jump = leader.jobs.target_generation is not None
        self._generation_in_jump = leader.engine.generation if is_in_jump else None

    def end(self) -> None:
        """Untie the tabs. The follower stays at the generation that it has reached."""
        self._cancel_job()

    @property
    def _target_generation(self) -> int:
        """The follower's generation that matches the one which the leader shows or is going to."""
        leader = self.leader
        target = leader.jobs.target_generation
        age = _age(leader) if target is None else max(target - _first_generation(leader), 0)
        return _first_generation(self.follower) + age

    def _tick_leader(self, seconds: float, budget: float) -> None:
        """Tick the leader, letting its run go only as far as the follower can soon go too."""
        leader = self.leader
        follower = self.follower
        if not leader.session.running:
            self._max_run_step = 1  # The follower may be much slower by the next run.
        is_ready = self.is_in_step and not follower.jobs.current
        if is_ready and not follower.envelope.is_behind(follower.document):
            until_stop = follower.script_player.generations_until_stop(follower.engine.generation)
            leader.max_run_step = min(self._max_run_step, until_stop or self._max_run_step)
        else:
            leader.max_run_step = 0
        generation = leader.engine.generation
        try:
            leader.tick(seconds, budget)
        finally:
            leader.max_run_step = None
        if is_ready:
            self._last_run_step = leader.engine.generation - generation

    def _start_job_if_needed(self) -> None:
        """Send the follower to the right generation, unless it is there, on its way, or busy."""
        follower = self.follower
        target = self._target_generation
        if self._job and self._job.target_generation != target:
            self._cancel_job()
        if self._job or follower.jobs.current or follower.engine.generation == target:
            return
        work = follower.document.iter_follow(target)
        self._job = Job(f"Going to generation {target:,}", work, target_generation=target)
        follower.jobs.start(self._job)

    def _cancel_job(self) -> None:
        """Stop the follower where it is, if it is on its way to the leader's generation."""
        if self._job and self.follower.jobs.current is self._job:
            self.follower.jobs.cancel()
        self._job = None

    def _finish_job_if_ended(self) -> None:
        """React to the follower's having arrived, or having stopped short with an error."""
        job = self._job
        if not job or self.follower.jobs.current is job:
            return
        leader = self.leader
        if self.follower.engine.generation == job.target_generation:
            self._job = None
            if leader.session.running:
                self._adapt_run_step(time.monotonic() - job.started)
                self._obey_script_of_follower()
        elif self._has_failed:
            self.has_given_up = True
        # A job that is no jump, such as a save, must finish first.
        elif not leader.jobs.current or leader.jobs.target_generation is not None:
            self._job = None
            self._has_failed = True
            self._bring_leader_to_follower()

    def _adapt_run_step(self, seconds: float) -> None:
        """Lengthen or shorten the run's steps, since the follower took `seconds` for the last."""
        if seconds > _SLOW_SECONDS:
            # Half the step, rounded down to a power of two, with which the engines are fastest.
            self._max_run_step = 2 ** max(self._last_run_step.bit_length() - 2, 0)
        elif seconds < _QUICK_SECONDS and self._last_run_step >= self._max_run_step:
            self._max_run_step *= 2

    def _obey_script_of_follower(self) -> None:
        """Pause the run, or go back to the start, if the follower's LifeViewer script says so."""
        leader = self.leader
        script = self.follower.script_player.script
        generation = self.follower.engine.generation
        if generation == script.stop_generation:
            leader.session.set_running(False)
            name = self.follower.document.title
            leader.messages.show(f"the LifeViewer script of {name} stops here")
        if generation == script.loop_generation and not leader.jobs.current:
            work = leader.document.iter_go_to_generation(_first_generation(leader))
            leader.jobs.start(Job("Looping to the start", work))

    def _show_progress_if_waiting(self) -> None:
        """Give the leader a job that waits for the follower, which the user can see and cancel."""
        job = self._job
        leader = self.leader
        jobs = self.follower.jobs
        if not job or jobs.current is not job or leader.jobs.current or leader.controller.gesture:
            return
        # A job holds back the user's input at first, so one for each step of a run would block it.
        if leader.session.running and time.monotonic() - job.started < _MAX_UNANNOUNCED_SECONDS:
            return

        def iter_wait() -> Work[None]:
            while jobs.current is job:
                jobs.work_for(_SLICE_SECONDS)
                yield job.fraction_done

        generation = leader.engine.generation
        name = "Waiting for the other pane"
        leader.jobs.start(Job(name, iter_wait(), target_generation=generation))

    def _end_cancelled_jump(self) -> None:
        """Stop both tabs at the earlier of the generations that they have reached."""
        if not self._job:
            return
        self._cancel_job()
        if _age(self.follower) < _age(self.leader):
            self._bring_leader_to_follower()

    def _bring_leader_to_follower(self) -> None:
        """Pause the leader and take it to the follower's generation, in its open undo step."""
        self.leader.session.go_to(_first_generation(self.leader) + _age(self.follower), None)


def _first_generation(tab: Tab) -> int:
    """Return the generation at which a tab's timeline starts."""
    return tab.document.timeline.start_generation


def _age(tab: Tab) -> int:
    """Return how many generations a tab is past its first."""
    return tab.engine.generation - _first_generation(tab)
