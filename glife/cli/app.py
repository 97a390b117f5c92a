"""The `glife` command: choosing a subcommand, and turning errors into messages and exit codes."""

import contextlib
import difflib
import importlib
import logging
import os
import sys

import click

from glife.cli.output import say
from glife.system import LOG, GlifeError, InputError, interrupts_held
from glife.system.files import is_closed_pipe

_GROUP_FLAGS = ("-h", "--help", "--version")
COMMANDS = (
    *("view", "run", "record", "convert", "identify", "census", "patterns", "doctor", "bench"),
    *("host", "join", "duel"),
)


class _Commands(click.Group):
    """Each is imported only when it is wanted, for a quicker start."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _imported(cmd_name)


def _imported(name: str) -> click.Command | None:
    with interrupts_held():
        return importlib.import_module(f"glife.cli.{name}").command if name in COMMANDS else None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="glife", message="glife %(version)s")
def glife() -> None:
    """Explore, edit and record the Game of Life on the GPU.

    With no command, `glife [SOURCE]` opens the window. A SOURCE is a pattern file, - for standard
    input, a gallery name, an apgcode, or soup:WxH.

    \b
      glife gosper-glider-gun
      glife soup:16384x16384 --run
      glife run acorn -g 5206 -o ash.rle
      glife census soup:1024x1024 --edges wrap
      glife record pulsar --loop -o pulsar.gif

    Add --debug to any command to see an error's traceback.
    """


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"glife: {record.getMessage()}")


def run_command(words: list[str]) -> int:
    """Gives the exit status."""
    options_end = words.index("--") if "--" in words else len(words)
    if debug := "--debug" in words[:options_end]:
        words.remove("--debug")
    LOG.addHandler(notices := _Notices())
    try:
        words = _with_command(words)
        _imported(words[0])  # Here, since click answers Ctrl+C with a blank line.
        status = glife.main(words, "glife", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except click.ClickException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "glife")
        say(f"glife: error: {error.format_message()}\nSee `{command} --help`.")
        return 2
    except click.Abort as abort:
        if isinstance(abort.__cause__, EOFError):  # Click takes any of these for Ctrl+D.
            if debug:
                raise abort.__cause__ from None
            return _report(abort.__cause__)
        raise KeyboardInterrupt from None
    except Exception as error:
        if isinstance(error.__context__, KeyboardInterrupt) and isinstance(error, OSError):
            raise KeyboardInterrupt from None  # Click wrote to a terminal that had hung up.
        if debug:
            raise
        return _report(error)
    finally:
        LOG.removeHandler(notices)


def _with_command(words: list[str]) -> list[str]:
    if words and (words[0] in COMMANDS or words[0] in _GROUP_FLAGS):
        return words
    if words == ["help"]:
        return ["--help"]
    near = difflib.get_close_matches(words[0], COMMANDS, 1, 0.75) if words else []
    near += [name for name in COMMANDS if words and sorted(name) == sorted(words[0])]
    if near and not os.path.lexists(words[0]):
        raise click.UsageError(f"there is no command {words[0]!r}; did you mean {near[0]}?")
    return ["view", *words]


def _report(error: Exception) -> int:
    if isinstance(error, OSError):
        with contextlib.suppress(OSError):  # Or Python's last flush would complain as well.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if is_closed_pipe(error):
        return 1
    if isinstance(error, GlifeError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "this computer ran out of memory; use a smaller pattern or a lower --memory"
    elif isinstance(error, OSError):
        message = f"{error.strerror or error}; check the disk, and where the output goes"
    else:
        message = f"a fault in glife ({error!r}); run again with --debug, and please report it"
    say(f"glife: error: {message}")
    return 2 if isinstance(error, InputError) else 1
