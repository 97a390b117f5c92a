"""Bring a picture to life: the one that is named, or else a word drawn here."""

import sys

from PIL import Image, ImageDraw, ImageFont

import glife

if len(sys.argv) > 1:
    picture = sys.argv[1]
else:
    picture, page = "word.png", Image.new("L", (240, 120), "white")
    ImageDraw.Draw(page).text((120, 60), "Life", "black", ImageFont.load_default(90), "mm")
    page.save(picture)

pattern = glife.load(picture, size=(320, 180), scale=True)
film = glife.record(pattern, "picture.gif", generations=120, theme="ember")
print(f"{pattern.population:,} cells became {film.frames} frames in {film.path}")
