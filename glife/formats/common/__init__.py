"""What the formats share, whether they are text or not."""

from glife.formats.common.about import About, comment_lines, corner_on, extent_line, rule_line
from glife.formats.common.collector import Collector
from glife.formats.common.contents import Contents
from glife.formats.common.options import ReadOptions
from glife.formats.common.scanning import drawn_frame, strips, words_in_order

__all__ = [
    "About",
    "Collector",
    "Contents",
    "ReadOptions",
    "comment_lines",
    "corner_on",
    "drawn_frame",
    "extent_line",
    "rule_line",
    "strips",
    "words_in_order",
]
