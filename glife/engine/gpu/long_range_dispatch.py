"""Issue the draws that step some tiles by one generation of a long-range rule.

A *portion* is the tiles that are stepped together. Its rows pass through these shaders, by way of
*scratch* textures that each hold a list:

    pool -> gather -> terms -> column_sums -> conditions -> step -> pool

*Work* is the measure of a draw's cost that long_range_program.py defines.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from glife.core import Topology
from glife.core.limits import format_bytes
from glife.engine.gpu.long_range_columns import Portion
from glife.engine.gpu.long_range_program import (
    MAX_TERMS,
    MAX_UNIFORM_LIMITS,
    SEGMENT_ROWS,
    TILE_WORDS,
    LongRangeProgram,
)
from glife.engine.gpu.pool import TilePool
from glife.engine.gpu.table import TILE
from glife.gl import Device, LayeredTexture, Surface
from glife.gl.shader import Defines
from glife.gl.surfaces import LIST_WIDTH, list_size
from glife.system import CapacityError

# The scratch textures get this fraction of the memory budget, up to the maximum.
_SCRATCH_FRACTION = 1 / 4
_MAX_SCRATCH_BYTES = 2**27
# The most work in a draw. A slow GPU takes about a tenth of a second, which is far from any
# driver's watchdog. A software renderer takes a few milliseconds, and its lists stay in the cache.
_MAX_GPU_DRAW_WORK = 2**26
_MAX_SOFTWARE_DRAW_WORK = 2**21
_MIN_DRAW_WORK_PER_WORD = 16  # That of the draws that add no terms.
# However slow its draws, a portion may be this many lead-ins long, so that most rows are of use.
_LEAD_INS_ALLOWED = 4

_GROUP_SHIFT = 4  # A prefix sum adds rows in groups of 2^4, which are segments.
_SINGLE_GROUP_SHIFT = 6  # It takes up to 2^6 rows as one group, which saves two draws.
_MATCH_LAYERS = 8  # The outputs of conditions.frag.
_TEXEL_BYTES = 16
# Texels that are added to each line of a scratch texture. At a width that is a power of two, the
# lines would compete for one cache set.
_PADDING_TEXELS = 4


def scratch_allowance(budget: int) -> int:
    """Return the bytes of a memory budget that are kept for the scratch textures."""
    return min(int(budget * _SCRATCH_FRACTION), _MAX_SCRATCH_BYTES)


def max_portion_rows(device: Device, program: LongRangeProgram, budget: int) -> int:
    """Return the most rows in a portion, or raise CapacityError if not even one tile fits."""
    row_bytes = _scratch_bytes_per_row(program)
    fitting = scratch_allowance(budget) // row_bytes
    fewest = program.lead_in_rows + TILE
    if fitting < fewest:
        needed = format_bytes(int(fewest * row_bytes / _SCRATCH_FRACTION))
        raise CapacityError(
            f"a rule of range {program.family.neighbourhood.range} needs {needed} on the GPU, "
            f"but the memory budget is {format_bytes(budget)}; raise it with --memory"
        )
    row_words = program.class_count * program.bitmap_words
    addressable = LIST_WIDTH * (device.max_texture_side - 1) // row_words
    work_per_word = max(_MIN_DRAW_WORK_PER_WORD, *(group.work for group in program.term_groups))
    quick = max_draw_work(device) // (TILE_WORDS * work_per_word)
    return min(fitting, addressable, max(quick, _LEAD_INS_ALLOWED * program.lead_in_rows, fewest))


def max_draw_work(device: Device) -> int:
    """Return the work that one draw should not exceed."""
    return _MAX_SOFTWARE_DRAW_WORK if device.is_software else _MAX_GPU_DRAW_WORK


def shader_defines(program: LongRangeProgram, topology: Topology) -> dict[str, Defines]:
    """Return the #defines that a rule and a board give to each shader in shaders/long_range/."""
    planes = program.family.plane_count
    states: Defines = {
        "PLANES": planes,
        "EACH_PLANE": _each_number(planes),
        "CYCLIC": int(program.is_cyclic),
    }
    fields = {"FIELD_BITS": program.field_bits}
    limit_count = len(program.limits[0])
    uniform_limits = limit_count if limit_count <= MAX_UNIFORM_LIMITS else 0
    return {
        "gather": {
            **states,
            "TORUS": int(topology.kind == "torus"),
            "BITMAP_WORDS": program.bitmap_words,
            "CLASSES": program.class_count,
        },
        "terms": {**fields, **states} if program.is_cyclic else fields,
        "column_sums": fields,
        "conditions": {
            **fields,
            "RUNNING": int(program.strides[-1:] == (1,)),
            "LIMITS": uniform_limits,
            "EACH_LIMIT": _each_number(uniform_limits),
        },
        "step": states,
    }


def _each_number(count: int) -> str:
    """Return the body of a GLSL macro that applies its argument, DO, to each number below this."""
    return " ".join(f"DO({number})" for number in range(count))


def _scratch_bytes_per_row(program: LongRangeProgram) -> int:
    """Return an upper bound on the scratch memory for each row of a portion."""
    gathered = 4 * program.class_count * program.bitmap_words
    sums = TILE * program.field_bits // 8
    # There are up to two lists of sums, and the shorter lists of totals come to under half of one.
    lists = gathered + 2.5 * sums + TILE_WORDS * _MATCH_LAYERS * _TEXEL_BYTES / SEGMENT_ROWS
    return int(2 * lists)  # A list is rounded up to whole lines of its texture.


class _List(NamedTuple):
    """A list that a draw has written to a scratch texture."""

    layers: LayeredTexture
    length: int


class LongRangeDispatcher:
    """Issues the long-range kernel's GL calls for one rule and board, and owns its scratch."""

    def __init__(self, device: Device, program: LongRangeProgram, topology: Topology) -> None:
        self._device = device
        self._program = program
        self._topology = topology
        self._defines = shader_defines(program, topology)
        self._loaded_portion: Portion | None = None
        self._segments = Surface(device, 4, "i4")
        self._pages = Surface(device, 1, "i4")
        self._class_of_state = Surface(device, 1, "i4")
        self._limit_lists = [Surface(device, 2, "i4") for _ in program.limits]
        self._gathered = Surface(device, 1, "u4")
        self._scratch: dict[str, LayeredTexture] = {}  # By what each is for.

    @property
    def scratch_bytes(self) -> int:
        """The memory that the scratch textures take now."""
        texels = sum(np.prod(each.size) * each.layer_count for each in self._scratch.values())
        return int(_TEXEL_BYTES * texels + 4 * np.prod(self._gathered.size))

    def iter_step(self, pool: TilePool, portion: Portion, phase: int) -> Iterator[int]:
        """Step a portion from the front texture into the back one, yielding each draw's work."""
        program = self._program
        self._load(portion)
        self._gather(pool, portion)
        words = TILE_WORDS * portion.rows
        work_left = portion.rows * program.work_per_row
        sums = self._add_terms(0, words, None)
        for number in range(1, len(program.term_groups)):
            work = words * program.term_groups[number - 1].work
            work_left -= work
            yield work
            sums = self._add_terms(number, words, sums)

        strides = program.strides
        is_running = self._defines["conditions"]["RUNNING"]
        for stride in strides[:-1] if is_running else strides:
            spare = f"sums {len(program.term_groups) % 2}"
            sums = self._prefix_sums(sums, stride * TILE_WORDS, spare)
        segment_sums = self._group_sums(sums, TILE_WORDS) if is_running else sums
        matches = self._test_conditions(sums, segment_sums, phase)
        self._write_tiles(pool, portion, matches)
        yield work_left

    def release(self) -> None:
        """Free the dispatcher's textures."""
        surfaces = self._segments, self._pages, self._class_of_state, self._gathered
        for surface in (*surfaces, *self._limit_lists):
            surface.release()
        for layers in self._scratch.values():
            layers.release()

    def _load(self, portion: Portion) -> None:
        """Upload a portion's lists unless they are there already, and at first the rule's too."""
        program = self._program
        if portion is self._loaded_portion:
            return
        if self._loaded_portion is None:
            self._class_of_state.write_list(np.array(program.class_of_state))
            for surface, limits in zip(self._limit_lists, program.limits, strict=True):
                surface.write_list(limits)
        self._loaded_portion = None  # An upload can fail.
        self._segments.write_list(portion.segments)
        self._pages.write_list(portion.pages)
        self._loaded_portion = portion

    def _gather(self, pool: TilePool, portion: Portion) -> None:
        """Copy the portion's windows from the pool."""
        program = self._program
        topology = self._topology
        length = portion.rows * program.class_count * program.bitmap_words
        # terms.frag may read one word past the end, and ignore it.
        self._gathered.reserve(*_texture_size(length + 1))
        left, top = (coordinate % TILE for coordinate in topology.parity_origin)
        self._device.shader("fill.vert", "long_range/gather.frag", **self._defines["gather"]).fill(
            self._gathered,
            list_size(length),
            itemCount=length,
            pool=pool.front.texture,
            segments=self._segments.texture,
            pages=self._pages.texture,
            pagesAcross=portion.pages_across,
            boardStart=(left, top),
            boardEnd=(left + topology.width, top + topology.height),
            classOfState=self._class_of_state.texture,
            lastCountedState=len(program.class_of_state) - 1,
        )

    def _add_terms(self, number: int, words: int, earlier: _List | None) -> _List:
        """Return the sums of the program's group of terms with this number, plus `earlier`."""
        program = self._program
        group = program.term_groups[number]
        is_swapped = sum(self._topology.parity_origin) % 2
        terms = np.zeros((MAX_TERMS, 4), np.int32)
        terms[: len(group.terms)] = group.terms
        return self._draw_list(
            "terms",
            {"ACCUMULATES": int(earlier is not None)},
            self._reserve(f"sums {number % 2}", words),
            gathered=self._gathered.texture,
            rowWords=program.class_count * program.bitmap_words,
            terms=terms,
            runCount=group.run_count,
            termCount=len(group.terms),
            centre=(program.margin, program.family.reach),
            lastState=program.family.states - 1,
            parities=group.parities[::-1] if is_swapped else group.parities,
            **({"earlierSums": earlier.layers.texture} if earlier else {}),
        )

    def _prefix_sums(self, rows: _List, row_items: int, purpose: str, level: int = 0) -> _List:
        """Return the running sums down a list whose rows have `row_items` items each.

        `purpose` names the texture for the result, and `level` is the depth of the recursion.
        """
        is_one_group = rows.length <= row_items << _SINGLE_GROUP_SHIFT
        group_sums = rows if is_one_group else self._group_sums(rows, row_items, level)
        return self._draw_list(
            "column_sums",
            {"TOTALS": 0},
            self._reserve(purpose, rows.length),
            rows=rows.layers.texture,
            groupSums=group_sums.layers.texture,
            rowShift=row_items.bit_length() - 1,
            groupShift=_SINGLE_GROUP_SHIFT if is_one_group else _GROUP_SHIFT,
        )

    def _group_sums(self, rows: _List, row_items: int, level: int = 0) -> _List:
        """Return what `_prefix_sums` would, but only for the last row of each group."""
        groups = -(-rows.length // (row_items << _GROUP_SHIFT))
        totals = self._draw_list(
            "column_sums",
            {"TOTALS": 1},
            self._reserve(f"totals {level}", groups * row_items),
            rows=rows.layers.texture,
            rowShift=row_items.bit_length() - 1,
            groupShift=_GROUP_SHIFT,
            lastItem=rows.length - 1,
        )
        return self._prefix_sums(totals, row_items, f"group sums {level}", level + 1)

    def _test_conditions(self, sums: _List, segment_sums: _List, phase: int) -> _List:
        """Return the bitmaps of the cells whose counts are right for birth and for survival."""
        limits = self._program.limits[phase]
        return self._draw_list(
            "conditions",
            {},
            self._reserve("matches", sums.length // SEGMENT_ROWS, _MATCH_LAYERS),
            sums=sums.layers.texture,
            segmentSums=segment_sums.layers.texture,
            lowestCount=self._program.lowest_count,
            limits=limits,
            limitList=self._limit_lists[phase].texture,
            limitCount=len(limits),
        )

    def _write_tiles(self, pool: TilePool, portion: Portion, matches: _List) -> None:
        """Draw the portion's next generation into the back texture."""
        shader = self._device.shader("tile.vert", "long_range/step.frag", **self._defines["step"])
        shader.load_vertices(portion.vertices)
        for plane in range(pool.planes):
            shader.draw_points(
                pool.back.group_target(plane),
                pool=pool.front.texture,
                matches=matches.layers.texture,
                lastState=self._program.family.states - 1,
                targetPlane=plane,
            )

    def _draw_list(self, name: str, defines: Defines, result: _List, **uniforms: Any) -> _List:
        """Write `result` with the shader of this name and these further #defines, and return it."""
        file = f"long_range/{name}.frag"
        shader = self._device.shader("fill.vert", file, **self._defines[name], **defines)
        target = result.layers.group_target(0)
        shader.fill(target, list_size(result.length), itemCount=result.length, **uniforms)
        return result

    def _reserve(self, purpose: str, length: int, layer_count: int = 0) -> _List:
        """Return a list in the scratch texture for this purpose, which grows if it must.

        By default the list has a layer for each part of a word's counts.
        """
        size = _texture_size(length)
        layers = self._scratch.get(purpose)
        if layers is None or layers.size[0] < size[0] or layers.size[1] < size[1]:
            if layers is not None:
                self._scratch.pop(purpose).release()
            layer_count = layer_count or self._program.field_bits // 4
            layers = self._scratch[purpose] = LayeredTexture(self._device, *size, layer_count)
        return _List(layers, length)


def _texture_size(length: int) -> tuple[int, int]:
    """Return the size of a scratch texture for a list of this length."""
    width, height = list_size(length)
    return width + _PADDING_TEXELS, height
