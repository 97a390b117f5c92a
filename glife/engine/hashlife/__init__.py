"""The HashLife engine. It holds, draws, edits and saves cells with numpy, and steps with numba.

`engine` runs each step as *jumps* of 2^n generations, by Gosper's algorithm (`recursion`)
on a hash table of squares (`table`) that is kept within a memory budget (`store`). The recursion
ends in a kernel for the rule (`codegen`, `tree_walk`). `loading` imports numba on a thread.
"""

from glife.engine.hashlife.engine import HashLifeEngine

__all__ = ["HashLifeEngine"]
