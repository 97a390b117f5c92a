"""Encoding frames as tiles, and pacing them to a link, on a simulated clock."""

import heapq
import io
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from glife.ui.browser_backend.link import Link
from glife.ui.browser_backend.tiles import TileEncoder
from glife.web.messages import TILE_SIDE


class Screen:
    """What a page would show."""

    def __init__(self):
        self.pixels = np.zeros((0, 0, 3), np.uint8)
        self.is_exact = False

    def show(self, message):
        header, _, payload = message.partition(b"\n")
        frame = json.loads(header)
        self.is_exact = frame["isExact"]
        if self.pixels.shape[:2] != (frame["height"], frame["width"]):
            self.pixels = np.zeros((frame["height"], frame["width"], 3), np.uint8)
        pictures = io.BytesIO(payload)
        for patch in frame["patches"]:
            picture = np.array(Image.open(io.BytesIO(pictures.read(patch["length"]))))
            picture = picture.repeat(patch["reduction"], 0).repeat(patch["reduction"], 1)
            tiles = [first + n for first, length in patch["runs"] for n in range(length)]
            for packed, tile in enumerate(tiles):
                target = tile_of(self.pixels, tile, math.ceil(frame["width"] / TILE_SIDE))
                height, width, _ = target.shape
                target[:] = tile_of(picture, packed, patch["columns"])[:height, :width]


def tile_of(pixels, index, columns):
    y, x = (TILE_SIDE * each for each in divmod(index, columns))
    return pixels[y : y + TILE_SIDE, x : x + TILE_SIDE]


def encode(encoder, picture, max_bytes, now):
    return encoder.encode_changes(picture[::-1].tobytes(), picture.shape[1::-1], max_bytes, now)


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([3000, 40_000, 10**7]))
def test_once_frames_stop_the_page_comes_to_show_the_last_exactly(seed, max_bytes):
    random = np.random.default_rng(seed)
    encoder, screen = TileEncoder(), Screen()
    for step in range(6):
        if step % 4 == 0:
            picture = np.zeros((*random.integers(1, 420, 2), 4), np.uint8)
        top, left = random.integers(picture.shape[:2]) // 2
        region = picture[top : top + random.integers(1, 400), left:]
        region[:] = random.integers(256, size=region.shape)
        screen.show(encode(encoder, picture, max_bytes, now=step / 10))
    assert encode(encoder, picture, max_bytes, now=1) is None
    while message := encoder.encode_refinement(max_bytes, now=1):
        assert not screen.is_exact
        screen.show(message)
    assert screen.is_exact
    assert np.array_equal(screen.pixels, picture[..., :3])
    assert encoder.next_refinement_at == math.inf


@pytest.mark.parametrize("max_bytes", [30_000, 200_000])
def test_a_moving_frame_fits_its_bytes_and_resembles_the_picture(max_bytes):
    random = np.random.default_rng(1)
    picture = random.integers(100, size=(720, 1280, 4), dtype=np.uint8)
    picture[:300, :500] += 150
    screen = Screen()
    screen.show(message := encode(TileEncoder(), picture, max_bytes, now=0))
    assert max_bytes / 10 < len(message) < 1.4 * max_bytes
    assert np.abs(screen.pixels - picture[..., :3].astype(int)).mean() < 30


def simulate(bandwidths, delay):
    """Stream 60 frames a second, for 20 s at each bandwidth. Return each's ages and lengths."""
    link, acknowledgements, free_at = Link(), [], 0.0
    link.record_round_trip(2 * delay)
    results = [[] for _ in bandwidths]
    for tick in range(1200 * len(bandwidths)):
        now = tick / 60
        while acknowledgements and acknowledgements[0] <= now:
            link.record_acknowledged(heapq.heappop(acknowledgements))
        if link.has_room:
            length = int(min(link.bytes_per_frame, 500_000))
            link.record_sent(length, now)
            free_at = max(free_at, now) + length / bandwidths[tick // 1200]
            heapq.heappush(acknowledgements, free_at + 2 * delay)
            results[tick // 1200].append((now % 20, free_at + delay - now, length))
    return [np.array([row[1:] for row in rows if row[0] > 8]).T for rows in results]


@pytest.mark.parametrize("delay", [0.001, 0.05, 0.1])
def test_no_queue_builds_up_and_the_link_is_used_as_its_bandwidth_changes(delay):
    bandwidths = 625_000, 125_000, 6_000_000, 625_000
    for bandwidth, (ages, lengths) in zip(bandwidths, simulate(bandwidths, delay), strict=True):
        assert ages.max() < delay + 0.15
        assert lengths.sum() / 12 > 0.7 * bandwidth
