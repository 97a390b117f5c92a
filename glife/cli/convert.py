from typing import Any

import click

from glife import formats
from glife.api import load
from glife.cli.options import source_options
from glife.system import require_writable


@click.command("convert", epilog=f"Extensions: {' '.join(formats.WRITE_EXTENSIONS)}")
@click.argument("source")
@click.argument("file")
@source_options
def command(source: str, file: str, **options: Any) -> None:
    """Write SOURCE to FILE, in the format of its extension."""
    formats.check_extension(file)
    require_writable(file)
    load(source, **options).save(file)
