"""Saving a game of the duel, which is Life for two players, as an animation or a video.

Each turn is shown as two pictures: the board with the cells of the player's move outlined, and then
the board one generation later.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from glife.duel.boards import HEIGHT, WIDTH
from glife.duel.game import ROUNDS, Game, Move, apply_move
from glife.recording.text_blocks import load_font
from glife.recording.writers import Frame, open_writer
from glife.render import Theme
from glife.render.colours import team_colours
from glife.render.themes import sample_gradient
from glife.system.tasks import OnProgress, Progress

# Lengths are in pixels of the finished frame.
_CELL_SIDE = 26
_CELL_CORNER_RADIUS = 5
_MOVE_OUTLINE_WIDTH = 3
_MARGIN = 14
_HEADER_HEIGHT = 62
_NAME_Y = 17  # The middle of the header's first line, which has the players' names.
_SCORE_Y = 42  # The middle of its second line, which has the scores and the round.
_FRAME_WIDTH = WIDTH * _CELL_SIDE + 2 * _MARGIN
_FRAME_HEIGHT = HEIGHT * _CELL_SIDE + _HEADER_HEIGHT + _MARGIN
# The widest text in the middle of the header. Text at its left or right may be half as wide.
_MAX_CENTRED_TEXT_WIDTH = 0.7 * _FRAME_WIDTH

_SUPERSAMPLING = 2  # A frame is drawn this many times as large, and shrunk for smooth edges.
_SHADES_PER_COLOUR = 64  # The palette has this many steps from the background to each colour.
_TEXT_COLOUR_INDEX = 2  # The text colour's index among the colours. The players' are 0 and 1.
_EMPTY_SQUARE_SHADE = 5  # Which shade of the text colour an empty square has.

_FPS = 10
# How many frames each picture is shown for: the starting board, an outlined move, the generation
# after a move, and the final board.
_OPENING_FRAMES = 10
_MOVE_FRAMES = 3
_STEP_FRAMES = 3
_ENDING_FRAMES = 30


def format_outcome(game: Game, names: tuple[str, str]) -> str:
    """Return the result of a finished game in words, such as "Blue wins" or "A draw"."""
    if game.winner is None:
        return "A draw"
    name = names[game.winner]
    return "You win" if name == "You" else f"{name} wins"


def record_game(
    game: Game, names: tuple[str, str], theme: Theme, path: Path, on_progress: OnProgress
) -> None:
    """Record every turn up to the position `game`, in the format that the path's suffix names."""
    renderer = _FrameRenderer(theme, names)
    positions = game.history()
    writer = open_writer(path, (_FRAME_WIDTH, _FRAME_HEIGHT), _FPS, renderer.palette)

    def add_frames(frame: Frame, count: int) -> None:
        for _ in range(count):
            writer.add(frame)

    try:
        for position in positions:
            if position.previous:
                add_frames(renderer.render(position.previous, move=position.move), _MOVE_FRAMES)
            count = _STEP_FRAMES if position.previous else _OPENING_FRAMES
            add_frames(renderer.render(position), _ENDING_FRAMES if position is game else count)
            on_progress(Progress(done=position.turn, total=len(positions)))
        writer.finish()
    finally:
        writer.abandon()


class _FrameRenderer:
    """A renderer of positions, as frames of indices into its `palette`."""

    def __init__(self, theme: Theme, names: tuple[str, str]) -> None:
        self._background = theme.background
        self._names = names
        text_colour = "#22232e" if theme.is_light else "#e6eaf2"
        self._colours = (*team_colours(theme)[:2], text_colour)
        ramps = [
            sample_gradient((self._background, colour), _SHADES_PER_COLOUR)
            for colour in self._colours
        ]
        shades = np.vstack(ramps).round()
        empty_shade = shades[_TEXT_COLOUR_INDEX * _SHADES_PER_COLOUR + _EMPTY_SQUARE_SHADE]
        self._empty_colour = tuple(int(channel) for channel in empty_shade)
        self.palette = theme.palette.copy()
        self.palette[: len(shades), :3] = shades
        self._palette_image = Image.new("P", (1, 1))  # Pillow takes a palette only as an image.
        self._palette_image.putpalette(shades.astype(np.uint8).tobytes())

    def render(self, game: Game, move: Move = ()) -> Frame:
        """Return a frame of the position, with `move` made and outlined but not yet stepped."""
        size = _FRAME_WIDTH * _SUPERSAMPLING, _FRAME_HEIGHT * _SUPERSAMPLING
        image = Image.new("RGB", size, self._background)
        draw = ImageDraw.Draw(image)
        for cell, state in enumerate(apply_move(game.states, game.side, move).ravel().tolist()):
            row, column = divmod(cell, WIDTH)
            left = _MARGIN + column * _CELL_SIDE
            top = _HEADER_HEIGHT + row * _CELL_SIDE
            box = left + 1, top + 1, left + _CELL_SIDE - 1, top + _CELL_SIDE - 1
            draw.rounded_rectangle(
                [_SUPERSAMPLING * coordinate for coordinate in box],
                radius=_SUPERSAMPLING * _CELL_CORNER_RADIUS,
                fill=self._colours[state - 1] if state else self._empty_colour,
                outline=self._colours[_TEXT_COLOUR_INDEX] if cell in move else None,
                width=_SUPERSAMPLING * _MOVE_OUTLINE_WIDTH,
            )
        self._draw_header(draw, game)
        image = image.reduce(_SUPERSAMPLING)
        return np.asarray(image.quantize(palette=self._palette_image, dither=Image.Dither.NONE))

    def _draw_header(self, draw: ImageDraw.ImageDraw, game: Game) -> None:
        """Draw the players' names and scores, and between them the round or the result."""

        def draw_text(text: str, x: float, y: int, anchor: str, *, size: int, colour: int) -> None:
            font = load_font(size * _SUPERSAMPLING)
            max_width = _MAX_CENTRED_TEXT_WIDTH if anchor == "mm" else _MAX_CENTRED_TEXT_WIDTH / 2
            while font.getlength(text) > max_width * _SUPERSAMPLING:
                text = text[:-2] + "\N{HORIZONTAL ELLIPSIS}"
            position = x * _SUPERSAMPLING, y * _SUPERSAMPLING
            draw.text(position, text, self._colours[colour], font, anchor)

        inset = _MARGIN + 2
        for side, x, anchor in ((0, inset, "lm"), (1, _FRAME_WIDTH - inset, "rm")):
            draw_text(self._names[side], x, _NAME_Y, anchor, size=14, colour=side)
            draw_text(str(game.populations[side]), x, _SCORE_Y, anchor, size=26, colour=side)
        middle = _FRAME_WIDTH / 2
        if game.is_over:
            colour = _TEXT_COLOUR_INDEX if game.winner is None else game.winner
            draw_text(
                format_outcome(game, self._names), middle, _SCORE_Y, "mm", size=22, colour=colour
            )
        else:
            text = f"Round {game.round} of {ROUNDS}"
            draw_text(text, middle, _SCORE_Y, "mm", size=15, colour=_TEXT_COLOUR_INDEX)
