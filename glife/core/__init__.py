"""The values that the rest of glife shares: cells, rules, topologies, rectangles and limits."""

from glife.core.blocks import Blocks
from glife.core.cells import Cells, spelled_out
from glife.core.combining import combined, recoloured, toggled
from glife.core.limits import Footprint, RoomCheck
from glife.core.planes import Packed, Planes, layered
from glife.core.rect import Rect, centred, spanning
from glife.core.rule import LIFE, Rule, family_of, parse_rule, rule_string, two_state
from glife.core.snapshot import Label, Snapshot
from glife.core.topology import Topology

__all__ = [
    "LIFE",
    "Blocks",
    "Cells",
    "Footprint",
    "Label",
    "Packed",
    "Planes",
    "Rect",
    "RoomCheck",
    "Rule",
    "Snapshot",
    "Topology",
    "centred",
    "combined",
    "family_of",
    "layered",
    "parse_rule",
    "recoloured",
    "rule_string",
    "spanning",
    "spelled_out",
    "toggled",
    "two_state",
]
