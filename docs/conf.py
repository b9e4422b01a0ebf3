"""Sphinx's settings. Build the site with: sphinx-build -W docs site"""

import re
import sys
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

sys.path.insert(0, str(Path(__file__).parent))
from tutorial_notebook import write_notebook

project = "exponents"
extensions = ["myst_parser", "sphinx.ext.autosummary", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_rtype = False
default_role = "literal"
templates_path = ["_templates"]

html_theme = "furo"
html_title = "exponents"
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"


def as_mathml(writer, node):
    """Browsers typeset MathML by themselves, so the site needs no script and works offline."""
    formula = re.sub(r"\\(log|det|exp)(?= *[\w\\])(?!_)", r"\\,\\\1\\,", node.astext())
    if isinstance(node, nodes.math_block):
        writer.body.append(f'<div class="formula">{convert(formula, display="block")}</div>')
    else:
        writer.body.append(convert(formula))
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (as_mathml, None), (as_mathml, None))
    app.connect("build-finished", lambda app, _: write_notebook(Path(app.outdir, "tutorial.ipynb")))
