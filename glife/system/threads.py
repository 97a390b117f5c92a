"""Doing something on another thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_T = TypeVar("_T")


def on_a_thread(task: Callable[[], _T], name: str, *, daemon: bool = False) -> Future[_T]:
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=f"glife {name}", daemon=daemon).start()
    return outcome
