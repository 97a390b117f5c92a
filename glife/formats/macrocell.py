"""Macrocell (.mc), Golly's quadtree: a node on each line, numbered from 1, the root last.

[M2] (glife, 5 cells)
#R B3/S23
.*$..*$***$     a leaf of 8 x 8 cells
4 0 0 0 1       a square of side 2^4, and its quarters: nw, ne, sw, se

With more than two states, a leaf is a square of level 1, whose quarters are states.

The count of cells in glife's first line shows whether a file is cut short.

Two kinds of line are glife's own, and are comments to Golly. `#X x y width height` is the extent.
Each `#@` line holds a line of the rule's file, and a `#+` line continues one that is very long.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from glife.core import Blocks, Cells, Snapshot, blocks, family_of, layered, rule_string
from glife.core import blocks as bits
from glife.core.blocks import Words
from glife.core.grid import Ints, Mask
from glife.core.limits import MAX_COORDINATE, require_coordinates
from glife.core.planes import from_states
from glife.core.rules.rule_file import RuleText
from glife.core.rules.two_state import TwoState
from glife.core.trees import Builder, StateTree, Tree, glyphs, state_tree_of, tree_of
from glife.core.trees.nodes import DOWN, LEAF, LEAF_LEVEL, RIGHT, Leaves, Numbers, joined, numbered
from glife.formats.base import About, ReadOptions, comment_lines, extent_line
from glife.formats.embedded_rules import with_carried_rule
from glife.formats.text import (
    HASH_LINE,
    Text,
    line_spans,
    live_cells,
    read_table,
    spell_table,
    string,
)
from glife.system import LeftOut

# The squares of a macrocell file, whose leaves are 8 x 8 or smaller, to and from a tree's.

WORD_LEVEL = 3  # Up to here, a square's cells fit in one word, a byte a row.

Batch = tuple[int, Words | Numbers]  # Squares of one level: their words, or else their quarters.


class Squares(NamedTuple):
    """A row for each, children before parents, with the empty one first and the root last."""

    levels: Ints
    children: Ints  # [square, nw ne sw se]
    words: Words  # Of those that have cells instead of children.


def cells_of(squares: Squares, options: ReadOptions) -> Cells:
    """Golly's y points up, which leaves the root one cell lower than its centre."""
    levels, children, words = squares
    top, builder = int(levels[-1]), Builder(options.memory)
    numbers = np.zeros(len(levels), np.int32)
    for level, members in _by_level(levels):
        quarters = children[members]
        if level <= WORD_LEVEL:
            shifts = ((RIGHT + 8 * DOWN) << level - 1).astype(np.uint64)
            words[members] |= np.bitwise_or.reduce(words[quarters] << shifts, axis=1)
        elif level == LEAF_LEVEL:
            numbers[members] = builder.add_leaves(_leaves_of(words[quarters]))
        else:
            numbers[members] = builder.add_nodes(numbers[quarters], level)
    if top <= LEAF_LEVEL:
        four = words[children[-1:]] if top == LEAF_LEVEL else words[[[-1, 0, 0, 0]]]
        picture = bits.unpacked(_leaves_of(four).T.astype(np.uint64))
        return Blocks.from_array(picture, -(2**top // 2), 1 - 2**top // 2)
    return _lowered(Tree(builder.root(int(numbers[-1]), top), options.memory), top)


def states_of(squares: Squares, options: ReadOptions) -> Cells:
    """As `cells_of`, where the quarters of a square of level 1 are states."""
    levels, children, _ = squares
    top, builder = int(levels[-1]), Builder(options.memory)
    numbers = np.zeros(len(levels), np.int32)
    for level, members in _by_level(levels):
        if level == glyphs.SHIFT:
            states = joined(children[children[members]].reshape(-1, 4, 2, 2)).astype(np.uint8)
            numbers[members] = builder.add_leaves(glyphs.leaves_of(states))
        elif level > glyphs.SHIFT:
            numbers[members] = builder.add_nodes(numbers[children[members]], level + glyphs.SHIFT)
    if top <= glyphs.SHIFT:
        picture = states[-1] if top > 1 else children[-1].reshape(2, 2).astype(np.uint8)
        return from_states(picture, -top, 1 - top)
    root = builder.root(int(numbers[-1]), top + glyphs.SHIFT)
    return _lowered(StateTree(root, options.memory), top)


def batches(cells: Cells, *, with_states: bool) -> Iterator[Batch]:
    """The file's squares in order, which numbers them from 1.

    Blocks share their small squares only a piece at a time, so that a giant soup can be streamed.
    """
    sink = _StateNumbering() if with_states else _Numbering()
    if not isinstance(cells, Tree):
        plant = (StateTree if with_states else Tree).planting
        for _ in plant(sink, layered(map(_raised, cells.planes()))):
            yield from sink.taken()
    elif cells:
        (state_tree_of if with_states else tree_of)(cells).moving(sink, 0, -1)
    yield from sink.taken()


def _by_level(levels: Ints) -> Iterator[tuple[int, Ints]]:
    """The squares of each level, up to the root's."""
    order = np.argsort(levels, kind="stable")
    starts = np.searchsorted(levels[order], np.arange(levels[-1] + 2))
    return ((n, order[starts[n] : starts[n + 1]]) for n in range(1, levels[-1] + 1))


def _lowered(tree: Tree, top: int) -> Cells:
    if box := tree.bounds:
        require_coordinates(box.x, box.y + 1, box.right - 1, box.bottom)
    return (tree.detached() if 2**top <= MAX_COORDINATE else tree).moved(0, 1).detached()


class _Numbering:
    def __init__(self) -> None:
        self._next = 1
        self._batches: list[Batch] = []

    def add_leaves(self, leaves: Leaves) -> Numbers:
        halves = np.ascontiguousarray(leaves).view(np.uint8).reshape(-1, 2, 8, 2)
        words = np.ascontiguousarray(halves.transpose(0, 1, 3, 2)).view(np.uint64).reshape(-1, 1)
        return self.add_nodes(self._added(words, WORD_LEVEL).reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: Numbers, level: int) -> Numbers:
        return self._added(children, level)

    def taken(self) -> list[Batch]:
        taken, self._batches = self._batches, []
        return taken

    def _added(self, squares: Words | Numbers, level: int) -> Numbers:
        numbers, new = numbered(squares, self._next)
        if len(new):
            self._batches.append((level, new))
        self._next += len(new)
        return numbers


class _StateNumbering(_Numbering):
    def add_leaves(self, leaves: Leaves) -> Numbers:
        states = glyphs.states_of(leaves).reshape(-1, 2, 2, 2, 2).transpose(0, 1, 3, 2, 4)
        smallest = self._added(states.reshape(-1, 4).astype(np.int32), 1)
        return self.add_nodes(smallest.reshape(-1, 4), LEAF_LEVEL)

    def add_nodes(self, children: Numbers, level: int) -> Numbers:
        return self._added(children, level - glyphs.SHIFT)


def _leaves_of(quarters: Words) -> Leaves:
    halves = quarters.view(np.uint8).reshape(-1, 2, 2, 8).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves).view(np.uint16).reshape(-1, LEAF)


def _raised(blocks: Blocks) -> Blocks:
    """One cell higher, even from the top row of the range, where `moved` would refuse."""
    if not blocks.bounds or blocks.bounds.y > -MAX_COORDINATE:
        return blocks.moved(0, -1)
    top = blocks.clipped(blocks.bounds._replace(height=1))
    return _raised(blocks - top) | Blocks(top.keys - 1, np.roll(top.rows, -1, axis=1))


_HIGHEST_LEVEL = 1000
_NODE = "a node, which is a level and four earlier nodes, like 4 0 0 0 1"
_TAG_LINE = re.compile(rb"(?im)^[ \t]*+\[m2\].*")
# Golly reads the rest of a very long line as a node. No piece ends in a blank, which would be lost.
_RULE_FILE_PIECE = re.compile(r"\s*\S(?:.{0,2000}\S)?")
_CELL_COUNT = re.compile(rb"\(glife, ([0-9]{1,40}) cells\)")
_LEAVES = re.compile(rb"(?>(?:(?>[.*]{0,8}+\$){0,7}+[.*]{0,8}+\$?)\n)*+")


def read(text: Text, options: ReadOptions) -> Snapshot:
    about = About(text, options)
    text.require_few_lines()
    tag = _TAG_LINE.search(text.data)
    assert tag is not None
    start, title = tag.start(), tag[0]
    if re.search(rb"[#$]|(?: [0-9]++){5}", title):
        raise text.error(start, "the line breaks are lost; a macrocell has a line for each node")
    preamble, text = text.part(0, start), text.part(tag.end())
    rule_file: list[bytes] = []
    for number, line in chain(preamble.hash_lines(), text.hash_lines()):
        if line.startswith(b"#@ @RULE") or (rule_file and line.startswith((b"#@", b"#+"))):
            rule_file += [b"\n", line[3:]] if line[1:2] == b"@" else [line[3:]]
        else:
            _read_remark(string(line), text.line_place(number), about)
    if rule_file:
        carried = RuleText(b"".join([*rule_file[1:], b"\n"]), f"the rule file in {text.where}")
        about.options = with_carried_rule(options, about.rule, carried)
    about.spelled()  # A rule that cannot be run is a better reason than any fault below.
    tree, lines = _read_nodes(text)
    with_states = _check_tree(tree, lines, text, about)
    cells: Cells = Blocks.empty()
    if len(tree.levels) > 1:
        cells = (states_of if with_states else cells_of)(tree, options)
    count = _CELL_COUNT.search(title)
    if count and cells.population < int(count[1]) and not about.drops_marks:
        about.refuse_cut_file(
            f"{text.where} is cut short, with {cells.population:,} of its {int(count[1]):,} cells"
        )
    return about.pattern(cells)


def write(pattern: Snapshot, rule_file: str) -> Iterator[bytes]:
    """The file, carrying `rule_file` unless that is empty."""
    yield f"[M2] (glife, {pattern.cells.population} cells)\n".encode()
    yield f"#R {rule_string(pattern.rule, pattern.topology)}\n".encode()
    if pattern.generation:
        yield f"#G {pattern.generation}\n".encode()
    yield comment_lines(pattern.label, "#N", "#O", "#C")
    yield extent_line(pattern)
    for line in rule_file.splitlines():
        first, *others = _RULE_FILE_PIECE.findall(line) or [""]
        pieces = [f"#@ {first}".rstrip(), *(f"#+ {piece}" for piece in others)]
        yield "\n".join([*pieces, ""]).encode(errors="replace")
    with_states = not isinstance(family_of(pattern.rule), TwoState)
    for level, squares in batches(pattern.cells, with_states=with_states):
        if level == WORD_LEVEL and not with_states:
            yield _spell_leaves(squares.ravel().astype(np.uint64))
        else:
            yield spell_table(np.insert(squares.astype(np.int64), 0, level, axis=1))


def _read_remark(line: str, place: str, about: About) -> None:
    if re.match(r"#R(?![a-z]{3})|#r\s", line):
        about.set_rule(line[2:], place)
    elif re.match(r"(?i)#G(?![a-z])", line):
        about.set_generation(line[2:].strip(), place)
    elif line.startswith("#FRAME"):
        about.file.tell(LeftOut("the frames of a timeline"))
    elif not about.read_extent_line(line):
        about.add_hash_line(line)


def _read_nodes(text: Text) -> tuple[Squares, Ints]:
    """The nodes, with the empty one first, and the line that each is on."""
    tables, words, lines = (
        [np.zeros((1, 5), np.int32)],
        [np.zeros(1, np.uint64)],
        [np.zeros(1, int)],
    )
    for chunk in text.chunks():
        data = HASH_LINE.sub(b"", chunk.data) if b"#" in chunk.data else chunk.data
        data = re.sub(rb"\n[ \t]++", b"\n", b"\n" + data + b"\n")[1:]
        codes, (starts, lengths) = np.frombuffer(data, np.uint8), line_spans(data)
        is_leaf = np.isin(codes[starts], list(b".*$"))
        in_leaf, is_break = np.repeat(is_leaf, lengths + 1), codes == ord("\n")
        table = np.zeros((len(starts), 5), np.int64)
        table[is_leaf, 0] = -1
        numbers = chunk.changed(codes[~in_leaf | is_break].tobytes())
        table[~is_leaf & (lengths > 0)] = read_table(numbers, 5, _NODE)
        leaves = chunk.changed(codes[in_leaf | is_break].tobytes().translate(None, b" \t"))
        used = np.flatnonzero(lengths)
        tables.append(table[used].clip(-1, 2**31 - 1).astype(np.int32))
        words.append(_read_leaves(leaves)[used])
        lines.append(chunk.first_line + used)
        if (wrong := np.flatnonzero(~is_leaf & (lengths > 0) & (table.min(axis=1) < 0))).size:
            raise text.line_error(chunk.first_line + wrong[0], f"this is not {_NODE}")
    table = np.concatenate(tables)
    del tables
    levels = np.where(table[:, 0] < 0, WORD_LEVEL, table[:, 0])
    return Squares(levels, table[:, 1:], np.concatenate(words)), np.concatenate(lines)


def _read_leaves(text: Text) -> Words:
    """A word for each line."""
    good = _LEAVES.match(text.data)
    if good and good.end() < len(text.data):
        raise text.error(
            good.end(), "a leaf is up to 8 rows of up to 8 of . and *, each ending in $"
        )
    row_starts, _ = line_spans(text.data.replace(b"$", b"\n"))
    starts, _ = line_spans(text.data)
    first_rows = np.searchsorted(row_starts, starts)
    lines = np.repeat(np.arange(len(starts)), np.diff(first_rows, append=len(row_starts)))
    cells = np.zeros(len(starts) * 64, bool)
    for columns, rows in live_cells(text.data, row_starts):
        cells[64 * lines[rows] + 8 * (rows - first_rows[lines[rows]]) + columns] = True
    return np.packbits(cells, bitorder="little").view(np.uint64)


def _check_tree(tree: Squares, lines: Ints, text: Text, about: About) -> bool:
    """Refuse what is no tree, and say if it has states to keep. If not, they become its cells."""
    levels, children, words = tree

    def refuse(wrong: Mask, fault: str) -> None:
        if wrong[1:].any():
            raise text.line_error(int(lines[1 + wrong[1:].argmax()]), fault)

    refuse((levels < 1) | (levels > _HIGHEST_LEVEL), f"a level is from 1 to {_HIGHEST_LEVEL:,}")
    small = np.flatnonzero(levels == 1)
    states = children[small]
    lacking = (states >= about.spelled().rule.states).any(axis=1)
    first = lines[small[lacking.argmax()]] if len(small) else 0
    about.check_states(set(np.unique(states).tolist()), text.line_place(int(first)))
    if with_states := about.has_many_states and bool((states > 1).any()):
        refuse(words > 0, "a file with more than two states has no leaves of . and *")
    words[small], children[small] = (states & 1) @ [1, 2, 256, 512], 0
    refuse(children.max(axis=1) >= np.arange(len(levels)), "a node may only name earlier nodes")
    misfits = (children > 0) & (levels[children] != levels[:, None] - 1)
    refuse(misfits.any(axis=1), "a node's quarters must be one level below it")
    is_used = np.zeros(len(levels), bool)
    is_used[children] = True
    if not is_used[1:-1].all() and b"#FRAME" not in text.data:
        unused = int(lines[1 + is_used[1:].argmin()])
        about.refuse_cut_file(
            f"{text.line_place(unused)}: the file is cut short, since its last node does not hold "
            "this one"
        )
    if with_states:
        children[small] = states
    return with_states


def _spell_leaves(words: Words) -> bytes:
    """Each leaf's line, without the dead cells and rows at its ends."""
    rows = words.view(np.uint8).reshape(-1, 8)
    needed = np.arange(8) <= blocks.highest_bit(words)[:, None] // 8
    lines = np.full((len(rows), 8 * 9 + 1), ord("\n"), np.uint8)
    lines[:, :-1] = _ROW_TEXTS[np.where(needed, rows.astype(np.uint16), 256)].reshape(-1, 8 * 9)
    return lines.tobytes().translate(None, b"\0")


def _row_text(row: int) -> bytes:
    return "".join(".*"[row >> bit & 1] for bit in range(row.bit_length())).encode() + b"$"


# Padded with zero bytes. The last is for a row that is left out.
_ROW_TEXTS = np.array([*map(_row_text, range(256)), b""], "S9").view(np.uint8).reshape(-1, 9)
