"""The migration that opens what releases 1 and 2 pickled, before pickles had a versioned payload.

Such a pickle names each private class by its module, and holds its fields as they were then.
`OldModuleFinder` makes the modules that have gone importable again, and `_find_old_class` gives a
class that turns the old fields into one of today's objects. Old names appear here only as strings.

Some addresses still exist: those of `Blocks`, `Planes`, `Tree` and `StateTree`, among others. If
one moves, tests/test_stored.py fails until its old module is added to `_OLD_MODULES`.

`import glife` loads this module, so it imports the rest of glife only when a pickle needs it.
"""

import functools
import importlib
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glife.core import Cells

Fields = dict[str, Any]  # An object's attributes by name, as a pickle stored them.

# The modules that old pickles name, with their packages. Any that still exists is used as it is.
_OLD_MODULES = {
    "glife.analysis.identification",
    "glife.analysis.objects",
    "glife.analysis.objects.results",
    "glife.analysis.repeats",
    "glife.core.errors",
    "glife.core.families",
    "glife.core.families.coloured",
    "glife.core.families.decisions",
    "glife.core.families.generations",
    "glife.core.families.history",
    "glife.core.families.tabled",
    "glife.core.families.two_state",
    "glife.core.pattern",
    "glife.core.trees.root",
    "glife.recording.filming",
    "glife.recording.recorder",
    "glife.sources.entries",
}


class OldModuleFinder:
    """An import hook, for the end of `sys.meta_path`, that supplies the modules that have gone."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Claim `name` if old pickles use it. Python asks only when it has found no such file."""
        if name not in _OLD_MODULES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Ask for an ordinary, empty module."""

    def exec_module(self, module: ModuleType) -> None:
        """Make the module look up each class when a pickle asks for it."""
        vars(module)["__getattr__"] = _find_old_class


def upgrade_pattern_fields(fields: Fields) -> tuple["Cells", Fields]:
    """Return the cells of an old `Pattern`, and its other fields, whose names are public."""
    others = dict(fields)
    old_cells = others.pop("_blocks" if "_blocks" in others else "_cells")
    return _upgrade_cells(old_cells), others


def _upgrade_cells(old_cells: Any) -> "Cells":
    """Rebuild cells that pickle made as one of today's classes, but with the old fields."""
    from glife.core import Blocks, layered

    fields = vars(old_cells)
    if "layers" in fields:
        return layered(_upgrade_cells(plane).blocks() for plane in fields["layers"])
    if "rows" in fields:
        return Blocks(keys=fields["keys"], rows=fields["rows"])
    return old_cells  # A tree is made by a call, from a root that is upgraded already.


def _find_old_class(name: str) -> Any:
    """Return the class to unpickle in place of the old class `name`, whatever its module was."""
    package = importlib.import_module("glife")
    if name in package.__all__:
        return getattr(package, name)
    if name.startswith("__") or name not in _private_classes():
        raise AttributeError(f"no release of glife pickled a class named {name}")
    return _private_classes()[name]


@functools.cache
def _private_classes() -> dict[str, type]:
    """Return the replacement for each private class in an old rule or tree, by its old name."""
    from glife.core.rules.family import Decisions
    from glife.core.rules.multistate import Coloured, Generations, History, Super
    from glife.core.rules.rule_file import Tabled
    from glife.core.rules.two_state import TwoState
    from glife.core.trees import Root

    def upgrade_rule_file(old: Fields) -> Tabled:
        return Tabled(
            name=old["name"],
            tree=old["tree"],
            source=old["source"],
            colours=old["colours"],
            names=old["names"],
            isotropic=old["isotropic"],
        )

    def upgrade_root(old: Fields) -> Root:
        return Root(
            children=old["children"],
            leaves=old["leaves"],
            counts=old["counts"],
            node=old["node"],
            level=old["level"],
        )

    upgrades: dict[str, tuple[type, Callable[[Fields], object]]] = {
        "TwoState": (TwoState, lambda old: TwoState(next_states=old["next_states"])),
        "Generations": (Generations, lambda old: Generations(base=old["base"], count=old["count"])),
        "Coloured": (Coloured, lambda old: Coloured(colours=old["colours"])),
        "History": (History, lambda old: History(old["base"], old.get("other_neighbours"))),
        "Super": (Super, lambda old: Super(old["base"], old.get("other_neighbours"))),
        "Tabled": (Tabled, upgrade_rule_file),
        "Root": (Root, upgrade_root),
    }
    classes = {name: _make_upgrading_class(*upgrade) for name, upgrade in upgrades.items()}
    return classes | {"Decisions": Decisions}  # A tuple of states, order and entries, as it was.


def _make_upgrading_class(current: type, upgrade: Callable[[Fields], object]) -> type:
    """Return a class whose instance, given the old fields, becomes `upgrade(fields)`.

    pickle makes an object before it reads the fields, and never replaces it. So the object has to
    change in place, into an instance of the class `current`.
    """

    def set_state(self: object, fields: Fields) -> None:
        vars(self).update(vars(upgrade(fields)))
        object.__setattr__(self, "__class__", current)

    return type(current.__name__, (current,), {"__setstate__": set_state})
