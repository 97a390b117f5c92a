"""A tree stores cells as a quadtree that keeps equal squares once, as HashLife does.

So a very large pattern need never be expanded. Everything here is numpy, a level at a time, and
its cost follows the number of *distinct* squares that it meets.
"""

from glife.core.trees.nodes import Root, SquareSink, TreeBuilder
from glife.core.trees.tree import StateTree, Tree, as_state_tree, as_tree

__all__ = ["Root", "SquareSink", "StateTree", "Tree", "TreeBuilder", "as_state_tree", "as_tree"]
