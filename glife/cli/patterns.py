import shutil
import sys
import textwrap
from dataclasses import asdict

import click

from glife.cli.options import json_option
from glife.cli.output import harmless, print_json, say
from glife.sources.gallery import GalleryEntry, credit_of, gallery

_DESCRIBED = 8  # With no more matches than this, there is room to say what each is.


@click.command("patterns")
@click.argument("words", nargs=-1, metavar="[WORD]")
@json_option
def command(words: tuple[str, ...], as_json: bool) -> None:
    """List the gallery, or search it by name, kind or discoverer.

    The folders named in GLIFE_PATTERNS join the gallery.
    """
    entries = gallery(" ".join(words))
    if as_json:
        print_json([asdict(entry) | {"path": str(entry.path)} for entry in entries])
        return
    if not entries:
        say("glife: no pattern matches; `glife patterns` lists them all")
    width = min(max((len(entry.name) for entry in entries), default=0), 36)
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100
    for entry in entries:
        print(harmless(f"{entry.name:{width}}  {_facts(entry)}".rstrip()))
        if len(entries) <= _DESCRIBED and entry.description:
            print(textwrap.indent(textwrap.fill(harmless(entry.description), columns - 4), "    "))


def _facts(entry: GalleryEntry) -> str:
    period = f"p{entry.period}" if entry.period and entry.period > 1 else ""
    return f"{entry.kind:12} {period:7} {credit_of(entry)}"
