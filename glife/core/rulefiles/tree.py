"""@TREE: a decision tree, with a line for each node."""

import re

import numpy as np

from glife.core.families.decisions import NE, NW, SE, SW, C, Decisions, E, N, Nodes, S, W
from glife.core.families.family import MOST_STATES
from glife.core.rulefiles.compiling import MOST_ENTRIES
from glife.core.rulefiles.lines import Line, Section
from glife.system import quoted

_ORDERS = {"4": (N, W, E, S, C), "8": (NW, NE, SW, SE, N, W, E, S, C)}
_SETTING = re.compile(r"(?i)num_(states|neighbou?rs|nodes)\s*[=:]\s*(.*)")
_NUMBERS = re.compile(r"[0-9]{1,9}+(?>\s++[0-9]{1,9}+)*+")


def read_tree(section: Section) -> Decisions:
    settings: dict[str, tuple[Line, str]] = {}
    rows = []
    for line in section.lines:
        if setting := _SETTING.fullmatch(line.text):
            settings[setting[1].lower().replace("our", "or")] = line, setting[2]
        else:
            rows.append(line)
    for name in ("states", "neighbors", "nodes"):
        if name not in settings:
            raise section.heading.error(f"this tree lacks its num_{name}= line")

    line, word = settings["states"]
    states = line.whole(word, "num_states", 2, MOST_STATES)
    line, word = settings["neighbors"]
    if not (order := _ORDERS.get(word)):
        raise line.error(f"num_neighbors is 4 or 8, not {quoted(word)}")
    line, word = settings["nodes"]
    if line.whole(word, "num_nodes", 1, MOST_ENTRIES // states) != len(rows):
        raise line.error(f"num_nodes is {word}, but the tree has {len(rows):,}; is it all here?")

    nodes, (places, depths) = Nodes(states, order), np.zeros((2, len(rows)), np.int32)
    for number, line in enumerate(rows):
        if not _NUMBERS.fullmatch(line.text) or len(words := line.text.split()) != states + 1:
            raise line.error(f"a node is its depth and {states} more numbers")
        depth, entries = line.whole(words[0], "a depth", 1, len(order)), [*map(int, words[1:])]
        if depth == 1 and max(entries) >= states:
            raise line.error(f"this node gives state {max(entries)}, which the rule lacks")
        if depth > 1 and (max(entries) >= number or (depths[entries] != depth - 1).any()):
            raise line.error(f"a node of depth {depth} names earlier ones of depth {depth - 1}")
        place = nodes.add(depth, entries if depth == 1 else places[entries])
        places[number], depths[number] = place, depth
    if depths[-1] != len(order):
        raise rows[-1].error(f"the last node is the root, so its depth must be {len(order)}")
    tree = nodes.tree()
    return tree._replace(data=tree.entries[: places[-1] + states].tobytes())
