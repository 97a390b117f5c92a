"""The environment of the process that runs a guest's editor on the host's computer.

A *guest* has joined the host's shared board from a web browser. Their process inherits only the
variables that are listed here, so it knows of none of the host's patterns, rules or secrets.
"""

import contextlib
import os
import shutil
import site
import sys
from pathlib import Path

import platformdirs

import glife
from glife.system.files import kernel_cache_file, write_error

# The variables that pass from the host to the guest, by their whole names and by their starts.
_INHERITED_NAMES = frozenset(
    {
        *("PATH", "LANG", "TZ", "SYSTEMROOT", "WINDIR", "NUMBER_OF_PROCESSORS"),
        *("PYTHONHOME", "PYTHONUTF8", "PYTHONNOUSERSITE", "PYTHONPYCACHEPREFIX"),
        *("PYTHONDONTWRITEBYTECODE", "LD_LIBRARY_PATH", "LD_PRELOAD", "IMAGEIO_FFMPEG_EXE"),
        *("DISPLAY", "XAUTHORITY", "DRI_PRIME", "CUDA_VISIBLE_DEVICES", "GLIFE_KERNEL"),
    }
)
_INHERITED_PREFIXES = (
    *("LC_", "DYLD_", "NUMBA_", "OMP_", "OPENBLAS_"),
    *("GLCONTEXT_", "EGL_", "__EGL_", "LIBGL_", "__GL_", "__GLX_", "__NV_"),  # OpenGL's loaders.
    *("MESA_", "GALLIUM_", "LP_"),
)


def guest_environment(folder: Path) -> dict[str, str]:
    """Prepare a guest's empty `folder`, and return the environment for their process.

    The home folder, glife's data folder and the temporary folder are all inside `folder`. The
    host's kernels.json is copied there, so that the guest need not autotune again.
    """
    home = folder.absolute() / "home"
    temporary = folder.absolute() / "tmp"
    try:
        for each in (home, temporary):
            each.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(folder, error) from error
    kernels = kernel_cache_file()
    with contextlib.suppress(OSError):  # The guest can do without it.
        shutil.copyfile(kernels, home / kernels.name)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in _INHERITED_NAMES or name.startswith(_INHERITED_PREFIXES)
    }
    return {
        **_locations_from_host(),
        **inherited,
        **dict.fromkeys(("HOME", "USERPROFILE", "GLIFE_HOME"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
    }


def _locations_from_host() -> dict[str, str]:
    """Return the variables for what would be lost with the host's home and working folders."""
    locations = {"PYTHONUSERBASE": site.getuserbase()}
    if search_path := os.environ.get("PYTHONPATH"):
        entries = (str(Path(entry).absolute()) for entry in search_path.split(os.pathsep))
        locations["PYTHONPATH"] = os.pathsep.join(entries)
    if not os.access(Path(glife.__file__).parent, os.W_OK):  # numba then uses the user's cache.
        locations["NUMBA_CACHE_DIR"] = platformdirs.user_cache_dir("numba", False)
    if sys.platform == "linux":
        locations["XDG_CACHE_HOME"] = platformdirs.user_cache_dir()  # For compiled shaders.
        locations["XAUTHORITY"] = os.path.expanduser("~/.Xauthority")  # noqa: PTH111 - never raises
    return locations
