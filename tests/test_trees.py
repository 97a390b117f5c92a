"""A tree does whatever blocks do, and a very large one does it without being expanded."""

import operator
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glife
from glife import Pattern, Rect
from glife.core import combine
from glife.core.trees import as_tree
from tests.support import GLIDER, blinker_field, blocks_of, noise

MAX_COORDINATE = 2**50
NEAR = st.integers(-300, 300)
PLACES = (
    NEAR
    | st.integers(-MAX_COORDINATE, MAX_COORDINATE - 200)
    | st.sampled_from([-MAX_COORDINATE, MAX_COORDINATE - 200])
)
SIDES = st.integers(1, 150)
RECTS = st.builds(Rect, NEAR, NEAR, SIDES, SIDES)
RECT_LISTS = st.lists(st.builds(Rect, PLACES, PLACES, SIDES, SIDES) | RECTS, max_size=3)


def noise_in(rects):
    """Return blocks with random cells in each of these rectangles."""
    cells = Pattern()
    for seed, rect in enumerate(rects):
        cells |= noise(rect, seed, 0.1)
    return blocks_of(cells)


@given(RECT_LISTS)
def test_a_tree_holds_measures_turns_and_stores_the_same_cells(rects):
    blocks = noise_in(rects)
    tree = as_tree(blocks)
    assert tree.blocks() == blocks
    assert (tree.population, tree.bounds) == (blocks.population, blocks.bounds)
    assert tree.footprint.tiles == len(np.unique(Pattern(blocks).cells() >> 7, axis=0))
    for turn in ("mirrored_x", "mirrored_y", "transposed"):
        assert getattr(tree, turn)().blocks() == getattr(blocks, turn)()
    assert pickle.loads(pickle.dumps(tree)) == blocks
    assert hash(Pattern(tree)) == hash(Pattern(blocks))
    for cells in (tree, blocks):
        assert Pattern.parse(Pattern(cells).to_text("mc")) == Pattern(blocks)


@given(st.lists(RECTS, max_size=3), NEAR | st.integers(-(2**49), 2**49), NEAR)
def test_a_tree_moves(rects, dx, dy):
    blocks = noise_in(rects)
    assert as_tree(blocks).moved(dx, dy).blocks() == blocks.moved(dx, dy)


@given(RECT_LISTS, RECTS, st.sampled_from([0, 10**4, 2**49]), st.booleans())
def test_a_tree_clips(rects, rect, more, backwards):
    blocks = noise_in(rects)
    rect = rect._replace(width=rect.width + more, height=rect.height + more)
    if backwards:
        rect = rect.moved(-more, -more)
    assert as_tree(blocks).clipped(rect).blocks() == blocks.clipped(rect)


@given(
    RECT_LISTS,
    RECT_LISTS,
    st.sampled_from([operator.or_, operator.and_, operator.xor, operator.sub]),
)
def test_a_tree_combines_with_either_form(ours, theirs, operation):
    one, other = noise_in(ours), noise_in(theirs + ours[:1])
    for pair in ((as_tree(one), other), (one, as_tree(other)), (as_tree(one), as_tree(other))):
        assert combine(operation, *pair).blocks() == operation(one, other)
        assert (pair[0] == pair[1]) == (one == other)


def test_a_very_large_pattern_is_counted_moved_cut_edited_and_saved_as_a_tree(scratch, command):
    huge = blinker_field(45)
    assert huge.population == 3 * 4**42 > 2**64
    hole = Rect(-(2**40), 1 - 2**40, 2**41, 2**41)
    changed = (huge - huge.clipped(hole) | GLIDER).rotated(90).moved(12345, -77)
    assert changed.population == 3 * (4**42 - 4**38) + 5
    changed.save("a.mc")
    command("convert a.mc b.mc.gz")
    assert glife.load("b.mc.gz") == changed != huge
    assert ".mc" in command("convert a.mc a.rle", 1).err
    assert not (scratch / "a.rle").exists()
    with pytest.raises(glife.InputError, match=r"2\^50"):
        huge.moved(MAX_COORDINATE, 0)
