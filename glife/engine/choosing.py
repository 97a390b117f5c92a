"""Which engine runs a pattern, and whether it will have room. Nothing else decides that."""

import contextlib
import functools
from typing import TYPE_CHECKING, TypeAlias, get_args

from glife.core import Footprint, RoomCheck, Snapshot
from glife.engine.protocol import Engine, EngineName
from glife.engine.reference import ReferenceEngine
from glife.system import InputError, NoGLError, notice

if TYPE_CHECKING:
    import moderngl

    from glife.gl import Device

# A device that the caller goes on using, a context of someone else's, or None for a new device.
Host: TypeAlias = "Device | moderngl.Context | None"

SURELY_FITS = 2**16  # Tiles. Fewer take too little memory to be worth opening a device early.
_SMALL_JOB_CELLS = 2**22


def engine_for(
    pattern: Snapshot, host: Host = None, name: EngineName | None = None, memory: int | None = None
) -> Engine:
    """An empty engine that suits `pattern`, unless `name` has chosen one."""
    if name not in (None, *get_args(EngineName)):
        names = " or ".join(f'"{known}"' for known in get_args(EngineName))
        raise InputError(f"the engine is {names}, not {name!r}")
    if name == "numpy":
        return ReferenceEngine(memory)
    from glife.engine.gpu import GpuEngine
    from glife.gl import Device

    if isinstance(host, Device):
        return GpuEngine(host, memory, shared=True)
    try:
        return GpuEngine(Device.open(host), memory)
    except NoGLError:
        board = pattern.topology.width * pattern.topology.height
        if name == "gpu" or max(board, pattern.cells.nbytes * 8) > _SMALL_JOB_CELLS:
            raise
        notice("no OpenGL here, so the slow numpy engine runs this; `glife doctor` has the cure")
        return ReferenceEngine(memory)


def room_in(name: EngineName | None, memory: int | None, host: Host = None) -> RoomCheck:
    """The check of an engine that is not made yet, for cells that are about to be spelled out.

    Of those, the GPU engine holds the most.
    """

    @functools.cache
    def engines_check() -> RoomCheck:
        with contextlib.closing(engine_for(Snapshot(), host, name or "gpu", memory)) as engine:
            return engine.require_room

    def check(footprint: Footprint) -> None:
        if footprint.tiles > SURELY_FITS:
            engines_check()(footprint)

    return check
