"""The CPU engine's way of stepping Larger than Life, HROT and cyclic rules.

It keeps the cells in the same tiles as any other rule, which `glife.engine.cpu.layout` explains. A
pass is one generation. The tiles are stepped in *groups*: squares of tiles on a fixed grid, which
are larger for a longer range. The *window* is the cells of a group's awake tiles, with all the
cells that their neighbourhoods reach.

A cell's *count* is the weighted sum of its neighbourhood. To *advance* is to go up one state, and
from the last state to 0. That is the only change that these rules make to a cell.
"""
