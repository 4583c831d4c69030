"""The frame that every report shares: templates, styles and inline figures."""

from base64 import b64encode
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render(template: str, **context: object) -> str:
    """Fill a template of `templates/`. All text is escaped."""
    return _environment().get_template(template).render(context)


def figure_uri(figure: "Figure") -> str:
    """A figure as the `src` of an image, so that the report needs no other file."""
    svg = BytesIO()
    figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sitecensus.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.0%}".format
    return environment
