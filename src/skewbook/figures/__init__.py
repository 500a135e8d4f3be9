"""The files and citations of figures and tables. Notebooks use this through `chapter`.

`plotted` is imported on its own, since it needs matplotlib and the commands do not.
"""

from skewbook.figures._citations import address as address
from skewbook.figures._citations import bibtex as bibtex
from skewbook.figures._citations import book_bibtex as book_bibtex
from skewbook.figures._citations import headline as headline
from skewbook.figures._citations import is_wide as is_wide
from skewbook.figures._citations import kind as kind
from skewbook.figures._citations import latex as latex
from skewbook.figures._files import save as save
from skewbook.figures._manifest import SHELVES as SHELVES
from skewbook.figures._manifest import Entry as Entry
from skewbook.figures._manifest import Provenance as Provenance
from skewbook.figures._manifest import Shelf as Shelf
from skewbook.figures._manifest import read_manifest as read_manifest
from skewbook.figures._manifest import versions as versions
from skewbook.figures._manifest import write_manifest as write_manifest
from skewbook.figures._tables import Shown as Shown
from skewbook.figures._tables import save_table as save_table
