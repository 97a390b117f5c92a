"""Choose a device's kernel for a rule and a board: the fastest that agrees with the reference.

Autotuning ranks the kernels under Life. Each rule and kind of board has shaders of its own, so
those get a self-check before their first use. A kernel that fails it is disabled for them only.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import get_args

from glife.core import LIFE, Rule, Topology
from glife.engine.gpu.circuit import TwoStateCircuit
from glife.engine.gpu.codegen import MultiStateProgram, compile_rule
from glife.engine.gpu.kernel_cache import UNFINISHED, KernelResult, cache_for
from glife.engine.gpu.kernel_trials import EngineFactory, autotune_kernel, check_kernel_for_rule
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT, KernelConfig, KernelName
from glife.gl import Device
from glife.system import InputError, ResourceError, Work, log_warning, quote

_AUTOTUNING_KEY = "main"  # The check's key in kernels.json.
_MAX_CHEAP_GATES = 80  # Unrolled over many rows, a larger circuit takes seconds to compile.
_MAX_UNFINISHED_ATTEMPTS = 2  # At a kernel that has no alternative.
_MIN_SPEEDUP_FOR_SECOND_SHAPE = 1.05

_Candidate = tuple[KernelConfig, KernelResult]  # A kernel, and the result of its autotuning.

_notice_once = functools.cache(log_warning)


class KernelChooser:
    """Chooses a device's kernel for each rule and board, running any check that is not cached.

    `make_engine` gives the engines on which the checks run.
    """

    def __init__(self, device: Device, make_engine: EngineFactory) -> None:
        self._device = device
        self._make_engine = make_engine
        self._cache = cache_for(device)
        self._faults: list[tuple[KernelConfig, str]] = []  # Those met during the present choice.
        self._retries_unfinished = False

    def choose(self, rule: Rule = LIFE, topology: Topology | None = None) -> KernelConfig:
        """Return the fastest correct kernel for a rule and a board, or raise ResourceError."""
        if not self._device.is_software and self._needs_autotuning():
            log_warning(
                f"checking and timing {self._device.name}; this is done once for each driver"
            )
        # A process that was merely killed leaves a check unfinished too, so if no other kernel
        # will do, unfinished checks are run again.
        for retries_unfinished in (False, True):
            self._retries_unfinished = retries_unfinished
            self._faults = []
            if kernel := self._fastest_correct(rule, topology or Topology()):
                self._warn_of_unfinished_checks(kernel)
                return kernel
        kernel, fault = self._faults[-1]
        cure = "unset GLIFE_KERNEL" if _requested_kernel_name() else "use --engine numpy"
        raise ResourceError(
            f"on {self._device.name}, the {kernel.name} kernel {fault}; {cure} or update the "
            "graphics driver, and please report what `glife doctor` prints"
        )

    def iter_autotune(self) -> Work[None]:
        """Run the checks that `choose()` would, in pieces. If autotuning is cached, never yield."""
        if not self._needs_autotuning():
            return
        kernels = _allowed_kernels(self._device)
        steps = len(kernels) + 1
        for done, kernel in enumerate(kernels):
            yield done / steps
            result = self._autotuning_result(kernel)
            if self._device.is_software and not result.fault:
                break
        yield len(kernels) / steps
        self.choose()

    def iter_fresh_results(self) -> Iterator[tuple[KernelConfig, KernelResult]]:
        """Drop the cached results, and autotune and yield each kernel that the device can run."""
        with self._cache.locked():
            self._cache.keep_only(_AUTOTUNING_KEY)
        for kernel in _supported_kernels(self._device):
            check = functools.partial(autotune_kernel, self._device, self._make_engine, kernel)
            with self._cache.locked():
                result = self._cache.run_check(_AUTOTUNING_KEY, str(kernel), check)
            yield kernel, result

    def _needs_autotuning(self) -> bool:
        for kernel in _allowed_kernels(self._device):
            result = self._cached_result(_AUTOTUNING_KEY, kernel)
            if not result:
                return True
            if self._device.is_software and not result.fault:
                break
        return False

    def _fastest_correct(self, rule: Rule, topology: Topology) -> KernelConfig | None:
        for kernel, result in self._iter_ranked_candidates(rule):
            if self._passes_self_check(kernel, result, rule, topology):
                shape = self._choose_shape_for_few_jobs(kernel, result, rule, topology)
                return replace(with_measured_rates(kernel, result), shape_for_few_jobs=shape)
        return None

    def _iter_ranked_candidates(self, rule: Rule) -> Iterator[_Candidate]:
        """Yield the kernels that passed autotuning, the most promising for this rule first."""
        passed = self._iter_passing_candidates()
        if self._device.is_software:
            # The first is several times the fastest there, and compiling the others is slow.
            yield from passed
            return
        ranked = sorted(passed, key=lambda candidate: -candidate[1].rate)
        if _is_slow_to_compile(rule) and ranked and ranked[0][0].name == "compute":
            ranked.sort(key=_shortest_shape_first)
        yield from ranked

    def _iter_passing_candidates(self) -> Iterator[_Candidate]:
        """Yield the kernels that pass autotuning, which runs for each only when it is reached."""
        for kernel in _allowed_kernels(self._device):
            result = self._autotuning_result(kernel)
            if not result.fault:
                yield kernel, result

    def _choose_shape_for_few_jobs(
        self, kernel: KernelConfig, result: KernelResult, rule: Rule, topology: Topology
    ) -> KernelConfig | None:
        """Return a correct shape that beats `kernel` on the smallest soup, if one is worthwhile."""
        if self._device.is_software or _is_slow_to_compile(rule):
            return None
        if isinstance(compile_rule(rule), MultiStateProgram):
            return None
        shapes = [
            each for each in self._iter_ranked_candidates(rule) if each[0].name == kernel.name
        ]
        shape, shape_result = max(shapes, key=lambda candidate: candidate[1].small_soup_rate)
        rate_to_beat = _MIN_SPEEDUP_FOR_SECOND_SHAPE * result.small_soup_rate
        if shape_result.small_soup_rate <= rate_to_beat:
            return None
        return shape if self._passes_self_check(shape, shape_result, rule, topology) else None

    def _autotuning_result(self, kernel: KernelConfig) -> KernelResult:
        check = functools.partial(autotune_kernel, self._device, self._make_engine, kernel)
        return self._get_or_run_check(_AUTOTUNING_KEY, kernel, check, fault_suffix="")

    def _passes_self_check(
        self, kernel: KernelConfig, autotuning: KernelResult, rule: Rule, topology: Topology
    ) -> bool:
        """Return whether the kernel's shaders for this rule and kind of board are correct."""
        if self._device.is_software and kernel == FRAGMENT:
            return True  # glife's tests run every one of these shaders, and compiling is slow.
        measured = with_measured_rates(kernel, autotuning)
        check = functools.partial(
            check_kernel_for_rule, self._device, self._make_engine, measured, rule, topology
        )
        suffix = f" under {rule}:{topology}" if topology.bounded else f" under {rule}"
        result = self._get_or_run_check(_self_check_key(rule, topology), kernel, check, suffix)
        return not result.fault

    def _get_or_run_check(
        self,
        check_key: str,
        kernel: KernelConfig,
        check: Callable[[], KernelResult],
        fault_suffix: str,
    ) -> KernelResult:
        """Return a check's cached result, or else run it. Messages add the suffix to a fault."""
        result = self._cached_result(check_key, kernel)
        if not result or result.is_unfinished:  # Another process may be running that check now.
            with self._cache.locked():
                result = self._cached_result(check_key, kernel)
                if not result:
                    result = self._cache.run_check(check_key, str(kernel), check)
                    if result.fault:
                        log_warning(
                            f"on {self._device.name}, the kernel ({kernel}) "
                            f"{result.fault}{fault_suffix}, so it is disabled"
                        )
        if result.fault:
            self._faults.append((kernel, result.fault + fault_suffix))
        return result

    def _cached_result(self, check_key: str, kernel: KernelConfig) -> KernelResult | None:
        """Return the kernel's cached result for a check, or None if the check should be run."""
        results = self._cache.results(check_key)
        result = results.get(str(kernel)) or self._unfinished_in_any_shape(results, kernel.name)
        if result and result.is_unfinished:
            may_retry = self._retries_unfinished and result.attempts < _MAX_UNFINISHED_ATTEMPTS
            return None if may_retry else result
        return result

    def _unfinished_in_any_shape(
        self, results: dict[str, KernelResult], name: KernelName
    ) -> KernelResult | None:
        """Return the first unfinished result among the shapes of the kernel with this name.

        What brought the driver down in one shape would most likely do so in each of the others.
        """
        for shape in _supported_kernels(self._device):
            result = results.get(str(shape))
            if shape.name == name and result and result.is_unfinished:
                return result
        return None

    def _warn_of_unfinished_checks(self, chosen: KernelConfig) -> None:
        for kernel, fault in self._faults:
            if not fault.startswith(UNFINISHED):
                continue
            if kernel.name == chosen.name:
                outcome = f"a shape of the {kernel.name} kernel {fault}, so another runs"
            else:
                outcome = f"the {kernel.name} kernel {fault}, so the {chosen.name} kernel runs"
            _notice_once(f"on {self._device.name}, {outcome}; `glife doctor` tries it again")


def with_measured_rates(kernel: KernelConfig, autotuning: KernelResult) -> KernelConfig:
    """Return the kernel with the rate and the dense fraction that its autotuning measured.

    A dense pass steps every job, so it pays while that is faster than scheduling the awake ones.
    """
    rate = max(autotuning.rate, 1)
    return replace(kernel, rate=rate, dense_fraction=min(autotuning.scheduled_rate / rate, 1.0))


def _supported_kernels(device: Device) -> list[KernelConfig]:
    return [FRAGMENT, *COMPUTE_SHAPES] if device.can_compute else [FRAGMENT]


def _allowed_kernels(device: Device) -> list[KernelConfig]:
    """Return the kernels that both the device and GLIFE_KERNEL allow, or raise ResourceError."""
    requested = _requested_kernel_name()
    kernels = [kernel for kernel in _supported_kernels(device) if requested in ("", kernel.name)]
    if not kernels:
        raise ResourceError(
            f"the compute kernel needs OpenGL 4.3, and {device.name} has {device.version}; "
            "unset GLIFE_KERNEL"
        )
    return kernels


def _requested_kernel_name() -> str:
    """Return the kernel that GLIFE_KERNEL names, or "" if it is not set."""
    requested = os.environ.get("GLIFE_KERNEL", "").strip().lower()
    if requested and requested not in get_args(KernelName):
        raise InputError(f"GLIFE_KERNEL is fragment or compute, not {quote(requested)}")
    return requested


def _is_slow_to_compile(rule: Rule) -> bool:
    program = compile_rule(rule)
    return isinstance(program, TwoStateCircuit) and program.gates > _MAX_CHEAP_GATES


def _shortest_shape_first(candidate: _Candidate) -> tuple[bool, int]:
    """Return a sort key that puts compute shapes first, those with the fewest rows leading."""
    kernel, _ = candidate
    return kernel.name != "compute", kernel.rows_per_lane


@functools.lru_cache(maxsize=64)
def _self_check_key(rule: Rule, topology: Topology) -> str:
    """Return a key that rules and boards share exactly if the same shaders step them."""
    program = compile_rule(rule)
    family_defines = program.family_defines if isinstance(program, MultiStateProgram) else None
    source = repr((program.bodies, family_defines))
    board = topology.kind if topology.bounded else "infinite"
    return f"{board} {hashlib.sha256(source.encode()).hexdigest()[:16]}"
