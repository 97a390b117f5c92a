"""Brian Silverman's WireWorld, in which electrons run along copper."""

import functools
from dataclasses import replace

from glife.core.families.notation import plain_name
from glife.core.families.tabled import Tabled
from glife.core.rulefiles.sections import RuleText, read_rule

_TEMPLATE = """@RULE WireWorld

@TABLE
n_states:4
neighborhood:Moore
symmetries:permute
{variables}
1, {anything}, 2         # A head becomes a tail,
2, {anything}, 3         # and a tail copper.
3, 1, 1, {calm}, 1       # Copper beside two heads becomes one,
3, 1, calm0, {calm}, 1   # and so does copper beside one.

@NAMES
0 empty
1 electron head
2 electron tail
3 copper
"""
WIREWORLD_FILE = _TEMPLATE.format(
    variables="\n".join(f"var any{n}={{0,1,2,3}}\nvar calm{n}={{0,2,3}}" for n in range(8)),
    anything=",".join(f"any{n}" for n in range(8)),
    calm=",".join(f"calm{n}" for n in range(1, 7)),
)


def read_wireworld(name: str) -> Tabled | None:
    return _wireworld() if plain_name(name) == "wireworld" else None


@functools.cache
def _wireworld() -> Tabled:
    rule = read_rule("WireWorld", RuleText(WIREWORLD_FILE, "WireWorld"))
    return replace(rule, source="", isotropic=True)
