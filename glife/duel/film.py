"""A game as a film: each move is ringed, and then the step follows."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.game import ROUNDS, Game, marked
from glife.recording.overlay import font_at
from glife.recording.writers import Frame, open_film
from glife.render import Theme
from glife.render.colours import TEAMS
from glife.render.themes import ramp

_CELL, _MARGIN, _HEADER = 26, 14, 62  # Pixels.
_SIZE = WIDTH * _CELL + 2 * _MARGIN, HEIGHT * _CELL + _HEADER + _MARGIN
_FPS, _SHADES, _FINER = 10, 64, 2  # It is drawn finer, and shrunk for smooth edges.
_OPENING, _MOVE, _STEP, _ENDING = 10, 3, 3, 30  # Frames.


def outcome(game: Game, names: tuple[str, str]) -> str:
    if game.winner is None:
        return "A draw"
    return f"{names[game.winner]} win{'s' * (names[game.winner] != 'You')}"


def save_film(
    game: Game, names: tuple[str, str], theme: Theme, path: Path, report: Callable[[float], None]
) -> None:
    easel, line = _Easel(theme, names), game.line()
    film = open_film(path, _SIZE, _FPS, easel.palette)
    try:
        for position in line:
            frames = [easel.frame(position, moving=True)] * _MOVE if position.before else []
            held = _ENDING if position is game else _STEP if position.before else _OPENING
            for frame in (*frames, *[easel.frame(position, moving=False)] * held):
                film.add(frame)
            report(position.turn / len(line))
        film.finish()
    finally:
        film.abandon()


class _Easel:
    def __init__(self, theme: Theme, names: tuple[str, str]) -> None:
        self._ground, self._names = theme.background, names
        self._inks = (*TEAMS[theme.light][:2], "#22232e" if theme.light else "#e6eaf2")
        shades = np.vstack([ramp((self._ground, ink), _SHADES) for ink in self._inks]).round()
        self._empty = tuple(int(value) for value in shades[2 * _SHADES + 5])
        self.palette = theme.palette.copy()
        self.palette[: len(shades), :3] = shades
        self._sample = Image.new("P", (1, 1))
        self._sample.putpalette(shades.astype(np.uint8).tobytes())

    def frame(self, game: Game, *, moving: bool) -> Frame:
        """The position; or the one before it, with the move made."""
        picture = Image.new("RGB", (_SIZE[0] * _FINER, _SIZE[1] * _FINER), self._ground)
        draw, shown = ImageDraw.Draw(picture), game.before if moving and game.before else game
        states = marked(shown.states, shown.side, game.move) if moving else game.states
        for cell, state in enumerate(states.ravel().tolist()):
            y, x = divmod(cell, WIDTH)
            left, top = _MARGIN + x * _CELL, _HEADER + y * _CELL
            draw.rounded_rectangle(
                [_FINER * at for at in (left + 1, top + 1, left + _CELL - 1, top + _CELL - 1)],
                5 * _FINER,
                self._inks[state - 1] if state else self._empty,
                self._inks[2] if moving and cell in game.move else None,
                3 * _FINER,
            )
        self._head(draw, shown)
        return np.asarray(
            picture.reduce(_FINER).quantize(palette=self._sample, dither=Image.Dither.NONE)
        )

    def _head(self, draw: ImageDraw.ImageDraw, game: Game) -> None:
        def write(text: str, x: float, y: int, size: int, ink: int, anchor: str) -> None:
            font = font_at(size * _FINER)
            while font.getlength(text) > _SIZE[0] * _FINER * 0.7 / (1 + (anchor != "mm")):
                text = text[:-2] + "\N{HORIZONTAL ELLIPSIS}"
            draw.text((x * _FINER, y * _FINER), text, self._inks[ink], font, anchor)

        for side, (x, anchor) in enumerate(((_MARGIN + 2, "lm"), (_SIZE[0] - _MARGIN - 2, "rm"))):
            write(self._names[side], x, 17, 14, side, anchor)
            write(str(game.counts[side]), x, 42, 26, side, anchor)
        if game.over:
            ink = 2 if game.winner is None else game.winner
            write(outcome(game, self._names), _SIZE[0] / 2, 42, 22, ink, "mm")
        else:
            write(f"Round {game.round} of {ROUNDS}", _SIZE[0] / 2, 42, 15, 2, "mm")
