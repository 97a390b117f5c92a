"""History and Super: their definitions by hand, every engine, bgolly, and their populations."""

import contextlib
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import glife
from glife import Pattern, Rect, Rule, Topology
from glife.api import pattern_of, snapshot_of
from glife.core import family_of
from glife.core.combining import odd_state_population
from glife.core.trees import as_state_tree
from glife.core.trees.glyphs import OddStateCounter
from glife.editor.commands import opening
from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT
from glife.engine.hashlife import HashLifeEngine
from glife.engine.reference import ReferenceEngine
from tests.editor.driver import EditorDriver
from tests.states.samples import board
from tests.states.test_engines import BOARDS, holds_to_the_reference
from tests.support import GLIDER, evolved, slow_except

# Under LifeSuper: a cell's state, its neighbours that are not 0, and its next state.
SUPER_CASES = {
    "beside a wall": [
        *((state, [6, 1, 1], 0) for state in (7, 8, *range(13, 26))),
        *((state, [6, 1, 1], dead) for state, dead in {1: 2, 3: 4, 5: 4, 9: 10, 11: 12}.items()),
        (8, [6, 1, 1, 1], 0),
        (16, [6, 1, 1, 1], 0),
        (0, [6, 1, 1, 1], 1),
        (4, [6, 1, 1, 1], 3),
        (10, [6, 9, 9, 9], 9),
        (12, [6], 12),
    ],
    "survival": [(state, [9, 25], state) for state in range(1, 26, 2)],
    "death": [
        *((state, [1], dead) for state, dead in {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12}.items()),
        *((state, [1, 1, 1, 1], 0) for state in range(13, 26, 2)),
    ],
    "birth on a mark": [(4, [9, 9, 9], 3), (8, [15, 15, 15], 7), (6, [1, 1, 1], 6)],
    "other births": [
        *((0, [state] * 3, state) for state in range(9, 26, 2)),
        *((2, [3, state, state], state) for state in range(13, 26, 2)),
        (10, [7, 7, 11], 11),
        (24, [7, 9, 9, 18], 9),
        (0, [7, 7, 7], 13),
        (14, [7, 15, 15], 13),
        (12, [15, 17, 25], 13),
        (0, [3, 3, 3], 1),
        (0, [3, 9, 9], 1),
        (0, [5, 15, 15], 1),
        (0, [1, 9, 9], 1),
        (0, [9, 9, 11], 1),
        (0, [9, 13, 13], 1),
        (0, [3, 7, 15], 1),
        (0, [3, 15, 17], 1),
    ],
    "staying dead": [
        *((state, [1, 14, 18], state) for state in (0, 2, 4, 6, 8, 10, 12)),
        (14, [], 0),
        (16, [21], 14),
        (16, [14], 14),
        (16, [2, 16, 18], 16),
        (24, [5], 18),
        (24, [14], 18),
        (24, [18], 18),
        (24, [16, 20, 22], 24),
        (18, [22], 22),
        (22, [20], 20),
        (20, [18], 18),
        (18, [1, 14, 20], 18),
        (22, [1, 14, 18], 22),
        (20, [1, 14, 22], 20),
    ],
}


@pytest.fixture(params=["numpy", "hashlife", "fragment", "compute"])
def engine(request, new_engine):
    kernels = {"fragment": FRAGMENT, "compute": COMPUTE_SHAPES[0]}
    if request.param in kernels:
        yield new_engine(kernels[request.param])
    else:
        kind = ReferenceEngine if request.param == "numpy" else HashLifeEngine
        with contextlib.closing(kind()) as made:
            yield made


def patches(rule, states, seed=1):
    """A board of 70 x 50 in patches of 10 x 10, each with just two of these states besides 0."""
    random, (name, _, topology) = np.random.default_rng(seed), rule.partition(":")
    pairs = np.kron(random.choice(states, (2, 5, 7)), np.ones((10, 10), int))
    cells = np.choose(random.choice(3, (50, 70), p=[0.55, 0.3, 0.15]), [0, *pairs])
    return replace(Pattern.from_states(cells, name, -35, -25), topology=topology)


@pytest.mark.parametrize("line", SUPER_CASES)
def test_each_line_of_supers_definition(engine, line):
    random, squares = np.random.default_rng(1), []
    for state, neighbours, _ in SUPER_CASES[line]:
        ring = random.permutation(np.pad(neighbours, (0, 8 - len(neighbours))))
        squares.append(np.insert(ring, 4, state).reshape(3, 3))
    row = np.hstack(squares)
    engine.restore(snapshot_of(Pattern.from_states(row, "LifeSuper")))
    engine.step(1)
    later = engine.read().to_array(Rect(0, 1, row.shape[1], 1))[0, 1::3]
    assert later.tolist() == [expected for _, _, expected in SUPER_CASES[line]]


@pytest.mark.parametrize("rule", slow_except(["LifeSuper", "B2/S34HSuper"], "LifeSuper"))
def test_colours_are_inherited_as_in_the_reference(engine, rule):
    holds_to_the_reference(engine, patches(rule, range(1, 26)), [1, 1, 2, 12])


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["B2-a/S12Super", "B13/S012VSuper", "B0123478/S01234678Super"])
def test_super_takes_any_base(fragment, rule):
    with contextlib.closing(HashLifeEngine()) as hashlife:
        for engine in (fragment, hashlife):
            holds_to_the_reference(engine, patches(rule, range(1, 26)), [1, 8])


def test_supers_first_states_behave_as_historys():
    start = board("LifeHistory")
    as_super = Pattern.from_states(start.states(), "LifeSuper")
    assert np.array_equal(evolved(as_super, 30).states(), evolved(start, 30).states())


@pytest.mark.parametrize("highest", [2, 5, 6])
@pytest.mark.parametrize("shape", slow_except(["", ":T70,50"], ""))
def test_history_agrees_with_golly(engine, highest, shape, tmp_path):
    if shape and engine.info.name == "hashlife":
        return
    start = patches(f"LifeHistory{shape}", [1, 1, *range(1, highest + 1)])
    assert start.states().max() == highest
    start.save(tmp_path / "in.rle")
    options = ["-a", "RuleLoader", "-s", "/usr/share/golly/Rules/", "-m", "43", "-o", "out.mc"]
    subprocess.run(["bgolly", *options, "in.rle"], cwd=tmp_path, check=True, capture_output=True)
    engine.restore(snapshot_of(start))
    engine.step(43)
    assert pattern_of(engine.save()) == glife.load(tmp_path / "out.mc")


@pytest.mark.slow
@pytest.mark.parametrize("highest", [2, 5, 6])
def test_history_on_every_topology(gpu, highest):
    for shape in BOARDS:
        start = patches(f"LifeHistory:{shape}", [1, 1, *range(1, highest + 1)])
        holds_to_the_reference(gpu, start, [1, 24, 6])


@pytest.mark.parametrize("highest", slow_except([2, 5], 2))
def test_history_with_b0_alternates_without_walls_too(gpu, highest):
    holds_to_the_reference(gpu, patches("B026/S1History", range(1, highest + 1)), [1, 16, 5])


def test_edits_bring_in_states_that_the_cells_lacked(gpu):
    reference = ReferenceEngine()
    start = glife.soup(60, 60, seed=1, rule="LifeSuper")
    gpu.restore(snapshot_of(start)), reference.restore(snapshot_of(start))
    # Flipping the lowest bit of the envelope makes a mark, though the flips have no high state.
    for state in (1, 6, 8):
        gpu.step(16), reference.step(16)
        flips = snapshot_of(Pattern.from_states(np.full((5, 5), state), "LifeSuper")).cells
        gpu.flip(flips), reference.flip(flips)
        assert gpu.read() == reference.read()
    gpu.step(16), reference.step(16)
    assert (gpu.read(), gpu.rule) == (reference.read(), start.rule)


def test_an_edit_whose_states_need_too_much_memory_changes_nothing(new_engine, kernel):
    engine, soup = new_engine(kernel, 2**21), glife.soup(1500, 1500, seed=1, rule="LifeSuper")
    engine.restore(snapshot_of(soup))
    with pytest.raises(glife.CapacityError, match="memory budget"):
        engine.flip(snapshot_of(Pattern.from_states([[24]], "LifeSuper")).cells)
    assert pattern_of(engine.save()) == soup


def test_a_digest_does_not_depend_on_states_that_have_gone(gpu):
    gpu.restore(snapshot_of(Pattern.from_states([[1, 1, 1, 0, 0, 0, 14]], "LifeSuper")))
    gpu.step(2)
    digest = gpu.digest()
    gpu.restore(gpu.save())
    assert gpu.digest() == digest


@pytest.mark.parametrize("rule", ["LifeHistory", "LifeSuper"])
def test_a_wall_kills_a_block_and_the_population_is_the_live_cells(engine, rule):
    engine.restore(snapshot_of(Pattern.from_states([[6, 1, 1], [0, 1, 1]], rule)))
    assert (engine.population, engine.nonempty_cell_count) == (4, 5)
    engine.step(4)
    assert (engine.population, engine.nonempty_cell_count, engine.bounds) == (
        0,
        5,
        Rect(0, 0, 3, 2),
    )


def test_the_population_follows_a_change_of_rule(engine):
    engine.restore(snapshot_of(Pattern.from_states([[1, 2, 3, 4]], "QuadLife")))
    for name, population in (("LifeHistory", 2), ("QuadLife", 4), ("LifeSuper", 2)):
        engine.configure(Rule.parse(name), Topology())
        assert engine.population == population


def test_hashlife_counts_live_cells_across_collections():
    start = glife.soup(60, 60, seed=3)
    with contextlib.ExitStack() as stack:
        plain = stack.enter_context(contextlib.closing(HashLifeEngine()))
        marked = stack.enter_context(contextlib.closing(HashLifeEngine(2**20)))
        plain.restore(snapshot_of(start))
        marked.restore(replace(snapshot_of(start), rule=Rule.parse("LifeHistory")))
        for _ in range(150):
            plain.step(7), marked.step(7)
            assert marked.population == plain.population
        assert marked._store.collections > 1


def test_a_count_of_live_cells_is_exact_at_any_size():
    tree = as_state_tree(snapshot_of(Pattern.from_states([[1, 2, 25]], "LifeSuper")).cells)
    children, counts = tree.root.children.tolist(), tree.root.node_populations.tolist()
    node = tree.root.node
    for _ in range(42):  # Each level has three copies of the last.
        children.append([node, node, 0, node])
        counts.append(3 * counts[node])
        node = len(children) - 1
    tables = {"children": np.array(children, np.int32), "node_populations": np.array(counts)}
    root = replace(tree.root, **tables, node=node, level=tree.root.level + 42)
    counter = OddStateCounter(16)
    assert counter.count(root) == counter.count(root) == 2 * 3**42
    assert odd_state_population(tree) == odd_state_population(tree.detached()) == 2


def test_a_glider_keeps_its_five_cells_however_long_its_envelope():
    with glife.Universe(GLIDER, rule="LifeHistory", engine="hashlife") as universe:
        universe.step(2**40)
        assert (universe.population, universe.bounds.width) == (5, 2**38 + 3)


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("B/S012345678", True),
        ("B/S0123456H", False),  # The same table, on another neighbourhood.
        ("MAPAP8A/wD/AP8A/wD/AP8Afw", False),  # Hexagonal, and no count spells it.
        ("MAPDw8PBw", False),
    ],
)
def test_walls_keep_the_neighbourhood_that_the_rule_was_written_on(name, beside):
    rule = Rule.parse(f"{name}History")
    assert str(rule) == f"{name}History"
    assert pickle.loads(pickle.dumps(rule)) == rule
    later = evolved(Pattern.from_states([[0, 6], [1, 0]], rule), 1)
    assert later.states()[1, 0] == (2 if beside else 1)
    assert len(family_of(rule).symmetries) <= (4 if name.endswith("H") else 8)


@pytest.mark.parametrize("extension", ["rle", "mc"])
def test_a_super_pattern_is_saved_and_pickled_whole(tmp_path, extension):
    start = board("B36/S23Super")
    start.save(path := tmp_path / f"a.{extension}")
    for again in (glife.load(path), pickle.loads(pickle.dumps(start))):
        assert (again, again.rule) == (start, start.rule)


@pytest.mark.parametrize("name", ["gpu", "hashlife"])
def test_supers_states_are_painted_undone_and_recovered(tmp_path, device, name):
    with EditorDriver(tmp_path, device, engine=name) as hands:
        hands.open(Pattern.from_states(GLIDER.to_array(), "LifeSuper"))
        hands.go_to(8)
        before = pattern_of(hands.editor.tab.engine.save())
        hands.editor.tools.choose_state(25)
        hands.drag("line", (20, 0), (22, 0))
        hands.do("undo")
        assert pattern_of(hands.editor.tab.engine.save()) == before
        hands.do("redo")
        hands.go_to(9)
        after = pattern_of(hands.editor.tab.engine.save())
        assert after.states(Rect(21, -1, 1, 3)).ravel().tolist() == [25, 25, 25]
    with EditorDriver(tmp_path, device) as hands:
        opening.offer_recovery(hands.editor, hands.editor.tab.recovery.find_orphans())
        hands.answer("Recover")
        hands.go_to(9)
        assert (pattern_of(hands.editor.tab.engine.save()), hands.errors) == (after, [])


def test_a_short_job_needs_no_numba():
    program = (
        "import sys, glife\n"
        "with glife.Universe('glider', rule='LifeSuper') as universe:\n"
        "    universe.step(4)\n"
        "    print(universe.population, 'numba' in sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert said.stdout == "5 False\n", said.stderr
