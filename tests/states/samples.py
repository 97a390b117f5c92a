"""Rules and random boards for the tests of more than two states."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from glife import Pattern, Rule
from glife.core import parse_rule
from glife.core.rules.rule_file import RuleFileText, in_memory_resolver

FAMILIES = [
    *("345/2/4", "12/2-a/9", "2/13/256", "Immigration", "QuadLife"),
    *("LifeHistory", "B026/S1History", "LifeSuper", "B2/S34HSuper", "WireWorld", "Gated", "Walked"),
    *("Wide", "LifeInvestigator"),
]
RULE_FILES = Path(__file__).with_name("rules")
SPARK = (RULE_FILES / "Spark.rule").read_text()
TRACK = "x = 4, y = 1, rule = Spark\nB3A!\n"


def rule_of(text, name="Made"):
    return parse_rule(name, [in_memory_resolver(name, RuleFileText(text, f"{name}.rule"))]).rule


def random_table(seed, states, neighbourhood="Moore", symmetry="rotate4", lines=30):
    random = np.random.default_rng(seed)
    ring = {"Moore": 8, "hexagonal": 6, "vonNeumann": 4, "oneDimensional": 2}[neighbourhood]
    text = f"@TABLE\nn_states:{states}\nneighborhood:{neighbourhood}\nsymmetries:{symmetry}\n"
    for n in range(ring):
        text += f"var any{n}={{{','.join(map(str, range(states)))}}}\n"
    text += f"var a={{{','.join(map(str, random.permutation(range(1, states))[:3]))}}}\n"
    text += f"var b={{a,0}}\nvar c={{{states - 1},1}}\n"
    for _ in range(lines):
        items = [f"any{n}" for n in range(ring)]
        for place in random.permutation(ring)[:2]:
            items[place] = str(random.choice(["a", "b", "c", *range(states)]))
        items[random.integers(ring)] = str(random.choice(["a", "c", 1]))  # Nothing from nothing.
        centre = str(random.choice(["a", "b", *range(states)]))
        new = random.choice([*range(states), *{"a"} & {*items}])
        text += ",".join([centre, *items, str(new)]) + "\n"
    return text


def named(rule):
    """A rule string, which may be one of the tables here: for gates, a walk, or a mask table."""
    name, _, board = rule.partition(":")
    tables = {"Gated": (1, 5, "hexagonal", "rotate2", 8), "Walked": (2, 12, "Moore", "rotate4", 40)}
    tables["Wide"] = 3, 40, "Moore", "rotate8reflect", 90
    if name in tables:
        return rule_of(random_table(*tables[name]), name), board
    return Rule.parse(name), board


def board(rule, seed=1, width=70, height=50, x=-35, y=-25):
    """Every state, with enough of 0 and 1 to keep it lively."""
    (parsed, topology), random = named(rule), np.random.default_rng(seed)
    states = random.integers(0, parsed.states, (height, width))
    states = np.choose(random.choice(3, states.shape, p=[0.5, 0.3, 0.2]), [0, 1, states])
    return replace(Pattern.from_states(states, parsed, x, y), topology=topology)
