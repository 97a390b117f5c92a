"""The user's own folder."""

import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    """Where settings, themes and recovery files live."""
    return Path(os.environ.get("GLIFE_HOME") or platformdirs.user_data_dir("glife", False))
