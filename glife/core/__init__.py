"""The values that the rest of glife shares: cells, rules, topologies, rectangles and limits."""

from glife.core.blocks import Blocks
from glife.core.cells import Cells, expand
from glife.core.combining import combine, map_states, xor_states
from glife.core.limits import CapacityCheck, Footprint
from glife.core.planes import ExpandedCells, Planes, from_planes
from glife.core.rect import Rect, centred_rect, rect_from_corners
from glife.core.rule import LIFE, Rule, as_two_state, family_of, parse_rule, rule_string
from glife.core.snapshot import Metadata, Snapshot
from glife.core.topology import Topology

__all__ = [
    "LIFE",
    "Blocks",
    "CapacityCheck",
    "Cells",
    "ExpandedCells",
    "Footprint",
    "Metadata",
    "Planes",
    "Rect",
    "Rule",
    "Snapshot",
    "Topology",
    "as_two_state",
    "centred_rect",
    "combine",
    "expand",
    "family_of",
    "from_planes",
    "map_states",
    "parse_rule",
    "rect_from_corners",
    "rule_string",
    "xor_states",
]
