# The public API. Type checkers read this file, and so does `__init__.py`, to import it lazily.

from .analysis import Census as Census
from .analysis import CensusObject as CensusObject
from .analysis import Identification as Identification
from .analysis import Repeat as Repeat
from .analysis import Tally as Tally
from .analysis import census as census
from .analysis import find_repeat as find_repeat
from .analysis import identify as identify
from .analysis.search import Haul as Haul
from .analysis.search import HaulObject as HaulObject
from .analysis.search import read_haul as read_haul
from .analysis.search import search as search
from .analysis.search import write_haul as write_haul
from .api import Pattern as Pattern
from .api import Universe as Universe
from .api import evolve as evolve
from .api import load as load
from .api import populations as populations
from .api import soup as soup
from .core import Rect as Rect
from .core import Rule as Rule
from .core import Topology as Topology
from .recording import Recording as Recording
from .recording import record as record
from .sharing import Guest as Guest
from .sharing import Host as Host
from .sharing import host as host
from .sharing import join as join
from .sources.gallery import GalleryEntry as GalleryEntry
from .sources.gallery import gallery as gallery
from .system import CapacityError as CapacityError
from .system import GlifeError as GlifeError
from .system import InputError as InputError
from .system import LossError as LossError
from .system import NoGLError as NoGLError
from .system import ResourceError as ResourceError
from .ui import view as view
from .ui.notebook import widget as widget

__version__: str
