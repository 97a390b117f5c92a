"""PNG, GIF and BMP pictures: a pixel is a cell, and ink is alive."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Snapshot
from glife.core.blocks import require_blocks
from glife.core.limits import MAX_FILE_BYTES
from glife.formats.base import About, Contents, ReadOptions, drawn_frame, rule_line, strips
from glife.system import GlifeError, InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAGIC = re.compile(rb"\x89PNG\r\n\x1a\n|GIF8[79]a|BM[\0-\xff]{13}\0\0\0")

# Our own pictures say which is their ground, since a dense pattern would look like a dark one.
_GROUND_KEY = "glife ground"
_RULE_KEY = "glife rule"
_LEAST_CONTRAST = 24  # Of 255. Less than this is one colour, with noise.
_TINY = 64  # Pixels. A glider with no margin is mostly ink, and so is its rim.


def read(file: Contents, options: ReadOptions) -> Snapshot:
    about = About(file, options)
    shades, ground_is_known = _brightness(about)
    if options.threshold is not None:
        level = 255 * options.threshold
    else:
        level = _natural_level(shades, file)
    if options.size and _is_larger(shades.size, options.size):
        shades = _shrunk(shades, options.size)
    ink = (
        np.asarray(shades) < int(np.ceil(level)) if level > 0 else np.zeros(shades.size[::-1], bool)
    )
    if (not ground_is_known and _has_dark_ground(ink, file, options)) != options.invert:
        np.logical_not(ink, out=ink)
    blocks = Blocks.from_array(ink)
    require_blocks(len(blocks), "the pattern", options.memory)
    return about.placed(blocks, *shades.size)


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    """Black on white."""
    from PIL import Image, PngImagePlugin

    frame = drawn_frame(pattern)
    if _is_over_the_limit(frame.width, frame.height, depth=1):
        raise InputError(
            f"{frame.width:,} x {frame.height:,} pixels are over the limit of 1 GiB for an "
            "unpacked picture; write .rle or .mc"
        )
    rows = b"".join((~np.packbits(cells, axis=1)).tobytes() for cells in strips(pattern, frame))
    about = PngImagePlugin.PngInfo()
    about.add_text(_GROUND_KEY, "white")
    if rule := rule_line(pattern, ""):
        about.add_text(_RULE_KEY, rule.decode().strip())
    image = Image.frombytes("1", (frame.width, frame.height), rows)
    image.save(png := io.BytesIO(), "PNG", pnginfo=about)
    yield png.getvalue()


def _brightness(about: About) -> tuple["Image", bool]:
    """The picture in greys, and whether its ground is known to be the light one.

    `about` is given any rule that the picture carries.
    """
    from PIL import BmpImagePlugin, GifImagePlugin, Image, PngImagePlugin

    file, options = about.file, about.options
    data, where = file.data, file.where
    # Image.open has a lower size limit than ours, which can only be changed for the whole program.
    kinds: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
        b"B": BmpImagePlugin.BmpImageFile,
        b"G": GifImagePlugin.GifImageFile,
        b"\x89": PngImagePlugin.PngImageFile,
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            image = kinds[data[:1]](io.BytesIO(data))
            _require_size(image, where, options)
            about.set_rule(str(image.info.get(_RULE_KEY, "")), where)
            if getattr(image, "is_animated", False):
                file.tell(f"{where} is an animation; its first frame was read")
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale.
                return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)), False
            if image.has_transparency_data:
                return _flattened(image.convert("RGBA"), options)
            return image.convert("L"), image.info.get(_GROUND_KEY) == "white"
    except (GlifeError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{where} is over the size limit for a picture; shrink it") from error
    except Exception as error:  # Pillow's decoders have no common error.
        raise InputError(f"{where} is a damaged picture ({error}); save it again") from error


def _require_size(image: "Image", where: str, options: ReadOptions) -> None:
    size = f"{where} is {image.width:,} x {image.height:,} pixels"
    depth = 1 if image.mode in ("1", "L", "P") and not image.has_transparency_data else 4
    if _is_over_the_limit(image.width, image.height, depth):
        raise InputError(f"{size}, over the limit of 1 GiB for an unpacked file; shrink it")
    if options.scale and not options.size:
        raise InputError("--scale shrinks a picture to fit --size; give that too")
    if options.size and _is_larger(image.size, options.size) and not options.scale:
        width, height = options.size
        raise InputError(
            f"{size}, too big for a board of {width:,} x {height:,}; give a larger --size, or "
            "--scale to shrink it"
        )


def _is_over_the_limit(width: int, height: int, depth: int) -> bool:
    """Whether Pillow would need too much memory, with its 8 bytes for each row's pointer."""
    return (width * depth + 8) * height > MAX_FILE_BYTES + 2**20


def _flattened(image: "Image", options: ReadOptions) -> tuple["Image", bool]:
    """Ink of any colour on a clear ground becomes dark on white."""
    from PIL import Image, ImageChops

    greys, alpha = image.convert("L"), image.getchannel("A")
    clear = np.asarray(alpha) < 128
    if not clear.any():
        return greys, False
    solid = np.flatnonzero(greys.histogram(alpha.point(lambda value: 255 * (value >= 128))))
    all_light = not len(solid) or solid[0] >= 128
    one_colour = not len(solid) or solid[-1] - solid[0] < _LEAST_CONTRAST
    if options.threshold is None and (one_colour or all_light or clear.mean() > 0.5):
        return ImageChops.invert(alpha), True
    if all_light:
        greys = ImageChops.invert(greys)
    flat = Image.composite(greys, Image.new("L", image.size, 255), alpha)
    return flat, bool(all_light or _rim(clear).mean() > 0.5)


def _natural_level(shades: "Image", file: Contents) -> float:
    """Halfway from the darkest shade to the lightest, so that pale ink counts too."""
    present = np.flatnonzero(shades.histogram())
    darkest, lightest = int(present[0]), int(present[-1])
    is_drawn = len(present) == 2 or lightest - darkest >= _LEAST_CONTRAST
    level = (darkest + lightest) / 2 if is_drawn else 255 / 2
    if len(present) > 2:
        file.tell(f"{file.where} has several shades, parted at {level / 255:.2f}; see --threshold")
    return level


def _is_larger(size: tuple[int, int], board: tuple[int, int]) -> bool:
    return size[0] > board[0] or size[1] > board[1]


def _shrunk(shades: "Image", board: tuple[int, int]) -> "Image":
    from PIL import Image

    ratio = min(board[0] / shades.width, board[1] / shades.height)
    width, height = (max(1, round(side * ratio)) for side in shades.size)
    return shades.resize((width, height), Image.Resampling.BOX)


def _has_dark_ground(dark: NDArray[np.bool_], file: Contents, options: ReadOptions) -> bool:
    if 2 * np.count_nonzero(dark) <= dark.size:
        return False
    is_dark = bool(_rim(dark).mean() > (0.75 if dark.size < _TINY else 0.6))
    if not options.invert:
        taken = "light pixels on a dark ground" if is_dark else "dark pixels, though most are dark,"
        file.tell(f"in {file.where}, the {taken} were read as live cells; --invert swaps them")
    return is_dark


def _rim(pixels: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.concatenate([pixels[0], pixels[-1], pixels[1:-1, 0], pixels[1:-1, -1]])
