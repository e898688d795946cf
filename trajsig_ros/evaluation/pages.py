"""Writing an HTML file that needs nothing else, from a template beside this module."""

import base64
import json
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from trajsig_ros.evaluation.wording import figure_text
from trajsig_ros.io.atomic import atomic_write


def write_page(path: str | Path, template: str, values: dict[str, Any]) -> None:
    """Text is escaped, and the filter `image` embeds a figure."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"image": _image, "figure": figure_text, "json": _json}
    page = environment.get_template(template).render(values)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _image(figure: Figure) -> str:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=130, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
