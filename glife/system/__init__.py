"""What any program needs: errors, warnings, safe writing, interrupts and progress.

Importing it loads no numpy.
"""

from glife.system.errors import (
    LOG,
    CapacityError,
    GlifeError,
    InputError,
    LossError,
    NoGLError,
    OmissionNote,
    ResourceError,
    WarningRecorder,
    WarningSink,
    log_warning,
    quote,
    refuse_loss,
    refuse_loss_unless_forced,
    require_callable,
)
from glife.system.files import atomic_write, data_folder, require_writable, same_file, user_path
from glife.system.interrupts import defer_interrupts
from glife.system.tasks import OnProgress, Progress, Work, ignore_progress, run_to_end, usable_cores

__all__ = [
    "LOG",
    "CapacityError",
    "GlifeError",
    "InputError",
    "LossError",
    "NoGLError",
    "OmissionNote",
    "OnProgress",
    "Progress",
    "ResourceError",
    "WarningRecorder",
    "WarningSink",
    "Work",
    "atomic_write",
    "data_folder",
    "defer_interrupts",
    "ignore_progress",
    "log_warning",
    "quote",
    "refuse_loss",
    "refuse_loss_unless_forced",
    "require_callable",
    "require_writable",
    "run_to_end",
    "same_file",
    "usable_cores",
    "user_path",
]
