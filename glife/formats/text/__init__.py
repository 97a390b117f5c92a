"""Tools for the formats that are text, as people save, type and paste it."""

from glife.formats.text.decoding import decoded
from glife.formats.text.lines import BLANKS, HASH_LINE, Text, string

__all__ = ["BLANKS", "HASH_LINE", "Text", "decoded", "string"]
