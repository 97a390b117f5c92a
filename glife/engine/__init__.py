"""Cells that evolve: the Engine protocol, the registry of engines, and edits. It loads no GL."""

from glife.engine.auto import engine_for, iter_select_engine, selection_of
from glife.engine.densities import Densities
from glife.engine.edits import Edit
from glife.engine.engine_pool import capacity_check, default_budget
from glife.engine.protocol import ANSWER_WITHIN, Drawable, Engine, EngineInfo, EngineName
from glife.engine.registry import (
    AUTO,
    ENGINES,
    REFERENCE,
    GLContext,
    engine_names,
    leaping_engine_name,
    trying_kernels,
)
from glife.engine.speed import stride_for

__all__ = [
    "ANSWER_WITHIN",
    "AUTO",
    "ENGINES",
    "REFERENCE",
    "Densities",
    "Drawable",
    "Edit",
    "Engine",
    "EngineInfo",
    "EngineName",
    "GLContext",
    "capacity_check",
    "default_budget",
    "engine_for",
    "engine_names",
    "iter_select_engine",
    "leaping_engine_name",
    "selection_of",
    "stride_for",
    "trying_kernels",
]
