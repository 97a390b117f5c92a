"""Compile any rule to the #defines and tables that the shaders need in order to step it.

A two-state rule becomes a circuit of *gates*, which are bitwise operations. Most of this module is
for rules with more states, which run in shaders/states/. Its terms are:

- A *plane* holds one bit of every cell's state. A texel holds 32 x 4 cells of one plane.
- A *segment* is the cells that one shader invocation steps in its registers: a column 32 cells
  wide, through all the planes. Its height is counted in *bands* of 4 rows, one texel each.
- A *pass* is one draw call or dispatch, which advances by up to 8 generations. For each of those
  generations a segment needs one more row above and below it. Those rows are its *halo*.
- A rule that alternates between even and odd generations has two *phases*. Other rules have one.
- A *family* is a kind of rule with its parameters, such as a Generations rule or a rule file.
- A *rule tree* is a decision tree with a level for each neighbour, as in Golly's @TREE.
- A *mask table* stands in for the tree of a rule table that is too wide for one. See `MaskTable`.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.core import LIFE, Rule, Topology, as_two_state, family_of
from glife.core.rules.family import MaskTable, MultistateFamily, Offset, RuleTree
from glife.core.rules.investigator import Investigator
from glife.core.rules.margolus import Margolus
from glife.core.rules.multistate import (
    Coloured,
    Generations,
    History,
    HistoryOrSuper,
    SuffixedRule,
    Super,
)
from glife.core.rules.two_state import TwoStateFamily
from glife.engine.gates import (
    GlslBits,
    emit_rule_tree,
    gate_count,
    investigator_base_inputs,
    investigator_neighbour_flags,
    next_investigator_states,
    next_super_states,
    super_neighbour_flags,
)
from glife.engine.gpu.circuit import GLSL_COLUMNS, GLSL_ROWS, TwoStateCircuit, compile_circuit
from glife.engine.gpu.pool import LAYERS_PER_PLANE
from glife.gl import Device, Surface

# The most gates for which a segment is taller than one band. More take too long to compile.
_MAX_TALL_SEGMENT_GATES = 400
# The most gates for which a pass is longer than one generation. With more, stepping the halo costs
# more than the texture fetches that it saves.
_MAX_LONG_PASS_GATES = 110
# The most gates that rule trees are compiled to. More take too long to compile, so the shader walks
# a larger tree in a texture instead.
_MAX_TREE_GATES = 2500
_MAX_UNROLLED_GATES = 50  # The most gates for which a pass's loop over generations is unrolled.
# The most entries in one stage of a `_TreeWalkTable`, unless a single level of the tree has more.
_MAX_STAGE_ENTRIES = 2**20

# Estimates of the gates that a multi-state rule adds to the two-state rule on which it is based: so
# many for each plane, and so many more for a rule such as LifeSuper or LifeInvestigator.
_GATES_PER_PLANE = 6
_SUPER_GATES = 350
_INVESTIGATOR_GATES = 150

# The generations in a pass, by a segment's height in bands: usually, and with `cheap_halo`.
_PASS_LENGTH_BY_BANDS = {4: 8, 2: 4, 1: 1}
_CHEAP_HALO_PASS_LENGTH_BY_BANDS = {4: 8, 2: 8, 1: 4}
_MAX_PASS_LENGTH = 8  # In generations.
# The index of a segment's top row in segment.glsl. The halo has those before.
_FIRST_SEGMENT_ROW = 8
_BAND_ROWS = 4


class _TreeWalkTable(NamedTuple):
    """A rule tree, flattened into an array for a shader to walk.

    Texture fetches are the main cost, so a *stage* descends several levels of the tree in one
    fetch. A stage multiplies the state of each of its neighbours by a weight, adds the products to
    the current index, and fetches that entry. The entry is the next stage's index or, in the last
    stage, the cell's new state.
    """

    entries: NDArray[np.int32]
    stages: list[list[tuple[Offset, int]]]  # For each stage, its neighbours' offsets and weights.


class MultiStateProgram(NamedTuple):
    """A rule of more than two states, compiled for the shaders in shaders/states/."""

    planes: int
    # For each phase, the GLSL function body of the two-state rule on which this rule is based.
    bodies: tuple[str, ...]
    gates: int  # An estimate of the number of gates in the whole rule.
    # The #defines that select the rule's family, such as Generations, and set its parameters.
    family_defines: dict[str, int | str]
    # The `_TreeWalkTable.entries` of every phase, concatenated, or the entries of a mask table, or
    # None if the shader needs neither.
    tree_entries: NDArray[np.int32] | None = None
    half_height: bool = False  # Whether segments are half as tall, for a GPU with few registers.
    # Whether only one plane of the halo must be stepped, as under a History rule.
    cheap_halo: bool = False

    @property
    def bands(self) -> int:
        """The height of a segment, in bands. A fragment can write only 8 texels in all."""
        if self.planes > 4 or self.gates > _MAX_TALL_SEGMENT_GATES:
            return 1
        bands = 4 if self.planes <= 2 else 2
        return bands // 2 if self.half_height else bands

    @property
    def pass_length(self) -> int:
        """The most generations in a pass."""
        if self.gates > _MAX_LONG_PASS_GATES:
            return 1
        lengths = _CHEAP_HALO_PASS_LENGTH_BY_BANDS if self.cheap_halo else _PASS_LENGTH_BY_BANDS
        return lengths[self.bands]

    def segment_layers(self, first_layer: int) -> tuple[int, ...]:
        """Return the layers of the cells' array texture that one segment is written to.

        There is a layer for each band of each plane. `first_layer` has the top band of plane 0.
        """
        return tuple(
            LAYERS_PER_PLANE * plane + first_layer + band for plane, band in self._output_texels
        )

    def defines(
        self, pass_length: int, topology: Topology, *, unroll: bool = False
    ) -> dict[str, int | str]:
        """Return the #defines for a pass of this length on this board.

        `unroll` asks for a pass with no loop where the rule allows one, which runs faster but
        takes longer to compile.
        """
        halo_rows = 1 if pass_length == 1 else self.pass_length
        halo_bands = -(-halo_rows // _BAND_ROWS)
        fetched_bands = range(-halo_bands, self.bands + halo_bands)
        unrolled = unroll and pass_length == _MAX_PASS_LENGTH and self.gates <= _MAX_UNROLLED_GATES
        sweeps = (
            f"START(column, x, {_FIRST_SEGMENT_ROW - extra}) {self._call_per_row(extra, 'STEP')} "
            "END_GENERATION"
            for extra in reversed(range(_MAX_PASS_LENGTH))
        )
        return self.family_defines | {
            "PLANES": self.planes,
            "EACH_PLANE": _unrolled_loop("plane", self.planes),
            "BANDS": self.bands,
            "HALO": halo_rows,
            "UNROLLED": int(unrolled),
            "WHOLE_PASS": " ".join(sweeps),
            "DEAD_EDGES": int(has_dead_edges(topology)),
            "ALTERNATING": len(self.bodies) - 1,
            "EVEN_RULE": self.bodies[0],
            "ODD_RULE": self.bodies[-1],
            "EACH_FETCHED_BAND": " ".join(f"DO({band})" for band in fetched_bands),
            "EACH_ROW": self._call_per_row(0),
            "EACH_NEAR_ROW": self._call_per_row(3),
            "EACH_FAR_ROW": self._call_per_row(7),
            "EACH_RESULT": " ".join(f"DO({plane}, {band})" for plane, band in self._output_texels),
        }

    @property
    def _output_texels(self) -> list[tuple[int, int]]:
        """The plane and the band of each texel that a segment writes."""
        return [(plane, band) for plane in range(self.planes) for band in range(self.bands)]

    def _call_per_row(self, extra_rows: int, macro: str = "DO") -> str:
        """Return GLSL that calls `macro` on each row of a segment, with `extra_rows` each side."""
        end = _FIRST_SEGMENT_ROW + _BAND_ROWS * self.bands
        rows = range(_FIRST_SEGMENT_ROW - extra_rows, end + extra_rows)
        return " ".join(f"{macro}(column, {row})" for row in rows)


RuleProgram = TwoStateCircuit | MultiStateProgram


class TreeTexture:
    """The texture that holds the `tree_entries` of the multi-state rule that is being run."""

    def __init__(self, device: Device) -> None:
        self._surface = Surface(device, 1, "i4")
        self._loaded: NDArray[np.int32] | None = None

    def load(self, entries: NDArray[np.int32] | None) -> moderngl.Texture | None:
        """Upload `entries` if they are new, and return the texture. Return None if given None."""
        if entries is None:
            return None
        if entries is not self._loaded:
            self._surface.write_list(entries)
            self._loaded = entries
        return self._surface.texture

    def release(self) -> None:
        """Free the texture."""
        self._surface.release()


def has_dead_edges(topology: Topology) -> bool:
    """Return whether the board has edges beyond which every cell stays dead."""
    return topology.bounded and topology.kind == "plane"


@functools.lru_cache(maxsize=16)
def compile_rule(rule: Rule) -> RuleProgram:
    """Return a rule in the form that the step shaders take."""
    family = family_of(rule)
    if isinstance(family, TwoStateFamily | Margolus):
        return compile_circuit(family)
    assert isinstance(family, MultistateFamily | HistoryOrSuper | Investigator)
    base_family = (
        family.base if isinstance(family, Generations | SuffixedRule) else as_two_state(LIFE)
    )
    base = compile_circuit(base_family)
    gates = base.gates + _GATES_PER_PLANE * family.plane_count
    defines: dict[str, int | str]
    if isinstance(family, Generations):
        defines = {"FAMILY": "GENERATIONS"}
    elif isinstance(family, Coloured):
        defines = {"FAMILY": "COLOURED"}
    elif isinstance(family, Super):
        defines = _flag_defines(family)
        gates += _SUPER_GATES
    elif isinstance(family, Investigator):
        defines = _flag_defines(family)
        gates += base.gates + _INVESTIGATOR_GATES  # The base runs twice.
    elif isinstance(family, HistoryOrSuper):
        defines = {"FAMILY": "HISTORY", "NEIGHBOURS": family.neighbours}
    elif family.mask_table:
        return _compile_mask_table(family.mask_table, family.plane_count)
    else:
        return _compile_rule_trees(family)
    defines["STATES"] = family.states
    defines["ODD_STATES_LIVE"] = int(isinstance(family, HistoryOrSuper))
    cheap_halo = isinstance(family, History)
    return MultiStateProgram(family.plane_count, base.bodies, gates, defines, cheap_halo=cheap_halo)


def _compile_rule_trees(family: MultistateFamily) -> MultiStateProgram:
    """Compile a family that has no shader of its own, to gates or else to a `_TreeWalkTable`."""
    trees = family.rule_trees  # One for each phase.
    # These bodies must compile, and their number gives the phases, but they are never called.
    bodies = compile_circuit(as_two_state(LIFE)).bodies * len(trees)
    gates = sum(map(gate_count, trees))  # One shader holds the gates of every phase.
    defines: dict[str, int | str]
    if gates <= _MAX_TREE_GATES:
        tree_bodies = [_tree_body(tree) for tree in trees]
        defines = {"FAMILY": "TREE_GATES", "TREE_RULE": tree_bodies[0], "STATES": family.states}
        if len(trees) > 1:
            defines["ODD_TREE_RULE"] = tree_bodies[1]
        return MultiStateProgram(family.plane_count, bodies, int(gates), defines)
    table = _flatten_tree(trees[0], root_index=0)
    entries = table.entries
    defines = {"FAMILY": "TREE_WALK", "EACH_CELL": _walk_macro(table), "STATES": family.states}
    if len(trees) > 1:
        odd_table = _flatten_tree(trees[1], root_index=len(entries))
        defines["ODD_EACH_CELL"] = _walk_macro(odd_table)
        defines["ODD_ROOT"] = len(entries)
        entries = np.concatenate([entries, odd_table.entries])
    return MultiStateProgram(family.plane_count, bodies, _MAX_TREE_GATES, defines, entries)


def _compile_mask_table(table: MaskTable, planes: int) -> MultiStateProgram:
    """Compile a rule of this many planes to a search of its mask table."""
    bodies = compile_circuit(as_two_state(LIFE)).bodies  # These must compile, but are never called.
    cells = (f"DO({_cell_name(offset)}, {place})" for place, offset in enumerate(table.order))
    defines: dict[str, int | str] = {
        "FAMILY": "MASK_TABLE",
        "STATES": table.states,
        "CELL_COUNT": len(table.order),
        "EACH_TABLE_CELL": " ".join(cells),
    }
    return MultiStateProgram(planes, bodies, _MAX_TREE_GATES, defines, table.entries)


def _flatten_tree(tree: RuleTree, root_index: int) -> _TreeWalkTable:
    """Merge a rule tree's levels into as few stages as their sizes allow.

    `root_index` is where the table's first entry will be in the shader's texture.
    """
    tables: list[NDArray[np.int32]] = []  # One for each stage.
    stages = []
    cells_left = list(tree.order)
    nodes = np.array([tree.root])  # Those at which the next stage starts.
    node_indices = np.zeros(0, np.intp)  # Which of them each entry of the last table leads to.
    while cells_left:
        table = nodes.astype(np.int32)[:, None]
        cells: list[Offset] = []
        while cells_left and (not cells or table.size * tree.states <= _MAX_STAGE_ENTRIES):
            table = tree.entries.take(np.add.outer(table, range(tree.states)))
            table = table.reshape(len(nodes), -1)
            cells.append(cells_left.pop(0))
        if tables:  # Only now is it known where the last stage's children are.
            table_start = root_index + sum(map(len, tables))
            tables[-1] = (table_start + node_indices * table.shape[1]).astype(np.int32)
        tables.append(table.ravel())
        stages.append([(cell, tree.states**power) for power, cell in enumerate(reversed(cells))])
        nodes, node_indices = np.unique(tables[-1], return_inverse=True)
    return _TreeWalkTable(np.concatenate(tables), stages)


def _walk_macro(table: _TreeWalkTable) -> str:
    """Return GLSL that walks the table, calling DO(neighbour, weight) and, per stage, FETCH."""
    steps = []
    for stage in table.stages:
        steps += [f"DO({_cell_name(offset)}, {weight})" for offset, weight in stage]
        steps.append("FETCH")
    return " ".join(steps)


def _tree_body(tree: RuleTree) -> str:
    """Return the body of a GLSL function that runs a rule tree as gates."""
    gates: dict[str, str] = {}

    def input_bit(offset: Offset, plane: int) -> GlslBits:
        return GlslBits(f"{_cell_name(offset)}.bit[{plane}]", gates)

    planes = emit_rule_tree(tree, input_bit)
    return _function_body(gates, "Word", planes)


def _flag_defines(family: Super | Investigator) -> dict[str, int | str]:
    """Return the #defines of states/flags.glsl, which steps Super and Investigator rules."""

    def input_bits(name: str, count: int, gates: dict[str, str]) -> list[GlslBits]:
        return [GlslBits(f"{name}.bit[{bit}]", gates) for bit in range(count)]

    flag_gates: dict[str, str] = {}
    planes = input_bits("word", family.plane_count, flag_gates)
    next_states: Callable[..., list[GlslBits]]
    if isinstance(family, Super):
        base_inputs = planes[:1]
        flags = base_inputs + super_neighbour_flags(planes)
        next_states = next_super_states
    else:
        base_inputs = investigator_base_inputs(planes)
        flags = base_inputs + investigator_neighbour_flags(planes)
        next_states = next_investigator_states
    rule_gates: dict[str, str] = {}
    around = input_bits("around", len(flags), rule_gates)
    base_results = around[: len(base_inputs)]
    neighbour_flags = around[len(base_inputs) :]
    planes = input_bits("word", family.plane_count, rule_gates)
    next_planes = next_states(planes, neighbour_flags, *base_results)
    return {
        "FAMILY": "BY_FLAGS",
        "NEIGHBOURS": family.neighbours,
        "FLAGS": len(flags),
        "EACH_FLAG": _unrolled_loop("flag", len(flags)),
        "EACH_BASE_FLAG": _unrolled_loop("flag", len(base_inputs)),
        "FLAG_GATES": _function_body(flag_gates, "CellFlags", flags),
        "RULE_GATES": _function_body(rule_gates, "Word", next_planes),
    }


def _cell_name(offset: Offset) -> str:
    """Return the GLSL name of the neighbour at this offset."""
    dx, dy = offset
    return f"{GLSL_ROWS[dy + 1]}.{GLSL_COLUMNS[dx + 1]}"


def _unrolled_loop(counter: str, count: int) -> str:
    """Return GLSL that repeats the macro BODY, with the variable `counter` at 0 to `count` - 1."""
    return " ".join(f"{{ const int {counter} = {value}; BODY }}" for value in range(count))


def _function_body(gates: dict[str, str], struct: str, results: list[GlslBits]) -> str:
    """Return the body of a GLSL function that evaluates `gates` and returns `results`.

    `gates` maps each gate's expression to its variable's name. `struct` names the GLSL return type,
    whose only member is the array of results.
    """
    statements = "".join(f"uint {name} = {gate}; " for gate, name in gates.items())
    values = ", ".join(result.name for result in results)
    return f"{statements}return {struct}(uint[]({values}));"
