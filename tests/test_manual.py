import re
from pathlib import Path

import nbformat
from tutorial_notebook import DOCS, write_notebook

import exponents as ex
from exponents.gallery import GALLERY


def test_the_notebook_has_the_tutorials_code_and_figures(tmp_path):
    write_notebook(path := tmp_path / "t.ipynb")
    nbformat.validate(notebook := nbformat.read(path, 4))
    tutorial = (DOCS / "tutorial.md").read_text("utf-8")
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    assert code.split("\n") == re.findall(r"^(?:>>>|\.\.\.) (.*)", tutorial, re.MULTILINE)
    assert sum(len(cell.get("attachments", ())) for cell in notebook.cells) == tutorial.count("![")


def test_the_reference_has_every_public_name_and_the_gallery_every_figure():
    listed = Path(DOCS, "reference.rst").read_text("utf-8").split()
    for package in ex, ex.atypicality, ex.plots, ex.programs:
        assert set(package.__all__) <= set(listed)
    gallery = (DOCS / "gallery.md").read_text("utf-8")
    assert all(f"figures/{name}.png" in gallery for name in GALLERY)
