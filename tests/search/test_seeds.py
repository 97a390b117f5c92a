"""Sets of seeds, against plain sets of strings."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glife import InputError
from glife.analysis.search.seeds import SeedSet, iter_prefix_ranges, random_prefix, split_seed

# Prefixes that make each other's seeds, with some whose digits are too many for one number.
PREFIXES = st.builds(
    lambda start, digits: start + digits,
    st.sampled_from(["", "k_a", "k_a" + "1" * 16, "k_a1" + "0" * 15, "k_a" + "0" * 20]),
    st.text("01", max_size=3),
)


@given(st.lists(st.tuples(PREFIXES, st.integers(0, 130)), max_size=8))
def test_no_seed_is_missed_or_taken_twice_however_the_prefixes_overlap(searches):
    seeds = SeedSet()
    expected = set()
    for prefix, count in searches:
        wanted = [f"{prefix}{number}" for number in range(count)]
        assert sorted(wanted, key=split_seed) == wanted
        missing = seeds.missing_from(iter_prefix_ranges(prefix, count))
        new = [seed for part in missing for seed in part.seeds()]
        assert new == [seed for seed in wanted if seed not in expected]
        assert new == [seed for seed in wanted if seed not in seeds]
        for part in reversed(missing):
            seeds.add(part)
            with pytest.raises(InputError, match="counted twice"):
                seeds.add(part)
        expected.update(wanted)
    in_order = sorted(expected, key=split_seed)
    assert (list(seeds), len(seeds), seeds[-3:]) == (in_order, len(expected), in_order[-3:])
    assert (seeds[::-7], list(reversed(seeds))) == (in_order[::-7], in_order[::-1])
    assert seeds == SeedSet(seeds.ranges()) == seeds.copy() == in_order


def test_a_long_search_is_one_range():
    seeds = SeedSet(iter_prefix_ranges("k_a", 10**15))
    assert list(seeds.ranges()) == [("k_a", 0, 10**15)]
    assert (seeds[0], seeds[-1]) == ("k_a0", "k_a999999999999999")
    assert repr(seeds).endswith("'k_a9', and 999,999,999,999,990 more]")
    assert "k_a07" not in seeds
    assert "k_a" not in seeds


def test_a_random_prefix_is_new_and_makes_no_other_prefixs_seeds():
    prefixes = {random_prefix() for _ in range(100)}
    assert len(prefixes) == 100
    assert all(split_seed(f"{prefix}12") == (prefix, 12) for prefix in prefixes)
