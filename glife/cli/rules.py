"""The `glife rules` command, which lists the well-known rules and manages the user's rule files.

A *collection* is a folder with its subfolders, a zip, or a single rule file.
"""

import os
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import click

from glife.cli.options import json_option
from glife.cli.output import print_json, print_summary, print_to_stderr, sanitise
from glife.core.rules.added_rules import added_paths, remove_path
from glife.core.rules.aliases import NAMED_RULES_BY_FAMILY
from glife.core.rules.rule_search import add_rules, format_rule_count, rule_names_in
from glife.system.text import has_words


@click.group("rules", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the built-in rules, or add or remove folders and zips of rule files.

    Every pattern, in every command and in the editor, can use the rules that have been added. With
    no command, this shows what has been added.

    \b
      glife rules list margolus
      glife rules add /usr/share/golly/Rules
      glife rules add RuleTables.zip
    """
    if context.invoked_subcommand:
        return
    paths = added_paths()
    if as_json:
        print_json([{"path": str(path), "rules": rule_names_in(path)} for path in paths])
        return
    if not paths:
        print_to_stderr("glife: no rules have been added; use `glife rules add PATH`")
    for path in paths:
        print(sanitise(f"{path}  ({_describe(path)})"))
    print_to_stderr("glife: `glife rules list` shows the built-in rules")


@command.command("list")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@json_option
def list_command(words: tuple[str, ...], as_json: bool) -> None:
    """List or search the well-known rules, by family.

    Each WORD must be in a rule's name, family or notation. --rule takes the name or the notation.
    """
    matches = [
        {"name": name, "family": family, "rule": notation}
        for family, rules in NAMED_RULES_BY_FAMILY.items()
        for name, notation in rules.items()
        if has_words(f"{name} {family} {notation}", words)
    ]
    if as_json:
        print_json(matches)
        return
    if not matches:
        print_to_stderr("glife: no rule matches; `glife rules list` lists them all")
    name_width = max((len(match["name"]) for match in matches), default=0)
    for family, members in groupby(matches, key=itemgetter("family")):
        print(family)
        for member in members:
            notation = "" if member["rule"] == member["name"] else member["rule"]
            print(f"  {member['name']:{name_width}}  {notation}".rstrip())


@command.command("add")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
def add_command(paths: tuple[str, ...]) -> None:
    """Look for rules in a folder, a zip or a rule file from now on.

    The files stay where they are. What was added last takes precedence.
    """
    for path in paths:
        print_summary(f"added {format_rule_count(add_rules(path))} from {path}")


@command.command("remove")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
def remove_command(paths: tuple[str, ...]) -> None:
    """Stop looking for rules in a folder, a zip or a rule file. No file is deleted."""
    for path in paths:
        remove_path(path)


def _describe(collection: Path) -> str:
    """Return how many rules a collection has, in words, or that it is gone."""
    if not os.path.exists(collection):  # noqa: PTH110 - never raises
        return "missing"
    return format_rule_count(len(rule_names_in(collection)))
