"""A tree stores cells as a quadtree that keeps equal squares once, as HashLife does.

So a very large pattern need never be expanded. Everything here is numpy, a level at a time, and
its cost follows the number of *distinct* squares that it meets.
"""

from glife.core.trees.nodes import Builder, Root, SquareSink
from glife.core.trees.tree import StateTree, Tree, state_tree_of, tree_of

__all__ = ["Builder", "Root", "SquareSink", "StateTree", "Tree", "state_tree_of", "tree_of"]
