"""Golly's rule files: finding one, and compiling its @TABLE or @TREE to a decision tree."""

from glife.core.rulefiles.finding import Shelf, find_rule, folder_shelf, holding, users_rules
from glife.core.rulefiles.sections import MOST_BYTES, RuleText, read_rule
from glife.core.rulefiles.wireworld import WIREWORLD_FILE, read_wireworld

__all__ = [
    "MOST_BYTES",
    "WIREWORLD_FILE",
    "RuleText",
    "Shelf",
    "find_rule",
    "folder_shelf",
    "holding",
    "read_rule",
    "read_wireworld",
    "users_rules",
]
