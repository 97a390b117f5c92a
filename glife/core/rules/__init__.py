"""The families of rules, and the reader of Golly's rule files.

`family` has their base class and rule trees. `two_state`, `multistate` and `rule_file` have the
families, and `rule_table` reads a file's @TABLE or @TREE. `glife.core.rule` wraps them all.
"""
