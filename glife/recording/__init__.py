"""Filming a universe: a shot says what each frame shows, and a film writes the frames out."""

from glife.recording.recorder import Recording, record

__all__ = ["Recording", "record"]
