"""Reading PNG, GIF and BMP pictures, and writing PNG, with one pixel for each cell.

*Ink* is whatever differs from the picture's background, and is read as live cells. `greys` is the
picture in 8-bit greyscale. The *board* is the bounded grid, in cells, that `options.size` asks for.
A `builder` holds the file and the options, and collects the pattern's rule.
"""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Snapshot
from glife.core.blocks import require_block_memory
from glife.core.limits import MAX_FILE_BYTES
from glife.formats.base import InputFile, ReadOptions, too_large_error
from glife.formats.header import PatternBuilder, format_rule_line
from glife.formats.scanning import iter_strips, rect_to_write
from glife.system import GlifeError, InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAGIC = re.compile(rb"\x89PNG\r\n\x1a\n|GIF8[79]a|BM[\0-\xff]{13}\0\0\0")  # PNG, GIF or BMP.

# The keys of the PNG text chunks in which glife stores the background colour and the rule. Without
# the first, a mostly live pattern would be mistaken for light ink on a dark background.
_BACKGROUND_KEY = "glife ground"
_RULE_KEY = "glife rule"

_WHITE = 255
_MID_GREY = 128
_MIN_OPAQUE_ALPHA = 128
_MIN_CONTRAST = 24  # Grey levels that differ by less are taken for one colour with noise.

# The fraction of the outermost pixels that must be dark for the background to count as dark. It is
# higher for a tiny picture, such as a glider with no margin, whose border is mostly ink.
_MIN_DARK_BORDER_FRACTION = 0.6
_MIN_DARK_BORDER_FRACTION_IF_TINY = 0.75
_TINY_PIXELS = 64  # A picture with fewer pixels than this in all is tiny.

_ROW_POINTER_BYTES = 8  # Pillow keeps a pointer for each row.
# The most memory that a decoded picture may take. The extra MiB is for the row pointers of a square
# picture whose pixels alone reach the limit on a file's size.
_MAX_IMAGE_BYTES = MAX_FILE_BYTES + 2**20


def read(file: InputFile, options: ReadOptions) -> Snapshot:
    """Read a picture whose first bytes match `MAGIC`."""
    builder = PatternBuilder(file, options)
    greys, is_background_known = _load_greyscale(builder)
    if options.threshold is not None:
        threshold = _WHITE * options.threshold
    else:
        threshold = _automatic_threshold(greys, file)
    if options.size and _is_larger(greys.size, options.size):
        greys = _shrink_to_fit(greys, options.size)
    if threshold > 0:
        ink = np.asarray(greys) < int(np.ceil(threshold))
    else:
        ink = np.zeros((greys.height, greys.width), bool)
    is_background_dark = not is_background_known and _has_dark_background(ink, file, options)
    if is_background_dark != options.invert:
        np.logical_not(ink, out=ink)
    blocks = Blocks.from_array(ink)
    require_block_memory(len(blocks), "the pattern", options.memory)
    return builder.build_at_default_corner(blocks, greys.width, greys.height)


def _load_greyscale(builder: PatternBuilder) -> tuple["Image", bool]:
    """Decode `builder.file`. Return the greys, and whether the background is known to be light.

    Any rule that is stored in the picture is set on the builder.
    """
    from PIL import BmpImagePlugin, GifImagePlugin, Image, PngImagePlugin

    file = builder.file
    display_name = file.display_name
    # Image.open has a lower size limit than ours, which can only be changed for the whole program.
    openers_by_first_byte: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
        b"B": BmpImagePlugin.BmpImageFile,
        b"G": GifImagePlugin.GifImageFile,
        b"\x89": PngImagePlugin.PngImageFile,
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            image = openers_by_first_byte[file.data[:1]](io.BytesIO(file.data))
            _check_size(image, display_name, builder.options)
            builder.set_rule(str(image.info.get(_RULE_KEY, "")), display_name)
            if getattr(image, "is_animated", False):
                file.warn(f"{display_name} is an animation; its first frame was read")
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale.
                return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)), False
            if image.has_transparency_data:
                return _flatten_transparency(image.convert("RGBA"), builder.options)
            return image.convert("L"), image.info.get(_BACKGROUND_KEY) == "white"
    except (GlifeError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{display_name} is over the size limit for a picture; shrink it"
        ) from error
    except Exception as error:  # Pillow's decoders have no common error.
        raise InputError(f"{display_name} is a damaged picture ({error}); save it again") from error


def _check_size(image: "Image", display_name: str, options: ReadOptions) -> None:
    """Refuse a picture that is too large to decode, or larger than `options.size` unless scaled."""
    size = f"{display_name} is {image.width:,} x {image.height:,} pixels"
    is_one_channel = image.mode in ("1", "L", "P") and not image.has_transparency_data
    if _is_over_memory_limit(image.width, image.height, 1 if is_one_channel else 4):
        raise InputError(
            f"{size}, over the limit of 1 GiB for a picture after decompression; shrink it"
        )
    max_bytes = options.max_unpacked_bytes
    if max_bytes and image.width * image.height * (1 if is_one_channel else 4) > max_bytes:
        raise too_large_error(display_name, max_bytes)
    if options.scale and not options.size:
        raise InputError("--scale shrinks a picture to fit --size; give that too")
    if options.size and _is_larger(image.size, options.size) and not options.scale:
        width, height = options.size
        raise InputError(
            f"{size}, too big for a board of {width:,} x {height:,}; give a larger --size, or "
            "--scale to shrink it"
        )


def _is_over_memory_limit(width: int, height: int, bytes_per_pixel: int) -> bool:
    """Return whether a decoded picture of this size would take more than `_MAX_IMAGE_BYTES`."""
    return (width * bytes_per_pixel + _ROW_POINTER_BYTES) * height > _MAX_IMAGE_BYTES


def _flatten_transparency(image: "Image", options: ReadOptions) -> tuple["Image", bool]:
    """Turn ink of any colour on a transparent background into dark on white.

    Return the greys, and whether the background is known to be light.
    """
    from PIL import Image, ImageChops

    greys = image.convert("L")
    alpha = image.getchannel("A")
    is_transparent = np.asarray(alpha) < _MIN_OPAQUE_ALPHA
    if not is_transparent.any():
        return greys, False
    opaque_mask = alpha.point(lambda value: _WHITE if value >= _MIN_OPAQUE_ALPHA else 0)
    opaque_greys = np.flatnonzero(greys.histogram(opaque_mask))
    is_all_light = not len(opaque_greys) or opaque_greys[0] >= _MID_GREY
    is_one_colour = not len(opaque_greys) or opaque_greys[-1] - opaque_greys[0] < _MIN_CONTRAST
    if options.threshold is None and (is_one_colour or is_all_light or is_transparent.mean() > 0.5):
        return ImageChops.invert(alpha), True
    if is_all_light:
        greys = ImageChops.invert(greys)
    on_white = Image.composite(greys, Image.new("L", image.size, _WHITE), alpha)
    return on_white, bool(is_all_light or _border(is_transparent).mean() > 0.5)


def _automatic_threshold(greys: "Image", file: InputFile) -> float:
    """Return the grey halfway from the darkest to the lightest, so that pale ink counts too."""
    present = np.flatnonzero(greys.histogram())
    darkest = int(present[0])
    lightest = int(present[-1])
    has_ink = len(present) == 2 or lightest - darkest >= _MIN_CONTRAST
    threshold = (darkest + lightest) / 2 if has_ink else _WHITE / 2
    if len(present) > 2:
        file.warn(
            f"{file.display_name} has several shades, split into dark and light at "
            f"{threshold / _WHITE:.2f}; see --threshold"
        )
    return threshold


def _is_larger(picture_size: tuple[int, int], board_size: tuple[int, int]) -> bool:
    """Return whether the picture is wider or taller than the board. A size is (width, height)."""
    return picture_size[0] > board_size[0] or picture_size[1] > board_size[1]


def _shrink_to_fit(greys: "Image", board_size: tuple[int, int]) -> "Image":
    """Shrink the picture to fit the board's width and height, keeping its aspect ratio."""
    from PIL import Image

    ratio = min(board_size[0] / greys.width, board_size[1] / greys.height)
    width, height = (max(1, round(side * ratio)) for side in greys.size)
    return greys.resize((width, height), Image.Resampling.BOX)


def _has_dark_background(is_dark: NDArray[np.bool_], file: InputFile, options: ReadOptions) -> bool:
    """Return whether both the picture and its border are mostly dark.

    `is_dark` has an entry for each pixel. A mostly dark picture is ambiguous, so a warning says
    which pixels were read as live cells.
    """
    if 2 * np.count_nonzero(is_dark) <= is_dark.size:
        return False
    is_tiny = is_dark.size < _TINY_PIXELS
    min_fraction = _MIN_DARK_BORDER_FRACTION_IF_TINY if is_tiny else _MIN_DARK_BORDER_FRACTION
    is_border_dark = bool(_border(is_dark).mean() > min_fraction)
    if not options.invert:
        if is_border_dark:
            ink = "light pixels on a dark background"
        else:
            ink = "dark pixels, though most are dark,"
        file.warn(f"in {file.display_name}, the {ink} were read as live cells; --invert swaps them")
    return is_border_dark


def _border(pixels: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the outermost pixels, in one flat array."""
    return np.concatenate([pixels[0], pixels[-1], pixels[1:-1, 0], pixels[1:-1, -1]])


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as a PNG in black on white.

    `rule_file_text` is ignored, since this format cannot embed a Golly .rule file.
    """
    from PIL import Image, PngImagePlugin

    frame = rect_to_write(pattern)
    if _is_over_memory_limit(frame.width, frame.height, bytes_per_pixel=1):
        raise InputError(
            f"{frame.width:,} x {frame.height:,} pixels are over the limit of 1 GiB for a "
            "picture after decompression; write .rle or .mc"
        )
    strips = (~np.packbits(cells, axis=1) for cells in iter_strips(pattern, frame))
    rows = b"".join(strip.tobytes() for strip in strips)
    text_chunks = PngImagePlugin.PngInfo()
    text_chunks.add_text(_BACKGROUND_KEY, "white")
    if rule := format_rule_line(pattern, ""):
        text_chunks.add_text(_RULE_KEY, rule.decode().strip())
    png = io.BytesIO()
    Image.frombytes("1", (frame.width, frame.height), rows).save(png, "PNG", pnginfo=text_chunks)
    yield png.getvalue()
