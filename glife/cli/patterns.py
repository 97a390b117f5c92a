"""The commands that list and convert pattern files: `glife patterns` and `glife convert`.

The *gallery* is the library of patterns that come with glife, plus those in the user's folders.
SOURCE names a pattern: a file, a gallery name, an apgcode or a random soup. `options` says how to
load it.
"""

import shutil
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path

import click

from glife import formats
from glife.api import LoadOptions, load_source
from glife.cli.options import check_outputs, json_option, source_options
from glife.cli.output import print_json, print_to_stderr, sanitise
from glife.core.limits import accept_any_footprint
from glife.sources.gallery import GalleryEntry, format_credit, gallery
from glife.system import user_path
from glife.system.outputs import remember_output
from glife.system.text import has_words
from glife.system.zips import is_zip_file, split_member_path

_MAX_DESCRIBED_MATCHES = 8  # A listing of more patterns than this leaves out their descriptions.
_MAX_NAME_COLUMNS = 36  # The greatest width that names are padded to, in characters.
_PIPED_COLUMNS = 100  # The width of the text, in characters, when it does not go to a terminal.
_DESCRIPTION_INDENT = "    "
# glife records which command wrote each output file, so that a command may overwrite only its own
# files. This is the name of `glife convert` in that record.
_CONVERT_COMMAND_NAME = "glife convert"


@click.command("patterns")
@click.argument("words", nargs=-1, metavar="[WORD | ZIP]")
@json_option
def patterns_command(words: tuple[str, ...], as_json: bool) -> None:
    """List the gallery, or search it by name, kind or discoverer, or list a zip's patterns.

    The gallery includes the folders named in the environment variable GLIFE_PATTERNS.
    """
    if words:
        path, folder = split_member_path(user_path(words[0]))
        if is_zip_file(path):
            _list_zip(path, folder, words[1:], as_json)
            return
    entries = gallery(" ".join(words))
    if as_json:
        print_json([asdict(entry) | {"path": str(entry.path)} for entry in entries])
        return
    if not entries:
        print_to_stderr("glife: no pattern matches; `glife patterns` lists them all")
    longest_name = max((len(entry.name) for entry in entries), default=0)
    name_width = min(longest_name, _MAX_NAME_COLUMNS)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_COLUMNS
    for entry in entries:
        print(sanitise(_format_entry(entry, name_width)))
        if len(entries) <= _MAX_DESCRIBED_MATCHES and entry.description:
            wrapped = textwrap.fill(sanitise(entry.description), columns - len(_DESCRIPTION_INDENT))
            print(textwrap.indent(wrapped, _DESCRIPTION_INDENT))


def _list_zip(path: Path, folder: str, words: tuple[str, ...], as_json: bool) -> None:
    """Print the SOURCE of each pattern in a zip whose name has all of `words`, in any case.

    `folder` is the folder or the inner zip to list, or "" for the whole zip.
    """
    names = [
        name
        for name in formats.patterns_in_zip(path)
        if Path(name).is_relative_to(folder) and has_words(name, words)
    ]
    if as_json:
        print_json([{"name": name, "path": f"{path}/{name}"} for name in names])
        return
    if not names:
        print_to_stderr(f"glife: no pattern in {path} matches")
    for name in names:
        print(sanitise(f"{path}/{name}"))


def _format_entry(entry: GalleryEntry, name_width: int) -> str:
    """Return an entry's line in the listing: its name, kind, period, discoverer and year.

    The name is padded to `name_width` characters.
    """
    period = f"p{entry.period}" if entry.period and entry.period > 1 else ""
    return f"{entry.name:{name_width}}  {entry.kind:12} {period:7} {format_credit(entry)}".rstrip()


@click.command("convert", epilog=f"Extensions: {' '.join(formats.WRITE_EXTENSIONS)}")
@click.argument("source")
@click.argument("file")
@source_options
def convert_command(source: str, file: str, options: LoadOptions) -> None:
    """Write SOURCE to FILE, in the format that FILE's extension names."""
    formats.check_extension(file)
    check_outputs(source, [file], _CONVERT_COMMAND_NAME, options.force)
    pattern = load_source(source, options, accept_any_footprint).pattern
    formats.save_pattern(pattern, file, force=options.force)
    remember_output(file, _CONVERT_COMMAND_NAME)
