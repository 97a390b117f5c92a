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
    from glife.core.rules.rule_file import RuleText, holding
    from glife.core.rules.two_state import NAMED_RULES
    from glife.formats import ReadOptions, read_pattern
    from glife.recording.script_file import parse_script, script_text

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "formats" / "fixtures"
RULE_FILES = ROOT / "tests" / "states" / "rules"
ADDRESS_SPACE = 8 * 2**30
SECONDS_AN_INPUT = 20
OPTIONS = ReadOptions(memory=2**22)
# Coverage cannot see inside a regular expression, so the fuzzer is told the words.
WORDS = [
    *("#CXRLE ", "Pos=", "Gen=", "x = ", ", y = ", ", rule = ", "History", "MAP", ":T", ":K", ":S"),
    *("#C ", "#N ", "#R ", "#P ", "#G ", "#L ", "#GOLLY ", "!Name:", "pA", "aA", "yz", "1.0"),
    *("```", "[code]", "<pre>", "<br>", "&#10;", "&nbsp;", "> ", "\\n", "\r\n", "\xa0", "true"),
    *("[[keyframe]]", "time = ", "hold = ", "speed = ", "generation = ", "inf", "nan", "1e300"),
    *(
        "@RULE ",
        "@TABLE",
        "@TREE",
        "@COLORS",
        "@NAMES",
        "var a={",
        "n_states:",
        "num_nodes=",
        "256",
    ),
    *("Moore", "hexagonal", "oneDimensional", "permute", "rotate8reflect", "/3", "WireWorld"),
    *("-1", "1125899906842624", "period = ", "9223372036854775807", "9" * 30),
]


class Target(NamedTuple):
    parse: Callable[[bytes], object]
    seeds: list[bytes]


def read_file(data: bytes) -> None:
    """Whatever is read must also survive being written."""
    pattern = pattern_of(read_pattern(data, "the input", OPTIONS).pattern)
    if pattern.population < 10_000:
        text = pattern.to_text("mc" if len(data) % 8 == 0 else "rle")
        try:
            again = glife.Pattern.parse(text)
        except glife.GlifeError as error:
            raise AssertionError(f"cannot read what we wrote:\n{text}") from error
        assert (again, again.rule, again.topology) == (pattern, pattern.rule, pattern.topology)


def read_rule(data: bytes) -> None:
    rule, topology = parse_rule(data.decode(errors="replace"))
    assert parse_rule(rule_string(rule, topology)) == (rule, topology)


def read_rule_file(data: bytes) -> None:
    """Whatever is read must also step, and survive being carried in an RLE."""
    rule = parse_rule("Made", [holding("Made", RuleText(data, "Made.rule"))]).rule
    pattern = glife.Pattern.from_states([range(rule.states)], rule)
    with glife.Universe(pattern, engine="numpy") as universe:
        universe.step()
        try:
            assert glife.Pattern.parse(universe.pattern().to_text()).rule == rule
        except glife.GlifeError as error:
            raise AssertionError("cannot read the rule that we wrote") from error


def read_script(data: bytes) -> None:
    script = parse_script(data)
    assert parse_script(script_text(script).encode()) == script
    shot = script.shot((64, 48), 10, 0, glife.Rect(0, 0, 9, 9))
    moments = [shot.moment(number * (shot.frames - 1) // 4) for number in range(5)]
    assert moments == sorted(moments, key=lambda moment: moment.generation)


def files(*globs: str) -> Target:
    return Target(read_file, [path.read_bytes() for glob in globs for path in FIXTURES.glob(glob)])


RULES = [*NAMED_RULES, *NAMED_RULES.values(), "34/2H:T9+2,8", "MAPARYXfg:K8*+1,9", "345/2/4:S9"]
TARGETS = {
    "rle": files("*.rle"),
    "cells": files("*.cells"),
    "life105": files("blocks.lif"),
    "life106": files("cells.lif"),
    "macrocell": files("*.mc"),
    "mcell": files("*.mcl"),
    "apgcode": files("*.apg"),
    "board": files("*.txt", "*.csv"),
    "markup": files("forum.rle", "chat.rle", "web.rle", "one-line.rle"),
    "npy": files("*.npy"),
    "picture": files("*.png", "*.gif", "*.bmp"),
    "packed": files("*.gz", "*.zip"),
    "rule": Target(read_rule, [rule.encode() for rule in RULES]),
    "rulefile": Target(read_rule_file, [path.read_bytes() for path in RULE_FILES.iterdir()]),
    "script": Target(read_script, [path.read_bytes() for path in ROOT.glob("examples/*.toml")]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run this one input")
    arguments = parser.parse_args()
    target = TARGETS[arguments.target]
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    logging.getLogger("glife").setLevel(logging.ERROR)

    def attempt(data: bytes) -> None:
        with contextlib.suppress(glife.GlifeError):
            target.parse(data)

    if arguments.replay:
        attempt(arguments.replay.read_bytes())
        return
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        for number, seed in enumerate(target.seeds):
            (corpus / str(number)).write_bytes(seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
        (words := Path(folder, "words")).write_text("".join(f'"{word}"\n' for word in escaped))
        flags = {
            "max_total_time": arguments.seconds,
            "timeout": SECONDS_AN_INPUT,
            "rss_limit_mb": ADDRESS_SPACE // 2**21,
            "dict": words,
            "verbosity": 0,
            "print_final_stats": 1,
        }
        settings = [f"-{flag}={value}" for flag, value in flags.items()]
        atheris.Setup([sys.argv[0], *settings, str(corpus)], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
