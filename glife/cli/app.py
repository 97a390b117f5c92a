"""The `glife` command, which runs a subcommand and turns errors and Ctrl+C into exit statuses."""

import contextlib
import difflib
import logging
import os
import pkgutil
import signal
import socket
import sys
import threading
from collections.abc import Iterator

import click

from glife.cli.output import INTERRUPTED_STATUS, print_to_stderr
from glife.system import LOG, GlifeError, InputError, defer_interrupts
from glife.system.files import is_closed_pipe
from glife.system.interrupts import STOP_SIGNALS, exit_at_once

# Where each subcommand is defined, as module:attribute within this package.
COMMANDS = {
    "view": "view:command",
    "run": "run:command",
    "record": "record:command",
    "convert": "patterns:convert_command",
    "identify": "analyse:identify_command",
    "census": "analyse:census_command",
    "search": "search:command",
    "patterns": "patterns:patterns_command",
    "rules": "rules:command",
    "doctor": "diagnose:doctor_command",
    "bench": "diagnose:bench_command",
    "host": "host:command",
    "join": "join:command",
    "duel": "duel:command",
}

_TOP_LEVEL_FLAGS = ("-h", "--help", "--version")  # These need no subcommand.
_FAILURE_STATUS = 1  # The exit status when the device, memory, disk or network fails.
_USAGE_STATUS = 2  # The exit status for bad usage or input.
# How similar a word must be to a subcommand's name to count as a typo, as a difflib ratio from 0 to
# 1.
_MIN_TYPO_SIMILARITY = 0.75
# How long after Ctrl+C to wait for KeyboardInterrupt to be raised, before forcing an exit.
_INTERRUPT_GRACE_SECONDS = 0.3


class _LazyGroup(click.Group):
    """A group that imports each subcommand only when it is wanted, for a quicker start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _import_command(cmd_name)


def _import_command(name: str) -> click.Command | None:
    """Import and return the subcommand of this name, or return None if there is none."""
    if name not in COMMANDS:
        return None
    with defer_interrupts():
        return pkgutil.resolve_name(f"glife.cli.{COMMANDS[name]}")


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="glife", message="glife %(version)s")
def glife() -> None:
    """Explore, edit and record the Game of Life on the GPU.

    With no command, `glife [SOURCE]` opens the editor. A SOURCE is a pattern file, a zip's member
    such as pack.zip/a.rle, - for standard input, a gallery name, an apgcode, soup:WxH for a
    random soup, or soup:C1:SEED for one of Catagolue's.

    \b
      glife gosper-glider-gun
      glife soup:16384x16384 --run
      glife run acorn -g 5206 -o ash.rle
      glife census soup:1024x1024 --edges wrap
      glife search --soups 1e6 -o life.json
      glife record pulsar --loop -o pulsar.gif

    Add --debug to any command to see an error's traceback.
    """


class _NoticeHandler(logging.Handler):
    """A log handler that prints glife's warnings and other log messages on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        print_to_stderr(f"glife: {record.getMessage()}")


def run_command(arguments: list[str]) -> int:
    """Run a command line, print any error as a short message, and return the exit status."""
    options_end = arguments.index("--") if "--" in arguments else len(arguments)
    debug = "--debug" in arguments[:options_end]
    if debug:
        arguments.remove("--debug")
    notice_handler = _NoticeHandler()
    LOG.addHandler(notice_handler)
    try:
        arguments = _add_default_command(arguments)
        _import_command(arguments[0])  # Import it now, since click prints a blank line on Ctrl+C.
        status = glife.main(arguments, "glife", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except click.ClickException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "glife")
        print_to_stderr(f"glife: error: {error.format_message()}\nSee `{command} --help`.")
        return _USAGE_STATUS
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # Click takes any EOFError for Ctrl+D.
            if debug:
                raise abort.__cause__ from None
            return _report_error(abort.__cause__)
        raise KeyboardInterrupt from None
    except Exception as error:
        if isinstance(error.__context__, KeyboardInterrupt) and isinstance(error, OSError):
            raise KeyboardInterrupt from None  # Click wrote to a terminal that had hung up.
        if debug:
            raise
        return _report_error(error)
    finally:
        LOG.removeHandler(notice_handler)


def _add_default_command(arguments: list[str]) -> list[str]:
    """Insert the default subcommand, "view", if the arguments name none.

    Raise UsageError instead if the first argument looks like a mistyped subcommand.
    """
    if not arguments:
        return ["view"]
    first = arguments[0]
    if first in COMMANDS or first in _TOP_LEVEL_FLAGS:
        return arguments
    if arguments == ["help"]:
        return ["--help"]
    similar = difflib.get_close_matches(first, COMMANDS, n=1, cutoff=_MIN_TYPO_SIMILARITY)
    anagrams = [name for name in COMMANDS if sorted(name) == sorted(first)]
    suggestions = similar + anagrams
    if suggestions and not os.path.lexists(first):
        raise click.UsageError(f"there is no command {first!r}; did you mean {suggestions[0]}?")
    return ["view", *arguments]


def _report_error(error: Exception) -> int:
    """Print an error with what to do about it, and return the exit status for it."""
    if isinstance(error, OSError):
        # Point standard output at nothing, or Python's last flush would report the error again.
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if is_closed_pipe(error):
        return _FAILURE_STATUS
    if isinstance(error, GlifeError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "this computer ran out of memory; use a smaller pattern or a lower --memory"
    elif isinstance(error, OSError):
        message = f"{error.strerror or error}; check the disk, and where the output goes"
    else:
        message = f"a bug in glife ({error!r}); run again with --debug, and please report it"
    print_to_stderr(f"glife: error: {message}")
    return _USAGE_STATUS if isinstance(error, InputError) else _FAILURE_STATUS


@contextlib.contextmanager
def force_exit_on_interrupt() -> Iterator[None]:
    """Make Ctrl+C end the process during the block, even inside a long call to the GL driver.

    Python cannot raise KeyboardInterrupt in such a call, so another thread ends the process. Use
    this only for work that leaves nothing to save or clean up.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    block_ended = threading.Event()

    def exit_on_signal() -> None:
        with reader:
            signal_number = int.from_bytes(reader.recv(1))
            if signal_number in STOP_SIGNALS and not block_ended.wait(_INTERRUPT_GRACE_SECONDS):
                print_to_stderr("glife: interrupted")
                exit_at_once(INTERRUPTED_STATUS)

    threading.Thread(target=exit_on_signal, daemon=True).start()
    previous_wakeup_fd = signal.set_wakeup_fd(writer.fileno())
    try:
        yield
    finally:
        block_ended.set()
        signal.set_wakeup_fd(previous_wakeup_fd)
        writer.close()
