"""The editor's census: keeping it up to date in the background, and touring what it found."""

from glife.editor.census.settling import run_until_settled
from glife.editor.census.taker import CensusTaker
from glife.editor.census.tour import ACTIVE, Tour

__all__ = ["ACTIVE", "CensusTaker", "Tour", "run_until_settled"]
