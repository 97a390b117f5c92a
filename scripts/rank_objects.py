"""Rank the objects of Life's ash, to see which of the commonest have no name yet.

    python scripts/rank_objects.py [--soups N]

Each soup is an 8192 x 8192 torus, counted at generation 8192. tests/census/commonest.txt has the
objects that came up at least three times.
"""

import argparse
from collections import Counter

import glife


def main() -> None:
    """Print each apgcode with its count and its name, commonest first."""
    parser = argparse.ArgumentParser(description="Rank the objects of Life's ash.")
    parser.add_argument("--soups", type=int, default=10)
    counts = Counter[str]()
    names = {}
    for seed in range(1, parser.parse_args().soups + 1):
        soup = glife.load("soup:8192x8192", seed=seed, edges="wrap")
        for found in glife.census(soup, generations=8192).objects:
            counts[found.apgcode] += found.count
            names[found.apgcode] = found.name
    print(f"# {counts.total():,} objects")
    for apgcode, count in counts.most_common():
        print(apgcode, count, names[apgcode] or "NO NAME")


if __name__ == "__main__":
    main()
