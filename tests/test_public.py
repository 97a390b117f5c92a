"""What is released stays: public.txt may gain lines, and never loses one."""

import dataclasses
import inspect
import pickle
import re
import subprocess
import sys
from pathlib import Path

import glife
from glife.cli.app import glife as group
from tests.support import ROOT

PINNED = Path(__file__).with_name("public.txt")


def parameters(name, function):
    """A line for each, so that a new keyword changes no old line."""
    yield f"{name}()"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        if parameter.name != "self" and parameter.name[0] != "_":
            yield f"{name}({where}: {parameter.name}{default})"


def python_names():
    for name in glife.__all__:
        value = getattr(glife, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield from (f"{name} is a {base.__name__}" for base in value.__bases__)
            continue
        yield from parameters(name, value)
        if inspect.isclass(value):
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            members = {*vars(value), *(field.name for field in fields)}
            members.update(*(vars(base) for base in value.__bases__ if base.__name__[0] == "_"))
            for member in sorted(member for member in members if member[0] != "_"):
                method = getattr(value, member, None)
                label = f"{name}.{member}"
                yield from parameters(label, method) if inspect.isfunction(method) else [label]


def flags():
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"glife {name}"
        yield from (f"glife {name} {flag}" for option in command.params for flag in option.opts)


def test_the_public_names_signatures_and_flags_are_as_pinned():
    assert sorted([*python_names(), *flags()]) == sorted(PINNED.read_text().splitlines())


def words_in_code(*pages):
    """The whole words and flags that stand in backticks there."""
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    spans = re.findall(r"(?s)```.*?```|`[^`]+`", text)
    return set(re.findall(r"--[\w-]+|\w+", " ".join(spans)))


def test_the_manual_mentions_every_public_name_and_flag():
    members = {line.partition("(")[0].split()[0].split(".")[-1] for line in python_names()}
    assert members - words_in_code("api.md") == set()
    long_flags = {line.split()[-1] for line in flags() if "--" in line}
    assert long_flags - words_in_code("commands.md", "recording.md") == set()


def test_pickles_find_the_other_classes_where_the_first_release_had_them():
    for address, name in (("core.errors", "InputError"), ("engine.universe", "Universe")):
        assert pickle.loads(f"cglife.{address}\n{name}\n.".encode()) is getattr(glife, name)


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
        *("x = 3, y = 3, rule = B36/S23:T40,30", "bo$2bo$3o!", " -3 2 4 3"),
    ]


def test_a_subclass_of_pattern_keeps_its_type_and_its_own_fields():
    @dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
    class Tagged(glife.Pattern):
        tag: str

    mine = Tagged(name="Mine", tag="kept", extent=glife.Rect(0, 0, 3, 2))
    made = [mine.moved(1, 2), mine.rotated(90), mine.flipped(), mine.normalised()]
    made.append(mine.clipped(glife.Rect(0, 0, 1, 1)))
    with glife.Universe(mine, size="9x9", engine="numpy") as universe:
        made.append(universe.pattern())
        universe.reset("glider")
        assert type(universe.pattern()) is glife.Pattern
        universe.reset(mine)
        made.append(universe.pattern())
    assert [(type(p), p.tag, p.name) for p in made] == [(Tagged, "kept", "Mine")] * 7
