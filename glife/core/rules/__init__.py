"""The families of rules, and the reader of Golly's rule files."""
