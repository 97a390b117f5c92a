"""The migration for patterns that earlier releases pickled, which name modules that have moved."""

import importlib
import sys
import types
from typing import Any

_MOVED_MODULES = {
    "glife.core.pattern": "glife.api.pattern",
    "glife.core.trees.root": "glife.core.trees.nodes",
    "glife.core.families.coloured": "glife.core.rules.multistate",
    "glife.core.families.decisions": "glife.core.rules.family",
    "glife.core.families.generations": "glife.core.rules.multistate",
    "glife.core.families.history": "glife.core.rules.multistate",
    "glife.core.families.tabled": "glife.core.rules.rule_file",
    "glife.core.families.two_state": "glife.core.rules.two_state",
}


class _MovedModule(types.ModuleType):
    """A module at an old address, which imports the new one only when a pickle needs a class."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(importlib.import_module(_MOVED_MODULES[self.__name__]), name)


def register_old_modules() -> None:
    """Make the old addresses importable."""
    sys.modules.update({name: _MovedModule(name) for name in _MOVED_MODULES})
