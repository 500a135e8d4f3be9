"""Building the website, its preview and the PDF. The `skewbook` command is the way in."""

from skewbook.site._build import PDF_NAME as PDF_NAME
from skewbook.site._build import build as build
from skewbook.site._build import preview as preview
from skewbook.site._notebooks import copy_notebooks as copy_notebooks
