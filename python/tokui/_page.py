"""A report's HTML page and its figures."""

import base64
import ctypes
import html
import itertools
from dataclasses import dataclass, field

from ._abi import library
from ._call import Handle, call, respell

_SHOWN = 3  # figures; a notebook folds the rest away


class Figure(str):
    """The text of an SVG file, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Page:
    html: str | None = None
    figures: dict[str, Figure] = field(default_factory=dict)


def page_of(handle: Handle) -> Page:
    """Draws a result or a simulation."""
    report, name = Handle("report"), ctypes.c_char_p()
    call(f"{handle.kind}_report", handle, None, report.place)
    page = Page(respell(library.tokui_report_html(report).decode(errors="replace")))
    for index in itertools.count():
        if not (svg := library.tokui_report_figure(report, index, name)):
            break
        page.figures[(name.value or b"").decode()] = Figure(svg.decode(errors="replace"))
    return page


def notebook_html(text: str, figures: dict[str, Figure]) -> str:
    """The text above the figures. As images, they can neither style nor script the notebook."""
    images = [
        f'<img alt="{html.escape(name)}" style="max-width:100%;background:#fff" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
        for name, svg in figures.items()
    ]
    shown, folded = "".join(images[:_SHOWN]), "".join(images[_SHOWN:])
    more = f"<details><summary>More figures</summary>{folded}</details>" if folded else ""
    return f"<pre>{html.escape(text)}</pre><div>{shown}</div>{more}"
