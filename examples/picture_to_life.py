"""Turn a picture into cells and record a GIF. Name a picture file, or this draws a word."""

import sys

from PIL import Image, ImageDraw, ImageFont

import glife

if len(sys.argv) > 1:
    picture = sys.argv[1]
else:
    picture = "word.png"
    page = Image.new("L", (240, 120), "white")
    ImageDraw.Draw(page).text((120, 60), "Life", "black", ImageFont.load_default(90), "mm")
    page.save(picture)

pattern = glife.load(picture, size=(320, 180), scale=True)
recording = glife.record(pattern, "picture.gif", generations=120, theme="ember")
print(f"{pattern.population:,} cells became {recording.frames} frames in {recording.path}")
