"""Connecting to a Dask scheduler, whose workers count a search's chunks. Dask is optional."""

import contextlib
import importlib
import pkgutil
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

from glife import __version__
from glife.analysis.search.chunks import require_same_version
from glife.system import InputError, ResourceError, defer_interrupts, log_warning, quote

_CONNECT_SECONDS = 10  # How long a scheduler has to answer.
_VERSION_NAME = "glife:__version__"  # As `pkgutil.resolve_name` takes it.


@contextlib.contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Yield an executor for the scheduler at `address`, once its cluster is seen to have glife."""
    try:
        with defer_interrupts():
            distributed = importlib.import_module("distributed")
    except ImportError as error:
        raise ResourceError(
            "a search on a cluster needs Dask, which is an optional extra; in glife's folder, run "
            '`pipx install --force ".[dask]"` or `uv tool install --force ".[dask]"`'
        ) from error
    example = "such as tcp://10.0.0.5:8786"
    if not address.strip():  # Given no address, Dask would start a cluster of its own.
        raise InputError(f"the address of the Dask scheduler is empty; give one {example}")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{quote(address)} is not the address of a Dask scheduler, {example}: {error}"
        ) from error
    except Exception as error:
        raise ResourceError(
            f"no Dask scheduler answered at {quote(address)} ({error}); check the address, and "
            "that `dask scheduler` is running there"
        ) from error
    with client:
        _require_same_glife(client)
        yield client.get_executor(pure=False)


def _require_same_glife(client: Any) -> None:
    """Raise InputError unless the scheduler and every worker have this version of glife.

    The scheduler needs it too, since it unpickles the tasks. A worker that joins later is checked
    by each chunk that it is given.
    """
    try:
        versions = {"the scheduler": client.run_on_scheduler(pkgutil.resolve_name, _VERSION_NAME)}
    except (ImportError, AttributeError) as error:
        versions = {"the scheduler": error}
    workers = client.run(pkgutil.resolve_name, _VERSION_NAME, on_error="return")
    versions |= {f"the worker at {address}": answer for address, answer in workers.items()}
    for who, answer in versions.items():
        if isinstance(answer, ImportError | AttributeError):
            raise InputError(f"{who} cannot import glife; install glife {__version__} there")
        if isinstance(answer, str):  # Any other error is from a worker that has just died.
            require_same_version(who, answer, __version__)
    if not workers:
        log_warning("the Dask scheduler has no workers yet; the search starts when one joins")
