"""What any program needs: errors, warnings, safe writing, interrupts and progress.

Importing it loads no numpy.
"""

from glife.system.errors import (
    LOG,
    CapacityError,
    GlifeError,
    InputError,
    LeftOut,
    LossError,
    NoGLError,
    Notes,
    ResourceError,
    Tell,
    notice,
    quoted,
    refuse_loss,
    require_callable,
    require_force,
)
from glife.system.files import data_folder, replacing, require_writable, same_file, user_path
from glife.system.interrupts import interrupts_held
from glife.system.tasks import OnProgress, Progress, Work, finish, ignore_progress

__all__ = [
    "LOG",
    "CapacityError",
    "GlifeError",
    "InputError",
    "LeftOut",
    "LossError",
    "NoGLError",
    "Notes",
    "OnProgress",
    "Progress",
    "ResourceError",
    "Tell",
    "Work",
    "data_folder",
    "finish",
    "ignore_progress",
    "interrupts_held",
    "notice",
    "quoted",
    "refuse_loss",
    "replacing",
    "require_callable",
    "require_force",
    "require_writable",
    "same_file",
    "user_path",
]
