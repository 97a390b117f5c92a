"""Every public name is in the manual."""

import dataclasses
import inspect
import re

import glife
from glife.cli.app import glife as group
from tests.support import ROOT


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
