"""Which engine runs a pattern, and whether it will have room. Nothing else decides that."""

import contextlib
import functools
from typing import TYPE_CHECKING, TypeAlias, get_args

from glife.core import Footprint, RoomCheck, Snapshot
from glife.engine.auto import AutoEngine
from glife.engine.autotune import Stable, has_room
from glife.engine.hashlife import HashLifeEngine
from glife.engine.protocol import Engine, EngineName
from glife.engine.reference import ReferenceEngine
from glife.system import InputError, Work

if TYPE_CHECKING:
    import moderngl

    from glife.gl import Device

# A device that the caller goes on using, a context of someone else's, or None for a new device.
Host: TypeAlias = "Device | moderngl.Context | None"

SURELY_FITS = 2**16  # Tiles. Fewer take too little memory to be worth opening a device early.


def engine_for(
    pattern: Snapshot,
    host: Host = None,
    name: EngineName | None = None,
    memory: int | None = None,
    *,
    switchable: bool = False,
) -> Engine:
    """An empty engine that suits `pattern`. One that is `switchable` can be another later on."""
    name = engine_name(name)
    if name in ("gpu", "numpy") and not switchable:
        return _made(host, memory, name)
    stable = Stable(functools.partial(_made, host, memory))

    def grids_room(footprint: Footprint) -> None:
        if grid := stable.made.get("numpy" if engine.choice == "numpy" else "gpu"):
            grid.require_room(footprint)
        else:
            room_in("gpu", memory)(footprint)

    def room(footprint: Footprint) -> None:
        pinned = engine.choice in ("gpu", "numpy")
        (grids_room if pinned else has_room(grids_room, _hashlifes_room(memory)))(footprint)

    if switchable:
        stable.get("gpu")  # Here, since the window's device is for this thread alone.
    engine = AutoEngine(stable, name, pattern, room)
    return engine


def trying_kernels(device: "Device") -> Work[None]:
    """Make the trials that a new device's first engine would. On a known device it never yields."""
    from glife.engine.gpu import GpuEngine

    return GpuEngine.chooser(device).making_first_trials()


def engine_name(name: EngineName | None) -> EngineName:
    if name not in (None, *get_args(EngineName)):
        *others, last = (f'"{known}"' for known in get_args(EngineName))
        raise InputError(f"the engine is {', '.join(others)} or {last}, not {name!r}")
    return name or "auto"


def room_in(name: EngineName | None, memory: int | None, host: Host = None) -> RoomCheck:
    """The check of an engine that is not made yet, for cells that are about to be spelled out."""
    if (name := engine_name(name)) not in ("gpu", "numpy"):
        return has_room(room_in("gpu", memory, host), _hashlifes_room(memory))

    @functools.cache
    def engines_check() -> RoomCheck:
        with contextlib.closing(_made(host, memory, name)) as engine:
            return engine.require_room

    def check(footprint: Footprint) -> None:
        if footprint.tiles > SURELY_FITS:
            engines_check()(footprint)

    return check


def _hashlifes_room(memory: int | None) -> RoomCheck:
    return lambda footprint: _made(None, memory, "hashlife").require_room(footprint)


def _made(host: Host, memory: int | None, name: EngineName) -> Engine:
    if name == "numpy":
        return ReferenceEngine(memory)
    if name == "hashlife":
        return HashLifeEngine(memory)
    from glife.engine.gpu import GpuEngine
    from glife.gl import Device

    if isinstance(host, Device):
        return GpuEngine(host, memory, shared=True)
    return GpuEngine(Device.open(host), memory)
