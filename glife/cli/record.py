"""The `glife record` command, which saves a video, an animation or pictures of a pattern.

`shot_options` are the options that decide what the recording shows, from --generations to
--counter. SOURCE names a pattern: a file, a gallery name, an apgcode or a random soup. `options`
says how to load it.
"""

from typing import Any

import click

from glife.api import LoadOptions
from glife.cli.options import (
    COUNT,
    POSITIVE_COUNT,
    engine_options,
    exposure_option,
    hexagons_option,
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
    help="The file to write: a .gif, an .mp4, one .png, or numbered frames like frame-%04d.png.",
)
@click.option(
    "-g",
    "--generations",
    type=COUNT,
    help="Generations to record. [default: chosen to suit the pattern]",
)
@click.option("--start", type=COUNT, help="The generation in the first frame.")
@click.option("--step", type=POSITIVE_COUNT, help="Generations from one frame to the next.")
@click.option(
    "--fps", type=float, metavar="N", help="Frames a second. [default: 20 for a GIF, else 30]"
)
@click.option(
    "--region",
    metavar="X,Y,W,H",
    help="The rectangle of cells in view. [default: all that the pattern covers during the run]",
)
@click.option("--frame", metavar="WxH", help="The size of each frame, in pixels.")
@click.option("--cell", type=float, metavar="PX", help="The width of a cell, in pixels.")
@click.option(
    "--zoom-to", metavar="X,Y,W,H", help="Pan and zoom from --region to this rectangle of cells."
)
@click.option("--follow", is_flag=True, help="Keep a moving or growing pattern in view.")
@click.option("--loop", is_flag=True, help="Record exactly one period, so that it loops.")
@click.option(
    "--script",
    metavar="FILE",
    help="Take the camera, the timing and the labels from a TOML script.",
)
@click.option(
    "--no-viewer-script",
    "viewer_script",
    flag_value=False,
    default=True,
    help="Ignore a LifeViewer script, and the editor's keyframes and labels, in the comments.",
)
@theme_option
@exposure_option
@click.option(
    "--grid/--no-grid",
    default=None,
    help="Draw grid lines, where cells are large enough. [default: as the script says, else no]",
)
@hexagons_option
@click.option(
    "--counter/--no-counter",
    default=None,
    help="Show the generation and the population. [default: as the script says, else no]",
)
@engine_options
@source_options
def command(source: str, output: str, options: LoadOptions, **shot_options: Any) -> None:
    """Record SOURCE as a video, an animation or pictures.

    This needs no window. There is a frame every --step generations, from --start up to but not
    including --start plus --generations. A single picture shows that final generation instead.
    """
    destination = Destination(user_path(output), "glife record", options.force)
    with progress_bar() as bar:
        recording = record_source(source, destination, ShotOptions(**shot_options), options, bar)
    width, height = recording.size
    summary = f"Wrote {recording.path}: {width} x {height}"
    if recording.frames > 1:
        summary += f", {recording.frames:,} frames at {recording.fps:.4g} a second"
    print_summary(f"{summary}.")
