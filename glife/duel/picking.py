"""A move from clicks: one on a live cell, or one on an empty square and two on one's own."""

from glife.duel.game import Game, Move


def with_click(game: Game, chosen: Move, cell: int) -> Move:
    """What is chosen after it. A click on a chosen cell takes that back."""
    state = game.states.flat[cell]
    if cell in chosen:
        return chosen[: chosen.index(cell)]
    if not state:
        return (cell, *chosen[1:]) if game.counts[game.side] >= 2 else ()
    if not chosen or state == game.side + 1:
        return *chosen, cell
    return chosen


def is_whole(game: Game, chosen: Move) -> bool:
    return bool(chosen) and not game.fault(chosen)


def prompt(game: Game, chosen: Move) -> str:
    if not chosen:
        return "Click a live cell to kill it, or an empty square for a birth."
    return f"Click {'one more' if chosen[1:] else 'two'} of your own cells, to pay for the birth."
