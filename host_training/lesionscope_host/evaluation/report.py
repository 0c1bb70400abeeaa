"""Write a study as one self-contained HTML page, with its JSON beside it."""

import base64
import io
import json
from pathlib import Path

import jinja2
from PIL import Image

from lesionscope.files import write_private
from lesionscope.imaging.photo import read_photo
from lesionscope_host.datasets.pixels import reduce_to
from lesionscope_host.evaluation import wording
from lesionscope_host.evaluation.plots import draw_plots
from lesionscope_host.evaluation.study import Study

_PICTURE_SIDE = 320


def write_report(study: Study, data_summary: str, path: Path) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters |= {"words": wording.title, "interval": wording.interval, "base64": _base64}
    page = pages.get_template("report.html.jinja").render(
        **study.findings,
        meanings=wording.MEANINGS,
        plots=list(draw_plots(study)),
        pictures=[(trial, _picture(trial.sample.image)) for trial in study.worst_misses],
        data_summary=data_summary,
    )
    write_private(path.with_suffix(".json"), json.dumps(study.findings, indent=2).encode())
    write_private(path, page.encode(errors="replace"))  # a file's name need not be valid text


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _picture(image: Path) -> bytes:
    """Made from the pixels alone, so that no place or name in the file's metadata comes along."""
    jpeg = io.BytesIO()
    Image.fromarray(reduce_to(read_photo(image), _PICTURE_SIDE)).save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()
