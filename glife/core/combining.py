"""Set operations on cells in any form. Blocks stay blocks, and a tree is never spelled out."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from glife.core.blocks import Blocks
from glife.core.cells import Cells
from glife.core.trees import tree_of


def combined(operation: Callable[[Any, Any], Any], one: Cells, other: Cells) -> Cells:
    """`operation` is `operator.or_`, `and_`, `xor` or `sub`."""
    if isinstance(one, Blocks) and isinstance(other, Blocks):
        return operation(one, other)
    return operation(tree_of(one), other)


def toggled(parts: Sequence[Cells]) -> Cells:
    """The cells that are in an odd number of the parts."""
    spelled = Blocks.toggled([part for part in parts if isinstance(part, Blocks)])
    others = [part for part in parts if not isinstance(part, Blocks)]
    if not others:
        return spelled
    xor = functools.partial(combined, operator.xor)
    return functools.reduce(xor, [*others, spelled] if spelled else others)
