"""Cells that evolve: the Engine protocol, the registry of engines, and edits. It loads no GL."""

from glife.engine.auto import engine_for, iter_select_engine, selection_of
from glife.engine.densities import Densities
from glife.engine.edits import Edit
from glife.engine.engine_pool import capacity_check, default_budget
from glife.engine.population_log import PopulationLog, allocate_counts
from glife.engine.protocol import STEP_SLICE_SECONDS, Drawable, Engine, EngineInfo, EngineName
from glife.engine.registry import (
    AUTO,
    ENGINES,
    REFERENCE,
    GLContext,
    engine_names,
    iter_autotune_kernels,
    memoising_engine_name,
)
from glife.engine.speed import stride_for

__all__ = [
    "AUTO",
    "ENGINES",
    "REFERENCE",
    "STEP_SLICE_SECONDS",
    "Densities",
    "Drawable",
    "Edit",
    "Engine",
    "EngineInfo",
    "EngineName",
    "GLContext",
    "PopulationLog",
    "allocate_counts",
    "capacity_check",
    "default_budget",
    "engine_for",
    "engine_names",
    "iter_autotune_kernels",
    "iter_select_engine",
    "memoising_engine_name",
    "selection_of",
    "stride_for",
]
