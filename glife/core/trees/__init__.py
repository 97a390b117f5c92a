"""Storage for cells as a quadtree that keeps equal subtrees only once, as HashLife does.

A very large pattern therefore never has to become a bitmap. The operations use numpy on one level
of the tree at a time, and their cost depends on the number of *distinct* subtrees.
"""

from glife.core.trees.nodes import Root, SquareStore, TreeBuilder
from glife.core.trees.tree import StateTree, Tree, as_state_tree, as_tree

__all__ = ["Root", "SquareStore", "StateTree", "Tree", "TreeBuilder", "as_state_tree", "as_tree"]
