"""The command line. `app` finds a subcommand, and imports only the module that defines it."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from glife.cli.output import INTERRUPTED_STATUS, prepare_streams, say
from glife.system import interrupts_held
from glife.system.interrupts import stop_signals_interrupt

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the `glife` command with these arguments, or else the process's own, and exit."""
    try:
        with stop_signals_interrupt():
            # The slow imports wait until here, where Ctrl+C is handled.
            with interrupts_held():
                prepare_streams()
                from glife.cli.app import run_command
            status = run_command(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        say("glife: interrupted")
        status = INTERRUPTED_STATUS
    sys.exit(status)
