"""Every public name is in the manual, and what users stored still opens."""

import dataclasses
import inspect
import pickle
import re
import subprocess
import sys

import glife
from glife import Pattern
from glife.cli.app import glife as group
from tests.states.samples import SPARK, TRACK
from tests.support import ROOT, blinker_field, evolved


def python_names():
    """The public names, and those of their members."""
    for name in glife.__all__:
        yield name
        value = getattr(glife, name)
        if inspect.isclass(value) and not issubclass(value, Exception):
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            members = {*vars(value), *(field.name for field in fields)}
            members.update(*(vars(base) for base in value.__bases__ if base.__name__[0] == "_"))
            yield from (member for member in members if member[0] != "_")


def flags():
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"glife {name}"
        yield from (f"glife {name} {flag}" for option in command.params for flag in option.opts)


def words_in_code(*pages):
    """The whole words and flags that stand in backticks there."""
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    spans = re.findall(r"(?s)```.*?```|`[^`]+`", text)
    return set(re.findall(r"--[\w-]+|\w+", " ".join(spans)))


def test_the_manual_mentions_every_public_name_and_flag():
    assert set(python_names()) - words_in_code("api.md") == set()
    long_flags = {line.split()[-1] for line in flags() if "--" in line}
    assert long_flags - words_in_code("commands.md", "recording.md") == set()


def test_a_pattern_that_the_first_release_pickled_opens_whole_in_a_new_process():
    check = """if True:
        import pickle, sys
        pattern = pickle.load(sys.stdin.buffer)
        print(pickle.loads(pickle.dumps(pattern)).to_text(), *pattern.extent)
    """
    stored = (ROOT / "tests/stored/pattern-1.pickle").read_bytes()
    said = subprocess.check_output([sys.executable, "-c", check], input=stored).decode()
    assert said.splitlines() == [
        *("#CXRLE Pos=-3,2 Gen=7", "#N Kept", "#O Me", "#C One"),
        *("x = 4, y = 3, rule = B36/S23:T40,30", "bo$2bo$3o!", " -3 2 4 3"),
    ]


def test_every_kind_of_pattern_that_the_second_release_pickled_opens_whole():
    stored = pickle.loads((ROOT / "tests/stored/patterns-2.pickle").read_bytes())
    in_colour = dataclasses.replace(blinker_field(30), rule="QuadLife")
    expected = {
        "blocks": Pattern.parse(
            "#CXRLE Pos=-3,2 Gen=7\n#N Kept\n#O Me\n#C One\n"
            "x = 4, y = 3, rule = B36/S23:T40,30\nbo$2bo$3o!"
        ),
        "generations": Pattern.from_states([[1, 2, 3]], "345/2/4", 5, 6),
        "history": Pattern.from_states([[1, 2, 3, 4, 5, 6]], "LifeHistory"),
        "coloured": Pattern.from_states([[4, 3, 2, 1]], "QuadLife"),
        "built-in table": Pattern.from_states([[2, 1, 3, 3]], "WireWorld"),
        "rule file": Pattern.parse(TRACK + SPARK),
        "tree": blinker_field(30),
        "tree with states": in_colour | Pattern.from_states([[4, 3]], "QuadLife", 9, 9),
    }
    assert stored == expected
    for kind, pattern in stored.items():
        assert (pattern.rule, pattern.to_text("mc")) == (
            expected[kind].rule,
            expected[kind].to_text("mc"),
        )
        if "tree" not in kind:
            assert evolved(pattern, 3) == evolved(expected[kind], 3)
