"""The web application. It keeps no state: each page and each download is made from its address."""

from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np
from flask import Flask, Response, render_template, request, url_for
from latex2mathml.converter import convert
from markupsafe import Markup

from ..core.exponent import quietly
from ..tables.columns import cell_text, csv_text, records
from ..tables.comparison import law_text
from .lessons import LAWS, LESSONS
from .setting import CONTROLS, Setting, label_of, number_text, read_setting
from .shown import Shown, probability

_FIRST_LESSON = "Outliers"
_DOWNLOADS = {"pdf": "application/pdf", "svg": "image/svg+xml", "csv": "text/csv"}

app = Flask(__name__)
app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
app.add_template_filter(number_text)
app.add_template_filter(cell_text)


@app.template_filter()
def chance(value: float) -> str:
    return probability(np.log10(value))


@app.template_global()
def tex(formula: str) -> Markup:
    """As MathML, which a browser typesets by itself."""
    return Markup(convert(formula))


class Page(NamedTuple):
    """A lesson at a setting. It has either a result or faults."""

    name: str
    setting: Setting
    shown: Shown | None
    faults: list[str]

    @property
    def controls(self) -> list[str]:
        return LESSONS[self.name].controls

    @property
    def caption(self) -> str:
        """The setting that the result is for."""
        lesson = LESSONS[self.name]
        laws = []
        if lesson.has_whole_laws:
            mu, pi = (law_text(np.array(law)) for law in self.setting.laws)
            laws = [f"μ = {mu}", f"π = {pi}"]
        others = [
            f"{CONTROLS[name].label.split(', ')[-1]} = {getattr(self.setting, name):g}"
            for name in self.controls
            if name != "sample" and not (laws and name in LAWS)
        ]
        return ", ".join(laws + others)

    def label(self, control: str) -> str:
        if LESSONS[self.name].has_whole_laws:
            return label_of(control, self.setting)
        return CONTROLS[control].label

    def address(self, endpoint: str = "lesson", **changes: str) -> str:
        values: dict[str, Any] = {"lesson": self.name} | self.setting.query | changes
        return url_for(endpoint, **values)


def _requested_page() -> Page:
    query = request.args.to_dict()
    name = query.pop("lesson", _FIRST_LESSON)
    setting, faults = read_setting(query)
    if name not in LESSONS:
        return Page(_FIRST_LESSON, setting, None, [f"there is no lesson “{name:.40}”", *faults])
    if faults:
        return Page(name, setting, None, faults)
    try:
        with quietly(), np.errstate(all="ignore"):  # the results themselves say how sure they are
            return Page(name, setting, LESSONS[name].show(setting), [])
    except ValueError as fault:
        return Page(name, setting, None, [str(fault)])


def _rendered(page: Page) -> Response:
    result = {}
    if page.shown:
        svg = b64encode(page.shown.picture("svg")).decode()
        result = {"svg": svg, "rows": records(page.shown.table), "downloads": _DOWNLOADS}
    return Response(
        render_template("page.html", page=page, lessons=LESSONS, controls=CONTROLS, **result)
    )


@app.get("/")
def lesson() -> Response:
    return _rendered(_requested_page())


@app.get("/download.<any(pdf, svg, csv):kind>")
def download(kind: str) -> Response:
    page = _requested_page()
    if page.shown is None:
        return Response("\n".join(page.faults), 400, mimetype="text/plain")
    if kind == "csv":
        table = page.shown.table
        rows = len(next(iter(table.values())))
        setting = {f"setting_{c}": np.full(rows, getattr(page.setting, c)) for c in page.controls}
        data = csv_text(table | setting).encode()
    else:
        data = page.shown.picture(kind, title=page.caption)
    name = page.name.lower().replace(" ", "_")
    attachment = {"Content-Disposition": f"attachment; filename={name}.{kind}"}
    return Response(data, headers=attachment, mimetype=_DOWNLOADS[kind])


@app.after_request
def _only_this_server(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "default-src 'self'; img-src 'self' data:"
    return response
