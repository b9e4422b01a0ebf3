"""The explorer's controls and its layout."""

import html
from base64 import b64encode
from collections.abc import Mapping
from functools import partial
from typing import Any

import marimo as mo
from matplotlib.figure import Figure

from ..core.exponent import quietly
from ..plots.style import axes, laws_text, new_figure, picture
from ..tables.columns import csv_text
from .lessons import LESSONS, Setting, Shown

_SHARES = [k / 100 for k in range(101)]
_SLIDERS: dict[str, tuple[str, list[Any]]] = {
    "mu": ("μ(0)", _SHARES),
    "pi": ("π(0)", _SHARES),
    "mu_third": ("A third symbol in μ", _SHARES[:91]),
    "pi_third": ("A third symbol in π", _SHARES[:91]),
    "level": ("Share asked for, a", _SHARES),
    "M": ("Sequences, M", [3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100, 300, 1000]),
    "T": ("Outliers, T", [1, 2, 3, 4, 5]),
    "n": ("Length, n", [20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000]),
}


def slider(name: str, address: Any) -> mo.ui.slider:
    """It starts at its value in the page's `address`, and keeps that up to date."""
    label, steps = _SLIDERS[name]
    value = {f"{step:g}": step for step in steps}.get(
        str(address.get(name)), getattr(Setting(), name)
    )
    return mo.ui.slider(
        steps=steps, value=value, label=label, show_value=True, full_width=True,
        on_change=lambda value: address.set(name, f"{value:g}"),
    )  # fmt: skip


def chooser(address: Any) -> mo.ui.tabs:
    name = address.get("lesson") if str(address.get("lesson")) in LESSONS else "Outliers"
    return mo.ui.tabs(dict.fromkeys(LESSONS, ""), name, on_change=partial(address.set, "lesson"))


def introduction(name: str, controls: Mapping[str, Any]) -> mo.Html:
    lesson = LESSONS[name]
    text = mo.md(lesson.text.replace("$$", "\n\n$$", 1)).text
    shown = "".join(f"<div>{controls[key]}</div>" for key in lesson.controls.split())
    return mo.Html(f'<div class="lesson">{text}<div class="controls">{shown}</div></div>')


def _figure(shown: Shown) -> Figure:
    # Fixed margins take half the time of a computed layout.
    figure = new_figure(6, 3.5)
    figure.set_layout_engine("none")
    shown.draw(axes(figure.add_axes((0.13, 0.28, 0.85, 0.7))))
    return figure


def _downloads(name: str, shown: Shown) -> str:
    makers = {kind: lambda kind=kind: picture(_figure(shown), kind) for kind in ("pdf", "svg")}
    makers["csv"] = lambda kind="csv": csv_text(shown.table).encode()
    stem = name.lower().replace(" ", "_")
    return "".join(
        f"{mo.download(make, f'{stem}.{kind}', label=kind.upper())}"
        for kind, make in makers.items()
    )


def result(name: str, setting: Setting) -> mo.Html:
    """The picture, beside its numbers and the setting that they are for."""
    lesson = LESSONS[name]
    controls = lesson.controls.split()
    try:
        with quietly():  # the results themselves say how sure they are
            shown = lesson.show(setting)
    except ValueError as error:
        return mo.Html(f'<p role="alert"><b>{html.escape(str(error))}.</b></p>')
    model = setting._replace(M=3, T=1).model
    sizes = [f"{key} = {getattr(setting, key):,}" for key in ("M", "T") if key in controls]
    laws = [", ".join([laws_text(model.mu, model.pi), *sizes])] * ("mu" in controls)
    facts = "".join(f"<p>{html.escape(fact)}</p>" for fact in laws + shown.facts)
    svg = b64encode(picture(_figure(shown), "svg")).decode()
    return mo.Html(
        f'<div class="result"><img alt="{name}" src="data:image/svg+xml;base64,{svg}">'
        f'<div>{facts}<div class="downloads">{_downloads(name, shown)}</div></div></div>'
    )
