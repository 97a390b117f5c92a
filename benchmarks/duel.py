#!/usr/bin/env python3
"""How well the computer plays the duel: seeded games, in which the players take turns to begin.

python benchmarks/duel.py [GAMES]
"""

import statistics
import sys
import time

import numpy as np

from glife.duel.computer import choose_move, random_move
from glife.duel.game import Game, make_opening

# A level, its opponent, and the games in 100 that it should win.
PAIRINGS = (
    ("easy", "random"),
    ("medium", "easy"),
    ("hard", "medium"),
    ("hard", "random"),
)


def played(seed: int, players: tuple[str, str], thoughts: list[float]) -> Game:
    game, random = Game(make_opening(seed), first_side=seed % 2), np.random.default_rng(seed)
    while not game.is_over:
        level, started = players[game.side], time.process_time()
        move = random_move(game, random) if level == "random" else choose_move(game, level, random)
        if game.side == 0:
            thoughts.append(time.process_time() - started)
        game = game.after_move(move)
    return game


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for level, opponent in PAIRINGS:
        thoughts: list[float] = []
        games = [played(seed, (level, opponent), thoughts) for seed in range(count)]
        won, lost = (sum(game.winner == side for game in games) for side in (0, 1))
        print(
            f"{level} against {opponent}: won {won} and lost {lost} of {count}, "
            f"in a median of {statistics.median(game.round for game in games):g} rounds; "
            f"a move takes {statistics.mean(thoughts):.2f} s, and at most {max(thoughts):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
