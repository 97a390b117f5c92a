"""Choosing a device's kernel for a rule and a board: the fastest that agrees with the reference.

The main trial ranks the kernels under Life. Each rule and kind of board has shaders of its own, so
those have a trial too before their first use. A kernel that fails it is set aside for them only.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import get_args

from glife.core import LIFE, Rule, Topology
from glife.engine.gpu.codegen import Circuit, Pieces, compile_rule
from glife.engine.gpu.kernel_trials import EngineMaker, main_trial, rule_trial
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT, Kernel, KernelName
from glife.engine.gpu.trial_record import UNFINISHED, Result, record_of
from glife.gl import Device
from glife.system import InputError, ResourceError, Work, notice, quoted

_MAIN_TRIAL = "main"
_COSTLY = 80  # Gates. Unrolled over many rows, such a circuit takes seconds to compile.
_MOST_ATTEMPTS = 2  # That are unfinished, at a kernel that has no alternative.


class KernelChooser:
    """Chooses a device's kernel for each rule and board, making any trial that is not on record."""

    def __init__(self, device: Device, make: EngineMaker) -> None:
        self._device, self._make, self._record = device, make, record_of(device)
        self._faults: list[tuple[Kernel, str]] = []  # Met during the present choice.
        self._retrying = False  # Whether unfinished trials are made again.

    def choose(self, rule: Rule = LIFE, topology: Topology | None = None) -> Kernel:
        if not self._device.software and self._lacks_main_trials():
            notice(f"checking and timing {self._device.name}; this is done once for each driver")
        # A process that was merely killed leaves a trial unfinished too, so that is no dead end.
        for retrying in (False, True):
            self._retrying, self._faults = retrying, []
            if kernel := self._fastest_right(rule, topology or Topology()):
                self._tell_of_unfinished(kernel)
                return kernel
        kernel, fault = self._faults[-1]
        cure = "unset GLIFE_KERNEL" if _wanted_name() else "use --engine numpy"
        raise ResourceError(
            f"on {self._device.name}, the {kernel.name} kernel {fault}; {cure} or update the "
            "graphics driver, and please report what `glife doctor` prints"
        )

    def making_first_trials(self) -> Work[None]:
        """Make the trials that `choose()` would. With the main ones on record, it never yields."""
        if not self._lacks_main_trials():
            return
        candidates = _candidates(self._device)
        for number, kernel in enumerate(candidates):
            yield number / (len(candidates) + 1)
            if not self._main_result(kernel).fault and self._device.software:
                break
        yield len(candidates) / (len(candidates) + 1)
        self.choose()

    def retried(self) -> Iterator[tuple[Kernel, Result]]:
        """Forget all results, and make the main trial of every kernel that the device can run."""
        with self._record.locked():
            self._record.keep_only(_MAIN_TRIAL)
        for kernel in kernels_for(self._device):
            trial = functools.partial(main_trial, self._device, self._make, kernel)
            with self._record.locked():
                result = self._record.attempt(_MAIN_TRIAL, str(kernel), trial)
            yield kernel, result

    def _lacks_main_trials(self) -> bool:
        for kernel in _candidates(self._device):
            if not (result := self._known(_MAIN_TRIAL, kernel)):
                return True
            if self._device.software and not result.fault:
                break
        return False

    def _fastest_right(self, rule: Rule, topology: Topology) -> Kernel | None:
        for kernel, result in self._ranked(rule):
            if self._is_right_for(kernel, result, rule, topology):
                for_few = self._shape_for_few(kernel, result, rule, topology)
                return replace(with_rates(kernel, result), for_few=for_few)
        return None

    def _ranked(self, rule: Rule) -> Iterator[tuple[Kernel, Result]]:
        """The kernels that passed the main trial, the most promising first."""
        results = ((kernel, self._main_result(kernel)) for kernel in _candidates(self._device))
        right = ((kernel, result) for kernel, result in results if not result.fault)
        if self._device.software:
            return right  # The first is several times the fastest there, and compiling is slow.
        ranked = sorted(right, key=lambda pair: -pair[1].rate)
        if _is_costly(rule) and ranked and ranked[0][0].name == "compute":
            ranked.sort(key=lambda pair: (pair[0].name != "compute", pair[0].rows))
        return iter(ranked)

    def _shape_for_few(
        self, kernel: Kernel, result: Result, rule: Rule, topology: Topology
    ) -> Kernel | None:
        if self._device.software or _is_costly(rule) or isinstance(compile_rule(rule), Pieces):
            return None
        shapes = [pair for pair in self._ranked(rule) if pair[0].name == kernel.name]
        shape, its_result = max(shapes, key=lambda pair: pair[1].small_rate)
        is_faster = its_result.small_rate > 1.05 * result.small_rate
        return (
            shape if is_faster and self._is_right_for(shape, its_result, rule, topology) else None
        )

    def _main_result(self, kernel: Kernel) -> Result:
        trial = functools.partial(main_trial, self._device, self._make, kernel)
        return self._result(_MAIN_TRIAL, kernel, trial, "")

    def _is_right_for(self, kernel: Kernel, main: Result, rule: Rule, topology: Topology) -> bool:
        if self._device.software and kernel == FRAGMENT:
            return True  # glife's tests run every one of these shaders, and compiling is slow.
        rated = with_rates(kernel, main)
        trial = functools.partial(rule_trial, self._device, self._make, rated, rule, topology)
        where = f" under {rule}{f':{topology}' * topology.bounded}"
        return not self._result(_subject(rule, topology), kernel, trial, where).fault

    def _result(
        self, subject: str, kernel: Kernel, trial: Callable[[], Result], where: str
    ) -> Result:
        result = self._known(subject, kernel)
        if not result or result.unfinished:  # Another process may be making that trial now.
            with self._record.locked():
                result = self._known(subject, kernel)
                if not result:
                    result = self._record.attempt(subject, str(kernel), trial)
                    if result.fault:
                        notice(
                            f"on {self._device.name}, the kernel ({kernel}) {result.fault}{where}, "
                            "so is set aside"
                        )
        if result.fault:
            self._faults.append((kernel, result.fault + where))
        return result

    def _known(self, subject: str, kernel: Kernel) -> Result | None:
        """Its result, or None if it is to be tried.

        What brought the driver down in one shape would most likely do so in each of the others.
        """
        results = self._record.results(subject)
        shapes = (shape for shape in kernels_for(self._device) if shape.name == kernel.name)
        of_shapes = (results.get(str(shape), Result()) for shape in shapes)
        unfinished = next((result for result in of_shapes if result.unfinished), None)
        result = results.get(str(kernel), unfinished)
        if result and result.unfinished and self._retrying and result.attempts < _MOST_ATTEMPTS:
            return None
        return result

    def _tell_of_unfinished(self, chosen: Kernel) -> None:
        for kernel, fault in self._faults:
            if not fault.startswith(UNFINISHED):
                continue
            if kernel.name == chosen.name:
                outcome = f"a shape of the {kernel.name} kernel {fault}, so another runs"
            else:
                outcome = f"the {kernel.name} kernel {fault}, so the {chosen.name} kernel runs"
            _notice_once(f"on {self._device.name}, {outcome}; `glife doctor` tries it again")


def kernels_for(device: Device) -> list[Kernel]:
    return [FRAGMENT, *(COMPUTE_SHAPES if device.can_compute else ())]


def with_rates(kernel: Kernel, result: Result) -> Kernel:
    """The kernel with the rate and the share for dense runs that its main trial measured.

    A dense pass steps every job, so it pays while that is quicker than scheduling the awake.
    """
    share = min(result.scheduled_rate / max(result.rate, 1), 1.0)
    return replace(kernel, rate=max(result.rate, 1), dense_share=share)


_notice_once = functools.cache(notice)


def _is_costly(rule: Rule) -> bool:
    program = compile_rule(rule)
    return isinstance(program, Circuit) and program.gates > _COSTLY


@functools.lru_cache(maxsize=64)
def _subject(rule: Rule, topology: Topology) -> str:
    """A name that rules and boards share exactly if they are stepped by the same shaders."""
    program = compile_rule(rule)
    source = repr((program.bodies, program.family if isinstance(program, Pieces) else None))
    board = topology.kind if topology.bounded else "infinite"
    return f"{board} {hashlib.sha256(source.encode()).hexdigest()[:16]}"


def _wanted_name() -> str:
    wanted = os.environ.get("GLIFE_KERNEL", "").strip().lower()
    if wanted and wanted not in get_args(KernelName):
        raise InputError(f"GLIFE_KERNEL is fragment or compute, not {quoted(wanted)}")
    return wanted


def _candidates(device: Device) -> list[Kernel]:
    if kernels := [kernel for kernel in kernels_for(device) if _wanted_name() in ("", kernel.name)]:
        return kernels
    raise ResourceError(
        f"the compute kernel needs OpenGL 4.3, and {device.name} has {device.version}; "
        "unset GLIFE_KERNEL"
    )
