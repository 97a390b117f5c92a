"""Every public name, member and flag is in the manual."""

import dataclasses
import inspect
import re
from collections import defaultdict

import pytest

import glife
from glife.cli.app import glife as group
from tests.support import ROOT

API_PAGE = (ROOT / "docs/api.md").read_text()
CLASSES = [
    name
    for name in glife.__all__
    if inspect.isclass(value := getattr(glife, name)) and not issubclass(value, Exception)
]


def public_members(cls):
    """Return the names of a class's public members, with those from its private bases."""
    members = set(vars(cls))
    if dataclasses.is_dataclass(cls):
        members.update(field.name for field in dataclasses.fields(cls))
    for base in cls.__bases__:
        if base.__name__.startswith("_"):
            members.update(vars(base))
    return {member for member in members if not member.startswith("_")}


def words_in_code(text):
    """Return the whole words and flags that stand in backticks in some Markdown."""
    spans = re.findall(r"(?s)```.*?```|`[^`]+`", text)
    return set(re.findall(r"--[\w-]+|\w+", " ".join(spans)))


def documented_members(page):
    """Return the words that the API page gives as the members of each class.

    A table gives them in its first column, for the classes in its "Of" column or else for the class
    in the section's heading. A row that starts with a class gives them in any column. A paragraph
    gives them after "gives a `Class`" or "every `Class`".
    """
    members = defaultdict(set)
    heading = ""
    for block in re.sub(r"(?s)```.*?```", "", page).split("\n\n"):
        if block.startswith("#"):
            heading = block.strip("#` ")
        elif block.startswith("|"):
            columns, _, *rows = (line.strip("| ").split(" | ") for line in block.splitlines())
            for row in rows:
                if own := re.match(r"`([A-Z]\w+)", row[0]):
                    members[own[1]] |= words_in_code(" ".join(row))
                    continue
                for owner in words_in_code(row[1]) if columns[1] == "Of" else [heading]:
                    members[owner] |= words_in_code(row[0])
        else:
            for mention in re.finditer(r"(?:gives an?|every)\s`(\w+)`", block):
                members[mention[1]] |= words_in_code(block[mention.end() :])
    return members


def test_the_manual_mentions_every_public_name():
    assert set(glife.__all__) - words_in_code(API_PAGE) == set()


@pytest.mark.parametrize("name", CLASSES)
def test_the_manual_gives_every_member_under_its_own_class(name):
    assert public_members(getattr(glife, name)) - documented_members(API_PAGE)[name] == set()


def test_a_member_of_one_class_is_not_documented_for_another():
    members = documented_members(API_PAGE)
    assert "period" in members["Repeat"] - members["Host"]
    assert "sync" in members["Guest"] - members["Host"]


def test_the_manual_mentions_every_flag():
    commands = (group.get_command(None, name) for name in group.list_commands(None))
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("commands.md", "recording.md"))
    assert {flag for flag in flags if flag.startswith("--")} - words_in_code(pages) == set()
