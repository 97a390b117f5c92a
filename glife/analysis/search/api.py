"""The public entry point of the soup search."""

from collections.abc import Callable
from concurrent.futures import Executor

from glife.analysis.search.haul import Haul
from glife.analysis.search.running import DEFAULT_SOUPS, Search, SearchStatus
from glife.core import Rule
from glife.system import InputError, require_callable
from glife.system.files import FileName


def search(
    soups: int = DEFAULT_SOUPS,
    *,
    seed: str | int | None = None,
    symmetry: str = "C1",
    rule: Rule | str | None = None,
    output: FileName | None = None,
    force: bool = False,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Haul:
    """Run many of Catagolue's soups until they settle, and add up the objects that they leave.

    The soups' seeds are `seed` followed by 0 to `soups` - 1. With no `seed`, a random one is chosen
    and logged. `symmetry` is Catagolue's name for one, such as "D8_1". `rule` is any that a census
    takes, and is Life by default.

    `output` is a JSON file that is saved as the search goes, and when it is interrupted. A file of
    the same rule and symmetry is added to: its soups are not run again, and the result has them
    too. With no `seed`, its unfinished search goes on. Any other file is refused, unless `force`
    lets it be replaced.

    The work is done by `executor`, such as a Dask client's `get_executor()`, or else by `threads`
    threads, by default one for each core. The result is the same either way.
    `progress(stage, done, total)` is called a few times a second.
    """
    require_callable(progress, "progress")
    if get_executor := getattr(executor, "get_executor", None):  # It is a Dask client.
        executor = get_executor(pure=False)
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise InputError(f"executor is a concurrent.futures.Executor, not {executor!r:.60}")

    def on_status(status: SearchStatus) -> None:
        if progress:
            progress("Searching", status.done, status.total)

    prepared = Search(
        soups, seed=seed, symmetry=symmetry, rule=rule, output=output, force=force, threads=threads
    )
    return prepared.run(on_status, executor)
