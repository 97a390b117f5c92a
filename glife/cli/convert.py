import click

from glife import formats
from glife.api import LoadOptions, load_source
from glife.cli.options import check_outputs, source_options
from glife.core.limits import any_room
from glife.system.outputs import remember_output

_WRITER = "glife convert"


@click.command("convert", epilog=f"Extensions: {' '.join(formats.WRITE_EXTENSIONS)}")
@click.argument("source")
@click.argument("file")
@source_options
def command(source: str, file: str, options: LoadOptions) -> None:
    """Write SOURCE to FILE, in the format of its extension."""
    formats.check_extension(file)
    check_outputs(source, [file], _WRITER, options.force)
    pattern = load_source(source, options, any_room).pattern
    formats.save_pattern(pattern, file, force=options.force)
    remember_output(file, _WRITER)
