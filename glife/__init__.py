"""glife: a GPU Game of Life explorer, pattern editor and recorder.

The public API is the names that `__init__.pyi` lists. Everything in the subpackages is private.
"""

import sys

import lazy_loader

from glife.old_pickles import OldModuleFinder

__version__ = "0.1.0"

# Each name is imported at first use, so that the command can answer Ctrl+C while numpy is loading.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# The finder comes first, since some of the modules that old pickles name still have files.
sys.meta_path.insert(0, OldModuleFinder())
