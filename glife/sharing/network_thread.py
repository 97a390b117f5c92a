"""The base class of a server or a client that runs its asyncio event loop on a thread."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from glife.system.tasks import run_in_thread

_CLOSE_WAIT_SECONDS = 5.0  # How long `close` waits for the thread.


class NetworkThread(ABC):
    """One end of a network connection, with a thread to itself.

    Sending and receiving therefore never hold up the simulation, and the simulation never holds
    them up. The constructor returns once `_main` is ready, or raises whatever stopped it.
    """

    def __init__(self) -> None:
        self._ready: Future[None] = Future()
        self._stop_requested = asyncio.Event()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._thread_result = run_in_thread(self._run_event_loop, "network", daemon=True)
        try:
            wait([self._ready, self._thread_result], return_when=FIRST_COMPLETED)
        except BaseException:
            self._call_on_network_thread(self._stop_requested.set)
            raise
        if not self._ready.done():
            self._thread_result.result()

    def close(self) -> None:
        """Disconnect, and wait a few seconds at most for the network thread to end."""
        self._call_on_network_thread(self._stop_requested.set)
        wait([self._thread_result], _CLOSE_WAIT_SECONDS)

    @abstractmethod
    async def _main(self) -> None:
        """Connect or listen, resolve the future `_ready`, and run until `close` is called."""

    def _call_on_network_thread(self, function: Callable[..., object], *arguments: object) -> None:
        """Schedule a call and return at once. The call is dropped if the event loop has ended."""
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(function, *arguments)

    def _run_event_loop(self) -> None:
        with self._runner:
            self._runner.run(self._main())
