"""numpy's .npy: a 2-D array, indexed [y, x]."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from glife.core import Blocks, Snapshot
from glife.core.blocks import require_blocks
from glife.core.limits import MAX_FILE_BYTES
from glife.core.planes import as_states, from_states
from glife.core.rule import has_history
from glife.formats.base import About, Contents, ReadOptions, drawn_frame, strips
from glife.system import InputError

MAGIC = b"\x93NUMPY"


def read(file: Contents, options: ReadOptions) -> Snapshot:
    cells = _array(file.data, file.where)
    about = About(file, options)
    rule = about.spelled().rule
    # Under a History rule, one value that is no state is still a picture's ink.
    is_ink = has_history(rule) and cells.max(initial=0) >= rule.states
    if about.has_many_states and not is_ink:
        states = from_states(as_states(cells, file.where))
        about.check_states({states.highest}, file.where)
        require_blocks(len(states) * len(states.planes()), "the pattern", options.memory)
        return about.placed(states, cells.shape[1], cells.shape[0])
    alive = cells.max(initial=0)  # Any one value will do, such as a picture's 255.
    if np.count_nonzero(cells) != (np.count_nonzero(cells == alive) if alive > 0 else 0):
        raise InputError(
            f"{file.where} holds values other than 0 and 1; save a test such as `array > 0`, "
            "or if they are states, give their --rule"
        )
    blocks = Blocks.from_array(cells)
    require_blocks(len(blocks), "the pattern", options.memory)
    return about.placed(blocks, cells.shape[1], cells.shape[0])


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    frame = drawn_frame(pattern)
    about = {"descr": "|u1", "fortran_order": False, "shape": (frame.height, frame.width)}
    npy.write_array_header_1_0(header := io.BytesIO(), about)
    yield header.getvalue()
    for cells in strips(pattern, frame):
        yield cells.tobytes()


def _array(data: bytes, where: str) -> NDArray[Any]:
    """A view of the data. np.load would first take whatever memory the header asks for."""
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            old = npy.read_magic(stream) == (1, 0)
            header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
            shape, by_columns, dtype = header(stream)
    except Exception as error:  # The header is Python source, and fails in all of Python's ways.
        raise InputError(f"{where} is a damaged .npy file; save it again with np.save") from error
    if len(shape) != 2 or dtype.kind not in "biuf" or min(shape) < 0:
        raise InputError(
            f"{where} holds a {len(shape)}-D array of {dtype.name}; save a 2-D array of 0 and 1"
        )
    height, width = map(int, shape)
    if max(height * width * dtype.itemsize, height, width) > MAX_FILE_BYTES:
        raise InputError(
            f"{where} holds an array that is over the limit of 1 GiB for a pattern file"
        )
    if height * width * dtype.itemsize > len(data) - stream.tell():
        raise InputError(f"{where} stops before the end of its {width:,} x {height:,} cells")
    flat = np.frombuffer(data, dtype, height * width, stream.tell())
    return flat.reshape((height, width), order="F" if by_columns else "C")
