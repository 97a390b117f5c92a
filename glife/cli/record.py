"""The `record` command, which films a pattern without a window."""

from typing import Any

import click

from glife.api import LoadOptions
from glife.cli.options import (
    COUNT,
    POSITIVE,
    engine_option,
    exposure_option,
    source_options,
    theme_option,
)
from glife.cli.output import print_summary, progress_bar
from glife.recording import Destination, ShotOptions, record_source
from glife.system import user_path


@click.command("record")
@click.argument("source")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="A .gif, an .mp4, a .png still, or numbered frames like frame-%04d.png.",
)
@click.option("-g", "--generations", type=COUNT, help="How far. [default: to suit the pattern]")
@click.option("--start", type=COUNT, help="The first frame's generation.")
@click.option("--step", type=POSITIVE, help="Generations from one frame to the next.")
@click.option("--fps", type=float, metavar="N", help="[default: 20 for a GIF, else 30]")
@click.option("--region", metavar="X,Y,W,H", help="The cells in view. [default: the whole run]")
@click.option("--frame", metavar="WxH", help="The picture's size, in pixels.")
@click.option("--cell", type=float, metavar="PX", help="Pixels to a cell.")
@click.option("--zoom-to", metavar="X,Y,W,H", help="Glide from --region to these cells.")
@click.option("--follow", is_flag=True, help="Keep a moving or growing pattern in frame.")
@click.option("--loop", is_flag=True, help="Record exactly one period, so that it loops.")
@click.option("--script", metavar="F.toml", help="Take the camera, the time and labels from it.")
@click.option(
    "--no-viewer-script",
    "viewer_script",
    flag_value=False,
    default=True,
    help="Ignore a LifeViewer script in the pattern's comments.",
)
@theme_option
@exposure_option
@click.option("--grid", is_flag=True, help="Draw grid lines, where cells are large enough.")
@click.option("--counter", is_flag=True, help="Show the generation and the population.")
@engine_option
@source_options
def command(source: str, output: str, options: LoadOptions, **shot: Any) -> None:
    """Film SOURCE without a window.

    Frames show generations start, start + step, ... below start + g. A still shows start + g.
    """
    destination = Destination(user_path(output), "glife record", options.force)
    with progress_bar() as bar:
        made = record_source(source, destination, ShotOptions(**shot), options, bar)
    length = f", {made.frames:,} frames at {made.fps:.4g} a second" if made.frames > 1 else ""
    print_summary(f"Wrote {made.path}: {made.size[0]} x {made.size[1]}{length}.")
