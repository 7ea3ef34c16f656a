"""The manual as a site. In the checkout, run: sphinx-build -W -c docs . build/site

The whole checkout is the source directory, so that a link means here what it means on GitHub.
"""

import re
import sys
from pathlib import Path

from numpydoc.xref import DEFAULT_LINKS

sys.path[:0] = [str(Path(__file__).parents[1]), str(Path(__file__).with_name("reference"))]

import wekafs  # noqa: E402

project = html_title = "wekafs"
release = wekafs.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc", "wekafs_site"]

root_doc = "docs/index"
include_patterns = ["*.md", "docs/**", "experiments/**.md", "wekafs/**.md"]
exclude_patterns = [".*", "build", "experiments/work"]
myst_heading_anchors = 4
# Quotes and dashes in an option or a setting must stay as they are typed.
smartquotes = False

default_role = "py:obj"
toc_object_entries_show_parents = "hide"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
numpydoc_show_class_members = False
# In a parameter's type, the names of our own classes become links.
numpydoc_xref_param_type = True
numpydoc_xref_ignore = "all"
# Its own links, such as that of "int", lead to other projects' sites.
numpydoc_xref_aliases = {name: f"``{name}``" for name in DEFAULT_LINKS} | {
    name: f":obj:`{name}`"
    for page in Path(__file__).parent.glob("reference/api/*.rst")
    for name in re.findall(r"autoclass:: .*\.(\w+)", page.read_text())
}

html_theme = "furo"
html_show_copyright = html_show_sphinx = html_copy_source = False
html_static_path = ["reference/site.css"]
html_css_files = ["site.css"]
