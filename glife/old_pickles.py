"""Backward compatibility for pickles that glife's releases 1 and 2 wrote.

Such a pickle names each private class by its old module, and holds the class's old fields.
`OldModuleFinder` keeps those modules importable, and `_find_old_class` supplies a class that
converts the old fields to a current object. Old names appear here only as strings.

Some classes, such as the cell containers `Blocks`, `Planes` and `Tree`, are still in their old
modules. If one moves, tests/test_stored.py fails until its old module and name are added here.

`import glife` loads this module, so it imports the rest of glife only when a pickle needs it.
"""

import functools
import importlib
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glife.core import Cells

Fields = dict[str, Any]  # An object's attributes by name, as a pickle stored them.

# The modules that old pickles name, with their packages. Some of them still exist.
_OLD_MODULES = {
    "glife.analysis.identification",
    "glife.analysis.objects",
    "glife.analysis.objects.results",
    "glife.analysis.objects.species",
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
    "glife.core.snapshot",
    "glife.core.trees.root",
    "glife.engine.reference",
    "glife.engine.universe",
    "glife.recording.filming",
    "glife.recording.recorder",
    "glife.sources.entries",
}
# The private classes that old pickles name, and that may have gone or changed their names.
_OLD_PRIVATE_CLASSES = {
    *("Coloured", "Generations", "History", "Super", "TwoState"),  # The built-in kinds of rule.
    *("Tabled", "Decisions"),  # A rule from a rule file, and its rule tree.
    "Label",  # A pattern's name, author and comments.
    *("Shape", "Species", "_Objects"),  # The parts of a census of a pattern's objects.
    "ReferenceEngine",  # The numpy engine, inside a Universe of release 1.
    "Root",  # The root of a quadtree of cells.
}


class OldModuleFinder:
    """An import hook through which each old module still supplies the classes that it once had."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        """Return the spec of an old module, even one whose file is gone, or None for any other.

        `path` is the parent package's search path. `target`, a module being reloaded, is ignored.
        """
        if name not in _OLD_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if spec.submodule_search_locations is None:  # No pickle names a class in a package.
            spec.loader.create_module = self.create_module  # type: ignore[method-assign, union-attr]
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """Return a new module whose `__getattr__` looks missing names up among the old classes."""
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = _find_old_class
        return module

    def exec_module(self, module: ModuleType) -> None:
        """Do nothing, since a module that has gone has no code."""


def upgrade_pattern_fields(fields: Fields) -> tuple["Cells", Fields]:
    """Return an old `Pattern`'s cells in their current form, and its other fields unchanged."""
    others = dict(fields)
    old_cells = others.pop("_blocks" if "_blocks" in others else "_cells")
    return _upgrade_cells(old_cells), others


def _upgrade_cells(old_cells: Any) -> "Cells":
    """Rebuild a container of cells that was unpickled as a current class but with old fields."""
    from glife.core import Blocks, from_planes

    fields = vars(old_cells)
    if "layers" in fields:
        return from_planes(_upgrade_cells(plane).blocks() for plane in fields["layers"])
    if "rows" in fields:
        return Blocks(keys=fields["keys"], rows=fields["rows"])
    return old_cells  # A tree is made by a call, from a root that is upgraded already.


def _find_old_class(name: str) -> Any:
    """Return the class to unpickle in place of the old class `name`, whatever its module was."""
    package = importlib.import_module("glife")
    if name == "Universe":
        return _make_upgrading_class(package.Universe, _upgrade_universe)
    if name in package.__all__:
        return getattr(package, name)
    if name not in _OLD_PRIVATE_CLASSES:
        raise AttributeError(f"this module has no attribute {name!r}")
    return _replacement_classes()[name]


def _upgrade_universe(fields: Fields) -> object:
    """Rebuild a Universe of release 1, which was picklable only if it ran on the numpy engine."""
    import dataclasses

    import numpy as np

    package = importlib.import_module("glife")
    engine = vars(fields["_open_engine"])
    rows, columns = engine["_board"].nonzero()
    cells = package.Pattern.from_cells(
        np.column_stack([engine["_xs"][columns], engine["_ys"][rows]])
    )
    about = fields["_about"]
    start = dataclasses.replace(
        cells,
        rule=engine["rule"],
        topology=engine["topology"],
        generation=engine["generation"],
        name=about.name,
        author=about.author,
        comments=about.comments,
    )
    return package.Universe(start, engine="numpy", memory=engine["_memory"])


@functools.cache
def _replacement_classes() -> dict[str, type]:
    """Return the replacement for each of `_OLD_PRIVATE_CLASSES`, by its old name."""
    from glife.core import Metadata
    from glife.core.rules.family import RuleTree
    from glife.core.rules.multistate import Coloured, Generations, History, Super
    from glife.core.rules.rule_file import FileRule
    from glife.core.rules.two_state import TwoState
    from glife.core.trees import Root

    def upgrade_rule_file(old: Fields) -> FileRule:
        return FileRule(
            name=old["name"],
            logic=old["tree"],
            source=old["source"],
            colours=old["colours"],
            state_names=old["names"],
            isotropic=old["isotropic"],
        )

    def upgrade_root(old: Fields) -> Root:
        return Root(
            children=old["children"],
            leaves=old["leaves"],
            node_populations=old["counts"],
            node=old["node"],
            level=old["level"],
        )

    upgrades: dict[str, tuple[type, Callable[[Fields], object]]] = {
        "TwoState": (TwoState, lambda old: TwoState(next_states=old["next_states"])),
        "Generations": (
            Generations,
            lambda old: Generations(base=old["base"], state_count=old["count"]),
        ),
        "Coloured": (Coloured, lambda old: Coloured(colour_count=old["colours"])),
        "History": (History, lambda old: History(old["base"], old.get("other_neighbours"))),
        "Super": (Super, lambda old: Super(old["base"], old.get("other_neighbours"))),
        "Tabled": (FileRule, upgrade_rule_file),
        "Root": (Root, upgrade_root),
    }
    classes = {name: _make_upgrading_class(*upgrade) for name, upgrade in upgrades.items()}
    # A tuple is stored without the names of its fields.
    tuples = {"Decisions": RuleTree, "Label": Metadata, "_Objects": tuple}
    # These are only read for their fields, by the upgrade of the object that holds them.
    records = dict.fromkeys(["ReferenceEngine", "Shape", "Species"], SimpleNamespace)
    return classes | tuples | records


def _make_upgrading_class(current: type, upgrade: Callable[[Fields], object]) -> type:
    """Return a subclass of `current` whose `__setstate__` converts old fields with `upgrade`.

    pickle creates an object before it reads the fields, and never replaces that object. So the
    object copies the attributes of `upgrade(fields)`, and then changes its class to `current`.
    """

    def set_state(self: object, fields: Fields) -> None:
        vars(self).update(vars(upgrade(fields)))
        object.__setattr__(self, "__class__", current)

    return type(current.__name__, (current,), {"__setstate__": set_state})
