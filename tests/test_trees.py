"""A tree does whatever blocks do, and a giant one without being spelled out."""

import operator
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect
from glife.core import combined
from glife.core.trees import tree_of
from tests.support import GLIDER, blinker_field, blocks_of, noise

EDGE = 2**50
NEAR = st.integers(-300, 300)
PLACES = NEAR | st.integers(-EDGE, EDGE - 200) | st.sampled_from([-EDGE, EDGE - 200])
SIDES = st.integers(1, 150)
RECTS = st.builds(Rect, NEAR, NEAR, SIDES, SIDES)
PATCHES = st.lists(st.builds(Rect, PLACES, PLACES, SIDES, SIDES) | RECTS, max_size=3)


def scattered(rects):
    cells = Pattern()
    for seed, rect in enumerate(rects):
        cells |= noise(rect, seed, 0.1)
    return blocks_of(cells)


@given(PATCHES)
def test_it_holds_measures_turns_and_stores_the_same_cells(rects):
    tree = tree_of(blocks := scattered(rects))
    assert (tree.blocks(), tree.population, tree.bounds) == (
        blocks,
        blocks.population,
        blocks.bounds,
    )
    assert tree.footprint.tiles == len(np.unique(Pattern(blocks).cells() >> 7, axis=0))
    for turn in ("mirrored_x", "mirrored_y", "transposed"):
        assert getattr(tree, turn)().blocks() == getattr(blocks, turn)()
    assert pickle.loads(pickle.dumps(tree)) == blocks
    assert hash(Pattern(tree)) == hash(Pattern(blocks))
    for cells in (tree, blocks):
        assert Pattern.parse(Pattern(cells).to_text("mc")) == Pattern(blocks)


@given(st.lists(RECTS, max_size=3), NEAR | st.integers(-(2**49), 2**49), NEAR)
def test_it_moves(rects, dx, dy):
    blocks = scattered(rects)
    assert tree_of(blocks).moved(dx, dy).blocks() == blocks.moved(dx, dy)


@given(PATCHES, RECTS, st.sampled_from([0, 10**4, 2**49]), st.booleans())
def test_it_clips(rects, rect, more, backwards):
    blocks = scattered(rects)
    rect = Rect(*(at - more * backwards for at in rect[:2]), *(side + more for side in rect[2:]))
    assert tree_of(blocks).clipped(rect).blocks() == blocks.clipped(rect)


@given(PATCHES, PATCHES, st.sampled_from([operator.or_, operator.and_, operator.xor, operator.sub]))
def test_it_combines_with_either_form(ours, theirs, operation):
    one, other = scattered(ours), scattered(theirs + ours[:1])
    for pair in ((tree_of(one), other), (one, tree_of(other)), (tree_of(one), tree_of(other))):
        assert combined(operation, *pair).blocks() == operation(one, other)
        assert (pair[0] == pair[1]) == (one == other)


def test_a_giant_is_counted_moved_cut_edited_and_saved_as_it_is(scratch, command):
    giant = blinker_field(45)
    assert giant.population == 3 * 4**42 > 2**64
    hole = Rect(-(2**40), 1 - 2**40, 2**41, 2**41)
    changed = (giant - giant.clipped(hole) | GLIDER).rotated(90).moved(12345, -77)
    assert changed.population == 3 * (4**42 - 4**38) + 5
    changed.save("a.mc")
    command("convert a.mc b.mc.gz")
    assert glife.load("b.mc.gz") == changed != giant
    assert ".mc" in command("convert a.mc a.rle", 1).err
    assert not (scratch / "a.rle").exists()
    with pytest.raises(glife.InputError, match=r"2\^50"):
        giant.moved(EDGE, 0)
