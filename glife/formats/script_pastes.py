"""Carrying out the commands of a LifeViewer script that change a pattern's cells.

    #C [[ RLE glider bo$2bo$3o! PASTE glider 0 0 PASTE glider 20 0 FLIPX ]]

`RLE` gives a name to some cells, and `PASTE` adds named cells or RLE data to the pattern. Either
may end in a *placement*: an offset, a transform or both. The transform turns or reflects the cells
about the first cell of their data, and the offset then moves them. `PASTEMODE` says how later
pastes combine with the pattern. `PASTET` says at which generations they happen, and `PASTEDELTA`
how far each repeat moves.

The commands are taken out of the comments, so that a saved pattern is not pasted into again.
"""

import itertools
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from glife.core import Blocks, Cells, ExpandedCells, Metadata, Rect, Snapshot, combine
from glife.core.blocks import require_block_memory
from glife.formats.base import InputFile, ReadOptions
from glife.formats.runs import (
    RLE_STATE_PREFIXES,
    SymbolStates,
    decode_runs,
    decode_states,
    find_state_symbols,
)
from glife.formats.script_tokens import (
    PASTE_IN_BLOCK,
    Token,
    iter_blocks,
    iter_tokens,
    remove_tokens,
)
from glife.formats.text import Text
from glife.system import InputError, OmissionNote, quote, refuse_loss_unless_forced

_MAX_PASTES = 10_000  # A script with more is refused.

# The commands without which a script changes no cell.
_CELL_COMMANDS = frozenset({"PASTE", "RANDOMIZE", "RANDOMISE"})
# The commands whose first argument is what they colour, which may be PASTE.
_COLOUR_COMMANDS = frozenset({"COLOR", "COLOUR"})
# What starts a comment in other languages. A paste after one may not be meant.
_COMMENT_MARK = re.compile(r"//.*|/\*.*|#+")
# The operation of `combine` for each PASTEMODE. All but OR act on the whole of a paste's rectangle.
_OPERATIONS = {"OR": operator.or_, "COPY": operator.or_, "XOR": operator.xor, "AND": operator.and_}
# A mode may also be given by its truth table, in binary or in decimal.
_MODES_BY_TABLE = {"0111": "OR", "7": "OR", "0110": "XOR", "6": "XOR", "0001": "AND", "1": "AND"}

_INTEGER = re.compile(r"[-+]?[0-9]{1,16}")
_NUMBER = re.compile(r"[-+(]*+\.?[0-9].*")  # However it is written: `1/4`, `10,20` or `(10`.
_DATA = re.compile(r"(?>[0-9]*+(?:[bo$.]|[p-y]?[A-X]))*+!?")  # Such as `bo$2bo$3o!`.
# A token that may continue data that was split by a space or a line break.
_PIECE_OF_DATA = re.compile(r"(?!(?:PASTE|PASTET|PASTEMODE|RLE)\Z)[0-9bo$.p-yA-X]*+!?")
# A piece that is rather a command, a transform or a coordinate, unless a `!` ends the data later.
_WORD_OR_NUMBER = re.compile(r"[A-Z]++|[p-y]++|[0-9][0-9.]*+")
_STATE_SYMBOL = re.compile(rb"[p-y]?[A-X]|[b.]")  # Any symbol of a cell, but for `o`.


class _Transform(NamedTuple):
    """A rotation or reflection about the cell (0, 0): a swap of x and y, and then negations."""

    swaps: bool = False
    negates_x: bool = False
    negates_y: bool = False


_TRANSFORMS = {
    "IDENTITY": _Transform(),
    "FLIP": _Transform(negates_x=True, negates_y=True),
    "FLIPX": _Transform(negates_x=True),
    "FLIPY": _Transform(negates_y=True),
    "SWAPXY": _Transform(swaps=True),
    "SWAPXYFLIP": _Transform(swaps=True, negates_x=True, negates_y=True),
    "RCW": _Transform(swaps=True, negates_x=True),
    "RCCW": _Transform(swaps=True, negates_y=True),
}


class _Placement(NamedTuple):
    """A transform, and the offset by which cells are moved after it."""

    transform: _Transform
    x: int
    y: int

    def apply(self, cells: ExpandedCells) -> ExpandedCells:
        """Return the cells, transformed and moved."""
        swaps, negates_x, negates_y = self.transform
        if swaps:
            cells = cells.transposed()
        if negates_x:
            cells = cells.mirrored_x()
        if negates_y:
            cells = cells.mirrored_y()
        # Mirroring takes x to -1 - x, which is one short of -x.
        return cells.moved(self.x + negates_x, self.y + negates_y)


class _Paste(NamedTuple):
    """RLE data to paste, the placements to apply to it in turn, and the PASTEMODE."""

    data: str
    placements: tuple[_Placement, ...]
    mode: str = "OR"


def apply_script(
    pattern: Snapshot,
    origin: tuple[int, int],
    file: InputFile,
    options: ReadOptions,
    fit_states: Callable[[SymbolStates], SymbolStates],
) -> Snapshot:
    """Return the pattern with its script's pastes in its cells, and no longer in its comments.

    The script's coordinates count from `origin`. `fit_states` refuses or replaces the states that
    the rule lacks. A command that cannot be carried out is refused, unless reading is forced.
    """
    name, author, comments = pattern.metadata
    lines = [name, author, *comments]
    tokens = list(iter_tokens(lines))
    outside_blocks = remove_tokens(lines, itertools.chain.from_iterable(iter_blocks(lines)))
    if re.search(PASTE_IN_BLOCK, "\n".join(filter(None, outside_blocks))):
        refuse_loss_unless_forced(
            options.force,
            f"{file.display_name}: a PASTE command is in no whole block, so is not carried out",
            "put the script between [[ and ]], with spaces round each",
            file.warn,
        )
    if _CELL_COMMANDS.isdisjoint(token.text.upper() for token in tokens):
        return pattern
    parser = _Parser(tokens)
    parser.parse()
    if len(parser.pastes) > _MAX_PASTES:
        raise InputError(f"{file.display_name} is over the limit of {_MAX_PASTES:,} PASTE commands")
    if parser.losses:
        refuse_loss_unless_forced(
            options.force,
            f"{file.display_name}: its LifeViewer script {parser.losses[0]}, so some cells would "
            "be missing",
            "copy the pattern out of LifeViewer once the script has changed it",
            file.warn,
        )
    file.warn(OmissionNote("the script's commands that change cells"))
    paster = _Paster(Text(b"", file.display_name, file.warn), options, fit_states, origin)
    cells = paster.paste_all(pattern.cells, parser.pastes)
    new_name, new_author, *new_comments = remove_tokens(lines, parser.used_tokens)
    kept = tuple(comment for comment in new_comments if comment is not None)
    return replace(pattern, cells=cells, metadata=Metadata(new_name or "", new_author or "", kept))


class _Parser:
    """Finds the commands of a script that change cells, and passes over the others."""

    def __init__(self, tokens: list[Token]) -> None:
        self.pastes: list[_Paste] = []  # Those that happen before the first step.
        self.losses: list[str] = []  # What cannot be done, as phrases such as "makes random cells".
        self.used_tokens: list[Token] = []  # The tokens of all these commands.
        self._tokens = tokens
        self._index = 0
        self._named: dict[str, _Paste] = {}
        self._recipes: set[str] = set()  # The names of lists of intervals, for PASTET.
        self._mode = "OR"
        self._pastes_at_start = True
        self._comment_mark: Token | None = None  # The last that was seen.
        self._later_times = ""  # The PASTET command in force, if it asks for a later generation.

    def parse(self) -> None:
        """Read every command, filling in the public attributes."""
        handlers = {
            "RLE": self._read_definition,
            "PASTE": self._read_paste,
            "PASTEMODE": self._read_mode,
            "PASTET": self._read_times,
            "PASTEDELTA": self._take_numbers,
            "RECIPE": self._read_recipe,
            "RANDOMIZE": self._read_randomize,
            "RANDOMISE": self._read_randomize,
        }
        while self._peek():
            start = self._index
            word = self._take().upper()
            if handler := handlers.get(word):
                handler()
                self.used_tokens += self._tokens[start : self._index]
            elif word in _COLOUR_COMMANDS:
                self._take()
            elif _COMMENT_MARK.fullmatch(word):
                self._comment_mark = self._tokens[start]

    def _read_definition(self) -> None:
        """Read the rest of `RLE name data placement`."""
        start = self._index - 1
        name = self._take()
        self._named[name] = self._take_cells()
        if self._take_stray_placement():
            command = quote(self._text_from(start))
            self.losses.append(f"has {command}, which is not RLE, a name, data, x and y")

    def _read_paste(self) -> None:
        """Read the rest of `PASTE name placement` or `PASTE data placement`."""
        start = self._index - 1
        paste = self._take_cells()
        has_stray_placement = self._take_stray_placement()
        command = quote(self._text_from(start))
        if "[" in paste.data:
            self.losses.append(f"steps the cells that it pastes in {command}")
        elif self._comment_mark and self._comment_mark.line == self._tokens[start].line:
            self.losses.append(f"has {command} in what may be a comment")
        elif paste.data.isalpha() and not _DATA.fullmatch(paste.data):
            self.losses.append(f"has {command}, but no RLE command gives cells that name")
        elif has_stray_placement or not paste.data or not _DATA.fullmatch(paste.data):
            self.losses.append(f"has {command}, which is not PASTE, a name or RLE data, x and y")
        elif self._mode not in _OPERATIONS:
            self.losses.append(f"pastes in the mode {quote(self._mode)}, which glife lacks")
        else:
            if self._later_times:
                self.losses.append(f"pastes while the pattern runs ({quote(self._later_times)})")
            if self._pastes_at_start:
                self.pastes.append(paste._replace(mode=self._mode))

    def _read_mode(self) -> None:
        """Read the rest of `PASTEMODE mode`."""
        mode = self._take().upper()
        self._mode = _MODES_BY_TABLE.get(mode, mode)

    def _read_times(self) -> None:
        """Read the rest of `PASTET first intervals...` or `PASTET EVERY interval first last`."""
        start = self._index - 1
        repeats = self._peek().upper() == "EVERY"
        if repeats:
            self._take()
            times = self._take_numbers()[1:] or ["0"]
        else:
            times = self._take_numbers()
            while self._peek() in self._recipes:
                times += [self._take(), *self._take_numbers()]
        self._pastes_at_start = times[:1] == ["0"]
        self._later_times = self._text_from(start) if repeats or times != ["0"] else ""

    def _read_recipe(self) -> None:
        """Read the rest of `RECIPE name intervals...`."""
        if name := self._take():
            self._recipes.add(name)
        self._take_numbers()

    def _read_randomize(self) -> None:
        """Record that `RANDOMIZE` is not carried out."""
        self.losses.append("makes random cells with RANDOMIZE")

    def _take_cells(self) -> _Paste:
        """Take a name or RLE data, and any placement after it."""
        first = self._take()
        paste = self._named.get(first) or _Paste(self._take_rest_of_data(first), ())
        x = y = 0
        if self._next_is(_INTEGER) and _INTEGER.fullmatch(self._peek(ahead=1)):
            x = int(self._take())
            y = int(self._take())
        transform = self._take().upper() if self._peek().upper() in _TRANSFORMS else "IDENTITY"
        placement = _Placement(_TRANSFORMS[transform], x, y)
        return paste._replace(placements=(*paste.placements, placement))

    def _take_rest_of_data(self, first: str) -> str:
        """Take the tokens that continue the RLE data in `first`, and return all of the data."""
        pieces = [first]
        while not pieces[-1].endswith("!"):
            piece = self._peek(ahead=len(pieces) - 1)
            if not (piece and _PIECE_OF_DATA.fullmatch(piece)):
                certain = itertools.takewhile(
                    lambda each: not _WORD_OR_NUMBER.fullmatch(each), pieces[1:]
                )
                pieces = [first, *certain]
                break
            pieces.append(piece)
        self._index += len(pieces) - 1
        return "".join(pieces)

    def _take_stray_placement(self) -> bool:
        """Take any numbers and transforms after a placement, and return whether there were any."""
        start = self._index
        while self._next_is(_NUMBER) or self._peek().upper() in _TRANSFORMS:
            self._take()
        return self._index > start

    def _take_numbers(self) -> list[str]:
        """Take tokens for as long as they are numbers."""
        numbers = []
        while self._next_is(_NUMBER):
            numbers.append(self._take())
        return numbers

    def _next_is(self, kind: re.Pattern[str]) -> bool:
        """Return whether there is another token, and it is of this kind."""
        return bool(self._peek() and kind.fullmatch(self._peek()))

    def _peek(self, ahead: int = 0) -> str:
        """Return the next token, or one further ahead, or "" past the end."""
        index = self._index + ahead
        return self._tokens[index].text if index < len(self._tokens) else ""

    def _take(self) -> str:
        """Return the next token, or "" past the end, and move on."""
        text = self._peek()
        self._index += 1
        return text

    def _text_from(self, start: int) -> str:
        """Return the tokens that were taken from the index `start` on, for a message."""
        return " ".join(token.text for token in self._tokens[start : self._index])


class _Paster(NamedTuple):
    """Decodes pastes and combines them with cells. The fields are as for `apply_script`."""

    source: Text
    options: ReadOptions
    fit_states: Callable[[SymbolStates], SymbolStates]
    origin: tuple[int, int]

    def paste_all(self, cells: Cells, pastes: list[_Paste]) -> Cells:
        """Return the cells after these pastes, in their order."""
        for mode, group in itertools.groupby(pastes, key=lambda paste: paste.mode):
            if mode == "OR":
                cells = self._within_budget(
                    combine(operator.or_, cells, self._overlay(list(group)))
                )
                continue
            for paste in group:
                cells = self._within_budget(self._paste_in_rect(cells, paste))
        return cells

    def _overlay(self, pastes: list[_Paste]) -> Cells:
        """Return the cells of these pastes, with later ones on top.

        Joining them by halves saves copying all the earlier cells for each paste.
        """
        if len(pastes) == 1:
            return self._decode(pastes[0])
        half = len(pastes) // 2
        under = self._overlay(pastes[:half])
        return self._within_budget(combine(operator.or_, under, self._overlay(pastes[half:])))

    def _paste_in_rect(self, cells: Cells, paste: _Paste) -> Cells:
        """Return the cells after one paste in the mode COPY, XOR or AND."""
        rect = self._rect_of(paste)
        if rect is None:
            return cells
        pasted = self._decode(paste)
        covered = cells.clipped(rect)
        if paste.mode != "COPY" and max(covered.max_state, pasted.max_state) > 1:
            raise InputError(
                f"{self.source.display_name}: glife carries out PASTEMODE {paste.mode} only on "
                "states 0 and 1; copy the pattern out of LifeViewer once the script has changed it"
            )
        kept = Blocks.empty() if paste.mode == "COPY" else covered
        inside = combine(_OPERATIONS[paste.mode], kept, pasted)
        return combine(operator.or_, combine(operator.sub, cells, covered), inside)

    def _decode(self, paste: _Paste) -> ExpandedCells:
        """Return the cells of a paste, in their place."""
        data = paste.data.removesuffix("!").encode()
        symbols = self.fit_states(find_state_symbols(data, RLE_STATE_PREFIXES))
        return self._place(decode_states(data, symbols, 0, 0, self.source, self.options), paste)

    def _rect_of(self, paste: _Paste) -> Rect | None:
        """Return the rectangle of all the cells, dead ones too, that a paste's data gives."""
        all_alive = _STATE_SYMBOL.sub(b"o", paste.data.removesuffix("!").encode())
        return self._place(decode_runs(all_alive, 0, 0, self.source, self.options), paste).bounds

    def _place(self, cells: ExpandedCells, paste: _Paste) -> ExpandedCells:
        """Move cells that were decoded at (0, 0) to where the paste puts them."""
        for placement in paste.placements:
            cells = placement.apply(cells)
        return cells.moved(*self.origin)

    def _within_budget(self, cells: Cells) -> Cells:
        """Return the cells, or refuse them if they are bitmaps that exceed the memory budget."""
        if isinstance(cells, ExpandedCells):
            require_block_memory(len(cells), "the pattern", self.options.memory)
        return cells
