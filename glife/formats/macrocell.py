"""Reading and writing macrocell (.mc), Golly's quadtree format.

There is a node on each line. They are numbered from 1, and the root is the last.

    [M2] (glife, 5 cells)
    #R B3/S23
    .*$..*$***$     a leaf of 8 x 8 cells
    4 0 0 0 1       a node of side 2^4, and its children: nw, ne, sw, se

A node of level n is a square of side 2^n, and node 0 is an empty one. With more than two states,
a leaf is a node of level 1, whose four children are states.

The first line is the *tag*. glife writes the population there, so that truncation can be detected.

Three kinds of line are glife's own, and are comments to Golly. `#X x y width height` is the
pattern's rectangle, with any empty rows and columns at its edges. Each `#@` line holds a line of an
embedded .rule file, and a `#+` line continues a very long `#@` line.

In memory, glife holds cells as a `Tree` (a quadtree with leaves of 16 x 16 bits), as a `StateTree`
(the same for more states, with 4 x 4 bits for each cell), or as `Blocks` (bitmaps of 64 x 64
cells). A *word* is a uint64 that holds up to 8 x 8 cells, with a byte for each row.

A `builder` collects the pattern's metadata and rule.
"""

import functools
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glife.core import Blocks, Cells, Snapshot, family_of, from_planes, rule_string
from glife.core import blocks as bits
from glife.core.blocks import Words
from glife.core.grid import Ints, Mask
from glife.core.limits import MAX_COORDINATE, require_coordinates
from glife.core.planes import from_states
from glife.core.rules.family import MultistateFamily
from glife.core.rules.rule_file import RuleFileText
from glife.core.trees import StateTree, Tree, TreeBuilder, as_state_tree, as_tree, glyphs
from glife.core.trees.nodes import (
    LEAF,
    LEAF_LEVEL,
    QUARTER_COLUMNS,
    QUARTER_ROWS,
    Leaves,
    SquareIds,
    join_quarters,
    number_rows,
)
from glife.formats.base import ReadOptions
from glife.formats.embedded_rules import with_embedded_rule
from glife.formats.header import RULE_PREFIX, PatternBuilder, format_extent_line, format_metadata
from glife.formats.text import (
    HASH_LINE,
    Text,
    decode_utf8,
    format_number_table,
    iter_live_cells,
    line_spans,
    read_table,
)
from glife.system import OmissionNote

# Converting between the nodes of a macrocell file and glife's cells.
#
# Golly's y points up, so the file's root is centred one cell below glife's origin. Cells are
# therefore shifted down by one when they are read, and up by one when they are written.

WORD_LEVEL = 3  # The highest level at which a node's cells fit in one word.

# A level, and an array of nodes of that level. Each node is a word if it is a two-state leaf, and
# otherwise its four children.
NodeBatch = tuple[int, Words | SquareIds]


class MacrocellNodes(NamedTuple):
    """A file's nodes, children before parents, with the empty one first and the root last."""

    levels: Ints
    children: Ints  # The children's numbers, indexed [node, (nw, ne, sw, se)].
    words: Words  # The cells of each leaf, and 0 for other nodes.


def two_state_cells(nodes: MacrocellNodes, options: ReadOptions) -> Cells:
    """Build the cells of a two-state file, filling in `nodes.words` up to `WORD_LEVEL`."""
    levels, children, words = nodes
    root_level = int(levels[-1])
    builder = TreeBuilder(options.memory)
    tree_numbers = np.zeros(len(levels), np.int32)  # Each node's number in the new tree.
    for level, members in _iter_levels(levels):
        quadrants = children[members]
        if level <= WORD_LEVEL:
            shifts = ((QUARTER_COLUMNS + 8 * QUARTER_ROWS) << (level - 1)).astype(np.uint64)
            words[members] |= np.bitwise_or.reduce(words[quadrants] << shifts, axis=1)
        elif level == LEAF_LEVEL:
            tree_numbers[members] = builder.add_leaves(_join_words(words[quadrants]))
        else:
            tree_numbers[members] = builder.add_nodes(tree_numbers[quadrants], level)
    if root_level <= LEAF_LEVEL:
        root_quadrants = children[-1:] if root_level == LEAF_LEVEL else np.array([[-1, 0, 0, 0]])
        array = bits.unpack_bits(_join_words(words[root_quadrants]).T.astype(np.uint64))
        half_side = 2**root_level // 2
        return Blocks.from_array(array, -half_side, 1 - half_side)
    root = builder.to_root(int(tree_numbers[-1]), root_level)
    return _shift_down(Tree(root, options.memory), root_level)


def multistate_cells(nodes: MacrocellNodes, options: ReadOptions) -> Cells:
    """Build the cells of a file in which the children of a node of level 1 are states."""
    levels, children, _ = nodes
    root_level = int(levels[-1])
    builder = TreeBuilder(options.memory)
    tree_numbers = np.zeros(len(levels), np.int32)
    for level, members in _iter_levels(levels):
        if level == glyphs.GLYPH_LEVEL:
            quarter_states = children[children[members]].reshape(-1, 4, 2, 2)
            states = join_quarters(quarter_states).astype(np.uint8)
            tree_numbers[members] = builder.add_leaves(glyphs.encode_leaves(states))
        elif level > glyphs.GLYPH_LEVEL:
            quadrants = tree_numbers[children[members]]
            tree_numbers[members] = builder.add_nodes(quadrants, level + glyphs.GLYPH_LEVEL)
    if root_level <= glyphs.GLYPH_LEVEL:
        array = states[-1] if root_level > 1 else children[-1].reshape(2, 2).astype(np.uint8)
        half_side = 2**root_level // 2
        return from_states(array, -half_side, 1 - half_side)
    root = builder.to_root(int(tree_numbers[-1]), root_level + glyphs.GLYPH_LEVEL)
    return _shift_down(StateTree(root, options.memory), root_level)


def iter_node_batches(cells: Cells, *, multistate: bool) -> Iterator[NodeBatch]:
    """Yield the nodes to write for these cells, in the order of the file's lines.

    With `multistate`, the leaves are nodes of level 1, and not words. `Blocks` are converted a
    chunk at a time, so that a very large soup is streamed. Equal small nodes are then merged only
    within a chunk.
    """
    collector = _MultistateNodeCollector() if multistate else _TwoStateNodeCollector()
    if not isinstance(cells, Tree):
        tree_class = StateTree if multistate else Tree
        for _ in tree_class.iter_build(collector, from_planes(map(_shift_up, cells.planes()))):
            yield from collector.take_batches()
    elif cells:
        tree = as_state_tree(cells) if multistate else as_tree(cells)
        tree.build_moved(collector, 0, -1)
    yield from collector.take_batches()


class _TwoStateNodeCollector:
    """Collects the nodes of a `Tree` as it is built, and numbers them as the file will.

    It has the `add_leaves` and `add_nodes` of a `TreeBuilder`, and is passed in place of one.
    """

    def __init__(self) -> None:
        self._next_number = 1
        self._batches: list[NodeBatch] = []

    def add_leaves(self, leaves: Leaves) -> SquareIds:
        """Split a tree's leaves into the file's smaller nodes, and return each leaf's number."""
        halves = np.ascontiguousarray(leaves).view(np.uint8).reshape(-1, 2, 8, 2)
        words = np.ascontiguousarray(halves.transpose(0, 1, 3, 2)).view(np.uint64).reshape(-1, 1)
        return self.add_nodes(self._number_nodes(words, WORD_LEVEL).reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: SquareIds, level: int) -> SquareIds:
        """Add nodes with these children at this level of glife's tree. Return their numbers."""
        return self._number_nodes(children, level)

    def take_batches(self) -> list[NodeBatch]:
        """Return the nodes that were added since the last call."""
        batches = self._batches
        self._batches = []
        return batches

    def _number_nodes(self, nodes: Words | SquareIds, file_level: int) -> SquareIds:
        """Queue the distinct nodes for writing, and return the number of each node in `nodes`.

        `file_level` is the nodes' level in the file, which may differ from that in glife's tree.
        """
        numbers, new_nodes = number_rows(nodes, self._next_number)
        if len(new_nodes):
            self._batches.append((file_level, new_nodes))
        self._next_number += len(new_nodes)
        return numbers


class _MultistateNodeCollector(_TwoStateNodeCollector):
    """The collector for a `StateTree`, whose 4 x 4 bits a cell put it two levels above the file."""

    def add_leaves(self, leaves: Leaves) -> SquareIds:
        states = glyphs.decode_leaves(leaves).reshape(-1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4)
        smallest = self._number_nodes(states.reshape(-1, 4).astype(np.int32), 1)
        return self.add_nodes(smallest.reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: SquareIds, level: int) -> SquareIds:
        return self._number_nodes(children, level - glyphs.GLYPH_LEVEL)


def _iter_levels(levels: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each level from 1 to the root's, with the indices of its nodes.

    `levels` has each node's level, with the root's last.
    """
    order = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[order], np.arange(levels[-1] + 2))
    for level in range(1, levels[-1] + 1):
        yield level, order[starts[level] : starts[level + 1]]


def _join_words(quadrants: Words) -> Leaves:
    """Make a 16 x 16 leaf of a `Tree` from each group of four 8 x 8 words."""
    halves = quadrants.view(np.uint8).reshape(-1, 2, 2, 8).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves).view(np.uint16).reshape(-1, LEAF)


def _shift_down(tree: Tree, root_level: int) -> Cells:
    """Shift a tree down by one cell, or refuse it if a cell would pass the coordinate limit.

    `root_level` is the level of the file's root node.
    """
    if box := tree.bounds:
        require_coordinates(box.x, box.y + 1, box.right - 1, box.bottom)
    if 2**root_level <= MAX_COORDINATE:
        return tree.detached().moved(0, 1).detached()
    return tree.moved(0, 1).detached()


def _shift_up(blocks: Blocks) -> Blocks:
    """Shift cells up by one, even past the coordinate limit, which `Blocks.moved` would refuse."""
    if not blocks.bounds or blocks.bounds.y > -MAX_COORDINATE:
        return blocks.moved(0, -1)
    top_row = blocks.clipped(blocks.bounds._replace(height=1))
    return _shift_up(blocks - top_row) | Blocks(top_row.keys - 1, np.roll(top_row.rows, -1, axis=1))


# Parsing and formatting the text.

_MAX_LEVEL = 1000  # A node of a higher level is refused.
_NUMBERS_PER_NODE = 5  # On a node's line: its level and its four children.
# What a node's line should be, for error messages.
_NODE_DESCRIPTION = "a node, which is a level and four earlier nodes, like 4 0 0 0 1"
# The bits of a word for the nw, ne, sw and se cells of a node of level 1.
_LEVEL_1_CELL_BITS = [1, 2, 256, 512]
_MAX_ROW_BYTES = len("********$")  # The longest text of one row of a leaf.
# The index of the empty text in `_row_texts`, for a leaf's trailing rows that are not written.
_OMITTED_ROW = 256

_TAG_LINE = re.compile(rb"(?im)^[ \t]*+\[m[12]\].*")
# Part of a comment, a leaf or a node. On the tag's line, it shows that line breaks were lost.
_COMMENT_OR_NODE = re.compile(rb"[#$]|(?: [0-9]++){5}")
_POPULATION_IN_TAG = re.compile(rb"\(glife, ([0-9]{1,40}) cells\)")
_GENERATION_PREFIX = re.compile(r"(?i)#G(?![a-z])")  # The `#G` of `#G 100`.
_LINE_BREAK_AND_INDENT = re.compile(rb"\n[ \t]++")
# Any number of lines that are empty or a leaf, such as `.*$..*$***$`.
_VALID_LEAF_LINES = re.compile(rb"(?>(?:(?>[.*]{0,8}+\$){0,7}+[.*]{0,8}+\$?)\n)*+")
# As much of a rule file's line as goes on one `#@` or `#+` line, since Golly would read the rest of
# a very long line as a node. A piece never ends in a space, which reading would strip.
_RULE_FILE_LINE_PIECE = re.compile(r"\s*\S(?:.{0,2000}\S)?")


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read a macrocell file. The text must have an `[M2]` line, or the older `[M1]`."""
    builder = PatternBuilder(text, options)
    text.check_line_limit()
    tag_line = _TAG_LINE.search(text.data)
    assert tag_line is not None
    if _COMMENT_OR_NODE.search(tag_line[0]):
        raise text.error_at(
            tag_line.start(), "the line breaks are lost; a macrocell has a line for each node"
        )
    preamble = text.slice(0, tag_line.start())
    body = text.slice(tag_line.end())
    _read_hash_lines(preamble, body, builder)
    builder.resolve_rule()  # A rule that cannot be run is a better reason than any fault below.

    nodes, line_numbers = _read_nodes(body)
    is_multistate = _check_nodes(nodes, line_numbers, body, builder)
    cells: Cells
    if len(nodes.levels) == 1:
        cells = Blocks.empty()
    elif is_multistate:
        cells = multistate_cells(nodes, options)
    else:
        cells = two_state_cells(nodes, options)
    count = _POPULATION_IN_TAG.search(tag_line[0])
    if count and cells.population < int(count[1]) and not builder.drops_history_states:
        builder.refuse_truncated_file(
            f"{text.display_name} is cut short, "
            f"with {cells.population:,} of its {int(count[1]):,} cells"
        )
    return builder.build(cells)


def _read_hash_lines(preamble: Text, body: Text, builder: PatternBuilder) -> None:
    """Give the builder the # lines above the tag (`preamble`) and below it (`body`).

    A rule file in those lines becomes the definition of the pattern's rule.
    """
    rule_file_pieces: list[bytes] = []
    for line_number, line in chain(preamble.iter_hash_lines(), body.iter_hash_lines()):
        if line.startswith(b"#@ @RULE") or (rule_file_pieces and line.startswith(b"#@")):
            rule_file_pieces += [b"\n", line[3:]]
        elif rule_file_pieces and line.startswith(b"#+"):
            rule_file_pieces.append(line[3:])
        else:
            _read_hash_line(decode_utf8(line), body.line_location(line_number), builder)
    if rule_file_pieces:
        data = b"".join([*rule_file_pieces[1:], b"\n"])
        rule_file = RuleFileText(data, f"the rule file in {body.display_name}")
        builder.options = with_embedded_rule(builder.options, builder.rule, rule_file)


def _read_hash_line(line: str, location: str, builder: PatternBuilder) -> None:
    """Give the builder the value in one # line. `location` names the line in messages."""
    if RULE_PREFIX.match(line):
        builder.set_rule(line[2:], location)
    elif _GENERATION_PREFIX.match(line):
        builder.set_generation(line[2:].strip(), location)
    elif line.startswith("#FRAME"):
        builder.file.warn(OmissionNote("the frames of a timeline"))
    elif not builder.read_extent_line(line):
        builder.add_hash_line(line)


def _read_nodes(text: Text) -> tuple[MacrocellNodes, Ints]:
    """Parse the nodes. Return them, starting with the empty node 0, and each one's line number."""
    tables = [np.zeros((1, _NUMBERS_PER_NODE), np.int32)]
    words = [np.zeros(1, np.uint64)]
    line_numbers = [np.zeros(1, int)]
    for chunk in text.iter_chunks():
        data = HASH_LINE.sub(b"", chunk.data) if b"#" in chunk.data else chunk.data
        data = _LINE_BREAK_AND_INDENT.sub(b"\n", b"\n" + data + b"\n")[1:]
        codes = np.frombuffer(data, np.uint8)
        starts, lengths = line_spans(data)
        is_leaf_line = np.isin(codes[starts], list(b".*$"))
        is_number_line = ~is_leaf_line & (lengths > 0)
        # Each kind of line is parsed with the other kind made empty, which keeps the line numbers.
        is_in_leaf = np.repeat(is_leaf_line, lengths + 1)
        is_line_break = codes == ord("\n")
        number_text = chunk.with_data(codes[~is_in_leaf | is_line_break].tobytes())
        leaf_data = codes[is_in_leaf | is_line_break].tobytes().translate(None, b" \t")

        table = np.zeros((len(starts), _NUMBERS_PER_NODE), np.int64)
        table[is_leaf_line, 0] = WORD_LEVEL
        table[is_number_line] = read_table(number_text, _NUMBERS_PER_NODE, _NODE_DESCRIPTION)
        node_lines = np.flatnonzero(lengths)
        tables.append(table[node_lines].clip(0, np.iinfo(np.int32).max).astype(np.int32))
        words.append(_read_leaves(chunk.with_data(leaf_data))[node_lines])
        line_numbers.append(chunk.first_line + node_lines)
        negative = np.flatnonzero(table.min(axis=1) < 0)
        if negative.size:
            line_number = chunk.first_line + negative[0]
            raise text.error_on_line(line_number, f"this is not {_NODE_DESCRIPTION}")
    table = np.concatenate(tables)
    del tables  # A large file's tables are most of the memory that reading takes.
    nodes = MacrocellNodes(table[:, 0].copy(), table[:, 1:], np.concatenate(words))
    return nodes, np.concatenate(line_numbers)


def _read_leaves(text: Text) -> Words:
    """Parse a leaf on every line into a word. An empty line gives 0."""
    valid_lines = _VALID_LEAF_LINES.match(text.data)
    if valid_lines and valid_lines.end() < len(text.data):
        raise text.error_at(
            valid_lines.end(), "a leaf is up to 8 rows of up to 8 of . and *, each ending in $"
        )
    row_starts, _ = line_spans(text.data.replace(b"$", b"\n"))
    line_starts, _ = line_spans(text.data)
    first_rows = np.searchsorted(row_starts, line_starts)
    rows_per_line = np.diff(first_rows, append=len(row_starts))
    line_of_row = np.repeat(np.arange(len(line_starts)), rows_per_line)
    cells = np.zeros(len(line_starts) * 64, bool)
    for columns, rows in iter_live_cells(text.data, row_starts):
        lines = line_of_row[rows]
        cells[64 * lines + 8 * (rows - first_rows[lines]) + columns] = True
    return np.packbits(cells, bitorder="little").view(np.uint64)


def _check_nodes(
    nodes: MacrocellNodes, line_numbers: Ints, text: Text, builder: PatternBuilder
) -> bool:
    """Refuse nodes that do not form a valid quadtree. Return whether to read them as multistate.

    They are multistate if the rule is and some cell has a state above 1. Otherwise the nodes of
    level 1 are changed in place to hold words instead of children. `line_numbers` has the line of
    `text` that each node is on.
    """
    levels, children, words = nodes

    def refuse_first(is_wrong: Mask, message: str) -> None:
        if is_wrong[1:].any():
            raise text.error_on_line(int(line_numbers[1 + is_wrong[1:].argmax()]), message)

    refuse_first((levels < 1) | (levels > _MAX_LEVEL), f"a level is from 1 to {_MAX_LEVEL:,}")
    level_1 = np.flatnonzero(levels == 1)
    states = children[level_1]
    has_invalid_state = (states >= builder.resolve_rule().rule.states).any(axis=1)
    first_invalid = line_numbers[level_1[has_invalid_state.argmax()]] if len(level_1) else 0
    builder.check_states(set(np.unique(states).tolist()), text.line_location(int(first_invalid)))
    is_multistate = builder.is_multistate and bool((states > 1).any())
    if is_multistate:
        refuse_first(words > 0, "a file with more than two states has no leaves of . and *")
    words[level_1] = (states & 1) @ _LEVEL_1_CELL_BITS
    children[level_1] = 0  # So that the checks below do not take states for node numbers.

    names_a_later_node = children.max(axis=1) >= np.arange(len(levels))
    refuse_first(names_a_later_node, "a node may only name earlier nodes")
    has_wrong_level = (children > 0) & (levels[children] != levels[:, None] - 1)
    refuse_first(has_wrong_level.any(axis=1), "a node's quarters must be one level below it")
    is_used = np.zeros(len(levels), bool)
    is_used[children] = True
    if not is_used[1:-1].all() and b"#FRAME" not in text.data:
        first_unused = int(line_numbers[1 + is_used[1:].argmin()])
        builder.refuse_truncated_file(
            f"{text.line_location(first_unused)}: the file is cut short, since its last node does "
            "not hold this one"
        )
    if is_multistate:
        children[level_1] = states
    return is_multistate


def iter_bytes(pattern: Snapshot, rule_file_text: str) -> Iterator[bytes]:
    """Yield the pattern as a macrocell file, embedding any Golly .rule file in `rule_file_text`."""
    yield f"[M2] (glife, {pattern.cells.population} cells)\n".encode()
    yield f"#R {rule_string(pattern.rule, pattern.topology)}\n".encode()
    if pattern.generation:
        yield f"#G {pattern.generation}\n".encode()
    yield format_metadata(pattern.metadata, "#N", "#O", "#C")
    yield format_extent_line(pattern)
    for line in rule_file_text.splitlines():
        first, *continuations = _RULE_FILE_LINE_PIECE.findall(line) or [""]
        lines = [f"#@ {first}".rstrip(), *(f"#+ {piece}" for piece in continuations)]
        yield "\n".join([*lines, ""]).encode(errors="replace")
    # Golly runs a rule file on its multistate algorithm, even if it has only two states.
    multistate = pattern.rule.states > 2 or isinstance(family_of(pattern.rule), MultistateFamily)
    for level, nodes in iter_node_batches(pattern.cells, multistate=multistate):
        if level == WORD_LEVEL and not multistate:
            yield _format_leaves(nodes.ravel().astype(np.uint64))
        else:
            yield format_number_table(np.insert(nodes.astype(np.int64), 0, level, axis=1))


def _format_leaves(words: Words) -> bytes:
    """Write a line for each leaf, without trailing dead cells or rows."""
    rows = words.view(np.uint8).reshape(-1, 8)
    is_needed = np.arange(8) <= bits.highest_bit(words)[:, None] // 8
    row_texts = _row_texts()[np.where(is_needed, rows.astype(np.uint16), _OMITTED_ROW)]
    lines = np.full((len(rows), 8 * _MAX_ROW_BYTES + 1), ord("\n"), np.uint8)
    lines[:, :-1] = row_texts.reshape(-1, 8 * _MAX_ROW_BYTES)
    return lines.tobytes().translate(None, b"\0")


@functools.cache
def _row_texts() -> NDArray[np.uint8]:
    """Return the text, such as `.*$`, of each of the 256 rows of 8 cells, and then an empty text.

    All are padded to one length with zero bytes.
    """
    texts = []
    for row in range(256):
        cells = "".join(".*"[row >> bit & 1] for bit in range(row.bit_length()))
        texts.append(f"{cells}$".encode())
    padded = np.array([*texts, b""], f"S{_MAX_ROW_BYTES}")
    return padded.view(np.uint8).reshape(-1, _MAX_ROW_BYTES)
