"""What a widget needs to know of the notebook's kernel: which cell is running, and when."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from IPython.core.getipython import get_ipython


class CellRun(NamedTuple):
    """One execution of one of the notebook's cells."""

    cell: str  # The cell's id, or its code if the front end gives no ids.
    request: str  # The id of the message that asked for the execution.

    def is_rerun_of(self, earlier: "CellRun | None") -> bool:
        """Return whether `earlier` was another execution of the same cell."""
        return earlier is not None and earlier.cell == self.cell and earlier != self


def has_kernel() -> bool:
    """Return whether this process is a Jupyter kernel."""
    return hasattr(_shell(), "kernel")


def current_cell_run() -> CellRun | None:
    """Return the execution that the kernel is in, or None if it is not running a cell."""
    request = _shell().get_parent() if hasattr(_shell(), "get_parent") else {}
    if request.get("msg_type") != "execute_request":
        return None
    cell = request["metadata"].get("cellId") or request["content"]["code"]
    return CellRun(str(cell), request["msg_id"])


@contextlib.contextmanager
def watch_cells(on_start: Callable[[], object], on_end: Callable[[], object]) -> Iterator[None]:
    """Call these as each cell starts and ends, during a `with` block that may begin in a cell."""
    with contextlib.ExitStack() as stack:
        if has_kernel():
            events = _shell().events
            callbacks = {"pre_run_cell": lambda _: on_start(), "post_run_cell": lambda _: on_end()}
            for event, callback in callbacks.items():
                events.register(event, callback)
                stack.callback(events.unregister, event, callback)
            if current_cell_run():
                on_start()
        yield


def _shell() -> Any:
    """Return IPython's shell, or None in a plain Python program."""
    return get_ipython()
