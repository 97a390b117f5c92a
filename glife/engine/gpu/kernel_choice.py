"""Choose the fastest kernel that gives correct cells, for a device, a rule and a board.

A *kernel* is the shader that steps cells. It is named "fragment" or "compute". The compute kernel
comes in several *shapes*, or layouts of its work group, and each shape is a separate candidate. The
compute kernel's unit of work is a *job* of 256 x 256 cells. A long-range rule has only one
candidate, the "long-range" kernel, which has self-checks but no autotuning.

A *check* runs a kernel on soups and compares the result with the reference engine's. A failed
check's *fault* is the text that says what went wrong. A check that crashed or hung the driver is
*unfinished*. There are two kinds of check:

- *Autotuning* checks and times each kernel under Life, to rank the kernels.
- A *self-check* tests the shaders that are compiled for one rule and kind of board, before their
  first use. A kernel that fails is disabled only for that rule and kind of board.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace

from glife.core import LIFE, Rule, Topology, family_of
from glife.core.rule import is_long_range, shorten_rule
from glife.core.rules.long_range import LongRangeFamily
from glife.engine.gpu.circuit import TwoStateCircuit
from glife.engine.gpu.codegen import MultiStateProgram, compile_rule
from glife.engine.gpu.kernel_cache import UNFINISHED, KernelResult, cache_for
from glife.engine.gpu.kernel_checks import (
    EngineFactory,
    check_and_time_kernel,
    check_kernel_for_rule,
    check_long_range_kernel,
)
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT, LONG_RANGE, KernelConfig, KernelName
from glife.engine.margolus import origin_parity
from glife.gl import Device
from glife.system import InputError, ResourceError, Work, log_warning, quote

# The key under which the cache, kernels.json, stores autotuning's results.
_AUTOTUNING_KEY = "main"
# The most Boolean gates in a two-state rule whose shader compiles quickly. A rule with more takes
# seconds in a shape that unrolls it over many rows of cells.
_MAX_QUICKLY_COMPILED_GATES = 80
# The most times that an unfinished check is run in all. It is retried only if no other kernel
# works.
_MAX_UNFINISHED_ATTEMPTS = 2
# Small patterns get a shape of their own only if it beats the chosen one by this factor on a small
# soup.
_MIN_SPEEDUP_FOR_SMALL_PATTERN_SHAPE = 1.05

_Candidate = tuple[KernelConfig, KernelResult]  # A kernel, and the result of its autotuning.

_warn_once = functools.cache(log_warning)  # Logs each distinct warning only once.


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
        """Return the fastest correct kernel for a rule and a board, or raise ResourceError.

        A `topology` of None means the infinite plane.
        """
        if not self._device.is_software and self._needs_autotuning():
            log_warning(
                f"checking and timing {self._device.name}; this is done once for each driver"
            )
        # A process that was merely killed leaves a check unfinished too, so if no other kernel
        # will do, unfinished checks are run again.
        for retries_unfinished in (False, True):
            self._retries_unfinished = retries_unfinished
            self._faults = []
            if kernel := self._fastest_correct_kernel(rule, topology or Topology()):
                self._warn_of_unfinished_checks(kernel)
                return kernel
        kernel, fault = self._faults[-1]
        was_requested = kernel.name == _requested_kernel_name()
        cure = "unset GLIFE_KERNEL" if was_requested else "use --engine cpu"
        raise ResourceError(
            f"on {self._device.name}, the {kernel.name} kernel {fault}; {cure} or update the "
            "graphics driver, and please report what `glife doctor` prints"
        )

    def iter_autotune(self) -> Work[None]:
        """Run the checks that `choose()` would, yielding the fraction done before each one.

        If autotuning's results are cached, do nothing.
        """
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
        """Drop the cached results, and autotune each supported kernel. Yield it and its result."""
        with self._cache.locked():
            self._cache.keep_only(_AUTOTUNING_KEY)
        for kernel in _supported_kernels(self._device):
            check = functools.partial(
                check_and_time_kernel, self._device, self._make_engine, kernel
            )
            with self._cache.locked():
                result = self._cache.run_check(_AUTOTUNING_KEY, str(kernel), check)
            yield kernel, result

    def _needs_autotuning(self) -> bool:
        """Return whether choosing a kernel needs an autotuning result that is not cached."""
        for kernel in _allowed_kernels(self._device):
            result = self._cached_result(_AUTOTUNING_KEY, kernel)
            if not result:
                return True
            if self._device.is_software and not result.fault:
                break
        return False

    def _fastest_correct_kernel(self, rule: Rule, topology: Topology) -> KernelConfig | None:
        """Return the best-ranked kernel that passes its self-check, with its rates, or None."""
        if is_long_range(rule):
            return LONG_RANGE if self._passes_long_range_check(rule, topology) else None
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
            ranked.sort(key=_fewest_rows_first)
        yield from ranked

    def _iter_passing_candidates(self) -> Iterator[_Candidate]:
        """Yield the kernels that pass autotuning, lazily autotuning each one in turn."""
        for kernel in _allowed_kernels(self._device):
            result = self._autotuning_result(kernel)
            if not result.fault:
                yield kernel, result

    def _choose_shape_for_few_jobs(
        self, kernel: KernelConfig, autotuning_result: KernelResult, rule: Rule, topology: Topology
    ) -> KernelConfig | None:
        """Return a correct shape that is faster than `kernel` on small patterns, or None."""
        if self._device.is_software or _is_slow_to_compile(rule):
            return None
        if isinstance(compile_rule(rule), MultiStateProgram):
            return None
        shapes = [
            each for each in self._iter_ranked_candidates(rule) if each[0].name == kernel.name
        ]
        shape, shape_result = max(shapes, key=lambda candidate: candidate[1].small_soup_rate)
        rate_to_beat = _MIN_SPEEDUP_FOR_SMALL_PATTERN_SHAPE * autotuning_result.small_soup_rate
        if shape_result.small_soup_rate <= rate_to_beat:
            return None
        return shape if self._passes_self_check(shape, shape_result, rule, topology) else None

    def _autotuning_result(self, kernel: KernelConfig) -> KernelResult:
        """Return the kernel's cached result from autotuning, or else autotune it now."""
        check = functools.partial(check_and_time_kernel, self._device, self._make_engine, kernel)
        return self._get_or_run_check(_AUTOTUNING_KEY, kernel, check, fault_suffix="")

    def _passes_self_check(
        self, kernel: KernelConfig, autotuning_result: KernelResult, rule: Rule, topology: Topology
    ) -> bool:
        """Return whether the kernel's shaders for this rule and kind of board are correct."""
        if self._device.is_software and kernel == FRAGMENT:
            return True  # glife's tests run every one of these shaders, and compiling is slow.
        measured = with_measured_rates(kernel, autotuning_result)
        check = functools.partial(
            check_kernel_for_rule, self._device, self._make_engine, measured, rule, topology
        )
        return self._passes(check, kernel, rule, topology)

    def _passes_long_range_check(self, rule: Rule, topology: Topology) -> bool:
        """Return whether the long-range kernel is correct for this rule and kind of board."""
        if self._device.is_software:
            return True  # As for the fragment kernel.
        check = functools.partial(check_long_range_kernel, self._make_engine, rule, topology)
        return self._passes(check, LONG_RANGE, rule, topology)

    def _passes(
        self,
        check: Callable[[], KernelResult],
        kernel: KernelConfig,
        rule: Rule,
        topology: Topology,
    ) -> bool:
        """Return whether a kernel's self-check for a rule and a board has passed, or passes now."""
        suffix = f" under {shorten_rule(rule, topology)}"
        result = self._get_or_run_check(_self_check_key(rule, topology), kernel, check, suffix)
        return not result.fault

    def _get_or_run_check(
        self,
        check_key: str,
        kernel: KernelConfig,
        check: Callable[[], KernelResult],
        fault_suffix: str,
    ) -> KernelResult:
        """Return a check's cached result, or else run the check.

        `fault_suffix`, such as " under B36/S23", follows the fault in any message to the user.
        """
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

        If one shape crashed the driver, the kernel's other shapes would most likely crash it too.
        """
        for shape in _supported_kernels(self._device):
            result = results.get(str(shape))
            if shape.name == name and result and result.is_unfinished:
                return result
        return None

    def _warn_of_unfinished_checks(self, chosen: KernelConfig) -> None:
        """Warn of each kernel that lost to `chosen` because one of its checks is unfinished."""
        for kernel, fault in self._faults:
            if not fault.startswith(UNFINISHED):
                continue
            if kernel.name == chosen.name:
                outcome = f"a shape of the {kernel.name} kernel {fault}, so another runs"
            else:
                outcome = f"the {kernel.name} kernel {fault}, so the {chosen.name} kernel runs"
            _warn_once(f"on {self._device.name}, {outcome}; `glife doctor` tries it again")


def with_measured_rates(kernel: KernelConfig, autotuning: KernelResult) -> KernelConfig:
    """Return a copy of `kernel` with its `rate` and `dense_fraction` set from autotuning.

    `rate` is in cell updates a second. `dense_fraction` is the fraction of the jobs that must be
    changing for it to be faster to step every job than to pick out the changing ones.
    """
    rate = max(autotuning.rate, 1)
    return replace(kernel, rate=rate, dense_fraction=min(autotuning.scheduled_rate / rate, 1.0))


def _supported_kernels(device: Device) -> list[KernelConfig]:
    """Return the fragment kernel, and every compute shape if the device has compute shaders."""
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
    if requested and requested not in ("fragment", "compute"):
        raise InputError(f"GLIFE_KERNEL is fragment or compute, not {quote(requested)}")
    return requested


def _is_slow_to_compile(rule: Rule) -> bool:
    """Return whether this is a two-state rule with more than `_MAX_QUICKLY_COMPILED_GATES`."""
    program = compile_rule(rule)
    return isinstance(program, TwoStateCircuit) and program.gates > _MAX_QUICKLY_COMPILED_GATES


def _fewest_rows_first(candidate: _Candidate) -> tuple[bool, int]:
    """Return a sort key: compute shapes first, ordered by their rows of cells per invocation."""
    kernel, _ = candidate
    return kernel.name != "compute", kernel.rows_per_lane


@functools.lru_cache(maxsize=64)
def _self_check_key(rule: Rule, topology: Topology) -> str:
    """Return a self-check's cache key. Rules and boards that use the same shaders share a key."""
    family = family_of(rule)
    if isinstance(family, LongRangeFamily):
        source = family.canonical_name  # The rule decides which of its shaders' paths are taken.
    else:
        program = compile_rule(rule)
        family_defines = program.family_defines if isinstance(program, MultiStateProgram) else None
        source = repr((program.bodies, family_defines, origin_parity(family, topology)))
    board = topology.kind if topology.bounded else "infinite"
    return f"{board} {hashlib.sha256(source.encode()).hexdigest()[:16]}"
