"""A report's HTML page and its figures."""

import base64
import html
from dataclasses import dataclass, field


class Figure(str):
    """The text of an SVG file, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Page:
    html: str | None = None
    figures: dict[str, Figure] = field(default_factory=dict)


def notebook_html(text: str, figures: dict[str, Figure]) -> str:
    """The text above the figures. As images, they can neither style nor script the notebook."""
    images = (
        f'<img alt="{html.escape(name)}" style="max-width:100%;background:#fff" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
        for name, svg in figures.items()
    )
    return f"<pre>{html.escape(text)}</pre><div>{''.join(images)}</div>"
