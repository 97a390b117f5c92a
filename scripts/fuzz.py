#!/usr/bin/env python3
"""Feed a parser mutated input. The only outcomes allowed are a result and a GlifeError.

    pip install atheris
    scripts/fuzz.py rle --seconds 600

An input that crashes, hangs or takes too much memory is left in the current folder, and
`scripts/fuzz.py rle --replay FILE` runs it again.
"""

import argparse
import contextlib
import logging
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import atheris

with atheris.instrument_imports(include=["glife"]):
    import glife
    from glife.api import pattern_of
    from glife.core import parse_rule, rule_string
    from glife.core.rules.aliases import NAMED_RULES
    from glife.core.rules.rule_file import RuleFileText, in_memory_resolver
    from glife.formats import ReadOptions, read_pattern
    from glife.recording.script_file import parse_script, script_to_toml

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "formats" / "fixtures"
RULE_FILES = ROOT / "tests" / "states" / "rules"
MAX_ADDRESS_SPACE_BYTES = 8 * 2**30
MAX_RESIDENT_MIB = 4096
MAX_SECONDS_PER_INPUT = 20
MAX_CELLS_TO_WRITE = 10_000
OPTIONS = ReadOptions(memory=2**22)
# Coverage cannot see inside a regular expression, so the fuzzer is told the words.
DICTIONARY_WORDS = [
    *("#CXRLE ", "Pos=", "Gen=", "x = ", ", y = ", ", rule = ", "History", "MAP", ":T", ":K", ":S"),
    *("#C ", "#N ", "#R ", "#P ", "#G ", "#L ", "#GOLLY ", "!Name:", "pA", "aA", "yz", "1.0"),
    *("```", "[code]", "<pre>", "<br>", "&#10;", "&nbsp;", "> ", "\\n", "\r\n", "\xa0", "true"),
    *("[[keyframe]]", "time = ", "hold = ", "speed = ", "generation = ", "inf", "nan", "1e300"),
    *("@RULE ", "@TABLE", "@TREE", "@COLORS", "@NAMES"),
    *("var a={", "n_states:", "num_nodes=", "256"),
    *("Moore", "hexagonal", "oneDimensional", "permute", "rotate8reflect", "/3", "WireWorld"),
    *("-1", "1125899906842624", "period = ", "9223372036854775807", "9" * 30),
]


class FuzzTarget(NamedTuple):
    """A parser to fuzz, and the valid inputs that the mutations start from."""

    parse: Callable[[bytes], object]
    seeds: list[bytes]


def check_pattern_file(data: bytes) -> None:
    """Read a pattern file, and check that what was read survives being written."""
    pattern = pattern_of(read_pattern(data, "the input", OPTIONS).pattern)
    if pattern.population < MAX_CELLS_TO_WRITE:
        text = pattern.to_text("mc" if len(data) % 8 == 0 else "rle")
        try:
            again = glife.Pattern.parse(text)
        except glife.GlifeError as error:
            raise AssertionError(f"cannot read what we wrote:\n{text}") from error
        assert (again, again.rule, again.topology) == (pattern, pattern.rule, pattern.topology)


def check_rule_string(data: bytes) -> None:
    """Parse a rule string, and check that glife's own string for it means the same."""
    rule, topology = parse_rule(data.decode(errors="replace"))
    assert parse_rule(rule_string(rule, topology)) == (rule, topology)


def check_rule_file(data: bytes) -> None:
    """Parse a rule file, and check that the rule steps and survives being embedded in an RLE."""
    rule = parse_rule("Made", [in_memory_resolver("Made", RuleFileText(data, "Made.rule"))]).rule
    pattern = glife.Pattern.from_states([range(rule.states)], rule)
    with glife.Universe(pattern, engine="numpy") as universe:
        universe.step()
        try:
            assert glife.Pattern.parse(universe.pattern().to_text()).rule == rule
        except glife.GlifeError as error:
            raise AssertionError("cannot read the rule that we wrote") from error


def check_script(data: bytes) -> None:
    """Parse a recording script, and check that it survives being written and runs forwards."""
    script = parse_script(data)
    assert parse_script(script_to_toml(script).encode()) == script
    shot = script.build_shot((64, 48), 10, 0, glife.Rect(0, 0, 9, 9))
    moments = [shot.plan_frame(number * (shot.frame_count - 1) // 4) for number in range(5)]
    assert moments == sorted(moments, key=lambda moment: moment.generation)


def pattern_target(*globs: str) -> FuzzTarget:
    """Return a target that reads pattern files, starting from the fixtures with these names."""
    seeds = [path.read_bytes() for glob in globs for path in FIXTURES.glob(glob)]
    return FuzzTarget(check_pattern_file, seeds)


SEED_RULES = [
    *NAMED_RULES,
    *NAMED_RULES.values(),
    "34/2H:T9+2,8",
    "MAPARYXfg:K8*+1,9",
    "345/2/4:S9",
]
TARGETS = {
    "rle": pattern_target("*.rle"),
    "cells": pattern_target("*.cells"),
    "life105": pattern_target("blocks.lif"),
    "life106": pattern_target("cells.lif"),
    "macrocell": pattern_target("*.mc"),
    "mcell": pattern_target("*.mcl"),
    "apgcode": pattern_target("*.apg"),
    "board": pattern_target("*.txt", "*.csv"),
    "markup": pattern_target("forum.rle", "chat.rle", "web.rle", "one-line.rle"),
    "npy": pattern_target("*.npy"),
    "picture": pattern_target("*.png", "*.gif", "*.bmp"),
    "packed": pattern_target("*.gz", "*.zip"),
    "rule": FuzzTarget(check_rule_string, [rule.encode() for rule in SEED_RULES]),
    "rulefile": FuzzTarget(check_rule_file, [path.read_bytes() for path in RULE_FILES.iterdir()]),
    "script": FuzzTarget(
        check_script, [path.read_bytes() for path in ROOT.glob("examples/*.toml")]
    ),
}


def main() -> None:
    """Fuzz the target that the command line names, or replay one input."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run this one input")
    arguments = parser.parse_args()
    target = TARGETS[arguments.target]
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
    logging.getLogger("glife").setLevel(logging.ERROR)

    def run_one_input(data: bytes) -> None:
        with contextlib.suppress(glife.GlifeError):
            target.parse(data)

    if arguments.replay:
        run_one_input(arguments.replay.read_bytes())
        return
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(target.seeds):
            (corpus / str(number)).write_bytes(seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in DICTIONARY_WORDS)
        dictionary = Path(folder, "words")
        dictionary.write_text("".join(f'"{word}"\n' for word in escaped))
        flags = {
            "max_total_time": arguments.seconds,
            "timeout": MAX_SECONDS_PER_INPUT,
            "rss_limit_mb": MAX_RESIDENT_MIB,
            "dict": dictionary,
            "verbosity": 0,
            "print_final_stats": 1,
        }
        settings = [f"-{flag}={value}" for flag, value in flags.items()]
        atheris.Setup([sys.argv[0], *settings, str(corpus)], run_one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
