"""Reading a table of rare events as people really save it.

Where a file can be read in two ways, `read` stops and names the option that settles it.
"""

from skewbook.tables._features import Column
from skewbook.tables._table import Table, read

__all__ = ["Column", "Table", "read"]
