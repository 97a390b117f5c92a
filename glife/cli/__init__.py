"""The command line: one file for each command."""

from glife.cli.app import main

__all__ = ["main"]
