"""The command line. `app` finds a subcommand, and imports only the module that defines it."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from glife.cli.output import INTERRUPTED_STATUS, prepare_streams, print_to_stderr
from glife.system import defer_interrupts
from glife.system.interrupts import interrupt_on_stop_signals, record_command_status

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the `glife` command with these arguments, or else the process's own, and exit."""
    try:
        with interrupt_on_stop_signals():
            # The slow imports wait until here, where Ctrl+C is handled.
            with defer_interrupts():
                prepare_streams()
                from glife.cli.app import run_command
            status = run_command(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print_to_stderr("glife: interrupted")
        status = INTERRUPTED_STATUS
    if arguments is None:  # Otherwise the caller's own program may go on.
        record_command_status(status)
    sys.exit(status)
