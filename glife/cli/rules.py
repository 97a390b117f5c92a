"""The `glife rules` command, which lists, adds and removes the places that hold the user's rules.

A *collection* is a folder with its subfolders, a zip, or a single rule file.
"""

import os
from pathlib import Path

import click

from glife.cli.options import json_option
from glife.cli.output import print_json, print_summary, print_to_stderr, sanitise
from glife.core.rules.added_rules import added_paths, remove_path
from glife.core.rules.rule_search import add_rules, format_rule_count, rule_names_in


@click.group("rules", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, add or remove folders and zips of Golly's rule files.

    Every pattern, in every command and in the editor, can use the rules that have been added.

    \b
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
