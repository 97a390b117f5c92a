"""Running a job on glife's *peers*, which are the other programs that it is compared with.

bgolly is Golly's command line. lifelib is `python-lifelib` on PyPI, a C++ library with a tile
engine and a HashLife. The *driver* is the small program, lifelib_driver.cpp, that runs those two.
Both peers are optional.
"""

import functools
import gzip
import hashlib
import importlib.metadata
import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
from common import BUDGET_MIB, GOLLY_RULES, Job, Run, with_peak_memory

DRIVER_SOURCE = Path(__file__).with_name("lifelib_driver.cpp")
COMPILER = ["g++", "-std=c++11", "-march=native", "-O3"]  # As lifelib compiles itself.
# lifelib's HashLife cannot collect garbage during a step. It gets the fewest of these numbers of
# steps that keeps it within the budget.
STEP_COUNTS = (1, 4, 16, 64, 256)
OUT_OF_MEMORY = 3  # The driver's exit status when it meets the budget.


def why_missing(peer: str) -> str | None:
    """Return what must be installed before `peer` can run, or None if nothing."""
    if peer == "bgolly":
        return None if shutil.which("bgolly") else "it comes with Golly"
    if not importlib.util.find_spec("lifelib"):
        return "install it with `pip install python-lifelib`"
    return None if shutil.which(COMPILER[0]) else f"it needs {COMPILER[0]}"


def run_bgolly(job: Job) -> Run:
    """Run `job` on bgolly, in one step if it can, and take the time from its timestamps."""
    algorithm = ["-a", job.algorithm, "-s", f"{GOLLY_RULES}/", "-M", str(BUDGET_MIB)]
    goal = ["-m", str(job.first_generation + job.generations), "-i", str(job.generations)]
    said, memory = with_peak_memory(["bgolly", *algorithm, "-b", *goal, str(job.path)])
    # It stamps a generation, and then that generation's population once it has counted it. On a
    # torus it does so for every generation. The counting is left out.
    stamps = re.findall(r"^([0-9.e+-]+) (?:pop )?([0-9,]+)", said, re.MULTILINE)
    times = [float(time) for time, _ in stamps]
    seconds = sum(times[2::2]) - sum(times[1:-1:2])
    population = int(stamps[-1][1].replace(",", ""))
    return Run(seconds, population, memory)


def run_lifelib(job: Job) -> Run:
    """Run `job` on lifelib's HashLife if that is its algorithm, or else on its tile engine."""
    engine = "hashlife" if job.algorithm == "HashLife" else "tiles"
    step_counts = STEP_COUNTS if engine == "hashlife" else [1]
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "pattern")
        write_plain_copy(job.path, plain)
        for steps in step_counts:
            if job.generations % steps:
                break
            words = lifelib_driver(), engine, plain, job.generations, steps, BUDGET_MIB
            try:
                # It names the processor's instruction set on stderr, in every run.
                said, memory = with_peak_memory(list(map(str, words)), stderr=subprocess.DEVNULL)
            except subprocess.CalledProcessError as error:
                if error.returncode == OUT_OF_MEMORY:
                    continue
                raise
            seconds, population = said.split()
            return Run(float(seconds), int(population), memory)
    sys.exit(f"lifelib could not run {job.path.name} in {BUDGET_MIB} MiB")


def write_plain_copy(source: Path, copy: Path) -> None:
    """Copy a pattern file as lifelib's reader needs it: uncompressed, and with Unix line ends."""
    open_source = gzip.open if source.suffix == ".gz" else open
    with (
        open_source(source, "rt", encoding="latin-1") as reader,
        copy.open("w", encoding="latin-1") as writer,
    ):
        shutil.copyfileobj(reader, writer)


@functools.cache
def lifelib_driver() -> Path:
    """Return the path of the driver, which is compiled into a cache folder at first use."""
    # The macros name the compiler's version and the processor's instruction sets.
    macros = subprocess.check_output(
        [*COMPILER, "-dM", "-E", "-x", "c++", "-"], input="", text=True
    )
    version = importlib.metadata.version("python-lifelib")
    recipe = [DRIVER_SOURCE.read_text(), version, *COMPILER, *sorted(macros.splitlines())]
    digest = hashlib.sha256("\n".join(recipe).encode()).hexdigest()
    folder = platformdirs.user_cache_path("glife-benchmarks", False, ensure_exists=True)
    driver = folder / f"lifelib-{digest[:16]}"
    if not driver.exists():
        print(f"Compiling lifelib {version} into {driver}", flush=True)
        headers = Path(importlib.util.find_spec("lifelib").origin).parent
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            output = Path(scratch, "driver")
            subprocess.run([*COMPILER, "-I", headers, "-o", output, DRIVER_SOURCE], check=True)
            output.replace(driver)
    return driver
