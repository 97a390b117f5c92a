"""Which engine runs a pattern, and whether it will have room."""

import contextlib
import functools
from typing import TYPE_CHECKING, Literal

from glife.core.limits import Footprint, RoomCheck
from glife.core.pattern import Pattern, blocks_of
from glife.engine.protocol import Engine
from glife.engine.reference import ReferenceEngine
from glife.system import InputError, NoGLError, notice

if TYPE_CHECKING:
    import moderngl

EngineName = Literal["gpu", "numpy"]

SURELY_FITS = 2**16  # Tiles. Fewer take too little memory to be worth opening a device early.
_SMALL_JOB_CELLS = 2**22


def new_engine(
    name: EngineName | None,
    pattern: Pattern,
    memory: int | None,
    context: "moderngl.Context | None",
) -> Engine:
    if name not in (None, "gpu", "numpy"):
        raise InputError(f'the engine is "gpu" or "numpy", not {name!r}')
    if name == "numpy":
        return ReferenceEngine(memory)
    from glife.engine.gpu import GpuEngine
    from glife.gl.device import Device

    try:
        return GpuEngine(Device.open(context), memory)
    except NoGLError:
        board = pattern.topology.width * pattern.topology.height
        if name == "gpu" or max(board, blocks_of(pattern).nbytes * 8) > _SMALL_JOB_CELLS:
            raise
        notice("no OpenGL here, so the slow numpy engine runs this; `glife doctor` has the cure")
        return ReferenceEngine(memory)


def room_in(
    name: EngineName | None, memory: int | None, context: "moderngl.Context | None" = None
) -> RoomCheck:
    """The check of an engine that is not made yet."""

    @functools.cache
    def engines_check() -> RoomCheck:
        with contextlib.closing(new_engine(name or "gpu", Pattern(), memory, context)) as engine:
            return engine.require_room

    def check(footprint: Footprint) -> None:
        if footprint.tiles > SURELY_FITS:
            engines_check()(footprint)

    return check
