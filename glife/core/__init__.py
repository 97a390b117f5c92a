"""The vocabulary: cells, rules, topologies, rectangles and limits. It needs only numpy."""

from glife.core.blocks import Blocks
from glife.core.cells import Cells, one_plane
from glife.core.combining import combined, toggled
from glife.core.limits import Footprint, RoomCheck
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
    "Rect",
    "RoomCheck",
    "Rule",
    "Snapshot",
    "Topology",
    "centred",
    "combined",
    "family_of",
    "one_plane",
    "parse_rule",
    "rule_string",
    "spanning",
    "toggled",
    "two_state",
]
