"""One generation of each family, from its definition. The cells come inside a border."""

import itertools
from typing import TypeVar

import numpy as np

from glife.core.families import (
    Coloured,
    Family,
    Generations,
    History,
    Super,
    Table,
    Tabled,
    TwoState,
)
from glife.core.families.decisions import weight
from glife.core.grid import Mask
from glife.engine.reference.edges import Board

_T = TypeVar("_T", bound=np.generic)

_AROUND = [(dx, dy) for dy, dx in itertools.product((-1, 0, 1), repeat=2) if dx or dy]
# The next state, for each present one.
_HISTORY_IF_DEAD = np.array([0, 2, 2, 4, 4, 4, 6], np.uint8)
_HISTORY_IF_WALLED = np.array([1, 2, 1, 4, 3, 4, 6], np.uint8)
_HISTORY_IF_ALIVE = np.array([1, 1, 1, 3, 3, 5, 6], np.uint8)
_SUPER_DEATHS = np.zeros(26, np.uint8)
_SUPER_DEATHS[[1, 3, 5, 7, 9, 11]] = 2, 4, 4, 8, 10, 12


def next_generation(cells: Board, family: Family, generation: int) -> Board:
    match family:
        case TwoState():
            return _looked_up(cells, family.phases[generation % family.period])
        case Generations():
            return _generations(cells, family)
        case Coloured():
            return _coloured(cells, family.colours)
        case History():
            return _history(cells, family, generation)
        case Super():
            return _super(cells, family)
    assert isinstance(family, Tabled)
    places = np.full(_beside(cells).shape, family.tree.root)
    for offset in family.tree.order:
        places = family.tree.entries.take(places + _beside(cells, *offset))
    return places.astype(np.uint8)


def _beside(cells: np.typing.NDArray[_T], dx: int = 0, dy: int = 0) -> np.typing.NDArray[_T]:
    """For each cell inside the border, its neighbour in this direction."""
    return cells[1 + dy : cells.shape[0] - 1 + dy, 1 + dx : cells.shape[1] - 1 + dx]


def _neighbourhoods(alive: np.typing.NDArray[np.generic]) -> np.typing.NDArray[np.uint16]:
    cells = alive.astype(np.uint16)
    rows = 4 * cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]
    return np.asarray(64 * rows[:-2] + 8 * rows[1:-1] + rows[2:])


def _looked_up(alive: np.typing.NDArray[np.generic], table: Table) -> Board:
    """The table's entry for each cell's 3 x 3 neighbourhood."""
    return np.asarray(table.take(_neighbourhoods(alive)))


def _generations(cells: Board, family: Generations) -> Board:
    own, lives = _beside(cells), _looked_up(cells == 1, family.base.table)
    older = np.where((own == 0) | (own == family.count - 1), 0, own + 1)
    return np.where((own <= 1) & (lives == 1), 1, older).astype(np.uint8)


def _coloured(cells: Board, colours: int) -> Board:
    own, around = _beside(cells), np.stack([_beside(cells, *offset) for offset in _AROUND])
    votes = np.stack([(around == colour).sum(0, np.uint8) for colour in range(1, colours + 1)])
    count = votes.sum(0, np.uint8)
    newborn = 1 + np.where(votes.max(0) >= 2, votes.argmax(0), votes.argmin(0))
    survivor = np.where((count == 2) | (count == 3), own, 0)
    return np.where((own == 0) & (count == 3), newborn, survivor).astype(np.uint8)


def _history(cells: Board, family: History, generation: int) -> Board:
    own, lives = (
        _beside(cells),
        _looked_up(cells % 2, family.base.phases[generation % family.period]),
    )
    walled = _neighbourhoods(cells == 6) & family.neighbours
    if_alive = np.where(walled, _HISTORY_IF_WALLED[own], _HISTORY_IF_ALIVE[own])
    return np.where(lives, if_alive, _HISTORY_IF_DEAD[own])


def _super(cells: Board, family: Super) -> Board:
    own = _beside(cells)
    alive = own % 2 == 1
    lives = _looked_up(cells % 2, family.base.phases[0]) == 1
    # The set of the neighbours' states, with a bit for each state.
    each = np.uint32(1) << cells
    around = np.zeros(own.shape, np.uint32)
    for offset in _AROUND:
        if family.neighbours & weight(offset):
            around |= _beside(each, *offset)
    parents = around & _set_of(*family.living)

    def beside(*states: int) -> Mask:
        return np.asarray(around & _set_of(*states) != 0)

    newborn = np.where(parents & ~_set_of(7, *range(13, 26)), np.uint8(1), np.uint8(13))
    for state in range(9, 26, 2):
        partner = 3 if state >= 13 else 7
        newborn[(parents == _set_of(state)) | (parents == _set_of(state, partner))] = state

    # The first line that applies wins.
    lines: list[tuple[Mask, Board | int]] = [
        (beside(6) & ((own == 7) | (own == 8) | (own >= 13)), 0),
        (beside(6) & alive, _SUPER_DEATHS[own]),
        (alive & lives, own),
        (alive, _SUPER_DEATHS[own]),
        (lives & (own == 4), 3),
        (lives & (own == 8), 7),
        (own == 6, 6),
        (lives, newborn),
        (own == 14, 0),
        ((own == 16) & beside(*family.living, 14), 14),
        ((own == 24) & beside(*family.living, 14, 18), 18),
        ((own == 18) & beside(22), 22),
        ((own == 22) & beside(20), 20),
        ((own == 20) & beside(18), 18),
    ]
    later = [np.asarray(state, np.uint8) for _, state in lines]
    return np.select([where for where, _ in lines], later, own)


def _set_of(*states: int) -> np.uint32:
    return np.uint32(sum(1 << state for state in states))
