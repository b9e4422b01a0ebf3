"""The tutorial as a Jupyter notebook. `python docs/tutorial_notebook.py` writes tutorial.ipynb."""

import re
from base64 import b64encode
from doctest import DocTestParser
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

DOCS = Path(__file__).parent


def text_cell(text):
    """It carries its figures, and has no links to other pages."""
    figures = re.findall(r"\]\(\.\./figures/(.+?)\)", text)
    pictures = {name: b64encode((DOCS.parent / "figures" / name).read_bytes()) for name in figures}
    text = text.replace("](../figures/", "](attachment:")
    text = re.sub(r"\[([^\]]+)\]\([\w-]+\.md[^)]*\)", r"\1", text)
    attachments = {name: {"image/png": data.decode()} for name, data in pictures.items()}
    return new_markdown_cell(text.strip(), attachments=attachments)


def code_cells(examples):
    """A cell ends wherever the tutorial shows an output."""
    source = ""
    for example in DocTestParser().get_examples(examples):
        source += example.source
        if example.want:
            yield new_code_cell(source.strip())
            source = ""
    if source:
        yield new_code_cell(source.strip())


def write_notebook(path):
    parts = re.split(r"```python\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), flags=re.S)
    cells = []
    for place, part in enumerate(parts):
        if place % 2:
            cells += code_cells(part)
        elif part.strip():
            cells.append(text_cell(part))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


if __name__ == "__main__":
    write_notebook("tutorial.ipynb")
