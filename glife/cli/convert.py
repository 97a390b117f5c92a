from typing import Any

import click

from glife import formats
from glife.api import load, snapshot_of
from glife.cli.options import check_outputs, source_options
from glife.system.outputs import remember_output

_WRITER = "glife convert"


@click.command("convert", epilog=f"Extensions: {' '.join(formats.WRITE_EXTENSIONS)}")
@click.argument("source")
@click.argument("file")
@source_options
def command(source: str, file: str, **options: Any) -> None:
    """Write SOURCE to FILE, in the format of its extension."""
    formats.check_extension(file)
    check_outputs(source, [file], _WRITER, options["force"])
    formats.save_pattern(snapshot_of(load(source, **options)), file, force=options["force"])
    remember_output(file, _WRITER)
