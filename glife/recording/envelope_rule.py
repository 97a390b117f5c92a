"""The rule that shows a pattern's *envelope*: every cell that has been alive."""

from dataclasses import replace

from glife.core import Rule, Snapshot, family_of
from glife.core.rule import is_built_in
from glife.core.rules.multistate import History
from glife.core.rules.two_state import TwoStateFamily


def envelope_rule(rule: Rule) -> Rule | None:
    """Return the History form of a rule, or None if it has none.

    Only two-state rules of the nearest neighbours have one.
    """
    family = family_of(rule)
    if not isinstance(family, TwoStateFamily):
        return None
    with_history = Rule(History(family))
    # Recordings find a rule by its name, and a name such as W110History is not a rule.
    return with_history if is_built_in(str(with_history)) else None


def with_envelope(pattern: Snapshot) -> Snapshot:
    """Return a pattern under the History form of its rule, or unchanged if the rule has none."""
    return replace(pattern, rule=envelope_rule(pattern.rule) or pattern.rule)
