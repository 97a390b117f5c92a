"""What panels and dialogs are drawn with: widgets, icons, colours, and the painter of them all."""

from glife.ui.widgets.icons import ICONS
from glife.ui.widgets.kit import BUTTON, PATIENCE, Kit, label_of, plain
from glife.ui.widgets.painter import Painter
from glife.ui.widgets.style import faded, packed

__all__ = ["BUTTON", "ICONS", "PATIENCE", "Kit", "Painter", "faded", "label_of", "packed", "plain"]
