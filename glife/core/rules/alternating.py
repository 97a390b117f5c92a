"""Alternating rules, such as B3/S23|B36/S125, which step even and odd generations differently.

The result is of the same family as its two *halves*, with a period of 2. So an engine runs it as it
does a rule that strobes.
"""

from collections.abc import Callable
from dataclasses import replace

from glife.core.rules.aliases import expand_alias
from glife.core.rules.family import Family
from glife.core.rules.long_range import LargerThanLife, is_larger_than_life_name
from glife.core.rules.margolus import Margolus
from glife.core.rules.multistate import Generations, SuffixedRule
from glife.core.rules.two_state import AlternatingTwoState, TwoState, TwoStateFamily
from glife.system import InputError, quote


def parse_alternating(name: str, parse_half: Callable[[str], Family | None]) -> Family:
    """Return the rule that a name with a | names, or raise an InputError.

    `parse_half` reads the name of a built-in rule, and returns None for any other.
    """
    half_names = [expand_alias(half) for half in name.split("|")]
    if len(half_names) != 2 or not all(half_names):
        raise InputError(
            f"in rule {quote(name)}: a | stands between two rules, as in B3/S23|B36/S125"
        )
    # LifeViewer, for which patterns in these rules are written, starts these with the second half.
    if all(map(is_larger_than_life_name, half_names)):
        half_names.reverse()
    even, odd = (parse_half(half) for half in half_names)
    try:
        if not even or not odd:
            unknown = half_names[1] if even else half_names[0]
            raise InputError(f"{quote(unknown)} is not a built-in rule, so it cannot alternate")
        return _alternate(even, odd)
    except InputError as error:
        raise InputError(f"in rule {quote(name)}: {error}") from None


def _alternate(even: Family, odd: Family) -> Family:
    """Return the rule that steps even generations by one rule and odd ones by another."""
    _require_same("number of states", even.states, odd.states)
    match even, odd:
        case TwoState(), TwoState():
            return _alternate_bases(even, odd)
        case Generations(), Generations():
            return replace(even, base=_alternate_bases(even.base, odd.base))
        case SuffixedRule(), SuffixedRule():
            _require_same("neighbourhood", even.neighbours, odd.neighbours)
            base = _alternate_bases(even.base, odd.base)
            return replace(even, base=base).with_neighbours(even.neighbours)
        case LargerThanLife(), LargerThanLife():
            _require_same("range", even.neighbourhood.range, odd.neighbourhood.range)
            _require_same("neighbourhood", even.neighbourhood, odd.neighbourhood)
            _require_no_b0(even, odd)
            if even == odd:
                return even
            # A half with an empty list is written without M1, so the other one decides.
            counts_itself = even.counts_itself or odd.counts_itself
            conditions = even.conditions + odd.conditions
            return replace(even, conditions=conditions, counts_itself=counts_itself)
        case Margolus(), Margolus():
            _require_no_b0(even, odd)
            return even if even == odd else Margolus(even.tables + odd.tables)
    _require_same("range", even.reach, odd.reach)
    _require_same("family", type(even), type(odd))
    raise InputError(f"{even.canonical_name} is not of a family that can alternate")


def _alternate_bases(even: TwoStateFamily, odd: TwoStateFamily) -> TwoStateFamily:
    """Return the two-state rule that alternates between two others."""
    assert isinstance(even, TwoState)
    assert isinstance(odd, TwoState)
    _require_no_b0(even, odd)
    # A name does not tell the neighbourhood of a MAP rule, or of a rule that ignores it.
    if all(half.used_neighbours and not half.is_map for half in (even, odd)):
        _require_same("neighbourhood", even.named_neighbours, odd.named_neighbours)
    return even if even == odd else AlternatingTwoState(even, odd)


def _require_same(what: str, one: object, other: object) -> None:
    """Raise an InputError if the two halves differ in `what`, such as "range"."""
    if one != other:
        raise InputError(f"rules that alternate must have the same {what}")


def _require_no_b0(*halves: TwoState | LargerThanLife | Margolus) -> None:
    """Raise an InputError if either half makes empty space come alive."""
    if any(half.has_b0 for half in halves):
        raise InputError("a rule that makes empty space come alive (B0) cannot alternate")
