"""Cells as a quadtree that keeps equal squares once, so that a giant need never be spelled out.

Everything here is numpy, a level at a time, and costs the *distinct* squares that it meets.
"""

from glife.core.trees.nodes import Builder, Root, Sink
from glife.core.trees.tree import StateTree, Tree, state_tree_of, tree_of

__all__ = ["Builder", "Root", "Sink", "StateTree", "Tree", "state_tree_of", "tree_of"]
