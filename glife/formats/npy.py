"""Reading and writing numpy's .npy files, which hold a 2-D array that is indexed [y, x]."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from glife.core import Blocks, Snapshot
from glife.core.blocks import require_block_memory
from glife.core.limits import MAX_FILE_BYTES
from glife.core.planes import as_states, from_states
from glife.core.rule import has_history
from glife.formats.base import InputFile, ReadOptions
from glife.formats.header import PatternBuilder
from glife.formats.scanning import iter_strips, rect_to_write
from glife.system import InputError

MAGIC = b"\x93NUMPY"  # The first bytes of every .npy file.


def read(file: InputFile, options: ReadOptions) -> Snapshot:
    """Read a .npy file as a pattern.

    Under a two-state rule, the array holds 0 for dead cells and any one other value for live cells.
    Under a multistate rule, it holds the cells' states.
    """
    array = _view_array(file.data, file.display_name)
    height, width = array.shape
    builder = PatternBuilder(file, options)
    rule = builder.resolve_rule().rule
    highest = array.max(initial=0)
    # Under a History rule, one value that is no state still marks the live cells.
    is_mask = has_history(rule) and highest >= rule.states
    if builder.is_multistate and not is_mask:
        states = from_states(as_states(array, file.display_name))
        builder.check_states({states.max_state}, file.display_name)
        require_block_memory(len(states) * len(states.planes()), "the pattern", options.memory)
        return builder.build_at_default_corner(states, width, height)
    # Any one value will do for the live cells, such as a picture's 255.
    live_count = np.count_nonzero(array == highest) if highest > 0 else 0
    if np.count_nonzero(array) != live_count:
        raise InputError(
            f"{file.display_name} holds values other than 0 and 1; save a test such as "
            "`array > 0`, or if they are states, give their --rule"
        )
    blocks = Blocks.from_array(array)
    require_block_memory(len(blocks), "the pattern", options.memory)
    return builder.build_at_default_corner(blocks, width, height)


def _view_array(data: bytes, display_name: str) -> NDArray[Any]:
    """Return the file's array as a view of `data`.

    `np.load` is avoided, since it would allocate whatever size a damaged header claims.
    `display_name` is what messages call the file.
    """
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            if npy_format.read_magic(stream) == (1, 0):
                shape, is_fortran_order, dtype = npy_format.read_array_header_1_0(stream)
            else:
                shape, is_fortran_order, dtype = npy_format.read_array_header_2_0(stream)
    except Exception as error:  # The header is Python source, and fails in all of Python's ways.
        raise InputError(
            f"{display_name} is a damaged .npy file; save it again with np.save"
        ) from error
    if len(shape) != 2 or dtype.kind not in "biuf" or min(shape) < 0:
        raise InputError(
            f"{display_name} holds a {len(shape)}-D array of {dtype.name}; "
            "save a 2-D array of 0 and 1"
        )
    height, width = map(int, shape)
    byte_count = height * width * dtype.itemsize
    if max(byte_count, height, width) > MAX_FILE_BYTES:
        raise InputError(
            f"{display_name} holds an array that is over the limit of 1 GiB for a pattern file"
        )
    if byte_count > len(data) - stream.tell():
        raise InputError(f"{display_name} stops before the end of its {width:,} x {height:,} cells")
    flat = np.frombuffer(data, dtype, height * width, stream.tell())
    return flat.reshape((height, width), order="F" if is_fortran_order else "C")


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as a .npy file of uint8 states.

    `rule_file_text` is ignored, since this format cannot embed a Golly .rule file.
    """
    frame = rect_to_write(pattern)
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": (frame.height, frame.width)}
    npy_format.write_array_header_1_0(header, fields)
    yield header.getvalue()
    for states in iter_strips(pattern, frame):
        yield states.tobytes()
